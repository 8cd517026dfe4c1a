//! [`State`]: what a world needs from each kind of state.

use crate::error::Error;
use crate::handle::Entity;
use crate::paged::EachStamps;
use crate::support::reserve::BufferUsage;
use crate::tables::{EntityTable, Storage, type_key};
use alloc::{boxed::Box, collections::TryReserveError, sync::Arc, vec::Vec};
use core::any::Any;

/// What a [`MemoryEntry`](crate::MemoryEntry) describes. A report has its lines in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// The entity table, which has a slot for each entity.
    Slots,
    /// The rows of one mix of components.
    Table,
    /// The events of one type.
    Events,
    /// One system's commands.
    Commands,
    /// An entity pool. Its capacity is its limit, and its rows are counted under tables.
    Pool,
    /// The records of the entities that have a parent or a child.
    Hierarchy,
    /// The records of the entities that have a lifetime.
    Lifetimes,
    /// The records of the entities that are in a pool.
    Members,
    /// What the world keeps for its observers and its readers of effects. Each of those also has memory of its own.
    Observers,
    /// The sparse components of one type.
    Sparse,
    /// The edges of one relation.
    Relation,
    /// The change record of one tracked type, with its copy of the values.
    Changes,
    /// One resource.
    Resource,
    /// The buffers that making and applying deltas reuse. A world that has done neither has no such line.
    Deltas,
    /// The world's lists of its tables, types, pools and systems, and of the sets that each entity is in.
    Index,
}

/// Something that a world keeps beside its tables.
///
/// A state stays once it is made, so that emptying and refilling it does not allocate. An empty state and a missing one
/// mean the same to the game.
pub trait State: Any + Send + Sync {
    /// The key by which a world finds it.
    #[inline]
    fn key() -> u64
    where
        Self: Sized,
    {
        type_key::<Self>()
    }

    /// Its line in the memory report.
    fn memory_kind(&self) -> MemoryKind;

    /// The Rust name of the game's type, or else what the memory report calls it.
    fn type_name(&self) -> &'static str;

    /// How to declare it, for a schema that lacks it.
    #[cfg(feature = "serde")]
    fn advice(&self) -> &'static str {
        ""
    }

    fn is_empty(&self) -> bool;

    /// Whether its value has been taken out for a while, and will come back.
    fn is_in_scope(&self) -> bool {
        false
    }

    /// Empties it, and keeps its memory and its set-up.
    fn clear(&mut self);

    /// Does its part of `World::tick`.
    fn tick(&mut self, _: &Storage) {}

    /// For a change record: the key of the channel that can keep its changes, and the added, changed and removed.
    fn last_changes(&self) -> Option<(u64, [&[Entity]; 3])> {
        None
    }

    /// Is called on an empty state when a save or a checkpoint with this many ticks lacks it. A change record then
    /// counts the components that exist as unchanged.
    fn start_late(&mut self, _: &Storage, _ticks: u64) {}

    /// Fails if one of its own rules is broken.
    fn check_invariants(&self, _: &EntityTable) -> Result<(), Error> {
        Ok(())
    }

    // Only the channel of a lifecycle event needs the next three methods.

    /// Sends the event for a value that comes or goes.
    fn report(&mut self, _: Ends, _value: &dyn Any) {}

    /// Lends a stand-in to report to while the channel is shared. A second call takes it back, and sends its events.
    fn swap_stage(&mut self, _set: usize, _lent: &mut Option<Box<dyn State>>) {}

    /// The operations for snapshots, if it brings its own.
    #[cfg(feature = "serde")]
    fn own_operations(&self) -> Option<&'static dyn Any> {
        None
    }

    // A *set* is a state that holds values of one type for entities. Only a set needs the next seven methods.

    fn is_set(&self) -> bool {
        false
    }

    /// Whether the entity has a value, or is the source of a pair.
    fn holds(&self, _: Entity) -> bool {
        false
    }

    /// Visits each entity that it has anything for, at least once.
    fn each_member(&self, _: &mut dyn FnMut(Entity)) {}

    /// Removes all that it has for an entity, even if a value's `Drop` panics. It appends the entities that must be
    /// despawned in turn to `doomed`.
    fn forget(&mut self, _: Entity, _doomed: &mut Vec<Entity>) {}

    /// Visits the values that `forget` would remove, in that order.
    fn each_value_of(&self, _: Entity, _visit: &mut dyn FnMut(Ends, &dyn Any)) {}

    /// Visits the entities that `forget` would doom.
    fn each_doomed_by(&self, _: Entity, _visit: &mut dyn FnMut(Entity)) {}

    /// The most entities that all calls of `forget` can append to `doomed`, while it does not grow.
    fn most_doomed(&self) -> usize {
        0
    }

    // The rest concerns memory, and changes nothing that the game can see.

    /// Makes the room that it needs when the tables are as full as they can get without allocating.
    fn fit(&mut self, _: &Storage) -> Result<(), TryReserveError> {
        Ok(())
    }

    fn shrink_to_fit(&mut self) {}

    /// Its figures. The bytes leave out its own size.
    fn usage(&self) -> BufferUsage;

    fn reset_usage(&mut self) {}

    fn each_stamps(&mut self, _: EachStamps<'_>) {}
}

/// Which state is meant. Those of run-time types share a Rust type, so that cannot tell.
#[derive(Clone)]
pub(crate) struct StateId {
    pub(crate) key: u64,
    pub(crate) run_time_name: Option<Arc<str>>,
    /// Whether its type is known only from a save.
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) is_adopted: bool,
}

impl StateId {
    #[inline]
    pub(crate) fn of<S: State>() -> Self {
        Self::of_key(S::key())
    }

    /// That of a Rust type's state which has this key.
    #[inline]
    pub(crate) fn of_key(key: u64) -> Self {
        Self { key, run_time_name: None, is_adopted: false }
    }
}

/// One end of a pair of entities.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum End {
    Source,
    Target,
}

/// Whose a value is: an entity's, or that of the edge from it to a target.
pub(crate) type Ends = (Entity, Option<Entity>);
