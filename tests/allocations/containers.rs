//! Arenas, pools and single operations on a world.

use crate::counter::assert_no_allocation;
use slotworld::prelude::*;

const CYCLES: u32 = 100_000;

const POLICIES: [Overflow; 4] =
    [Overflow::Refuse, Overflow::GrowTo(16), Overflow::EvictOldest, Overflow::EvictLeastImportant];

fn buffer() -> Vec<u32> {
    Vec::with_capacity(4)
}

/// Acquires [`CYCLES`] times and keeps the last 20 handles, which is more than a pool of 16 holds.
fn churn<S, H: Copy>(subject: &mut S, acquire: fn(&mut S, u32) -> Option<H>, release: fn(&mut S, H)) {
    let (mut held, mut acquired) = ([None; 20], 0);
    assert_no_allocation(|| {
        for turn in (0..).take(2 * CYCLES as usize) {
            let place = &mut held[turn as usize % 20];
            place.take().into_iter().for_each(|handle| release(subject, handle));
            *place = acquire(subject, turn);
            acquired += u32::from(place.is_some());
            if acquired == CYCLES {
                break;
            }
        }
    });
    assert_eq!(acquired, CYCLES);
}

pub fn an_arena_within_its_capacity() {
    let mut arena = Arena::with_capacity(20);
    churn(
        &mut arena,
        |arena, turn| Some(arena.insert_with(|_| turn)),
        |arena, handle| _ = arena.remove(handle),
    );
    assert_no_allocation(|| {
        arena.retain(|_, turn| *turn % 2 == 0);
        arena.clear();
        arena.extend(0..20);
    });
}

pub fn a_pool_under_every_policy() {
    for overflow in POLICIES {
        let limit = if overflow == Overflow::GrowTo(16) { 1 } else { 16 };
        let pool = Pool::builder(limit, buffer, Vec::clear).overflow(overflow).importance(|hits| hits[0] % 7);
        let mut pool = pool.build().unwrap();
        if limit == 1 {
            pool.try_reserve(16).unwrap();
        }
        churn(
            &mut pool,
            |pool, turn| pool.acquire_with(|hits| hits.extend([turn; 4])).ok().map(|it| it.handle),
            |pool, handle| _ = pool.release(handle),
        );
        assert_eq!(pool.usage().peak, 16);
    }
}

pub fn an_entity_pool_under_every_policy() {
    const POOL: PoolId = PoolId::new("bullets");
    for overflow in POLICIES {
        let mut world = World::new();
        let pool = EntityPool::new("bullets", 16).with(0_u32).with_recycled(buffer, Vec::clear).lifetime(99);
        world.add_pool(pool.overflow(overflow).importance(|turn: &u32| turn % 7)).unwrap();
        let acquire = |world: &mut World, turn: u32| {
            let bullet = world.spawn_from(POOL, (turn,)).ok()?.handle;
            world.get_mut::<Vec<u32>>(bullet)?.extend([turn; 4]);
            Some(bullet)
        };
        churn(&mut world, acquire, |world, bullet| _ = world.despawn(bullet));
        assert_eq!(world.pool_usage(POOL).unwrap().peak, 16);
    }
}

pub fn a_shared_pool() {
    let pool = Pool::builder(2, buffer, Vec::clear).build_shared().unwrap();
    assert_no_allocation(|| {
        for turn in 0..CYCLES {
            let mut leases = [(); 3].map(|()| pool.acquire());
            leases.iter_mut().flatten().for_each(|lease| lease.extend([turn; 4]));
        }
    });
    assert_eq!(pool.usage().refusals, u64::from(CYCLES));
}

pub fn copying_an_arena_or_a_pool_over_its_clone() {
    let mut arena = Arena::with_capacity(50);
    let mut pool = Pool::builder(50, || 0, |n| *n = 0).overflow(Overflow::EvictOldest).build().unwrap();
    let (mut arena_copy, mut pool_copy) = (arena.clone(), pool.clone());
    assert_no_allocation(|| {
        for count in [50, 3, 50] {
            arena.clear();
            pool.clear();
            arena.extend(0..count);
            (0..count).for_each(|_| _ = pool.acquire().unwrap());
            arena_copy.clone_from(&arena);
            pool_copy.clone_from(&pool);
            arena.clear();
            pool.clear();
            arena.clone_from(&arena_copy);
            pool.clone_from(&pool_copy);
        }
    });
    assert_eq!((arena.len(), pool.len()), (50, 50));
}

pub fn disabling_and_enabling() {
    let mut world = World::new();
    let bullets: Vec<Entity> = world.spawn_batch((0..1000_u32).map(|n| (n, buffer()))).collect();
    assert_no_allocation(|| {
        bullets.iter().step_by(2).for_each(|&bullet| world.disable(bullet).unwrap());
        assert_eq!(
            world.query::<&u32>().iter().filter(|n| *n % 2 == 1).count(),
            world.query::<&u32>().count()
        );
        bullets.iter().for_each(|&bullet| world.enable(bullet).unwrap());
    });
}

pub fn the_errors_of_normal_play() {
    let mut world = World::new();
    let pool = world.add_pool(EntityPool::new("none", 0)).unwrap();
    let [a, gone] = [1_u32, 2].map(|n| world.spawn((n,)));
    world.despawn(gone);
    assert_no_allocation(|| {
        assert!(world.insert(gone, ('x',)).is_err() && world.set_parent(a, a).is_err());
        assert!(
            world.get_disjoint_mut::<u32, 2>([a, a]).is_err() && world.query::<&char>().single().is_err()
        );
        assert!(world.spawn_from(pool, ()).is_err() && world.remove::<char>(a).is_none());
    });
}

pub fn pools_after_shrinking() {
    let mut world = World::new();
    let bullets = EntityPool::new("bullets", 50).with_recycled(buffer, Vec::clear).lifetime(1);
    let bullets = world.add_pool(bullets).unwrap();
    let mut pool = Pool::builder(50, buffer, Vec::clear).overflow(Overflow::EvictOldest).build().unwrap();
    world.shrink_to_fit();
    pool.shrink_to_fit();
    assert_no_allocation(|| {
        assert_eq!((0..60).filter(|_| world.spawn_from(bullets, ()).is_ok()).count(), 50);
        world.tick();
        (0..60).for_each(|_| _ = pool.acquire().unwrap());
        pool.clear();
    });
}
