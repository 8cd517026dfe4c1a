//! The fixed parts of a save: its header, the tags of its sections and its integrity check.

use crate::schema::SavedKind;
use twox_hash::XxHash3_64;

pub(crate) const MAGIC: &[u8; 8] = b"SLOTWRLD";
/// A save has the lowest format that can hold it, up to this one.
pub(crate) const NEWEST_FORMAT: u32 = 2;

pub(crate) type Tag = &'static [u8; 4];

pub(crate) const FEATURES: Tag = b"NEED";
pub(crate) const TYPES: Tag = b"TYPE";
pub(crate) const WORLD: Tag = b"WRLD";
pub(crate) const TABLE: Tag = b"TABL";
pub(crate) const COLUMN: Tag = b"COLM";
pub(crate) const RESOURCE: Tag = b"RSRC";
pub(crate) const EVENTS: Tag = b"EVNT";
pub(crate) const CHANGES: Tag = b"CHNG";
pub(crate) const POOL: Tag = b"POOL";
pub(crate) const TREE: Tag = b"TREE";
pub(crate) const LIFETIMES: Tag = b"LIFE";

/// The tag of the section that holds a kind's global.
pub(crate) fn global_tag(kind: SavedKind) -> Tag {
    match kind.role() {
        SavedKind::Component => CHANGES,
        SavedKind::Event => EVENTS,
        _ => RESOURCE,
    }
}

pub(crate) fn integrity_check(bytes: &[u8]) -> [u8; 8] {
    XxHash3_64::oneshot(bytes).to_le_bytes()
}
