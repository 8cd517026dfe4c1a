//! [`Section`]: what a save holds of one state, apart from the game's values. It is read and checked with no schema.

use super::kind::Ends;
use super::set_up::SetUp;
use crate::error::Error;
use crate::handle::Entity;
use crate::tables::{Component, Store, TableId};
use crate::value::{Fault, Sections};
use alloc::collections::BTreeSet;
use alloc::vec::{Drain, Vec};
use core::any::Any;

/// How a type was declared in the schema that wrote a save.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SavedKind {
    /// A component.
    Component = 0,
    /// A resource, which may be a `Pool`.
    Resource = 1,
    /// An event.
    Event = 2,
    /// A component with no saved values.
    TransientComponent = 3,
    /// A resource with no saved value.
    TransientResource = 4,
    /// A sparse component.
    Sparse = 5,
    /// The value on a relation's edges.
    Relation = 6,
    /// A resource that is a [`PagedVec`](crate::PagedVec).
    PagedResource = 7,
    /// The [`Added`](crate::Added) or the [`Removed`](crate::Removed) events of a type, as `hp@added` or `hp@removed`.
    LifecycleEvent = 8,
}

impl SavedKind {
    pub(crate) const ALL: [Self; 9] = [
        Self::Component,
        Self::Resource,
        Self::Event,
        Self::TransientComponent,
        Self::TransientResource,
        Self::Sparse,
        Self::Relation,
        Self::PagedResource,
        Self::LifecycleEvent,
    ];

    pub(crate) fn is_transient(self) -> bool {
        matches!(self, Self::TransientComponent | Self::TransientResource)
    }

    /// The same kind, without the mark of being transient or paged.
    pub(crate) fn role(self) -> Self {
        match self {
            Self::TransientComponent => Self::Component,
            Self::TransientResource | Self::PagedResource => Self::Resource,
            other => other,
        }
    }
}

/// The library's own part of one state in a file.
pub(crate) trait Section: Any + Send + Sync {
    /// How many of the game's values follow it.
    fn count(&self) -> usize {
        0
    }

    /// For a set: the position of each value with whose it is, in an order that gives the set again if they are added
    /// one by one.
    fn owners(&self) -> Vec<(usize, Ends)> {
        Vec::new()
    }

    /// Writes it as it was read.
    fn write(&self, section: Sections<'_>) -> Result<(), Fault>;

    /// Checks what it says about the entities of its save, or of its delta's result. `name` is that of its type, if it
    /// has one.
    fn check(&self, _: LiveEntities<'_>, _name: &str) -> Result<(), Error> {
        Ok(())
    }
}

impl dyn Section {
    pub(crate) fn get<S: Section>(&self) -> Option<&S> {
        (self as &dyn Any).downcast_ref()
    }

    pub(crate) fn get_mut<S: Section>(&mut self) -> Option<&mut S> {
        (self as &mut dyn Any).downcast_mut()
    }
}

/// The live entities of a save or a world. Each has a number below `count`.
#[derive(Clone, Copy)]
pub(crate) struct LiveEntities<'a> {
    pub(crate) count: usize,
    pub(crate) number: &'a dyn Fn(Entity) -> Option<usize>,
}

impl LiveEntities<'_> {
    /// The number of an entity that is listed in this role, and so must be alive.
    pub(super) fn live(self, entity: Entity, role: &str) -> Result<usize, Error> {
        (self.number)(entity)
            .ok_or_else(|| Error::corrupt(format_args!("{entity} is listed as {role}, but is not alive")))
    }

    /// Fails unless these are alive and distinct. It takes time for all entities, unless there is none here.
    pub(super) fn each_once(self, entities: impl Iterator<Item = Entity>, role: &str) -> Result<(), Error> {
        let mut seen = Vec::new();
        for entity in entities {
            seen.resize(self.count, false);
            if core::mem::replace(&mut seen[self.live(entity, role)?], true) {
                return Err(listed_twice(entity, role));
            }
        }
        Ok(())
    }
}

pub(super) fn listed_twice(entity: Entity, role: &str) -> Error {
    Error::corrupt(format_args!("{entity} is listed twice as {role}"))
}

/// One state of a save, decoded and on its way into a world.
pub(crate) struct Loaded<'a> {
    pub(crate) section: &'a dyn Section,
    /// Its values are the first column. A built-in kind has none.
    pub(crate) values: &'a mut dyn Store,
    /// Gives the handle that one of the save's entities has in the world.
    pub(crate) map: &'a dyn Fn(Entity) -> Entity,
    /// The set-up that it was saved with, if the whole world is being loaded.
    pub(crate) set_up: Option<SetUp>,
}

impl<'a> Loaded<'a> {
    /// For a state whose entities keep their handles, and that comes with no set-up.
    pub(crate) fn new(section: &'a dyn Section, values: &'a mut dyn Store) -> Self {
        Self { section, values, map: &|entity| entity, set_up: None }
    }

    pub(super) fn section<S: Section>(&self) -> &'a S {
        self.section.get().expect("a state is given a section of its own kind")
    }

    /// Takes the values, and leaves their buffer.
    pub(super) fn values<T: Component>(&mut self) -> Drain<'_, T> {
        self.values.typed_mut().column_mut(TableId::ONLY).drain(..)
    }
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
