//! Each way in which threads meet at an atomic of one world, tried by loom in every order. `.ci/run` has the command.

use super::checkpoint::Checkpoint;
use crate::handle::Entity;
use crate::paged::{Changed, PageSize, Stamps};
use crate::schema::Schema;
use crate::state::{SparseSet, State};
use crate::tables::{LentStore, type_key};
use crate::world::{Watcher, World};
use alloc::{sync::Arc, vec::Vec};

/// Starts a thread whose stack has room for an unoptimised hasher.
fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> loom::thread::JoinHandle<T> {
    loom::thread::Builder::new().stack_size(1 << 16).spawn(work).unwrap()
}

fn in_every_order(test: fn(&Schema)) {
    let schema = Arc::new(Schema::new().component::<u32>("health").resource::<Vec<u8>>("map"));
    let mut model = loom::model::Builder::new();
    // Each look at a stamp counts as a branch. Races are found with very few interruptions, and more take hours.
    (model.max_branches, model.preemption_bound) = (100_000, Some(2));
    model.check(move || {
        let schema = Arc::clone(&schema);
        spawn(move || test(&schema)).join().unwrap();
    });
}

/// Runs two functions side by side on one value, and gives it back with their results.
fn side_by_side<S: Send + Sync + 'static, A: Send + 'static, B>(
    shared: S,
    first: impl FnOnce(&S) -> A + Send + 'static,
    second: impl FnOnce(&S) -> B,
) -> (S, A, B) {
    let shared = Arc::new(shared);
    let theirs = Arc::clone(&shared);
    let thread = spawn(move || first(&theirs));
    let second = second(&shared);
    let first = thread.join().unwrap();
    (Arc::into_inner(shared).unwrap(), first, second)
}

fn captured(schema: &Schema, world: &World) -> Checkpoint {
    let mut checkpoint = Checkpoint::new();
    schema.capture(world, &mut checkpoint).unwrap();
    checkpoint
}

/// A world of healths that are all 0, whose table has grown since its stamps were settled.
fn grown_world(schema: &Schema) -> World {
    let mut world = World::new();
    world.reserve::<(u32,)>(40);
    world.track_writes();
    world.insert_resource(Vec::from([0_u8]));
    world.spawn((0_u32,));
    captured(schema, &world);
    world.spawn_batch((0..39).map(|_| (0_u32,)));
    world
}

fn healths(world: &World) -> u32 {
    world.query::<&u32>().iter().sum()
}

fn assert_takes_writes_back(schema: &Schema, world: &mut World, checkpoint: &Checkpoint) {
    world.query_mut::<&mut u32>().for_each(|health| *health = 1);
    schema.restore(world, checkpoint).unwrap();
    assert_eq!(healths(world), 0);
}

#[test]
fn two_readers_of_a_list_that_has_grown_see_the_stamps_that_it_keeps() {
    fn copy_of(stamps: &Stamps) -> Stamps {
        let mut copy = Stamps::new();
        copy.reserve_like(stamps);
        copy.copy_from(stamps.settled(40));
        copy
    }
    in_every_order(|_| {
        let mut stamps = Stamps::new();
        stamps.start(40, PageSize::FULL);
        stamps.settled(1);
        let (stamps, first, second) = side_by_side(stamps, copy_of, copy_of);
        for copy in [first, second] {
            assert_eq!(Changed::new([copy.tree(); 2], [stamps.settled(40); 2], 40).next(), None);
        }
    });
}

#[test]
fn a_capture_beside_a_watcher_restores_exactly() {
    in_every_order(|schema| {
        let watch = |world: &World| {
            let mut watcher = Watcher::<u32>::new();
            watcher.update(world, |_, _, _| {});
            watcher
        };
        let (mut world, mut watcher, checkpoint) =
            side_by_side(grown_world(schema), watch, |world| captured(schema, world));
        assert_takes_writes_back(schema, &mut world, &checkpoint);

        world.query_mut::<&mut u32>().for_each(|health| *health = 2);
        let mut reports = 0;
        watcher.update(&world, |_, _, _| reports += 1);
        assert_eq!(reports, 40);
    });
}

#[test]
fn two_captures_share_the_cursors_of_the_audit() {
    in_every_order(|schema| {
        let (world, theirs) = (grown_world(schema), schema.clone());
        // This settles the stamps, which keeps the number of orders small.
        captured(schema, &world);
        let (mut world, first, second) =
            side_by_side(world, move |world| captured(&theirs, world), |world| captured(schema, world));
        assert_takes_writes_back(schema, &mut world, &first);
        assert_takes_writes_back(schema, &mut world, &second);
    });
}

#[test]
fn two_worlds_restore_one_checkpoint() {
    in_every_order(|schema| {
        let (mut game, theirs) = (grown_world(schema), schema.clone());
        let checkpoint = captured(schema, &game);
        let show = move |checkpoint: &Checkpoint| {
            let mut view = World::new();
            view.track_writes();
            let _observer = view.observer::<()>();
            theirs.restore(&mut view, checkpoint).unwrap();
            view
        };
        let (checkpoint, mut view, ()) = side_by_side(checkpoint, show, |checkpoint| {
            assert_takes_writes_back(schema, &mut game, checkpoint)
        });
        assert_takes_writes_back(schema, &mut view, &checkpoint);
    });
}

#[test]
fn two_systems_mark_pages_of_one_column() {
    in_every_order(|schema| {
        let mut world = grown_world(schema);
        let (checkpoint, units) = (captured(schema, &world), world.storage.entities().collect::<Vec<_>>());
        let mut lent = LentStore::new(&world.storage, type_key::<u32>()).unwrap();
        lent.swap_whole(&mut world.storage);
        lent.store.typed_mut::<u32>().columns_mut().take_rows(world.place(units[0]).unwrap().table(), 0..40)
            [31..33]
            .fill(1);
        let mark = |unit: Entity| {
            move |world: &World| {
                let store = world.storage.types().id::<u32>().unwrap();
                world.storage.layout().mark(world.storage.types()[store].key, world.place(unit).unwrap());
            }
        };
        let (mut world, (), ()) = side_by_side(world, mark(units[31]), mark(units[32]));
        lent.swap_whole(&mut world.storage);

        assert_eq!(healths(&world), 2);
        schema.restore(&mut world, &checkpoint).unwrap();
        assert_eq!(healths(&world), 0);
    });
}

#[test]
fn two_systems_add_one_entity_to_two_sets() {
    fn admit<T: Send + Sync + 'static>(unit: Entity) -> impl Fn(&World) {
        move |world| world.states.marker(SparseSet::<T>::key(), &world.storage).unwrap().admit(unit).unwrap()
    }
    in_every_order(|_| {
        let mut world = World::new();
        let unit = world.spawn(());
        // The values go in as they would in a lent set, which leaves the marks to the two threads.
        world.sparse_mut::<u8>().set.insert(unit, 1);
        world.sparse_mut::<u16>().set.insert(unit, 2);
        let (mut world, (), ()) = side_by_side(world, admit::<u8>(unit), admit::<u16>(unit));
        world.despawn(unit);
        assert!(world.sparse::<u8>().is_empty() && world.sparse::<u16>().is_empty());
    });
}
