//! The values of a game's types in a text.
//!
//! A value has several spellings, and its key says which one is used. The writer takes the first that
//! comes back whole, which it finds out by a rehearsal with a model of the format:
//!
//! ```text
//! value --- record ---> Node --- replay ---> strict ---> bytes, which must be the value's
//! ```
//!
//! `strict` is the adapter that a real deserializer is also read through.

mod alone;
mod asked;
mod floats;
mod keys;
mod node;
mod read;
mod record;
mod replay;
mod spelling;
mod strict;
mod whole;
mod write;

pub(crate) use alone::{read_by_name, read_edit};
pub(crate) use node::Node;
pub(super) use read::read_values;
pub(crate) use write::write_edit;
pub(super) use write::{Owner, write_value};
