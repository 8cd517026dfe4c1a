//! The stamps of one list: one for each page, and above those one for each group of stamps.

use crate::support::atomic::{AtomicU32, AtomicUsize, SpinLock};
use crate::support::reserve::heap_bytes;
use alloc::{sync::Arc, vec::Vec};
use core::ops::Range;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// How many rows share a stamp. No result depends on it.
pub(crate) const PAGE_ROWS: usize = 32;

/// How many stamps of one level share a stamp of the next. They fill one cache line.
pub(super) const FAN_OUT: usize = 16;

/// How many pages a stamp of each level stands for.
pub(super) const SPANS: [usize; 3] = [1, FAN_OUT, FAN_OUT * FAN_OUT];

const TOP: usize = SPANS.len() - 1;

/// The stamp of a page that has been written since it was last settled. It equals no stamp, not even itself.
const DIRTY: u32 = 0;

/// Issues stamps, each once. Only the stamps of one clock can be compared.
type Clock = Arc<AtomicU32>;

/// The stamps that share a stamp of the next level.
#[derive(Debug, Default)]
#[repr(align(64))]
struct Group([AtomicU32; FAN_OUT]);

impl Group {
    /// A bit for each stamp of which `holds` is true. It has no branches, since they could not be predicted.
    #[inline]
    fn bits(&self, holds: impl Fn(usize, u32) -> bool) -> u32 {
        let mut bits = 0;
        for at in (0..FAN_OUT).rev() {
            bits = 2 * bits + u32::from(holds(at, self.0[at].load(Acquire)));
        }
        bits
    }
}

/// The positions of the bits that are set.
fn positions(mut bits: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let at = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(at)
    })
}

/// Stamps are atomic because systems mark them through `&World`, and readers settle them through that too.
///
/// A list is either being written or being read, so marks never meet readers. Each reader settles the stamps before
/// it looks at them. The first one does that under a lock, and the others wait for it, or find nothing left to do.
/// So no stamp changes while any reader looks at it.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    /// `None` for a copy that has not copied anything yet.
    clock: Option<Clock>,
    /// From the pages upwards.
    levels: [Vec<Group>; SPANS.len()],
    /// The stamp of the whole list.
    root: AtomicU32,
    /// How many rows the stamps speak for. Rows that are appended need no mark, since they lie beyond these.
    rows: AtomicUsize,
    settling: SpinLock,
}

impl Tree {
    /// The stamps of a list that has a history of its own.
    pub(super) fn with_clock() -> Self {
        Self { clock: Some(Clock::default()), ..Self::default() }
    }

    /// How many rows it has stamps for. Rows beyond them always count as changed.
    pub(super) fn capacity(&self) -> usize {
        self.levels[0].len() * FAN_OUT * PAGE_ROWS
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
            let len = rows.div_ceil(FAN_OUT * span * PAGE_ROWS);
            level.reserve_exact(len - level.len());
            level.resize_with(len, Group::default);
        }
    }

    #[inline]
    pub(super) fn rows(&self) -> usize {
        self.rows.load(Acquire)
    }

    #[inline(never)]
    pub(super) fn mark(&self, row: usize) {
        for (level, span) in self.levels.iter().zip(SPANS) {
            let at = row / (span * PAGE_ROWS);
            let Some(group) = level.get(at / FAN_OUT) else { return };
            group.0[at % FAN_OUT].store(DIRTY, Relaxed);
        }
        self.root.store(DIRTY, Relaxed);
    }

    pub(super) fn mark_rows(&self, rows: Range<usize>) {
        let end = rows.end.min(self.capacity());
        if rows.start < end {
            for (level, span) in self.levels.iter().zip(SPANS.map(|span| span * PAGE_ROWS)) {
                for at in rows.start / span..end.div_ceil(span) {
                    level[at / FAN_OUT].0[at % FAN_OUT].store(DIRTY, Relaxed);
                }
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
        if self.root.load(Acquire) == DIRTY {
            let issue = |clock: &Clock| clock.fetch_update(Relaxed, Relaxed, |last| last.checked_add(1)).ok();
            let Some(last) = self.clock.as_ref().and_then(issue) else { return false };
            (0..self.levels[TOP].len()).for_each(|group| self.settle_group(TOP, group, last + 1));
            self.root.store(last + 1, Release);
        }
        true
    }

    fn settle_group(&self, level: usize, number: usize, new: u32) {
        let Some(group) = self.levels[level].get(number) else { return };
        for at in positions(group.bits(|_, stamp| stamp == DIRTY)) {
            if level > 0 {
                self.settle_group(level - 1, number * FAN_OUT + at, new);
            }
            group.0[at].store(new, Release);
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
        let root = self.root.load(Acquire);
        root != DIRTY && root == other.root.load(Acquire)
    }

    /// Whether these rows, which lie in one page, are known to equal those of a settled list.
    #[inline]
    pub(super) fn has_same_rows(&self, settled: &Self, rows: &Range<usize>) -> bool {
        let page = rows.start / PAGE_ROWS;
        let stamp = |tree: &Self| tree.levels[0][page / FAN_OUT].0[page % FAN_OUT].load(Relaxed);
        self.shares_clock_with(settled)
            && rows.end <= self.rows().min(settled.rows())
            && stamp(self) == stamp(settled)
    }

    /// A bit for each stamp of one group that differs from that of a settled list. The bits beyond that list's rows
    /// mean nothing, since its stamps there can be dirty.
    #[inline(always)]
    pub(super) fn differing(&self, settled: &Self, level: usize, number: usize) -> u32 {
        match (self.levels[level].get(number), settled.levels[level].get(number)) {
            (Some(own), Some(other)) => own.bits(|at, stamp| stamp != other.0[at].load(Relaxed)),
            _ => (1 << FAN_OUT) - 1,
        }
    }

    /// Takes the stamps of a list whose items have just been copied. That includes the stamps beyond its end: two
    /// equal stamps must have equal ones below them.
    pub(super) fn copy_from(&mut self, source: &Self) {
        if !self.shares_clock_with(source) {
            self.mark_rows(0..usize::MAX);
            self.forget();
            self.clock.clone_from(&source.clock);
        }
        if !self.is_same_as(source) {
            (0..self.levels[TOP].len()).for_each(|group| self.copy_group(source, TOP, group));
            self.root.store(source.root.load(Acquire), Relaxed);
        }
        self.rows.store(source.rows().min(self.capacity()), Relaxed);
    }

    fn copy_group(&mut self, source: &Self, level: usize, number: usize) {
        if number >= self.levels[level].len() {
            return;
        }
        if level > 0 {
            let dirty = self.levels[level][number].bits(|_, stamp| stamp == DIRTY);
            for at in positions(dirty | self.differing(source, level, number)) {
                self.copy_group(source, level - 1, number * FAN_OUT + at);
            }
        }
        let own = &mut self.levels[level][number];
        match source.levels[level].get(number) {
            Some(group) => {
                own.0.iter().zip(&group.0).for_each(|(to, from)| to.store(from.load(Acquire), Relaxed))
            }
            None => *own = Group::default(),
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
