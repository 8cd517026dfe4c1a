//! The fixed parts of a save: its header, its features, the tags of the tables' sections and its integrity check.

use crate::error::Error;
use crate::state::TYPED_KINDS;
use crate::value::{Fault, Sections, Tag};
use twox_hash::XxHash3_64;

pub(crate) const MAGIC: &[u8; 8] = b"SLOTWRLD";
/// The only format that is written.
pub(crate) const FORMAT: u32 = 3;

pub(crate) const FEATURES: Tag = b"NEED";
pub(crate) const TYPES: Tag = b"TYPE";
pub(crate) const GAME: Tag = b"GAME";
pub(crate) const SET_UP: Tag = b"SETU";
pub(crate) const WORLD: Tag = b"WRLD";
pub(crate) const TABLE: Tag = b"TABL";
pub(crate) const COLUMN: Tag = b"COLM";

/// The features, each with the tag of the section that needs it.
fn known_features() -> impl Iterator<Item = (Tag, &'static str)> {
    TYPED_KINDS
        .iter()
        .flat_map(|typed_kind| typed_kind.tags)
        .filter_map(|&(tag, feature)| Some((tag, feature?)))
}

/// The features that a reader of one save must have: a bit for each that is known.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Features(u32);

impl Features {
    /// Adds those of the sections that `write` gives. It does not ask for their payloads, and so cannot fail.
    pub(super) fn add(&mut self, write: impl FnOnce(Sections<'_>) -> Result<(), Fault>) {
        let _ = write(&mut |tag, _| {
            self.0 |= known_features().position(|known| known.0 == tag).map_or(0, |at| 1 << at);
            Ok(())
        });
    }

    pub(super) fn add_named(&mut self, name: &str) -> Result<(), Error> {
        let at = known_features().position(|known| known.1 == name);
        at.map(|at| self.0 |= 1 << at).ok_or_else(|| Error::UnsupportedFeature { feature: name.into() })
    }

    /// In order of name.
    pub(super) fn names(self) -> impl Iterator<Item = &'static str> {
        let after = move |last: &str| {
            let used = known_features().enumerate().filter(|(at, _)| self.0 >> at & 1 == 1);
            used.map(|(_, (_, name))| name).filter(|&name| name > last).min()
        };
        core::iter::successors(after(""), move |last| after(last))
    }
}

/// It is made in one call. The streaming hasher is no quicker, and in some builds it takes twice as long.
pub(crate) fn integrity_check(bytes: &[u8]) -> [u8; 8] {
    XxHash3_64::oneshot(bytes).to_le_bytes()
}
