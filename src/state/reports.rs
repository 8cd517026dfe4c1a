//! Which types report their lifecycle, and the way to their channels.

use super::kind::{Ends, State};
use crate::support::reserve::heap_bytes;
use crate::tables::{IdMap, key_bit};
use alloc::vec::Vec;
use core::any::Any;

/// One type that reports.
#[derive(Clone, Copy)]
pub(crate) struct Report {
    /// Its key as a component of tables.
    pub(crate) key: u64,
    /// The keys of its sparse set and of its edges, which need not exist.
    pub(super) sets: [u64; 2],
    /// The keys of the channels of its `Added` and its `Removed`.
    pub(super) channels: [u64; 2],
}

#[derive(Default)]
pub(crate) struct Reports {
    pub(crate) list: Vec<Report>,
    /// A report's position, by the key of its type and by those of its sets.
    positions: IdMap,
    /// The bits of those keys. One test of them lets all the types that do not report go their usual way.
    bits: u64,
}

impl Reports {
    pub(super) fn add(&mut self, report: Report) {
        if self.positions.get(report.key).is_none() {
            for key in report.sets.into_iter().chain([report.key]) {
                self.positions.set(key, self.list.len());
                self.bits |= key_bit(key);
            }
            self.list.push(report);
        }
    }

    /// `false` only if none of the types or sets whose keys have these bits reports.
    #[inline(always)]
    pub(crate) fn may_cover(&self, key_bits: u64) -> bool {
        self.bits & key_bits != 0
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.bits == 0
    }

    /// The report of the type or the set that has this key.
    #[inline]
    pub(crate) fn find(&self, key: u64) -> Option<Report> {
        self.may_cover(key_bit(key)).then(|| self.positions.get(key)).flatten().map(|at| self.list[at])
    }

    pub(super) fn bytes(&self) -> usize {
        heap_bytes(&self.list) + self.positions.bytes()
    }
}

/// The two channels of a type that reports, or the stages that stand for them while a system runs.
pub(crate) struct Sinks<'a> {
    added: &'a mut dyn State,
    removed: &'a mut dyn State,
}

impl<'a> Sinks<'a> {
    #[inline]
    pub(crate) fn new([added, removed]: [&'a mut dyn State; 2]) -> Self {
        Self { added, removed }
    }

    /// A copy for a call that is not inlined. Lending the original would keep all that holds it out of registers.
    #[inline]
    pub(crate) fn reborrow(&mut self) -> Sinks<'_> {
        Sinks { added: self.added, removed: self.removed }
    }

    #[inline]
    pub(crate) fn added(&mut self, ends: Ends) {
        self.added.report(ends, &());
    }

    /// It is called before the value goes, so that a panic in its `Clone` leaves it where it is.
    #[inline]
    pub(crate) fn removed(&mut self, ends: Ends, value: &dyn Any) {
        self.removed.report(ends, value);
    }
}
