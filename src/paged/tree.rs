//! The stamps of one list: one for each page, and above those one for each group of stamps.

use crate::support::atomic::{AtomicU32, AtomicUsize, SpinLock};
use crate::support::reserve::heap_bytes;
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::ops::Range;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// How many rows of a world's own lists share a stamp, at most.
pub(crate) const PAGE_ROWS: usize = 32;

/// The most bytes that share a stamp, unless they are one value.
const PAGE_BYTES: usize = 2048;

/// How many rows of a list share a stamp, as a power of two. No result depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PageSize(u8);

impl PageSize {
    pub(crate) const FULL: Self = Self(PAGE_ROWS.ilog2() as u8);
    pub(crate) const ONE_ROW: Self = Self(0);

    /// For values of this size. One that `may_own_more` can be of any size, and so is a page by itself.
    pub(crate) fn new(size: usize, may_own_more: bool) -> Self {
        let rows = if may_own_more { 1 } else { PAGE_BYTES / size.max(1) };
        Self(rows.clamp(1, PAGE_ROWS).ilog2() as u8)
    }

    pub(crate) fn of<T>() -> Self {
        Self::new(size_of::<T>(), core::mem::needs_drop::<T>())
    }

    /// For a list whose memory is mostly its items, so that the stamps of tiny ones stay a small part of it.
    pub(super) fn of_large_list<T>() -> Self {
        let least =
            if core::mem::needs_drop::<T>() { 0 } else { (256 / size_of::<T>().clamp(1, 256)).ilog2() };
        Self(Self::of::<T>().0.max(least as u8))
    }

    #[inline]
    pub(super) fn rows(self) -> usize {
        1 << self.0
    }

    /// How many pages this many rows take.
    #[inline]
    pub(super) fn pages(self, rows: usize) -> usize {
        rows.saturating_add(self.rows() - 1) >> self.0
    }
}

impl Default for PageSize {
    fn default() -> Self {
        Self::FULL
    }
}

/// How many stamps of one level share a stamp of the next. They fill one cache line.
pub(super) const FAN_OUT: usize = 16;

/// How many pages a stamp of each level stands for.
pub(super) const SPANS: [usize; 3] = [1, FAN_OUT, FAN_OUT * FAN_OUT];

/// The stamp of a page that has been written since it was last settled. It equals no stamp, not even itself.
const DIRTY: u32 = 0;

/// Issues stamps, each once. Only the stamps of one clock can be compared.
pub(super) type Clock = Arc<AtomicU32>;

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
    /// From the pages upwards. A level that would have only one stamp is left out, and the root stands for it.
    levels: Option<Box<[Vec<Group>; SPANS.len()]>>,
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
        self.levels.as_ref().map_or(&[], |levels| &levels[level])
    }

    /// How many rows it has stamps for. Rows beyond them always count as changed.
    #[inline]
    pub(super) fn capacity(&self) -> usize {
        (self.level(0).len() * FAN_OUT).max(1) << self.page.0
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
        let (pages, root) = (self.page.pages(rows), self.root.load(Relaxed));
        for (level, span) in
            self.levels.get_or_insert_default().iter_mut().zip(SPANS).filter(|it| pages > it.1)
        {
            let (len, is_new) = (pages.div_ceil(FAN_OUT * span), level.is_empty());
            level.reserve_exact(len - level.len());
            level.resize_with(len, Group::default);
            if is_new {
                level[0].0[0].store(root, Relaxed);
            }
        }
    }

    #[inline]
    pub(super) fn rows(&self) -> usize {
        self.rows.load(Acquire)
    }

    #[inline(never)]
    pub(super) fn mark(&self, row: usize) {
        let page = row >> self.page.0;
        match &self.levels {
            Some(levels) if page / FAN_OUT < levels[0].len() => {
                for (level, span) in levels.iter().zip(SPANS) {
                    let Some(group) = level.get(page / span / FAN_OUT) else { break };
                    group.0[page / span % FAN_OUT].store(DIRTY, Relaxed);
                }
            }
            None if page == 0 => {}
            _ => return,
        }
        self.root.store(DIRTY, Relaxed);
    }

    pub(super) fn mark_rows(&self, rows: Range<usize>) {
        let end = rows.end.min(self.capacity());
        if rows.start < end {
            let (mut first, mut last) = (rows.start >> self.page.0, (end - 1) >> self.page.0);
            for level in self.levels.as_deref().map_or(&[][..], |levels| levels) {
                if !level.is_empty() {
                    (first..last + 1)
                        .for_each(|at| level[at / FAN_OUT].0[at % FAN_OUT].store(DIRTY, Relaxed));
                }
                (first, last) = (first / FAN_OUT, last / FAN_OUT);
            }
            self.root.store(DIRTY, Relaxed);
        }
    }

    /// The highest level that it has, with the numbers of that level's groups.
    fn top(&self) -> (usize, Range<usize>) {
        let level = (0..SPANS.len()).rfind(|&level| !self.level(level).is_empty()).unwrap_or(0);
        (level, 0..self.level(level).len())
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
            let (top, groups) = self.top();
            groups.for_each(|group| self.settle_group(top, group, new));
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

    fn settle_group(&self, level: usize, number: usize, new: u32) {
        let Some(group) = self.level(level).get(number) else { return };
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

    /// Whether these rows are known to equal those of a settled list.
    #[inline]
    pub(super) fn has_same_rows(&self, settled: &Self, rows: &Range<usize>) -> bool {
        let stamp = |tree: &Self, page: usize| {
            Some(tree.level(0).get(page / FAN_OUT)?.0[page % FAN_OUT].load(Relaxed))
        };
        let is_same = |page| stamp(self, page).is_some_and(|own| Some(own) == stamp(settled, page));
        self.shares_clock_with(settled)
            && rows.end <= self.rows().min(settled.rows())
            && (self.is_same_as(settled)
                || (rows.start >> self.page.0..self.page.pages(rows.end)).all(is_same))
    }

    /// A bit for each stamp of one group that differs from that of a settled list. The bits beyond that list's rows
    /// mean nothing, since its stamps there can be dirty.
    #[inline(always)]
    pub(super) fn differing(&self, settled: &Self, level: usize, number: usize) -> u32 {
        match (self.level(level).get(number), settled.level(level).get(number)) {
            (Some(own), Some(other)) => own.bits(|at, stamp| stamp != other.0[at].load(Relaxed)),
            _ => (1 << FAN_OUT) - 1,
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
            let (top, groups) = self.top();
            groups.for_each(|group| self.copy_group(source, top, group));
            self.root.store(source.root.load(Acquire), Relaxed);
        }
        self.rows.store(source.rows().min(self.capacity()), Relaxed);
        if source.rows() > self.capacity() {
            // The root would otherwise speak for pages whose stamps are missing.
            self.root.store(DIRTY, Relaxed);
        }
    }

    fn copy_group(&self, source: &Self, level: usize, number: usize) {
        let Some(own) = self.level(level).get(number) else { return };
        if level > 0 {
            let differs =
                |other: &Group| own.bits(|at, it| (it == DIRTY) | (it != other.0[at].load(Relaxed)));
            for at in positions(source.level(level).get(number).map_or((1 << FAN_OUT) - 1, differs)) {
                self.copy_group(source, level - 1, number * FAN_OUT + at);
            }
        }
        match source.level(level).get(number) {
            Some(group) => {
                own.0.iter().zip(&group.0).for_each(|(to, from)| to.store(from.load(Acquire), Relaxed))
            }
            None => {
                own.0.iter().for_each(|stamp| stamp.store(DIRTY, Relaxed));
                if number == 0 {
                    own.0[0].store(source.root.load(Acquire), Relaxed);
                }
            }
        }
    }

    /// The size of its buffers. The clock is counted by each list that shares it.
    pub(super) fn bytes(&self) -> usize {
        let clock = self.clock.as_ref().map_or(0, |_| 3 * size_of::<usize>());
        let levels = |levels: &[Vec<Group>; SPANS.len()]| {
            size_of_val(levels) + levels.iter().map(heap_bytes).sum::<usize>()
        };
        clock + self.levels.as_deref().map_or(0, levels)
    }

    /// Lets only this many more stamps be issued.
    #[cfg(all(test, feature = "serde"))]
    pub(super) fn wind_clock_on(&self, left: u32) {
        self.clock.iter().for_each(|clock| _ = clock.fetch_max(u32::MAX - left, Relaxed));
    }
}
