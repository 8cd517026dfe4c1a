//! What must hold when any bytes are loaded or merged.

use crate::calls::Op;
use crate::game::{self, Link, assert_same};
use crate::rollback::through_text;
use crate::tagged::{Note, Order};
use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};
use slotworld::{Limits, Pick, prelude::*};
use std::collections::BTreeMap;
use std::sync::LazyLock;
use xxhash_rust::xxh3::xxh3_64;

/// A component that reaches most of serde's data model, recursion and empty elements included.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Cargo {
    Empty,
    Label(String, char),
    Reading { value: f32, wide: i128, valid: bool },
    Crate(Vec<Cargo>),
    Sealed(Option<Box<Cargo>>),
    Owners(BTreeMap<u16, Entity>),
    Marks(Vec<()>),
}

/// A transient component.
pub struct Sprite;

/// Version 1 of `armour` was a `u8`, and its name was `shield`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Armour(pub u32);

/// One of its fields has two names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Engine {
    #[serde(alias = "power")]
    pub thrust: u16,
    pub fuel_from: Option<Entity>,
}

pub static SCHEMA: LazyLock<Schema> = LazyLock::new(schema);

/// The same declarations, under the limits for files from other players.
pub static UNTRUSTED: LazyLock<Schema> = LazyLock::new(|| schema().limits(Limits::untrusted()));

/// A later release, which reads some types by name, and has an upgrade.
static PATCHED: LazyLock<Schema> = LazyLock::new(|| {
    let by_name = |schema: Schema, name: &&str| schema.version(name, 2).migration_by_name(name, 1);
    let schema =
        ["cargo", "engine", "order", "note"].iter().fold(schema(), by_name).dropped_field("engine", "fuel");
    schema.limits(Limits::untrusted()).game_version(2).upgrade(1, |_| Ok(())).set_up(|world| {
        *world = game::new_world();
        Ok(())
    })
});

fn schema() -> Schema {
    game::schema()
        .component::<Cargo>("cargo")
        .component::<Engine>("engine")
        .component::<Order>("order")
        .sparse::<Note>("note")
        .transient_component::<Sprite>("sprite", || Sprite)
        .resource::<Arena<u8>>("meshes")
        .component::<Armour>("armour")
        .version("armour", 2)
        .migration("armour", 1, |old: u8| Armour(old.into()))
        .renamed("shield", "armour")
        .dropped("smell")
        .split("body", 1, |(health, armour): (u8, u32)| (game::Health(health), Armour(armour)))
        .renamed_pool("pellets", game::POOLS[0].0)
}

/// Operations that depend on the seed alone.
pub fn ops(seed: u64, count: u64) -> impl Iterator<Item = Op> {
    // The mask keeps the long batches out.
    let bytes = move |n: u64| (xxh3_64(&(seed + n).to_le_bytes()) as u32 & !0x100).to_le_bytes();
    (0..count).map(bytes).map(Op::decode)
}

pub fn played_world(seed: u64, count: u64) -> World {
    let mut world = game::new_world();
    ops(seed, count).for_each(|op| drop(op.play(&mut world)));
    world
}

/// The world is sound, saves exactly, and plays as a load of that save does.
fn check_accepted(mut world: World, input: &[u8]) {
    let (saved, mut copy) = (SCHEMA.save(&world).unwrap(), game::new_world());
    SCHEMA.load(&mut copy, &through_text(&SCHEMA, &saved)).unwrap();
    assert_same(&SCHEMA, &world, &copy);

    let mut tail = Unstructured::new(&input[input.len().saturating_sub(8)..]);
    let made_up = Entity::arbitrary(&mut tail).unwrap();
    assert_eq!(world.despawn(made_up), copy.despawn(made_up));
    let picked = Pick(xxh3_64(input) as u32).entity(&world);
    assert!(picked.is_none_or(|live| world.despawn(live) && copy.despawn(live)));
    for op in ops(xxh3_64(input) % 64, 12) {
        assert_eq!(op.play(&mut world), op.play(&mut copy));
    }
    world.tick();
    copy.tick();
    assert_same(&SCHEMA, &world, &copy);
    SCHEMA.save(&world).unwrap();
}

fn check_unchanged(world: &World, before: u64) {
    world.check_invariants().unwrap();
    assert_eq!(SCHEMA.checksum(world).unwrap(), before, "a refused save changed the world");
}

/// The load fails and changes nothing, or gives a world that holds what the save says it does.
fn load(schema: &Schema, bytes: &[u8]) -> Option<World> {
    let mut world = played_world(7, 8);
    let before = SCHEMA.checksum(&world).unwrap();
    if schema.load(&mut world, bytes).is_err() {
        check_unchanged(&world, before);
        return None;
    }
    assert_eq!(slotworld::inspect(bytes).unwrap().entities, world.len());
    Some(world)
}

/// The merge fails and changes nothing, or adds entities and leaves the others alone.
fn merge(schema: &Schema, bytes: &[u8]) -> Option<World> {
    let mut world = played_world(7, 8);
    let (before, residents) = (SCHEMA.checksum(&world).unwrap(), game::records(&world));
    let Ok(map) = schema.merge(&mut world, bytes) else {
        check_unchanged(&world, before);
        return None;
    };
    assert_eq!(world.len(), residents.len() + map.len());
    assert!(residents.iter().all(|(entity, record)| game::Record::read(&world, *entity) == *record));
    for link in map.iter().filter_map(|(_, new)| world.get::<Link>(new)) {
        assert!(residents.iter().all(|(resident, _)| *resident != link.0), "a link leaks out");
    }
    Some(world)
}

/// A save that a schema with no types has adopted and loaded is sound, and is saved as it was loaded.
fn check_adopted(bytes: &[u8]) {
    let (mut schema, mut world, mut again) =
        (Schema::new().limits(Limits::untrusted()), World::new(), World::new());
    if schema.adopt(bytes).is_ok() && schema.load(&mut world, bytes).is_ok() {
        world.check_invariants().unwrap();
        let schema = schema.limits(Limits::default());
        schema.load(&mut again, &schema.save(&world).unwrap()).unwrap();
        assert_eq!(schema.digest(&mut again).unwrap(), schema.digest(&mut world).unwrap());
    }
}

/// Loading and merging each fail and change nothing, or give a world that is good to play on. Tighter
/// limits can refuse more, but never change what is read.
pub fn check(bytes: &[u8]) {
    check_adopted(bytes);
    for read in [load, merge] {
        read(&PATCHED, bytes).inspect(|world| world.check_invariants().unwrap());
        let (untrusted, usual) = (read(&UNTRUSTED, bytes), read(&SCHEMA, bytes));
        if let Some(untrusted) = untrusted {
            assert_same(
                &SCHEMA,
                &untrusted,
                usual.as_ref().expect("only the tighter limits accept the save"),
            );
        }
        if let Some(world) = usual {
            check_accepted(world, bytes);
        }
    }
}

/// A text is refused, or gives a save that passes [`check`]. Tighter limits never change that save.
pub fn check_text(json: &[u8]) {
    let mut adopted = Schema::new().limits(Limits::untrusted());
    for schema in [&*PATCHED].into_iter().chain(adopted.adopt(json).is_ok().then_some(&adopted)) {
        let _ = schema.from_text(&mut serde_json::Deserializer::from_slice(json));
    }
    let [untrusted, usual] = [&UNTRUSTED, &SCHEMA]
        .map(|schema| schema.from_text(&mut serde_json::Deserializer::from_slice(json)).ok());
    assert!(untrusted.is_none() || untrusted == usual, "the limits changed what a text means");
    if let Some(bytes) = usual {
        check(&bytes);
    }
}
