//! Change tracking, by comparing each tick's values with those of the tick before.
//!
//! Writes cost nothing, and a restore cannot make anything look changed.

use super::shadows::Shadows;
use crate::handle::Entity;
use crate::storage::{Component, Global, GlobalKind, Storage};
use crate::support::reserve::{BufferUsage, heap_bytes, reserve_total};
use crate::support::stamps::EachStamps;
#[cfg(feature = "serde")]
use crate::support::stamps::Stamps;
use crate::support::unwind::Finally;
use alloc::{collections::TryReserveError, vec::Vec};

/// The changes of one type at the last tick, and the values to compare with at the next.
pub(crate) struct ChangeRecord<T> {
    /// `None` while the type is not tracked.
    compare: Option<fn(&mut Self, &Storage)>,
    pub(super) added: Vec<Entity>,
    pub(super) changed: Vec<Entity>,
    pub(super) removed: Vec<Entity>,
    pub(crate) shadows: Shadows<T>,
    /// Whether a load has filled it. The record of a run-time type is passed on as it was, even if it is empty.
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

    pub(super) fn lists_mut(&mut self) -> [&mut Vec<Entity>; 3] {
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
    pub(super) fn track(&mut self) {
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
    }
}

impl<T: Component> Global for ChangeRecord<T> {
    fn kind(&self) -> GlobalKind {
        GlobalKind::Changes
    }

    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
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

    #[cfg(feature = "serde")]
    fn is_awaiting(&self) -> bool {
        (self.is_tracked() || self.is_from_a_save) && self.is_empty()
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

/// The entities of a change record, as a save holds them.
#[cfg(feature = "serde")]
#[derive(Clone, Debug, Default)]
pub(crate) struct ChangeLists {
    pub(crate) added: Vec<Entity>,
    pub(crate) changed: Vec<Entity>,
    pub(crate) removed: Vec<Entity>,
    /// Those that had the component at the last tick, in table and row order.
    pub(crate) seen: Vec<Entity>,
}

#[cfg(feature = "serde")]
impl ChangeLists {
    pub(crate) fn all(&self) -> [&Vec<Entity>; 4] {
        [&self.added, &self.changed, &self.removed, &self.seen]
    }
}

#[cfg(feature = "serde")]
impl<T: Component + Clone> ChangeRecord<T> {
    /// What was added, changed and removed, and how many entities had the component at the last tick.
    pub(crate) fn summary(&self) -> ([&Vec<Entity>; 3], usize) {
        (self.lists(), self.shadows.rows())
    }

    /// The entities that had the component at the last tick, and their values, table by table.
    pub(crate) fn seen(&self) -> impl Iterator<Item = (&[Entity], &[T])> {
        self.shadows.list.iter().map(|shadow| (&shadow.entities[..], &shadow.values[..shadow.entities.len()]))
    }

    /// Makes at least the room that `source` has.
    pub(crate) fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        for (list, from) in self.lists_mut().into_iter().zip(source.lists()) {
            reserve_total(list, from.capacity())?;
        }
        self.shadows.reserve_like(&source.shadows)
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        (self.compare, self.is_from_a_save) = (source.compare, source.is_from_a_save);
        self.refill(|record| {
            record.shadows.copy_from(&source.shadows);
            record
                .lists_mut()
                .into_iter()
                .zip(source.lists())
                .for_each(|(list, from)| list.extend_from_slice(from));
        });
    }

    /// Fills an empty record from a save. If the type is not tracked, ticks then leave the record as it is.
    pub(crate) fn load(&mut self, storage: &Storage, saved: &ChangeLists, values: Vec<T>) {
        self.is_from_a_save = true;
        self.shadows.load(storage, &saved.seen, values);
        self.lists_mut().into_iter().zip(saved.all()).for_each(|(list, from)| list.extend_from_slice(from));
        if storage.tracks_writes() {
            self.each_stamps(&mut Stamps::start);
        }
    }
}
