//! Entity pools: who belongs to which, and spawning under a limit.

use super::pool_id::PoolId;
use super::prefab::EntityPool;
use crate::error::Error;
use crate::handle::{BySlot, Entity, Links, List, Slots};
use crate::pool::{Admission, Limiter, least_important};
use crate::storage::{Bundle, IdMap, Storage, Store};
use alloc::{collections::TryReserveError, string::String, vec::Vec};

pub(crate) struct PoolEntry {
    pub(crate) id: PoolId,
    pub(crate) name: String,
    pub(crate) limiter: Limiter,
    /// Oldest first.
    members: List,
    pub(crate) settings: EntityPool,
    /// The signature of the prefab's table.
    pub(crate) signature: u64,
    /// The rows that it has been promised in that table.
    pub(crate) promised: usize,
    /// The members that it has made recycled values for. A budget can raise this past the limit.
    pub(crate) stocked: usize,
}

impl PoolEntry {
    pub(crate) fn sets_lifetimes(&self) -> bool {
        self.settings.lifetime.is_some()
    }

    /// Takes a despawned member's value if the prefab reuses that type.
    pub(crate) fn recycle(&mut self, store: &mut dyn Store, position: usize, row: usize) -> bool {
        let mut recycled = self.settings.parts.iter_mut().filter(|part| part.recycled);
        let found = recycled.find(|part| part.key == store.identity().0);
        found.map(|found| found.part.recycle(store, position, row, self.limiter.usage.limit)).is_some()
    }

    /// Makes up for the recycled values that a load dropped.
    #[cfg(feature = "serde")]
    pub(crate) fn restock(&mut self) {
        // If this fails, they are made as they are needed.
        let _ = self.stock(self.stocked);
    }

    /// Makes recycled values for `total` members.
    pub(crate) fn stock(&mut self, total: usize) -> Result<(), TryReserveError> {
        self.settings.stock(total.saturating_sub(self.limiter.usage.live), total)?;
        self.stocked = self.stocked.max(total);
        Ok(())
    }
}

/// The pools in order of name, and the members of each.
#[derive(Default)]
pub(crate) struct Pools {
    pub(crate) list: Vec<PoolEntry>,
    ids: IdMap,
    pub(crate) membership: BySlot<Option<PoolId>>,
    ages: Links,
}

impl Pools {
    #[inline]
    pub(crate) fn find(&self, id: PoolId) -> Option<usize> {
        self.ids.get(id.0.get())
    }

    pub(crate) fn add(&mut self, settings: EntityPool, limiter: Limiter, signature: u64) -> usize {
        let (id, name) = (PoolId::new(&settings.name), settings.name.clone());
        let at = self.list.partition_point(|pool| pool.name < name);
        let members = List::default();
        let (promised, stocked) = (settings.limit, settings.limit);
        self.list
            .insert(at, PoolEntry { id, name, limiter, members, settings, signature, promised, stocked });
        for (at, pool) in self.list.iter().enumerate() {
            self.ids.set(pool.id.0.get(), at);
        }
        at
    }

    /// Makes a live entity that is in no pool the youngest member of one.
    #[inline]
    pub(crate) fn join(&mut self, at: usize, entity: Entity) {
        let pool = &mut self.list[at];
        *self.membership.entry(entity.0) = Some(pool.id);
        self.ages.push_back(&mut pool.members, entity.0);
        pool.limiter.set_live(pool.limiter.usage.live + 1);
    }

    /// Takes a live entity out of its pool, if it has one.
    #[inline]
    pub(crate) fn leave(&mut self, entity: Entity) -> Option<&mut PoolEntry> {
        let at = self.find(self.membership.get(entity.0)?)?;
        let pool = &mut self.list[at];
        *self.membership.entry(entity.0) = None;
        self.ages.unlink(&mut pool.members, entity.0);
        pool.limiter.usage.live -= 1;
        Some(pool)
    }

    /// Whether a live entity's pool reuses any of its components.
    #[inline]
    pub(crate) fn recycles(&self, entity: Entity) -> bool {
        let pool = self.membership.get(entity.0).and_then(|id| self.find(id));
        pool.is_some_and(|at| self.list[at].settings.parts.iter().any(|part| part.recycled))
    }

    /// A pool's members, oldest first.
    pub(crate) fn members(&self, pool: &PoolEntry) -> impl ExactSizeIterator<Item = Entity> + use<'_> {
        let mut keys = self.ages.keys(pool.members);
        (0..pool.limiter.usage.live).map(move |_| Entity(keys.next().expect("members are counted")))
    }

    /// The member that makes room for a newcomer with these overrides.
    pub(crate) fn victim(
        &mut self,
        at: usize,
        admission: Admission,
        storage: &Storage,
        overrides: &impl Bundle,
    ) -> Option<Entity> {
        let PoolEntry { settings, members, .. } = &mut self.list[at];
        let mut members = self.ages.keys(*members).map(Entity);
        match (admission, &settings.importance) {
            (Admission::ReplaceOldest, _) => members.next(),
            (Admission::ReplaceLeast, Some(importance)) => {
                let template = settings.parts.iter_mut().find(|part| part.key == importance.key)?;
                let newcomer = overrides.find(importance.key).unwrap_or_else(|| template.part.preview());
                let rate = |member| (importance.find)(storage, member).map_or(f64::NAN, &importance.of_value);
                least_important(members.map(|member| (member, rate(member))), (importance.of_value)(newcomer))
            }
            _ => None,
        }
    }

    pub(crate) fn reserve(&mut self, slots: usize) -> Result<(), TryReserveError> {
        self.membership.reserve(slots)?;
        self.ages.reserve(slots)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.membership.shrink_to_fit();
        self.ages.shrink_to_fit();
    }

    /// Empties every pool and gives it the limit that it was added with.
    #[cfg(feature = "serde")]
    pub(crate) fn clear(&mut self) {
        self.membership.clear();
        for pool in &mut self.list {
            (pool.members, pool.limiter.usage.live) = (List::default(), 0);
            pool.limiter.usage.limit = pool.settings.limit;
        }
    }

    /// Forgets the pools of a checkpoint that was last filled from another world.
    #[cfg(feature = "serde")]
    pub(crate) fn keep_only(&mut self, source: &Self) {
        if self.list.iter().any(|pool| source.find(pool.id).is_none()) {
            (self.list, self.ids) = Default::default();
        }
    }

    /// Copies members and limits. A pool that is missing here is added with no prefab, which only
    /// a checkpoint may allow.
    #[cfg(feature = "serde")]
    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.clear();
        for from in &source.list {
            let at = self.find(from.id);
            let at = at.unwrap_or_else(|| self.add(EntityPool::new(&*from.name, 0), from.limiter, 0));
            let pool = &mut self.list[at];
            (pool.members, pool.limiter.usage.limit) = (from.members, from.limiter.usage.limit);
            pool.limiter.set_live(from.limiter.usage.live);
        }
        self.membership.copy_from(&source.membership);
        self.ages.copy_from(&source.ages);
    }

    pub(crate) fn check_invariants(&self, slots: &Slots) -> Result<(), Error> {
        for pool in &self.list {
            let member = |key| slots.get(key).is_some() && self.membership.get(key) == Some(pool.id);
            let len = self.ages.checked_len(pool.members, member);
            Error::unless(len == Some(pool.limiter.usage.live), "a pool lists and counts its live members")?;
        }
        let listed: usize = self.list.iter().map(|pool| pool.limiter.usage.live).sum();
        Error::unless(self.membership.iter().flatten().count() == listed, "each member is listed")
    }
}
