//! Reserving and freeing a world's memory. Nothing here changes game state.

use crate::storage::Bundle;
use crate::support::reserve::expect_room;
use crate::support::stamps::Stamps;
use crate::world::state::{DeltaBuffers, World};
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
        let table = self.storage.table_for::<B>();
        let rows = self.storage.rows_with(table, additional);
        expect_room(self.storage.reserve_rows(table, rows).and_then(|()| self.fit()));
    }

    /// Sizes everything that follows the tables to the rows that they have been promised: the entity
    /// table, attached state, the observers' timeline, change records and sets. It takes time per table.
    pub(crate) fn fit(&mut self) -> Result<(), TryReserveError> {
        self.storage.fit_slots()?;
        self.attached.fit(&self.storage)?;
        self.timeline.reserve(self.storage.slots())?;
        self.globals.fit(&self.storage)
    }

    /// Frees spare capacity, except what pools need for their limits. Each slot ever used keeps 12
    /// bytes, so that stale handles stay dead. The peaks that a budget is made from stay.
    pub fn shrink_to_fit(&mut self) {
        self.storage.shrink_to_fit();
        self.attached.shrink_to_fit();
        self.timeline.shrink_to_fit();
        self.queues.shrink_to_fit();
        self.delta_buffers = DeltaBuffers::default();
        self.globals.shrink_to_fit(self.storage.slots());
        self.each_stamps(&mut Stamps::restart);
        if !self.attached.pools.list.is_empty() {
            // If this fails, the pools allocate when they need to.
            let _ = self.fit();
        }
    }
}
