//! Attached state as a digest sees it: three words for each record. docs/file-format.md specifies them.
//!
//! A record's words depend on other records only through the keys of those that it is linked to. Such a key changes
//! only after the link has, so the words change only when the record itself is written.

use super::state::Attached;
use crate::support::stamps::{Stamps, Version};
use core::ops::Range;

/// One of the kinds of attached state.
#[derive(Clone, Copy)]
pub(crate) enum RecordKind {
    Members,
    Hierarchy,
    Lifetimes,
}

impl RecordKind {
    /// In the order that a digest has them.
    pub(crate) const ALL: [Self; 3] = [Self::Members, Self::Hierarchy, Self::Lifetimes];
}

impl Attached {
    pub(crate) fn record_stamps_mut(&mut self, kind: RecordKind) -> &mut Stamps {
        match kind {
            RecordKind::Members => self.pools.members.stamps_mut(),
            RecordKind::Hierarchy => self.hierarchy.families.stamps_mut(),
            RecordKind::Lifetimes => self.lifetimes.deadlines.stamps_mut(),
        }
    }

    /// The settled stamps of a kind's list of records, and its length.
    pub(crate) fn record_version(&self, kind: RecordKind) -> (Version<'_>, usize) {
        match kind {
            RecordKind::Members => self.pools.members.version(),
            RecordKind::Hierarchy => self.hierarchy.families.version(),
            RecordKind::Lifetimes => self.lifetimes.deadlines.version(),
        }
    }

    /// Visits the words of the records at some positions. `ticks` are the world's.
    pub(crate) fn each_record(
        &self,
        kind: RecordKind,
        rows: Range<usize>,
        ticks: u32,
        visit: &mut dyn FnMut([u64; 3]),
    ) {
        match kind {
            RecordKind::Members => {
                let members = &self.pools.members;
                members.held_in(rows).for_each(|id| visit(members.words(id, members[id].pool.0.get())));
            }
            RecordKind::Hierarchy => {
                let families = &self.hierarchy.families;
                let children = families.held_in(rows).filter_map(|id| Some((id, families[id].parent?)));
                children.for_each(|(id, parent)| visit(families.words(id, families.key(parent).to_bits())));
            }
            RecordKind::Lifetimes => {
                let deadlines = &self.lifetimes.deadlines;
                for id in deadlines.held_in(rows) {
                    visit([
                        deadlines.key(id).to_bits(),
                        ticks.wrapping_add(self.lifetimes.ticks_left(id)).into(),
                        0,
                    ]);
                }
            }
        }
    }
}
