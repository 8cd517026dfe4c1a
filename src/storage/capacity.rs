//! Reserving and freeing the memory of tables and slots. Nothing here changes game state.

use super::state::Storage;
use crate::support::reserve::expect_room;
use alloc::collections::TryReserveError;

impl Storage {
    /// Gives a table's columns room for `rows` in all.
    pub(crate) fn fit(&mut self, position: usize, rows: usize) -> Result<(), TryReserveError> {
        let table = &mut self.tables.list[position];
        for &id in &table.stores {
            self.stores.list[id].reserve(position, rows)?;
        }
        table.entities.try_reserve_exact(rows.saturating_sub(table.entities.len()))
    }

    /// Makes sure that `more` rows fit, and counts it if that takes an allocation.
    #[inline]
    pub(crate) fn make_room(&mut self, position: usize, more: usize) {
        let entities = &self.tables.list[position].entities;
        if entities.capacity() - entities.len() < more {
            self.grow(position, more);
        }
    }

    #[cold]
    fn grow(&mut self, position: usize, more: usize) {
        let table = &mut self.tables.list[position];
        table.growths += 1;
        let rows = table.entities.len().saturating_add(more).max(table.entities.capacity() * 2).max(4);
        expect_room(self.fit(position, rows));
    }

    /// Sets the rows promised to a table, and makes room for them and for the slots of all tables.
    pub(crate) fn promise(
        &mut self,
        position: usize,
        reserved: usize,
        pooled: usize,
    ) -> Result<(), TryReserveError> {
        let rows = reserved.saturating_add(pooled);
        self.fit(position, rows)?;
        let others = self.tables.list.iter().enumerate().filter(|(at, _)| *at != position);
        let others: usize = others.map(|(_, t)| t.entities.len().max(t.reserved + t.pooled)).sum();
        self.slots.reserve(others.saturating_add(rows))?;
        let table = &mut self.tables.list[position];
        (table.reserved, table.pooled) = (reserved, pooled);
        Ok(())
    }

    /// Frees spare capacity, except what pools were promised.
    pub(crate) fn shrink_to_fit(&mut self) {
        let mut slots = 0;
        for (position, table) in self.tables.list.iter_mut().enumerate() {
            let rows = table.entities.len().max(table.pooled);
            table.reserved = 0;
            table.entities.shrink_to(rows);
            for &id in &table.stores {
                self.stores.list[id].shrink_to(position, rows);
            }
            slots += rows;
        }
        self.slots.shrink_to_fit();
        // If this fails, the pools allocate when they need to.
        let _ = self.slots.reserve(slots);
    }
}
