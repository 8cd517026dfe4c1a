//! Adding entity pools, and spawning from them.

use super::definition::World;
use crate::error::{Error, checked_reserve};
use crate::handle::{Entity, PoolId};
use crate::pool::{Acquired, Admission, Limiter, PoolUsage, Refused};
#[cfg(feature = "serde")]
use crate::state::Prefab;
use crate::state::{EntityPool, PoolEntry};
use crate::tables::{Bundle, Overrides};
use alloc::format;

impl World {
    /// Adds a pool, and reserves rows, slots and recycled components for its limit. This is set-up:
    /// do it before a load, and the same way on every peer.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidPool`] if the name is taken or the settings contradict each other, and
    /// [`Error::TooLarge`] for a limit above 2²⁷ or beyond memory.
    pub fn add_pool(&mut self, settings: EntityPool) -> Result<PoolId, Error> {
        let (id, limit) = (PoolId::new(&settings.name), settings.limit);
        if self.states.pools.find(id).is_some() {
            return Err(Error::InvalidPool { reason: format!("`{}` has been added already", settings.name) });
        }
        self.check_members(&settings)?;
        let limiter = Limiter::new(limit, settings.overflow, settings.importance.is_some())?;
        let mut pool = PoolEntry::new(settings, limiter);
        let reserved = checked_reserve(limit as u64, |limit| pool.reserve(&mut self.storage, limit));
        if let Err(error) =
            reserved.and_then(|()| checked_reserve(limit as u64, |_| self.storage.fit_slots()))
        {
            pool.release(&mut self.storage);
            return Err(error);
        }
        if pool.settings.lifetime.is_some() {
            self.states.lifetimes.reservation.note_use();
        }
        let at = self.states.pools.add(pool);
        self.reserve_for_prefab_of(at, limit);
        // The pool has its rows and slots. If the rest cannot be had now, it grows as it is needed.
        let _ = self.fit();
        Ok(id)
    }

    /// Changes a pool's limit, and reserves or trims its recycled components to match. Members
    /// stay, even beyond the new limit. [`shrink_to_fit`](Self::shrink_to_fit) then frees the rows.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownPool`], or [`Error::TooLarge`] for a limit above 2²⁷ or beyond memory.
    pub fn set_pool_limit(&mut self, pool: PoolId, limit: usize) -> Result<(), Error> {
        let at = self.states.pools.find(pool).ok_or_else(|| self.states.pools.unknown(pool))?;
        checked_reserve(limit as u64, |limit| {
            let more = limit.saturating_sub(self.states.pools.list[at].promised);
            self.states.pools.list[at].reserve(&mut self.storage, limit)?;
            self.reserve_for_prefab_of(at, more);
            self.fit()
        })?;
        self.states.pools.list[at].limiter.usage.limit = limit;
        Ok(())
    }

    /// Adds room for what this many spawns of a pool's prefab need beside their rows, if it has one.
    /// Fails if a pool could not spawn or rank its members.
    fn check_members(&self, settings: &EntityPool) -> Result<(), Error> {
        if settings
            .importance
            .as_ref()
            .is_some_and(|it| settings.models().all(|model| model.identity().0 != it.key))
        {
            let reason = format!(
                "`{}` takes its importance from a component that its members do not start with",
                settings.name
            );
            return Err(Error::InvalidPool { reason });
        }
        #[cfg(feature = "serde")]
        if let Some(prefab) = &settings.prefab {
            self.check_prefab(prefab, &|key| settings.has_part(key))?;
        }
        Ok(())
    }

    /// Gives an entity pool another [prefab](EntityPool::prefab), as after its file has been edited. The members that
    /// it has stay as they are.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownPool`], and those of [`add_pool`](Self::add_pool). The pool then keeps its prefab.
    #[cfg(feature = "serde")]
    pub fn set_pool_prefab(&mut self, pool: PoolId, prefab: &Prefab) -> Result<(), Error> {
        let at = self.states.pools.find(pool).ok_or_else(|| self.states.pools.unknown(pool))?;
        let rows = self.states.pools.list[at].promised;
        let old = self.states.pools.list[at].swap_prefab(&mut self.storage, Some(prefab.clone()));
        let checked = self.check_members(&self.states.pools.list[at].settings);
        let pool = &mut self.states.pools.list[at];
        let promised =
            checked.and_then(|()| checked_reserve(rows as u64, |rows| pool.promise(&mut self.storage, rows)));
        if promised.is_ok() {
            self.reserve_for_prefab_of(at, rows);
        } else {
            pool.swap_prefab(&mut self.storage, old);
            // Its tables still have the room.
            let _ = pool.promise(&mut self.storage, rows);
        }
        let _ = self.fit();
        promised
    }

    #[cfg_attr(not(feature = "serde"), expect(unused_variables))]
    fn reserve_for_prefab_of(&mut self, pool: usize, spawns: usize) {
        #[cfg(feature = "serde")]
        if let Some(prefab) = self.states.pools.list[pool].settings.prefab.clone() {
            // If this fails, the room is taken as it is needed.
            let _ = self.reserve_beside_rows(&prefab.0, spawns);
        }
    }

    /// Spawns a member of a pool, with `overrides` in place of its components or beside them. The
    /// entity counts against the pool until it is despawned, whatever it gains or loses.
    ///
    /// # Errors
    ///
    /// If the pool is unknown, or is full and its policy makes no room. The error holds the
    /// overrides.
    ///
    /// # Panics
    ///
    /// If the pool has a prefab with a value whose `Deserialize` refuses its new handles.
    pub fn spawn_from<B: Bundle>(
        &mut self,
        pool: PoolId,
        overrides: B,
    ) -> Result<Acquired<Entity>, Refused<B>> {
        self.acquire(pool, overrides)
    }

    #[inline]
    pub(crate) fn acquire<B: Overrides>(
        &mut self,
        pool: PoolId,
        overrides: B,
    ) -> Result<Acquired<Entity>, Refused<B>> {
        let Some(at) = self.states.pools.find(pool) else {
            return Err(Refused { value: overrides, error: self.states.pools.unknown(pool) });
        };
        #[cfg(feature = "serde")]
        if let Some(prefab) = &self.states.pools.list[at].settings.prefab
            && let Err(error) = self.check_prefab(prefab, &|key| overrides.has(key))
        {
            return Err(Refused { value: overrides, error });
        }
        let (admission, mut evicted) = (self.states.pools.list[at].limiter.admission(), None);
        if admission != Admission::Free {
            evicted = self.states.pools.victim(at, admission, &self.storage, &overrides);
            let Some(victim) = evicted else {
                return Err(self.states.pools.list[at].limiter.refuse(overrides));
            };
            self.states.pools.list[at].limiter.usage.evictions += 1;
            self.despawn(victim);
        }
        let handle = self.spawn_pooled(at, overrides);
        if let Some(ticks) = self.states.pools.list[at].settings.lifetime {
            self.states.lifetimes.set(handle, ticks);
        }
        self.states.pools.join(at, handle);
        Ok(Acquired { handle, evicted })
    }

    /// Spawns the entity that is to join the pool at this position.
    #[inline]
    fn spawn_pooled<B: Overrides>(&mut self, at: usize, overrides: B) -> Entity {
        #[cfg(feature = "serde")]
        if let Some(prefab) = self.states.pools.list[at].settings.prefab.clone() {
            let spawned = self.spawn_prefab_in(Some(at), &prefab, overrides);
            return spawned.unwrap_or_else(|error| panic!("a pool cannot spawn its prefab: {error}"));
        }
        let table = self.states.pools.list[at].member_table(&mut self.storage);
        let table = self.storage.table_with_room(table, &overrides, &mut self.states);
        let settings = &mut self.states.pools.list[at].settings;
        let Ok(handle) = self.storage.spawn_with((table, true), overrides, |overrides, row| {
            settings.fill(overrides, row);
            Ok::<(), core::convert::Infallible>(())
        });
        if self.reports_in(table) {
            self.report_spawn(handle);
        }
        handle
    }

    /// A pool's figures, or `None` if there is no such pool.
    #[must_use]
    pub fn pool_usage(&self, pool: PoolId) -> Option<PoolUsage> {
        Some(self.states.pools.list[self.states.pools.find(pool)?].limiter.usage)
    }

    /// A pool's members, oldest first. An unknown pool has none.
    pub fn pool_members(&self, pool: PoolId) -> impl Iterator<Item = Entity> {
        self.states
            .pools
            .find(pool)
            .into_iter()
            .flat_map(|at| self.states.pools.members(&self.states.pools.list[at]))
    }

    /// The pool that an entity counts against.
    #[must_use]
    pub fn pool_of(&self, entity: Entity) -> Option<PoolId> {
        self.states.pools.pool_of(entity)
    }
}
