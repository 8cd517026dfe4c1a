//! Generational arenas, object pools and a deterministic ECS.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod arena;
mod error;
mod handle;
mod name;
mod pool;
mod query;
mod schedule;
#[cfg(feature = "serde")]
mod sequence;
#[cfg(feature = "serde")]
mod snapshot;
mod storage;
mod threads;
mod tuples;
mod unwind;
mod world;

#[doc(inline)]
pub use arena::Arena;
pub use error::Error;
pub use handle::{Entity, Handle, SideTable};
#[cfg(feature = "serde")]
pub use pool::PoolState;
pub use pool::{Acquired, Overflow, Pool, PoolBuilder, PoolUsage, Refused};
#[cfg(feature = "std")]
pub use pool::{Lease, SharedPool};
pub use query::{
    OnlyDisabled, Or, Query, QueryData, QueryFilter, QueryIter, ReadOnlyData, With, WithDisabled, Without,
};
pub use schedule::{
    Commands, FixedStep, IntoSystem, Parallelism, Res, ResMut, Schedule, Scratch, System, SystemParam, Target,
};
#[cfg(feature = "serde")]
pub use snapshot::{
    Budget, Checkpoint, CheckpointRing, Difference, EntityMap, Limits, SaveInfo, SavedKind, SavedType,
    Schema, inspect,
};
pub use storage::{Bundle, BundleColumns, Component, Spawned, Spawner};
pub use world::{
    Changes, EntityPool, EventReader, EventWriter, Hierarchy, MemoryEntry, MemoryKind, MemoryReport,
    Observed, Observer, PoolId, World,
};

/// What most games use: `use slotworld::prelude::*`.
pub mod prelude {
    #[cfg(feature = "std")]
    pub use crate::SharedPool;
    pub use crate::{
        Arena, Changes, Commands, Entity, EntityPool, EventReader, EventWriter, Handle, Hierarchy,
        IntoSystem, Observed, Observer, OnlyDisabled, Or, Overflow, Pool, PoolId, Query, Res, ResMut,
        Schedule, Scratch, SideTable, With, WithDisabled, Without, World,
    };
    #[cfg(feature = "serde")]
    pub use crate::{Checkpoint, CheckpointRing, Schema};
}

mod sealed {
    use crate::tuples::for_tuples;

    /// Keeps a public trait to this crate's implementations, so that it can change.
    pub trait Sealed {}

    macro_rules! seal {
        ($($T:ident $i:tt),*) => {
            impl<$($T),*> Sealed for ($($T,)*) {}
        };
    }

    seal!();
    for_tuples!(seal);
}
