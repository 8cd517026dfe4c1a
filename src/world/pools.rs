//! Entity pools: who belongs to which, and spawning under a limit.

use super::World;
use super::prefab::EntityPool;
use crate::handle::{BySlot, Entity, Links, List, Slots};
use crate::pool::{Acquired, Gauge, PoolUsage, Refused, Room, least_important};
use crate::reserve::checked_reserve;
use crate::storage::{Bundle, IdMap, Storage, Store};
use crate::unwind::Finally;
use crate::{Error, PoolId};
use alloc::{collections::TryReserveError, format, string::String, vec::Vec};

pub(crate) struct PoolEntry {
    pub(crate) id: PoolId,
    pub(crate) name: String,
    pub(crate) gauge: Gauge,
    /// Oldest first.
    members: List,
    settings: EntityPool,
    /// The signature of the prefab's table.
    signature: u64,
    /// The rows that it has been promised in that table.
    promised: usize,
    /// The members that it has made recycled values for. A budget can raise this past the limit.
    stocked: usize,
}

impl PoolEntry {
    pub(super) fn sets_lifetimes(&self) -> bool {
        self.settings.lifetime.is_some()
    }

    /// Takes a despawned member's value if the prefab reuses that type.
    pub(super) fn recycle(&mut self, store: &mut dyn Store, position: usize, row: usize) -> bool {
        let mut recycled = self.settings.parts.iter_mut().filter(|part| part.recycled);
        let found = recycled.find(|part| part.key == store.identity().0);
        found.map(|found| found.part.recycle(store, position, row, self.gauge.usage.limit)).is_some()
    }

    /// Makes up for the recycled values that a load dropped.
    #[cfg(feature = "serde")]
    pub(crate) fn restock(&mut self) {
        // If this fails, they are made as they are needed.
        let _ = self.stock(self.stocked);
    }

    /// Makes recycled values for `total` members.
    pub(crate) fn stock(&mut self, total: usize) -> Result<(), TryReserveError> {
        self.settings.stock(total.saturating_sub(self.gauge.usage.live), total)?;
        self.stocked = self.stocked.max(total);
        Ok(())
    }
}

/// The pools in order of name, and the members of each.
#[derive(Default)]
pub(crate) struct Pools {
    pub(crate) list: Vec<PoolEntry>,
    ids: IdMap,
    membership: BySlot<Option<PoolId>>,
    ages: Links,
}

impl Pools {
    #[inline]
    pub(crate) fn find(&self, id: PoolId) -> Option<usize> {
        self.ids.get(id.0.get())
    }

    fn add(&mut self, settings: EntityPool, gauge: Gauge, signature: u64) -> usize {
        let (id, name) = (PoolId::new(&settings.name), settings.name.clone());
        let at = self.list.partition_point(|pool| pool.name < name);
        let members = List::default();
        let (promised, stocked) = (settings.limit, settings.limit);
        self.list.insert(at, PoolEntry { id, name, gauge, members, settings, signature, promised, stocked });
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
        pool.gauge.set_live(pool.gauge.usage.live + 1);
    }

    /// Takes a live entity out of its pool, if it has one.
    #[inline]
    pub(super) fn leave(&mut self, entity: Entity) -> Option<&mut PoolEntry> {
        let at = self.find(self.membership.get(entity.0)?)?;
        let pool = &mut self.list[at];
        *self.membership.entry(entity.0) = None;
        self.ages.unlink(&mut pool.members, entity.0);
        pool.gauge.usage.live -= 1;
        Some(pool)
    }

    /// Whether a live entity's pool reuses any of its components.
    #[inline]
    pub(super) fn recycles(&self, entity: Entity) -> bool {
        let pool = self.membership.get(entity.0).and_then(|id| self.find(id));
        pool.is_some_and(|at| self.list[at].settings.parts.iter().any(|part| part.recycled))
    }

    /// A pool's members, oldest first.
    pub(crate) fn members(&self, pool: &PoolEntry) -> impl ExactSizeIterator<Item = Entity> + use<'_> {
        let mut keys = self.ages.keys(pool.members);
        (0..pool.gauge.usage.live).map(move |_| Entity(keys.next().expect("members are counted")))
    }

    /// The member that makes room for a newcomer with these overrides.
    fn victim(
        &mut self,
        at: usize,
        room: Room,
        storage: &Storage,
        overrides: &impl Bundle,
    ) -> Option<Entity> {
        let PoolEntry { settings, members, .. } = &mut self.list[at];
        let mut members = self.ages.keys(*members).map(Entity);
        match (room, &settings.importance) {
            (Room::ReplaceOldest, _) => members.next(),
            (Room::ReplaceLeast, Some(importance)) => {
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

    pub(super) fn shrink_to_fit(&mut self) {
        self.membership.shrink_to_fit();
        self.ages.shrink_to_fit();
    }

    /// Empties every pool and gives it the limit that it was added with.
    #[cfg(feature = "serde")]
    pub(crate) fn clear(&mut self) {
        self.membership.clear();
        for pool in &mut self.list {
            (pool.members, pool.gauge.usage.live) = (List::default(), 0);
            pool.gauge.usage.limit = pool.settings.limit;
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
            let at = at.unwrap_or_else(|| self.add(EntityPool::new(&*from.name, 0), from.gauge, 0));
            let pool = &mut self.list[at];
            (pool.members, pool.gauge.usage.limit) = (from.members, from.gauge.usage.limit);
            pool.gauge.set_live(from.gauge.usage.live);
        }
        self.membership.copy_from(&source.membership);
        self.ages.copy_from(&source.ages);
    }

    pub(super) fn check_invariants(&self, slots: &Slots) -> Result<(), Error> {
        for pool in &self.list {
            let member = |key| slots.get(key).is_some() && self.membership.get(key) == Some(pool.id);
            let len = self.ages.checked_len(pool.members, member);
            Error::unless(len == Some(pool.gauge.usage.live), "a pool lists and counts its live members")?;
        }
        let listed: usize = self.list.iter().map(|pool| pool.gauge.usage.live).sum();
        Error::unless(self.membership.iter().flatten().count() == listed, "each member is listed")
    }
}

impl World {
    /// Adds a pool, and reserves rows, slots and recycled components for its limit. This is set-up:
    /// do it before a load, and the same way on every peer.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidPool`] if the name is taken or the settings contradict each other, and
    /// [`Error::TooLarge`] for a limit above 2²⁷ or beyond memory.
    pub fn add_pool(&mut self, mut settings: EntityPool) -> Result<PoolId, Error> {
        let (id, limit) = (PoolId::new(&settings.name), settings.limit);
        let invalid = |why: &str| Err(Error::InvalidPool { reason: format!("`{}` {why}", settings.name) });
        if self.pools.find(id).is_some() {
            return invalid("has been added already");
        }
        if settings.importance.as_ref().is_some_and(|it| settings.parts.iter().all(|part| part.key != it.key))
        {
            return invalid("takes its importance from a component that its prefab lacks");
        }
        let gauge = Gauge::new(limit, settings.overflow, settings.importance.is_some())?;
        let stores = settings.parts.iter().map(|it| it.part.register(&mut self.storage.stores)).collect();
        let position = self.storage.table_of(stores);
        self.promise_to_pool(position, 0, limit)?;
        checked_reserve(limit as u64, |limit| settings.stock(limit, limit))?;
        if settings.lifetime.is_some() {
            self.reserve_lifetimes();
        }
        self.pools.add(settings, gauge, self.storage.tables.list[position].signature);
        Ok(id)
    }

    fn promise_to_pool(&mut self, position: usize, old: usize, new: usize) -> Result<(), Error> {
        checked_reserve(new as u64, |new| {
            let table = &self.storage.tables.list[position];
            self.storage.promise(position, table.reserved, table.pooled - old + new)?;
            self.pools.reserve(self.storage.slots.index_capacity())?;
            self.fit_slot_arrays()
        })
    }

    /// Changes a pool's limit, and reserves or trims its recycled components to match. Members
    /// stay, even beyond the new limit. [`shrink_to_fit`](Self::shrink_to_fit) then frees the rows.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownPool`], or [`Error::TooLarge`] for a limit above 2²⁷ or beyond memory.
    pub fn set_pool_limit(&mut self, pool: PoolId, limit: usize) -> Result<(), Error> {
        let at = self.pools.find(pool).ok_or_else(|| pool.unknown())?;
        self.promise_to_pool(self.prefab_table(at), self.pools.list[at].promised, limit)?;
        let pool = &mut self.pools.list[at];
        (pool.promised, pool.stocked) = (limit, limit);
        let dormant = limit.saturating_sub(pool.gauge.usage.live);
        pool.settings.parts.iter_mut().for_each(|it| it.part.trim(dormant, limit));
        checked_reserve(limit as u64, |limit| pool.stock(limit))?;
        pool.gauge.usage.limit = limit;
        Ok(())
    }

    #[inline]
    fn prefab_table(&self, at: usize) -> usize {
        self.storage.tables.find(self.pools.list[at].signature).expect("tables are never removed")
    }

    /// Spawns a pool's prefab, with `overrides` in place of its components or beside them. The
    /// entity counts against the pool until it is despawned, whatever it gains or loses.
    ///
    /// # Errors
    ///
    /// If the pool is unknown, or is full and its policy makes no room. The error holds the
    /// overrides.
    pub fn spawn_from<B: Bundle>(
        &mut self,
        pool: PoolId,
        overrides: B,
    ) -> Result<Acquired<Entity>, Refused<B>> {
        let Some(at) = self.pools.find(pool) else {
            return Err(Refused { value: overrides, error: pool.unknown() });
        };
        let (room, mut evicted) = (self.pools.list[at].gauge.room(), None);
        if room != Room::Free {
            evicted = self.pools.victim(at, room, &self.storage, &overrides);
            let Some(victim) = evicted else { return Err(self.pools.list[at].gauge.refuse(overrides)) };
            self.pools.list[at].gauge.usage.evictions += 1;
            self.despawn(victim);
        }
        let position = self.storage.table_with::<B>(self.prefab_table(at));
        let position = self.storage.rank(position);
        self.storage.make_room(position, 1);

        let settings = &mut self.pools.list[at].settings;
        let mut storage = Finally::new(&mut self.storage, |storage| storage.drop_unfinished_rows(position));
        for it in settings.parts.iter_mut().filter(|part| overrides.find(part.key).is_none()) {
            it.part.push(&mut storage.stores, position);
        }
        overrides.push(&mut B::columns(&mut storage.stores, position));
        storage.cancel();

        let handle = self.storage.finish_row(position);
        if let Some(ticks) = settings.lifetime {
            self.lifetimes.set(handle, ticks);
        }
        self.pools.join(at, handle);
        Ok(Acquired { handle, evicted })
    }

    /// A pool's figures, or `None` if there is no such pool.
    #[must_use]
    pub fn pool_usage(&self, pool: PoolId) -> Option<PoolUsage> {
        Some(self.pools.list[self.pools.find(pool)?].gauge.usage)
    }

    /// A pool's members, oldest first. An unknown pool has none.
    pub fn pool_members(&self, pool: PoolId) -> impl Iterator<Item = Entity> {
        self.pools.find(pool).into_iter().flat_map(|at| self.pools.members(&self.pools.list[at]))
    }

    /// The pool that an entity counts against.
    #[must_use]
    pub fn pool_of(&self, entity: Entity) -> Option<PoolId> {
        self.storage.slots.get(entity.0)?;
        self.pools.membership.get(entity.0)
    }
}
