//! The schema: the names, versions, shapes and codecs of a game's types.

pub(crate) mod codec;
mod column;
mod declarations;
mod entry;
mod global_ops;
mod globals;
mod limits;
mod manifest;
mod matching;
mod migrations;
mod renames;
mod sets;
mod shape;
mod summer;

pub(crate) use column::{Codec, Values};
pub use declarations::Schema;
pub(crate) use entry::{Content, Entry, Migration};
pub(crate) use global_ops::{Chosen, GlobalOps, SetOps};
pub use limits::Limits;
pub(crate) use limits::{MEMORY_PER_BYTE, within};
pub use manifest::SavedKind;
pub(crate) use manifest::{Declared, GlobalHeader, Section};
pub(crate) use matching::Matched;
pub(crate) use matching::undeclared;
pub(crate) use shape::{Rows, Sameness, Shape};
pub(crate) use summer::{List, Summer};
