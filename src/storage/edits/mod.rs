//! Edits that can be undone, for applying a delta.
//!
//! Each edit takes a sound state to a sound state or is refused, whatever it is asked to do. None drops or clones a
//! user's value: a new value comes from the [`Stacks`], and an old one goes there. So the edits can be undone
//! exactly, last first, and with no code of the game's.

mod journal;
mod lists;
mod slots;
mod stacks;
mod tables;

pub(crate) use journal::{Journal, TableEditor};
pub(crate) use lists::{Link, Lists, Pair, SparseRows};
pub(crate) use slots::SlotState;
pub(crate) use stacks::Stacks;
