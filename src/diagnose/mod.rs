//! Finding out about worlds and saves: diffs, a save's contents, and budgets.
//!
//! The large functions here are `#[inline]`, so that only the games that call them compile them.

mod budget;
mod diff;
mod inspect;

pub use budget::Budget;
pub use diff::Difference;
pub use inspect::{SaveInfo, SavedPool, SavedType, inspect};
