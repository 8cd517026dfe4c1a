//! All that a world keeps beside its tables, with one module for each kind of state.
//!
//! ```text
//! kind         view     sections
//! resources    value    RSRC           one state for each type that the game uses
//! events       value    EVNT, KEPT     "
//! lifecycle    value    LFCY           "
//! changes      value    CHNG           "
//! sparse       rows     SPRS           "
//! relations    pairs    RELN           "
//! pools        pairs    POOL           one in every world
//! hierarchy    pairs    TREE           "
//! lifetimes    value    LIFE           "
//! ```
//!
//! `<kind>.rs` has the data, and implements `State` for what a world needs: despawns, ticks, memory and checks. For
//! the two sets, that file has what a game sees, and the data is in `sparse/set.rs` and `relations/edges.rs`.
//! `<kind>/saved.rs` implements `Saved` for what needs the schema's `Clone` and serde: checkpoints, saves, scenes,
//! digests, diffs, deltas, budgets and access by name. Those operations are loops over the states, and are written
//! once for each of the three views in `views.rs`. Where a released format spells a kind in its own way, that spelling
//! is in the kind's module.
//!
//! To add a kind, write its module and add a line to `list.rs`. `toy.rs` is a small example, and
//! docs/architecture.md has the steps.

// What all kinds share.
#[cfg(feature = "serde")]
mod difference;
mod kind;
#[cfg(feature = "serde")]
mod list;
mod masks;
#[cfg(feature = "serde")]
mod prefab;
mod registry;
mod reports;
mod reservation;
#[cfg(feature = "serde")]
mod saved;
#[cfg(feature = "serde")]
mod section;
#[cfg(feature = "serde")]
mod set_up;
#[cfg(feature = "serde")]
mod spelling;
#[cfg(feature = "serde")]
mod views;

// The kinds.
mod changes;
mod events;
mod hierarchy;
mod lifecycle;
mod lifetimes;
mod pools;
mod relations;
mod resources;
mod sparse;
#[cfg(all(test, feature = "serde"))]
mod toy;

pub use changes::{Change, Changes};
pub use events::{EventReader, EventWriter, kept::EventCursor};
pub use hierarchy::Hierarchy;
pub use kind::MemoryKind;
pub use lifecycle::{Added, Removed};
pub use pools::settings::EntityPool;
pub use relations::{Relation, Relations, RelationsMut};
pub use sparse::{Sparse, SparseMut, filter::WithSparse, filter::WithoutSparse, query::MaybeSparse};
#[cfg(feature = "serde")]
pub use {
    difference::{Difference, Rerun},
    prefab::Prefab,
    section::SavedKind,
};

pub(crate) use changes::{ChangeRecord, kept_changes_id, shadows::Shadows};
pub(crate) use events::Channel;
pub(crate) use kind::State;
#[cfg(feature = "serde")]
pub(crate) use lifecycle::lifecycle_keys;
pub(crate) use pools::entry::PoolEntry;
pub(crate) use registry::States;
pub(crate) use relations::edges::EdgeSet;
pub(crate) use reports::Sinks;
pub(crate) use reservation::Reservation;
pub(crate) use resources::Resource;
pub(crate) use sparse::{join, set::SparseSet};
#[cfg(feature = "serde")]
pub(crate) use {
    changes::delta::shadow_bytes,
    changes::kept::change_at,
    changes::saved::{CHANGES, ChangeLists},
    events::saved::{EVENTS, EventCounts},
    hierarchy::saved::Links,
    kind::{End, Ends, StateId},
    lifecycle::saved::{LIFECYCLE, LifecycleEvents},
    lifetimes::saved::TicksLeft,
    list::{BUILT_IN, DELTA_ORDER, TYPED_KINDS},
    masks::Marker,
    pools::Pools,
    pools::saved::{PoolDoc, PoolDocs},
    pools::settings::{Importance, Part, TypedPart},
    prefab::{Handles, Member, Original, SetValues, Source, Template, Value, ValueType, original_of},
    relations::edges::EdgeLists,
    relations::saved::RELATIONS,
    relations::section::{oldest_first, sorted_positions},
    resources::saved::{OneValue, RESOURCES},
    saved::{BuiltIn, Declaration, Ops, Saved, TypedKind},
    section::{Chosen, LiveEntities, Loaded, Section},
    set_up::{SetUp, Setting},
    sparse::saved::{SPARSE, SparseEntities},
    spelling::{Decode, Note, Receiving, Sending},
    views::{Pair, PairView, RowView, ValueList, View, ViewMut},
};
