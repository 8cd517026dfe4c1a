//! A world's entity pools, and who belongs to which.

use super::pool_entry::PoolEntry;
use super::pool_id::PoolId;
#[cfg(feature = "serde")]
use super::prefab::EntityPool;
use super::ranking::Candidate;
use crate::error::Error;
use crate::handle::{Entity, List, RecordId, Records};
use crate::pool::{Admission, least_important};
use crate::storage::{Bundle, EntityTable, IdMap, Storage};
use crate::support::reserve::heap_bytes;
use alloc::vec::Vec;

/// The record of a pool's member. It is linked in that pool's list.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) pool: PoolId,
    /// It rises along the list, so that the ages of two members can be compared without a walk.
    pub(super) order: u64,
}

/// The pools in order of name, and the members of each.
#[derive(Default)]
pub(crate) struct Pools {
    pub(crate) list: Vec<PoolEntry>,
    ids: IdMap,
    pub(super) members: Records<Member>,
    /// Whether a batch is open. See `begin_batch`.
    in_batch: bool,
}

impl Pools {
    #[inline]
    pub(crate) fn find(&self, id: PoolId) -> Option<usize> {
        self.ids.get(id.0.get())
    }

    pub(crate) fn add(&mut self, pool: PoolEntry) -> usize {
        let at = self.list.partition_point(|other| other.name() < pool.name());
        self.list.insert(at, pool);
        for (at, pool) in self.list.iter().enumerate() {
            self.ids.set(pool.id.0.get(), at);
        }
        at
    }

    /// The pool that an entity counts against.
    #[inline]
    pub(crate) fn pool_of(&self, entity: Entity) -> Option<PoolId> {
        self.members.find(entity.0).map(|id| self.members[id].pool)
    }

    /// Makes a live entity that is in no pool the youngest member of one.
    #[inline]
    pub(crate) fn join(&mut self, at: usize, entity: Entity) {
        let pool = &mut self.list[at];
        let order = pool.members.last.map_or(0, |last| self.members[last].order + 1);
        let id = self.members.insert(entity.0, Member { pool: pool.id, order });
        pool.members = self.members.push_back(pool.members, id);
        pool.limiter.set_live(pool.limiter.usage.live + 1);
        pool.ranking.touch(entity);
    }

    /// Takes an entity out of its pool, if it has one.
    #[inline(always)]
    pub(super) fn leave(&mut self, entity: Entity) -> Option<&mut PoolEntry> {
        self.members.find(entity.0).and_then(|id| self.remove_member(id))
    }

    #[inline]
    pub(super) fn remove_member(&mut self, id: RecordId) -> Option<&mut PoolEntry> {
        let at = self.find(self.members[id].pool)?;
        let pool = &mut self.list[at];
        pool.members = self.members.take_out(pool.members, id);
        self.members.remove(id);
        pool.limiter.usage.live -= 1;
        Some(pool)
    }

    /// Whether an entity's pool reuses any of its components.
    #[inline]
    pub(super) fn recycles(&self, entity: Entity) -> bool {
        let pool = self.pool_of(entity).and_then(|id| self.find(id));
        pool.is_some_and(|at| self.list[at].settings.parts.iter().any(|part| part.recycled))
    }

    /// A pool's members, oldest first.
    pub(crate) fn members(&self, pool: &PoolEntry) -> impl ExactSizeIterator<Item = Entity> + use<'_> {
        let mut ids = self.members.starting_at(pool.members.first);
        (0..pool.limiter.usage.live)
            .map(move |_| Entity(self.members.key(ids.next().expect("members are counted"))))
    }

    /// The member that makes room for a newcomer with these overrides.
    pub(crate) fn victim(
        &mut self,
        at: usize,
        admission: Admission,
        storage: &Storage,
        overrides: &impl Bundle,
    ) -> Option<Entity> {
        let (PoolEntry { id: pool, limiter, settings, members, ranking, .. }, records) =
            (&mut self.list[at], &self.members);
        let (mut ids, entity) = (records.starting_at(members.first), |id| Entity(records.key(id)));
        let importance = match admission {
            Admission::ReplaceOldest => return ids.next().map(entity),
            Admission::ReplaceLeast => settings.importance.as_ref()?,
            Admission::Free | Admission::Refused => return None,
        };
        let template = settings.parts.iter_mut().find(|part| part.key == importance.key)?;
        let newcomer =
            (importance.of_value)(overrides.find(importance.key).unwrap_or_else(|| template.part.preview()));
        let rated = |member| (member, importance.of_entity(storage, member));
        // A merge can bring more members than the ranking has room for, and a scan allocates nothing.
        if !self.in_batch || !ranking.has_room_for(limiter.usage.live) {
            return least_important(ids.map(entity).map(rated), newcomer);
        }
        let candidate =
            |id| Candidate::new(entity(id), importance.of_entity(storage, entity(id)), records[id].order);
        let rate =
            |member: Entity| records.find(member.0).filter(|&id| records[id].pool == *pool).map(candidate);
        least_important(ranking.least(ids.map(candidate), rate).map(rated).into_iter(), newcomer)
    }

    /// Lets the evictions from now until `end_batch` share one scan of each pool. In between, the caller
    /// must `touch` each entity whose components it changes, and run no code that could do so unseen.
    #[inline]
    pub(crate) fn begin_batch(&mut self) {
        self.in_batch = true;
    }

    /// Notes that these entities' importance may change.
    #[inline]
    pub(crate) fn touch(&mut self, entities: impl Iterator<Item = Entity>) {
        if self.list.iter().any(|pool| pool.ranking.is_built()) {
            for entity in entities {
                if let Some(at) = self.pool_of(entity).and_then(|id| self.find(id)) {
                    self.list[at].ranking.touch(entity);
                }
            }
        }
    }

    #[inline]
    pub(crate) fn end_batch(&mut self) {
        self.in_batch = false;
        self.list.iter_mut().for_each(|pool| pool.ranking.forget());
    }

    /// How many more entities the pools that give lifetimes have been promised.
    pub(super) fn promised_lifetimes(&self) -> usize {
        let timed = self.list.iter().filter(|pool| pool.settings.lifetime.is_some());
        timed.map(|pool| pool.promised.saturating_sub(pool.limiter.usage.live)).sum()
    }

    /// The size of the list of pools.
    pub(crate) fn own_bytes(&self) -> usize {
        heap_bytes(&self.list) + self.ids.bytes()
    }

    fn remove_members(&mut self) {
        self.members.clear();
        self.list.iter_mut().for_each(|pool| (pool.members, pool.limiter.usage.live) = (List::default(), 0));
    }

    pub(super) fn shrink_to_fit(&mut self) {
        let members: Vec<Vec<Entity>> = self.list.iter().map(|pool| self.members(pool).collect()).collect();
        self.remove_members();
        for (at, members) in members.into_iter().enumerate() {
            members.into_iter().for_each(|member| self.join(at, member));
        }
        self.members.shrink_to_fit();
    }

    pub(super) fn check_invariants(&self, slots: &EntityTable) -> Result<(), Error> {
        let members = &self.members;
        Error::unless(
            members.is_consistent(|key| slots.get(Entity(key)).is_some()),
            "pools' members are alive",
        )?;
        for pool in &self.list {
            let len = members.checked_list_len(pool.members, |member| member.pool == pool.id);
            Error::unless(len == Some(pool.limiter.usage.live), "a pool lists and counts its members")?;
            let orders = members.starting_at(pool.members.first).map(|id| members[id].order);
            Error::unless(orders.is_sorted_by(|a, b| a < b), "members are numbered by age")?;
        }
        let listed: usize = self.list.iter().map(|pool| pool.limiter.usage.live).sum();
        Error::unless(members.len() == listed, "each member is listed")
    }
}

#[cfg(feature = "serde")]
impl Pools {
    /// Empties every pool and gives it the limit that it was added with.
    pub(super) fn clear(&mut self) {
        self.members.clear();
        self.reset_pools();
    }

    fn reset_pools(&mut self) {
        for PoolEntry { members, limiter, settings, .. } in &mut self.list {
            (*members, limiter.usage.live, limiter.usage.limit) = (List::default(), 0, settings.limit);
        }
    }

    /// Forgets the pools of a checkpoint that was last filled from another world.
    pub(super) fn keep_only(&mut self, source: &Self) {
        if self.list.iter().any(|pool| source.find(pool.id).is_none()) {
            (self.list, self.ids) = Default::default();
        }
    }

    /// Copies members and limits. A pool that is missing here is added with no prefab, which only
    /// a checkpoint may allow.
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.reset_pools();
        for from in &source.list {
            let at = self.find(from.id);
            let at =
                at.unwrap_or_else(|| self.add(PoolEntry::new(EntityPool::new(from.name(), 0), from.limiter)));
            let pool = &mut self.list[at];
            (pool.members, pool.limiter.usage.limit) = (from.members, from.limiter.usage.limit);
            pool.limiter.set_live(from.limiter.usage.live);
        }
        self.members.copy_from(&source.members);
    }

    /// Moves recycled values between the tables and the pools, just before the tables are replaced:
    /// by a copy of `next` in a restore, or by new ones in a load. Values that would be dropped go back
    /// to their pool, and the members to come get dormant values to be cloned into.
    pub(crate) fn exchange_recycled(&mut self, storage: &mut Storage, next: Option<(&Storage, &Self)>) {
        for pool in &mut self.list {
            let next_pool = next.and_then(|(_, pools)| Some(&pools.list[pools.find(pool.id)?]));
            let live = next_pool.map_or(0, |pool| pool.limiter.usage.live);
            let total = pool.stocked.max(pool.limiter.usage.limit) + pool.settings.spare();
            for it in pool.settings.parts.iter_mut().filter(|it| it.recycled) {
                let next = next.map(|(storage, _)| storage);
                storage.resize_columns_for(it.key, next, |store, table, rows| {
                    it.part.take_back(store, table, rows, total);
                });
                storage.resize_columns_for(it.key, next, |store, table, rows| {
                    it.part.hand_out(store, table, rows, total.saturating_sub(live));
                });
            }
        }
    }

    /// Gives each pool as many recycled values as it has stocked, after a load.
    pub(crate) fn restock(&mut self) {
        for pool in &mut self.list {
            let total = pool.stocked + pool.settings.spare();
            let dormant = total.saturating_sub(pool.limiter.usage.live);
            pool.settings.parts.iter_mut().for_each(|it| it.part.trim(dormant, usize::MAX));
            // If this fails, they are made as they are needed.
            let _ = pool.stock(pool.stocked);
        }
    }
}
