//! [`Schema`] and the methods that declare things in it.

use super::entries::Entries;
use super::entry::{Content, Entry, SUFFIXES};
use super::game::Game;
use super::renames::Renames;
use crate::error::Error;
use crate::paged::PagedVec;
use crate::pool::{Pool, PoolState};
use crate::state::{
    CHANGES, ChangeRecord, Channel, Declaration, EVENTS, EdgeSet, Ops, RELATIONS, RESOURCES, Resource,
    SPARSE, Saved, SavedKind, SetUp, SparseSet, State, StateId, TypedKind,
};
use crate::tables::{Codec, Component, IdMap, Store, cloning, rebuilding, type_key, values};
use crate::value::Limits;
use alloc::{collections::BTreeMap, collections::BTreeSet, format, string::String, sync::Arc, vec, vec::Vec};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::{any::type_name, fmt};
use serde::{Serialize, de::DeserializeOwned};

/// Names the types of a game's state. One declaration covers saves, checkpoints, checksums, diffs
/// and budgets.
///
/// Every type in the world must be declared, so nothing is left out by accident. Saves hold the
/// names, so Rust types can move and be renamed. The order of declaration does not matter. A
/// mistake in the declarations, such as a name used twice, is returned by every later call.
///
/// ```
/// use serde::{Deserialize, Serialize};
/// use slotworld::prelude::*;
///
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Locked(Entity);
///
/// let schema = Schema::new().component::<Locked>("locked").resource::<u32>("score");
/// let mut world = World::new();
/// let target = world.spawn(());
/// let missile = world.spawn((Locked(target),));
///
/// let mut later = World::new();
/// schema.load(&mut later, &schema.save(&world)?)?;
/// assert_eq!(later.get::<Locked>(missile).unwrap().0, target);
/// assert_eq!(later.spawn(()), world.spawn(()));
/// # Ok::<(), slotworld::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Schema {
    pub(crate) entries: Entries,
    /// The keys of the states of local resources.
    pub(crate) locals: IdMap,
    /// The keys of those resources' own types.
    pub(crate) local_types: IdMap,
    pub(crate) old_types: Renames,
    pub(crate) old_pools: Renames,
    pub(crate) limits: Limits,
    pub(crate) game: Game,
    /// The set-up that adopted saves have for the types which no Rust code declares.
    pub(crate) adopted_set_up: BTreeMap<String, SetUp>,
    /// The entity pools that a load makes if the world lacks them.
    pub(crate) adopted_pools: BTreeSet<String>,
    /// Whether any type may hold an `Arc`, which a checkpoint would share with its world.
    pub(crate) may_share_values: bool,
    /// Whether a copy can skip pages even in a world that does not track writes.
    pub(crate) has_paged_resources: bool,
    /// An empty store of each type that is declared both as a component and as a sparse one.
    pub(crate) both_kinds: Vec<Arc<dyn Store>>,
    pub(super) mistake: Option<String>,
    pub(super) validity: Validity,
}

/// Remembers that the declarations have been checked, so that a call that is made for each value need not.
#[derive(Default)]
pub(super) struct Validity(AtomicBool);

impl Validity {
    /// Every change of the declarations must call this.
    pub(super) fn forget(&mut self) {
        *self = Self::default();
    }
}

impl Clone for Validity {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// The entry of a saved type `T`, which a world keeps in an `S`.
pub(crate) fn entry_of<T, S>(name: &str, typed_kind: &'static TypedKind) -> Entry
where
    T: Component + Serialize + DeserializeOwned,
    S: State + Default,
    Ops<S>: Saved,
{
    let entry = Entry::new::<T>(name, typed_kind.declared_as, Content::Saved(Codec::of::<T>()));
    Entry { state: Some(Declaration::of::<T, S>(typed_kind, StateId::of::<S>())), ..entry }
}

impl Schema {
    /// A schema with no types.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn refuse(mut self, mistake: String) -> Self {
        self.validity.forget();
        self.mistake.get_or_insert(mistake);
        self
    }

    pub(crate) fn declare(mut self, entry: Entry) -> Self {
        let Entry { name, type_name, .. } = &entry;
        if name.is_empty() || name.contains('@') {
            return self.refuse(format!("the name `{name}` of `{type_name}` is empty or holds an `@`"));
        }
        if self.entry(name).is_some_and(Entry::is_retired) {
            return self.refuse(format!("`{name}` must be declared before it is split"));
        }
        if let Some(other) = self.entry(name).map(|other| other.type_name) {
            return self.refuse(format!(
                "the name `{name}` is used twice, for `{other}` and `{type_name}`; keep one declaration"
            ));
        }
        if entry.keys().any(|key| self.entries.position_of_key(key).or(self.locals.get(key)).is_some()) {
            return self.refuse(format!("`{type_name}` is declared twice, the second time as `{name}`"));
        }
        self.insert_entries(vec![entry]);
        self
    }

    /// Adds entries whose names and keys are new.
    pub(super) fn insert_entries(&mut self, new: Vec<Entry>) {
        let is_sparse = |entry: &Entry| entry.kind == SavedKind::Sparse;
        for entry in new {
            self.may_share_values |= entry.needs_drop;
            self.has_paged_resources |= entry.kind == SavedKind::PagedResource;
            let is_other_kind =
                |it: &Entry| is_sparse(it) && entry.copy.is_some() || is_sparse(&entry) && it.copy.is_some();
            if !entry.is_run_time() && self.entries.iter().any(|it| it.key == entry.key && is_other_kind(it))
            {
                self.both_kinds.push(entry.model.clone());
            }
            let name = entry.name.clone();
            self.entries.insert(entry);
            self.declare_companions(&name);
        }
        self.validity.forget();
    }

    /// Declares a component type, with its tracked changes if there are any.
    #[must_use]
    pub fn component<T: Component + Clone + Serialize + DeserializeOwned>(self, name: &str) -> Self {
        self.declare(
            Entry { copy: Some(cloning::<T>()), ..entry_of::<T, ChangeRecord<T>>(name, &CHANGES) }
                .of_entities::<T>(),
        )
    }

    /// Declares a resource type. Loading a save that lacks it removes it from the world, unless the save is from
    /// before the game had that resource.
    #[must_use]
    pub fn resource<T: Component + Clone + Serialize + DeserializeOwned>(self, name: &str) -> Self {
        self.declare(entry_of::<T, Resource<T>>(name, &RESOURCES))
    }

    /// Declares a resource type that gets the value of `make` when a save from before the game had it is loaded. Saves
    /// of formats 1 and 2 do not say what their game had, so there it is any save that lacks the resource.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let old_save = Schema::new().save(&World::new())?;
    /// let (schema, mut world) = (Schema::new().resource_or::<u32>("gold", || 100), World::new());
    /// schema.load(&mut world, &old_save)?;
    /// assert_eq!(world.resource::<u32>(), Some(&100));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[must_use]
    pub fn resource_or<T: Component + Clone + Serialize + DeserializeOwned>(
        self,
        name: &str,
        make: impl Fn() -> T + Send + Sync + 'static,
    ) -> Self {
        let entry = entry_of::<T, Resource<T>>(name, &RESOURCES);
        self.declare(Entry { fallback: Some(Arc::new(move || values(vec![make()]))), ..entry })
    }

    /// Declares a resource of type [`PagedVec<T>`], whose captures, digests and deltas cost only the pages that were
    /// written. Saves, texts and migrations treat it as a `Vec<T>`, so a resource of that type can become one, or the
    /// reverse, with no migration.
    ///
    /// If its items are tagged, a schema that has only adopted it has another digest, and takes no deltas.
    ///
    /// ```
    /// use slotworld::{PagedVec, prelude::*};
    ///
    /// let (schema, mut world) = (Schema::new().paged_resource::<u8>("map"), World::new());
    /// world.insert_resource(PagedVec::from(vec![0_u8; 1 << 20]));
    ///
    /// let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    /// schema.capture(&world, &mut base)?;
    /// world.resource_mut::<PagedVec<u8>>().unwrap()[70_000] = 1;
    /// schema.delta_into(&mut base, &mut world, &mut delta)?;
    /// assert!(delta.len() < 100);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[must_use]
    pub fn paged_resource<T: Component + Clone + Serialize + DeserializeOwned>(self, name: &str) -> Self {
        let content = Content::Saved(Codec::of::<PagedVec<T>>());
        let entry = Entry::new::<PagedVec<T>>(name, SavedKind::PagedResource, content);
        self.declare(Entry {
            state: Some(Declaration::paged::<T>()),
            needs_drop: core::mem::needs_drop::<T>(),
            ..entry
        })
    }

    /// Declares a type of [sparse](crate::Sparse) component.
    #[must_use]
    pub fn sparse<T: Component + Clone + Serialize + DeserializeOwned>(self, name: &str) -> Self {
        self.declare(entry_of::<T, SparseSet<T>>(name, &SPARSE).of_entities::<T>())
    }

    /// Declares the [relation](crate::Relations) whose edges hold a `T`. Its rules are [set-up](Self::set_up).
    #[must_use]
    pub fn relation<T: Component + Clone + Serialize + DeserializeOwned>(self, name: &str) -> Self {
        self.declare(entry_of::<T, EdgeSet<T>>(name, &RELATIONS).of_entities::<T>())
    }

    /// Declares an event type.
    #[must_use]
    pub fn event<T: Component + Clone + Serialize + DeserializeOwned>(self, name: &str) -> Self {
        self.declare(entry_of::<T, Channel<T>>(name, &EVENTS))
    }

    /// Declares a resource of type [`Pool<T>`]. Insert the pool before a load, which fills it, or
    /// empties it if the save lacks it. Its migrations convert a [`PoolState`].
    #[must_use]
    pub fn pool_resource<T: Component + Clone + Serialize + DeserializeOwned>(self, name: &str) -> Self {
        let entry =
            Entry::new::<Pool<T>>(name, SavedKind::Resource, Content::Saved(Codec::of::<PoolState<T>>()));
        self.declare(Entry { state: Some(Declaration::pool::<T>(name)), is_pool_resource: true, ..entry })
    }

    /// Declares a component whose value is not state, such as a cached transform. Which entities
    /// have it is kept and checksummed. `make` gives each a new value in every load, merge,
    /// capture and restore.
    #[must_use]
    pub fn transient_component<T: Component>(
        self,
        name: &str,
        make: impl Fn() -> T + Send + Sync + 'static,
    ) -> Self {
        let make = Arc::new(make);
        let entry = Entry::new::<T>(name, SavedKind::TransientComponent, Content::made_by(make.clone()));
        self.declare(Entry { copy: Some(rebuilding(move || make())), ..entry })
    }

    /// Declares a resource whose value is not state, as in
    /// [`transient_component`](Self::transient_component).
    #[must_use]
    pub fn transient_resource<T: Component>(
        self,
        name: &str,
        make: impl Fn() -> T + Send + Sync + 'static,
    ) -> Self {
        let make = Arc::new(make);
        let entry = Entry::new::<T>(name, SavedKind::TransientResource, Content::made_by(make.clone()));
        self.declare(Entry {
            state: Some(Declaration::transient(StateId::of::<Resource<T>>(), move || make())),
            ..entry
        })
    }

    /// Declares a resource that belongs to this machine, such as an audio device or a scratch
    /// grid. Snapshots ignore it, and loads and restores leave it alone.
    #[must_use]
    pub fn local_resource<T: Component>(mut self) -> Self {
        if self.entries.position_of_key(type_key::<Resource<T>>()).is_some() {
            return self
                .refuse(format!("`{}` is declared twice, the second time as local", type_name::<T>()));
        }
        self.locals.set(type_key::<Resource<T>>(), 0);
        self.local_types.set(type_key::<T>(), 0);
        self
    }

    fn retire(mut self, list: fn(&mut Self) -> &mut Renames, old: &str, new: Option<&str>) -> Self {
        self.validity.forget();
        match list(&mut self).add(old, new) {
            true => self,
            false => self.refuse(format!("`{old}` is renamed or dropped twice")),
        }
    }

    /// A type's companions go the way that it goes.
    fn retire_type(self, old: &str, new: Option<&str>) -> Self {
        [""].into_iter().chain(SUFFIXES).fold(self, |schema, suffix| {
            let new = new.map(|new| format!("{new}{suffix}"));
            schema.retire(|schema| &mut schema.old_types, &format!("{old}{suffix}"), new.as_deref())
        })
    }

    /// Reads the type that old saves call `old` as the one now called `new`. Its versions go on
    /// counting. An old name cannot be used again.
    #[must_use]
    pub fn renamed(self, old: &str, new: &str) -> Self {
        self.retire_type(old, Some(new))
    }

    /// Ignores a type that old saves have. Their entities stay, without that component.
    #[must_use]
    pub fn dropped(self, old: &str) -> Self {
        self.retire_type(old, None)
    }

    /// Reads the entity pool that old saves call `old` as the one now called `new`, also where a
    /// value holds its [`PoolId`](crate::PoolId). An old name cannot be used again.
    #[must_use]
    pub fn renamed_pool(self, old: &str, new: &str) -> Self {
        self.retire(|schema| &mut schema.old_pools, old, Some(new))
    }

    /// Ignores an entity pool that old saves have. Its members stay, outside any pool.
    #[must_use]
    pub fn dropped_pool(self, old: &str) -> Self {
        self.retire(|schema| &mut schema.old_pools, old, None)
    }

    /// A schema that reads only one of its types, and only by name. It drops the others.
    #[cfg(feature = "std")]
    pub(crate) fn narrowed_to(&self, entry: &Entry) -> Self {
        let (old_types, game) = (self.old_types.clone(), self.game.clone());
        let mut narrow = Self { old_types, limits: self.limits, game, ..Self::new() };
        narrow.insert_entries(vec![Entry {
            migrations: BTreeMap::new(),
            companions: [None; 3],
            ..entry.clone()
        }]);
        self.entries
            .iter()
            .filter(|it| it.name != entry.name)
            .for_each(|it| _ = narrow.old_types.add(&it.name, None));
        narrow
    }

    /// Sets how much a load, a merge, a text or a delta accepts.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Checks the declarations. Every method that takes a world does this too.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSchema`], with the name concerned.
    #[inline]
    pub fn validate(&self) -> Result<(), Error> {
        if self.validity.0.load(Relaxed) { Ok(()) } else { self.validate_anew() }
    }

    #[cold]
    fn validate_anew(&self) -> Result<(), Error> {
        self.check_declarations(|key| self.parts_like(key).next().is_some())?;
        self.game.stray_upgrade().map_or(Ok(()), |reason| Err(Error::InvalidSchema { reason }))?;
        self.validity.0.store(true, Relaxed);
        Ok(())
    }

    /// Fails if a declaration was refused.
    pub(super) fn check_mistake(&self) -> Result<(), Error> {
        self.mistake.clone().map_or(Ok(()), |reason| Err(Error::InvalidSchema { reason }))
    }

    /// `is_component` says whether a split may give the type that has a key.
    pub(super) fn check_declarations(&self, is_component: impl Fn(u64) -> bool) -> Result<(), Error> {
        self.check_mistake()?;
        let mistake = self.old_types.reused(|old| self.entry(old).is_some());
        let mistake = mistake.or_else(|| self.old_pools.reused(|_| false));
        match mistake.or_else(|| self.entries.iter().find_map(|entry| entry.broken_chain(&is_component))) {
            Some(reason) => Err(Error::InvalidSchema { reason }),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(
                self.entries
                    .iter()
                    .filter(|it| !it.is_companion())
                    .map(|it| (&it.name, (it.kind, it.version, it.type_name))),
            )
            .finish()
    }
}
