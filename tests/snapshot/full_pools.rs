//! What a pool's policy does with members that are added all at once.

use crate::game::assert_says;
use slotworld::{EntityMap, Error, prelude::*};

const SOUNDS: PoolId = PoolId::new("sounds");

fn schema() -> Schema {
    Schema::new().component::<u8>("volume")
}

/// A pool with a member for each volume.
fn playing(limit: usize, overflow: Overflow, volumes: &[u8]) -> (World, Vec<Entity>) {
    let (mut world, pool) = (World::new(), EntityPool::new("sounds", limit).with(0_u8));
    world.add_pool(pool.overflow(overflow).importance(|volume: &u8| *volume)).unwrap();
    let members = volumes.iter().map(|&it| world.spawn_from(SOUNDS, (it,)).unwrap().handle).collect();
    (world, members)
}

/// Oldest first.
fn volumes(world: &World) -> Vec<u8> {
    world.check_invariants().unwrap();
    world.pool_members(SOUNDS).map(|member| *world.get::<u8>(member).unwrap()).collect()
}

/// Each way to add copies of a world's entities to it.
const ROUTES: &[fn(&mut World, &[Entity]) -> Result<EntityMap, Error>] = &[
    |world, chosen| schema().duplicate(world, chosen.iter().copied()),
    |world, chosen| schema().merge(world, &schema().save_entities(world, chosen.iter().copied())?),
    |world, chosen| {
        let scene = schema().save_entities(world, chosen.iter().copied())?;
        let text = serde_json::to_string(&schema().to_text(&scene)?).unwrap();
        schema().merge(world, &schema().from_text(&mut serde_json::Deserializer::from_str(&text)).unwrap())
    },
];

#[test]
fn a_pool_that_refuses_is_not_overfilled() {
    for copy in ROUTES {
        for (limit, overflow) in [(3, Overflow::Refuse), (2, Overflow::GrowTo(3))] {
            let (mut world, members) = playing(limit, overflow, &[1, 2]);
            let (unpooled, before) = (world.spawn((9_u8,)), schema().save(&world).unwrap());
            let error = copy(&mut world, &[members[0], members[1], unpooled]).unwrap_err();
            assert!(matches!(error, Error::PoolFull { limit: 3, .. }));
            assert_says(error, &["`sounds`", "set_pool_limit"]);
            assert_eq!(schema().save(&world).unwrap(), before);

            copy(&mut world, &[members[0]]).unwrap();
            copy(&mut world, &[unpooled]).unwrap();
            assert_eq!(volumes(&world), [1, 2, 1]);
        }
    }
}

#[test]
fn a_pool_that_grows_or_evicts_takes_them_all() {
    let policies =
        [Overflow::Grow, Overflow::GrowTo(4), Overflow::EvictOldest, Overflow::EvictLeastImportant];
    for (copy, overflow) in ROUTES.iter().flat_map(|copy| policies.map(|overflow| (copy, overflow))) {
        let (mut world, members) = playing(2, overflow, &[5, 1]);
        copy(&mut world, &members).unwrap();
        assert_eq!(volumes(&world), [5, 1, 5, 1]);
    }
}

#[test]
fn a_pool_that_evicts_refuses_at_a_limit_of_zero() {
    for copy in ROUTES {
        let (mut world, members) = playing(1, Overflow::EvictOldest, &[1]);
        world.set_pool_limit(SOUNDS, 0).unwrap();
        assert!(matches!(copy(&mut world, &members), Err(Error::PoolFull { limit: 0, .. })));
    }
}
