//! A world's entity pools, and who belongs to which.

pub(super) mod entry;
#[cfg(feature = "serde")]
pub(super) mod saved;
pub(super) mod settings;

use super::kind::{MemoryKind, State};
use super::reservation::Reservation;
use crate::error::Error;
use crate::handle::{Entity, PoolId};
use crate::paged::{EachStamps, List, RecordId, Records};
use crate::pool::{Admission, least_important};
use crate::support::reserve::{BufferUsage, heap_bytes};
use crate::tables::{EntityTable, IdMap, Overrides, Storage};
use alloc::{collections::TryReserveError, format, vec::Vec};
use core::fmt::Display;
use entry::{Candidate, PoolEntry};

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
    #[inline]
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
        overrides: &impl Overrides,
    ) -> Option<Entity> {
        let (PoolEntry { id: pool, limiter, settings, members, ranking, .. }, records) =
            (&mut self.list[at], &self.members);
        let (mut ids, entity) = (records.starting_at(members.first), |id| Entity(records.key(id)));
        let importance = match admission {
            Admission::ReplaceOldest => return ids.next().map(entity),
            Admission::ReplaceLeast => settings.importance.as_ref()?,
            Admission::Free | Admission::Refused => return None,
        };
        #[cfg(feature = "serde")]
        let of_prefab = || settings.prefab.as_ref()?.root_value(importance.key)?.preview();
        #[cfg(not(feature = "serde"))]
        let of_prefab = || None;
        let part = settings.parts.iter_mut().find(|part| part.key == importance.key);
        let usual = || part.map(|it| it.part.preview()).or_else(of_prefab).map(&importance.of_value);
        let newcomer =
            overrides.rate(importance.key, &importance.of_value).or_else(usual).unwrap_or(f64::NAN);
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

    /// The error for a pool that the world lacks. An id does not show the name that it was made from, so the message
    /// lists the names that the world has.
    #[cold]
    pub(crate) fn unknown(&self, pool: impl Display) -> Error {
        let known = self.list.iter().map(|pool| pool.name().into()).collect();
        Error::UnknownPool { pool: format!("{pool}"), known }
    }

    /// Makes room for the members that the pools have been promised, and for `arriving` more.
    fn fit_members(&mut self, arriving: usize, storage: &Storage) -> Result<(), TryReserveError> {
        let reservation = if self.list.is_empty() { Reservation::Unused } else { Reservation::PromisedRows };
        reservation.fit(&mut self.members, 1, arriving, storage)
    }

    /// Makes every pool list no member, and gives it the limit that it was added with.
    fn reset_pools(&mut self) {
        for PoolEntry { members, limiter, settings, .. } in &mut self.list {
            (*members, limiter.usage.live, limiter.usage.limit) = (List::default(), 0, settings.limit);
        }
    }
}

impl State for Pools {
    fn memory_kind(&self) -> MemoryKind {
        MemoryKind::Members
    }

    fn type_name(&self) -> &'static str {
        "pools' members"
    }

    /// A pool's limit is state too.
    fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    fn clear(&mut self) {
        self.members.clear();
        self.reset_pools();
    }

    fn fit(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        self.fit_members(0, storage)
    }

    fn usage(&self) -> BufferUsage {
        self.members.usage()
    }

    fn reset_usage(&mut self) {
        self.members.reset_usage();
        self.list.iter_mut().for_each(|pool| pool.limiter.reset_usage());
    }

    fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.members.each_stamps(visit);
    }

    fn shrink_to_fit(&mut self) {
        let members: Vec<Vec<Entity>> = self.list.iter().map(|pool| self.members(pool).collect()).collect();
        self.members.clear();
        self.list.iter_mut().for_each(|pool| (pool.members, pool.limiter.usage.live) = (List::default(), 0));
        for (at, members) in members.into_iter().enumerate() {
            members.into_iter().for_each(|member| self.join(at, member));
        }
        self.members.shrink_to_fit();
    }

    fn check_invariants(&self, slots: &EntityTable) -> Result<(), Error> {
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
