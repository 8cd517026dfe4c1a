//! Values to bytes and back. No other module names bincode.
//!
//! The bytes are those of bincode's serde support with fixed-width little-endian integers. bincode
//! codes the primitives. The structure around them is handled here, because bincode's own serde
//! adapter cannot limit depth or empty elements, see a skipped field, or remap entities.

mod config;
mod decode;
mod encode;
mod encodings;
mod fault;
mod fingerprint;
mod hasher;
mod metered;
mod quota;
#[cfg(test)]
mod tests;

pub(crate) use decode::{Decoder, Remap};
pub(crate) use encode::{Output, encode, encode_all, encode_slice, is_awkward};
pub(crate) use encodings::{EncodeRows, Encodings};
pub(crate) use fault::{Cause, Fault};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use hasher::Hasher;
pub(crate) use metered::{Meter, Metered};
pub(crate) use quota::{Quota, Room};
