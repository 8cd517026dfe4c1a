//! Worlds that track writes.

use crate::counter::{THREAD_POOLS, assert_no_allocation, bytes_in_use};
use crate::game::{self, Pos, Vel};
use slotworld::prelude::*;

pub fn a_budget_covers_rollbacks_digests_watchers_and_observers() {
    let (schema, mut tested) = (game::schema(), game::new_world(false));
    game::add_guns(&mut tested, 100);
    let mut schedule = game::new_schedule();
    THREAD_POOLS[0].install(|| (0..45).for_each(|_| game::step(&mut tested, &mut schedule)));
    let (budget, expected) = (schema.budget(&tested, 0.0).unwrap(), schema.digest(&mut tested).unwrap());

    for tracks_first in [true, false] {
        THREAD_POOLS[1].install(|| {
            let (mut world, mut schedule) = (game::new_world(false), game::new_schedule());
            if tracks_first {
                world.track_writes();
            }
            schema.apply_budget(&mut world, &budget).unwrap();
            schedule.prepare(&mut world).unwrap();
            game::add_guns(&mut world, 100);
            world.track_writes();
            let (mut observer, mut watcher) = (world.observer::<With<Vel>>(), Watcher::<Pos>::new());
            watcher.update(&world, |_, _, _| {});
            let mut ring = CheckpointRing::new(4);
            ring.reserve(&schema, &world).unwrap();
            assert_no_allocation(|| {
                ring.capture(&schema, &world, 0).unwrap();
                for frame in 0..45 {
                    let first = frame.max(3) - 3;
                    ring.restore(&schema, &mut world, first).unwrap();
                    for replayed in first..=frame {
                        game::step(&mut world, &mut schedule);
                        schema.digest(&mut world).unwrap();
                        ring.capture(&schema, &world, replayed + 1).unwrap();
                    }
                    observer.update(&world, |_| {});
                    watcher.update(&world, |_, _, _| {});
                }
                assert_eq!(schema.digest(&mut world).unwrap(), expected);
            });
        });
    }
}

pub fn stamps_take_little_memory_and_are_in_the_report() {
    const ENTITIES: usize = 100_000;
    let reported = |world: &World| world.memory_report().entries().iter().map(|it| it.bytes).sum::<usize>();
    let mut world = World::new();
    world.spawn_batch((0..ENTITIES).map(|_| (Pos(0), Vel(0))));
    let (held, listed) = (bytes_in_use(), reported(&world));
    world.track_writes();
    let (held, listed) = (bytes_in_use() - held, reported(&world) - listed);
    // There are four lists: the slots, the table's entities and its two columns.
    assert!(
        held < 4 * ENTITIES && held.abs_diff(listed) < 1000,
        "{held} bytes are held, and {listed} reported"
    );
}
