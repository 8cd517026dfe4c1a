//! The parts of the text form that reading and writing share.

use crate::handle::{Entity, Key};
use alloc::{string::String, vec::Vec};
use serde::Serialize;

/// The version of the text form, which is separate from that of a save's bytes.
pub(super) const TEXT_FORMAT: u32 = 2;

#[derive(Default, Serialize)]
pub(super) struct SlotsText {
    /// How many slots have been used. One that is neither live nor free is retired.
    pub(super) count: u32,
    pub(super) free: Vec<Key>,
}

#[derive(Default, Serialize)]
pub(super) struct PoolText {
    pub(super) name: String,
    pub(super) limit: u32,
    pub(super) members: Vec<Entity>,
}

#[derive(Default, Serialize)]
pub(super) struct ChangesText {
    pub(super) component: String,
    pub(super) added: Vec<Entity>,
    pub(super) changed: Vec<Entity>,
    pub(super) removed: Vec<Entity>,
}

#[derive(Default, Serialize)]
pub(super) struct DroppedText {
    pub(super) event: String,
    pub(super) count: u64,
}

#[derive(Serialize)]
pub(super) struct SettingText<'a> {
    pub(super) name: &'a str,
    pub(super) setting: &'a str,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) value: u32,
}

fn is_zero(value: &u32) -> bool {
    *value == 0
}
