//! Pools of entities in a world.

use crate::support::*;
use slotworld::{Error, prelude::*};

fn with_pool(pool: EntityPool) -> (World, PoolId) {
    let mut world = World::new();
    let id = world.add_pool(pool).unwrap();
    (world, id)
}

fn fire(world: &mut World, pool: PoolId) -> Entity {
    world.spawn_from(pool, ()).unwrap().handle
}

#[test]
fn each_spawn_starts_from_the_prefab_with_overrides_in_place_or_beside() {
    let (mut world, pool) = with_pool(EntityPool::new("bullets", 1).with(Pos(9)).with(Pos(1)).with(Vel(2)));
    let first = world.spawn_from(pool, (Frozen, Vel(5))).unwrap().handle;
    assert_eq!(world.query::<(&Pos, &Vel, &Frozen)>().get(first), Some((&Pos(1), &Vel(5), &Frozen)));
    world.get_mut::<Pos>(first).unwrap().0 = 99;
    world.disable(first).unwrap();
    world.despawn(first);
    let second = fire(&mut world, pool);
    assert_eq!(world.query::<(&Pos, &Vel, Option<&Frozen>)>().get(second), Some((&Pos(1), &Vel(2), None)));
}

#[test]
fn a_lock_on_a_pooled_enemy_dies_with_it_and_cannot_harm_the_next() {
    let (mut world, pool) = with_pool(EntityPool::new("enemies", 1).with(Pos(0)));
    let lock = fire(&mut world, pool);
    assert_eq!((world.despawn(lock), world.despawn(lock)), (true, false));
    let next = fire(&mut world, pool);
    assert!(world.get::<Pos>(lock).is_none() && world.pool_of(lock).is_none() && !world.despawn(lock));
    assert!(world.contains(next) && world.spawn_from(pool, ()).is_err());
}

#[test]
fn a_recycled_component_keeps_its_buffer_whichever_way_its_entity_goes() {
    let routes: [fn(&mut World, Entity); 6] = [
        |world, bullet| assert!(world.despawn(bullet)),
        |world, bullet| assert_eq!(world.despawn_batch([bullet]), 1),
        |world, bullet| assert!(world.insert(bullet, (Frozen,)).is_ok() && world.despawn(bullet)),
        |world, _| world.clear(),
        |world, _| world.tick(),
        |_, _| (),
    ];
    for remove in routes {
        let pool = EntityPool::new("piercing", 1).with_recycled(Hits::default, |hits| hits.0.clear());
        let (mut world, pool) = with_pool(pool.overflow(Overflow::EvictOldest).lifetime(1));
        let first = fire(&mut world, pool);
        world.get_mut::<Hits>(first).unwrap().0.extend([1, 2, 3]);
        remove(&mut world, first);
        let second = fire(&mut world, pool);
        let hits = &world.get::<Hits>(second).unwrap().0;
        assert!(hits.is_empty() && hits.capacity() >= 3);
    }
}

#[test]
fn an_entity_counts_against_its_pool_whatever_it_gains_or_loses() {
    let pool = EntityPool::new("bullets", 1).with(Pos(0)).with_recycled(Hits::default, |_| ());
    let (mut world, pool) = with_pool(pool);
    let bullet = fire(&mut world, pool);
    world.insert(bullet, (Vel(1),)).unwrap();
    world.remove::<Pos>(bullet).unwrap();
    world.remove::<Hits>(bullet).unwrap();
    world.disable(bullet).unwrap();
    assert!(world.pool_of(bullet) == Some(pool) && world.spawn_from(pool, ()).is_err());
    world.despawn(bullet);
    let lookalike = world.spawn((Pos(0), Hits::default()));
    assert_eq!(world.pool_of(lookalike), None);
    let next = fire(&mut world, pool);
    assert_eq!(world.get(next), Some(&Hits::default()));
}

#[test]
fn full_particles_give_the_overrides_back_and_never_block_a_boss() {
    let (mut world, particles) = with_pool(EntityPool::new("particles", 100).with(Pos(0)));
    let bosses = world.add_pool(EntityPool::new("bosses", 1).with(Pos(0))).unwrap();
    (0..100).for_each(|_| _ = fire(&mut world, particles));
    let refused = world.spawn_from(particles, (Pos(7),)).unwrap_err();
    assert!(refused.value == (Pos(7),) && matches!(refused.error, Error::PoolFull { limit: 100, .. }));
    fire(&mut world, bosses);
    world.spawn((Pos(0),));
    assert_eq!(world.len(), 102);
    let usage = world.pool_usage(particles).unwrap();
    assert_eq!(usage.to_string(), "100/100 live, peak 100, 1 refused, 0 evicted, 0 growths");
}

#[test]
fn a_ring_evicts_in_order_of_spawning_not_of_rows_or_slots() {
    let (mut world, pool) = with_pool(EntityPool::new("warriors", 3).overflow(Overflow::EvictOldest));
    let [a, b, c] = [0; 3].map(|_| fire(&mut world, pool));
    world.despawn(a);
    world.insert(b, (Frozen,)).unwrap();
    let d = fire(&mut world, pool);
    assert!(world.pool_members(pool).eq([b, c, d]));
    assert_eq!([0; 3].map(|_| world.spawn_from(pool, ()).unwrap().evicted), [b, c, d].map(Some));
    assert_eq!((world.len(), world.pool_usage(pool).unwrap().evictions), (3, 3));
}

#[test]
fn importance_comes_from_the_override_the_prefab_or_the_present_value() {
    let pool = EntityPool::new("sounds", 3).with(Score(5)).importance(|score: &Score| score.0);
    let (mut world, pool) = with_pool(pool.overflow(Overflow::EvictLeastImportant));
    let [faded, stripped, loud] = [8, 8, 6].map(|n| world.spawn_from(pool, (Score(n),)).unwrap().handle);
    assert!(world.spawn_from(pool, ()).is_err());
    world.get_mut::<Score>(faded).unwrap().0 = 4;
    world.remove::<Score>(stripped);
    assert_eq!(world.spawn_from(pool, (Score(9),)).unwrap().evicted, Some(stripped));
    assert!(world.spawn_from(pool, (Score(3),)).is_err());
    assert_eq!(world.spawn_from(pool, ()).unwrap().evicted, Some(faded));
    assert!(world.contains(loud));
}

#[test]
fn a_pool_grows_to_its_maximum_and_is_trimmed_without_harming_members() {
    let (mut world, pool) =
        with_pool(EntityPool::new("marbles", 2).with(Pos(3)).overflow(Overflow::GrowTo(5)));
    let marbles = [0; 5].map(|_| fire(&mut world, pool));
    assert!(world.spawn_from(pool, ()).is_err());
    assert_eq!(world.pool_usage(pool).unwrap().growths, 2);
    world.set_pool_limit(pool, 1).unwrap();
    world.shrink_to_fit();
    assert!(marbles.iter().all(|&marble| world.get(marble) == Some(&Pos(3))));
    assert_eq!(world.pool_usage(pool).unwrap().limit, 1);
}

#[test]
fn an_id_comes_from_the_name_alone() {
    const SPARKS: PoolId = PoolId::new("sparks");
    let (mut world, _) = with_pool(EntityPool::new("zebras", 1));
    assert_eq!(world.add_pool(EntityPool::new("sparks", 1)).unwrap(), SPARKS);
    assert_eq!(serde_json::from_str::<PoolId>(&serde_json::to_string(&SPARKS).unwrap()).unwrap(), SPARKS);
}

#[test]
fn adding_a_pool_mid_game_leaves_the_members_of_the_others_alone() {
    let (mut world, late) = with_pool(EntityPool::new("z", 1));
    let member = fire(&mut world, late);
    let early = world.add_pool(EntityPool::new("a", 1)).unwrap();
    fire(&mut world, early);
    world.despawn(member);
    assert_eq!([early, late].map(|pool| world.pool_usage(pool).unwrap().live), [1, 0]);
}

#[test]
fn unknown_pools_and_bad_settings_are_clear_errors() {
    let (mut world, empty) = with_pool(EntityPool::new("empty", 0).overflow(Overflow::EvictOldest));
    let unknown = PoolId::new("typo");
    assert!(matches!(world.spawn_from(empty, ()).unwrap_err().error, Error::PoolFull { limit: 0, .. }));
    assert!(matches!(world.spawn_from(unknown, ()).unwrap_err().error, Error::UnknownPool { .. }));
    assert!(matches!(world.set_pool_limit(unknown, 1), Err(Error::UnknownPool { .. })));
    assert!(world.pool_usage(unknown).is_none() && world.pool_members(unknown).next().is_none());
    assert!(matches!(world.set_pool_limit(empty, usize::MAX), Err(Error::TooLarge { .. })));
    for (pool, complaint) in [
        (EntityPool::new("empty", 1), "already"),
        (EntityPool::new("typo", usize::MAX), "cannot reserve"),
        (EntityPool::new("typo", 2).overflow(Overflow::GrowTo(1)), "maximum"),
        (EntityPool::new("typo", 2).overflow(Overflow::EvictLeastImportant), "importance"),
        (EntityPool::new("typo", 2).importance(|score: &Score| score.0), "do not start with"),
    ] {
        assert_mentions(world.add_pool(pool).unwrap_err(), &[complaint]);
        assert!(world.pool_usage(unknown).is_none());
    }
    assert_eq!(world.pool_usage(empty).unwrap().limit, 0);
}
