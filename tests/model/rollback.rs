//! Captures, restores, saves and loads against a world that has only ever played forwards.

use super::calls::{Action, Op};
use super::game::*;
use slotworld::prelude::*;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Play(Op),
    Capture(usize),
    /// Whatever was played since that capture was mispredicted.
    Restore(usize),
    Save,
    /// Goes back to the last `Save`.
    LoadSaved,
    /// Saves and loads at once.
    Load,
    LoadText,
    /// Goes on in a new world, loaded from this one's save.
    Join,
}

const CHECKPOINTS: usize = 3;

impl Step {
    pub fn decode(bytes @ [kind, a, b, _]: [u8; 4]) -> Self {
        match (kind / 64, a % 16) {
            (0..3, _) => Self::Play(Op::decode(bytes)),
            (_, 0..5) => Self::Capture(usize::from(b) % CHECKPOINTS),
            (_, 5..10) => Self::Restore(usize::from(b) % CHECKPOINTS),
            (_, 10) => Self::Save,
            (_, 11) => Self::LoadSaved,
            (_, 12..14) => Self::Load,
            (_, 14) => Self::LoadText,
            _ => Self::Join,
        }
    }
}

/// What led to a state.
#[derive(Clone, Default)]
struct History {
    ops: Vec<Op>,
    /// For each handle, the number of the step that spawned or last loaded it.
    births: BTreeMap<Entity, usize>,
}

/// Capacity never changes a result, so the straight run does without.
fn play_straight(op: Op, world: &mut World) {
    if !matches!(op.action, Action::Reserve(_) | Action::Shrink) {
        op.play(world);
    }
}

fn replay(history: &History) -> World {
    let mut world = new_world();
    history.ops.iter().for_each(|&op| play_straight(op, &mut world));
    world
}

/// An engine's copy of who is alive, kept up by an observer alone.
struct Mirror {
    observer: Observer<IncludeDisabled>,
    births: BTreeMap<Entity, usize>,
}

impl Mirror {
    fn check(&mut self, world: &World, history: &History) {
        self.observer.update(world, |observed| match observed {
            Observed::Appeared(entity) => {
                assert_eq!(self.births.insert(entity, history.births[&entity]), None)
            }
            Observed::Vanished(entity) => assert!(self.births.remove(&entity).is_some()),
            Observed::Reissued(entity) => {
                let birth = history.births[&entity];
                assert_ne!(self.births.insert(entity, birth).unwrap(), birth, "{entity} is the same entity");
            }
        });
        assert_eq!(self.births, entities(world).into_iter().map(|it| (it, history.births[&it])).collect());
    }
}

#[track_caller]
fn assert_same_bytes(schema: &Schema, world: &World, expected: &World) {
    let same = schema.save(world).unwrap() == schema.save(expected).unwrap();
    assert!(same, "the saves differ: {:?}", schema.diff(world, expected));
}

pub fn through_text(schema: &Schema, bytes: &[u8]) -> Vec<u8> {
    let text = serde_json::to_string(&schema.to_text(bytes).unwrap()).unwrap();
    schema.from_text(&mut serde_json::Deserializer::from_str(&text)).unwrap()
}

pub fn check(steps: &[Step]) {
    let (schema, mut world, mut straight) = (schema(), new_world(), new_world());
    let mut mirror = Some(Mirror { observer: world.observer(), births: BTreeMap::new() });
    let mut checkpoints: [(Checkpoint, Option<History>); CHECKPOINTS] = Default::default();
    let (mut history, mut saved) = (History::default(), (schema.save(&world).unwrap(), History::default()));
    for (number, &step) in steps.iter().enumerate() {
        let mut to_load = None;
        match step {
            Step::Play(op) => {
                let spawned = op.play(&mut world).into_iter().filter_map(|reply| reply.spawned());
                history.births.extend(spawned.map(|entity| (entity, number)));
                history.ops.push(op);
                play_straight(op, &mut straight);
            }
            Step::Capture(at) => {
                schema.capture(&world, &mut checkpoints[at].0).unwrap();
                checkpoints[at].1 = Some(history.clone());
                let copy = checkpoints[at].0.world().unwrap();
                assert_same_bytes(&schema, copy, &straight);
            }
            Step::Restore(at) => {
                let (checkpoint, past) = &checkpoints[at];
                assert_eq!(schema.restore(&mut world, checkpoint).is_ok(), past.is_some());
                if let Some(past) = past {
                    (straight, history) = (replay(past), past.clone());
                }
            }
            Step::Save => saved = (schema.save(&world).unwrap(), history.clone()),
            Step::LoadSaved => {
                (to_load, straight, history) = (Some(saved.0.clone()), replay(&saved.1), saved.1.clone())
            }
            Step::Load => to_load = Some(schema.save(&world).unwrap()),
            Step::LoadText => to_load = Some(through_text(&schema, &schema.save(&world).unwrap())),
            Step::Join => (to_load, world, mirror) = (Some(schema.save(&world).unwrap()), new_world(), None),
        }
        if let Some(bytes) = to_load {
            schema.load(&mut world, &bytes).unwrap();
            assert_same_bytes(&schema, &world, &straight);
            history.births = entities(&world).into_iter().map(|entity| (entity, number)).collect();
        }
        assert_same(&schema, &world, &straight);
        // An engine looks once a frame, so several steps can lie between two updates.
        if let Some(mirror) = mirror.as_mut().filter(|_| number % 4 == 3) {
            mirror.check(&world, &history);
        }
    }
    assert_same_bytes(&schema, &world, &straight);
}
