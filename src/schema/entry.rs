//! One declared type: its name, version, codec and migrations.

use super::codec::{Cause, Fault};
use super::column::{Codec, Values, collected, values};
use super::global_ops::{GlobalOps, SetOps};
use super::manifest::SavedKind;
use crate::error::Error;
use crate::storage::{Component, CopyColumn, Global, StoreId, type_key};
use crate::world::World;
use alloc::{boxed::Box, collections::BTreeMap, format, string::String, sync::Arc, vec::Vec};
use core::any::type_name;

/// Where a type's values come from when a save is read.
pub(crate) enum Content {
    Saved(Codec),
    /// Makes this many.
    Made(Box<dyn Fn(usize) -> Result<Values, Fault> + Send + Sync>),
}

impl Content {
    pub(crate) fn made_by<T: Component>(make: Arc<impl Fn() -> T + Send + Sync + 'static>) -> Self {
        Self::Made(Box::new(move |count| collected((0..count).map(|_| make()))))
    }
}

/// The step from one version to the next, or to several components.
pub(crate) struct Migration {
    pub(crate) codec: Codec,
    /// The key and the name of each type that it gives. Only a split can give other than one.
    pub(crate) outputs: Vec<(u64, &'static str)>,
    /// For a split, the size in memory of the components that it gives for one value.
    pub(crate) split_size: Option<usize>,
    /// Gives a column for each of the outputs.
    pub(crate) convert: Box<dyn Fn(Values) -> Result<Vec<Values>, Fault> + Send + Sync>,
}

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) kind: SavedKind,
    pub(crate) version: u32,
    pub(crate) key: u64,
    pub(crate) type_name: &'static str,
    /// The size of a value in memory.
    pub(crate) size: usize,
    /// An empty store of the type.
    pub(crate) model: Values,
    pub(crate) content: Content,
    /// By the version that they read.
    pub(crate) migrations: BTreeMap<u32, Migration>,
    /// For a component.
    pub(crate) copy: Option<Box<CopyColumn>>,
    /// For a resource, an event, a set, or a component's change record.
    pub(crate) global: Option<Box<dyn GlobalOps>>,
    /// Makes the value of a resource for a save that lacks it.
    pub(crate) fallback: Option<Box<dyn Fn() -> Values + Send + Sync>>,
}

impl Entry {
    pub(crate) fn new<T: Component>(name: &str, kind: SavedKind, content: Content) -> Self {
        let (name, key, type_name, model) =
            (name.into(), type_key::<T>(), type_name::<T>(), values::<T>(Vec::new()));
        Self {
            name,
            kind,
            version: 1,
            key,
            type_name,
            size: size_of::<T>(),
            model,
            content,
            migrations: BTreeMap::new(),
            copy: None,
            global: None,
            fallback: None,
        }
    }

    /// The keys that a world knows it by.
    pub(crate) fn keys(&self) -> impl Iterator<Item = u64> {
        self.copy
            .as_ref()
            .map(|_| self.key)
            .into_iter()
            .chain(self.global.as_ref().map(|global| global.key()))
    }

    /// Whether only old saves have it: it is a component that has been split, and no type has its name now.
    pub(crate) fn is_retired(&self) -> bool {
        self.copy.is_none() && self.global.is_none()
    }

    /// Its global in a world, if that holds anything.
    pub(crate) fn global_in<'a>(&self, world: &'a World) -> Option<(&dyn GlobalOps, &'a dyn Global)> {
        let ops = self.global.as_deref()?;
        Some((ops, world.globals.by_key(ops.key()).filter(|global| !global.is_empty())?))
    }

    pub(crate) fn set_ops(&self) -> Option<&dyn SetOps> {
        self.global.as_ref()?.as_set()
    }

    /// Its store, if it is a component that one of the world's ranked tables has.
    pub(crate) fn store_in_use(&self, world: &World) -> Option<StoreId> {
        let (types, ranked) = (world.storage.types(), world.storage.tables().ranked().len());
        types.find(self.key).filter(|&id| {
            self.copy.is_some() && types[id].first_table().is_some_and(|it| it.index() < ranked)
        })
    }

    /// The codec of the current version, unless the type is transient.
    pub(crate) fn codec(&self) -> Option<&Codec> {
        match &self.content {
            Content::Saved(codec) => Some(codec),
            Content::Made(_) => None,
        }
    }

    /// The migrations that a value of this version goes through. They end at a split or a gap.
    pub(crate) fn steps_from(&self, version: u32) -> impl Iterator<Item = &Migration> {
        let mut next = Some(version);
        core::iter::from_fn(move || {
            let (from, step) = self.migrations.get_key_value(&next?)?;
            next = from.checked_add(1).filter(|_| step.split_size.is_none());
            Some(step)
        })
    }

    /// The codec of a version from which migrations lead to the current one, or to a split.
    pub(crate) fn codec_at(&self, version: u32) -> Result<&Codec, Error> {
        let steps = self.version.checked_sub(version).map(|steps| steps as usize);
        let arrives = steps == Some(self.steps_from(version).count())
            || self.steps_from(version).any(|step| step.split_size.is_some());
        let codec = self.migrations.get(&version).map(|migration| &migration.codec).or(self.codec());
        codec.filter(|_| arrives).ok_or_else(|| Error::Version {
            name: self.name.clone(),
            saved: version,
            current: self.version,
        })
    }

    /// Describes a migration that does not fit the next one, or the declared types. `is_component` says whether
    /// the type that has a key is declared as one.
    pub(crate) fn broken_chain(&self, is_component: impl Fn(u64) -> bool) -> Option<String> {
        let Self { name, version, .. } = self;
        self.migrations.iter().find_map(|(&from, Migration { outputs, split_size, .. })| {
            if from >= *version && !(self.is_retired() && from == *version) {
                return Some(format!(
                    "`{name}` has a migration from version {from}, but is at version {version}"
                ));
            }
            if split_size.is_some() {
                let (_, part) = outputs.iter().find(|(key, _)| !is_component(*key))?;
                return Some(format!(
                    "`{name}` is split into `{part}`, which is not declared as a component"
                ));
            }
            let next = self.migrations.get(&(from + 1)).map(|step| &step.codec);
            let next = next.or(self.codec().filter(|_| from + 1 == *version));
            let (output, given) = outputs[0];
            let wanted = next.filter(|next| next.key != output)?.type_name;
            Some(format!("the migration of `{name}` from version {from} gives `{given}`, not `{wanted}`"))
        })
    }

    /// Its entry in the manifest of a save of this format, with the shape that needs no real values.
    pub(crate) fn declared(&self, format: u32) -> (&str, SavedKind, u32, &str) {
        (&self.name, self.kind, self.version, self.codec().map_or("", |codec| codec.shape.known.text(format)))
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        match *fault.0 {
            Cause::Limit(limit, max) => Error::LimitExceeded { limit, max },
            Cause::OutOfMemory(requested) => Error::TooLarge { requested },
            Cause::UntrackedWrite => {
                Error::UntrackedWrite { name: self.name.clone(), type_name: self.type_name }
            }
            Cause::Message(reason) => {
                Error::Value { name: self.name.clone(), type_name: self.type_name, reason }
            }
        }
    }
}
