//! The parts of the text form that reading and writing share.

use crate::handle::{Entity, Key};
use alloc::{string::String, vec::Vec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Ends the key of a value that is given as the hexadecimal digits of its bytes.
pub(super) const HEX: &str = "@hex";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SlotsText {
    /// How many slots have been used. One that is neither live nor free is retired.
    /// Absent only where a person wrote the text.
    #[serde(serialize_with = "write_count", deserialize_with = "read_count")]
    pub(super) count: Option<u32>,
    pub(super) free: Vec<Key>,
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
pub(super) struct PoolText {
    pub(super) name: String,
    pub(super) limit: u32,
    #[serde(default)]
    pub(super) members: Vec<Entity>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ChangesText {
    pub(super) component: String,
    #[serde(default)]
    pub(super) added: Vec<Entity>,
    #[serde(default)]
    pub(super) changed: Vec<Entity>,
    #[serde(default)]
    pub(super) removed: Vec<Entity>,
}
