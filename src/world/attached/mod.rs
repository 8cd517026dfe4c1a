//! State that is attached to entities and kept outside their tables: hierarchy, lifetimes and pools.

mod hierarchy;
mod lifetimes;
mod pool_id;
mod pools;
mod prefab;

pub use hierarchy::Hierarchy;
pub(crate) use lifetimes::Lifetimes;
pub use pool_id::PoolId;
pub(crate) use pools::{PoolEntry, Pools};
pub use prefab::EntityPool;
