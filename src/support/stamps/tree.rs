//! The stamps of one list: one for each page, and above those one for each group of stamps.

use crate::support::reserve::heap_bytes;
use alloc::{sync::Arc, vec::Vec};
use core::ops::Range;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicUsize};

/// How many rows share a stamp. No result depends on it.
pub(crate) const PAGE_ROWS: usize = 32;

/// How many stamps of one level share a stamp of the next. They fill one cache line.
const FAN_OUT: usize = 16;

/// How many pages a stamp of each level stands for.
pub(super) const SPANS: [usize; 3] = [1, FAN_OUT, FAN_OUT * FAN_OUT];

/// The stamp of a page that has been written since it was last settled. It equals no stamp, not even itself.
const DIRTY: u32 = 0;

/// Issues stamps, each once. Only the stamps of one clock can be compared.
type Clock = Arc<AtomicU32>;

/// Stamps are atomic because a capture settles them through `&World`, and a system marks them through that too.
/// Marks never race with settling, since nothing can read a list while it is written. Two threads may settle at
/// once: whichever stamp a page ends up with, it is new and names the same content.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    /// `None` for a copy that has not copied anything yet.
    clock: Option<Clock>,
    /// From the pages upwards.
    levels: [Vec<AtomicU32>; SPANS.len()],
    /// The stamp of the whole list.
    root: AtomicU32,
    /// How many rows the stamps speak for. Rows that are appended need no mark, since they lie beyond these.
    rows: AtomicUsize,
}

impl Tree {
    /// The stamps of a list that has a history of its own.
    pub(super) fn with_clock() -> Self {
        Self { clock: Some(Clock::default()), ..Self::default() }
    }

    /// How many rows it has stamps for. Rows beyond them always count as changed.
    pub(super) fn capacity(&self) -> usize {
        self.levels[0].len() * PAGE_ROWS
    }

    /// Makes stamps for this many rows.
    #[inline]
    pub(super) fn cover(&mut self, rows: usize) {
        if rows > self.capacity() {
            self.grow(rows);
        }
    }

    #[cold]
    fn grow(&mut self, rows: usize) {
        for (level, span) in self.levels.iter_mut().zip(SPANS) {
            let len = rows.div_ceil(span * PAGE_ROWS);
            level.reserve_exact(len - level.len());
            level.resize_with(len, || AtomicU32::new(DIRTY));
        }
    }

    #[inline]
    pub(super) fn rows(&self) -> usize {
        self.rows.load(Acquire)
    }

    #[inline(never)]
    pub(super) fn mark(&self, row: usize) {
        for (level, span) in self.levels.iter().zip(SPANS) {
            let Some(stamp) = level.get(row / (span * PAGE_ROWS)) else { return };
            stamp.store(DIRTY, Relaxed);
        }
        self.root.store(DIRTY, Relaxed);
    }

    pub(super) fn mark_rows(&self, rows: Range<usize>) {
        let end = rows.end.min(self.capacity());
        if rows.start < end {
            for (level, span) in self.levels.iter().zip(SPANS.map(|span| span * PAGE_ROWS)) {
                level[rows.start / span..end.div_ceil(span)]
                    .iter()
                    .for_each(|stamp| stamp.store(DIRTY, Relaxed));
            }
            self.root.store(DIRTY, Relaxed);
        }
    }

    /// Makes every row count as changed, in constant time.
    pub(super) fn forget(&mut self) {
        (*self.rows.get_mut(), *self.root.get_mut()) = (0, DIRTY);
    }

    /// Gives the written pages of a list of this length a new stamp. If the clock has run out they stay dirty,
    /// which is slow but right.
    #[inline]
    pub(super) fn settle(&self, len: usize) {
        let (old, new) = (self.rows(), len.min(self.capacity()));
        if old != new {
            self.mark_rows(old.min(new)..old.max(new));
            self.rows.store(new, Release);
        }
        if self.root.load(Acquire) == DIRTY
            && let Some(clock) = &self.clock
            && let Ok(last) = clock.fetch_update(Relaxed, Relaxed, |last| last.checked_add(1))
        {
            self.settle_level(SPANS.len() - 1, 0..usize::MAX, last + 1);
            self.root.store(last + 1, Release);
        }
    }

    fn settle_level(&self, level: usize, range: Range<usize>, new: u32) {
        let stamps = &self.levels[level];
        for (stamp, at) in stamps[range.start..range.end.min(stamps.len())].iter().zip(range.start..) {
            if stamp.load(Acquire) == DIRTY {
                if level > 0 {
                    self.settle_level(level - 1, at * FAN_OUT..(at + 1) * FAN_OUT, new);
                }
                stamp.store(new, Release);
            }
        }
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
        are_same(Some(&self.root), Some(&other.root))
    }

    /// The same for the pages under one stamp.
    #[inline(always)]
    pub(super) fn is_same_at(&self, other: &Self, level: usize, at: usize) -> bool {
        are_same(self.levels[level].get(at), other.levels[level].get(at))
    }

    /// Takes the stamps of a list whose items have just been copied. That includes the stamps beyond its end: two
    /// equal stamps must have equal ones below them.
    pub(super) fn copy_from(&mut self, source: &Self) {
        if source.clock.is_none() {
            return self.forget();
        }
        if !self.shares_clock_with(source) {
            self.mark_rows(0..usize::MAX);
            self.forget();
            self.clock.clone_from(&source.clock);
        }
        if !self.is_same_as(source) {
            self.copy_level(source, SPANS.len() - 1, 0..usize::MAX);
            *self.root.get_mut() = source.root.load(Acquire);
        }
        *self.rows.get_mut() = source.rows().min(self.capacity());
    }

    fn copy_level(&mut self, source: &Self, level: usize, range: Range<usize>) {
        for at in range.start..range.end.min(self.levels[level].len()) {
            let stamp = source.levels[level].get(at).map_or(DIRTY, |stamp| stamp.load(Acquire));
            let old = core::mem::replace(self.levels[level][at].get_mut(), stamp);
            if level > 0 && (old != stamp || stamp == DIRTY) {
                self.copy_level(source, level - 1, at * FAN_OUT..(at + 1) * FAN_OUT);
            }
        }
    }

    /// The size of its buffers. The clock is counted by each list that shares it.
    pub(super) fn bytes(&self) -> usize {
        let clock = self.clock.as_ref().map_or(0, |_| 3 * size_of::<usize>());
        clock + self.levels.iter().map(heap_bytes).sum::<usize>()
    }

    /// Lets only this many more stamps be issued.
    #[cfg(all(test, feature = "serde"))]
    pub(super) fn wind_clock_on(&self, left: u32) {
        self.clock.iter().for_each(|clock| _ = clock.fetch_max(u32::MAX - left, Relaxed));
    }
}

#[inline(always)]
fn are_same(a: Option<&AtomicU32>, b: Option<&AtomicU32>) -> bool {
    let load = |stamp: Option<&AtomicU32>| stamp.map_or(DIRTY, |stamp| stamp.load(Relaxed));
    let a = load(a);
    a != DIRTY && a == load(b)
}
