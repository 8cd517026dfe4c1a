//! Writes through a lock, an atomic or a shared `Arc`, which the audit must name.

use crate::support::*;
use crate::tracked_writes::{COMPONENT, Of, RELATION, RESOURCE, SPARSE, schema_of, world_of};
use serde::{Deserialize, Serialize, Serializer};
use slotworld::{Error, prelude::*};
use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

trait Shared: slotworld::Component + Clone + Serialize + serde::de::DeserializeOwned {
    fn new(value: u32) -> Self;
    fn bump(&self);
}

#[derive(Debug, Serialize, Deserialize)]
struct Atomic(AtomicU32);

impl Shared for Atomic {
    fn new(value: u32) -> Self {
        Self(value.into())
    }

    fn bump(&self) {
        self.0.fetch_add(1, Relaxed);
    }
}

impl Clone for Atomic {
    fn clone(&self) -> Self {
        Self::new(self.0.load(Relaxed))
    }
}

impl PartialEq for Atomic {
    fn eq(&self, other: &Self) -> bool {
        self.0.load(Relaxed) == other.0.load(Relaxed)
    }
}

/// It holds its count as the length of a list.
#[derive(Serialize, Deserialize)]
struct Locked(Mutex<Vec<u8>>);

impl Shared for Locked {
    fn new(value: u32) -> Self {
        Self(Mutex::new(vec![0; value as usize % 4]))
    }

    fn bump(&self) {
        self.0.lock().unwrap().push(0);
    }
}

impl Clone for Locked {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.0.lock().unwrap().clone()))
    }
}

/// Its clones share one number.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
struct Joint(Arc<AtomicU32>);

impl Shared for Joint {
    fn new(value: u32) -> Self {
        Self(Arc::new(value.into()))
    }

    fn bump(&self) {
        self.0.fetch_add(1, Relaxed);
    }
}

impl From<u32> for Joint {
    fn from(value: u32) -> Self {
        Self::new(value)
    }
}

impl From<Joint> for u32 {
    fn from(joint: Joint) -> Self {
        joint.0.load(Relaxed)
    }
}

/// A write to each kind of state, with the name of its type.
fn writes<T: Shared>() -> [(&'static str, fn(&World, Entity)); 4] {
    [
        ("`component`", |world, it| world.get::<Of<COMPONENT, T>>(it).unwrap().0.bump()),
        ("`sparse`", |world, it| world.sparse::<Of<SPARSE, T>>().get(it).unwrap().0.bump()),
        ("`relation`", |world, it| world.relations::<Of<RELATION, T>>().get(it, it).unwrap().0.bump()),
        ("`resource`", |world, _| world.resource::<Of<RESOURCE, T>>().unwrap().0.bump()),
    ]
}

#[track_caller]
fn assert_untracked<T: std::fmt::Debug>(result: Result<T, Error>, name: &str) {
    let error = result.unwrap_err();
    assert!(matches!(error, Error::UntrackedWrite { .. }), "{error:?}");
    assert_mentions(error, &[name, "shared reference", "`&mut`"]);
}

/// The same world, which does not track its writes.
fn untracked(schema: &Schema, world: &World) -> World {
    let mut copy = World::new();
    schema.load(&mut copy, &schema.save(world).unwrap()).unwrap();
    copy
}

fn assert_each_call_names_the_type<T: Shared>(len: u32, checks_everything: bool) {
    for (name, write) in writes::<T>() {
        let (schema, (mut world, still)) = (schema_of::<T>(), world_of(len, T::new));
        let (mut checkpoint, last) = (Checkpoint::new(), still[len as usize - 1]);
        world.set_write_checks(checks_everything);
        schema.capture(&world, &mut checkpoint).unwrap();
        schema.digest(&mut world).unwrap();
        write(&world, last);
        let captured = schema.checksum(&world).unwrap();

        assert_untracked(schema.digest(&mut world), name);
        assert_eq!(
            schema.digest(&mut world).unwrap(),
            schema.digest(&mut untracked(&schema, &world)).unwrap()
        );

        assert_untracked(schema.capture(&world, &mut checkpoint), name);
        assert!(matches!(checkpoint.world(), Err(Error::EmptyCheckpoint)));
        schema.capture(&world, &mut checkpoint).unwrap();

        write(&world, last);
        assert_untracked(schema.delta_into(&mut checkpoint, &mut world, &mut Vec::new()), name);

        let written = schema.checksum(&world).unwrap();
        assert_untracked(schema.restore(&mut world, &checkpoint), name);
        assert_eq!(schema.checksum(&world).unwrap(), written);
        schema.restore(&mut world, &checkpoint).unwrap();
        assert_eq!(schema.checksum(&world).unwrap(), captured);
    }
}

#[test]
fn in_a_small_world_each_call_names_the_type_and_the_next_try_is_right() {
    assert_each_call_names_the_type::<Atomic>(40, false);
    assert_each_call_names_the_type::<Locked>(40, false);
}

#[test]
fn under_the_write_checks_so_does_each_call_in_a_large_world() {
    assert_each_call_names_the_type::<Atomic>(10_000, true);
}

#[test]
fn in_a_large_world_the_calls_take_turns_until_they_find_one_write() {
    let calls: [fn(&Schema, &mut World, &mut Checkpoint) -> Result<(), Error>; 3] = [
        |schema, world, _| schema.digest(world).map(drop),
        |schema, world, checkpoint| schema.capture(world, checkpoint),
        |schema, world, checkpoint| schema.restore(world, checkpoint),
    ];
    for (call, (name, write)) in calls.into_iter().flat_map(|call| writes::<Atomic>().map(|it| (call, it))) {
        let (schema, (mut world, still)) = (schema_of::<Atomic>(), world_of(10_000, Atomic::new));
        let mut checkpoint = Checkpoint::new();
        schema.capture(&world, &mut checkpoint).unwrap();
        schema.digest(&mut world).unwrap();
        write(&world, still[7_777]);
        // The world has 170 KB of values, and each call compares 2 KiB or more.
        assert_untracked((0..140).try_for_each(|_| call(&schema, &mut world, &mut checkpoint)), name);
    }
}

#[test]
fn a_write_through_an_arc_fails_a_restore_and_a_delta_with_tracking_or_without() {
    for (tracks, (name, write)) in
        [false, true].into_iter().flat_map(|on| writes::<Joint>().map(|it| (on, it)))
    {
        let (schema, (tracked, still)) = (schema_of::<Joint>(), world_of(40, Joint::new));
        let mut world = if tracks { tracked } else { untracked(&schema, &tracked) };
        let mut checkpoint = Checkpoint::new();
        schema.capture(&world, &mut checkpoint).unwrap();
        write(&world, still[39]);
        let newcomer = world.spawn(());

        assert_untracked(schema.restore(&mut world, &checkpoint), name);
        assert!(world.contains(newcomer));
        assert_untracked(schema.delta_into(&mut checkpoint, &mut world, &mut Vec::new()), name);
    }
}

#[test]
fn so_does_one_through_an_arc_in_an_event() {
    let (schema, mut world) = (Schema::new().event::<Joint>("gift"), World::new());
    let (gift, mut checkpoint) = (Joint::new(1), Checkpoint::new());
    world.send(gift.clone());
    schema.capture(&world, &mut checkpoint).unwrap();
    gift.bump();
    assert_untracked(schema.restore(&mut world, &checkpoint), "`gift`");
}

#[test]
fn the_rollbacks_of_a_large_world_come_to_the_arc_that_is_written() {
    for checks_everything in [false, true] {
        let (schema, (tracked, still)) = (schema_of::<Joint>(), world_of(5_000, Joint::new));
        let (mut world, mut ring) = (untracked(&schema, &tracked), CheckpointRing::new(4));
        world.set_write_checks(checks_everything);
        let played = (0..if checks_everything { 1 } else { 30 }).try_for_each(|frame| {
            ring.capture(&schema, &world, frame)?;
            writes::<Joint>()[2].1(&world, still[4_000]);
            ring.restore(&schema, &mut world, frame)
        });
        assert_untracked(played, "`relation`");
    }
}

#[test]
fn an_autosave_reports_such_a_write_and_saves_it_too() {
    let (schema, (world, still)) = (schema_of::<Atomic>(), world_of(40, Atomic::new));
    let (folder, mut loaded) = (tempfile::tempdir().unwrap(), World::new());
    let mut autosave = slotworld::Autosave::new(&schema, folder.path().join("auto.sav")).unwrap();
    autosave.save(&world).and_then(|_| autosave.wait()).unwrap();
    writes::<Atomic>()[0].1(&world, still[0]);
    assert_untracked(autosave.save(&world), "`component`");
    autosave.wait().unwrap();
    schema.load_file(&mut loaded, folder.path().join("auto.sav")).unwrap();
    assert_eq!(schema.checksum(&loaded).unwrap(), schema.checksum(&world).unwrap());
}

thread_local!(static SERIALIZED: Cell<usize> = const { Cell::new(0) });

/// Four bytes that count how often they are serialized.
#[derive(Clone, Deserialize)]
struct Tile(u32);

impl Serialize for Tile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SERIALIZED.set(SERIALIZED.get() + 1);
        serializer.serialize_newtype_struct("Tile", &self.0)
    }
}

/// Constant data that its clones share.
#[derive(Clone, Deserialize)]
#[serde(from = "Vec<Tile>")]
struct Terrain(Arc<Vec<Tile>>);

impl From<Vec<Tile>> for Terrain {
    fn from(tiles: Vec<Tile>) -> Self {
        Self(Arc::new(tiles))
    }
}

impl Serialize for Terrain {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

#[test]
fn constant_data_in_an_arc_is_legal_and_a_call_looks_at_little_of_it() {
    let schema = Schema::new().component::<Terrain>("terrain").component::<Tile>("tile");
    let (mut world, mut checkpoint) = (World::new(), Checkpoint::new());
    let [large, small] = [50_000, 10].map(|len| Terrain::from(vec![Tile(1); len]));
    world.track_writes();
    world.spawn_batch((0..3).map(|_| (large.clone(),)));
    world.spawn_batch((0..5_000).map(|_| (small.clone(), Tile(2))));
    schema.digest(&mut world).unwrap();
    for _ in 0..100 {
        SERIALIZED.set(0);
        schema.capture(&world, &mut checkpoint).unwrap();
        schema.restore(&mut world, &checkpoint).unwrap();
        schema.digest(&mut world).unwrap();
        // The three calls take five shares, each of 4,096 tiles in a debug build.
        assert!(SERIALIZED.get() < 7 * 4_096, "{} tiles were looked at", SERIALIZED.get());
    }
}

/// Its clones are equal, but have their own order.
#[derive(Serialize, Deserialize)]
struct Rehashed(HashMap<u32, u32>, HashSet<u32>);

impl Clone for Rehashed {
    fn clone(&self) -> Self {
        Self(self.0.iter().map(|(&key, &value)| (key, value)).collect(), self.1.iter().copied().collect())
    }
}

#[test]
fn a_clone_with_another_order_and_a_value_that_cannot_be_encoded_are_no_writes() {
    let schema = Schema::new().component::<Rehashed>("rehashed").resource::<std::time::SystemTime>("time");
    let (mut world, mut checkpoint) = (World::new(), Checkpoint::new());
    world.track_writes();
    world.spawn((Rehashed((0..50).zip(50..).collect(), (0..50).collect()),));
    world.insert_resource(std::time::UNIX_EPOCH - std::time::Duration::from_secs(1));
    assert!(schema.checksum(&world).is_err());
    for _ in 0..3 {
        schema.capture(&world, &mut checkpoint).unwrap();
        schema.restore(&mut world, &checkpoint).unwrap();
    }
}

#[test]
fn under_the_write_checks_a_tick_and_a_watcher_panic_with_the_name_of_the_type() {
    let ((mut world, still), mut watcher) = (world_of(100, Atomic::new), Watcher::new());
    let mut watch = |world: &World| watcher.update(world, |_, _: Option<&Of<COMPONENT, Atomic>>, _| {});
    world.track::<Of<COMPONENT, Atomic>>();
    world.set_write_checks(true);
    world.tick();
    watch(&world);
    writes::<Atomic>()[0].1(&world, still[70]);
    assert_mentions(panic_message(|| watch(&world)), &["Atomic", "shared reference"]);
    assert_mentions(panic_message(|| world.tick()), &["Atomic", "shared reference"]);
    world.check_invariants().unwrap();
}

#[test]
fn without_tracking_a_write_to_an_atomic_is_seen_and_the_checks_allow_it() {
    for (_, write) in writes::<Atomic>() {
        let (schema, (tracked, still)) = (schema_of::<Atomic>(), world_of(100, Atomic::new));
        let (mut world, mut checkpoint) = (World::new(), Checkpoint::new());
        world.set_write_checks(true);
        schema.capture(&tracked, &mut checkpoint).unwrap();
        schema.restore(&mut world, &checkpoint).unwrap();
        let before = schema.digest(&mut world).unwrap();
        write(&world, still[70]);
        assert_ne!(schema.digest(&mut world).unwrap(), before);
        schema.restore(&mut world, &checkpoint).unwrap();
        assert_eq!(schema.digest(&mut world).unwrap(), before);
    }
}
