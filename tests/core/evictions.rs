//! Many commands that spawn into a full pool which evicts its least important member.

use crate::support::*;
use proptest::prelude::*;
use slotworld::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const POOL: PoolId = PoolId::new("sounds");

/// A full pool, and the count of the calls of its importance function.
fn full(limit: i32) -> (World, Arc<AtomicUsize>) {
    let (mut world, ratings) = (World::new(), Arc::new(AtomicUsize::new(0)));
    let count = ratings.clone();
    let pool = EntityPool::new("sounds", limit as usize).with(Pos(0)).overflow(Overflow::EvictLeastImportant);
    world.add_pool(pool.importance(move |pos: &Pos| (count.fetch_add(1, Relaxed), pos.0).1)).unwrap();
    (0..limit).for_each(|n| _ = world.spawn_from(POOL, (Pos(n * 7 % 5),)).unwrap());
    (world, ratings)
}

#[test]
fn they_share_one_scan_even_between_other_commands() {
    let (mut world, ratings) = full(5000);
    let burst = |mut commands: Commands| {
        for n in 0..200 {
            let sound = commands.spawn_from(POOL, (Pos(9),));
            commands.insert(sound, (Pos(n % 8), Frozen));
            commands.spawn_from(POOL, ());
        }
    };
    Schedule::new().add(burst).run(&mut world).unwrap();
    assert_eq!(world.pool_usage(POOL).unwrap().evictions, 400);
    assert!(ratings.load(Relaxed) < 2 * 5000, "{ratings:?} ratings");
}

proptest! {
    #[test]
    fn they_equal_the_single_calls(steps in prop::collection::vec((0..8_u8, 0..12_usize, -1..7_i32), 0..80)) {
        let ((mut direct, _), (mut queued, _)) = (full(12), full(12));
        let members: Vec<Entity> = direct.pool_members(POOL).collect();
        for &(kind, at, value) in &steps {
            match kind {
                0 => _ = direct.despawn(members[at]),
                1 => _ = direct.insert(members[at], (Pos(value),)),
                2 => _ = direct.remove::<Pos>(members[at]),
                3 => _ = direct.set_parent(members[at], members[(at + 5) % 12]),
                _ => _ = direct.spawn_from(POOL, (Pos(value),)),
            }
        }
        let system = move |mut commands: Commands| {
            for &(kind, at, value) in &steps {
                match kind {
                    0 => commands.despawn(members[at]),
                    1 => commands.insert(members[at], (Pos(value),)),
                    2 => commands.remove::<Pos>(members[at]),
                    3 => commands.set_parent(members[at], members[(at + 5) % 12]),
                    _ => _ = commands.spawn_from(POOL, (Pos(value),)),
                }
            }
        };
        Schedule::new().add(system).run(&mut queued).unwrap();
        prop_assert_eq!(schema().diff(&direct, &queued).unwrap(), []);
    }
}
