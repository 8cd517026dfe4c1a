//! One entity pool of a world, and the ranking by which it evicts.

use super::settings::EntityPool;
use crate::handle::{Entity, PoolId};
use crate::paged::List;
use crate::pool::{Limiter, Overflow, PoolUsage, importance_rank};
#[cfg(feature = "serde")]
use crate::state::prefab::Prefab;
use crate::support::reserve::BufferUsage;
use crate::tables::{Storage, Store, TableId};
use alloc::collections::{BinaryHeap, TryReserveError};
use alloc::vec::Vec;
use core::cmp::Reverse;

/// Its settings, its figures and the memory that it holds.
pub(crate) struct PoolEntry {
    pub(crate) id: PoolId,
    pub(crate) limiter: Limiter,
    pub(crate) settings: EntityPool,
    /// Oldest first.
    pub(super) members: List,
    pub(super) ranking: Ranking,
    /// The signature of the table that members start in.
    signature: u64,
    /// The rows that it has been promised in that table.
    pub(crate) promised: usize,
    /// The members that it has made recycled values for. A budget can raise this past the limit.
    pub(super) stocked: usize,
    /// Whether a load has made it for an adopted save. It then has no components, and the limit that the save's was
    /// built with.
    #[cfg(feature = "serde")]
    pub(crate) is_adopted: bool,
}

fn signature_of(settings: &EntityPool) -> u64 {
    settings.models().fold(0, |sum, model| sum.wrapping_add(model.identity().0))
}

impl PoolEntry {
    /// A pool that has reserved nothing yet.
    pub(crate) fn new(settings: EntityPool, limiter: Limiter) -> Self {
        let signature = signature_of(&settings);
        let (id, members, ranking) = (PoolId::new(&settings.name), List::default(), Ranking::default());
        Self {
            id,
            limiter,
            settings,
            members,
            ranking,
            signature,
            promised: 0,
            stocked: 0,
            #[cfg(feature = "serde")]
            is_adopted: false,
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.settings.name
    }

    /// The table that members start in. That of a pool with a limit of 0 may have been dropped.
    #[inline]
    pub(crate) fn member_table(&self, storage: &mut Storage) -> TableId {
        let found = storage.tables().find(self.signature);
        found.unwrap_or_else(|| storage.table_like(self.settings.models()))
    }

    /// The table of each entity that a spawn makes.
    fn tables(&self, storage: &mut Storage) -> Vec<TableId> {
        let tables = [self.member_table(storage)].into_iter();
        #[cfg(feature = "serde")]
        let tables = {
            let templates = self.settings.prefab.iter().map(|prefab| &*prefab.0);
            let members =
                templates.flat_map(|it| it.members.iter().enumerate().filter(|(at, _)| *at != it.root));
            tables.chain(members.map(|(_, member)| member.table(storage)))
        };
        tables.collect()
    }

    /// Changes the rows that it has been promised, in all its tables or in none.
    pub(crate) fn promise(&mut self, storage: &mut Storage, rows: usize) -> Result<(), TryReserveError> {
        let tables = self.tables(storage);
        for (done, &table) in tables.iter().enumerate() {
            storage.reserve_pooled(table, self.promised, rows).inspect_err(|_| {
                // Lowering a promise allocates nothing, and so cannot fail.
                tables[..done]
                    .iter()
                    .for_each(|&table| _ = storage.reserve_pooled(table, rows, self.promised));
            })?;
        }
        self.promised = rows;
        Ok(())
    }

    /// Gives back the rows that it was promised, and takes another prefab.
    #[cfg(feature = "serde")]
    pub(crate) fn swap_prefab(&mut self, storage: &mut Storage, prefab: Option<Prefab>) -> Option<Prefab> {
        let _ = self.promise(storage, 0);
        let old = core::mem::replace(&mut self.settings.prefab, prefab);
        self.signature = signature_of(&self.settings);
        old
    }

    /// Reserves rows and recycled values for exactly this many members. The caller then fits the slots.
    pub(crate) fn reserve(&mut self, storage: &mut Storage, limit: usize) -> Result<(), TryReserveError> {
        self.promise(storage, limit)?;
        self.stocked = 0;
        let dormant = limit.saturating_sub(self.limiter.usage.live);
        self.settings.parts.iter_mut().for_each(|it| it.part.trim(dormant, limit));
        self.ranking = Ranking::default();
        self.stock(limit)
    }

    /// Gives back the rows that it was promised, for a pool that could not be added.
    pub(crate) fn release(mut self, storage: &mut Storage) {
        let _ = self.promise(storage, 0);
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

    /// Takes a despawned member's value if the pool reuses that type, and says whether it did.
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

/// A member as it was when it was last rated. The one to evict sorts lowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate {
    rank: u64,
    /// It is lower for an older member.
    order: u64,
    member: Entity,
}

impl Candidate {
    pub(super) fn new(member: Entity, importance: f64, order: u64) -> Self {
        Self { rank: importance_rank(importance), order, member }
    }
}

/// A pool's members by importance, so that many evictions in a row need only one scan of them.
///
/// It is a cache, and no part of the game's state. While it is built, every member has a candidate in the
/// heap that sorts no higher than the member now does. Candidates are rated again when they reach the top.
#[derive(Default)]
pub(super) struct Ranking {
    heap: BinaryHeap<Reverse<Candidate>>,
    is_built: bool,
}

impl Ranking {
    /// The least important member, which is the oldest among equals. `rate` gives an entity's present
    /// candidate, or `None` if it is not a member.
    pub(super) fn least(
        &mut self,
        members: impl Iterator<Item = Candidate>,
        rate: impl Fn(Entity) -> Option<Candidate>,
    ) -> Option<Entity> {
        if !self.is_built {
            self.heap.clear();
            self.heap.extend(members.map(Reverse));
            self.is_built = true;
        }
        loop {
            let Reverse(top) = *self.heap.peek()?;
            let present = rate(top.member);
            if present == Some(top) {
                return Some(top.member);
            }
            self.heap.pop();
            self.heap.extend(present.map(Reverse));
        }
    }

    /// Notes that an entity has joined the pool, or that its importance may change.
    #[inline]
    pub(super) fn touch(&mut self, member: Entity) {
        // Building it anew drops the outdated candidates, so a full heap never has to grow.
        self.is_built &= self.heap.len() < self.heap.capacity();
        if self.is_built {
            self.heap.push(Reverse(Candidate { rank: 0, order: 0, member }));
        }
    }

    pub(super) fn has_room_for(&self, members: usize) -> bool {
        members <= self.heap.capacity()
    }

    pub(super) fn is_built(&self) -> bool {
        self.is_built
    }

    pub(super) fn forget(&mut self) {
        self.is_built = false;
    }

    /// Makes room for a pool of this many members, and for a quarter as many outdated candidates.
    pub(super) fn reserve(&mut self, members: usize) -> Result<(), TryReserveError> {
        self.heap.clear();
        self.forget();
        self.heap.try_reserve_exact(members + members / 4 + 2)
    }

    pub(super) fn bytes(&self) -> usize {
        self.heap.capacity() * size_of::<Candidate>()
    }
}
