//! Panics inside arenas, pools and side tables.

use super::fuse::{Bomb, Point, at_each_point, callback};
use crate::support::spawn_row;
use slotworld::{PoolBuilder, prelude::*};

/// Values 0 to `count - 1`, each in the slot after its number.
fn arena(count: u32) -> Arena<Bomb> {
    (0..count).map(Bomb::new).collect()
}

#[test]
fn an_arena_survives() {
    let operations: [fn(&mut Arena<Bomb>); 10] = [
        |arena| _ = arena.insert_with(|_| Bomb::new(callback(4))),
        |arena| arena.extend((4..7).map(callback).map(Bomb::new)),
        |arena| drop(arena.remove(arena.handles()[1])),
        |arena| arena.retain(|_, bomb| callback(bomb.value == 1)),
        |arena| arena.clear(),
        |arena| arena.drain().take(2).for_each(drop),
        |arena| drop(arena.clone()),
        |target| target.clone_from(&arena(2)),
        |target| target.clone_from(&arena(7)),
        |arena| *arena = serde_json::from_value(serde_json::to_value(&*arena).unwrap()).unwrap(),
    ];
    let check = |mut arena: Arena<Bomb>, _: Option<Point>| {
        arena.check_invariants().unwrap();
        assert!(arena.iter().all(|(handle, bomb)| handle.to_bits() as u32 == bomb.value + 1));
        let handle = arena.insert(Bomb::new(9));
        assert_eq!(arena.remove(handle).unwrap().value, 9);
    };
    operations.into_iter().for_each(|operation| at_each_point(|| arena(4), operation, check));
}

/// A reset object is 0. Those that have been 2 are unfit for reuse.
type Object = (Bomb, bool);

pub fn builder(overflow: Overflow) -> PoolBuilder<Object> {
    let reset = |(bomb, fit): &mut Object| (*fit, bomb.value) = callback((*fit && bomb.value != 2, 0));
    Pool::builder(3, || (Bomb::new(callback(7)), true), reset)
        .overflow(overflow)
        .importance(|object| callback(object.0.value))
        .validate(|object| callback(object.1))
        .destroy(|object| drop(callback(object)))
}

fn acquire(pool: &mut Pool<Object>, value: u32) {
    drop(pool.acquire_with(|object| object.0.value = callback(value)));
}

fn pool(overflow: Overflow, live: u32) -> Pool<Object> {
    let mut pool = builder(overflow).build().unwrap();
    (1..=live).for_each(|value| acquire(&mut pool, value));
    pool
}

#[test]
fn a_pool_survives_under_every_policy_and_keeps_its_full_capacity() {
    use Overflow::*;
    let operations: [fn(&mut Pool<Object>, Overflow); 11] = [
        |pool, _| [5, 6, 0, 7, 8].into_iter().for_each(|value| acquire(pool, value)),
        |pool, _| (5..8).for_each(|value| drop(pool.insert((Bomb::new(value), true)))),
        |pool, _| {
            pool.release(pool.handles()[1]);
            acquire(pool, 5);
        },
        |pool, _| pool.retain(|_, object| callback(object.0.value == 1)),
        |pool, _| pool.clear(),
        |pool, _| [6, 1].into_iter().for_each(|limit| pool.set_limit(limit).unwrap()),
        |pool, _| pool.try_reserve(4).map(|()| pool.shrink_to_fit()).unwrap(),
        |pool, _| drop(pool.clone()),
        |target, overflow| target.clone_from(&pool(overflow, 1)),
        |target, overflow| target.clone_from(&pool(overflow, 3)),
        |pool, _| pool.load(serde_json::from_value(serde_json::to_value(&*pool).unwrap()).unwrap()),
    ];
    let check = |mut pool: Pool<Object>, _: Option<Point>| {
        pool.check_invariants().unwrap();
        pool.clear();
        for _ in 0..pool.usage().limit {
            let acquired = pool.acquire().unwrap();
            assert_eq!((acquired.evicted, pool[acquired.handle].0.value), (None, 0));
        }
    };
    for overflow in [Refuse, GrowTo(5), EvictOldest, EvictLeastImportant] {
        for operation in operations {
            at_each_point(|| pool(overflow, 2), |pool| operation(pool, overflow), check);
        }
    }
}

#[test]
fn a_shared_pool_gets_every_place_back() {
    let operations: [fn(&mut SharedPool<Object>); 3] = [
        |pool| (1..5).for_each(|value| pool.acquire().unwrap().0.value = callback(value)),
        |pool| drop([(); 5].map(|()| pool.acquire())),
        |pool| {
            let _leases = (pool.acquire(), pool.acquire());
            [5, 1].into_iter().for_each(|limit| pool.set_limit(limit).unwrap());
        },
    ];
    let check = |pool: SharedPool<Object>, _: Option<Point>| {
        assert_eq!(pool.usage().live, 0);
        let leases: Vec<_> = std::iter::from_fn(|| pool.acquire().ok()).collect();
        assert!(leases.len() >= 4 && leases.iter().all(|lease| lease.0.value == 0));
    };
    for operation in operations {
        at_each_point(|| builder(Overflow::GrowTo(4)).build_shared().unwrap(), operation, check);
    }
}

#[test]
fn a_side_table_keeps_its_count() {
    let operations: [fn(&mut SideTable<Bomb>); 2] =
        [|table| table.retain(|_, bomb| callback(bomb.value == 1)), |table| table.clear()];
    let make = || {
        let mut table = SideTable::new();
        for (entity, value) in spawn_row::<3>(&mut World::new()).into_iter().zip(0..) {
            table.insert(entity, Bomb::new(value));
        }
        table
    };
    for operation in operations {
        at_each_point(make, operation, |table, _| assert_eq!(table.len(), table.iter().count()));
    }
}
