//! Reserving and freeing a world's memory. Nothing here changes game state.

use crate::storage::Bundle;
use crate::support::reserve::expect_room;
use crate::world::attached::PoolEntry;
use crate::world::queue::Queues;
use crate::world::state::World;
use alloc::collections::TryReserveError;

impl World {
    /// Makes room for `additional` more entities that have exactly the components of `B`.
    ///
    /// Call it for each mix that the game uses, including those that inserts and removes lead to.
    /// Their slots add up. A `Budget` from a play-test does all this for you.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve<B: Bundle>(&mut self, additional: usize) {
        let position = self.storage.table_for::<B>();
        let table = &self.storage.tables.list[position];
        let rows = table.entities.len().saturating_add(additional).saturating_add(table.pooled);
        expect_room(self.reserve_rows(position, rows));
    }

    /// Makes room for `rows` in all in one table.
    pub(crate) fn reserve_rows(&mut self, position: usize, rows: usize) -> Result<(), TryReserveError> {
        let table = &self.storage.tables.list[position];
        self.storage.promise(
            position,
            table.reserved.max(rows.saturating_sub(table.pooled)),
            table.pooled,
        )?;
        self.fit_slot_arrays()
    }

    /// Gives each array by slot that is in use the capacity of the slot table.
    pub(crate) fn fit_slot_arrays(&mut self) -> Result<(), TryReserveError> {
        let slots = self.storage.slots.index_capacity();
        if self.hierarchy.in_use() {
            self.hierarchy.reserve(slots)?;
        }
        if self.lifetimes.in_use() {
            self.lifetimes.reserve(slots)?;
        }
        if !self.pools.list.is_empty() {
            self.pools.reserve(slots)?;
        }
        self.timeline.reserve(slots)?;
        self.globals.iter_mut().try_for_each(|(_, global)| global.fit_slots(slots))
    }

    /// Frees spare capacity, except what pools need for their limits. Each slot ever used keeps 12
    /// bytes, so that stale handles stay dead.
    pub fn shrink_to_fit(&mut self) {
        self.storage.shrink_to_fit();
        self.hierarchy.shrink_to_fit();
        self.lifetimes.shrink_to_fit();
        self.pools.shrink_to_fit();
        self.queues = Queues::default();
        self.globals.iter_mut().for_each(|(_, global)| global.shrink_to_fit());
        if !self.pools.list.is_empty() {
            // If this fails, the arrays grow as they go.
            let _ = self.fit_slot_arrays();
        }
        if self.pools.list.iter().any(PoolEntry::sets_lifetimes) {
            self.reserve_lifetimes();
        }
    }
}
