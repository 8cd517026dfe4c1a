//! Saves: their format, checksums, loads, scenes, files and the text form.
//!
//! ```text
//!          save                   parse                 decode             install or merge
//! World ---------> bytes ------------------> Document -----------> values ------------------> World
//!                    ^                        |    ^
//!                    +--------- write --------+    +----- text form
//! ```
//!
//! A `Document` is a file's structure, with the game's values still as bytes. It is validated, and its
//! values are decoded and migrated. Everything that can fail comes before a world is touched.
//!
//! The large functions for text are `#[inline]`, so that only the games that call them compile them.

mod adopt;
mod duplicate;
#[cfg(feature = "std")]
mod file;
mod format;
mod load;
mod merge;
mod pools;
mod scene;
mod shapes;
mod text;
mod values;
mod whole;

#[cfg(feature = "std")]
pub use file::{Autosave, write_save};
pub(crate) use format::{Document, MAGIC, SavedEntities, global_values, integrity_check};
pub use merge::EntityMap;
pub(crate) use text::{Node, read_edit, write_edit};
pub(crate) use values::{BYTES_PER_STAMPS, BYTES_PER_TABLE_AND_TYPE, shadow_bytes};
