//! Change tracking, by comparing each tick's values with those of the tick before.
//!
//! Writes cost nothing, and a restore cannot make anything look changed.

mod column;
#[cfg(feature = "serde")]
pub(super) mod delta;
pub(super) mod kept;
#[cfg(feature = "serde")]
pub(super) mod saved;
pub(super) mod shadows;

use super::events::EventReader;
use super::kind::{MemoryKind, State, StateId};
use crate::handle::Entity;
use crate::paged::EachStamps;
use crate::support::reserve::{BufferUsage, expect_room, heap_bytes, reserve_total};
use crate::support::unwind::Finally;
use crate::tables::{Component, Storage, type_key};
use alloc::{collections::TryReserveError, vec::Vec};
use core::marker::PhantomData;
use shadows::Shadows;

/// The changes of one type at the last tick, and the values to compare with at the next.
pub(crate) struct ChangeRecord<T> {
    /// `None` while the type is not tracked.
    compare: Option<fn(&mut Self, &Storage)>,
    added: Vec<Entity>,
    changed: Vec<Entity>,
    removed: Vec<Entity>,
    shadows: Shadows<T>,
    /// Whether a load has filled it. The record of a run-time type that is not tracked is passed on as it was, even if
    /// it is empty.
    is_from_a_save: bool,
    growths: u64,
}

impl<T> Default for ChangeRecord<T> {
    fn default() -> Self {
        let (added, changed, removed) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            compare: None,
            added,
            changed,
            removed,
            shadows: Shadows::default(),
            is_from_a_save: false,
            growths: 0,
        }
    }
}

impl<T: Component> ChangeRecord<T> {
    pub(crate) fn is_tracked(&self) -> bool {
        self.compare.is_some()
    }

    fn lists(&self) -> [&Vec<Entity>; 3] {
        [&self.added, &self.changed, &self.removed]
    }

    fn lists_mut(&mut self) -> [&mut Vec<Entity>; 3] {
        [&mut self.added, &mut self.changed, &mut self.removed]
    }

    fn bytes(&self) -> usize {
        self.shadows.bytes() + self.lists().into_iter().map(heap_bytes).sum::<usize>()
    }

    /// Runs `fill`, and counts a growth if that allocates. If a user's `Clone` or `PartialEq` panics in
    /// it, the record is left empty, so that everything counts as added at the next tick.
    fn refill(&mut self, fill: impl FnOnce(&mut Self)) {
        let bytes = self.bytes();
        let mut record = Finally::new(&mut *self, |record| record.clear());
        record.lists_mut().into_iter().for_each(Vec::clear);
        fill(&mut record);
        record.cancel();
        self.growths += u64::from(self.bytes() > bytes);
    }
}

impl<T: Component + Clone + PartialEq> ChangeRecord<T> {
    /// Does what `track` does, for the run-time type of this key.
    #[cfg(feature = "serde")]
    pub(crate) fn track_run_time(&mut self, key: u64, storage: &Storage, ticks: u64) {
        self.shadows.run_time_key = Some(key);
        self.track(storage, ticks);
    }

    /// Starts tracking, in a world that has had this many ticks.
    pub(crate) fn track(&mut self, storage: &Storage, ticks: u64) {
        let is_new = !self.is_tracked();
        self.compare = Some(|record, storage| {
            record.refill(|Self { shadows, added, changed, removed, .. }| {
                shadows.compare(storage, |entity, old, new| match (old, new) {
                    (None, _) => added.push(entity),
                    (_, None) => removed.push(entity),
                    _ => changed.push(entity),
                });
                shadows.copy_tables(storage);
            });
        });
        expect_room(self.fit(storage));
        if is_new && self.is_empty() {
            self.start_late(storage, ticks);
        }
    }
}

impl<T: Component> State for ChangeRecord<T> {
    fn memory_kind(&self) -> MemoryKind {
        MemoryKind::Changes
    }

    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    #[cfg(feature = "serde")]
    fn advice(&self) -> &'static str {
        "its changes are tracked, so declare it with `component`"
    }

    fn is_empty(&self) -> bool {
        // What was added or changed is also in the shadows.
        self.removed.is_empty() && self.shadows.list.iter().all(|shadow| shadow.entities.is_empty())
    }

    fn clear(&mut self) {
        self.is_from_a_save = false;
        self.lists_mut().into_iter().for_each(Vec::clear);
        self.shadows.clear_from(0);
    }

    fn tick(&mut self, storage: &Storage) {
        if let Some(compare) = self.compare {
            compare(self, storage);
        }
    }

    fn last_changes(&self) -> Option<(u64, [&[Entity]; 3])> {
        Some((kept_changes_id::<T>().key, self.lists().map(Vec::as_slice)))
    }

    /// Before the first tick every record is empty, and all components are still to be reported.
    fn start_late(&mut self, storage: &Storage, ticks: u64) {
        if ticks > 0 {
            self.tick(storage);
            self.lists_mut().into_iter().for_each(Vec::clear);
        }
    }

    fn fit(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        self.shadows.forget_dropped_tables(storage);
        let rows = if self.is_tracked() { self.shadows.fit(storage)? } else { 0 };
        self.lists_mut().into_iter().try_for_each(|list| reserve_total(list, rows))
    }

    fn shrink_to_fit(&mut self) {
        self.lists_mut().into_iter().for_each(Vec::shrink_to_fit);
        self.shadows.shrink_to_fit();
    }

    fn usage(&self) -> BufferUsage {
        let (len, capacity) = (self.shadows.rows(), self.shadows.capacity());
        BufferUsage { len, peak: len, capacity, bytes: self.bytes(), growths: self.growths }
    }

    fn reset_usage(&mut self) {
        self.growths = 0;
    }

    fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.shadows.list.iter_mut().for_each(|shadow| shadow.each_stamps(visit));
    }
}

/// How one component type differed between the last two calls of [`World::tick`](crate::World::tick): a system's
/// parameter, or from [`World::changes`](crate::World::changes). Each list has a fixed order, and is saved and rolled
/// back.
///
/// Only the net difference counts. Writing an equal value is no change, and an entity that came
/// and went between two ticks is in no list. Disabled entities are included. A system that is skipped in some ticks
/// calls [`since`](Self::since).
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
pub struct Changes<'a, T> {
    record: &'a ChangeRecord<T>,
    kept: EventReader<'a, Change>,
}

impl<'a, T> Changes<'a, T> {
    /// The entities that gained the component, by spawn or by insert.
    #[must_use]
    pub fn added(&self) -> &'a [Entity] {
        &self.record.added
    }

    /// The entities that had it both times, with unequal values. A NaN is unequal to itself.
    #[must_use]
    pub fn changed(&self) -> &'a [Entity] {
        &self.record.changed
    }

    /// The entities that lost it, by despawn or by remove.
    #[must_use]
    pub fn removed(&self) -> &'a [Entity] {
        &self.record.removed
    }
}

impl<T> core::fmt::Debug for Changes<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut changes = f.debug_struct("Changes");
        changes.field("added", &self.added()).field("changed", &self.changed());
        changes.field("removed", &self.removed()).finish()
    }
}

/// One item of [`Changes::since`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Change {
    /// The entity was in [`Changes::added`].
    Added(Entity),
    /// It was in [`Changes::changed`].
    Changed(Entity),
    /// It was in [`Changes::removed`].
    Removed(Entity),
}

/// The id of the channel that keeps the changes of `T`.
#[inline]
pub(crate) fn kept_changes_id<T: Component>() -> StateId {
    struct KeptChangesOf<T>(PhantomData<T>);
    StateId::of_key(type_key::<KeptChangesOf<T>>())
}
