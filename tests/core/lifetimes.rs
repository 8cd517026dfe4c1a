//! Despawning after a number of ticks.

use crate::support::*;
use slotworld::prelude::*;

/// How many ticks pass until the entity is gone.
fn ticks_lived(world: &mut World, entity: Entity) -> Option<u32> {
    (1..=10).find(|_| {
        world.tick();
        !world.contains(entity)
    })
}

#[test]
fn an_entity_goes_at_exactly_its_last_tick_even_if_disabled() {
    for (lifetime, expected) in [(0, Some(1)), (1, Some(1)), (3, Some(3)), (u32::MAX, None)] {
        let mut world = World::new();
        let [entity] = spawn_row(&mut world);
        world.set_lifetime(entity, lifetime).unwrap();
        world.disable(entity).unwrap();
        assert_eq!(ticks_lived(&mut world, entity), expected);
    }
}

#[test]
fn a_pools_lifetime_can_be_replaced_or_removed_per_spawn() {
    let mut world = World::new();
    let pool = world.add_pool(EntityPool::new("sparks", 3).lifetime(2)).unwrap();
    let [usual, longer, immortal] = [0; 3].map(|_| world.spawn_from(pool, ()).unwrap().handle);
    world.set_lifetime(longer, 5).unwrap();
    assert_eq!(world.remove_lifetime(immortal), Some(2));
    assert_eq!(ticks_lived(&mut world, usual), Some(2));
    assert_eq!((world.lifetime(longer), world.ticks()), (Some(3), 2));
    assert_eq!(ticks_lived(&mut world, immortal), None);
    assert!(world.pool_members(pool).eq([immortal]));
}

#[test]
fn the_next_entity_in_a_slot_does_not_inherit_its_lifetime() {
    let mut world = World::new();
    let [old] = spawn_row(&mut world);
    world.set_lifetime(old, 2).unwrap();
    world.despawn(old);
    let [new] = spawn_row(&mut world);
    assert_eq!(ticks_lived(&mut world, new), None);
    world.set_lifetime(new, 4).unwrap();
    assert_eq!((world.lifetime(old), world.remove_lifetime(old), world.lifetime(new)), (None, None, Some(4)));
}

#[test]
fn the_order_in_which_lifetimes_were_set_has_no_effect() {
    let outcome = |order: [usize; 4]| {
        let mut world = World::new();
        let row: [Entity; 8] = spawn_row(&mut world);
        order.into_iter().for_each(|at| world.set_lifetime(row[at], 1).unwrap());
        world.tick();
        (positions(&world), spawn_row::<4>(&mut world))
    };
    assert_eq!(outcome([0, 2, 3, 6]), outcome([6, 0, 3, 2]));
}
