//! Adding entity pools, and spawning from them.

use super::attached::{EntityPool, PoolId};
use super::state::World;
use crate::error::{Error, checked_reserve};
use crate::handle::Entity;
use crate::pool::Admission;
use crate::pool::{Acquired, Limiter, PoolUsage, Refused};
use crate::storage::Bundle;
use crate::support::unwind::Finally;
use alloc::format;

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
        let limiter = Limiter::new(limit, settings.overflow, settings.importance.is_some())?;
        let stores = settings.parts.iter().map(|it| it.part.register(&mut self.storage.stores)).collect();
        let position = self.storage.table_of(stores);
        self.promise_to_pool(position, 0, limit)?;
        checked_reserve(limit as u64, |limit| settings.stock(limit, limit))?;
        if settings.lifetime.is_some() {
            self.reserve_lifetimes();
        }
        self.pools.add(settings, limiter, self.storage.tables.list[position].signature);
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
        let dormant = limit.saturating_sub(pool.limiter.usage.live);
        pool.settings.parts.iter_mut().for_each(|it| it.part.trim(dormant, limit));
        checked_reserve(limit as u64, |limit| pool.stock(limit))?;
        pool.limiter.usage.limit = limit;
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
        let (admission, mut evicted) = (self.pools.list[at].limiter.admission(), None);
        if admission != Admission::Free {
            evicted = self.pools.victim(at, admission, &self.storage, &overrides);
            let Some(victim) = evicted else { return Err(self.pools.list[at].limiter.refuse(overrides)) };
            self.pools.list[at].limiter.usage.evictions += 1;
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
        Some(self.pools.list[self.pools.find(pool)?].limiter.usage)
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
