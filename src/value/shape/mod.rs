//! A type's shape: its fields, variants and primitives, which saves record as a text.
//!
//! ```text
//!               probe, tracer                 text                 compare
//! Deserialize ---------------> Shape (tree) --------> a save -----------------> fits, or differs at
//!      ^                         |
//!      +---- real values ---- walk, reveal
//! ```
//!
//! The tracer finds a shape with no value at hand. To reach the second element of a tuple, or the value
//! of a map, it has to make up what comes before. If the type refuses that, the part is *hidden*. `reveal`
//! then takes the bytes that come before the part from a save, and the tracer goes on with those.
//!
//! A shape also stands in for a type that has no Rust code. `parse` reads its text, and `scan` checks bytes
//! against it. A `View` then opens a checked value, for `show` to serialize and for `by_name` to migrate.
//! `read` goes the other way, from any deserializer to bytes.

mod by_name;
mod compare;
mod order;
mod parse;
mod part;
mod probe;
mod read;
mod reveal;
mod scalar;
mod scan;
mod show;
#[cfg(test)]
mod tests;
mod tracer;
mod tree;
mod view;
mod walk;

pub(crate) use by_name::OldValue;
pub(crate) use order::{Sameness, compare_values};
pub(crate) use parse::Grammar;
pub use part::{ShapeKind, ShapePart};
pub(crate) use probe::runner;
pub(crate) use read::{Purpose, Reading, repeated_key};
pub(crate) use reveal::TypeShape;
pub(crate) use scalar::Scalar;
pub(crate) use show::{FIELDS_NAME, Style};
pub(crate) use tree::Shape;
pub(crate) use view::View;
pub(crate) use walk::Rows;
