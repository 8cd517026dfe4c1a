//! Merging saves and scenes into a live world.

use crate::game::*;
use slotworld::Error;
use slotworld::prelude::*;
use std::collections::BTreeSet;

#[test]
fn handles_in_fields_options_lists_and_resources_survive_a_load() {
    let (world, scout) = (reloaded(&played()), entity(6, 1));
    let links = world.get::<Links>(scout).unwrap();
    assert_eq!(Some(links), played().get(scout));
    assert_eq!(world.resource(), Some(&Player(links.leader)));
    assert!(
        links.squad.iter().all(|&member| world.contains(member)) && !world.contains(links.target.unwrap())
    );
}

#[test]
fn one_formation_merged_twice_gives_two_copies_linked_to_themselves() {
    let mut source = World::new();
    let [leader, wing] = [1, 2].map(|n| source.spawn((Health(n),)));
    let scout = source.spawn((Links { leader, target: Some(wing), squad: vec![wing, leader] },));
    source.set_parent(wing, leader).unwrap();
    source.disable(wing).unwrap();
    source.set_lifetime(scout, 4).unwrap();
    source.insert_resource(Player(scout));

    for save in [
        schema().save(&source).unwrap(),
        schema().save_entities(&source, [scout, wing, leader, wing]).unwrap(),
    ] {
        let mut world = played();
        for _ in 0..2 {
            let map = schema().merge(&mut world, &save).unwrap();
            world.check_invariants().unwrap();
            let [leader, wing, scout] = [leader, wing, scout].map(|old| map.get(old).unwrap());
            assert_eq!(
                world.get(scout),
                Some(&Links { leader, target: Some(wing), squad: vec![wing, leader] })
            );
            assert_eq!((world.get(leader), world.get(wing)), (Some(&Health(1)), Some(&Health(2))));
            assert_eq!((world.hierarchy().parent(wing), world.lifetime(scout)), (Some(leader), Some(4)));
            assert!(world.is_enabled(leader) && !world.is_enabled(wing));
            assert_eq!(
                (map.len(), map.is_empty(), map.iter().next()),
                (3, false, Some((entity(1, 1), leader)))
            );
        }
        assert_eq!((world.len(), world.resource()), (played().len() + 6, Some(&Player(entity(1, 1)))));
    }
}

#[test]
fn dead_handles_stay_dead_and_distinct() {
    let mut source = World::new();
    let dead = [(); 3].map(|()| {
        let brief = source.spawn(());
        source.despawn(brief);
        brief
    });
    let left_out = source.spawn(());
    let squad = vec![dead[0], dead[1], dead[2], left_out, dead[0]];
    let holder = source.spawn((Links { leader: Entity::DANGLING, target: None, squad },));

    let mut world = played();
    let map = schema().merge(&mut world, &schema().save_entities(&source, [holder]).unwrap()).unwrap();
    let Links { leader, squad, .. } = world.get::<Links>(map.get(holder).unwrap()).unwrap().clone();
    assert_eq!((leader, squad[0], map.get(dead[0])), (Entity::DANGLING, squad[4], None));
    assert_eq!(squad.iter().collect::<BTreeSet<_>>().len(), 4);
    world.spawn_batch((0..50).map(|_| ()));
    world.check_invariants().unwrap();
    assert!(squad.iter().all(|&member| !world.contains(member)));
}

#[test]
fn arena_handles_and_lookalike_integers_are_not_remapped() {
    let (schema, mut source) = (Schema::new().component::<(Handle<u8>, u64)>("mesh"), World::new());
    let value = (Arena::new().insert(0_u8), entity(1, 1).to_bits());
    let old = source.spawn((value,));
    let save = schema.save(&source).unwrap();
    let new = schema.merge(&mut source, &save).unwrap().get(old).unwrap();
    assert_eq!((new == old, source.get(new)), (false, Some(&value)));
}

#[test]
fn merged_members_join_their_pool_as_the_youngest() {
    let mut world = played();
    let old: Vec<Entity> = world.pool_members(BULLETS).collect();
    let map = schema().merge(&mut world, &schema().save(&played()).unwrap()).unwrap();
    assert!(
        world.pool_members(BULLETS).eq(old.iter().copied().chain(old.iter().map(|&it| map.get(it).unwrap())))
    );
    assert_eq!(world.pool_usage(BULLETS).unwrap().limit, 3);
}

#[test]
fn a_scene_is_small_and_is_not_a_world() {
    let mut world = World::new();
    let last = world.spawn_batch((0..10_000).map(|n| (Health(n),))).next_back().unwrap();
    world.spawn(("not in the schema",));
    let scene = schema().save_entities(&world, [last]).unwrap();
    assert!(scene.len() < 200);
    assert!(matches!(schema().load(&mut World::new(), &scene), Err(Error::NotAWorld)));
    world.despawn(last);
    assert!(matches!(schema().save_entities(&world, [last]), Err(Error::NoSuchEntity(_))));
}
