//! How many values a capture, a restore, a digest and a delta clone and encode.

use serde::{Deserialize, Serialize, Serializer};
use slotworld::{PagedVec, prelude::*};
use std::cell::Cell;

thread_local! {
    static CLONED: Cell<usize> = const { Cell::new(0) };
    static ENCODED: Cell<usize> = const { Cell::new(0) };
}

#[derive(PartialEq, Deserialize)]
#[serde(transparent)]
struct Counted<T>(T);

impl<T: Clone> Clone for Counted<T> {
    fn clone(&self) -> Self {
        CLONED.set(CLONED.get() + 1);
        Self(self.0.clone())
    }
}

impl<T: Serialize> Serialize for Counted<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ENCODED.set(ENCODED.get() + 1);
        self.0.serialize(serializer)
    }
}

fn clones_in(work: impl FnOnce()) -> usize {
    CLONED.set(0);
    work();
    CLONED.get()
}

/// The audit encodes up to this many small values in each call.
const AUDITED: usize = 4500;

fn encodings_in(work: impl FnOnce()) -> usize {
    ENCODED.set(0);
    work();
    ENCODED.get()
}

/// The clones that one write takes in a capture, and then in a restore.
fn clones_for(schema: &Schema, world: &mut World, write: impl Fn(&mut World)) -> [usize; 2] {
    let mut ring = CheckpointRing::new(3);
    world.track_writes();
    ring.capture(schema, world, 0).unwrap();
    write(world);
    [
        clones_in(|| ring.capture(schema, world, 1).unwrap()),
        clones_in(|| ring.restore(schema, world, 0).unwrap()),
    ]
}

#[test]
fn a_write_to_a_large_value_clones_that_value_alone() {
    fn check<T: Clone + PartialEq + Serialize + for<'a> Deserialize<'a> + Send + Sync + 'static>(value: T) {
        let schema = Schema::new().component::<Counted<T>>("a").sparse::<(Counted<T>,)>("b");
        let (schema, mut world) =
            (schema.relation::<Counted<T>>("c").paged_resource::<Counted<T>>("d"), World::new());
        let all = Vec::from_iter((0..100).map(|_| world.spawn((Counted(value.clone()),))));
        for &entity in &all {
            world.sparse_mut().insert(entity, (Counted(value.clone()),)).unwrap();
            world.relate(entity, Counted(value.clone()), all[0]).unwrap();
        }
        world.insert_resource(PagedVec::from_iter(all.iter().map(|_| Counted(value.clone()))));
        let writes: [&dyn Fn(&mut World); 4] = [
            &|world| assert!(world.get_mut::<Counted<T>>(all[40]).is_some()),
            &|world| assert!(world.sparse_mut::<(Counted<T>,)>().get_mut(all[40]).is_some()),
            &|world| assert!(world.relations_mut::<Counted<T>>().get_mut(all[40], all[0]).is_some()),
            &|world| assert!(world.resource_mut::<PagedVec<Counted<T>>>().unwrap().get_mut(40).is_some()),
        ];
        assert_eq!(writes.map(|write| clones_for(&schema, &mut world, write)), [[1, 1]; 4]);
    }
    check(vec![0_u8; 1000]);
    check([[0_u64; 32]; 8]);
}

#[test]
fn one_cell_of_a_paged_resource_costs_one_page_without_tracking() {
    let (schema, mut world) = (Schema::new().paged_resource::<Counted<u32>>("map"), World::new());
    world.insert_resource(PagedVec::from_iter((0..200_000).map(Counted::<u32>)));
    let (mut base, mut replica, mut delta) = (Checkpoint::new(), World::new(), Vec::new());
    schema.capture(&world, &mut base).unwrap();
    schema.restore(&mut replica, &base).unwrap();
    assert_eq!(schema.digest(&mut world).unwrap(), schema.digest(&mut replica).unwrap());

    world.resource_mut::<PagedVec<Counted<u32>>>().unwrap()[70_000].0 = 1;
    assert!(encodings_in(|| _ = schema.digest(&mut world).unwrap()) < AUDITED);
    assert!(encodings_in(|| schema.delta_into(&mut base, &mut world, &mut delta).unwrap()) < 2 * AUDITED);
    assert!(encodings_in(|| schema.apply_delta(&mut replica, &delta).unwrap()) < 2 * AUDITED);
    assert_eq!(replica.resource::<PagedVec<Counted<u32>>>().unwrap()[70_000].0, 1);
    assert_eq!(clones_in(|| schema.restore(&mut replica, &base).unwrap()), 64);
    assert_eq!(clones_in(|| schema.capture(&world, &mut base).unwrap()), 64);
}

#[test]
fn a_delta_from_the_last_state_that_was_hashed_hashes_each_written_value_once() {
    let (schema, mut world) = (Schema::new().component::<Counted<u32>>("it"), World::new());
    let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    world.spawn_batch((0..50_000_u32).map(|n| (Counted(n),)));
    world.track_writes();
    schema.digest(&mut world).unwrap();
    for _ in 0..3 {
        schema.capture(&world, &mut base).unwrap();
        world.query_mut::<&mut Counted<u32>>().for_each(|it| it.0 += 1);
        let sent = encodings_in(|| schema.delta_into(&mut base, &mut world, &mut delta).unwrap());
        // The comparison takes the old and the new value.
        assert!(sent < 3 * 50_000 + 2 * AUDITED, "{sent}");
    }
}

#[test]
fn kept_events_are_cloned_and_encoded_once() {
    let (schema, mut world, mut ring) =
        (Schema::new().event::<Counted<u32>>("hit"), World::new(), CheckpointRing::new(8));
    world.keep_events::<Counted<u32>>(500);
    world.reserve_events::<Counted<u32>>(100);
    world.track_writes();
    let (mut replica, mut delta) = (World::new(), Vec::new());
    replica.track_writes();
    for frame in 0..700 {
        (0..100).for_each(|n| world.send(Counted(n + frame as u32)));
        world.tick();
        let clones = clones_in(|| ring.capture(&schema, &world, frame).unwrap());
        let encodings = encodings_in(|| _ = schema.digest(&mut world).unwrap());
        match frame.checked_sub(1).and_then(|before| ring.get_mut(before)) {
            Some(base) => {
                let sent = encodings_in(|| schema.delta_into(base, &mut world, &mut delta).unwrap());
                assert!(frame < 44 || sent < 2 * AUDITED + 1500, "{sent} in frame {frame}");
                assert!(clones_in(|| schema.apply_delta(&mut replica, &delta).unwrap()) <= 100);
            }
            None => schema.load(&mut replica, &schema.save(&world).unwrap()).unwrap(),
        }
        // The first few thousand are hashed in one piece.
        assert!(
            clones < 400 && (frame < 44 || encodings < AUDITED + 400),
            "{clones} and {encodings} in frame {frame}"
        );
    }
    assert!(clones_in(|| ring.restore(&schema, &mut world, 697).unwrap()) < 600);
    assert_eq!(schema.digest(&mut world).unwrap(), schema.checksum(&world).unwrap());
}

#[test]
fn still_tables_are_neither_cloned_nor_encoded() {
    let mut schema = Schema::new().component::<Counted<u32>>("it");
    let (mut world, mut builder) = (World::new(), slotworld::EntityBuilder::new());
    (0..14).for_each(|bit| schema.define(&format!("bit{bit}"), 1, "u8").unwrap());
    for mix in 0..10_000_u32 {
        for bit in (0..14).filter(|bit| mix >> bit & 1 == 1) {
            schema.add_to(&mut builder, &format!("bit{bit}"), serde_json::json!(1)).unwrap();
        }
        world.spawn_built(builder.add(Counted(mix)));
    }
    world.track_writes();
    let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    schema.capture(&world, &mut base).unwrap();
    assert_eq!(encodings_in(|| _ = schema.digest(&mut world).unwrap()) / 10_000, 1);
    let work = || {
        schema.digest(&mut world).unwrap();
        schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
        assert_eq!(clones_in(|| schema.capture(&world, &mut base).unwrap()), 0);
    };
    assert!(encodings_in(work) < 1000);
}

#[test]
fn a_rollback_does_not_make_a_digest_hash_a_whole_column_of_tags() {
    let (schema, mut world, mut ring) =
        (Schema::new().component::<Counted<()>>("tag"), World::new(), CheckpointRing::new(3));
    let all = Vec::from_iter(world.spawn_batch((0..100_000).map(|_| (Counted(()),))));
    world.track_writes();
    ring.capture(&schema, &world, 0).unwrap();
    world.despawn_batch([all[100], all[50_000], all[99_000]]);
    ring.capture(&schema, &world, 1).unwrap();
    schema.digest(&mut world).unwrap();
    ring.restore(&schema, &mut world, 0).unwrap();
    assert!(encodings_in(|| _ = schema.digest(&mut world).unwrap()) < 10_000);
}

#[test]
fn a_digest_sees_a_list_of_small_pages_lose_its_last_row() {
    let schema =
        Schema::new().sparse::<String>("name").relation::<Vec<u8>>("path").paged_resource::<String>("log");
    let mut world = World::new();
    let all = Vec::from_iter(world.spawn_batch((0..40).map(|_| ())));
    world.insert_resource(PagedVec::from(vec![String::new(); 40]));
    for &entity in &all {
        world.sparse_mut().insert(entity, String::new()).unwrap();
        world.relate(entity, vec![1_u8], all[0]).unwrap();
    }
    world.track_writes();
    for &entity in all.iter().rev() {
        assert_eq!(schema.digest(&mut world).unwrap(), schema.checksum(&world).unwrap());
        world.sparse_mut::<String>().remove(entity);
        world.unrelate::<Vec<u8>>(entity, all[0]).unwrap();
        world.resource_mut::<PagedVec<String>>().unwrap().pop();
    }
}

#[test]
fn a_loop_with_a_sparse_filter_writes_only_the_rows_that_pass() {
    let (schema, mut world) =
        (Schema::new().component::<Counted<u32>>("n").sparse::<u8>("picked"), World::new());
    let (picked, mut checkpoint) =
        (world.spawn_batch((0..10_000).map(|_| (Counted(0_u32),)))[7000], Checkpoint::new());
    world.sparse_mut().insert(picked, 1_u8).unwrap();
    world.track_writes();
    schema.capture(&world, &mut checkpoint).unwrap();
    world.query_mut::<&mut Counted<u32>>().filtered::<slotworld::WithSparse<u8>>().for_each(|n| n.0 = 7);
    assert!(clones_in(|| schema.restore(&mut world, &checkpoint).unwrap()) <= 32);
    assert_eq!(world.get::<Counted<u32>>(picked).unwrap().0, 0);
}
