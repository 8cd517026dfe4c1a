//! A world's values as people see them: read by name, spelt exactly, compared field by field, and edited.
//!
//! ```text
//! value + shape --> small pieces --> Tree --> one row for each field
//! ```
//!
//! Numbers become text here, so the page never holds one in a JavaScript number.

mod edit;
mod number;
mod piece;
mod reader;
mod rows;
mod tree;

pub(crate) use edit::Edit;
pub(crate) use reader::{Reader, Role, Section};
pub(crate) use rows::{Row, Rows};
pub(crate) use tree::{Kind, Token, Tree};
