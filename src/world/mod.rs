//! [`World`]: entities, and everything that is kept beside them.
//!
//! `state.rs` defines the struct, from the parts in `attached/`, `queue.rs` and `timeline.rs`. The
//! other files add its methods, one topic each.

mod attached;
mod entities;
mod globals;
mod memory;
mod observer;
mod parenting;
mod pooling;
mod queue;
#[cfg(feature = "serde")]
mod replace;
mod state;
mod ticks;
mod timeline;

pub use attached::{EntityPool, Hierarchy, PoolId};
#[cfg(feature = "serde")]
pub(crate) use globals::{ChangeLists, ChangeRecord};
pub use globals::{Changes, EventReader, EventWriter};
pub(crate) use globals::{Channel, Resource};
pub use memory::{MemoryEntry, MemoryKind, MemoryReport};
pub use observer::{Observed, Observer};
pub(crate) use queue::{Apply, Arg, Lane, Queue, Replay};
pub use state::World;
#[cfg(feature = "serde")]
pub(crate) use timeline::Timeline;
