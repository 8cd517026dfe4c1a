//! The buffers that hold systems' commands until they apply.
//!
//! The world owns them, by system name, so that its memory report and budgets cover them. The types
//! here are generic over the world that the commands apply to, because that world contains them.

mod buffer;
mod queue;
mod sizes;
#[cfg(feature = "parallel")]
mod staging;

pub(crate) use buffer::{Apply, Arg, CommandBuffer, Replay};
pub(crate) use queue::{Queue, Queues};
#[cfg(feature = "parallel")]
pub(crate) use staging::PieceCommands;
