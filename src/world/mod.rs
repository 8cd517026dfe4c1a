//! [`World`]: entities, and everything that is kept beside them.
//!
//! `state.rs` defines the struct, from the parts in `attached/`, `commands/`, `timeline.rs` and
//! `system_log.rs`. The other files add its methods, one topic each.

mod attached;
mod commands;
mod entities;
mod globals;
mod memory;
mod mixes;
mod observer;
mod parenting;
mod pick;
mod pooling;
#[cfg(feature = "serde")]
mod replace;
mod state;
mod system_log;
mod ticks;
mod timeline;
mod writes;

#[cfg(feature = "serde")]
pub(crate) use attached::{Attached, AttachedDoc, PoolDoc, RecordKind, Reservation};
pub use attached::{EntityPool, Hierarchy, PoolId};
#[cfg(feature = "parallel")]
pub(crate) use commands::PieceCommands;
pub(crate) use commands::{Apply, Arg, CommandBuffer, Queue, Replay};
#[cfg(feature = "serde")]
pub(crate) use globals::{ChangeLists, ChangeRecord, KeptTicks, RecordBuilder, not_exclusive};
pub use globals::{
    Changes, EventCursor, EventReader, EventWriter, Relation, Relations, RelationsMut, Sparse, SparseMut,
    Watcher,
};
pub(crate) use globals::{Channel, Resource};
pub use memory::{MemoryEntry, MemoryKind, MemoryReport};
pub use observer::{Observed, Observer};
pub use pick::Pick;
#[cfg(feature = "serde")]
pub(crate) use state::DeltaBuffers;
pub use state::World;
#[cfg(feature = "serde")]
pub(crate) use system_log::{LogEntry, SystemLog};
pub(crate) use timeline::Era;
