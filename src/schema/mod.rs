//! The schema: the names, versions, shapes and codecs of a game's types.

pub(crate) mod codec;
mod coder;
mod column;
mod declarations;
mod editing;
mod editors;
mod entry;
mod global_ops;
mod globals;
mod include;
mod limits;
mod manifest;
mod matching;
mod migrations;
mod renames;
mod run_time;
mod sets;
mod shape;
mod summer;

pub(crate) use coder::{InStyle, Item, Shown, Source};
pub(crate) use column::{Codec, Values};
pub use declarations::Schema;
pub(crate) use editing::{Editing, EventCounts, EventOps, Listing, RecordOps, ResourceOps, SparseOps};
pub(crate) use entry::{Content, Entry, FULL_SHAPES, Migration};
pub(crate) use global_ops::{Chosen, GlobalOps, SetOps};
pub use limits::Limits;
pub(crate) use limits::{MEMORY_PER_BYTE, within};
pub use manifest::SavedKind;
pub(crate) use manifest::{Declared, GlobalHeader, Section};
pub(crate) use matching::Matched;
pub(crate) use run_time::{MAX_RUN_TIME_TYPES, check_name, parse_shape, too_many};
pub(crate) use shape::{
    FIELDS_NAME, Grammar, OldValue, Purpose, Reading, Rows, Sameness, Scalar, Shape, Style, View,
    repeated_key,
};
pub use shape::{ShapeKind, ShapePart};
pub(crate) use summer::{List, Summer, in_order};
