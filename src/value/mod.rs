//! One value and its bytes: the two encodings, shapes, hashes and limits. It knows no world, and no other module names
//! bincode. docs/values.md tells the whole story.
//!
//! ```text
//!                          yes
//! value --- fits its shape? ---> plain bytes, which mean nothing without the shape
//!                  | no
//!                  +-----------> tagged bytes, which describe themselves
//! ```
//!
//! `list.rs` makes that choice, so start there. `legacy/` has all that is special about files of earlier formats.

mod by_name;
mod declined;
mod encodings;
mod fields;
mod fingerprint;
mod form;
mod hash;
mod host_layout;
pub(crate) mod legacy;
mod limits;
mod list;
mod metered;
mod output;
mod plain;
mod plan;
mod raw;
mod rows;
mod sections;
mod shape;
pub(crate) mod tagged;
mod wire;

pub(crate) use crate::support::fault::{Cause, Fault};
pub(crate) use encodings::{EncodeRows, Encodings, Span};
pub(crate) use fields::FieldRules;
pub(crate) use fingerprint::{Cloned, Fingerprint};
pub(crate) use form::Form;
pub(crate) use hash::{Hasher, LazyHash, List, Summer, sum_items};
pub use host_layout::HostLayout;
pub(crate) use host_layout::MAX_ALIGN;
pub use limits::Limits;
pub(crate) use limits::{MEMORY_PER_BYTE, Quota, Room, within};
pub(crate) use list::{Mode, Pass, Payload, ValueWriter};
pub(crate) use metered::{Meter, Metered};
pub(crate) use output::Output;
pub(crate) use plain::{Decoder, Remap, encode, encode_all, encode_entities, fits};
pub(crate) use plan::Plan;
pub(crate) use raw::{Raw, RawRef};
pub(crate) use rows::Rows;
pub(crate) use sections::{SectionReader, Sections, Tag};
pub(crate) use shape::{
    FIELDS_NAME, Grammar, OldValue, Opened, Purpose, Reading, Recipient, Rehearsal, Sameness, Scalar, Shape,
    Style, View, compare_values, repeated_key,
};
pub use shape::{ShapeKind, ShapePart};
pub(crate) use wire::{BYTES_PER_ITEM, DeltaReader, DeltaWriter, Input, invalid, require};
