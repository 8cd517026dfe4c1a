//! Whatever a game does, its lifecycle events and its kept changes add up to what its entities have.

use super::game::{Burning, Health, InBag, Likes, Trail};
use slotworld::{Added, Change, Component, Removed, prelude::*};
use std::collections::{BTreeMap, BTreeSet};

/// No script has more ticks, so every event is kept.
const FOR_EVER: u32 = 1_000_000;

fn report<T: Component + Clone>(world: &mut World) {
    world.report_lifecycle::<T>();
    world.keep_events::<Added<T>>(FOR_EVER);
    world.keep_events::<Removed<T>>(FOR_EVER);
}

pub fn set_up(world: &mut World) {
    report::<Trail>(world);
    report::<Burning>(world);
    report::<Likes>(world);
    report::<InBag>(world);
    world.keep_changes::<Health>(FOR_EVER);
}

fn all<E: Component + Clone>(world: &World) -> Vec<E> {
    let events = world.events::<E>();
    events.since(&mut EventCursor::default()).chain(events.pending()).cloned().collect()
}

#[track_caller]
fn assert_add_up<T: Component + Clone>(world: &World, held: impl Iterator<Item = (Entity, Option<Entity>)>) {
    let mut sums = BTreeMap::new();
    all::<Added<T>>(world).iter().for_each(|it| *sums.entry((it.entity, it.target)).or_insert(0) += 1);
    all::<Removed<T>>(world).iter().for_each(|it| *sums.entry((it.entity, it.target)).or_insert(0) -= 1);
    sums.retain(|_, sum| *sum != 0);
    assert_eq!(sums, held.map(|ends| (ends, 1)).collect(), "{}", std::any::type_name::<T>());
}

pub fn check(world: &World) {
    let trails = world.query::<Entity>().filtered::<(With<Trail>, IncludeDisabled)>();
    assert_add_up::<Trail>(world, trails.iter().map(|entity| (entity, None)));
    assert_add_up::<Burning>(world, world.sparse::<Burning>().iter().map(|it| (it.0, None)));
    assert_add_up::<Likes>(world, world.relations::<Likes>().iter().map(|it| (it.0, Some(it.2))));
    assert_add_up::<InBag>(world, world.relations::<InBag>().iter().map(|it| (it.0, Some(it.2))));

    let mut known = BTreeSet::new();
    for change in world.changes::<Health>().unwrap().since(&mut EventCursor::default()) {
        let is_in_order = match change {
            Change::Added(entity) => known.insert(entity),
            Change::Changed(entity) => known.contains(&entity),
            Change::Removed(entity) => known.remove(&entity),
        };
        assert!(is_in_order, "{change:?}");
    }
}
