//! [`Attached`]: the three kinds of attached state, with one method for each job that concerns them all.

use super::hierarchy::Hierarchy;
use super::lifetimes::Lifetimes;
use super::pool_entry::PoolEntry;
use super::pools::Pools;
use crate::error::Error;
use crate::handle::Entity;
use crate::storage::{EntityTable, FollowsSlots, Storage};
use crate::support::reserve::{BufferUsage, expect_room, heap_bytes, reserve_total};
use crate::support::stamps::EachStamps;
use alloc::{collections::TryReserveError, vec::Vec};

/// For which entities a kind of attached state keeps room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reservation {
    /// For none, because the game has never used it.
    #[default]
    Unused,
    /// For the rows that reservations and pools count on. Other entities get room as they need it.
    PromisedRows,
    /// For every slot, because the game or its budget has asked for that.
    EverySlot,
}

pub(crate) struct Attached {
    pub(crate) hierarchy: Hierarchy,
    pub(crate) lifetimes: Lifetimes,
    pub(crate) pools: Pools,
    // What follows is not game state.
    pub(crate) hierarchy_reservation: Reservation,
    pub(crate) lifetime_reservation: Reservation,
    /// The buffer in which a tick collects the entities whose lifetime is over.
    due: Vec<Entity>,
    /// The entity table's capacity, and the promised rows, when room was last made.
    slots: usize,
    promised: usize,
}

impl Attached {
    pub(crate) fn new() -> Self {
        Self {
            hierarchy: Hierarchy::new(),
            lifetimes: Lifetimes::default(),
            pools: Pools::default(),
            hierarchy_reservation: Reservation::Unused,
            lifetime_reservation: Reservation::Unused,
            due: Vec::new(),
            slots: 0,
            promised: 0,
        }
    }

    /// Forgets an entity that has no children and is being despawned. Returns the pool that it was in.
    #[inline(always)]
    pub(crate) fn remove(&mut self, entity: Entity) -> Option<&mut PoolEntry> {
        self.hierarchy.detach(entity);
        self.lifetimes.remove(entity);
        self.pools.leave(entity)
    }

    /// Does what `remove` does if the entity can be despawned in bulk, and says whether it can: it has
    /// no children, and no components that a pool reuses.
    #[inline(always)]
    pub(crate) fn remove_in_bulk(&mut self, entity: Entity) -> bool {
        let can = self.hierarchy.first_child(entity).is_none() && !self.pools.recycles(entity);
        if can {
            self.remove(entity);
        }
        can
    }

    /// The caller then calls `fit`.
    pub(crate) fn add_pool(&mut self, pool: PoolEntry) {
        self.note_use(false, pool.settings.lifetime.is_some());
        self.pools.add(pool);
    }

    /// Gives a lifetime to an entity outside `spawn_from`, without using up the room that pools count on.
    pub(crate) fn set_lifetime(&mut self, live: Entity, ticks: u32) {
        self.lifetimes.set(live, ticks);
        let deadlines = &mut self.lifetimes.deadlines;
        let (held, capacity) = (deadlines.len(), deadlines.capacity());
        let needed = || (held + self.pools.promised_lifetimes()).min(self.slots);
        // The first two tests are quick, and spare most calls the walk over the pools. Room for every slot
        // is always enough, and so is room for all promised rows beside the lifetimes that are held.
        if capacity < self.slots && held + self.promised > capacity && needed() > capacity {
            deadlines.note_growth();
            // If this fails, the pools allocate when they need to.
            let _ = deadlines.reserve((2 * needed()).min(self.slots), 0);
        }
        // If this fails, the tick allocates when it needs to.
        let _ = self.fit_due();
    }

    /// Counts one tick, and gives the entities whose lifetime is over. The caller despawns them, and
    /// passes the buffer to `return_due`.
    pub(crate) fn take_due(&mut self) -> Vec<Entity> {
        let mut due = core::mem::take(&mut self.due);
        let capacity = due.capacity();
        self.lifetimes.tick(&mut due);
        if due.capacity() > capacity {
            self.lifetimes.deadlines.note_growth();
        }
        due
    }

    /// Takes the buffer back. Entities that a panic has kept from going will go at the next tick.
    pub(crate) fn return_due(&mut self, due: &mut Vec<Entity>) {
        if self.lifetimes.any_is_due() {
            for &entity in due.iter() {
                if self.lifetimes.get(entity).is_some() {
                    self.lifetimes.set(entity, 1);
                }
            }
        }
        due.clear();
        core::mem::swap(&mut self.due, due);
    }

    /// Notes that the game links entities. If it has not reserved for that, this is a growth.
    #[cold]
    pub(crate) fn start_hierarchy(&mut self, storage: &Storage) {
        self.hierarchy_reservation = Reservation::PromisedRows;
        self.hierarchy.families.note_growth();
        expect_room(self.fit(storage));
    }

    /// Notes that the game sets lifetimes. If it has not reserved for that, this is a growth.
    #[cold]
    pub(crate) fn start_lifetimes(&mut self, storage: &Storage) {
        self.lifetime_reservation = Reservation::PromisedRows;
        self.lifetimes.deadlines.note_growth();
        expect_room(self.fit(storage));
    }

    /// Notes that the hierarchy, or lifetimes, have come into use at a time when allocating is
    /// expected. The next `fit` makes their room.
    pub(super) fn note_use(&mut self, hierarchy: bool, lifetimes: bool) {
        let least = |used| if used { Reservation::PromisedRows } else { Reservation::Unused };
        self.hierarchy_reservation = self.hierarchy_reservation.max(least(hierarchy));
        self.lifetime_reservation = self.lifetime_reservation.max(least(lifetimes));
    }

    /// Makes the room that the reservations ask for.
    pub(crate) fn fit(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        self.fit_beside(storage, [0; 3])
    }

    /// Does what `fit` does, as if more records were held already: `arriving` has their number for the
    /// hierarchy, for lifetimes and for pools' members.
    pub(super) fn fit_beside(
        &mut self,
        storage: &Storage,
        arriving: [usize; 3],
    ) -> Result<(), TryReserveError> {
        (self.slots, self.promised) = (storage.slots().slot_capacity(), storage.promised_rows());
        let pools = if self.pools.list.is_empty() { Reservation::Unused } else { Reservation::PromisedRows };
        // A link takes a record for the parent as well as for the child.
        let kinds = [(self.hierarchy_reservation, 2), (self.lifetime_reservation, 1), (pools, 1)];
        let usage = self.usage();
        self.reserve(core::array::from_fn(|kind| match kinds[kind] {
            (Reservation::PromisedRows, per_row) if self.promised > 0 => {
                // Rounding up keeps a long series of merges from reallocating each time.
                let held = (usage[kind].len + arriving[kind]).next_power_of_two();
                self.slots.min(held + per_row * self.promised)
            }
            (Reservation::Unused | Reservation::PromisedRows, _) => 0,
            (Reservation::EverySlot, _) => self.slots,
        }))?;
        self.fit_due()
    }

    /// Makes room for this many records of the hierarchy, of lifetimes and of pools' members. A kind
    /// that gets any room can give it to any slot.
    fn reserve(&mut self, [families, deadlines, members]: [usize; 3]) -> Result<(), TryReserveError> {
        let slots = |records| if records > 0 { self.slots } else { 0 };
        self.hierarchy.families.reserve(families, slots(families))?;
        self.lifetimes.deadlines.reserve(deadlines, slots(deadlines))?;
        self.pools.members.reserve(members, slots(members))
    }

    /// Makes room for all lifetimes to end in one tick.
    #[inline]
    pub(super) fn fit_due(&mut self) -> Result<(), TryReserveError> {
        reserve_total(&mut self.due, self.lifetimes.deadlines.capacity())
    }

    /// Frees all spare room. The caller then calls `fit` if there are pools.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.hierarchy.shrink_to_fit();
        self.lifetimes.shrink_to_fit();
        self.pools.shrink_to_fit();
        (self.due, self.promised) = (Vec::new(), 0);
    }

    /// The figures of the hierarchy, of lifetimes and of pools' members.
    pub(crate) fn usage(&self) -> [BufferUsage; 3] {
        let mut lifetimes = self.lifetimes.deadlines.usage();
        lifetimes.bytes += heap_bytes(&self.due);
        [self.hierarchy.families.usage(), lifetimes, self.pools.members.usage()]
    }

    pub(crate) fn reset_usage(&mut self) {
        self.hierarchy.families.reset_usage();
        self.lifetimes.deadlines.reset_usage();
        self.pools.members.reset_usage();
        self.pools.list.iter_mut().for_each(|pool| pool.limiter.reset_usage());
    }

    pub(crate) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.hierarchy.families.each_stamps(visit);
        self.lifetimes.deadlines.each_stamps(visit);
        self.pools.members.each_stamps(visit);
    }

    pub(crate) fn check_invariants(&self, slots: &EntityTable) -> Result<(), Error> {
        self.hierarchy.check_invariants(slots)?;
        self.lifetimes.check_invariants(slots)?;
        self.pools.check_invariants(slots)
    }
}

impl FollowsSlots for Attached {
    fn follow_slots(&mut self, slots: usize) {
        self.slots = slots;
        // If this fails, the indexes grow as they go.
        let _ = self.reserve(self.usage().map(|usage| usage.capacity));
    }
}

#[cfg(feature = "serde")]
impl Attached {
    /// Forgets every entity, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.hierarchy.families.clear();
        self.lifetimes.clear();
        self.pools.clear();
    }

    /// Whether an entity's children differ from those that it has in `other`, and whether its lifetime does.
    pub(crate) fn differs_at(&self, other: &Self, entity: Entity) -> [bool; 2] {
        let children = self.hierarchy.children(entity).ne(other.hierarchy.children(entity));
        [children, self.lifetimes.get(entity) != other.lifetimes.get(entity)]
    }

    /// Gives a checkpoint the pools of `source`, and at least its room.
    pub(crate) fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        self.pools.keep_only(&source.pools);
        self.hierarchy.families.reserve_like(&source.hierarchy.families)?;
        self.lifetimes.deadlines.reserve_like(&source.lifetimes.deadlines)?;
        self.pools.members.reserve_like(&source.pools.members)
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.hierarchy.families.copy_from(&source.hierarchy.families);
        self.lifetimes.copy_from(&source.lifetimes);
        self.pools.copy_from(&source.pools);
        self.note_use(self.hierarchy.families.len() > 0, self.lifetimes.deadlines.len() > 0);
    }
}
