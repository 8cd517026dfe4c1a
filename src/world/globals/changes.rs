//! Change tracking, by comparing each tick's values with those of the tick before.
//!
//! Writes cost nothing, and a restore cannot make anything look changed.

use crate::handle::{BySlot, Entity};
use crate::storage::{Component, Global, Storage};
use crate::support::reserve::expect_room;
use crate::support::unwind::Finally;
use crate::world::state::World;
use alloc::{collections::TryReserveError, vec::Vec};

/// The entities of a change record.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChangeLists {
    pub(crate) added: Vec<Entity>,
    pub(crate) changed: Vec<Entity>,
    pub(crate) removed: Vec<Entity>,
    /// Those that had the component at the last tick, in table and row order.
    pub(crate) seen: Vec<Entity>,
}

impl ChangeLists {
    #[cfg(feature = "serde")]
    pub(crate) fn all(&self) -> [&Vec<Entity>; 4] {
        [&self.added, &self.changed, &self.removed, &self.seen]
    }

    pub(crate) fn all_mut(&mut self) -> [&mut Vec<Entity>; 4] {
        [&mut self.added, &mut self.changed, &mut self.removed, &mut self.seen]
    }
}

pub(crate) struct ChangeRecord<T> {
    /// `None` while the type is not tracked.
    pub(crate) compare: Option<fn(&mut Self, &Storage)>,
    pub(crate) lists: ChangeLists,
    /// What each of `lists.seen` had.
    pub(crate) values: Vec<T>,
    /// Scratch: where a slot is in `lists.seen`. An entry counts only if `seen` agrees.
    index: BySlot<u32>,
}

impl<T> Default for ChangeRecord<T> {
    fn default() -> Self {
        Self { compare: None, lists: ChangeLists::default(), values: Vec::new(), index: BySlot::default() }
    }
}

/// Every entity that has a `T`, enabled or not, with its value.
fn holders<T: Component>(storage: &Storage) -> impl Iterator<Item = (Entity, &T)> {
    let columns = storage.stores.get::<T>().unwrap_or(&[]);
    storage
        .tables
        .ranked()
        .iter()
        .zip(columns)
        .flat_map(|(table, column)| table.entities.iter().copied().zip(column))
}

fn compare<T: Component + Clone + PartialEq>(record: &mut ChangeRecord<T>, storage: &Storage) {
    // If a user's `Clone` or `PartialEq` panics, everything counts as added at the next tick.
    let mut guard = Finally::new(record, |record| record.clear());
    let ChangeRecord { lists: ChangeLists { added, changed, removed, seen }, values, index, .. } =
        &mut **guard;
    [&mut *added, &mut *changed, &mut *removed].into_iter().for_each(Vec::clear);
    for (at, &entity) in seen.iter().enumerate() {
        match storage.get::<T>(entity) {
            Some(_) => *index.entry(entity.0) = at as u32,
            None => removed.push(entity),
        }
    }
    for (entity, value) in holders::<T>(storage) {
        let at = index.get(entity.0) as usize;
        if seen.get(at) != Some(&entity) {
            added.push(entity);
        } else if values[at] != *value {
            changed.push(entity);
        }
    }
    seen.clear();
    for (entity, value) in holders::<T>(storage) {
        match values.get_mut(seen.len()) {
            Some(old) => old.clone_from(value),
            None => values.push(value.clone()),
        }
        seen.push(entity);
    }
    values.truncate(seen.len());
    guard.cancel();
}

impl<T: Component> Global for ChangeRecord<T> {
    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    fn is_empty(&self) -> bool {
        // What was added or changed is also in `seen`.
        self.lists.seen.is_empty() && self.lists.removed.is_empty()
    }

    fn clear(&mut self) {
        self.lists.all_mut().into_iter().for_each(Vec::clear);
        self.values.clear();
    }

    fn tick(&mut self, storage: &Storage) {
        if let Some(compare) = self.compare {
            compare(self, storage);
        }
    }

    fn fit_slots(&mut self, slots: usize) -> Result<(), TryReserveError> {
        for list in self.lists.all_mut() {
            list.try_reserve_exact(slots.saturating_sub(list.len()))?;
        }
        self.values.try_reserve_exact(slots.saturating_sub(self.values.len()))?;
        self.index.reserve(slots)
    }

    fn shrink_to_fit(&mut self) {
        self.lists.all_mut().into_iter().for_each(Vec::shrink_to_fit);
        self.values.shrink_to_fit();
        self.index = BySlot::default();
    }

    #[cfg(feature = "serde")]
    fn advice(&self) -> &'static str {
        "its changes are tracked, so declare it with `component`"
    }
}

/// How one component type differed between the last two calls of [`World::tick`]: a system's
/// parameter, or from [`World::changes`]. Each list has a fixed order, and is saved and rolled back.
///
/// Only the net difference counts. Writing an equal value is no change, and an entity that came
/// and went between two ticks is in no list. Disabled entities are included.
///
/// ```
/// use slotworld::prelude::*;
/// #[derive(Clone, PartialEq)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// world.track::<Health>();
/// let ship = world.spawn((Health(10),));
/// world.tick();
/// assert_eq!(world.changes::<Health>().unwrap().added(), [ship]);
///
/// world.get_mut::<Health>(ship).unwrap().0 -= 1;
/// world.tick();
/// assert_eq!(world.changes::<Health>().unwrap().changed(), [ship]);
/// ```
pub struct Changes<'a, T>(&'a ChangeRecord<T>);

impl<'a, T> Changes<'a, T> {
    /// The entities that gained the component, by spawn or by insert.
    #[must_use]
    pub fn added(&self) -> &'a [Entity] {
        &self.0.lists.added
    }

    /// The entities that had it both times, with unequal values. A NaN is unequal to itself.
    #[must_use]
    pub fn changed(&self) -> &'a [Entity] {
        &self.0.lists.changed
    }

    /// The entities that lost it, by despawn or by remove.
    #[must_use]
    pub fn removed(&self) -> &'a [Entity] {
        &self.0.lists.removed
    }
}

impl<T> core::fmt::Debug for Changes<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut changes = f.debug_struct("Changes");
        changes.field("added", &self.added()).field("changed", &self.changed());
        changes.field("removed", &self.removed()).finish()
    }
}

impl World {
    /// Starts tracking a component type. Each [`tick`](Self::tick) then compares and copies all its
    /// values, and snapshots hold that copy too. This is set-up: do it before a load.
    pub fn track<T: Component + Clone + PartialEq>(&mut self) {
        let record = self.globals.make::<ChangeRecord<T>>();
        record.compare = Some(compare::<T>);
        expect_room(record.fit_slots(self.storage.slots.index_capacity()));
    }

    /// The changes of a type, or `None` if it is not [tracked](Self::track).
    #[must_use]
    pub fn changes<T: Component>(&self) -> Option<Changes<'_, T>> {
        self.globals.get::<ChangeRecord<T>>().filter(|record| record.compare.is_some()).map(Changes)
    }
}
