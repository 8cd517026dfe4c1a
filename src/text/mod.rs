//! The text form: a save in any self-describing serde format. docs/file-format.md describes it.
//!
//! It converts to and from the bytes of a save, so loading, merging, checking and migrating have
//! one implementation.
//!
//! ```text
//! save --- write ---> text --- read ---> Parsed --- assemble ---> save
//! ```
//!
//! Those files deal with the text's own keys. `read_value.rs` and `write_value.rs` deal with the game's values.
//! `names.rs`, `prefabs.rs` and `fields.rs` resolve what only people write, before the save is assembled. The
//! large functions are `#[inline]`, so that only the games that call them compile them.

mod adopt;
mod assemble;
mod entity;
mod fields;
mod model;
mod names;
mod outline;
mod parsed;
mod portable;
mod prefabs;
mod read;
mod read_lists;
mod read_value;
mod structure;
mod survey;
mod transient;
mod write;
mod write_value;
