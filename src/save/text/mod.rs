//! The text form: a save in any self-describing serde format. docs/file-format.md describes it.
//!
//! It converts to and from the bytes of a save, so loading, merging, checking and migrating have
//! one implementation.
//!
//! ```text
//! save --- write ---> text --- read ---> Parsed --- assemble ---> save
//! ```
//!
//! These deal with the text's own keys. `value/` deals with the values of a game's types.

mod assemble;
mod dialect;
mod entries;
mod model;
mod parsed;
mod progress;
mod read;
mod structure;
mod value;
mod write;

pub(crate) use value::{Node, read_by_name, read_edit, write_edit};
