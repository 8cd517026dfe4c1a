//! What snapshots can do to a global whose type only the schema knows.

use super::codec::{Fault, Fingerprint, Output};
use super::coder::Item;
use super::column::Values;
use super::editing::Editing;
use super::limits::Limits;
use super::manifest::{GlobalHeader, Section};
use super::summer::Summer;
use crate::error::Error;
use crate::handle::Entity;
use crate::storage::{Global, GlobalId, Globals, Stacks, Storage, Store};
use crate::support::stamps::{Allowance, Stamps};
use alloc::{collections::BTreeSet, vec::Vec};
use core::{any::Any, marker::PhantomData, ops::Range};

/// The operations on the global of one schema entry. `from` always has that global's type.
pub(crate) trait GlobalOps: Send + Sync {
    /// The key of the global's type.
    fn key(&self) -> u64;

    /// The section that holds the global.
    fn section(&self, _from: &dyn Global) -> Section {
        Section::Resource
    }

    /// Writes the header and the values of a global that is not empty.
    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault>;

    /// What a digest has for a global that is not empty.
    fn digest(&self, global: &mut dyn Global, summer: &mut Summer) -> Result<u64, Fault> {
        self.encode(global, &mut summer.hasher).map(|()| summer.hasher.take_hash())
    }

    /// The stamps and the length of its list of values, if the game can reach those through a shared reference.
    fn audited_rows<'a>(&self, _from: &'a dyn Global) -> Option<(&'a Stamps, usize)> {
        None
    }

    /// The fingerprint of the first few of some rows of that list.
    fn fingerprint(&self, _from: &dyn Global, _rows: Range<usize>, _: Allowance) -> Fingerprint {
        Fingerprint::default()
    }

    /// Exchanges the hashes that `digest` keeps in two such globals.
    fn swap_sums(&self, _: &mut dyn Global, _: &mut dyn Global) {}

    /// Exchanges the values of two such globals, if those are transient.
    fn swap_transient(&self, _: &mut dyn Global, _: &mut dyn Global) {}

    /// The ways in which a delta reads and edits it.
    fn editing(&self) -> Editing<'_>;

    /// The store to which a delta decodes its values.
    fn stack<'a>(&self, stacks: &'a mut Stacks) -> &'a mut dyn Store;

    /// Checks a checkpoint's global against the set-up of the world that is to get it.
    fn check_restore(&self, _from: &dyn Global, _: &Globals) -> Result<(), Error> {
        Ok(())
    }

    /// Makes a world's global a copy of a checkpoint's. `storage` is the world's, and has been restored.
    fn restore(&self, from: &dyn Global, storage: &Storage, to: &mut Globals);

    /// Makes a checkpoint's global a copy of a world's, with at least the same capacity.
    fn capture(&self, from: &dyn Global, storage: &Storage, to: &mut Globals) {
        self.restore(from, storage, to);
    }

    /// Whether `install` has the set-up that it needs.
    fn accepts(&self, _: &Globals) -> bool {
        true
    }

    /// Checks what a save holds against the limits and the rules that depend on the world.
    fn check(&self, _: &GlobalHeader, _: &Values, _: &Globals, _: &Limits) -> Result<(), Error> {
        Ok(())
    }

    /// Prepares the global for a load. `is_saved` says whether `install` will follow.
    fn vacate(&self, global: &mut dyn Global, _is_saved: bool) {
        global.clear();
    }

    /// Fills the global from a save, whose entities `storage` already holds. A set adds to what it has.
    fn install(&self, header: GlobalHeader, values: Values, storage: &Storage, to: &mut Globals);

    /// The most items that it has held, if a budget covers it.
    fn peak(&self, from: &dyn Global) -> Option<usize> {
        Some(from.usage().peak)
    }

    /// Makes room for this many items. The caller then fits the world.
    fn reserve(&self, globals: &mut Globals, items: u64) -> Result<(), Error>;

    /// The value of a resource.
    fn item<'a>(&self, _from: &'a dyn Global) -> Option<&'a dyn Item> {
        None
    }

    /// Gives a resource the value in an `Option` of its codec's type. `accepts` must hold.
    fn put(&self, _value: &mut dyn Any, _: &mut Globals, _: &Limits) -> Result<(), Error> {
        unreachable!("only a saved resource is given a value")
    }

    fn as_set(&self) -> Option<&dyn SetOps> {
        None
    }
}

pub(super) fn typed<G: Global>(global: &dyn Global) -> &G {
    (global as &dyn Any).downcast_ref().expect("globals are found by their type")
}

pub(super) fn typed_mut<G: Global>(global: &mut dyn Global) -> &mut G {
    (global as &mut dyn Any).downcast_mut().expect("globals are found by their type")
}

/// The operations for a global of type `G` whose values are saved.
pub(crate) struct Saved<G> {
    pub(super) id: GlobalId,
    global: PhantomData<fn() -> G>,
}

impl<G> Saved<G> {
    pub(super) fn new(id: GlobalId) -> Self {
        Self { id, global: PhantomData }
    }
}

impl<G: Global + Default> Saved<G> {
    /// Its global among these, made empty if there was none.
    pub(super) fn make<'a>(&self, globals: &'a mut Globals) -> &'a mut G {
        globals.make_as(&self.id)
    }
}

/// The `Option` that a coder has read a value into.
pub(super) fn incoming<T: 'static>(value: &mut dyn Any) -> &mut Option<T> {
    value.downcast_mut().expect("a global is given its own type")
}

/// The entities of a scene.
#[derive(Clone, Copy)]
pub(crate) struct Chosen<'a> {
    pub(crate) entities: &'a BTreeSet<Entity>,
    /// Whether their links to other entities count too, as they do for a copy within one world.
    pub(crate) keeps_outside: bool,
}

impl Chosen<'_> {
    /// Whether a chosen entity's link to this one is kept.
    pub(crate) fn keeps_link_to(self, other: Entity) -> bool {
        self.keeps_outside || self.entities.contains(&other)
    }
}

/// The operations that only a set has. `from` always has that set's type.
pub(crate) trait SetOps {
    /// Lists what some entities have, and appends the values to `bytes`. Its time follows what is listed.
    fn list(&self, from: &dyn Global, chosen: Chosen<'_>, bytes: &mut Vec<u8>)
    -> Result<GlobalHeader, Fault>;

    /// Visits an entity's sparse value, or its edges with their two ends: the outgoing ones, and then the others.
    fn each_item<'a>(
        &self,
        from: &'a dyn Global,
        entity: Entity,
        visit: &mut dyn FnMut(Option<(Entity, Entity)>, &'a dyn Item),
    );

    /// Gives a live entity the sparse value in an `Option`.
    fn put(&self, _value: &mut dyn Any, _: Entity, _: &Storage, _: &mut Globals) {
        unreachable!("only a sparse set is given a value")
    }

    /// Appends the values that one entity has to `bytes`, and returns their number. For a relation, it also
    /// appends the entity's targets and then its sources to `neighbours`.
    fn describe(
        &self,
        from: &dyn Global,
        entity: Entity,
        neighbours: &mut Vec<Entity>,
        bytes: &mut Vec<u8>,
    ) -> Result<usize, Fault>;
}
