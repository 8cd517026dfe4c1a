//! A scene that is merged into another world, against the entities that were chosen for it.

use super::calls::{Op, played};
use super::game::*;
use slotworld::{EntityMap, Error, prelude::*};
use std::collections::{BTreeMap, BTreeSet};

fn members(world: &World, pool: usize) -> Vec<Entity> {
    world.pool_members(pool_id(pool)).collect()
}

/// Gives each pool room for some newcomers, so that none is refused.
fn with_room(mut world: World, newcomers: usize) -> World {
    for pool in (0..POOLS.len()).map(pool_id) {
        world.set_pool_limit(pool, world.pool_usage(pool).unwrap().live + newcomers).unwrap();
    }
    world
}

/// Only a full pool refuses the copies, and that changes nothing.
fn check_full_pools(
    schema: &Schema,
    mut world: World,
    add: impl FnOnce(&mut World) -> Result<EntityMap, Error>,
) {
    let checksum = schema.checksum(&world).unwrap();
    if let Err(error) = add(&mut world) {
        assert!(matches!(error, Error::PoolFull { .. }), "{error}");
        assert_eq!(schema.checksum(&world).unwrap(), checksum);
    }
    world.check_invariants().unwrap();
}

/// A link to a chosen entity follows it. Any other is dead, and links are equal only if they were.
fn check_links(source: &World, target: &World, map: &EntityMap) -> BTreeMap<Entity, Entity> {
    let mut links = BTreeMap::new();
    for (old, new) in map.iter() {
        let Some(&Link(before)) = source.get(old) else { continue };
        let &Link(after) = target.get(new).expect("a link was lost");
        assert_eq!(map.get(before), target.contains(after).then_some(after), "the link of {old}");
        assert_eq!(*links.entry(before).or_insert(after), after, "equal links have parted");
    }
    assert_eq!(BTreeSet::from_iter(links.values()).len(), links.len(), "distinct links have met");
    links
}

/// A copy refers to the copies of the chosen entities, and to the same others.
fn check_duplicate(schema: &Schema, mut world: World, chosen: &BTreeSet<Entity>) {
    let (originals, burning) =
        (records(&world), Vec::from_iter(world.sparse::<Burning>().iter().map(|it| it.0)));
    let map = schema.duplicate(&mut world, chosen.iter().copied()).unwrap();
    world.check_invariants().unwrap();
    schema.save(&world).unwrap();
    let (follow, copies) = (
        |entity| map.get(entity).unwrap_or(entity),
        |list: &[Entity]| Vec::from_iter(list.iter().filter_map(|&it| map.get(it))),
    );
    for (entity, mut original) in originals {
        let mut copy = original.clone();
        copy.link = copy.link.map(|Link(to)| Link(follow(to)));
        (copy.parent, copy.bag) = (copy.parent.map(follow), copy.bag.map(follow));
        copy.likes.iter_mut().for_each(|edge| edge.0 = follow(edge.0));
        [&mut copy.children, &mut copy.liked_by, &mut copy.items].into_iter().for_each(|it| *it = copies(it));
        match map.get(entity) {
            Some(new) => assert_eq!(Record::read(&world, new), copy, "the copy of {entity}"),
            None => {
                original.children.extend(copy.children);
                original.liked_by.extend(copy.liked_by);
                original.items.extend(copy.items);
            }
        }
        assert_eq!(Record::read(&world, entity), original, "{entity} after the copying");
    }
    assert!(world.sparse::<Burning>().iter().map(|it| it.0).eq([&burning[..], &copies(&burning)].concat()));
}

/// The bits of `choice`, repeated, say which entities of the visiting order are left out.
pub fn check(choice: u32, source_ops: &[Op], target_ops: &[Op]) {
    let (schema, source) = (schema(), played(source_ops));
    let is_chosen = |at: u32| choice.rotate_right(at) & 3 != 3;
    let chosen = entities(&source).into_iter().zip(0..).filter(|it| is_chosen(it.1)).map(|it| it.0);
    let chosen: BTreeSet<Entity> = chosen.collect();
    let mut target = with_room(played(target_ops), chosen.len());
    let residents = records(&target);
    let resident_members: Vec<_> = (0..POOLS.len()).map(|pool| members(&target, pool)).collect();

    let scene = schema.save_entities(&source, chosen.iter().copied()).unwrap();
    check_full_pools(&schema, played(target_ops), |world| schema.merge(world, &scene));
    let map = schema.merge(&mut target, &scene).unwrap();
    target.check_invariants().unwrap();
    assert!(map.iter().map(|(old, _)| old).eq(chosen.iter().copied()));
    assert_eq!(target.len(), residents.len() + chosen.len());
    for (entity, record) in &residents {
        assert_eq!(&Record::read(&target, *entity), record, "the merge changed {entity}");
    }

    let links = check_links(&source, &target, &map);
    for (old, new) in map.iter() {
        let mut expected = Record::read(&source, old);
        expected.link = expected.link.map(|Link(to)| Link(links[&to]));
        expected.parent = expected.parent.and_then(|parent| map.get(parent));
        expected.children = expected.children.iter().filter_map(|&child| map.get(child)).collect();
        expected.likes = expected.likes.iter().filter_map(|it| Some((map.get(it.0)?, it.1))).collect();
        expected.bag = expected.bag.and_then(|bag| map.get(bag));
        for sources in [&mut expected.liked_by, &mut expected.items] {
            *sources = sources.iter().filter_map(|&source| map.get(source)).collect();
        }
        assert_eq!(Record::read(&target, new), expected, "the copy of {old}");
    }
    for (pool, mut expected) in resident_members.into_iter().enumerate() {
        expected.extend(members(&source, pool).into_iter().filter_map(|member| map.get(member)));
        assert_eq!(members(&target, pool), expected, "the ages in pool {pool}");
    }

    check_duplicate(&schema, with_room(played(source_ops), chosen.len()), &chosen);
    check_full_pools(&schema, played(source_ops), |world| schema.duplicate(world, chosen.iter().copied()));

    // No later spawn may take a handle that a dead link was given.
    let dead: Vec<Entity> = links.into_values().filter(|&to| !target.contains(to)).collect();
    assert!(target.spawn_batch(dead.iter().map(|_| ())).all(|spawned| !dead.contains(&spawned)));
}
