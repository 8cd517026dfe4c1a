//! The text form: a save in any self-describing serde format. docs/file-format.md describes it.
//!
//! It converts to and from the bytes of a save, so loading, merging, checking and migrating have
//! one implementation.

mod assemble;
mod model;
mod parsed;
mod read;
mod write;
