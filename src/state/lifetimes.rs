//! Lifetimes, kept as deadlines so that a tick visits only the entities whose time is up.
//!
//! The entities that share a deadline form a list. The first record of each list is also a node of a
//! digital search tree: the deadline's low bits choose a root, and each further bit chooses a child. A
//! path is a few steps long in practice, and no choice of deadlines makes it longer than 26.

#[cfg(feature = "serde")]
pub(super) mod saved;

use super::kind::{MemoryKind, State};
use super::pools::Pools;
use super::reservation::Reservation;
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{EachStamps, RecordId, Records};
use crate::support::reserve::{BufferUsage, expect_room, heap_bytes, reserve_total};
use crate::tables::{EntityTable, Storage};
use alloc::{collections::TryReserveError, vec::Vec};

const ROOTS: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Deadline {
    /// The value of `Lifetimes::now` at which the entity goes.
    tick: u32,
    /// The lists below this one in the tree, if this record is the first of its list.
    children: [Option<RecordId>; 2],
}

/// A place in the tree that can hold a list.
#[derive(Clone, Copy)]
enum Branch {
    Root(usize),
    Child(RecordId, usize),
}

/// Neither the clock nor the order within a list is game state. Only the ticks that are left are.
pub(crate) struct Lifetimes {
    pub(super) deadlines: Records<Deadline>,
    roots: [Option<RecordId>; ROOTS],
    /// Counts ticks, and wraps. No lifetime is long enough for that to be ambiguous.
    now: u32,
    pub(crate) reservation: Reservation,
    /// The buffer in which a tick collects the entities whose lifetime is over.
    due: Vec<Entity>,
}

impl Default for Lifetimes {
    fn default() -> Self {
        let (deadlines, roots) = (Records::default(), [None; ROOTS]);
        Self { deadlines, roots, now: 0, reservation: Reservation::Unused, due: Vec::new() }
    }
}

impl Lifetimes {
    /// The branch that holds the list of this deadline or that would, and the list's first record.
    #[inline]
    fn find_list(&self, tick: u32) -> (Branch, Option<RecordId>) {
        let (root, mut bits) = (tick as usize % ROOTS, tick as usize / ROOTS);
        let (mut branch, mut node) = (Branch::Root(root), self.roots[root]);
        while let Some(id) = node.filter(|&id| self.deadlines[id].tick != tick) {
            (branch, node) = (Branch::Child(id, bits % 2), self.deadlines[id].children[bits % 2]);
            bits /= 2;
        }
        (branch, node)
    }

    #[inline]
    fn set_branch(&mut self, branch: Branch, node: Option<RecordId>) {
        match branch {
            Branch::Root(root) => self.roots[root] = node,
            Branch::Child(parent, side) => self.deadlines[parent].children[side] = node,
        }
    }

    /// The ticks that an entity has left.
    #[inline]
    pub(crate) fn get(&self, entity: Entity) -> Option<u32> {
        self.deadlines.find(entity.0).map(|id| self.ticks_left(id))
    }

    #[inline]
    fn ticks_left(&self, id: RecordId) -> u32 {
        self.deadlines[id].tick.wrapping_sub(self.now)
    }

    /// Gives a live entity a lifetime, in place of any that it had. 0 counts as 1.
    #[inline]
    pub(crate) fn set(&mut self, live: Entity, ticks: u32) {
        self.set_exactly(live, ticks.max(1));
    }

    /// Does what `set` does, but 0 makes the entity due now, which no state between two ticks may have.
    #[inline]
    fn set_exactly(&mut self, live: Entity, ticks: u32) {
        self.remove(live);
        let tick = self.now.wrapping_add(ticks);
        let (branch, first) = self.find_list(tick);
        let id = self.deadlines.insert(live.0, Deadline { tick, children: [None; 2] });
        match first {
            Some(first) => self.deadlines.link_after(first, id),
            None => self.set_branch(branch, Some(id)),
        }
    }

    /// Returns the ticks that the entity had left.
    #[inline]
    pub(crate) fn remove(&mut self, entity: Entity) -> Option<u32> {
        self.deadlines.find(entity.0).map(|id| self.remove_record(id))
    }

    fn remove_record(&mut self, id: RecordId) -> u32 {
        let left = self.ticks_left(id);
        if let (None, next) = self.deadlines.unlink(id) {
            // The record was a node of the tree. The next of its list takes its place, or else any
            // leaf below it, whose deadline leads along the same path.
            let (branch, _) = self.find_list(self.deadlines[id].tick);
            let heir = next.or_else(|| self.take_leaf_below(id));
            if let Some(heir) = heir {
                self.deadlines[heir].children = self.deadlines[id].children;
            }
            self.set_branch(branch, heir);
        }
        self.deadlines.remove(id);
        left
    }

    fn take_leaf_below(&mut self, top: RecordId) -> Option<RecordId> {
        let step = |parent: RecordId| {
            (0..2)
                .find_map(|side| Some((Branch::Child(parent, side), self.deadlines[parent].children[side]?)))
        };
        let (branch, leaf) = core::iter::successors(step(top), |&(_, node)| step(node)).last()?;
        self.set_branch(branch, None);
        Some(leaf)
    }

    /// Counts one tick, and gives the entities whose lifetime is over, in slot order. The caller despawns them, and
    /// passes the buffer to `return_due`.
    pub(crate) fn take_due(&mut self) -> Vec<Entity> {
        self.now = self.now.wrapping_add(1);
        let mut due = core::mem::take(&mut self.due);
        let (capacity, first) = (due.capacity(), self.find_list(self.now).1);
        due.extend(self.deadlines.starting_at(first).map(|id| Entity(self.deadlines.key(id))));
        due.sort_unstable_by_key(|entity| entity.0.index());
        if due.capacity() > capacity {
            self.deadlines.note_growth();
        }
        due
    }

    /// Takes the buffer back. Entities that a panic has kept from going will go at the next tick.
    pub(crate) fn return_due(&mut self, due: &mut Vec<Entity>) {
        if self.any_is_due() {
            for &entity in due.iter() {
                if self.get(entity).is_some() {
                    self.set(entity, 1);
                }
            }
        }
        due.clear();
        core::mem::swap(&mut self.due, due);
    }

    /// Makes room for all lifetimes to end in one tick.
    #[inline]
    fn fit_due(&mut self) -> Result<(), TryReserveError> {
        reserve_total(&mut self.due, self.deadlines.capacity())
    }

    /// Does what `set` does outside a pool's spawn, without using up the room that the pools count on.
    pub(crate) fn set_beside(&mut self, pools: &Pools, storage: &Storage, live: Entity, ticks: u32) {
        // If the game has not reserved for lifetimes, its first one is a growth.
        if self.reservation.note_use() {
            self.deadlines.note_growth();
            expect_room(self.fit(storage));
        }
        self.set(live, ticks);
        let (held, capacity) = (self.deadlines.len(), self.deadlines.capacity());
        let slots = storage.slots().slot_capacity();
        let needed = || (held + pools.promised_lifetimes()).min(slots);
        // The first two tests are quick, and spare most calls the walk over the pools. Room for every slot
        // is always enough, and so is room for all promised rows beside the lifetimes that are held.
        if capacity < slots && held + storage.promised_rows() > capacity && needed() > capacity {
            self.deadlines.note_growth();
            // If this fails, the pools allocate when they need to.
            let _ = self.deadlines.reserve((2 * needed()).min(slots), 0);
        }
        // If this fails, the tick allocates when it needs to.
        let _ = self.fit_due();
    }

    /// Whether any entity is left whose time was up at the last tick.
    fn any_is_due(&self) -> bool {
        self.find_list(self.now).1.is_some()
    }

    /// Each entity with the ticks that it has left, in slot order.
    fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, u32)> {
        let mut records = self.deadlines.in_slot_order();
        (0..self.deadlines.len()).map(move |_| {
            let id = records.next().expect("each deadline is indexed");
            (Entity(self.deadlines.key(id)), self.ticks_left(id))
        })
    }
}

impl State for Lifetimes {
    fn memory_kind(&self) -> MemoryKind {
        MemoryKind::Lifetimes
    }

    fn type_name(&self) -> &'static str {
        "deadlines"
    }

    fn is_empty(&self) -> bool {
        self.deadlines.len() == 0
    }

    fn fit(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        self.reservation.fit(&mut self.deadlines, 1, 0, storage)?;
        self.fit_due()
    }

    fn usage(&self) -> BufferUsage {
        let usage = self.deadlines.usage();
        BufferUsage { bytes: usage.bytes + heap_bytes(&self.due), ..usage }
    }

    fn reset_usage(&mut self) {
        self.deadlines.reset_usage();
    }

    fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.deadlines.each_stamps(visit);
    }

    fn clear(&mut self) {
        self.deadlines.clear();
        self.roots = [None; ROOTS];
    }

    fn shrink_to_fit(&mut self) {
        let lifetimes: Vec<_> = self.iter().collect();
        self.clear();
        lifetimes.into_iter().for_each(|(entity, ticks)| self.set(entity, ticks));
        self.deadlines.shrink_to_fit();
        self.due = Vec::new();
    }

    fn check_invariants(&self, slots: &EntityTable) -> Result<(), Error> {
        let deadlines = &self.deadlines;
        let alive = deadlines.is_consistent(|key| slots.get(Entity(key)).is_some());
        Error::unless(alive && self.iter().all(|(_, left)| left > 0), "only live entities have time left")?;
        let firsts = deadlines.in_slot_order().filter(|&id| self.find_list(deadlines[id].tick).1 == Some(id));
        let lens = firsts.map(|id| deadlines.checked_len(Some(id), |it| it.tick == deadlines[id].tick));
        Error::unless(lens.sum::<Option<usize>>() == Some(deadlines.len()), "each deadline can be found")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::handle::Key;
    use alloc::collections::BTreeMap;
    use proptest::prelude::*;

    proptest! {
        /// The lifetimes are multiples of 64, so the trees get deep, and the clock wraps on the way.
        #[test]
        fn exactly_the_due_entities_are_found(steps in prop::collection::vec((1..40_u32, 0..24_u32), 0..300)) {
            let mut lifetimes = Lifetimes { now: u32::MAX - 1000, ..Lifetimes::default() };
            let mut model = BTreeMap::new();
            for (index, choice) in steps {
                let entity = Entity(Key::new(index, 1));
                match choice {
                    0..=3 => prop_assert_eq!(lifetimes.remove(entity), model.remove(&entity)),
                    4 | 5 => for _ in 0..64 {
                        let due = lifetimes.take_due();
                        model.values_mut().for_each(|left| *left -= 1);
                        prop_assert!(model.iter().filter(|(_, left)| **left == 0).map(|(it, _)| it).eq(&due));
                        due.iter().for_each(|&it| _ = (lifetimes.remove(it), model.remove(&it)));
                    },
                    _ => {
                        lifetimes.set(entity, (choice - 5) * 64);
                        model.insert(entity, (choice - 5) * 64);
                    }
                }
                prop_assert!(lifetimes.iter().eq(model.clone()));
            }
        }
    }
}
