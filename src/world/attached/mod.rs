//! Attached state: what is kept for some entities outside their tables. That is the hierarchy,
//! lifetimes and the membership of pools. Its memory follows the entities that have it.

mod hierarchy;
mod lifetimes;
#[cfg(feature = "serde")]
mod listing;
#[cfg(feature = "serde")]
mod pairs;
mod pool_entry;
mod pool_id;
mod pools;
mod prefab;
mod ranking;
mod state;
#[cfg(feature = "serde")]
mod words;

pub use hierarchy::Hierarchy;
#[cfg(feature = "serde")]
pub(crate) use listing::{AttachedDoc, PoolDoc};
pub(crate) use pool_entry::PoolEntry;
pub use pool_id::PoolId;
pub use prefab::EntityPool;
pub(crate) use state::{Attached, Reservation};
#[cfg(feature = "serde")]
pub(crate) use words::RecordKind;
