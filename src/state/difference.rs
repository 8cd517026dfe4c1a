//! What a diff or a step check can find, and its messages.

use crate::handle::Entity;
use alloc::{boxed::Box, string::String};
use core::fmt;

/// One way in which two worlds differ, from [`Schema::diff`](crate::Schema::diff) or
/// [`Schema::check_step`](crate::Schema::check_step). The names of types are those of the schema.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Difference {
    /// The entity is alive in the first world only.
    OnlyInFirst(Entity),
    /// The entity is alive in the second world only.
    OnlyInSecond(Entity),
    /// The entity's component of this name has another value, or is in one world only.
    Component(Entity, String),
    /// The entity is disabled in one world only.
    Enabled(Entity),
    /// The entity has other children, or has them in another order.
    Children(Entity),
    /// The entity has another parent, or has one in one world only.
    Parent(Entity),
    /// The entity has another lifetime.
    Lifetime(Entity),
    /// The resource has another value, or is in one world only.
    Resource(String),
    /// The events of this type differ.
    Events(String),
    /// The tracked changes of this component differ.
    Changes(String),
    /// The entity pool has other members, ages or limit, or is in one world only.
    Pool(String),
    /// The same entities are in another order of tables or rows.
    Order,
    /// The same entities are alive, but the handles to come differ.
    NextHandles,
    /// The worlds have had different numbers of ticks.
    Ticks,
    /// The values of this difference are equal, but for the order of a hash map or a hash set that their type turns
    /// into something else, such as a list, before serde sees it. Digests see that order.
    HashOrder(Box<Difference>),
    /// The entity's sparse component of this name has another value, or is in one world only.
    Sparse(Entity, String),
    /// The same entities have the same sparse components of this name, but in another order.
    SparseOrder(String),
    /// The entity has other targets or sources in the relation of this name, has them in another order, or has
    /// other values on the edges to its targets.
    Edges(Entity, String),
    /// The type or the entity pool of this name has other [set-up](crate::Schema::set_up), so the two worlds play
    /// differently even where their states are equal.
    SetUp(String),
    /// Only from a step check: this system, or its commands, gave another result from the same state, and none before
    /// it did. The conditions of a phase count as the system `phase name`.
    System(String),
    /// Only from a step check: the differences since the last such item came from running the step in this way.
    Rerun(Rerun),
}

impl Difference {
    /// The entity that it concerns, if it concerns one.
    pub(crate) fn entity(&self) -> Option<Entity> {
        match self {
            Self::OnlyInFirst(entity)
            | Self::OnlyInSecond(entity)
            | Self::Component(entity, _)
            | Self::Enabled(entity)
            | Self::Children(entity)
            | Self::Parent(entity)
            | Self::Lifetime(entity)
            | Self::Sparse(entity, _)
            | Self::Edges(entity, _) => Some(*entity),
            Self::HashOrder(difference) => difference.entity(),
            _ => None,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OnlyInFirst(entity) => write!(f, "entity {entity} is only in the first world"),
            Self::OnlyInSecond(entity) => write!(f, "entity {entity} is only in the second world"),
            Self::Component(entity, name) => write!(f, "entity {entity} differs in `{name}`"),
            Self::Enabled(entity) => write!(f, "entity {entity} is disabled in only one world"),
            Self::Children(entity) => write!(f, "entity {entity} differs in its children"),
            Self::Parent(entity) => write!(f, "entity {entity} differs in its parent"),
            Self::Lifetime(entity) => write!(f, "entity {entity} differs in its lifetime"),
            Self::Resource(name) => write!(f, "the resource `{name}` differs"),
            Self::Events(name) => write!(f, "the `{name}` events differ"),
            Self::Changes(name) => write!(f, "the tracked changes of `{name}` differ"),
            Self::Pool(name) => write!(f, "the pool `{name}` differs"),
            Self::SetUp(name) => {
                write!(f, "the set-up of `{name}` differs; make both worlds with `Schema::new_world`")
            }
            Self::Order => f.write_str("the order of tables or rows differs"),
            Self::NextHandles => f.write_str("the handles to come differ"),
            Self::Ticks => f.write_str("the numbers of ticks differ"),
            Self::Sparse(entity, name) => write!(f, "entity {entity} differs in its sparse `{name}`"),
            Self::SparseOrder(name) => write!(f, "the order of the sparse `{name}` differs"),
            Self::Edges(entity, name) => write!(f, "entity {entity} differs in its `{name}` edges"),
            Self::System(name) => write!(f, "the first system whose result differs is `{name}`"),
            Self::Rerun(rerun) => {
                write!(f, "the step gives another result {rerun}; look for {}", rerun.usual_cause())
            }
            Self::HashOrder(difference) => write!(
                f,
                "{difference}, but only in the order of a hash map or set that is converted for serde; sort it there"
            ),
        }
    }
}

/// A way in which [`Schema::check_step`](crate::Schema::check_step) runs a step again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rerun {
    /// After restoring a checkpoint, as a rollback does.
    AfterRestore,
    /// After loading a save.
    AfterLoad,
    /// In a rayon pool of one thread. Like the next, it is left out on WebAssembly and without the `parallel` feature.
    OnOneThread,
    /// In a rayon pool of four threads. Parallel loops and stages are shared among them however short they are, and
    /// start from the back, so that a result which depends on their order shows in a small world too.
    OnSeveralThreads,
    /// In one of those ways, but not when that way was tried a second time, so it is probably not the cause.
    NowAndThen,
}

impl Rerun {
    fn usual_cause(self) -> &'static str {
        match self {
            Self::AfterRestore => {
                "a value that a restore does not bring back, as in a closure, a `static` or a transient type, and for \
                 the order of a hash map"
            }
            Self::AfterLoad => "a field that serde skips, and for a hash map in the state",
            Self::NowAndThen => "a counter in a closure or a `static`, a small hash map, or a rare race",
            Self::OnOneThread | Self::OnSeveralThreads => {
                "atomics, locks, thread-local values and rayon's own reductions"
            }
        }
    }
}

impl fmt::Display for Rerun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AfterRestore => "after a restore",
            Self::AfterLoad => "after a save and a load",
            Self::OnOneThread => "on one thread",
            Self::OnSeveralThreads => "on several threads",
            Self::NowAndThen => "now and then",
        })
    }
}
