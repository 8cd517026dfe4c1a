//! One value and its bytes: the codec, shapes, hashes and limits. It knows no world, and no other module names bincode.
//!
//! The bytes are those of bincode's serde support with fixed-width little-endian integers. bincode
//! codes the primitives. The structure around them is handled here, because bincode's own serde
//! adapter cannot limit depth or empty elements, see a skipped field, or remap entities.

mod decode;
mod encode;
mod encodings;
mod fault;
mod fingerprint;
mod hash;
mod limits;
mod metered;
mod raw;
mod sections;
mod shape;
#[cfg(test)]
mod tests;
mod wire;

pub(crate) use decode::{Decoder, Remap};
pub(crate) use encode::{Output, encode, encode_all, encode_slice, is_awkward};
pub(crate) use encodings::{EncodeRows, Encodings};
pub(crate) use fault::{Cause, Fault};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use hash::{Hasher, List, Summer, sum_items};
pub use limits::Limits;
pub(crate) use limits::{MEMORY_PER_BYTE, Quota, Room, within};
pub(crate) use metered::{Meter, Metered};
pub(crate) use raw::Raw;
pub(crate) use sections::{Payload, SectionReader, Sections, Tag};
pub(crate) use shape::{
    FIELDS_NAME, Grammar, OldValue, Purpose, Reading, Rows, Sameness, Scalar, Shape, Style, TypeShape, View,
    compare_values, repeated_key, runner,
};
pub use shape::{ShapeKind, ShapePart};
pub(crate) use wire::{BYTES_PER_ITEM, DeltaReader, DeltaWriter, Input, invalid, require};
