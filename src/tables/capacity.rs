//! Reserving, freeing and measuring the memory of tables and slots. Nothing here changes game state.

use super::demand::{FollowsSlots, SlotDemand};
use super::ids::{StoreId, TableId};
use super::storage::Storage;
use crate::support::reserve::{BufferUsage, expect_room};
use alloc::collections::TryReserveError;

/// The figures of one table, for budgets and the memory report.
pub(crate) struct TableUsage<'a> {
    pub(crate) stores: &'a [StoreId],
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) is_ranked: bool,
    pub(crate) rows: BufferUsage,
}

impl Storage {
    /// Gives a table's columns room for `rows` in all.
    pub(super) fn fit(&mut self, table: TableId, rows: usize) -> Result<(), TryReserveError> {
        for &id in &self.tables[table].stores {
            self.stores.get_mut(id).reserve(table, rows)?;
        }
        self.tables[table].entities.reserve_total(rows)?;
        self.tables[table].cover_columns();
        Ok(())
    }

    /// Makes sure that `more` rows fit, and counts it if that takes an allocation.
    #[inline]
    pub(super) fn make_room(&mut self, table: TableId, more: usize, follower: &mut dyn FollowsSlots) {
        if self.tables[table].capacity() - self.tables[table].len() < more {
            self.grow(table, more, follower);
        }
    }

    #[cold]
    fn grow(&mut self, table: TableId, more: usize, follower: &mut dyn FollowsSlots) {
        let (len, capacity) = (self.tables[table].len(), self.tables[table].capacity());
        self.tables[table].growths += 1;
        expect_room(self.fit(table, len.saturating_add(more).max(capacity * 2).max(4)));
        expect_room(self.demand.table_grew(
            self.tables[table].capacity() - capacity,
            more,
            &mut self.slots,
            follower,
        ));
    }

    /// The rows that a table needs to take `additional` entities beside its own and its pools'.
    pub(crate) fn rows_with(&self, table: TableId, additional: usize) -> usize {
        self.tables[table].len().saturating_add(additional).saturating_add(self.tables[table].pooled)
    }

    /// Promises a table room for `rows` in all. Call `fit_slots` afterwards.
    pub(crate) fn reserve_rows(&mut self, table: TableId, rows: usize) -> Result<(), TryReserveError> {
        self.fit(table, rows.max(self.tables[table].promised()))?;
        let table = &mut self.tables[table];
        table.reserved = table.reserved.max(rows.saturating_sub(table.pooled));
        Ok(())
    }

    /// Promises a table this many rows beyond those that it has or has been promised. Call `fit_slots` afterwards.
    #[cfg(feature = "serde")]
    pub(crate) fn reserve_more_rows(&mut self, table: TableId, more: usize) -> Result<(), TryReserveError> {
        let rows = self.rows_with(table, 0).max(self.tables[table].promised());
        self.reserve_rows(table, rows.saturating_add(more))
    }

    /// Changes the rows promised to one pool from `old` to `new`. Call `fit_slots` afterwards.
    pub(crate) fn reserve_pooled(
        &mut self,
        table: TableId,
        old: usize,
        new: usize,
    ) -> Result<(), TryReserveError> {
        self.fit(table, self.tables[table].promised() - old + new)?;
        self.tables[table].pooled = self.tables[table].pooled - old + new;
        Ok(())
    }

    /// Makes room for the slots of all promised rows. It takes time per table.
    pub(crate) fn fit_slots(&mut self) -> Result<(), TryReserveError> {
        self.demand = SlotDemand::of(&self.tables);
        self.slots.reserve(self.demand.slots(self.slots.len()))
    }

    /// The rows that reservations and pools count on, as of the last `fit_slots`.
    pub(crate) fn promised_rows(&self) -> usize {
        self.demand.promised
    }

    /// Frees spare capacity and spare tables, except what pools were promised.
    pub(crate) fn shrink_to_fit(&mut self) {
        for (at, table) in self.tables.list.iter_mut().enumerate() {
            table.reserved = 0;
            let rows = table.len().max(table.pooled);
            table.entities.shrink_to(rows);
            for &id in &table.stores {
                self.stores.get_mut(id).shrink_to(TableId::new(at), rows);
            }
        }
        self.drop_unpromised_spares(|_| true);
        self.slots.shrink_to(self.demand.slots(self.slots.len()));
    }

    /// The figures of the ranked tables, of the spares, and of the dropped tables that had held rows.
    pub(crate) fn table_usage(&self) -> impl Iterator<Item = TableUsage<'_>> {
        let held = self.tables.iter().map(|(id, table)| {
            let mut rows = table.usage();
            rows.bytes += table.stores.iter().map(|&store| self.store(store).column_bytes(id)).sum::<usize>();
            TableUsage { stores: &table.stores, is_ranked: self.tables.is_ranked(id), rows }
        });
        let dropped = self.tables.dropped.values();
        held.chain(dropped.map(|table| TableUsage {
            stores: &table.stores,
            is_ranked: false,
            rows: table.usage(),
        }))
    }

    /// The size of the lists of tables, stores and columns.
    pub(crate) fn own_bytes(&self) -> usize {
        self.tables.own_bytes() + self.stores.own_bytes()
    }

    pub(crate) fn reset_usage(&mut self) {
        self.slots.reset_usage();
        self.tables.dropped.clear();
        for table in &mut self.tables.list {
            (table.peak, table.growths) = (table.len(), 0);
        }
    }
}
