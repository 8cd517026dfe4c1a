//! Saves: their format, loads, scenes and files.
//!
//! ```text
//!          save                   parse                 decode             install or merge
//! World ---------> bytes ------------------> Document -----------> values ------------------> World
//!                    ^                        |    ^
//!                    +--------- write --------+    +----- text form
//! ```
//!
//! A `Document` is a file's structure, with the game's values still as bytes. It is validated, and its
//! values are decoded and migrated. Everything that can fail comes before a world is touched.

mod adopt;
mod document;
#[cfg(feature = "std")]
mod file;
mod layout;
mod load;
mod merge;
mod migrate;
mod pools;
mod prefab;
mod proof;
mod readable;
mod scene;
mod set_up;
mod upgrade;
mod validation;
mod values;
mod whole;
mod writer;

pub(crate) use document::{Document, Encoded, Fact, StateDoc, TableDoc, WorldDoc};
#[cfg(feature = "std")]
pub use file::{Autosave, write_save};
pub(crate) use layout::{FORMAT, MAGIC, integrity_check};
pub use merge::EntityMap;
pub(crate) use readable::{
    Location, Place, Progress, Spelling, Transcript, ValueState, name_of_f32, name_of_f64, read_edit,
    refusal, style_for,
};
pub(crate) use validation::SavedEntities;
pub(crate) use values::ValueReader;
