//! The tagged encoding: each part of a value starts with a byte that says what it is, and fields and variants have
//! names.
//!
//! It holds what JSON holds, so whatever a type does to survive JSON works here too. For the same reason it is
//! human-readable to serde, whose buffers for `untagged` and `flatten` always say that they are. Beyond JSON it has
//! entities, every float, keys of any type, and `Some(None)`. docs/values.md lists the bytes.
//!
//! This is not CBOR or MessagePack, because their crates cannot show an entity to a merge before serde buffers it,
//! count memory, or hash a map without sorting it.

mod edit;
mod hash;
mod lost;
mod order;
mod parse;
mod position;
mod read;
mod reader;
mod sink;
mod spell;
mod token;
mod write;

pub(crate) use edit::FieldEdits;
pub(crate) use hash::{hash, hash_encoded, hash_ignoring_order};
pub(super) use lost::check_fields;
pub(super) use order::with_repeats;
pub(crate) use parse::{from_hex, parse};
pub(super) use position::Position;
pub(super) use read::{Checked, read};
pub(crate) use read::{check_fields_of, with_reader};
pub(crate) use sink::{Options, enclose};
pub(crate) use spell::{Escapes, Hex, Spelt, escaped};
pub(super) use token::check_front;
pub(crate) use token::{Group, PLAIN, Token, is_within_depth, split_off};
pub(crate) use write::{size, write};
