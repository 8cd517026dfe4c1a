//! One declared type: its name, version, codec and migrations.

use crate::error::Error;
use crate::state::{Declaration, Original, Saved, SavedKind, SetUp, States, TypedKind};
use crate::support::name::Quoted;
use crate::tables::{Codec, Component, CopyColumn, RawStore, Store, TableId, TypedStore, Values, type_key};
use crate::value::{Cause, Fault, FieldRules, Form, Plan};
use crate::world::World;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};
use core::any::Any;

/// The ends of the names of an entry's companions, in the order of its keys for them.
pub(super) const SUFFIXES: [&str; 3] = ["@added", "@removed", "@changes"];

/// What tells one of the game's functions from every other: the key of its type, and its address if it is a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Identity(u64, Option<usize>);

impl Identity {
    pub(super) fn of_key(key: u64) -> Self {
        Self(key, None)
    }

    /// A closure that captures something has none, since what it holds cannot be compared. `P` is the type of a
    /// pointer to such a function.
    pub(super) fn of<F: Any, P: Any + Copy>(function: &F, address: fn(P) -> usize) -> Option<Self> {
        let address = (function as &dyn Any).downcast_ref().copied().map(address);
        (size_of::<F>() == 0 || address.is_some()).then(|| Self(type_key::<F>(), address))
    }
}

/// A function of the game's.
pub(crate) struct Function<F: ?Sized> {
    identity: Option<Identity>,
    pub(crate) call: Arc<F>,
}

impl<F: ?Sized> Function<F> {
    pub(super) fn new(identity: Option<Identity>, call: Arc<F>) -> Self {
        Self { identity, call }
    }

    /// Whether the two are sure to do the same.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.call, &other.call) || self.identity.is_some() && self.identity == other.identity
    }
}

impl<F: ?Sized> Clone for Function<F> {
    fn clone(&self) -> Self {
        Self::new(self.identity, self.call.clone())
    }
}

/// Appends a new value to one of a store's columns.
pub(crate) type Make = dyn Fn(&mut dyn Store, TableId) + Send + Sync;

/// Where a type's values come from when a save is read.
#[derive(Clone)]
pub(crate) enum Content {
    Saved(Codec),
    Made(Function<Make>),
}

impl Content {
    pub(crate) fn made_by<T: Component>(make: Arc<impl Fn() -> T + Send + Sync + 'static>) -> Self {
        Self::Made(Function::new(
            Identity::of(&*make, |pointer: fn() -> T| pointer as usize),
            Arc::new(move |to, table| to.typed_mut().column_mut(table).push(make())),
        ))
    }
}

/// A step of the game's own from one version to the next, or to several components.
#[derive(Clone)]
pub(crate) struct Migration {
    pub(crate) codec: Codec,
    /// The key and the name of each type that it gives. Only a split can give other than one.
    pub(crate) outputs: Vec<(u64, &'static str)>,
    /// The codec of what it gives, if the next version is to read that by name.
    pub(crate) via: Option<Codec>,
    /// For a split, the size in memory of the components that it gives for one value.
    pub(crate) split_size: Option<usize>,
    /// Gives a column for each of the outputs.
    pub(crate) convert: Function<dyn Fn(Values) -> Result<Vec<Values>, Fault> + Send + Sync>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) kind: SavedKind,
    pub(crate) version: u32,
    pub(crate) key: u64,
    pub(crate) type_name: &'static str,
    /// The size of a value in memory.
    pub(crate) size: usize,
    /// Whether it is a Rust type with something to drop. Only such a type can hold an `Arc`.
    pub(crate) needs_drop: bool,
    /// An empty store of the type.
    pub(crate) model: Arc<dyn Store>,
    pub(crate) content: Content,
    /// By the version that they read.
    pub(crate) migrations: BTreeMap<u32, Migration>,
    /// The versions that the next one reads by name.
    pub(crate) by_name: BTreeSet<u32>,
    /// The paths of the fields that a migration by name may drop even where it looks like a rename.
    pub(crate) dropped_fields: Vec<String>,
    /// For a component.
    pub(crate) copy: Option<Arc<CopyColumn>>,
    /// What a world keeps of it beside the tables. For a component, that is its change record.
    pub(crate) state: Option<Declaration>,
    /// The keys of the states of its `@added`, `@removed` and `@changes`, as far as it has those companions.
    pub(super) companions: [Option<u64>; 3],
    /// For a Rust type that entities can have: clones a value for a prefab.
    pub(crate) original: Option<fn(&dyn Any) -> Box<dyn Original>>,
    pub(crate) is_pool_resource: bool,
    /// Whether it is a run-time type that is known only from a save.
    pub(crate) is_adopted: bool,
    /// For a run-time type that has the layout of a host.
    pub(crate) plan: Option<Arc<Plan>>,
    /// Makes the value of a resource for a save from before the game had it.
    pub(crate) fallback: Option<Arc<dyn Fn() -> Values + Send + Sync>>,
}

impl Entry {
    pub(crate) fn new<T: Component>(name: &str, kind: SavedKind, content: Content) -> Self {
        let model = Arc::new(TypedStore::<T>::single(Vec::new()));
        Self {
            needs_drop: core::mem::needs_drop::<T>(),
            ..Self::of_model(name, kind, size_of::<T>(), model, content)
        }
    }

    pub(super) fn of_model(
        name: &str,
        kind: SavedKind,
        size: usize,
        model: Arc<dyn Store>,
        content: Content,
    ) -> Self {
        let (key, type_name) = model.identity();
        Self {
            name: name.into(),
            kind,
            version: 1,
            key,
            type_name,
            size,
            needs_drop: false,
            model,
            content,
            migrations: BTreeMap::new(),
            by_name: BTreeSet::new(),
            dropped_fields: Vec::new(),
            copy: None,
            state: None,
            companions: [None; 3],
            original: None,
            is_pool_resource: false,
            is_adopted: false,
            plan: None,
            fallback: None,
        }
    }

    pub(crate) fn is_run_time(&self) -> bool {
        self.model.run_time_name().is_some()
    }

    /// Whether its values can change through a shared borrow: by a lock in a Rust type, or by a host's pointer.
    pub(crate) fn can_be_written_unseen(&self) -> bool {
        !self.is_run_time() || self.plan.is_some() && self.copy.is_some()
    }

    /// Describes how another entry of its name differs from it.
    pub(super) fn conflict_with(&self, other: &Self) -> String {
        let mut both = [self, other].map(|entry| {
            let Self { kind, version, type_name, .. } = entry;
            match entry.is_run_time() {
                true => {
                    let layout = entry.plan.as_ref().map(|plan| format!(", laid out in {} bytes", plan.size));
                    let (shape, layout) = (Quoted(entry.declared().3), layout.unwrap_or_default());
                    format!("the shape {shape} ({kind:?}, version {version}{layout})")
                }
                false => format!("`{type_name}` ({kind:?}, version {version})"),
            }
        });
        both.sort();
        if both[0] == both[1] && self.plan.is_some() {
            both[1] = "another layout of that size".into();
        }
        format!("the name `{}` is used for both {} and {}", self.name, both[0], both[1])
    }

    /// Takes in another declaration of the same type. If that one is the game's own, so is the set-up from now on.
    pub(super) fn claim(&mut self, other: &Self) {
        if self.is_adopted && !other.is_adopted {
            (self.is_adopted, self.state) = (false, other.state.clone());
        }
    }

    /// The keys that a world knows it by.
    pub(crate) fn keys(&self) -> impl Iterator<Item = u64> {
        self.copy.as_ref().map(|_| self.key).into_iter().chain(self.state.as_ref().map(|state| state.key))
    }

    /// Whether only old saves have it: it is a component that has been split, and no type has its name now.
    pub(crate) fn is_retired(&self) -> bool {
        self.copy.is_none() && self.state.is_none()
    }

    /// Its state's operations, if that holds anything in a world.
    #[inline]
    pub(crate) fn saved_in(&self, states: &States) -> Option<&dyn Saved> {
        let Declaration { key, saved, .. } = self.state.as_ref()?;
        states.by_key(*key).is_some_and(|state| !state.is_empty()).then_some(&**saved)
    }

    /// Whether a save of this world lists it.
    pub(crate) fn is_used_in(&self, World { storage, states, .. }: &World) -> bool {
        let (types, ranked) = (storage.types(), storage.tables().ranked().len());
        let store = || types.find(self.key).filter(|_| self.copy.is_some());
        self.saved_in(states).is_some()
            || store().and_then(|id| types[id].first_table()).is_some_and(|table| table.index() < ranked)
    }

    /// Gives its state the set-up of a save, a checkpoint or a delta, unless the world has its own.
    pub(crate) fn offer_set_up(&self, set_up: SetUp, states: &mut States) {
        if let Some(Declaration { key, saved, .. }) = &self.state
            && states.takes_set_up(*key, self.is_adopted)
        {
            saved.take_set_up(set_up, states);
        }
    }

    /// Whether it can read what was saved in this role. A component can move between the tables and a sparse set.
    pub(crate) fn reads_role(&self, role: SavedKind) -> bool {
        let is_component = |role| matches!(role, SavedKind::Component | SavedKind::Sparse);
        self.kind.role() == role || is_component(role) && is_component(self.kind.role())
    }

    /// The rules under which a codec of this version reads values of the same version.
    pub(crate) fn field_rules<'a>(&'a self, codec: &'a Codec, version: u32) -> FieldRules<'a> {
        let is_current = !self.migrations.contains_key(&self.typed_version(version));
        let (current, dropped) = (is_current.then_some(self.version), &self.dropped_fields);
        FieldRules {
            name: &self.name,
            shape: codec.shape(),
            current,
            migrates: false,
            is_typed: false,
            dropped,
        }
    }

    /// The kind of its state, unless it is a component.
    pub(crate) fn typed_kind(&self) -> Option<&'static TypedKind> {
        self.state.as_ref().filter(|_| self.copy.is_none()).map(|state| state.typed_kind)
    }

    /// The codec of the current version, unless the type is transient.
    #[inline]
    pub(crate) fn codec(&self) -> Option<&Codec> {
        match &self.content {
            Content::Saved(codec) => Some(codec),
            Content::Made(_) => None,
        }
    }

    #[inline]
    pub(crate) fn form(&self) -> Option<&Form> {
        self.codec().map(|codec| &*codec.form)
    }

    /// This many new values of a transient type.
    pub(crate) fn make_values(&self, make: &Make, count: usize) -> Result<Values, Fault> {
        let mut values = self.model.sibling();
        values.set_width(1);
        values.reserve(TableId::ONLY, count).map_err(|_| Fault::out_of_memory(count))?;
        (0..count).for_each(|_| make(&mut *values, TableId::ONLY));
        Ok(if self.copy.is_some() { values } else { RawStore::unpacked(values) })
    }

    /// The first version, from this one on, that has a type of its own. Those before it are read by name.
    pub(crate) fn typed_version(&self, version: u32) -> u32 {
        (version..u32::MAX).find(|version| !self.by_name.contains(version)).unwrap_or(u32::MAX)
    }

    /// The game's own migrations that a value of this version goes through, each with the version that it reads.
    /// They end at a split or a gap.
    pub(crate) fn steps_from(&self, version: u32) -> impl Iterator<Item = (u32, &Migration)> {
        let mut next = Some(version);
        core::iter::from_fn(move || {
            let (&from, step) = self.migrations.get_key_value(&self.typed_version(next?))?;
            next = from.checked_add(1).filter(|_| step.split_size.is_none());
            Some((from, step))
        })
    }

    /// The codec that reads a version, directly or by name, if there is one.
    pub(crate) fn reader_of(&self, version: u32) -> Option<&Codec> {
        let version = self.typed_version(version);
        self.migrations
            .get(&version)
            .map(|step| &step.codec)
            .or(self.codec().filter(|_| version == self.version))
    }

    /// The codec that reads a version from which migrations lead to the current one, or to a split.
    pub(crate) fn codec_at(&self, version: u32) -> Result<&Codec, Error> {
        let arrives = self
            .steps_from(version)
            .all(|(from, step)| step.split_size.is_some() || self.reader_of(from + 1).is_some());
        self.reader_of(version).filter(|_| arrives).ok_or_else(|| Error::Version {
            name: self.name.clone(),
            saved: version,
            current: self.version,
        })
    }

    /// Describes a migration that does not fit the next one, or the declared types. `is_component` says whether
    /// the type that has a key is declared as one.
    pub(crate) fn broken_chain(&self, is_component: impl Fn(u64) -> bool) -> Option<String> {
        let Self { name, version, .. } = self;
        let own = self.migrations.keys().filter(|&from| !(self.is_retired() && from == version));
        if let Some(from) = own.chain(&self.by_name).find(|&from| from >= version) {
            return Some(format!(
                "`{name}` has a migration from version {from}, but is at version {version}; a migration or a split \
                 takes the version that was saved, so give the type a later one with `version`"
            ));
        }
        self.migrations.iter().find_map(|(&from, Migration { outputs, via, split_size, .. })| {
            if split_size.is_some() {
                let (_, part) = outputs.iter().find(|(key, _)| !is_component(*key))?;
                return Some(format!(
                    "`{name}` is split into `{part}`, which is not declared as a component, nor as the old type of one's migration"
                ));
            }
            let (next, (output, given)) = (from.checked_add(1)?, outputs[0]);
            let wanted = self.reader_of(next).filter(|next| next.key != output && via.is_none())?;
            let advice = match self.by_name.contains(&next) || wanted.key == self.key && self.is_run_time() {
                true => "; declare it with `migration_via`, so that its result can be read by name",
                false => "",
            };
            let wanted = wanted.type_name;
            Some(format!(
                "the migration of `{name}` from version {from} gives `{given}`, not `{wanted}`{advice}"
            ))
        })
    }

    /// Its entry in a manifest.
    pub(crate) fn declared(&self) -> (&str, SavedKind, u32, &str) {
        (&self.name, self.kind, self.version, self.codec().map_or("", |codec| codec.shape().text()))
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        match *fault.0 {
            Cause::Limit(limit, max) => Error::LimitExceeded { limit, max },
            Cause::OutOfMemory(requested) => Error::TooLarge { requested },
            Cause::UntrackedWrite => {
                Error::UntrackedWrite { name: self.name.clone(), type_name: self.type_name }
            }
            Cause::Message(_) | Cause::WrongType(..) => {
                let reason = alloc::format!("{fault}");
                Error::Value { name: self.name.clone(), type_name: self.type_name, reason }
            }
        }
    }
}
