//! The binary format of a save, which docs/file-format.md specifies. Nothing here needs a game's types.

mod layout;
mod model;
mod parser;
mod validation;
mod writer;

pub(crate) use layout::{COLUMN, global_tag};
pub(crate) use model::{Document, Encoded, TableDoc, WorldDoc};
#[cfg(feature = "std")]
pub(crate) use parser::after_header;
pub(crate) use parser::global_values;
pub(crate) use validation::SavedEntities;
pub(crate) use writer::{Writer, checksum};
