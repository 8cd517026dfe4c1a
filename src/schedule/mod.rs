//! Systems, their parameters, commands, stages and phases.
//!
//! Systems borrow by moving. Before a stage, the columns and states that each system writes are
//! swapped into its own state; the rest is shared as `&World`. That needs no lock and no `unsafe`.

mod access;
mod closures;
mod commands;
mod fixed_step;
mod parallel;
mod param;
mod param_set;
mod phases;
mod runner;
mod sequence;
mod sets;
mod stage;
mod system;

pub use commands::{Commands, Target};
pub use fixed_step::FixedStep;
pub use param::{Res, ResMut, Scratch, SystemParam};
pub use param_set::ParamSet;
pub use runner::{Schedule, ScheduledSystem};
pub use stage::Parallelism;
pub use system::{IntoSystem, System};
#[cfg(feature = "serde")]
pub(crate) use {
    param::{Context, Missing},
    system::{Body, Failure, SystemOutput},
};
