//! [`PageSize`]: how a list is cut into pages.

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

    /// The number of a row's page.
    #[inline]
    pub(super) fn of_row(self, row: usize) -> usize {
        row >> self.0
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
