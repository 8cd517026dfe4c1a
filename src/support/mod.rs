//! Helpers that know nothing of entities: threads, timing, unwinding, faults, names, bytes, tuples and reserving.

pub(crate) mod atomic;
#[cfg(feature = "serde")]
pub(crate) mod bytes;
pub(crate) mod clock;
pub(crate) mod exclusive;
#[cfg(feature = "serde")]
pub(crate) mod fault;
#[cfg(feature = "serde")]
pub(crate) mod lock;
pub(crate) mod loop_timer;
pub(crate) mod name;
pub(crate) mod reserve;
#[cfg(feature = "serde")]
pub(crate) mod scratch;
pub(crate) mod sealed;
#[cfg(feature = "serde")]
pub(crate) mod sequence;
pub(crate) mod threads;
pub(crate) mod tuples;
pub(crate) mod unwind;
