//! The rows in which a copy of a list may differ from the list.

use super::tree::{PAGE_ROWS, SPANS, Tree};
use alloc::vec::Vec;
use core::ops::Range;

/// The stamps that together name the content of one list, or `None` where it is not tracked.
///
/// Most lists have one set of stamps, and give it twice. A column has two: those of its table's rows, which moves
/// mark, and its own, which writes mark.
pub(crate) type Version<'a> = [Option<&'a Tree>; 2];

/// Ranges of rows, ascending and apart. Outside them, two versions of a list are equal.
#[derive(Clone, Debug)]
pub struct Changed<'a> {
    /// The old and the new stamps, where they differ at all.
    pairs: [Option<(&'a Tree, &'a Tree)>; 2],
    /// The pages that are still to be compared.
    pages: Range<usize>,
    /// The rows that not both versions have stamps for.
    tail: Range<usize>,
}

impl<'a> Changed<'a> {
    /// Compares a copy with the settled list that it follows, up to row `end`.
    #[inline]
    pub(crate) fn new(old: Version<'a>, new: Version<'a>, end: usize) -> Self {
        let (mut pairs, mut comparable) = ([None; 2], end);
        for (pair, trees) in pairs.iter_mut().zip(old.into_iter().zip(new)) {
            match trees {
                (Some(old), Some(new)) if old.shares_clock_with(new) => {
                    comparable = comparable.min(old.rows()).min(new.rows());
                    *pair = (!old.is_same_as(new)).then_some((old, new));
                }
                _ => comparable = 0,
            }
        }
        if let [Some(first), Some(second)] = pairs
            && core::ptr::eq(first.0, second.0)
        {
            pairs[1] = None;
        }
        let pages = if pairs.iter().any(Option::is_some) { comparable.div_ceil(PAGE_ROWS) } else { 0 };
        Self { pairs, pages: 0..pages, tail: comparable..end }
    }

    #[inline(always)]
    fn is_same(&self, level: usize, page: usize) -> bool {
        let is_same = |pair: Option<(&Tree, &Tree)>| {
            pair.is_none_or(|(old, new)| old.is_same_at(new, level, page / SPANS[level]))
        };
        is_same(self.pairs[0]) && is_same(self.pairs[1])
    }

    /// Makes `to` equal to `from`, given that these are the rows in which they may differ. `copied` is told the
    /// rows that were copied.
    #[inline]
    pub(crate) fn copy<T: Clone>(self, from: &[T], to: &mut Vec<T>, mut copied: impl FnMut(Range<usize>)) {
        to.truncate(from.len());
        let shared = to.len();
        for rows in self {
            let rows = rows.start.min(shared)..rows.end.min(shared);
            to[rows.clone()].clone_from_slice(&from[rows.clone()]);
            copied(rows);
        }
        to.extend_from_slice(&from[shared..]);
        copied(shared..from.len());
    }
}

impl Iterator for Changed<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let Range { start: mut page, end } = self.pages;
        while page < end {
            if page.is_multiple_of(SPANS[2]) && self.is_same(2, page) {
                page += SPANS[2];
            } else if page.is_multiple_of(SPANS[1]) && self.is_same(1, page) {
                page += SPANS[1];
            } else if self.is_same(0, page) {
                page += 1;
            } else {
                self.pages.start = (page + 1..end).find(|&page| self.is_same(0, page)).unwrap_or(end);
                if self.pages.start < end {
                    return Some(page * PAGE_ROWS..self.pages.start * PAGE_ROWS);
                }
                self.tail.start = page * PAGE_ROWS;
                break;
            }
        }
        self.pages = 0..0;
        Some(core::mem::take(&mut self.tail)).filter(|tail| !tail.is_empty())
    }
}
