//! A bad delta gets an error that names the cause, and the replica stays as it was.

use crate::delta_format::{Parts, manifest, number};
use crate::deltas::{Aims, Link, Wet, full_schema};
use crate::game::*;
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use slotworld::{Error, Limits};
use xxhash_rust::xxh3::xxh3_64;

#[track_caller]
fn refusal(schema: &Schema, replica: &mut World, delta: &[u8]) -> Error {
    let before = schema.checksum(replica).unwrap();
    let error = schema.apply_delta(replica, delta).unwrap_err();
    replica.check_invariants().unwrap();
    assert_eq!(schema.checksum(replica).unwrap(), before);
    error
}

/// A link whose replica is one delta behind, and that delta.
fn behind() -> (Link, Vec<u8>) {
    let mut link = Link::played();
    link.world.spawn((pos(1.0), Health(1)));
    link.world.tick();
    let delta = link.delta();
    (link, delta)
}

#[test]
fn every_cut_and_every_changed_byte_is_told_apart() {
    let (Link { schema, mut replica, world, .. }, delta) = behind();
    for at in 0..delta.len() {
        assert_says(refusal(&schema, &mut replica, &delta[..at]), &["delta", "cut short"]);
        let mut changed = delta.clone();
        changed[at] ^= 4;
        assert_says(refusal(&schema, &mut replica, &changed), &["delta", "damaged"]);
    }
    assert_says(refusal(&schema, &mut replica, &[&delta[..], b"\n"].concat()), &["added to"]);
    assert_says(refusal(&schema, &mut replica, &schema.save(&world).unwrap()), &["a save", "`load`"]);
    assert!(matches!(schema.load(&mut replica, &delta), Err(Error::NotASave)));

    let mut later = delta[..delta.len() - 8].to_vec();
    later[8] = 3;
    later.extend(xxh3_64(&later).to_le_bytes());
    assert_says(refusal(&schema, &mut replica, &later), &["format version 3", "later slotworld"]);
    assert!(matches!(schema.apply_delta(&mut replica, &later), Err(Error::NewerFormat { version: 3, .. })));
    schema.apply_delta(&mut replica, &delta).unwrap();
}

#[test]
fn another_base_is_named_by_its_digest() {
    let (Link { schema, mut replica, mut world, .. }, delta) = behind();
    let digests = [&mut replica, &mut world].map(|it| schema.digest(it).unwrap());
    let error = refusal(&schema, &mut world, &delta);
    assert_says(&error, &["another base", &format!("{:016x}", digests[0])]);
    assert!(
        matches!(error, Error::WrongBase { base, result, found, .. } if [base, result] == digests && found == result)
    );
}

#[test]
fn other_versions_and_shapes_of_types_are_refused() {
    let (Link { mut replica, .. }, delta) = behind();
    let error = refusal(&full_schema().version("health", 4), &mut replica, &delta);
    assert_says(error, &["other type versions", "`health`", "version 3", "version 4"]);
    let error = refusal(&full_schema().version("order", 2), &mut replica, &delta);
    assert!(matches!(error, Error::DeltaVersion { .. }), "{error}");
    // A type that neither state has does not matter.
    full_schema().version("wet", 2).apply_delta(&mut replica, &delta).unwrap();

    #[derive(Clone, Serialize, Deserialize)]
    struct Swapped {
        y: f32,
        x: f32,
    }
    let mut link = Link::new(full_schema(), World::new(), World::new());
    link.world.spawn((pos(1.0),));
    let (delta, replica) = (link.delta(), &mut link.replica);
    assert!(matches!(
        refusal(&Schema::new().component::<Swapped>("pos"), replica, &delta),
        Error::ShapeChanged { .. }
    ));
    assert_says(refusal(&Schema::new(), replica, &delta), &["unknown name `pos`", "`define`"]);
    assert_says(refusal(&Schema::new().sparse::<Pos>("pos"), replica, &delta), &["unknown name `pos`"]);
}

#[test]
fn each_limit_applies() {
    let mut link = Link::played();
    link.world.spawn_batch(
        (0..9).map(|_| (Links { leader: entity(1, 1), target: None, squad: vec![entity(1, 1); 9] },)),
    );
    link.world.set_pool_limit(BULLETS, 50).unwrap();
    let delta = link.delta();
    let tighten: [(&str, fn(&mut Limits)); 6] = [
        ("bytes", |limits| limits.bytes = 100),
        ("entities", |limits| limits.entities = 12),
        ("tables", |limits| limits.tables = 3),
        ("elements", |limits| limits.elements = 80),
        ("depth", |limits| limits.depth = 0),
        ("pool_limit", |limits| limits.pool_limit = 49),
    ];
    for (name, tighten) in tighten {
        let mut limits = Limits::default();
        tighten(&mut limits);
        let error = refusal(&full_schema().limits(limits), &mut link.replica, &delta);
        assert!(matches!(error, Error::LimitExceeded { limit, .. } if limit == name), "{error}");
    }
    full_schema().limits(Limits::untrusted()).apply_delta(&mut link.replica, &delta).unwrap();
}

#[test]
fn set_up_that_a_delta_cannot_bring_is_named() {
    let mut link = Link::new(full_schema(), World::new(), World::new());
    link.world.insert_resource(set_up().remove_resource::<Pool<Vec<u8>>>().unwrap());
    let delta = link.delta();
    assert_says(refusal(&link.schema, &mut link.replica, &delta), &["no pool `voices`"]);

    let mut buffer = vec![1];
    link.world.add_pool(EntityPool::new("sparks", 1)).unwrap();
    assert_says(
        link.schema.delta_into(&mut link.base, &mut link.world, &mut buffer).unwrap_err(),
        &["`sparks`"],
    );
    assert!(buffer.is_empty());
    let empty = link.schema.delta_into(&mut Checkpoint::new(), &mut link.world, &mut buffer);
    assert!(matches!(empty, Err(Error::EmptyCheckpoint)));

    let mut link = Link::new(full_schema(), World::new(), World::new());
    link.replica.add_relation(Relation::<Aims>::new().exclusive()).unwrap();
    let [a, b] = [(); 2].map(|()| link.world.spawn(()));
    [a, b].into_iter().for_each(|target| link.world.relate(a, Aims(0), target).unwrap());
    let delta = link.delta();
    assert_says(refusal(&link.schema, &mut link.replica, &delta), &["exclusive"]);
}

/// Entities 1 to 3 in one table, and a free slot. 2 is a child of 1, and has a lifetime and a sparse value. 1 and 2
/// both aim at 1 and then at 2.
fn small_world() -> World {
    let mut world = World::new();
    world.add_pool(EntityPool::new("sparks", 1)).unwrap();
    let [a, b, _, d] = [0.0; 4].map(|x| world.spawn((pos(x),)));
    world.despawn(d);
    world.set_parent(b, a).unwrap();
    world.set_lifetime(b, 2).unwrap();
    world.sparse_mut().insert(b, Wet(0)).unwrap();
    [[a, a], [a, b], [b, a], [b, b]]
        .into_iter()
        .for_each(|[from, to]| world.relate(from, Aims(0), to).unwrap());
    world
}

fn sealed(parts: Parts, world: &mut World, result: u64) -> Vec<u8> {
    let types =
        [("pos", 0, 1, ""), ("wet", 5, 1, ""), ("aims", 6, 1, ""), ("hit", 2, 1, ""), ("player", 1, 1, "")];
    Parts { manifest: manifest(&types), ..parts }.sealed(full_schema().digest(world).unwrap(), result, b"")
}

#[test]
fn a_sealed_delta_that_describes_an_impossible_state_is_refused() {
    let none = Parts::default;
    let huge = |before: &[u8], after: &[u8]| [before, &number(u32::MAX.into()), after].concat();
    let cases = [
        ("table that does not exist", Parts { tables: vec![2, 0], ..none() }),
        ("drops a table that has entities", Parts { tables: vec![1, 0], ..none() }),
        ("same components", Parts { tables: vec![0, 1, 1, 0], ..none() }),
        ("repeated, out of order, or not components", Parts { tables: vec![0, 1, 1, 1, 0], ..none() }),
        ("repeated, out of order, or not components", Parts { tables: vec![0, 1, 2, 0], ..none() }),
        ("not in its manifest", Parts { tables: vec![0, 1, 9, 0], ..none() }),
        ("claims more than it holds", Parts { tables: huge(&[0], &[]), ..none() }),
        ("table that does not exist", Parts { rows: vec![2, 0, 0, 0], ..none() }),
        ("more enabled rows", Parts { rows: vec![1, 4, 0, 0], ..none() }),
        ("row that does not exist", Parts { rows: vec![1, 3, 1, 0, 4, 0], ..none() }),
        ("row that does not exist", Parts { rows: huge(&[1, 3, 1], &[1, 0]), ..none() }),
        ("placed twice", Parts { rows: vec![1, 3, 1, 0, 0, 4, 1, 0], ..none() }),
        ("on the free list", Parts { rows: vec![1, 4, 1, 3, 0, 8, 2, 0], ..none() }),
        ("beyond the last slot", Parts { rows: vec![1, 4, 1, 3, 0, 10, 1, 0], ..none() }),
        ("handle is out of range", Parts { rows: vec![1, 4, 1, 3, 0, 1, 1, 0], ..none() }),
        ("claims more than it holds", Parts { slots: [number(1 << 27), vec![0; 3]].concat(), ..none() }),
        ("neither live, free nor retired", Parts { slots: vec![2, 0, 0, 0], ..none() }),
        ("neither live, free nor retired", Parts { slots: vec![0, 1, 0, 0], ..none() }),
        ("more free slots", Parts { slots: vec![0, 2, 0, 0], ..none() }),
        ("on the free list", Parts { slots: vec![0, 0, 1, 8, 2, 0], ..none() }),
        ("on the free list", Parts { slots: vec![1, 0, 0, 0], ..none() }),
        ("row that does not exist", Parts { columns: vec![1, 0, 2, 1, 4, 0], ..none() }),
        ("column that does not exist", Parts { columns: vec![2, 0, 1, 0], ..none() }),
        ("repeated or out of order", Parts { columns: vec![1, 0, 1, 1, 0, 1, 0], ..none() }),
        ("`pos`", Parts { columns: vec![1, 0, 2, 1, 3], ..none() }),
        ("lifetime of 0", Parts { lifetimes: vec![4, 0], ..none() }),
        ("not alive", Parts { lifetimes: vec![0, 1, 8, 1, 5], ..none() }),
        ("pool that does not exist", Parts { limits: vec![2, 1, 0], ..none() }),
        ("too large", Parts { limits: huge(&[1], &[0]), ..none() }),
        ("not alive", Parts { members: vec![0, 1, 2, 1, 4, 1, 0], ..none() }),
        ("second pool", Parts { members: vec![0, 2, 2, 1, 2, 1, 0, 1, 0, 1, 0], ..none() }),
        ("second parent", Parts { tree: vec![0, 1, 4, 1, 6, 1, 0], ..none() }),
        ("its own parent", Parts { tree: vec![0, 1, 6, 1, 6, 1, 0], ..none() }),
        ("in a loop", Parts { tree: vec![0, 1, 2, 1, 4, 1, 0], ..none() }),
        ("does not exist", Parts { tree: vec![1, 6, 1, 2, 1, 0, 0], ..none() }),
        ("no known place", Parts { tree: vec![0, 0, 1, 4, 1, 2, 1, 3], ..none() }),
        ("not alive", Parts { states: vec![2, 1, 1, 0, 8, 1, 0, 0, 1, 0], ..none() }),
        ("twice", Parts { states: vec![2, 1, 1, 0, 4, 1, 0, 0, 1, 0], ..none() }),
        ("does not exist", Parts { states: vec![2, 0, 1, 2, 1, 1, 0], ..none() }),
        // Edge 1-1 is to be younger than 2-1, and 2-2 older than both 2-1 and 1-2 for its ends.
        ("contradict", Parts { states: vec![3, 0, 0, 0, 1, 2, 1, 2, 1, 0, 1, 2, 1, 2, 1, 1, 0], ..none() }),
        ("events that do not exist", Parts { states: vec![4, 0, 0, 0, 0, 1, 0, 0, 1, 0], ..none() }),
        ("oldest first", Parts { states: vec![4, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0], ..none() }),
        ("empty_events", Parts { states: huge(&[4, 0, 0, 0, 0], &[0, 0, 0, 0]), ..none() }),
        ("more changes than entities", Parts { states: vec![1, 1, 2, 1, 0, 0, 1, 0, 0], ..none() }),
        ("lists a table twice", Parts { states: vec![1, 0, 0, 0, 1, 3, 1, 0, 3, 1, 0, 0, 0], ..none() }),
        ("skips a row", Parts { states: vec![1, 0, 0, 0, 1, 1, 0, 2, 2, 1], ..none() }),
        ("wrong number of rows", Parts { states: vec![1, 0, 0, 0, 1, 4, 1, 0, 0, 0], ..none() }),
        ("neither present nor absent", Parts { states: vec![5, 2, 0], ..none() }),
        ("repeated or out of order", Parts { states: vec![5, 0, 5, 0, 0], ..none() }),
        ("bytes follow", Parts { states: vec![0, 0], ..none() }),
        ("it gives the state", none()),
    ];
    let mut replica = small_world();
    replica.track_writes();
    for (number, (words, parts)) in cases.into_iter().enumerate() {
        let delta = sealed(parts, &mut replica, 0);
        let message = refusal(&full_schema(), &mut replica, &delta).to_string();
        assert!(message.contains(words), "case {number}: {message}");
    }
}

#[test]
fn a_later_feature_and_an_unknown_kind_of_list_are_refused() {
    let mut replica = small_world();
    let digest = full_schema().digest(&mut replica).unwrap();
    let later = Parts { features: b"\x01\x04warp".to_vec(), ..Parts::default() }.sealed(digest, digest, b"");
    let error = refusal(&full_schema(), &mut replica, &later);
    assert!(matches!(&error, Error::UnsupportedFeature { feature, .. } if feature == "warp"), "{error}");

    let mut manifest = manifest(&[("pos", 0, 1, "")]);
    *manifest.last_mut().unwrap() = 2;
    let odd = Parts { manifest, ..Parts::default() }.sealed(digest, digest, b"");
    assert_says(refusal(&full_schema(), &mut replica, &odd), &["neither plain nor tagged"]);
}

#[test]
fn a_despawned_entity_leaves_the_sets_that_a_delta_does_not_name() {
    let (mut replica, mut expected) = (small_world(), small_world());
    expected.despawn(entity(2, 1));
    let parts = Parts { rows: vec![1, 2, 1, 1, 1, 0], slots: vec![0, 0, 1, 4, 2, 0], ..Parts::default() };
    let delta = sealed(parts, &mut replica, full_schema().digest(&mut expected).unwrap());
    full_schema().apply_delta(&mut replica, &delta).unwrap();
    replica.check_invariants().unwrap();
    assert_eq!(full_schema().diff(&replica, &expected).unwrap(), []);
}
