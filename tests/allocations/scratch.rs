//! The buffers that a tick or an eviction works in have their room before they are needed.

use crate::counter::assert_no_allocation;
use slotworld::prelude::*;

pub fn lifetimes_from_set_up_or_a_load_end_without_allocating() {
    let (schema, mut world, mut loaded) = (Schema::new(), World::new(), World::new());
    let sparks: Vec<Entity> = world.spawn_batch((0..100).map(|_| ())).collect();
    sparks.into_iter().for_each(|spark| world.set_lifetime(spark, 1).unwrap());
    schema.load(&mut loaded, &schema.save(&world).unwrap()).unwrap();
    for world in [&mut world, &mut loaded] {
        assert_no_allocation(|| world.tick());
        assert!(world.is_empty());
    }
}

pub fn commands_evict_from_a_pool_that_is_over_its_limit_without_allocating() {
    let (schema, id) = (Schema::new().component::<u8>("rank"), PoolId::new("sounds"));
    let world_with_pool = |limit| {
        let (mut world, pool) = (World::new(), EntityPool::new("sounds", limit).with(0_u8));
        world.add_pool(pool.overflow(Overflow::EvictLeastImportant).importance(|rank: &u8| *rank)).unwrap();
        world
    };
    let (mut lowered, mut merged) = (world_with_pool(100), world_with_pool(4));
    (0..100_u8).for_each(|rank| _ = lowered.spawn_from(id, (rank,)).unwrap());
    lowered.set_pool_limit(id, 4).unwrap();
    schema.merge(&mut merged, &schema.save(&lowered).unwrap()).unwrap();

    for world in [&mut lowered, &mut merged] {
        let play = move |mut commands: Commands| (0..2).for_each(|_| _ = commands.spawn_from(id, (200_u8,)));
        let mut schedule = Schedule::new();
        schedule.add(play.reserve_commands::<(u8,)>(2));
        schedule.prepare(world).unwrap();
        assert_no_allocation(|| schedule.run(world).unwrap());
        assert_eq!(world.query::<&u8>().iter().min(), Some(&2));
    }
}
