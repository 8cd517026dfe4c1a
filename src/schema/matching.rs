//! Matching a schema's entries with a world's types and a save's names.

use super::companions::companion_of;
use super::declarations::Schema;
use super::entry::Entry;
use crate::error::Error;
use crate::handle::PoolId;
use crate::state::{BUILT_IN, MemoryKind, Saved, SavedKind, States, TYPED_KINDS};
use crate::support::name::Quoted;
use crate::tables::{Codec, Storage, StoreId, Table, TableId, TypeInfo};
use crate::value::{Fault, FieldRules};
use crate::world::World;
use alloc::{format, string::String, string::ToString, vec::Vec};
use core::{fmt::Display, num::NonZeroU128};

/// A type of a save, matched with the schema.
#[derive(Clone, Copy)]
pub(crate) struct Matched<'a> {
    pub(crate) entry: &'a Entry,
    /// The version that its values have once they are read.
    pub(crate) version: u32,
    /// Whether they were saved at an earlier version, and are read by name.
    pub(crate) is_by_name: bool,
    /// How to read its bytes, unless its values are made afresh.
    pub(crate) codec: Option<&'a Codec>,
}

impl<'a> Matched<'a> {
    /// Finds the way to read a type's values of this version.
    pub(crate) fn new(entry: &'a Entry, saved: u32) -> Result<Self, Error> {
        let codec = entry.codec().map(|_| entry.codec_at(saved)).transpose()?;
        let version = if codec.is_some() { entry.typed_version(saved) } else { entry.version };
        Ok(Self { entry, version, is_by_name: codec.is_some() && version != saved, codec })
    }

    /// The rules for the fields of its values, unless it has none.
    pub(crate) fn field_rules(&self) -> Option<FieldRules<'a>> {
        Some(FieldRules { migrates: self.is_by_name, ..self.entry.field_rules(self.codec?, self.version) })
    }

    /// The error for a saved shape that it cannot read, and why.
    pub(crate) fn shape_changed(&self, saved: &str, cause: impl Display) -> Error {
        let Self { entry, version, codec, .. } = *self;
        let (current, type_name) = codec.map(|it| (it.shape().to_string(), it.type_name)).unwrap_or_default();
        let explanation = match entry.migrations.contains_key(&version) {
            false => format!("is now {current}: {cause}"),
            true => format!(
                "the input of its migration from version {version}, `{type_name}`, is {current}: {cause}"
            ),
        };
        Error::ShapeChanged {
            name: entry.name.clone(),
            saved: saved.into(),
            current,
            explanation: explanation.into(),
        }
    }
}

impl Schema {
    #[inline]
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.entries.position(name)
    }

    #[inline]
    pub(crate) fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.named(name)
    }

    /// The entry of a component's key or a state's key.
    #[inline]
    pub(crate) fn by_key(&self, key: u64) -> Option<&Entry> {
        self.entries.by_key(key)
    }

    /// The operations for the typed state that has this key.
    #[inline]
    pub(crate) fn saved(&self, key: u64) -> Option<&dyn Saved> {
        Some(&*self.by_key(key)?.state.as_ref()?.saved)
    }

    /// The operations for each of a world's states that is declared, the built-in ones first.
    pub(crate) fn each_saved<'a>(&'a self, states: &'a States) -> impl Iterator<Item = &'a dyn Saved> {
        let typed = states.typed().filter_map(|(key, _)| self.saved(key));
        BUILT_IN.iter().map(|kind| kind.saved).chain(typed)
    }

    /// The entry that a name from outside means among those that `fit`, or `None` if it was dropped.
    pub(crate) fn lookup(&self, name: &str, fits: impl Fn(&Entry) -> bool) -> Result<Option<&Entry>, Error> {
        let Some(current) = self.old_types.current(name)? else { return Ok(None) };
        let advice = match self.entry(current) {
            Some(entry) if fits(entry) => return Ok(Some(entry)),
            // The type has become one that has no such events, such as a transient one.
            None if companion_of(current).is_some_and(|of| self.entry(of).is_some()) => return Ok(None),
            None => {
                "; if it is an old name, declare it `renamed` or `dropped` in the schema, or `split` it. \
                 If it is a mod's, `define` it, or `adopt` the save to keep its values"
            }
            Some(_) => {
                "; the schema has it as another kind of type, and a type cannot change its kind. \
                 Declare the old kind under this name, and the new one under another"
            }
        };
        Err(self.unknown_name(name, &fits, advice))
    }

    /// The error for a name that is not among the entries that `fit`.
    #[cold]
    pub(crate) fn unknown_name(
        &self,
        name: &str,
        fits: &dyn Fn(&Entry) -> bool,
        advice: &'static str,
    ) -> Error {
        let known = self
            .entries
            .iter()
            .filter(|entry| fits(entry) && !entry.is_companion())
            .map(|entry| entry.name.clone());
        Error::UnknownName { name: Quoted(name).to_string(), known: known.collect(), advice }
    }

    /// Finds the entry and the codec for a save's declaration of a type. `None` if it was dropped.
    pub(crate) fn matching(&self, saved: &Declared) -> Result<Option<Matched<'_>>, Error> {
        let Some(entry) = self.lookup(&saved.name, |entry| entry.reads_role(saved.kind.role()))? else {
            return Ok(None);
        };
        if entry.codec().is_some() && saved.kind.is_transient() {
            return Err(
                entry.error(Fault::new("it was transient when saved, so the save has no values for it"))
            );
        }
        Matched::new(entry, saved.version).map(Some)
    }

    /// The components that have the Rust type of this key at some version, each with that version.
    pub(super) fn parts_like(&self, key: u64) -> impl Iterator<Item = (&Entry, u32)> {
        self.entries.iter().filter(|entry| entry.reads_role(SavedKind::Component)).flat_map(move |entry| {
            let old =
                entry.migrations.iter().filter(move |(_, step)| step.codec.key == key).map(|(&from, _)| from);
            old.chain((entry.key == key && !entry.is_retired()).then_some(entry.version))
                .map(move |it| (entry, it))
        })
    }

    /// The component, and the version of it, that a split from some version of an entry means by one of its types.
    pub(crate) fn part_of(
        &self,
        (split, from): (&Entry, u32),
        (key, type_name): (u64, &str),
    ) -> Result<(&Entry, u32), Error> {
        let own = companion_of(&split.name).unwrap_or(&split.name);
        let parts = self.parts_like(key).filter(|&(entry, version)| entry.name != own || version > from);
        let mut parts: Vec<(&Entry, u32)> = parts.collect();
        // A type that is a component today means that one, and one in the tables if it is declared as both kinds.
        let today = parts
            .iter()
            .filter(|(it, _)| it.key == key && !it.is_retired())
            .min_by_key(|(it, _)| it.copy.is_none());
        if let Some(&(today, _)) = today {
            parts.retain(|(entry, _)| entry.name == today.name);
        }
        let reason = match parts[..] {
            [part] => return Ok(part),
            [] => "which is only its own old type".into(),
            [(a, first), (b, second), ..] => format!(
                "which could be version {first} of `{}` or version {second} of `{}`. Give the migration from version \
                 {first} an old type of its own, and let the split give that type if its values need the migration",
                a.name, b.name
            ),
        };
        Err(Error::InvalidSchema {
            reason: format!("`{}` is split into `{type_name}`, {reason}", split.name),
        })
    }

    /// The entry of one of a world's stores.
    pub(crate) fn component_entry(&self, world: &World, store: StoreId) -> Result<&Entry, Error> {
        let info = &world.storage.types()[store];
        self.by_key(info.key).ok_or_else(|| {
            let run_time_name = world.storage.store(store).run_time_name().map(String::from);
            let set = TYPED_KINDS.iter().find(|kind| kind.is_set && self.declares(info.name, kind.declared_as));
            let advice = match set {
                _ if run_time_name.is_some() => RUN_TIME_ADVICE,
                Some(set) => set.advice.in_table,
                None if info.name.starts_with('(') => {
                    "a tuple inside a bundle is one component: join the bundles with `and`, or declare the tuple"
                }
                None => {
                    "declare it with `component` or `transient_component`, even if no entity has it any more, or \
                     call `World::compact`"
                }
            };
            Error::NotInSchema { type_name: info.name, run_time_name, advice }
        })
    }

    /// The columns of a table whose types are all declared, in order of name. Each is the position of an
    /// entry, and a store. It does not allocate, and takes hardly any time for the entries that are absent.
    pub(crate) fn columns<'a>(
        &'a self,
        storage: &'a Storage,
        table: TableId,
    ) -> impl Iterator<Item = (usize, StoreId)> + 'a {
        let mut order = ColumnOrder::default();
        core::iter::from_fn(move || order.next(self, storage, table))
    }

    /// Fails if the world holds a state that is not declared.
    pub(crate) fn check_states(&self, world: &World) -> Result<(), Error> {
        self.validate()?;
        if let Some(reason) = self.old_pools.reused(|old| world.states.pools.find(PoolId::new(old)).is_some())
        {
            return Err(Error::InvalidSchema { reason });
        }
        self.check_reports(&world.states)?;
        for (key, state) in world.states.typed() {
            match self.entries.position_of_key(key) {
                Some(_) if state.is_in_scope() => {
                    return Err(Error::ResourceInScope { type_name: state.type_name() });
                }
                None if self.locals.get(key).is_none() && !state.is_empty() => {
                    return Err(self.undeclared(&world.states, key));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Fails if a transient type reports its lifecycle.
    pub(super) fn check_reports(&self, states: &States) -> Result<(), Error> {
        let mut reported = states.reports.list.iter().filter_map(|report| self.by_key(report.key));
        let Some(Entry { name, .. }) = reported.find(|entry| entry.kind.is_transient()) else {
            return Ok(());
        };
        let reason = format!(
            "`{name}` is transient, and so cannot `report_lifecycle`: its events would be state, and its values are not. \
             Declare it with `component`, or follow it from outside the world with an `Observer`"
        );
        Err(Error::InvalidSchema { reason })
    }

    /// Fails if any of the world's state is not declared. An empty table with a rank is state.
    pub(crate) fn check(&self, world: &World) -> Result<(), Error> {
        self.check_states(world)?;
        let tables = world.storage.tables();
        let is_state = |info: &TypeInfo| info.first_table().is_some_and(|table| tables.is_ranked(table));
        if world.storage.types().iter().all(|info| self.by_key(info.key).is_some() || !is_state(info)) {
            return Ok(());
        }
        let mut stores = tables.ranked().iter().flat_map(Table::stores);
        stores.try_for_each(|&store| self.component_entry(world, store).map(|_| ()))
    }

    /// The same, for a copy of the state that a game will go on from.
    pub(crate) fn check_whole(&self, world: &World) -> Result<(), Error> {
        if world.queues.has_waiting(world.timeline.era()) {
            Err(Error::QueuedCommands)
        } else {
            self.check(world)
        }
    }

    /// The error for the state of this key, whose type the schema lacks.
    pub(crate) fn undeclared(&self, states: &States, key: u64) -> Error {
        let state = states.by_key(key).expect("the caller has met it");
        let run_time_name = states.run_time_name(key).map(String::from);
        let advice = match state.memory_kind() {
            _ if run_time_name.is_some() => RUN_TIME_ADVICE,
            MemoryKind::Sparse if self.declares(state.type_name(), SavedKind::Component) => {
                "it is declared as a table component, but was put in a sparse set: add it with `insert`, or declare it with `sparse`"
            }
            _ => state.advice(),
        };
        Error::NotInSchema { type_name: state.type_name(), run_time_name, advice }
    }

    /// Whether a Rust type is declared as this kind.
    fn declares(&self, type_name: &str, kind: SavedKind) -> bool {
        self.entries.iter().any(|entry| entry.kind == kind && entry.type_name == type_name)
    }
}

const RUN_TIME_ADVICE: &str = "it is a run-time type, so `define` or `adopt` it with the shape that it has in this \
    world; to change its shape, save with the old schema and load with the new one";

/// A place in the order of [`Schema::columns`]. It borrows nothing, so the storage can be lent between two columns.
#[derive(Default)]
pub(crate) struct ColumnOrder {
    /// A bit set sorts the positions of the entries, one window of them at a time. This is that window's end.
    end: usize,
    bits: u128,
}

impl ColumnOrder {
    #[inline]
    pub(crate) fn next(
        &mut self,
        schema: &Schema,
        storage: &Storage,
        table: TableId,
    ) -> Option<(usize, StoreId)> {
        const WINDOW: usize = u128::BITS as usize;
        let (types, stores) = (storage.types(), storage.tables()[table].stores());
        if self.bits == 0 && self.end < schema.entries.len() {
            let positions = stores.iter().filter_map(|&id| schema.entries.position_of_key(types[id].key));
            let later = positions.filter_map(|at| at.checked_sub(self.end));
            let skipped = if schema.entries.len() <= WINDOW { 0 } else { later.clone().min()? };
            self.bits =
                later.map(|at| at - skipped).filter(|&at| at < WINDOW).fold(0, |bits, at| bits | 1 << at);
            self.end += skipped + WINDOW;
        }
        let at = NonZeroU128::new(self.bits)?.trailing_zeros() as usize + self.end - WINDOW;
        self.bits &= self.bits - 1;
        Some((at, types.find(schema.entries[at].key)?))
    }
}

/// An entry of a save's manifest.
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) kind: SavedKind,
    pub(crate) version: u32,
    pub(crate) shape: String,
}
