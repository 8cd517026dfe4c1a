//! How a save describes a type, and the values that it holds of it.

use crate::world::ChangeLists;
use alloc::string::String;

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
}

impl SavedKind {
    pub(crate) const ALL: [Self; 5] =
        [Self::Component, Self::Resource, Self::Event, Self::TransientComponent, Self::TransientResource];

    /// `Component`, `Resource` or `Event`, transient or not.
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

/// What a save holds of a resource, an event channel or a change record, before its values.
#[derive(Clone)]
pub(crate) enum GlobalHeader {
    Resource,
    Events { ready: usize, pending: usize },
    Changes(ChangeLists),
}

impl GlobalHeader {
    /// How many values follow.
    pub(crate) fn count(&self) -> usize {
        match self {
            Self::Resource => 1,
            Self::Events { ready, pending } => ready.saturating_add(*pending),
            Self::Changes(lists) => lists.seen.len(),
        }
    }
}
