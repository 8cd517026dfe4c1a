//! [`World`]: the tables and the states of one game, with its commands.
//!
//! `definition.rs` has the struct. `commands/` has the buffers in which systems' commands wait, `timeline.rs` tells
//! observers which entities a restore has replaced, and `inboxes.rs` keeps events for readers of effects. The other files
//! add the public methods, one topic each.

mod commands;
mod definition;
#[cfg(feature = "serde")]
mod effects;
mod entities;
#[cfg(feature = "serde")]
mod inboxes;
mod lifecycle;
mod links;
mod memory;
mod observer;
mod pick;
mod pooling;
#[cfg(feature = "serde")]
mod prefabs;
mod sparse;
mod ticks;
mod timeline;
mod values;

#[cfg(feature = "parallel")]
pub(crate) use commands::PieceCommands;
pub(crate) use commands::{Apply, Arg, CommandBuffer, Queue, Replay};
pub use definition::World;
#[cfg(feature = "serde")]
pub(crate) use definition::{DeltaBuffers, LogEntry, SystemLog};
#[cfg(feature = "serde")]
pub use effects::{Effect, Effects};
pub use memory::{MemoryEntry, MemoryReport};
pub use observer::{Observed, Observer, Watcher};
pub use pick::Pick;
pub(crate) use timeline::Era;
pub use timeline::WorldId;
