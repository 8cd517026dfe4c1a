//! [`States`]: all that a world keeps beside its tables.

use super::hierarchy::Hierarchy;
use super::kind::{Ends, MemoryKind, State, StateId};
use super::lifetimes::Lifetimes;
use super::masks::{MASK_BITS, Marker, Masks};
use super::pools::Pools;
use super::pools::entry::PoolEntry;
use super::reports::{Reports, Sinks};
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::Stamps;
use crate::support::reserve::{expect_room, heap_bytes, reserve_total};
use crate::support::unwind::visit_all;
use crate::tables::{EntityTable, FollowsSlots, IdMap, SparseSets, Storage, key_bit};
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};
use core::{any::Any, fmt};

/// One typed state.
struct Held {
    id: StateId,
    /// For a set, how many sets were made before it.
    set_number: usize,
    /// `None` while a running system holds it.
    state: Option<Box<dyn State>>,
    /// In a ring's checkpoint, the state while the frame is one from before the world had it.
    #[cfg(feature = "serde")]
    hidden: Option<Box<dyn State>>,
    /// For a set that is lent, whether it had members then.
    had_members: bool,
    /// Whether the game has set it up. Otherwise its set-up, if any, is that of the last save, checkpoint or delta.
    has_own_set_up: bool,
    /// Whether `start_late` has filled it, and no delta has been accepted since.
    #[cfg(feature = "serde")]
    has_started_late: bool,
}

/// The three kinds that every world has, and the *typed* states, of which it has one for each type that the game uses.
///
/// The first three are fields, because a despawn visits them with no lookup.
pub struct States {
    pub(crate) pools: Pools,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) lifetimes: Lifetimes,
    ids: IdMap,
    list: Vec<Held>,
    /// The position of each set, by its number.
    sets: Vec<usize>,
    /// The bit of each set's key, by which a query rules out at once that a type is sparse.
    set_bits: u64,
    masks: Masks,
    pub(crate) reports: Reports,
    /// The queue of the entities that a despawn in progress takes along. It is empty at other times.
    pub(crate) doomed: Vec<Entity>,
    /// Whether the world has been told to track writes, so that new states get stamps.
    pub(crate) tracks_writes: bool,
    /// Whether the world is from `Schema::new_world`, so that a state with no set-up is meant to have none.
    #[cfg(feature = "serde")]
    pub(crate) is_set_up: bool,
}

impl Default for States {
    fn default() -> Self {
        Self {
            pools: Pools::default(),
            hierarchy: Hierarchy::new(),
            lifetimes: Lifetimes::default(),
            ids: IdMap::default(),
            list: Vec::new(),
            sets: Vec::new(),
            set_bits: 0,
            masks: Masks::default(),
            reports: Reports::default(),
            doomed: Vec::new(),
            tracks_writes: false,
            #[cfg(feature = "serde")]
            is_set_up: false,
        }
    }
}

impl States {
    #[inline]
    pub(crate) fn by_key(&self, key: u64) -> Option<&dyn State> {
        self.list[self.ids.get(key)?].state.as_deref()
    }

    #[cfg(feature = "serde")]
    pub(crate) fn by_key_mut(&mut self, key: u64) -> Option<&mut dyn State> {
        self.list[self.ids.get(key)?].state.as_deref_mut()
    }

    #[inline]
    pub(crate) fn get<S: State>(&self) -> Option<&S> {
        self.get_as(S::key())
    }

    /// The same for a state that is not known by its type's key.
    #[inline]
    pub(crate) fn get_as<S: State>(&self, key: u64) -> Option<&S> {
        (self.by_key(key)? as &dyn Any).downcast_ref()
    }

    #[inline]
    pub(crate) fn get_mut<S: State>(&mut self) -> Option<&mut S> {
        (self.box_mut::<S>()?.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    /// The place of `S`'s box, for lending it to a system.
    #[inline]
    pub(crate) fn box_mut<S: State>(&mut self) -> Option<&mut Option<Box<dyn State>>> {
        self.box_by_key(S::key())
    }

    #[inline]
    pub(crate) fn box_by_key(&mut self, key: u64) -> Option<&mut Option<Box<dyn State>>> {
        Some(&mut self.list[self.ids.get(key)?].state)
    }

    /// The position of a state, which is made empty if there was none.
    #[inline]
    fn position<S: State + Default>(&mut self) -> usize {
        self.ids.get(S::key()).unwrap_or_else(|| self.add(StateId::of::<S>(), Box::new(S::default())))
    }

    fn position_of<S: State + Default>(&mut self, id: &StateId) -> usize {
        self.ids.get(id.key).unwrap_or_else(|| self.add(id.clone(), Box::new(S::default())))
    }

    /// Does what `make` does, for the state of this id.
    pub(crate) fn make_as<S: State + Default>(&mut self, id: &StateId) -> &mut S {
        let at = self.position_of::<S>(id);
        self.list[at].typed_mut()
    }

    /// The name of the state of this key, if its type has no Rust name.
    pub(crate) fn run_time_name(&self, key: u64) -> Option<&str> {
        self.list[self.ids.get(key)?].id.run_time_name.as_deref()
    }

    #[cold]
    fn add(&mut self, id: StateId, mut state: Box<dyn State>) -> usize {
        if self.tracks_writes {
            state.each_stamps(&mut Stamps::start);
        }
        let (at, set_number) = (self.list.len(), self.sets.len());
        if state.is_set() {
            self.sets.push(at);
            self.set_bits |= key_bit(id.key);
        }
        self.ids.set(id.key, at);
        self.list.push(Held {
            id,
            set_number,
            state: Some(state),
            #[cfg(feature = "serde")]
            hidden: None,
            had_members: false,
            has_own_set_up: false,
            #[cfg(feature = "serde")]
            has_started_late: false,
        });
        at
    }

    /// The state, made empty if there was none.
    #[inline]
    pub(crate) fn make<S: State + Default>(&mut self) -> &mut S {
        let at = self.position::<S>();
        self.list[at].typed_mut()
    }

    /// Lets the game set a state up. `set_up` is told whether it has done so before.
    pub(crate) fn set_up<S: State + Default, E>(
        &mut self,
        set_up: impl FnOnce(&mut S, bool) -> Result<(), E>,
    ) -> Result<(), E> {
        self.set_up_as(&StateId::of::<S>(), set_up)
    }

    pub(crate) fn set_up_as<S: State + Default, E>(
        &mut self,
        id: &StateId,
        set_up: impl FnOnce(&mut S, bool) -> Result<(), E>,
    ) -> Result<(), E> {
        let at = self.position_of::<S>(id);
        let (is_again, held) = (self.list[at].has_own_set_up, &mut self.list[at]);
        set_up(held.typed_mut(), is_again).map(|()| held.has_own_set_up = true)
    }

    /// Whether the state of this key takes its set-up from a save, a checkpoint or a delta. No game can set up that of
    /// an adopted type.
    #[cfg(feature = "serde")]
    pub(crate) fn takes_set_up(&self, key: u64, is_adopted: bool) -> bool {
        is_adopted || !self.is_set_up && self.ids.get(key).is_none_or(|at| !self.list[at].has_own_set_up)
    }

    /// The key of the typed state that was made as the nth.
    #[cfg(feature = "serde")]
    pub(crate) fn nth_key(&self, n: usize) -> Option<u64> {
        self.list.get(n).map(|held| held.id.key)
    }

    /// Hides the state of this key, as if it had never been made, or shows it again.
    #[cfg(feature = "serde")]
    pub(crate) fn set_hidden(&mut self, key: u64, is_hidden: bool) {
        if let Some(held) =
            self.ids.get(key).map(|at| &mut self.list[at]).filter(|it| it.hidden.is_some() != is_hidden)
        {
            core::mem::swap(&mut held.state, &mut held.hidden);
        }
    }

    /// Whether it has a state or a pool that `other` lacks, hidden or not, or lacks one of its pools.
    #[cfg(feature = "serde")]
    pub(crate) fn is_beyond(&self, other: &Self) -> bool {
        self.list.iter().any(|held| other.by_key(held.id.key).is_none())
            || self.pools.lacking_in(&other.pools).or(other.pools.lacking_in(&self.pools)).is_some()
    }

    /// Drops the typed states that are not `wanted`, and says whether there were any.
    #[cfg(feature = "serde")]
    pub(crate) fn retain(&mut self, wanted: impl Fn(&StateId) -> bool, storage: &Storage) -> bool {
        if self.list.iter().all(|held| wanted(&held.id)) {
            return false;
        }
        let (list, has_masks) = (core::mem::take(&mut self.list), !self.masks.is_empty());
        (self.ids, self.sets, self.set_bits, self.masks) = Default::default();
        for Held { id, state, hidden, has_own_set_up, .. } in list.into_iter().filter(|held| wanted(&held.id))
        {
            let at = self.add(id, state.or(hidden).expect("no system is running"));
            self.list[at].has_own_set_up = has_own_set_up;
        }
        if has_masks {
            // The sets have new numbers, and so new bits in the masks.
            expect_room(self.fit_sets(storage));
            for (number, set) in self.each_set() {
                set.each_member(&mut |entity| self.masks.marker(number, storage).mark(entity));
            }
        }
        true
    }

    /// Lets each state that a save or a checkpoint lacks [start late](State::start_late).
    #[cfg(feature = "serde")]
    pub(crate) fn start_late(
        &mut self,
        lacks: impl Fn(u64, &dyn State) -> bool,
        storage: &Storage,
        ticks: u64,
    ) {
        for Held { id, state, has_started_late, .. } in &mut self.list {
            let Some(state) = state.as_deref_mut() else { continue };
            if lacks(id.key, state) {
                state.start_late(storage, ticks);
                *has_started_late = !state.is_empty();
            }
        }
    }

    #[cfg(feature = "serde")]
    pub(crate) fn has_started_late(&self, key: u64) -> bool {
        self.ids.get(key).is_some_and(|at| self.list[at].has_started_late)
    }

    #[cfg(feature = "serde")]
    pub(crate) fn forget_late_starts(&mut self) {
        self.list.iter_mut().for_each(|held| held.has_started_late = false);
    }

    /// The kinds that every world has, in the order of `BUILT_IN`.
    pub(crate) fn built_in(&self) -> [&dyn State; 3] {
        [&self.pools, &self.hierarchy, &self.lifetimes]
    }

    pub(crate) fn built_in_mut(&mut self) -> [&mut dyn State; 3] {
        [&mut self.pools, &mut self.hierarchy, &mut self.lifetimes]
    }

    /// Visits the built-in states, and then the typed ones.
    pub(crate) fn each_mut(&mut self, mut visit: impl FnMut(&mut dyn State)) {
        self.built_in_mut().into_iter().for_each(&mut visit);
        self.typed_mut().for_each(|(_, state)| visit(state));
    }

    /// Each typed state that is not lent, with its key.
    pub(crate) fn typed(&self) -> impl Iterator<Item = (u64, &dyn State)> {
        self.list.iter().filter_map(|held| Some((held.id.key, held.state.as_deref()?)))
    }

    pub(crate) fn typed_mut(&mut self) -> impl Iterator<Item = (u64, &mut dyn State)> {
        self.list.iter_mut().filter_map(|held| Some((held.id.key, held.state.as_deref_mut()?)))
    }

    /// Visits the lists of each change record whose changes are kept, with the state that keeps them.
    pub(super) fn each_change_keeper<S: State>(&mut self, mut visit: impl FnMut([&[Entity]; 3], &mut S)) {
        for at in 0..self.list.len() {
            let keeper = self.list[at].state.as_ref().and_then(|it| self.ids.get(it.last_changes()?.0));
            if let Some(Ok([record, keeper])) = keeper.map(|keeper| self.list.get_disjoint_mut([at, keeper]))
                && let Some((_, lists)) = record.state_mut().last_changes()
            {
                visit(lists, keeper.typed_mut());
            }
        }
    }

    /// Makes the room that each state needs for the storage's capacity.
    pub(crate) fn fit(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        self.built_in_mut().into_iter().try_for_each(|state| state.fit(storage))?;
        self.fit_sets(storage)?;
        self.typed_mut().filter(|(_, state)| !state.is_set()).try_for_each(|(_, it)| it.fit(storage))
    }

    pub(crate) fn shrink_to_fit(&mut self, slots: &EntityTable) {
        self.each_mut(|state| state.shrink_to_fit());
        self.masks.shrink_to(slots);
        self.doomed = Vec::new();
    }

    /// The size of the lists of states and of pools, and of what the sets share.
    pub(crate) fn own_bytes(&self) -> usize {
        let sets = heap_bytes(&self.sets) + self.masks.bytes() + heap_bytes(&self.doomed);
        self.ids.bytes() + heap_bytes(&self.list) + sets + self.pools.own_bytes() + self.reports.bytes()
    }

    pub(crate) fn check_invariants(&self, slots: &EntityTable) -> Result<(), Error> {
        Error::unless(!self.list.iter().any(Held::is_lent), "systems gave back what they held")?;
        Error::unless(self.doomed.is_empty(), "a despawn leaves no entity waiting")?;
        let typed = self.typed().map(|(_, state)| state);
        self.built_in().into_iter().chain(typed).try_for_each(|state| state.check_invariants(slots))?;
        for (number, set) in self.each_set() {
            let (mut alive, mut marked) = (true, true);
            set.each_member(&mut |entity| {
                alive &= slots.get(entity).is_some();
                marked &= self.masks.is_empty() || self.masks.get(entity) >> (number % MASK_BITS) & 1 == 1;
            });
            Error::unless(alive, "only live entities are in sets")?;
            Error::unless(marked, "an entity's mask has the bit of each set that it is in")?;
        }
        Ok(())
    }
}

// The methods for sets, and for despawns.
impl States {
    /// Exchanges the box of a set with `lent`, to lend the set or to take it back.
    #[inline]
    pub(crate) fn swap_set<S: State>(&mut self, lent: &mut Option<Box<dyn State>>) {
        if let Some(at) = self.ids.get(S::key()) {
            let held = &mut self.list[at];
            held.had_members = held.state.as_ref().is_some_and(|set| !set.is_empty());
            core::mem::swap(&mut held.state, lent);
        }
    }

    /// A set, made empty if there was none, the way to admit entities to it, and its type's channels if that reports.
    #[inline(always)]
    pub(crate) fn set_mut<'a, S: State + Default>(&'a mut self, storage: &'a Storage) -> OpenSet<'a, S> {
        let at = self.position::<S>();
        self.set_at((at, S::key()), storage)
    }

    /// The same, for the set of this id.
    #[cfg(feature = "serde")]
    pub(crate) fn set_mut_as<'a, S: State + Default>(
        &'a mut self,
        id: &StateId,
        storage: &'a Storage,
    ) -> OpenSet<'a, S> {
        let at = self.position_of::<S>(id);
        self.set_at((at, id.key), storage)
    }

    #[inline(always)]
    fn set_at<'a, S: State>(&'a mut self, (at, key): (usize, u64), storage: &'a Storage) -> OpenSet<'a, S> {
        if !self.masks.covers(storage.slots()) {
            expect_room(self.fit_sets(storage));
        }
        let (held, sinks) = match self.reports.may_cover(key_bit(key)) {
            true => beside_sinks((&mut self.list, &self.ids, &self.reports), at),
            false => (&mut self.list[at], None),
        };
        let marker = self.masks.marker(held.set_number, storage);
        (held.typed_mut(), marker, sinks)
    }

    /// Makes the room that the sets need for the entity table's capacity.
    #[cold]
    fn fit_sets(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        for &at in &self.sets {
            self.masks.cover(storage.slots())?;
            self.list[at].state.iter_mut().try_for_each(|set| set.fit(storage))?;
        }
        self.fit_doomed()
    }

    /// The way to admit entities to a set that is lent. No slot may have been added since `set_mut` was called.
    #[inline]
    pub(crate) fn marker<'a>(&'a self, key: u64, storage: &'a Storage) -> Option<Marker<'a>> {
        Some(self.masks.marker(self.list[self.ids.get(key)?].set_number, storage))
    }

    /// Each set that is not lent, with its number.
    fn each_set(&self) -> impl Iterator<Item = (usize, &dyn State)> {
        let sets = self.sets.iter().enumerate();
        sets.filter_map(|(number, &at)| Some((number, self.list[at].state.as_deref()?)))
    }

    /// Forgets an entity that has no children, is in no set and is being despawned. Returns the pool that it was in.
    #[inline]
    pub(crate) fn remove_records(&mut self, entity: Entity) -> Option<&mut PoolEntry> {
        self.hierarchy.detach(entity);
        self.lifetimes.remove(entity);
        self.pools.leave(entity)
    }

    /// Does what `remove_records` does if the entity can be despawned in bulk, and says whether it can: it is in no
    /// set, has no children, and has no components that a pool reuses.
    #[inline(always)]
    pub(crate) fn remove_in_bulk(&mut self, entity: Entity) -> bool {
        let can = !self.may_be_in_a_set(entity)
            && self.hierarchy.first_child(entity).is_none()
            && !self.pools.recycles(entity);
        if can {
            self.remove_records(entity);
        }
        can
    }

    /// `false` only if the entity is in no set.
    #[inline]
    pub(crate) fn may_be_in_a_set(&self, entity: Entity) -> bool {
        self.masks.get(entity) != 0
    }

    /// Removes a live entity that may be in a set from all of them, even if a value's `Drop` panics. The
    /// entities that must follow it join `doomed` in slot order, since the order of the sets is not game state.
    pub(crate) fn leave_sets(&mut self, live: Entity) {
        let (mut mask, waiting) = (self.masks.take(live), self.doomed.len());
        let bits = core::iter::from_fn(|| {
            let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some(bit)
        });
        visit_all(bits.flat_map(|bit| self.sets.iter().skip(bit).step_by(MASK_BITS)), |&at| {
            self.list[at].state.as_mut().expect("no system is running").forget(live, &mut self.doomed);
        });
        self.doomed[waiting..].sort_unstable();
    }

    /// Appends the entities that `leave_sets` would doom, in the same order.
    pub(crate) fn add_doomed_by(&self, entity: Entity, doomed: &mut Vec<Entity>) {
        let known = doomed.len();
        if self.masks.is_empty() || self.may_be_in_a_set(entity) {
            self.each_set()
                .for_each(|(_, set)| set.each_doomed_by(entity, &mut |source| doomed.push(source)));
        }
        doomed[known..].sort_unstable();
    }

    /// Makes room for the longest queue that a despawn can have while no set grows.
    pub(crate) fn fit_doomed(&mut self) -> Result<(), TryReserveError> {
        let most = self.each_set().map(|(_, set)| set.most_doomed()).sum();
        reserve_total(&mut self.doomed, most)
    }

    /// Empties all that refers to entities, for a world that has lost them all.
    #[cfg(feature = "serde")]
    pub(crate) fn forget_entities(&mut self) {
        self.built_in_mut().into_iter().for_each(State::clear);
        visit_all(self.typed_mut().filter(|(_, state)| state.is_set()), |(_, set)| set.clear());
    }
}

/// What [`States::set_mut`] gives.
pub(crate) type OpenSet<'a, S> = (&'a mut S, Marker<'a>, Option<Sinks<'a>>);

/// The set at this position, with its type's channels if that reports.
#[cold]
#[inline(never)]
fn beside_sinks<'a>(
    (list, ids, reports): (&'a mut [Held], &IdMap, &Reports),
    at: usize,
) -> (&'a mut Held, Option<Sinks<'a>>) {
    match reports.find(list[at].id.key).map(|report| report.channels.map(|key| ids.get(key))) {
        Some([Some(added), Some(removed)]) => {
            let [set, added, removed] =
                list.get_disjoint_mut([at, added, removed]).expect("the three differ");
            (set, Some(Sinks::new([added, removed].map(Held::state_mut))))
        }
        _ => (&mut list[at], None),
    }
}

// The methods for the types that report their lifecycle.
impl States {
    /// The channels of the component or the set that has this key, if it reports.
    pub(crate) fn sinks(&mut self, key: u64) -> Option<Sinks<'_>> {
        let [added, removed] = self.reports.find(key)?.channels.map(|key| self.ids.get(key));
        Some(Sinks::new(self.list.get_disjoint_mut([added?, removed?]).ok()?.map(Held::state_mut)))
    }

    /// Lends the stages of a set's channels, if its type reports, or takes them back.
    #[inline]
    pub(crate) fn swap_stages<S: State>(&mut self, lent: &mut [Option<Box<dyn State>>; 2]) {
        if let Some(report) = self.reports.find(S::key()) {
            let set = usize::from(report.sets[1] == S::key());
            for (key, lent) in report.channels.into_iter().zip(lent) {
                let channel = self.ids.get(key).and_then(|at| self.list[at].state.as_mut());
                channel.into_iter().for_each(|channel| channel.swap_stage(set, lent));
            }
        }
    }

    /// Visits each value that an entity has a part in, in the set of this key, if that reports.
    pub(crate) fn report_in_set(&mut self, key: u64, entity: Entity, report: ReportValue<'_>) {
        if let Some(at) = self.ids.get(key)
            && let (set, Some(mut sinks)) = beside_sinks((&mut self.list, &self.ids, &self.reports), at)
        {
            set.state_mut().each_value_of(entity, &mut |ends, value| report(&mut sinks, ends, value));
        }
    }

    /// The same for all sets.
    pub(crate) fn report_in_sets(&mut self, entity: Entity, report: ReportValue<'_>) {
        for at in 0..if self.may_be_in_a_set(entity) { self.reports.list.len() } else { 0 } {
            for key in self.reports.list[at].sets {
                if self.may_have(key) {
                    self.report_in_set(key, entity, report);
                }
            }
        }
    }
}

type ReportValue<'a> = &'a mut dyn FnMut(&mut Sinks<'_>, Ends, &dyn Any);

impl SparseSets for States {
    #[inline]
    fn may_have(&self, key: u64) -> bool {
        self.set_bits & key_bit(key) != 0
    }

    #[inline]
    fn find(&self, key: u64) -> Option<&dyn Any> {
        Some(self.by_key(key)?)
    }

    fn has_members(&self, key: u64) -> bool {
        let held = self.ids.get(key).map(|at| &self.list[at]);
        held.is_some_and(|held| held.state.as_ref().map_or(held.had_members, |set| !set.is_empty()))
    }

    fn has_members_of(&self, type_name: &str) -> bool {
        let mut sparse = self.each_set().filter(|(_, set)| set.memory_kind() == MemoryKind::Sparse);
        sparse.any(|(_, set)| set.type_name() == type_name && !set.is_empty())
    }
}

/// A typed set gets its room only from `fit`, and otherwise grows as it must. Pools promise more.
impl FollowsSlots for States {
    fn follow_slots(&mut self, slots: usize) {
        self.pools.members.follow_slots(slots);
        self.hierarchy.families.follow_slots(slots);
        self.lifetimes.deadlines.follow_slots(slots);
    }

    #[inline]
    fn may_report(&self, key_bits: u64) -> bool {
        self.reports.may_cover(key_bits)
    }

    fn report_added(&mut self, key: u64, entities: &[Entity]) {
        if let Some(mut sinks) = self.sinks(key) {
            entities.iter().for_each(|&entity| sinks.added((entity, None)));
        }
    }
}

impl Held {
    fn is_lent(&self) -> bool {
        #[cfg(feature = "serde")]
        if self.hidden.is_some() {
            return false;
        }
        self.state.is_none()
    }

    fn state_mut(&mut self) -> &mut dyn State {
        self.state.as_deref_mut().expect("no system is running")
    }

    #[inline]
    fn typed_mut<S: State>(&mut self) -> &mut S {
        let state = self.state.as_deref_mut().and_then(|state| (state as &mut dyn Any).downcast_mut());
        state.expect("no system is running")
    }
}

impl fmt::Debug for States {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.typed().map(|(_, state)| state.type_name())).finish()
    }
}
