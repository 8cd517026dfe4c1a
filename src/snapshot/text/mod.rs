//! The text form: a save in any self-describing serde format. docs/file-format.md describes it.
//!
//! It converts to and from the bytes of a save, so loading, merging, checking and migrating have
//! one implementation.

mod assemble;
mod read;
mod write;

use crate::Entity;
use crate::handle::Key;
use alloc::{string::String, vec::Vec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Ends the key of a value that is given as the hexadecimal digits of its bytes.
const HEX: &str = "@hex";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SlotsText {
    /// How many slots have been used. One that is neither live nor free is retired.
    /// Absent only where a person wrote the text.
    #[serde(serialize_with = "write_count", deserialize_with = "read_count")]
    count: Option<u32>,
    free: Vec<Key>,
}

// RON would spell a plain `Option` as `Some(..)`.
fn write_count<S: Serializer>(count: &Option<u32>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u32(count.unwrap_or(0))
}

fn read_count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    u32::deserialize(deserializer).map(Some)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PoolText {
    name: String,
    limit: u32,
    #[serde(default)]
    members: Vec<Entity>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ChangesText {
    component: String,
    #[serde(default)]
    added: Vec<Entity>,
    #[serde(default)]
    changed: Vec<Entity>,
    #[serde(default)]
    removed: Vec<Entity>,
}
