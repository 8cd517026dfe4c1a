//! Schemas, saves, checkpoints, checksums, diffs, merges and budgets.
//!
//! ```text
//!          save                   parse                 decode             install or merge
//! World ---------> bytes ------------------> Document -----------> Image -------------------> World
//!                    ^                        |    ^
//!                    +--------- write --------+    +----- text form
//! ```
//!
//! A `Document` is a file's structure, with the game's values still as bytes. An `Image` is that
//! checked, decoded and migrated. Everything that can fail comes before a world is touched.
//!
//! The large functions for text, diffs, budgets and `inspect` are `#[inline]` so that only the games
//! that call them compile them. They are a third of the crate's code.

mod budget;
mod cells;
mod census;
mod checkpoint;
mod codec;
mod column;
mod diff;
mod document;
#[cfg(feature = "std")]
mod file;
mod image;
mod inspect;
mod limits;
mod load;
mod merge;
mod registry;
mod renames;
mod ring;
mod save;
mod scene;
mod schema;
mod shape;
mod text;
mod writer;

pub use budget::Budget;
pub use checkpoint::Checkpoint;
pub use diff::Difference;
pub use document::SavedKind;
pub use inspect::{SaveInfo, SavedPool, SavedType, inspect};
pub use limits::Limits;
pub use merge::EntityMap;
pub use ring::CheckpointRing;
pub use schema::Schema;
