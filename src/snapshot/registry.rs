//! A schema's entries, and matching them with a world's types and a save's names.

use super::Schema;
use super::cells::CellOps;
use super::codec::{Cause, Fault};
use super::column::{Codec, CopyColumn, Values, values};
use super::document::{Declared, SavedKind};
use crate::storage::{Cell, Component, type_key};
use crate::{Error, PoolId, World};
use alloc::{boxed::Box, collections::BTreeMap, format, string::String, sync::Arc, vec::Vec};
use core::any::type_name;

/// Where a type's values come from when a save is read.
pub(super) enum Content {
    Saved(Codec),
    /// Makes this many.
    Made(Box<dyn Fn(usize) -> Values + Send + Sync>),
}

impl Content {
    pub(super) fn made_by<T: Component>(make: Arc<impl Fn() -> T + Send + Sync + 'static>) -> Self {
        Self::Made(Box::new(move |count| values((0..count).map(|_| make()).collect())))
    }
}

/// The step from one version to the next.
pub(super) struct Migration {
    pub(super) codec: Codec,
    /// The key and the name of the type that it gives.
    pub(super) output: (u64, &'static str),
    pub(super) convert: Box<dyn Fn(Values) -> Values + Send + Sync>,
}

pub(super) struct Entry {
    pub(super) name: String,
    pub(super) kind: SavedKind,
    pub(super) version: u32,
    pub(super) key: u64,
    pub(super) type_name: &'static str,
    /// An empty store of the type.
    pub(super) model: Values,
    pub(super) content: Content,
    /// By the version that they read.
    pub(super) migrations: BTreeMap<u32, Migration>,
    /// For a component.
    pub(super) copy: Option<CopyColumn>,
    /// For a resource, an event, or a component's change record.
    pub(super) cell: Option<Box<dyn CellOps>>,
}

impl Entry {
    pub(super) fn new<T: Component>(name: &str, kind: SavedKind, content: Content) -> Self {
        let (name, key, type_name, model) =
            (name.into(), type_key::<T>(), type_name::<T>(), values::<T>(Vec::new()));
        Self {
            name,
            kind,
            version: 1,
            key,
            type_name,
            model,
            content,
            migrations: BTreeMap::new(),
            copy: None,
            cell: None,
        }
    }

    /// The keys that a world knows it by.
    pub(super) fn keys(&self) -> impl Iterator<Item = u64> {
        self.copy.as_ref().map(|_| self.key).into_iter().chain(self.cell.as_ref().map(|cell| cell.key()))
    }

    /// Its cell in a world, if that holds anything.
    pub(super) fn cell_in<'a>(&self, world: &'a World) -> Option<(&dyn CellOps, &'a dyn Cell)> {
        let ops = self.cell.as_deref()?;
        Some((ops, world.cells.by_key(ops.key()).filter(|cell| !cell.is_empty())?))
    }

    /// The codec of the current version, unless the type is transient.
    pub(super) fn codec(&self) -> Option<&Codec> {
        match &self.content {
            Content::Saved(codec) => Some(codec),
            Content::Made(_) => None,
        }
    }

    /// The codec of a version from which migrations lead to the current one.
    pub(super) fn codec_at(&self, version: u32) -> Result<&Codec, Error> {
        let steps = self.version.checked_sub(version).map(|steps| steps as usize);
        let codec = self.migrations.get(&version).map(|migration| &migration.codec).or(self.codec());
        codec
            .filter(|_| steps == Some(self.migrations.range(version..).count()))
            .ok_or_else(|| Error::Version { name: self.name.clone(), saved: version, current: self.version })
    }

    /// Describes a migration that does not fit the next one, or the declared type.
    pub(super) fn broken_chain(&self) -> Option<String> {
        let Self { name, version, .. } = self;
        self.migrations.iter().find_map(|(&from, Migration { output, .. })| {
            if from >= *version {
                return Some(format!(
                    "`{name}` has a migration from version {from}, but is at version {version}"
                ));
            }
            let next = if from + 1 == *version {
                self.codec()
            } else {
                self.migrations.get(&(from + 1)).map(|it| &it.codec)
            };
            let wanted = next.filter(|next| next.key != output.0)?.type_name;
            Some(format!(
                "the migration of `{name}` from version {from} gives `{}`, not `{wanted}`",
                output.1
            ))
        })
    }

    pub(super) fn declared(&self) -> (&str, SavedKind, u32, &str) {
        (&self.name, self.kind, self.version, self.codec().map_or("", |codec| &codec.shape))
    }

    pub(super) fn error(&self, fault: Fault) -> Error {
        match *fault.0 {
            Cause::Limit(limit, max) => Error::LimitExceeded { limit, max },
            Cause::Message(reason) => {
                Error::Value { name: self.name.clone(), type_name: self.type_name, reason }
            }
        }
    }
}

/// A type of a save, matched with the schema.
#[derive(Clone, Copy)]
pub(super) struct Matched<'a> {
    pub(super) entry: &'a Entry,
    pub(super) version: u32,
    /// How to read its bytes, unless its values are made afresh.
    pub(super) codec: Option<&'a Codec>,
}

impl Schema {
    pub(super) fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.binary_search_by(|entry| (*entry.name).cmp(name)).ok().map(|at| &self.entries[at])
    }

    /// The entry of a component's key or a cell's key.
    #[inline]
    pub(super) fn by_key(&self, key: u64) -> Option<&Entry> {
        self.positions.get(key).map(|at| &self.entries[at])
    }

    /// The entry that a name from outside means among those that `fit`, or `None` if it was dropped.
    pub(super) fn lookup(&self, name: &str, fits: impl Fn(&Entry) -> bool) -> Result<Option<&Entry>, Error> {
        let Some(current) = self.old_types.current(name)? else { return Ok(None) };
        let found = self.entry(current).filter(|entry| fits(entry)).ok_or_else(|| {
            let known = self.entries.iter().filter(|entry| fits(entry)).map(|entry| entry.name.clone());
            Error::UnknownName { name: name.into(), known: known.collect() }
        });
        found.map(Some)
    }

    /// Checks a save's declaration of a type against the schema's. `None` if it was dropped.
    pub(super) fn matching(&self, saved: &Declared) -> Result<Option<Matched<'_>>, Error> {
        let Some(entry) = self.lookup(&saved.name, |entry| entry.kind.role() == saved.kind.role())? else {
            return Ok(None);
        };
        let mut codec = None;
        if entry.codec().is_some() {
            if saved.kind != entry.kind {
                return Err(
                    entry.error(Fault::new("it was transient when saved, so the save has no values for it"))
                );
            }
            let current = &codec.insert(entry.codec_at(saved.version)?).shape;
            if *current != saved.shape {
                let (name, saved, current) = (entry.name.clone(), saved.shape.clone(), current.clone());
                return Err(Error::ShapeChanged { name, saved, current });
            }
        }
        Ok(Some(Matched { entry, version: saved.version, codec }))
    }

    /// The entry of one of a world's stores.
    pub(super) fn component_entry(&self, world: &World, store: usize) -> Result<&Entry, Error> {
        let info = &world.storage.stores.types.list[store];
        self.by_key(info.key).ok_or_else(|| {
            let advice = match info.name.starts_with('(') {
                true => {
                    "bundles do not nest, so it is one component: flatten the bundle, or declare the tuple"
                }
                false => {
                    "declare it with `component` or `transient_component`, even if no entity has it any more"
                }
            };
            Error::NotInSchema { type_name: info.name, advice }
        })
    }

    /// Fails if the world holds a resource, an event or a change record that is not declared.
    pub(super) fn check_cells(&self, world: &World) -> Result<(), Error> {
        self.validate()?;
        if let Some(reason) = self.old_pools.reused(|old| world.pools.find(PoolId::new(old)).is_some()) {
            return Err(Error::InvalidSchema { reason });
        }
        let declared = |key| self.positions.get(key).or(self.locals.get(key)).is_some();
        match world.cells.iter().find(|(key, cell)| !declared(*key) && !cell.is_empty()) {
            Some((_, cell)) => Err(Error::NotInSchema { type_name: cell.type_name(), advice: cell.advice() }),
            None => Ok(()),
        }
    }

    /// Fails if any of the world's state is not declared. An empty table with a rank is state.
    pub(super) fn check(&self, world: &World) -> Result<(), Error> {
        self.check_cells(world)?;
        let mut stores = world.storage.tables.ranked().iter().flat_map(|table| &table.stores);
        stores.try_for_each(|&store| self.component_entry(world, store).map(|_| ()))
    }
}
