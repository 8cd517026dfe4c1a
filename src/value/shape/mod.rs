//! A type's shape: its fields, variants and primitives, which saves record as a text.
//!
//! ```text
//!               probe, tracer                 text                 compare
//! Deserialize ---------------> Shape (tree) --------> a save -----------------> fits, or differs at
//! ```
//!
//! The tracer finds a shape with no value at hand. To reach the second element of a tuple, or the value
//! of a map, it has to make up what comes before. A part that it cannot reach in this way, or that reads whatever
//! comes, is `any`. A shape without such a part is *whole*, and only a whole shape's values can be plain.
//!
//! A shape also stands in for a type that has no Rust code. `parse` reads its text, and `scan` checks bytes
//! against it. A `View` then opens a checked value, for `show` to serialize and for `by_name` to give to
//! a type that `changes` has found to be close enough. `read` goes the other way, from any deserializer to bytes.

mod by_name;
mod changes;
mod compare;
mod given;
mod order;
mod parse;
mod part;
mod probe;
mod read;
mod scalar;
mod scan;
mod show;
#[cfg(test)]
mod tests;
mod tracer;
mod tree;
mod view;
mod walk;

pub(crate) use by_name::{OldValue, Recipient, Rehearsal};
pub(super) use compare::{Comparison, Mismatch, starts_with_a_shape};
pub(crate) use order::{Sameness, compare_values};
pub(crate) use parse::Grammar;
pub use part::{ShapeKind, ShapePart};
pub(crate) use read::{Purpose, Reading, repeated_key};
pub(crate) use scalar::Scalar;
pub(super) use scan::Depth;
pub(crate) use show::{FIELDS_NAME, Style};
pub(crate) use tree::Shape;
pub(super) use tree::{Member, Node, PartId};
pub(crate) use view::{Opened, View};
