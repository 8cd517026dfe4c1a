//! One game whose extra components are Rust types on one side, and are defined at run time on the other.

use super::batches::play_batched;
use super::calls::Op;
use super::game::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::{EntityBuilder, prelude::*};
use std::collections::BTreeMap;

#[derive(Clone, Serialize, Deserialize)]
struct Poison {
    dmg: i32,
    by: Entity,
}

#[derive(Clone, Serialize, Deserialize)]
enum Goal {
    Rest,
    Chase(Option<Entity>),
    Shout { letter: char, times: u8 },
}

#[derive(Clone, Serialize, Deserialize)]
struct Diary(BTreeMap<u8, (String, Entity)>);

#[derive(Clone, Serialize, Deserialize)]
struct Chosen;

/// One for each way in which a column can hold its rows, and a marker.
const EXTRAS: [(&str, &str); 4] = [
    ("poison", "{dmg:i32,by:entity}"),
    ("goal", "<Rest:()|Chase:option<entity>|Shout:{letter:char,times:u8}>"),
    ("diary", "map<u8,(str,entity)>"),
    ("chosen", "()"),
];

fn value_of(extra: usize, number: u8, other: Entity) -> serde_json::Value {
    match (extra, number % 4) {
        (0, _) => json!({ "dmg": -i32::from(number), "by": other }),
        (1, 0) => json!("Rest"),
        (1, 1) => json!({ "Chase": (number > 99).then_some(other) }),
        (1, _) => json!({ "Shout": { "letter": char::from(number), "times": 2 } }),
        (2, _) => json!({ "10": ["ö".repeat(number.into()), other], number.to_string(): ["", other] }),
        _ => json!(null),
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Play(Op),
    Batch(Op),
    /// Each of these has an extra, the place of an entity, and a number for the value.
    Set(usize, usize, u8),
    Remove(usize, usize),
    /// Spawns or inserts the extras that have a bit here.
    Build(u8, usize, u8),
    Capture(usize),
    Restore(usize),
    Duplicate(usize),
    /// Goes on with the other side's save.
    Swap,
}

impl Step {
    pub fn decode([kind, a, b, c]: [u8; 4]) -> Self {
        let (op, extra, at) = (Op::decode([a, b, c, b ^ c]), usize::from(a) % EXTRAS.len(), usize::from(b));
        match kind % 20 {
            0..5 => Self::Play(op),
            5..7 => Self::Batch(op),
            7..11 => Self::Set(extra, at, c),
            11 => Self::Remove(extra, at),
            12..14 => Self::Build(a, at, c),
            14 | 15 => Self::Capture(at % 2),
            16 | 17 => Self::Restore(at % 2),
            18 => Self::Duplicate(at),
            _ => Self::Swap,
        }
    }
}

struct Side {
    schema: Schema,
    world: World,
    checkpoints: [Checkpoint; 2],
    builder: EntityBuilder,
}

impl Side {
    fn new(schema: Schema) -> Self {
        Self { schema, world: new_world(), checkpoints: Default::default(), builder: EntityBuilder::new() }
    }

    /// Gives whether the step did anything.
    fn step(&mut self, step: Step, other_save: &[u8]) -> bool {
        let Self { schema, world, checkpoints, builder } = self;
        let live = entities(world);
        let pick = |at: usize| live.get(at % live.len().max(1)).copied().unwrap_or(Entity::DANGLING);
        match step {
            Step::Play(op) => !op.play(world).is_empty(),
            Step::Batch(op) => play_batched(op, world).1 > 0,
            Step::Set(extra, at, number) => {
                schema.set(world, pick(at), EXTRAS[extra].0, value_of(extra, number, pick(at + 1))).is_ok()
            }
            Step::Remove(extra, at) => schema.remove(world, pick(at), EXTRAS[extra].0).unwrap(),
            Step::Build(bits, at, number) => (0..if bits > 240 { 70 } else { 1 }).all(|_| {
                for extra in (0..EXTRAS.len()).filter(|extra| bits >> extra & 1 == 1) {
                    schema.add_to(builder, EXTRAS[extra].0, value_of(extra, number, pick(at))).unwrap();
                }
                match bits & 16 {
                    0 => world.insert_built(pick(at), builder).is_ok(),
                    _ => world.spawn_built(builder.add(Health(number))) != Entity::DANGLING,
                }
            }),
            Step::Capture(at) => schema.capture(world, &mut checkpoints[at]).is_ok(),
            Step::Restore(at) => schema.restore(world, &checkpoints[at]).is_ok(),
            Step::Duplicate(at) => schema.duplicate(world, [pick(at), pick(at + 1)]).is_ok(),
            Step::Swap => schema.load(world, other_save).is_ok(),
        }
    }

    /// All that an editor would show.
    fn shown(&self) -> Vec<String> {
        let values =
            entities(&self.world).into_iter().flat_map(|it| self.schema.values(&self.world, it).unwrap());
        let selected = self.schema.select(&self.world, ["poison"], ["chosen", "burning"]).unwrap();
        let values = values.map(|it| format!("{} {:?} {} {:?}", it.name, it.edge, json!(it.value), it.value));
        values.chain(selected.map(|entity| entity.to_string())).collect()
    }
}

pub fn check(tracks_writes: bool, steps: &[Step]) {
    let native = schema().component::<Poison>("poison").component::<Goal>("goal");
    let (mut native, mut defined) =
        (Side::new(native.component::<Diary>("diary").component::<Chosen>("chosen")), Side::new(schema()));
    EXTRAS.iter().for_each(|(name, shape)| defined.schema.define(name, 1, shape).unwrap());
    if tracks_writes {
        defined.world.track_writes();
    }
    let mut save = native.schema.save(&native.world).unwrap();
    // Each side's replica follows the other side, by deltas.
    let (mut bases, mut replicas) = (<[Checkpoint; 2]>::default(), [new_world(), new_world()]);
    for &step in steps {
        for (side, base) in [&defined, &native].into_iter().zip(&mut bases) {
            side.schema.capture(&side.world, base).unwrap();
        }
        assert_eq!(defined.step(step, &save), native.step(step, &save), "{step:?}");
        let mut deltas = [Vec::new(), Vec::new()];
        for ((side, base), delta) in [&mut defined, &mut native].into_iter().zip(&mut bases).zip(&mut deltas)
        {
            side.schema.delta_into(base, &mut side.world, delta).unwrap();
        }
        for ((side, replica), delta) in [&native, &defined].into_iter().zip(&mut replicas).zip(&deltas) {
            side.schema.apply_delta(replica, delta).unwrap();
            assert_same(&side.schema, replica, &side.world);
        }
        defined.world.check_invariants().unwrap();
        save = native.schema.save(&native.world).unwrap();
        assert!(defined.schema.save(&defined.world).unwrap() == save, "the saves differ after {step:?}");
        assert_eq!(
            defined.schema.digest(&mut defined.world).unwrap(),
            native.schema.digest(&mut native.world).unwrap()
        );
    }
    assert_eq!(defined.shown(), native.shown());

    // With no game code at all, the same state must come through a load, a checkpoint and a save.
    let (mut bare, mut world, mut checkpoint) = (Schema::new(), World::new(), Checkpoint::new());
    world.track_writes();
    bare.adopt(&save).unwrap();
    bare.load(&mut world, &save).unwrap();
    bare.capture(&world, &mut checkpoint).unwrap();
    world.despawn_batch(entities(&world).into_iter().step_by(2));
    world.tick();
    world.check_invariants().unwrap();
    native.schema.load(&mut new_world(), &bare.save(&world).unwrap()).unwrap();
    bare.restore(&mut world, &checkpoint).unwrap();
    assert!(bare.save(&world).unwrap() == save, "an adopted save has changed");
    assert_eq!(bare.digest(&mut world).unwrap(), native.schema.digest(&mut native.world).unwrap());
}
