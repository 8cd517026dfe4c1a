//! Hash maps and sets, which the release stored as plain values, and a field that could be skipped.
//!
//! These files were recorded from the last commit that wrote the release's formats.

use crate::game::entity;
use crate::pinned::*;
use serde::{Deserialize, Serialize};
use slotworld::{Error, prelude::*};
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

/// It gives each key from 0 to 3 a bucket of its own in the smallest table. So on every platform they iterate from the
/// highest down, however they were inserted. The release's digests depend on that order.
#[derive(Default)]
struct Descending(u8);

impl Hasher for Descending {
    fn write(&mut self, key: &[u8]) {
        self.0 = key[0];
    }

    fn finish(&self) -> u64 {
        (3 - self.0).into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Bag(HashMap<u8, Entity, BuildHasherDefault<Descending>>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Seen(HashSet<u8, BuildHasherDefault<Descending>>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Title {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    rank: u8,
}

fn schema() -> Schema {
    Schema::new().component::<Bag>("bag").component::<Title>("title").resource::<Seen>("seen")
}

fn bag(entries: &[(u8, u32)]) -> Bag {
    Bag(entries.iter().map(|&(key, index)| (key, entity(index, 1))).collect())
}

fn title(text: &str, rank: u8) -> Title {
    Title { text: Some(text.into()), rank }
}

/// The save is from after the first step, and each other step is a delta. The last leaves nothing that is tagged today.
const STEPS: [fn(&mut World); 4] = [
    |world| {
        world.spawn((bag(&[(0, 2), (3, 1), (1, 2)]), title("chief", 1)));
        world.spawn((bag(&[(2, 1)]), title("", 2)));
        world.insert_resource(Seen([1, 2].into_iter().collect()));
    },
    |world| {
        world.get_mut::<Bag>(entity(2, 1)).unwrap().0.insert(3, entity(2, 1));
        world.resource_mut::<Seen>().unwrap().0.extend([0, 3]);
        world.spawn((bag(&[(1, 3), (2, 1)]),));
        world.tick();
    },
    |world| *world.get_mut(entity(2, 1)).unwrap() = title("cook", 3),
    |world| {
        world.despawn(entity(3, 1));
        world.query_mut::<&mut Bag>().for_each(|bag| bag.0.retain(|&key, _| key == 3));
        world.resource_mut::<Seen>().unwrap().0.retain(|&key| key == 0);
    },
];

fn played(steps: usize) -> World {
    let mut world = World::new();
    STEPS[..steps].iter().for_each(|step| step(&mut world));
    world
}

const SAVE: Golden = golden!("hashed.sav");
const CHAIN: [Golden; 3] = [golden!("hashed-1.delta"), golden!("hashed-2.delta"), golden!("hashed-3.delta")];

fn opened() -> World {
    let mut world = World::new();
    schema().load(&mut world, SAVE.bytes).unwrap();
    world
}

#[track_caller]
fn assert_played(world: &mut World, steps: usize) {
    let mut expected = played(steps);
    for it in [1, 2, 3].map(|index| entity(index, 1)) {
        assert_eq!((world.get::<Bag>(it), world.get::<Title>(it)), (expected.get(it), expected.get(it)));
    }
    assert_eq!(world.resource::<Seen>(), expected.resource());
    assert_digest(&schema(), world, schema().digest(&mut expected).unwrap());
    assert_eq!(schema().save(world).unwrap(), schema().save(&expected).unwrap());
}

#[test]
fn the_keys_iterate_as_they_did_for_the_release() {
    assert!(played(2).resource::<Seen>().unwrap().0.iter().eq(&[3, 2, 1, 0]));
    assert!(opened().get::<Bag>(entity(1, 1)).unwrap().0.keys().eq(&[3, 1, 0]));
}

#[test]
fn the_save_opens() {
    assert_played(&mut opened(), 1);
}

#[test]
fn the_chain_replays() {
    for (mut replica, tracks_writes) in [(opened(), false), (opened(), true), (played(1), false)] {
        if tracks_writes {
            replica.track_writes();
        }
        for (file, steps) in CHAIN.iter().zip(2..) {
            schema().apply_delta(&mut replica, file.bytes).unwrap();
            assert_played(&mut replica, steps);
        }
        assert_digest(&schema(), &mut replica, digests_in(&CHAIN[2])[1]);
    }
}

#[test]
fn the_chain_replays_with_no_rust_types() {
    let (mut bare, mut replica) = (Schema::new(), World::new());
    bare.adopt(SAVE.bytes).unwrap();
    bare.load(&mut replica, SAVE.bytes).unwrap();
    for (file, steps) in CHAIN.iter().zip(2..) {
        bare.apply_delta(&mut replica, file.bytes).unwrap();
        let mut world = World::new();
        schema().load(&mut world, &bare.save(&replica).unwrap()).unwrap();
        assert_played(&mut world, steps);
    }
}

#[test]
fn a_delta_out_of_turn_is_refused() {
    let mut replica = opened();
    let refusal = schema().apply_delta(&mut replica, CHAIN[1].bytes);
    assert!(matches!(refusal, Err(Error::WrongBase { .. })), "{refusal:?}");
    assert_played(&mut replica, 1);
}
