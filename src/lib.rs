//! Generational arenas, object pools and a deterministic ECS, with exact saves and rollback.
//!
//! | For | Start at |
//! |---|---|
//! | values of one type behind handles | [`Arena`] |
//! | reusing objects | [`Pool`], [`EntityPool`], `SharedPool` |
//! | entities and components | [`World`], [`Query`] |
//! | links between entities, and effects that come and go | [`Relations`], [`Sparse`] |
//! | systems, run in parallel | [`Schedule`], [`Commands`] |
//! | saves, rollback and checksums | `Schema`, `Checkpoint` |
//! | sounds and sprites that follow a rollback | `Effects`, [`Observer`], [`Watcher`] |
//! | spectators, late joiners and replays | `Schema::delta_into` |
//! | editors, scripts and mods | `Schema::get`, `Schema::define`, `RunTimeWorld` |
//! | testing and fuzzing a game | `Schema::check_step`, [`Pick`], `reseal` |
//!
//! # Promises
//!
//! - A stale handle stays dead. Only going back to an earlier state revives it.
//! - With capacity reserved, a frame makes no heap allocation.
//! - The same operations give the same world, on any platform and any number of threads.
//! - A save is never misread, and a bad file leaves the running world as it was.
//! - There is no `unsafe` code in this crate.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `std` | yes | `SharedPool`, files, timing; without it the crate is `no_std` with `alloc` |
//! | `parallel` | yes | rayon; without it parallel loops and systems run serially |
//! | `serde` | yes | `Schema` and all snapshots, and serde for handles, arenas and pools |
//! | `arbitrary` | no | `Arbitrary` for [`Pick`] and for handles, to fuzz your own game |
//!
//! The manual is in the package's `docs` folder.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod arena;
#[cfg(feature = "serde")]
mod delta;
#[cfg(feature = "serde")]
mod diagnose;
mod error;
mod handle;
mod paged;
mod pool;
mod query;
#[cfg(feature = "serde")]
mod reflect;
#[cfg(feature = "serde")]
mod rollback;
#[cfg(feature = "serde")]
mod run_time;
#[cfg(feature = "serde")]
mod save;
mod schedule;
#[cfg(feature = "serde")]
mod schema;
mod state;
mod support;
mod tables;
#[cfg(feature = "serde")]
mod text;
#[cfg(feature = "serde")]
mod value;
mod world;

#[doc(inline)]
pub use arena::Arena;
pub use error::Error;
pub use handle::{
    Entity, Handle, ParseHandleError, PoolId, SideTable, SideTableIntoIter, SideTableIter, SideTableIterMut,
};
pub use paged::PagedVec;
#[cfg(feature = "serde")]
pub use pool::PoolState;
pub use pool::{Acquired, Overflow, Pool, PoolBuilder, PoolUsage, Refused};
#[cfg(feature = "std")]
pub use pool::{Lease, SharedPool};
pub use query::{
    Has, IncludeDisabled, Named, OnlyDisabled, Or, Query, QueryData, QueryFilter, QueryIter, ReadOnlyData,
    With, Without,
};
#[cfg(all(feature = "std", feature = "serde"))]
pub use save::{Autosave, write_save};
pub use schedule::{
    Commands, FixedStep, IntoSystem, Parallelism, ParamSet, Res, ResMut, Schedule, ScheduledSystem, Scratch,
    System, SystemParam, Target,
};
pub use state::{
    Added, Change, Changes, EntityPool, EventCursor, EventReader, EventWriter, Hierarchy, MaybeSparse,
    MemoryKind, Relation, Relations, RelationsMut, Removed, Sparse, SparseMut, WithSparse, WithoutSparse,
};
pub use tables::{Bundle, BundleColumns, Component, EntityBuilder, JoinBundles, Joined, Spawned, Spawner};
pub use world::{MemoryEntry, MemoryReport, Observed, Observer, Pick, Watcher, World, WorldId};
#[cfg(feature = "serde")]
pub use {
    diagnose::{Budget, SaveInfo, SavedPool, SavedType, inspect, reseal},
    reflect::{Data, DeclaredType, NamedValue, Selection, Value, ValuePart},
    rollback::{Checkpoint, CheckpointRing},
    run_time::{
        Origin, QueryCursor, RunTimeColumn, RunTimeEffects, RunTimeLookup, RunTimeObserver, RunTimeQuery,
        RunTimeRef, RunTimeSpawner, RunTimeType, RunTimeValue, RunTimeWatcher, RunTimeWorld, Term,
    },
    save::EntityMap,
    schema::Schema,
    state::{Difference, Prefab, Rerun, SavedKind},
    value::{HostLayout, Limits, ShapeKind, ShapePart},
    world::{Effect, Effects},
};
// The expansions of `query_struct!` and `bundle_struct!` name these.
#[doc(hidden)]
pub use {query::QueryStruct, tables::BundleStruct};

/// What most games use: `use slotworld::prelude::*`.
pub mod prelude {
    pub use crate::JoinBundles as _;
    #[cfg(feature = "std")]
    pub use crate::SharedPool;
    pub use crate::{
        Arena, Changes, Commands, Entity, EntityPool, EventCursor, EventReader, EventWriter, FixedStep,
        Handle, Hierarchy, IncludeDisabled, IntoSystem, Observed, Observer, OnlyDisabled, Or, Overflow, Pool,
        PoolId, Query, Relation, Relations, Res, ResMut, Schedule, Scratch, SideTable, Sparse, SparseMut,
        Watcher, With, Without, World,
    };
    #[cfg(feature = "serde")]
    pub use crate::{Checkpoint, CheckpointRing, Schema};
}

/// The manual's examples run as tests. The tutorial's are parts of one project, which `tests/tutorial.sh` builds.
#[cfg(all(doctest, feature = "serde", feature = "parallel"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../docs/pools.md")]
    struct Pools;
    #[doc = include_str!("../docs/determinism.md")]
    struct Determinism;
    #[doc = include_str!("../docs/saves.md")]
    struct Saves;
    #[doc = include_str!("../docs/migrations.md")]
    struct Migrations;
    #[doc = include_str!("../docs/texts.md")]
    struct Texts;
    #[doc = include_str!("../docs/prefabs.md")]
    struct Prefabs;
    #[doc = include_str!("../docs/values.md")]
    struct Values;
    #[doc = include_str!("../docs/testing.md")]
    struct Testing;
    #[doc = include_str!("../docs/rollback.md")]
    struct Rollback;
    #[doc = include_str!("../docs/deltas.md")]
    struct Deltas;
    #[doc = include_str!("../docs/mods.md")]
    struct Mods;
    #[doc = include_str!("../docs/recipes.md")]
    struct Recipes;
}
