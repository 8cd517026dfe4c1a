//! A world's values as people see them: read by name, spelt exactly, compared field by field, and edited.
//!
//! ```text
//! slotworld::Data + shape --> Tree --> one row for each field
//! ```
//!
//! Numbers become text here, so the page never holds one in a JavaScript number.

mod data;
mod edit;
mod number;
mod reader;
mod rows;
mod tree;

pub(crate) use edit::Edit;
pub(crate) use reader::{Reader, Role, Section};
pub(crate) use rows::each_row;
pub(crate) use tree::{Kind, Token, Tree};
