//! Globals: values of which a world has one per type, such as a resource or an event channel.

use super::entity_table::EntityTable;
use super::id_map::{IdMap, type_key};
use super::membership::{EntitySet, MASK_BITS, Marker, Masks};
use super::state::Storage;
use crate::error::Error;
use crate::handle::Entity;
use crate::support::reserve::{BufferUsage, expect_room, heap_bytes, reserve_total};
use crate::support::stamps::{EachStamps, Stamps};
use crate::support::unwind::visit_all;
use alloc::{boxed::Box, collections::TryReserveError, sync::Arc, vec::Vec};
use core::{any::Any, fmt};

/// What a global holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Resource,
    Events,
    Changes,
    Sparse,
    Relation,
}

/// A global stays once it is made, so that emptying and refilling it does not allocate. An empty
/// global and a missing one are the same game state.
pub trait Global: Any + Send + Sync {
    fn kind(&self) -> GlobalKind;

    /// The Rust name of the user's type.
    fn type_name(&self) -> &'static str;

    fn is_empty(&self) -> bool;

    /// Whether it is empty although it is in use, so that it must not [start late](Self::start_late).
    #[cfg(feature = "serde")]
    fn is_awaiting(&self) -> bool {
        false
    }

    /// Whether its value has been taken out by `World::resource_scope`, and will come back.
    fn is_in_scope(&self) -> bool {
        false
    }

    fn clear(&mut self);

    /// Empties it at the game's wish. Unlike `clear`, this also holds for a value that is in a scope.
    fn remove(&mut self) {
        self.clear();
    }

    /// Does the global's part of `World::tick`.
    fn tick(&mut self, _: &Storage) {}

    /// Takes what exists for old, in a world that has had this many ticks without the global's set-up. It is empty.
    fn start_late(&mut self, _: &Storage, _ticks: u64) {}

    /// Makes the room that it needs when the tables are as full as they can get without allocating.
    fn fit(&mut self, _: &Storage) -> Result<(), TryReserveError> {
        Ok(())
    }

    fn shrink_to_fit(&mut self) {}

    /// Its figures. The bytes leave out the global itself.
    fn usage(&self) -> BufferUsage;

    fn reset_usage(&mut self);

    fn each_stamps(&mut self, _: EachStamps<'_>) {}

    /// The global as a set, if it holds values for entities.
    fn as_set(&self) -> Option<&dyn EntitySet> {
        None
    }

    fn as_set_mut(&mut self) -> Option<&mut dyn EntitySet> {
        None
    }
}

/// Which global is meant. Those of run-time types share a Rust type, so that cannot tell.
#[derive(Clone)]
pub(crate) struct GlobalId {
    pub(crate) key: u64,
    pub(crate) run_time_name: Option<Arc<str>>,
}

impl GlobalId {
    #[inline(always)]
    pub(crate) fn of<C: Global>() -> Self {
        Self { key: type_key::<C>(), run_time_name: None }
    }
}

struct Entry {
    id: GlobalId,
    /// For a set, how many sets were made before it.
    set_number: usize,
    /// `None` while a running system holds it.
    global: Option<Box<dyn Global>>,
    /// For a set that is lent, whether it had members then.
    had_members: bool,
}

/// The globals by type.
#[derive(Default)]
pub struct Globals {
    ids: IdMap,
    list: Vec<Entry>,
    /// The position of each set, by its number.
    sets: Vec<usize>,
    /// The bit of each set's key, by which a query rules out at once that a type is sparse.
    set_bits: u64,
    masks: Masks,
    /// The queue of the entities that a despawn in progress takes along. It is empty at other times.
    pub(crate) doomed: Vec<Entity>,
    /// Whether the world has been told to track writes, so that new globals get stamps.
    pub(crate) tracks_writes: bool,
}

impl Globals {
    #[inline]
    pub(crate) fn by_key(&self, key: u64) -> Option<&dyn Global> {
        self.list[self.ids.get(key)?].global.as_deref()
    }

    #[cfg(feature = "serde")]
    pub(crate) fn by_key_mut(&mut self, key: u64) -> Option<&mut dyn Global> {
        self.list[self.ids.get(key)?].global.as_deref_mut()
    }

    #[inline]
    pub(crate) fn get<C: Global>(&self) -> Option<&C> {
        (self.by_key(type_key::<C>())? as &dyn Any).downcast_ref()
    }

    #[inline]
    pub(crate) fn get_mut<C: Global>(&mut self) -> Option<&mut C> {
        (self.entry::<C>()?.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    /// The place of `C`'s box, for lending it to a system.
    #[inline]
    pub(crate) fn entry<C: Global>(&mut self) -> Option<&mut Option<Box<dyn Global>>> {
        Some(&mut self.list[self.ids.get(type_key::<C>())?].global)
    }

    /// The position of a global, which is made empty if there was none.
    #[inline(always)]
    fn position<C: Global + Default>(&mut self) -> usize {
        self.ids.get(type_key::<C>()).unwrap_or_else(|| self.add(GlobalId::of::<C>(), Box::new(C::default())))
    }

    #[cfg(feature = "serde")]
    fn position_of<C: Global + Default>(&mut self, id: &GlobalId) -> usize {
        self.ids.get(id.key).unwrap_or_else(|| self.add(id.clone(), Box::new(C::default())))
    }

    /// Does what `make` does, for the global of this id.
    #[cfg(feature = "serde")]
    pub(crate) fn make_as<C: Global + Default>(&mut self, id: &GlobalId) -> &mut C {
        let at = self.position_of::<C>(id);
        self.list[at].typed_mut()
    }

    /// The name of the global of this key, if its type has no Rust name.
    pub(crate) fn run_time_name(&self, key: u64) -> Option<&str> {
        self.list[self.ids.get(key)?].id.run_time_name.as_deref()
    }

    #[cold]
    fn add(&mut self, id: GlobalId, mut global: Box<dyn Global>) -> usize {
        if self.tracks_writes {
            global.each_stamps(&mut Stamps::start);
        }
        let (at, set_number) = (self.list.len(), self.sets.len());
        if global.as_set().is_some() {
            self.sets.push(at);
            self.set_bits |= bit_of(id.key);
        }
        self.ids.set(id.key, at);
        self.list.push(Entry { id, set_number, global: Some(global), had_members: false });
        at
    }

    /// The global, made empty if there was none.
    #[inline]
    pub(crate) fn make<C: Global + Default>(&mut self) -> &mut C {
        let at = self.position::<C>();
        self.list[at].typed_mut()
    }

    /// Drops the globals of run-time types whose keys are not `known`, which must be empty, and says whether there
    /// were any.
    #[cfg(feature = "serde")]
    pub(crate) fn drop_run_time_types(&mut self, known: impl Fn(u64) -> bool, storage: &Storage) -> bool {
        let is_wanted = |entry: &Entry| entry.id.run_time_name.is_none() || known(entry.id.key);
        if self.list.iter().all(is_wanted) {
            return false;
        }
        let fresh = Self { tracks_writes: self.tracks_writes, ..Self::default() };
        for Entry { id, global, .. } in core::mem::replace(self, fresh).list.into_iter().filter(is_wanted) {
            self.add(id, global.expect("no system is running"));
        }
        // The sets have new numbers, and so new bits in the masks.
        expect_room(self.fit_sets(storage));
        for (number, set) in self.each_set() {
            set.each_member(&mut |entity| self.masks.marker(number, storage).mark(entity));
        }
        true
    }

    /// Each global with the key of its own type.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u64, &dyn Global)> {
        self.list.iter().filter_map(|entry| Some((entry.id.key, entry.global.as_deref()?)))
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (u64, &mut dyn Global)> {
        self.list.iter_mut().filter_map(|entry| Some((entry.id.key, entry.global.as_deref_mut()?)))
    }

    /// Makes the room that each global needs for the storage's capacity.
    pub(crate) fn fit(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        self.fit_sets(storage)?;
        self.iter_mut()
            .filter(|(_, global)| global.as_set().is_none())
            .try_for_each(|(_, it)| it.fit(storage))
    }

    pub(crate) fn shrink_to_fit(&mut self, slots: &EntityTable) {
        self.iter_mut().for_each(|(_, global)| global.shrink_to_fit());
        self.masks.shrink_to(slots);
        self.doomed = Vec::new();
    }

    /// The size of the list of globals, and of what the sets share.
    pub(crate) fn own_bytes(&self) -> usize {
        let sets = heap_bytes(&self.sets) + self.masks.bytes() + heap_bytes(&self.doomed);
        self.ids.bytes() + heap_bytes(&self.list) + sets
    }

    pub(crate) fn check_invariants(&self, slots: &EntityTable) -> Result<(), Error> {
        Error::unless(self.list.iter().all(|it| it.global.is_some()), "systems gave back what they held")?;
        Error::unless(self.doomed.is_empty(), "a despawn leaves no entity waiting")?;
        for (number, set) in self.each_set() {
            set.check_invariants()?;
            let (mut alive, mut marked) = (true, true);
            set.each_member(&mut |entity| {
                alive &= slots.get(entity).is_some();
                marked &= self.masks.is_empty() || self.masks.get(entity) >> (number % MASK_BITS) & 1 == 1;
            });
            Error::unless(alive, "only live entities have sparse components and edges")?;
            Error::unless(marked, "an entity's mask has the bit of each set that it is in")?;
        }
        Ok(())
    }
}

#[inline(always)]
fn bit_of(key: u64) -> u64 {
    1 << (key >> 58)
}

// The methods for the globals that are sets.
impl Globals {
    /// `false` only if there is no set of this key.
    #[inline(always)]
    pub(crate) fn may_have_set(&self, key: u64) -> bool {
        self.set_bits & bit_of(key) != 0
    }

    /// Whether the set of this key holds anything, or did when it was lent.
    pub(crate) fn set_has_members(&self, key: u64) -> bool {
        let entry = self.ids.get(key).map(|at| &self.list[at]);
        entry.is_some_and(|entry| entry.global.as_ref().map_or(entry.had_members, |set| !set.is_empty()))
    }

    /// Exchanges the box of a set with `lent`, to lend the set or to take it back.
    #[inline]
    pub(crate) fn swap_set<C: Global>(&mut self, lent: &mut Option<Box<dyn Global>>) {
        if let Some(at) = self.ids.get(type_key::<C>()) {
            let entry = &mut self.list[at];
            entry.had_members = entry.global.as_ref().is_some_and(|set| !set.is_empty());
            core::mem::swap(&mut entry.global, lent);
        }
    }

    /// A set, made empty if there was none, and the way to admit entities to it.
    #[inline(always)]
    pub(crate) fn set_mut<'a, C: Global + Default>(
        &'a mut self,
        storage: &'a Storage,
    ) -> (&'a mut C, Marker<'a>) {
        let at = self.position::<C>();
        self.set_at(at, storage)
    }

    /// The same, for the set of this id.
    #[cfg(feature = "serde")]
    pub(crate) fn set_mut_as<'a, C: Global + Default>(
        &'a mut self,
        id: &GlobalId,
        storage: &'a Storage,
    ) -> (&'a mut C, Marker<'a>) {
        let at = self.position_of::<C>(id);
        self.set_at(at, storage)
    }

    #[inline(always)]
    fn set_at<'a, C: Global>(&'a mut self, at: usize, storage: &'a Storage) -> (&'a mut C, Marker<'a>) {
        if !self.masks.covers(storage.slots()) {
            expect_room(self.fit_sets(storage));
        }
        let entry = &mut self.list[at];
        let marker = self.masks.marker(entry.set_number, storage);
        (entry.typed_mut(), marker)
    }

    /// Makes the room that the sets need for the entity table's capacity.
    #[cold]
    fn fit_sets(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        for &at in &self.sets {
            self.masks.cover(storage.slots())?;
            self.list[at].global.iter_mut().try_for_each(|set| set.fit(storage))?;
        }
        self.fit_doomed()
    }

    /// The way to admit entities to a set that is lent. No slot may have been added since `set_mut` was called.
    #[inline]
    pub(crate) fn marker<'a, C: Global>(&'a self, storage: &'a Storage) -> Option<Marker<'a>> {
        Some(self.masks.marker(self.list[self.ids.get(type_key::<C>())?].set_number, storage))
    }

    /// Each set that is not lent, with its number.
    fn each_set(&self) -> impl Iterator<Item = (usize, &dyn EntitySet)> {
        let sets = self.sets.iter().enumerate();
        sets.filter_map(|(number, &at)| Some((number, self.list[at].global.as_ref()?.as_set()?)))
    }

    /// `false` only if the entity is in no set.
    #[inline(always)]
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
            let set = self.list[at].global.as_mut().and_then(|global| global.as_set_mut());
            set.expect("no system is running").forget(live, &mut self.doomed);
        });
        self.doomed[waiting..].sort_unstable();
    }

    /// Makes room for the longest queue that a despawn can have while no set grows.
    pub(crate) fn fit_doomed(&mut self) -> Result<(), TryReserveError> {
        let most = self.each_set().map(|(_, set)| set.most_doomed()).sum();
        reserve_total(&mut self.doomed, most)
    }

    /// Empties every set, for a world that has lost all its entities.
    #[cfg(feature = "serde")]
    pub(crate) fn clear_sets(&mut self) {
        visit_all(self.iter_mut().filter(|(_, global)| global.as_set().is_some()), |(_, set)| set.clear());
    }
}

impl Entry {
    #[inline(always)]
    fn typed_mut<C: Global>(&mut self) -> &mut C {
        let global = self.global.as_deref_mut().and_then(|global| (global as &mut dyn Any).downcast_mut());
        global.expect("no system is running")
    }
}

impl fmt::Debug for Globals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|(_, global)| global.type_name())).finish()
    }
}
