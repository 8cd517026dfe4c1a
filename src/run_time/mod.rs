//! Playing a game with types that are defined at run time, for scripts and for engines in other languages.
//!
//! A [`RunTimeType`] stands where Rust code names a type, and a [`RunTimeWorld`] has the methods that take one. The
//! values are in the same tables and states as those of Rust types, so saves, rollback and deltas need nothing from
//! here.

mod commands;
mod entities;
mod follow;
mod pools;
mod query;
mod reach;
mod states;
mod system;
mod types;
mod values;

pub use crate::tables::{RunTimeLookup, RunTimeSpawner};
pub use entities::Origin;
pub use follow::{RunTimeEffects, RunTimeObserver, RunTimeWatcher};
pub use query::{QueryCursor, RunTimeColumn, RunTimeQuery, Term};
pub use reach::RunTimeWorld;
pub use types::RunTimeType;
pub use values::{RunTimeRef, RunTimeValue};
