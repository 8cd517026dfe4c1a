//! The stamps of one list: one for each page, and above those one for each group of stamps.

use super::levels::{ALL, DIRTY, FAN_OUT, Group, Levels};
use super::page_size::PageSize;
use crate::support::atomic::{AtomicU32, AtomicUsize, SpinLock};
use alloc::{boxed::Box, sync::Arc};
use core::ops::Range;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Issues stamps, each once. Only the stamps of one clock can be compared.
pub(super) type Clock = Arc<AtomicU32>;

/// Stamps are atomic because systems mark them through `&World`, and readers settle them through that too.
///
/// A list is either being written or being read, so marks never meet readers. Each reader settles the stamps before
/// it looks at them. The first one does that under a lock, and the others wait for it, or find nothing left to do.
/// So no stamp changes while any reader looks at it.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    /// `None` for a copy that has not copied anything yet.
    clock: Option<Clock>,
    levels: Option<Box<Levels>>,
    pub(super) page: PageSize,
    /// The stamp of the whole list.
    root: AtomicU32,
    /// How many rows the stamps speak for. Rows that are appended need no mark, since they lie beyond these.
    rows: AtomicUsize,
    settling: SpinLock,
}

impl Tree {
    /// The stamps of a list that has a history of its own.
    pub(super) fn with_clock(page: PageSize) -> Self {
        Self { clock: Some(Clock::default()), page, ..Self::default() }
    }

    #[inline(always)]
    fn level(&self, level: usize) -> &[Group] {
        self.levels.as_ref().map_or(&[], |levels| levels.groups(level))
    }

    /// How many rows it has stamps for. Rows beyond them always count as changed.
    #[inline]
    pub(super) fn capacity(&self) -> usize {
        (self.level(0).len() * FAN_OUT).max(1) * self.page.rows()
    }

    /// Makes stamps for this many rows.
    #[inline]
    pub(super) fn cover(&mut self, rows: usize) {
        if rows > self.capacity() {
            self.grow(rows);
        }
    }

    /// The same, for a tree that is to follow one with pages of this size.
    #[inline]
    pub(super) fn cover_pages(&mut self, rows: usize, page: PageSize) {
        if self.page != page {
            *self = Self { page, ..Self::default() };
        }
        self.cover(rows);
    }

    #[cold]
    fn grow(&mut self, rows: usize) {
        self.levels.get_or_insert_default().grow(self.page.pages(rows), self.root.load(Relaxed));
    }

    #[inline]
    pub(super) fn rows(&self) -> usize {
        self.rows.load(Acquire)
    }

    #[inline(never)]
    pub(super) fn mark(&self, row: usize) {
        let page = self.page.of_row(row);
        if self.levels.as_ref().map_or(page == 0, |levels| levels.dirty_page(page)) {
            self.root.store(DIRTY, Relaxed);
        }
    }

    pub(super) fn mark_rows(&self, rows: Range<usize>) {
        let end = rows.end.min(self.capacity());
        if rows.start < end {
            if let Some(levels) = &self.levels {
                levels.dirty_pages(self.page.of_row(rows.start), self.page.of_row(end - 1));
            }
            self.root.store(DIRTY, Relaxed);
        }
    }

    /// Makes every row count as changed, in constant time.
    pub(super) fn forget(&mut self) {
        self.rows.store(0, Relaxed);
        self.root.store(DIRTY, Relaxed);
    }

    /// Gives the written pages of a list of this length a new stamp. It returns `false` if the clock has run out,
    /// and the stamps must then not be followed.
    #[inline]
    pub(super) fn settle(&self, len: usize) -> bool {
        let rows = len.min(self.capacity());
        let is_settled = self.rows() == rows && self.root.load(Acquire) != DIRTY;
        is_settled || self.settling.hold(|| self.settle_alone(rows))
    }

    /// The root is made dirty before the new length is stored, and gets its stamp last of all. So a reader that sees
    /// that length and then a clean root needs no lock.
    fn settle_alone(&self, new: usize) -> bool {
        let old = self.rows();
        if old != new {
            self.mark_rows(old.min(new)..old.max(new));
            self.rows.store(new, Release);
        }
        if self.is_marked() {
            let Some(new) = self.issue() else { return false };
            self.levels.iter().for_each(|levels| levels.settle(new));
            self.root.store(new, Release);
        }
        true
    }

    pub(super) fn clock(&self) -> Option<&Clock> {
        self.clock.as_ref()
    }

    /// The next stamp of its clock, unless that has run out.
    pub(super) fn issue(&self) -> Option<u32> {
        Some(self.clock()?.fetch_update(Relaxed, Relaxed, |last| last.checked_add(1)).ok()? + 1)
    }

    /// Whether it has been marked since it was last settled.
    pub(super) fn is_marked(&self) -> bool {
        self.root.load(Acquire) == DIRTY
    }

    /// Whether half of the clock's stamps have been issued, so that it is time for a new clock.
    pub(super) fn is_worn(&self) -> bool {
        self.clock.as_ref().is_some_and(|clock| clock.load(Relaxed) > u32::MAX / 2)
    }

    #[inline]
    pub(super) fn shares_clock_with(&self, other: &Self) -> bool {
        self.clock.as_ref().zip(other.clock.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
    }

    /// Whether the two, which share a clock, are known to be equal as a whole.
    #[inline]
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let root = self.root.load(Acquire);
        root != DIRTY && root == other.root.load(Acquire)
    }

    /// The levels of a settled list, whose clock it shares, if it has the stamps that those had before their newest.
    #[inline]
    pub(super) fn just_behind<'a>(&self, settled: &'a Self) -> Option<&'a Levels> {
        settled.levels.as_deref().filter(|levels| levels.come_just_after(self.root.load(Acquire)))
    }

    /// Whether these rows are known to equal those of a settled list.
    #[inline]
    pub(super) fn has_same_rows(&self, settled: &Self, rows: &Range<usize>) -> bool {
        let stamp = |tree: &Self, page: usize| Some(tree.level(0).get(page / FAN_OUT)?.stamp(page % FAN_OUT));
        let is_same = |page| stamp(self, page).is_some_and(|own| Some(own) == stamp(settled, page));
        self.shares_clock_with(settled)
            && rows.end <= self.rows().min(settled.rows())
            && (self.is_same_as(settled)
                || (self.page.of_row(rows.start)..self.page.pages(rows.end)).all(is_same))
    }

    /// A bit for each stamp of one group that differs from that of a settled list. The bits beyond that list's rows
    /// mean nothing, since its stamps there can be dirty.
    #[inline(always)]
    pub(super) fn differing(&self, settled: &Self, level: usize, number: usize) -> u16 {
        match (self.level(level).get(number), settled.level(level).get(number)) {
            (Some(own), Some(other)) => own.bits(|at, stamp| stamp != other.stamp(at)),
            _ => ALL,
        }
    }

    /// Takes the stamps of a list whose items have just been copied. That includes the stamps beyond its end: two
    /// equal stamps must have equal ones below them.
    pub(super) fn copy_from(&mut self, source: &Self) {
        if !self.shares_clock_with(source) {
            self.cover_pages(if self.page == source.page { 0 } else { source.capacity() }, source.page);
            self.mark_rows(0..usize::MAX);
            self.forget();
            self.clock.clone_from(&source.clock);
        }
        if !self.is_same_as(source) {
            let root = source.root.load(Acquire);
            if let Some(levels) = &self.levels {
                match self.just_behind(source).filter(|ahead| root != DIRTY && ahead.top() == levels.top()) {
                    Some(ahead) => levels.catch_up(ahead, root),
                    None => levels.copy_from(source.levels.as_deref(), root),
                }
            }
            self.root.store(root, Relaxed);
        }
        self.rows.store(source.rows().min(self.capacity()), Relaxed);
        if source.rows() > self.capacity() {
            // The root would otherwise speak for pages whose stamps are missing.
            self.root.store(DIRTY, Relaxed);
        }
    }

    /// The size of its buffers. The clock is counted by each list that shares it.
    pub(super) fn bytes(&self) -> usize {
        let clock = self.clock.as_ref().map_or(0, |_| 3 * size_of::<usize>());
        clock + self.levels.as_deref().map_or(0, Levels::bytes)
    }

    /// Lets only this many more stamps be issued.
    #[cfg(all(test, feature = "serde"))]
    pub(super) fn wind_clock_on(&self, left: u32) {
        self.clock.iter().for_each(|clock| _ = clock.fetch_max(u32::MAX - left, Relaxed));
    }
}
