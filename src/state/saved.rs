//! [`Saved`]: what snapshots need from each kind of state.
//!
//! A world does not know that a type has `Clone` and serde. The schema does, so it holds a `Saved` for each state that
//! it declares. Each method is given the world's `States`, and finds its own state among them.

use super::difference::Difference;
use super::kind::{Ends, State, StateId};
use super::masks::Marker;
use super::registry::States;
use super::section::{Chosen, Loaded, SavedKind, Section};
use super::set_up::SetUp;
use super::spelling::DeltaSpelling;
use super::views::{ValueList, View, ViewMut};
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{Copier, Hashed};
use crate::tables::{Component, Stacks, Storage, Store};
use crate::value::{Fault, Limits, SectionReader, Sections, Summer, Tag, ValueWriter};
use alloc::{boxed::Box, string::String, sync::Arc, vec::Vec};
use core::{any::Any, marker::PhantomData};

/// A kind implements this for [`Ops`] of its state.
///
/// Every kind needs `restore`, `capture`, `write` and `install`. One whose view is a value also needs `exchange`,
/// unless it has its own `spelling`. A set needs `view`, `view_mut`, `values`, `list` and `put`.
pub(crate) trait Saved: Send + Sync {
    /// Shows the state. One that the world lacks is shown as empty.
    fn view<'a>(&self, _: &'a States) -> View<'a> {
        View::Value
    }

    fn view_mut<'a>(&self, _: &'a mut States, _: &'a Storage) -> ViewMut<'a> {
        ViewMut::Value
    }

    /// The values that the game can reach in it, by their positions in the view.
    fn values<'a>(&self, _: &'a States) -> Option<&'a dyn ValueList> {
        None
    }

    /// A second list of those values, if it is one whose stamps let pages be skipped. Only the audit asks for it.
    fn paged_values<'a>(&self, _: &'a States) -> Option<&'a dyn ValueList> {
        None
    }

    // Set-up.

    /// What is data of its set-up.
    fn set_up(&self, _: &States) -> SetUp {
        SetUp::default()
    }

    /// Replaces its set-up with another world's, as far as that can be done without the game's code.
    fn take_set_up(&self, _: SetUp, _: &mut States) {}

    /// The method of `World` that the game must call before the state can have this set-up, if there is one.
    fn missing_call(&self, _: SetUp, _: &States) -> Option<&'static str> {
        None
    }

    // Checkpoints. `from` has the state, and `storage` belongs with `to` and has been copied already.

    /// Makes a world's state a copy of a checkpoint's.
    fn restore(&self, from: &States, to: &mut States, storage: &Storage);

    /// Gives the parts of a checkpoint's state to a [`Copier`], with their sources in a world if there is one. The copy
    /// gets that world's set-up, and at least its room.
    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>);

    /// Checks a checkpoint's state against the set-up of the world that is to get it.
    fn check_restore(&self, _from: &States, _to: &States) -> Result<(), Error> {
        Ok(())
    }

    // Saves and scenes.

    /// Writes the state, which the world has: first what its [`Section`] holds, and then the game's values.
    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault>;

    /// Whether a save must hold it although it is empty, lest a load make it [start late](State::start_late).
    fn is_awaiting(&self, _: &States) -> bool {
        false
    }

    /// What some entities have in it, for a scene. It writes their values, in time that follows their number.
    fn list(
        &self,
        _: &States,
        _: Chosen<'_>,
        _values: &mut ValueWriter<'_>,
    ) -> Result<Box<dyn Section>, Fault> {
        unreachable!("a scene has only what belongs to entities")
    }

    /// Checks what a save holds against the limits, and against the world's set-up.
    fn check(&self, _: &Loaded<'_>, _: &States, _: &Limits) -> Result<(), Error> {
        Ok(())
    }

    /// Prepares the state for a load. `is_saved` says whether `install` will follow.
    fn vacate(&self, state: &mut dyn State, _is_saved: bool) {
        state.clear();
    }

    /// Adds what a save holds, whose entities `storage` has already.
    fn install(&self, loaded: Loaded<'_>, to: &mut States, storage: &Storage);

    // Digests.

    /// Its hash. By default it is that of its payload, which takes time for all that it holds.
    fn digest<'f>(&'f self, states: &mut Hashed<'_, States>, summer: &mut Summer<'f>) -> Result<u64, Fault> {
        self.hash_section(states, summer)
    }

    fn hash_section(&self, states: &States, summer: &mut Summer<'_>) -> Result<u64, Fault> {
        summer.hasher.hash(|hasher| self.write(states, &mut |_, payload| hasher.put_payload(payload)))
    }

    /// Exchanges the hashes that `digest` keeps in two worlds.
    fn swap_sums(&self, _: [&mut States; 2]) {}

    // Deltas.

    /// Exchanges what two worlds hold in a state whose view is a value, and leaves each its set-up.
    fn exchange(&self, _: [&mut States; 2]) {
        unreachable!("rows and pairs are edited where they are")
    }

    /// Its own part of a delta. That takes the place of a whole value, and comes before rows or pairs.
    fn spelling(&self) -> Option<&dyn DeltaSpelling> {
        None
    }

    // Budgets, and access by name.

    /// The most items that it has held, if a budget covers it.
    fn peak(&self, state: &dyn State) -> Option<usize> {
        Some(state.usage().peak)
    }

    /// Makes room for this many items. The caller then fits the world.
    fn reserve(&self, _: &mut States, _items: u64) -> Result<(), Error> {
        Ok(())
    }

    /// Takes the value in an `Option` of its codec's type, for its owner or else for the world.
    fn put(&self, _value: &mut dyn Any, _: Owner<'_>, _: &mut States, _: &Limits) -> Result<(), Error> {
        unreachable!("only a resource and a set are given single values")
    }
}

/// The live entity or the edge that is to get a value, with its world's storage.
pub(crate) type Owner<'a> = Option<(Ends, &'a Storage)>;

/// The `Option` that is given to [`Saved::put`].
pub(super) fn incoming<T: 'static>(value: &mut dyn Any) -> &mut Option<T> {
    value.downcast_mut().expect("a state is given its own type")
}

/// Finds one state of type `S` in any world.
pub(crate) struct Ops<S> {
    pub(super) id: StateId,
    state: PhantomData<fn() -> S>,
}

impl<S: State + Default> Ops<S> {
    pub(crate) fn new(id: StateId) -> Self {
        Self { id, state: PhantomData }
    }

    pub(super) fn find<'a>(&self, states: &'a States) -> Option<&'a S> {
        (states.by_key(self.id.key)? as &dyn Any).downcast_ref()
    }

    pub(super) fn find_mut<'a>(&self, states: &'a mut States) -> Option<&'a mut S> {
        (states.by_key_mut(self.id.key)? as &mut dyn Any).downcast_mut()
    }

    /// The state of a world that is known to have it.
    pub(super) fn of<'a>(&self, states: &'a States) -> &'a S {
        self.find(states).expect("the caller has met it")
    }

    /// The state, made empty if there was none.
    pub(super) fn make<'a>(&self, states: &'a mut States) -> &'a mut S {
        states.make_as(&self.id)
    }

    /// A checkpoint's state, and its source if there is a world.
    pub(super) fn pair<'a>(
        &self,
        from: Option<&'a States>,
        to: &'a mut States,
    ) -> (Option<&'a S>, &'a mut S) {
        (from.map(|from| self.of(from)), self.make(to))
    }

    /// The same as `make` for a set, with the way to admit entities to it. Nothing that is done to it is reported.
    pub(super) fn open<'a>(&self, states: &'a mut States, storage: &'a Storage) -> (&'a mut S, Marker<'a>) {
        let (set, marker, _) = states.set_mut_as(&self.id, storage);
        (set, marker)
    }

    /// The state in each of two worlds, if both have it.
    pub(super) fn in_both<'a>(&self, [a, b]: [&'a mut States; 2]) -> Option<(&'a mut S, &'a mut S)> {
        self.find_mut(a).zip(self.find_mut(b))
    }
}

/// What a schema holds for one typed state.
#[derive(Clone)]
pub(crate) struct Declaration {
    pub(crate) key: u64,
    pub(crate) typed_kind: &'static TypedKind,
    /// Gives the store to which a delta decodes its values.
    pub(crate) stack: fn(&mut Stacks) -> &mut dyn Store,
    pub(crate) saved: Arc<dyn Saved>,
}

impl Declaration {
    /// For a state of type `S` whose values are read as `T`s.
    pub(crate) fn of<T: Component, S: State + Default>(typed_kind: &'static TypedKind, id: StateId) -> Self
    where
        Ops<S>: Saved,
    {
        Self::new::<T>(typed_kind, id.key, Ops::<S>::new(id))
    }

    pub(super) fn new<T: Component>(
        typed_kind: &'static TypedKind,
        key: u64,
        saved: impl Saved + 'static,
    ) -> Self {
        Self { key, typed_kind, stack: Stacks::of::<T>, saved: Arc::new(saved) }
    }
}

/// What is known of a typed kind without any of the game's types. `TYPED_KINDS` lists them.
pub(crate) struct TypedKind {
    /// The kind that a manifest gives its types. Kinds with other tags can share one.
    pub(crate) declared_as: SavedKind,
    /// What a message calls one of them.
    pub(crate) noun: &'static str,
    pub(crate) advice: Advice,
    /// Whether its states are [sets](State::is_set), so that scenes have them and merges add them.
    pub(crate) is_set: bool,
    /// The tags of its sections, each with the feature that a reader of it needs.
    pub(crate) tags: &'static [(Tag, Option<&'static str>)],
    /// Reads what comes before the values in a section that has this tag, for the type of this name.
    pub(crate) read: fn(Tag, &str, &mut SectionReader<'_>) -> Result<Box<dyn Section>, Error>,
    /// Declares a state for a type that has no Rust code.
    pub(crate) run_time: fn(&'static Self, StateId) -> Declaration,
    /// What a diff says of the type of this name: for one entity, or else for the state as a whole.
    pub(crate) difference: fn(String, Option<Entity>) -> Difference,
}

/// The ends of the messages for a type that is used as if it were of another kind. Each is empty where the start of
/// its message says enough.
pub(crate) struct Advice {
    /// For a call by name that does not take this kind.
    pub(crate) by_name: &'static str,
    /// For a call that takes a run-time type of another kind.
    pub(crate) at_run_time: &'static str,
    /// For its name in the wrong part of a text.
    pub(crate) in_text: &'static str,
    /// For a value that a bundle has put in a table. Only a set has it, since any other type may be a component too.
    pub(crate) in_table: &'static str,
}

impl Advice {
    pub(crate) const NONE: Self = Self { by_name: "", at_run_time: "", in_text: "", in_table: "" };
}

impl PartialEq for TypedKind {
    fn eq(&self, other: &Self) -> bool {
        self.tags[0].0 == other.tags[0].0
    }
}

/// The same for a kind that every world has, and that holds none of the game's types. `BUILT_IN` lists them.
pub(crate) struct BuiltIn {
    pub(crate) saved: &'static dyn Saved,
    /// Reads all its sections from a file.
    pub(crate) read: fn(&mut SectionReader<'_>) -> Result<Box<dyn Section>, Error>,
    /// Lists how it differs between two worlds. That may include entities which only one of them has.
    pub(crate) diff: fn([&States; 2]) -> Vec<Difference>,
}
