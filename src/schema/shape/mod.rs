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

mod compare;
mod order;
mod probe;
mod reveal;
#[cfg(test)]
mod tests;
mod tracer;
mod tree;
mod walk;

pub(crate) use order::{Sameness, compare_values};
pub(crate) use probe::runner;
pub(crate) use tree::Shape;
pub(crate) use {reveal::TypeShape, walk::Rows};
