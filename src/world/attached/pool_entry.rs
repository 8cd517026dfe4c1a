//! One entity pool of a world: its settings, its figures and the memory that it holds.

use super::pool_id::PoolId;
use super::prefab::EntityPool;
use super::ranking::Ranking;
use crate::handle::List;
use crate::pool::{Limiter, Overflow, PoolUsage};
use crate::storage::{Storage, Store, TableId};
use crate::support::reserve::BufferUsage;
use alloc::collections::TryReserveError;

pub(crate) struct PoolEntry {
    pub(crate) id: PoolId,
    pub(crate) limiter: Limiter,
    pub(crate) settings: EntityPool,
    /// Oldest first.
    pub(super) members: List,
    pub(super) ranking: Ranking,
    /// The signature of the prefab's table.
    signature: u64,
    /// The rows that it has been promised in that table.
    pub(super) promised: usize,
    /// The members that it has made recycled values for. A budget can raise this past the limit.
    pub(super) stocked: usize,
}

impl PoolEntry {
    /// A pool that has reserved nothing yet.
    pub(crate) fn new(settings: EntityPool, limiter: Limiter) -> Self {
        let signature = settings.parts.iter().fold(0_u64, |sum, part| sum.wrapping_add(part.key));
        let (id, members, ranking) = (PoolId::new(&settings.name), List::default(), Ranking::default());
        Self { id, limiter, settings, members, ranking, signature, promised: 0, stocked: 0 }
    }

    pub(crate) fn name(&self) -> &str {
        &self.settings.name
    }

    /// The table of the prefab's components. That of a pool with a limit of 0 may have been dropped.
    #[inline]
    pub(crate) fn prefab_table(&self, storage: &mut Storage) -> TableId {
        let found = storage.tables().find(self.signature);
        found.unwrap_or_else(|| storage.table_like(self.settings.parts.iter().map(|part| &*part.model)))
    }

    /// Reserves rows and recycled values for exactly this many members. The caller then fits the slots.
    pub(crate) fn reserve(&mut self, storage: &mut Storage, limit: usize) -> Result<(), TryReserveError> {
        let table = self.prefab_table(storage);
        storage.reserve_pooled(table, self.promised, limit)?;
        (self.promised, self.stocked) = (limit, 0);
        let dormant = limit.saturating_sub(self.limiter.usage.live);
        self.settings.parts.iter_mut().for_each(|it| it.part.trim(dormant, limit));
        self.ranking = Ranking::default();
        self.stock(limit)
    }

    /// Gives back the rows that it was promised, for a pool that could not be added.
    pub(crate) fn release(self, storage: &mut Storage) {
        let table = self.prefab_table(storage);
        // Lowering a promise allocates nothing, and so cannot fail.
        let _ = storage.reserve_pooled(table, self.promised, 0);
    }

    /// Makes recycled values for `total` members.
    pub(crate) fn stock(&mut self, total: usize) -> Result<(), TryReserveError> {
        if self.settings.overflow == Overflow::EvictLeastImportant {
            self.ranking.reserve(total.max(self.limiter.usage.live))?;
        }
        self.settings.stock(total.saturating_sub(self.limiter.usage.live), total)?;
        self.stocked = self.stocked.max(total);
        Ok(())
    }

    /// Takes a despawned member's value if the prefab reuses that type, and says whether it did.
    pub(crate) fn recycle(&mut self, store: &mut dyn Store, table: TableId, row: usize) -> bool {
        let mut recycled = self.settings.parts.iter_mut().filter(|part| part.recycled);
        let found = recycled.find(|part| part.key == store.identity().0);
        found.map(|found| found.part.recycle(store, table, row, self.limiter.usage.limit)).is_some()
    }

    pub(crate) fn usage(&self) -> BufferUsage {
        let PoolUsage { live: len, peak, limit: capacity, growths, .. } = self.limiter.usage;
        BufferUsage { len, peak, capacity, bytes: self.settings.bytes() + self.ranking.bytes(), growths }
    }
}
