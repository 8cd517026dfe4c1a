//! How a save describes a type, and the values that it holds of it.

use crate::handle::Entity;
use crate::storage::EdgeLists;
use crate::world::{ChangeLists, KeptTicks};
use alloc::{string::String, vec::Vec};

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
}

impl SavedKind {
    pub(crate) const ALL: [Self; 7] = [
        Self::Component,
        Self::Resource,
        Self::Event,
        Self::TransientComponent,
        Self::TransientResource,
        Self::Sparse,
        Self::Relation,
    ];

    /// The same kind, without the mark of being transient.
    pub(crate) fn role(self) -> Self {
        match self {
            Self::TransientComponent => Self::Component,
            Self::TransientResource => Self::Resource,
            other => other,
        }
    }
}

/// An entry of the manifest.
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) kind: SavedKind,
    pub(crate) version: u32,
    pub(crate) shape: String,
}

/// The kinds of section that hold a global.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Resource,
    Events,
    /// Events of which some are kept, or have been.
    KeptEvents,
    Changes,
    Sparse,
    Relation,
}

impl Section {
    pub(crate) const ALL: [Self; 6] =
        [Self::Resource, Self::Events, Self::KeptEvents, Self::Changes, Self::Sparse, Self::Relation];

    /// Whether it can hold a type of this kind.
    pub(crate) fn fits(self, kind: SavedKind) -> bool {
        match self {
            Self::Resource => kind.role() == SavedKind::Resource,
            Self::Events | Self::KeptEvents => kind == SavedKind::Event,
            Self::Changes => kind == SavedKind::Component,
            Self::Sparse => kind == SavedKind::Sparse,
            Self::Relation => kind == SavedKind::Relation,
        }
    }
}

/// What a save holds of a global, before its values.
#[derive(Clone)]
pub(crate) enum GlobalHeader {
    Resource,
    /// The values are the kept events, the ready ones and the pending ones.
    Events {
        kept: KeptTicks,
        ready: usize,
        pending: usize,
    },
    Changes(ChangeLists),
    Sparse(Vec<Entity>),
    Relation(EdgeLists),
}

impl GlobalHeader {
    /// How many values follow.
    pub(crate) fn count(&self) -> usize {
        match self {
            Self::Resource => 1,
            Self::Events { kept, ready, pending } => {
                kept.events().saturating_add(*ready).saturating_add(*pending)
            }
            Self::Changes(lists) => lists.seen.len(),
            Self::Sparse(entities) => entities.len(),
            Self::Relation(lists) => lists.edges.len(),
        }
    }

    pub(crate) fn section(&self) -> Section {
        match self {
            Self::Resource => Section::Resource,
            Self::Events { kept, .. } if kept.is_empty() => Section::Events,
            Self::Events { .. } => Section::KeptEvents,
            Self::Changes(_) => Section::Changes,
            Self::Sparse(_) => Section::Sparse,
            Self::Relation(_) => Section::Relation,
        }
    }

    /// Whether its values belong to entities, so that a scene can have it and a merge adds it.
    pub(crate) fn is_set(&self) -> bool {
        matches!(self, Self::Sparse(_) | Self::Relation(_))
    }

    /// Replaces the entities of a set.
    pub(crate) fn map_members(&mut self, map: impl Fn(Entity) -> Entity) {
        match self {
            Self::Sparse(entities) => entities.iter_mut().for_each(|entity| *entity = map(*entity)),
            Self::Relation(lists) => {
                lists.edges.iter_mut().for_each(|edge| *edge = (map(edge.0), map(edge.1)))
            }
            Self::Resource | Self::Events { .. } | Self::Changes(_) => {}
        }
    }
}
