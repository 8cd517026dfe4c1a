//! A shadow: a copy of one table's entities and of one of its columns.

use crate::handle::Entity;
use crate::storage::{Component, Storage, Table, TableId};
use crate::support::reserve::{heap_bytes, reserve_total};
use crate::support::stamps::{Changed, EachStamps, PAGE_ROWS, StampedVec, Stamps, Version};
use alloc::{collections::TryReserveError, vec::Vec};

/// Entities with their values, as a table or a shadow has them.
pub(crate) struct Column<'a, T> {
    pub(crate) entities: &'a StampedVec<Entity>,
    pub(crate) values: &'a [T],
    pub(crate) version: Version<'a>,
}

impl<'a, T: Component> Column<'a, T> {
    /// A table's column of `T`, unless that is empty.
    #[inline]
    pub(super) fn of(storage: &'a Storage, table: TableId) -> Option<(&'a Table, Self)> {
        let store = storage.types().id::<T>()?;
        let values = Some(storage.store(store).typed().column(table)).filter(|values| !values.is_empty())?;
        let table = &storage.tables()[table];
        Some((
            table,
            Self { entities: table.stamped_entities(), values, version: table.column_version(store) },
        ))
    }
}

/// Its stamps are those that the table had when it was copied, so they name its content as they name the table's.
pub(crate) struct Shadow<T> {
    /// The table's signature, since its position can change between two ticks.
    pub(crate) signature: u64,
    pub(super) entities: StampedVec<Entity>,
    pub(super) values: Vec<T>,
    pub(crate) value_stamps: Stamps,
    /// During a comparison, how many rows the tables before this one have.
    pub(super) offset: usize,
    /// The pages in which a comparison has met a value that is not equal to itself. Such a value has changed at every
    /// comparison, written or not.
    pub(super) unequal_pages: Vec<usize>,
}

impl<T> Shadow<T> {
    pub(super) fn new(signature: u64) -> Self {
        let (entities, values, value_stamps) = (StampedVec::new(), Vec::new(), Stamps::new());
        Self { signature, entities, values, value_stamps, offset: 0, unequal_pages: Vec::new() }
    }

    #[cfg(feature = "serde")]
    pub(crate) fn column(&self) -> Column<'_, T> {
        let len = self.entities.len();
        let version = [self.entities.stamps().settled(len), self.value_stamps.settled(len)];
        Column { entities: &self.entities, values: &self.values[..len], version }
    }

    /// The rows before `end` in which it may differ from a column that has these stamps.
    #[inline]
    pub(super) fn changed<'a>(&'a self, version: Version<'a>, end: usize) -> Changed<'a> {
        Changed::new([self.entities.stamps().tree(), self.value_stamps.tree()], version, end)
    }

    /// Makes room for a table of this capacity, and for its stamps if it has any.
    pub(super) fn reserve(&mut self, rows: usize, tracks_writes: bool) -> Result<(), TryReserveError> {
        self.entities.reserve_total(rows)?;
        reserve_total(&mut self.values, rows)?;
        if tracks_writes {
            self.each_stamps(&mut Stamps::start);
            reserve_total(&mut self.unequal_pages, rows.div_ceil(PAGE_ROWS))?;
        }
        Ok(())
    }

    pub(super) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.entities.each_stamps(visit);
        visit(&mut self.value_stamps, self.entities.capacity());
    }

    pub(super) fn bytes(&self) -> usize {
        self.entities.bytes()
            + heap_bytes(&self.values)
            + self.value_stamps.bytes()
            + heap_bytes(&self.unequal_pages)
    }
}

impl<T: Clone> Shadow<T> {
    /// If a `Clone` panics, the caller must clear the shadow.
    pub(super) fn copy_from(&mut self, Column { entities, values, version }: &Column<'_, T>) {
        self.copy_by(entities, *version, |changed, own| changed.copy(values, own, |_| {}));
    }

    /// The same, with a function that copies the values, given the rows in which they may differ.
    #[inline]
    pub(super) fn copy_by(
        &mut self,
        entities: &StampedVec<Entity>,
        version: Version<'_>,
        copy: impl FnOnce(Changed<'_>, &mut Vec<T>),
    ) {
        let old = [self.entities.stamps().tree(), self.value_stamps.tree()];
        copy(Changed::new(old, version, entities.len()), &mut self.values);
        self.entities.copy_from(entities);
        self.value_stamps.cover(self.entities.capacity());
        self.value_stamps.copy_from(version[1]);
    }
}
