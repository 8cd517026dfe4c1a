//! Object pools, and the policies and figures that every kind of pool shares.

mod builder;
mod hooks;
mod objects;
mod policy;
#[cfg(feature = "serde")]
mod saved;
#[cfg(feature = "std")]
mod shared;

pub use builder::PoolBuilder;
pub use objects::Pool;
pub use policy::{Acquired, Overflow, PoolUsage, Refused};
pub(crate) use policy::{Admission, Limiter, importance_rank, least_important};
#[cfg(feature = "serde")]
pub use saved::PoolState;
#[cfg(feature = "std")]
pub use shared::{Lease, SharedPool};
