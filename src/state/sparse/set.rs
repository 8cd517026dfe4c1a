//! A sparse set: the values of one type that some entities have.
//!
//! ```text
//! index, by slot   [ -  1  -  -  0  -  2 ]
//! entities         [ 5v1 | 2v3 | 7v1 ]
//! values           [  a  |  b  |  c  ]
//! ```
//!
//! A new value goes to the end, and the last one takes the row of one that is removed. That order is
//! game state.

use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{EachStamps, PageSize, PagedIndex, StampedVec};
use crate::state::kind::{Ends, MemoryKind, State};
use crate::state::reports::Sinks;
use crate::support::reserve::{BufferUsage, heap_bytes, reserve_total};
use crate::tables::{Asked, Component, EntityTable, SparseSets, Storage, sparse_key};
use alloc::{collections::TryReserveError, vec::Vec};
use core::{any::Any, num::NonZeroU32};

#[derive(Debug)]
pub struct SparseSet<T> {
    /// Rows, counted from 1.
    pub(super) index: PagedIndex<NonZeroU32>,
    /// Its stamps stand for the values too.
    pub(super) entities: StampedVec<Entity>,
    pub(super) values: Vec<T>,
    /// Whether room has been asked for. The index then has room for every slot.
    is_reserved: bool,
    pub(super) peak: usize,
    /// Whether it held a value before the peak was last reset.
    was_used: bool,
    pub(super) growths: u64,
}

impl<T> Default for SparseSet<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// A row as the index holds it.
#[inline]
pub(super) fn indexed(row: usize) -> Option<NonZeroU32> {
    NonZeroU32::new(row as u32 + 1)
}

/// Gives the values the room that the entities have, after those or the index have grown.
#[cold]
fn grow<T>(values: &mut Vec<T>, rows: usize, growths: &mut u64) {
    *growths += 1;
    values.reserve_exact(rows - values.len());
}

impl<T: Component> SparseSet<T> {
    /// What a world that has never used the type shows.
    pub(crate) const EMPTY: &'static Self = &Self::new();

    /// The set that a query reads.
    #[inline]
    pub(super) fn among(sets: &dyn SparseSets) -> &Self {
        sets.find(sparse_key::<T>()).and_then(<dyn Any>::downcast_ref).unwrap_or(Self::EMPTY)
    }

    /// Reports that a live entity is about to be given a value, unless it has one.
    #[cold]
    #[inline(never)]
    pub(super) fn report_insert(&self, live: Entity, mut sinks: Sinks<'_>) {
        if self.row(live).is_none() {
            sinks.added((live, None));
        }
    }

    /// Reports that an entity is about to lose its value, if it has one.
    #[cold]
    #[inline(never)]
    pub(super) fn report_removal(&self, entity: Entity, mut sinks: Sinks<'_>) {
        self.each_value_of(entity, &mut |ends, value| sinks.removed(ends, value));
    }

    /// `T`, as it is asked for in a sparse set.
    #[inline]
    pub(crate) fn asked() -> Asked {
        Asked::sparse::<T>(|set| set.downcast_ref().is_some_and(Self::has_been_used))
    }
}

impl<T> SparseSet<T> {
    const fn new() -> Self {
        Self {
            index: PagedIndex::new(),
            entities: StampedVec::new(),
            values: Vec::new(),
            is_reserved: false,
            peak: 0,
            was_used: false,
            growths: 0,
        }
    }

    #[inline]
    pub(crate) fn entities(&self) -> &StampedVec<Entity> {
        &self.entities
    }

    #[inline]
    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    #[inline]
    pub(crate) fn split_mut(&mut self) -> (&[Entity], &mut [T]) {
        self.entities.stamps_mut().mark_all();
        (&self.entities, &mut self.values)
    }

    /// The entity's row. A stale handle to the same slot finds none.
    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Option<usize> {
        let row = self.index.get(entity.0)?.get() as usize - 1;
        (*self.entities.get(row)? == entity).then_some(row)
    }

    #[inline]
    pub(crate) fn get(&self, entity: Entity) -> Option<&T> {
        self.values.get(self.row(entity)?)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        let row = self.row(entity)?;
        self.entities.stamps().mark(row);
        self.values.get_mut(row)
    }

    /// Gives a live entity a value. One that replaces another keeps its row.
    #[inline(always)]
    pub(crate) fn insert(&mut self, live: Entity, value: T) {
        let (entry, grew) = self.index.entry(live.0);
        if let Some(held) = *entry {
            return self.replace(held, value);
        }
        if self.entities.make_room(1) || grew {
            grow(&mut self.values, self.entities.capacity(), &mut self.growths);
        }
        *entry = indexed(self.entities.len());
        self.entities.push(live);
        self.values.push(value);
    }

    #[inline]
    fn replace(&mut self, held: NonZeroU32, value: T) {
        let row = held.get() as usize - 1;
        self.entities.stamps().mark(row);
        self.values[row] = value;
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, entity: Entity) -> Option<T> {
        let entry = self.index.existing_entry(entity.0)?;
        let held = entry.take_if(|row| self.entities.get(row.get() as usize - 1) == Some(&entity))?;
        let row = held.get() as usize - 1;
        // The length falls only here and in `clear`, so the peak need not be kept on the way up.
        self.peak = self.peak.max(self.entities.len());
        self.entities.swap_remove(row);
        if let Some(moved) = self.entities.get(row).and_then(|moved| self.index.existing_entry(moved.0)) {
            *moved = Some(held);
        }
        Some(self.values.swap_remove(row))
    }

    /// Makes room for this many values in all. The caller then calls `fit`.
    pub(crate) fn reserve(&mut self, values: usize) -> Result<(), TryReserveError> {
        self.is_reserved |= values > 0;
        reserve_total(&mut self.values, values)?;
        self.entities.reserve_total(values)
    }

    /// Whether it has ever held a value in this world.
    #[inline]
    pub(super) fn has_been_used(&self) -> bool {
        !self.entities.is_empty() || self.peak > 0 || self.was_used
    }

    pub(super) fn bytes(&self) -> usize {
        self.index.bytes() + self.entities.bytes() + heap_bytes(&self.values)
    }
}

impl<T: Component> State for SparseSet<T> {
    #[inline]
    fn key() -> u64 {
        sparse_key::<T>()
    }

    fn memory_kind(&self) -> MemoryKind {
        MemoryKind::Sparse
    }

    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    #[cfg(feature = "serde")]
    fn advice(&self) -> &'static str {
        "declare it with `sparse`"
    }

    fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    fn clear(&mut self) {
        self.peak = self.peak.max(self.entities.len());
        self.index.clear();
        self.entities.clear();
        self.values.clear();
    }

    fn fit(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        self.index.reserve(if self.is_reserved { storage.slots().slot_capacity() } else { 0 })
    }

    fn shrink_to_fit(&mut self) {
        self.is_reserved = false;
        self.index.clear();
        for (row, entity) in self.entities.iter().enumerate() {
            self.index.set(entity.0, indexed(row));
        }
        self.index.shrink_to_fit();
        self.entities.shrink_to(0);
        self.values.shrink_to_fit();
    }

    fn usage(&self) -> BufferUsage {
        let (len, capacity) = (self.entities.len(), self.entities.capacity());
        BufferUsage { len, peak: self.peak.max(len), capacity, bytes: self.bytes(), growths: self.growths }
    }

    fn reset_usage(&mut self) {
        (self.was_used, self.peak, self.growths) = (self.has_been_used(), 0, 0);
    }

    fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.index.each_stamps(visit);
        self.entities.each_stamps_by(PageSize::of::<T>(), visit);
    }

    fn is_set(&self) -> bool {
        true
    }

    fn holds(&self, entity: Entity) -> bool {
        self.row(entity).is_some()
    }

    fn forget(&mut self, entity: Entity, _: &mut Vec<Entity>) {
        self.remove(entity);
    }

    fn each_value_of(&self, entity: Entity, visit: &mut dyn FnMut(Ends, &dyn Any)) {
        self.get(entity).into_iter().for_each(|value| visit((entity, None), value));
    }

    fn each_member(&self, visit: &mut dyn FnMut(Entity)) {
        self.entities.iter().copied().for_each(visit);
    }

    fn check_invariants(&self, _: &EntityTable) -> Result<(), Error> {
        let len = self.entities.len();
        Error::unless(self.values.len() == len, "a sparse set has a value for each entity")?;
        let found = self.entities.iter().enumerate().all(|(row, &entity)| self.row(entity) == Some(row));
        Error::unless(found && self.index.values().count() == len, "a sparse set indexes exactly its rows")
    }
}
