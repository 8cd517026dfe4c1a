//! The plain encoding: a value's numbers and strings one after another, with no names and no types.
//!
//! The bytes are those of bincode's serde support with fixed-width little-endian integers. bincode
//! codes the primitives. The structure around them is handled here, because bincode's own serde
//! adapter cannot limit depth or empty elements, see a skipped field, or remap entities.
//!
//! A type's `Deserialize` reads these bytes by its shape, so its `Serialize` must write just that shape. `fit.rs` checks
//! this for one value, and `paths.rs` lets the encoder spare nearly every value the check.

mod encoder;
mod fit;
mod fixed;
mod paths;
mod read;
mod stage;
#[cfg(test)]
mod tests;
mod write;

pub(super) use encoder::Watch;
pub(crate) use fit::{Names, fits};
pub(super) use paths::{Paths, is_hashed};
pub(super) use read::Elements;
pub(crate) use read::{Decoder, Remap};
pub(super) use stage::{STAGE, Stage};
pub(crate) use write::{Trial, encode, encode_all, encode_entities};
