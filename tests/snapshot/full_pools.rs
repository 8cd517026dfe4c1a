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
fn a_pool_grows_and_evicts_as_it_does_for_single_spawns() {
    let policies =
        [Overflow::Grow, Overflow::GrowTo(9), Overflow::EvictOldest, Overflow::EvictLeastImportant];
    for (copy, overflow) in ROUTES.iter().flat_map(|copy| policies.map(|overflow| (copy, overflow))) {
        // A limit that has been lowered harms no member, so the pool can be over it already.
        for limit in 1..=8 {
            let [(mut copied, members), (mut spawned, _)] =
                [(); 2].map(|()| playing(8, overflow, &[5, 1, 7, 5]));
            [&mut copied, &mut spawned].into_iter().for_each(|it| it.set_pool_limit(SOUNDS, limit).unwrap());
            copy(&mut copied, &members).unwrap();
            [5_u8, 1, 7, 5].into_iter().for_each(|volume| _ = spawned.spawn_from(SOUNDS, (volume,)));
            let [copied, spawned] = [copied, spawned].map(|world| {
                let usage = world.pool_usage(SOUNDS).unwrap();
                (volumes(&world), world.len(), usage.limit, usage.growths, usage.evictions + usage.refusals)
            });
            assert_eq!(copied, spawned, "{overflow:?} at {limit}");
        }
    }
}

#[test]
fn an_evicted_member_takes_its_children_along() {
    for copy in ROUTES {
        let (mut world, members) = playing(1, Overflow::EvictOldest, &[1]);
        let echo = world.spawn((2_u8,));
        world.set_parent(echo, members[0]).unwrap();
        let copies = copy(&mut world, &[members[0], echo]).unwrap();
        assert_eq!((volumes(&world), world.len(), world.contains(echo)), (vec![1], 2, false));
        assert_eq!(world.hierarchy().parent(copies.get(echo).unwrap()), copies.get(members[0]));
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
