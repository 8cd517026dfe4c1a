//! The fixed parts of a save: its header, the tags of its sections and its integrity check.

use crate::schema::Section;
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
pub(crate) const POOL: Tag = b"POOL";
pub(crate) const TREE: Tag = b"TREE";
pub(crate) const LIFETIMES: Tag = b"LIFE";

pub(crate) fn global_tag(section: Section) -> Tag {
    match section {
        Section::Resource => b"RSRC",
        Section::Events => b"EVNT",
        Section::KeptEvents => b"KEPT",
        Section::Changes => b"CHNG",
        Section::Sparse => b"SPRS",
        Section::Relation => b"RELN",
    }
}

/// The features of format 2 in order of name, each with the section that needs it.
const KNOWN_FEATURES: [(&str, Section); 3] =
    [("kept-events", Section::KeptEvents), ("relations", Section::Relation), ("sparse", Section::Sparse)];

/// The features that a reader of one save must have.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Features([bool; KNOWN_FEATURES.len()]);

impl Features {
    /// The features of a save that has these sections.
    pub(crate) fn of(sections: impl Iterator<Item = Section>) -> Self {
        sections.fold(Self::default(), |features, section| {
            Self(core::array::from_fn(|at| features.0[at] || KNOWN_FEATURES[at].1 == section))
        })
    }

    /// The section of the feature that has this name, if this release knows it.
    pub(super) fn section_named(name: &str) -> Option<Section> {
        KNOWN_FEATURES.iter().find(|feature| feature.0 == name).map(|feature| feature.1)
    }

    pub(super) fn names(self) -> impl Iterator<Item = &'static str> {
        KNOWN_FEATURES.iter().zip(self.0).filter(|(_, is_used)| *is_used).map(|(feature, _)| feature.0)
    }

    /// The lowest format that can hold them.
    pub(crate) fn format(self) -> u32 {
        1 + u32::from(self != Self::default())
    }
}

pub(crate) fn integrity_check(bytes: &[u8]) -> [u8; 8] {
    XxHash3_64::oneshot(bytes).to_le_bytes()
}
