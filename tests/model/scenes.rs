//! A scene that is merged into another world, against the entities that were chosen for it.

use super::calls::{Op, played};
use super::game::*;
use slotworld::{EntityMap, prelude::*};
use std::collections::{BTreeMap, BTreeSet};

fn members(world: &World, pool: usize) -> Vec<Entity> {
    world.pool_members(pool_id(pool)).collect()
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

/// The bits of `choice`, repeated, say which entities of the visiting order are left out.
pub fn check(choice: u32, source_ops: &[Op], target_ops: &[Op]) {
    let (schema, source, mut target) = (schema(), played(source_ops), played(target_ops));
    let is_chosen = |at: u32| choice.rotate_right(at) & 3 != 3;
    let chosen = entities(&source).into_iter().zip(0..).filter(|it| is_chosen(it.1)).map(|it| it.0);
    let chosen: BTreeSet<Entity> = chosen.collect();
    let residents = records(&target);
    let resident_members: Vec<_> = (0..POOLS.len()).map(|pool| members(&target, pool)).collect();

    let scene = schema.save_entities(&source, chosen.iter().copied()).unwrap();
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
        assert_eq!(Record::read(&target, new), expected, "the copy of {old}");
    }
    for (pool, mut expected) in resident_members.into_iter().enumerate() {
        expected.extend(members(&source, pool).into_iter().filter_map(|member| map.get(member)));
        assert_eq!(members(&target, pool), expected, "the ages in pool {pool}");
    }

    // No later spawn may take a handle that a dead link was given.
    let dead: Vec<Entity> = links.into_values().filter(|&to| !target.contains(to)).collect();
    assert!(target.spawn_batch(dead.iter().map(|_| ())).all(|spawned| !dead.contains(&spawned)));
}
