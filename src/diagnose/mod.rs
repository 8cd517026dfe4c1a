//! Finding out about worlds and saves: diffs, a save's contents, budgets, and the kit for testing a game.
//!
//! The large functions here are `#[inline]`, so that only the games that call them compile them.

mod budget;
mod diff;
mod inspect;
#[cfg(feature = "std")]
mod releases;
mod step_check;

pub use budget::Budget;
pub use inspect::{SaveInfo, SavedPool, SavedType, inspect, reseal};
