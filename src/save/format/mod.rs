//! The binary format of a save, which docs/file-format.md specifies. Nothing here needs a game's types.

mod edges;
mod layout;
mod model;
mod parser;
mod validation;
mod writer;

pub(crate) use edges::{oldest_first, sorted_positions};
pub(crate) use layout::{COLUMN, Features, MAGIC, global_tag, integrity_check};
pub(crate) use model::{Document, Encoded, TableDoc, WorldDoc};
#[cfg(feature = "std")]
pub(crate) use parser::after_header;
pub(crate) use parser::global_values;
pub(crate) use validation::SavedEntities;
pub(crate) use writer::{Writer, checksum};
