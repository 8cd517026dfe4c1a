//! The rows in which a copy of a list may differ from the list.

use super::levels::{ALL, FAN_OUT, Levels, SPANS};
use super::page_size::PageSize;
use super::tree::Tree;
use alloc::vec::Vec;
use core::ops::Range;

/// The stamps that together name the content of one list, or `None` where it is not tracked.
///
/// Most lists have one set of stamps, and give it twice. A column has two: those of its table's rows, which moves
/// mark, and its own, which writes mark.
pub(crate) type Version<'a> = [Option<&'a Tree>; 2];

/// Whether a copy of a settled list is taken to equal it in these rows.
#[inline]
pub(crate) fn have_same_rows(old: Version<'_>, new: Version<'_>, rows: &Range<usize>) -> bool {
    old.into_iter()
        .zip(new)
        .all(|(old, new)| old.zip(new).is_some_and(|(old, new)| old.has_same_rows(new, rows)))
}

/// Some neighbouring stamps that share a stamp of the next level.
#[derive(Clone, Copy, Debug, Default)]
struct Group {
    /// The position of the first in its level.
    first: u32,
    /// A bit for each that differs and has not been visited.
    left: u32,
    /// A bit for each that differs, in each of the walk's pairs.
    by_pair: [u16; 2],
}

impl Group {
    /// Takes the position of the next stamp that differs.
    #[inline]
    fn pop(&mut self) -> Option<usize> {
        let at = (self.left != 0).then(|| (self.first + self.left.trailing_zeros()) as usize)?;
        self.left &= self.left - 1;
        Some(at)
    }

    /// Takes the next few in a row, and gives the position after them. There must be one.
    #[inline]
    fn pop_run(&mut self) -> usize {
        let start = self.left.trailing_zeros();
        let end = start + (self.left >> start).trailing_ones();
        self.left &= u32::MAX << end;
        (self.first + end) as usize
    }
}

/// The old and the new stamps of one list.
type Pair<'a> = (&'a Tree, &'a Tree);

/// Goes through the pages in which the stamps of any of its pairs differ. Their pages have one size.
#[derive(Clone, Debug)]
struct Walk<'a> {
    pairs: [Option<Pair<'a>>; 2],
    /// The new levels of each pair whose old stamps [are just behind](Tree::just_behind) them.
    ahead: [Option<&'a Levels>; 2],
    page: PageSize,
    /// How many pages all of them have stamps for.
    pages: u32,
    /// For each level, the group of stamps that is being visited.
    groups: [Group; SPANS.len()],
    /// The groups of the top level that are still to be compared.
    top: Range<u32>,
}

impl<'a> Walk<'a> {
    #[inline]
    fn new(pairs: [Option<Pair<'a>>; 2], rows: usize) -> Self {
        let page = pairs[0].or(pairs[1]).map(|(_, new)| new.page);
        let pages = page.map_or(0, |page| page.pages(rows)) as u32;
        let top = 0..pages.div_ceil((SPANS[2] * FAN_OUT) as u32);
        let ahead = pairs.map(|pair| pair.and_then(|(old, new)| old.just_behind(new)));
        Self { pairs, ahead, page: page.unwrap_or_default(), pages, groups: Default::default(), top }
    }

    /// Compares the group of this number in a level.
    #[inline(always)]
    fn enter(&mut self, level: usize, group: usize) {
        let above = self.groups.get(level + 1).map_or([ALL; 2], |above| above.by_pair);
        let mut by_pair = [0; 2];
        for at in 0..2 {
            by_pair[at] = match (self.ahead[at], self.pairs[at], above[at] >> (group % FAN_OUT) & 1) {
                // A product takes the place of a branch that could not be predicted.
                (Some(ahead), _, differs) => differs * ahead.newest(level, group),
                (None, Some((old, new)), 1) => old.differing(new, level, group),
                _ => 0,
            };
        }
        let left = u32::from(by_pair[0] | by_pair[1]);
        let first = (group * FAN_OUT) as u32;
        let comparable = (self.pages.div_ceil(SPANS[level] as u32) - first).min(FAN_OUT as u32);
        self.groups[level] = Group { first, left: left & ((1 << comparable) - 1), by_pair };
    }

    /// Goes on to the next group of pages in which any differs, if there is one.
    fn advance(&mut self) -> Option<()> {
        while self.groups[0].left == 0 {
            if let Some(group) = self.groups[1].pop() {
                self.enter(0, group);
            } else if let Some(group) = self.groups[2].pop() {
                self.enter(1, group);
            } else {
                let group = self.top.next()?;
                self.enter(2, group as usize);
            }
        }
        Some(())
    }

    /// The first row of the next page that differs.
    #[inline]
    fn peek(&mut self) -> Option<usize> {
        (self.groups[0].left != 0 || self.pages > 0 && self.advance().is_some()).then(|| {
            (self.groups[0].first + self.groups[0].left.trailing_zeros()) as usize * self.page.rows()
        })
    }

    /// Takes the next few such pages in a row, after `peek`, and gives the row at which they end.
    #[inline]
    fn pop(&mut self) -> usize {
        self.groups[0].pop_run() * self.page.rows()
    }
}

/// Ranges of rows that ascend and do not overlap. Outside them, two versions of a list are equal.
#[derive(Clone, Debug)]
pub struct Changed<'a> {
    /// The second is for a column whose own pages are smaller than those of its table.
    walks: [Walk<'a>; 2],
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
                    comparable = comparable.min(old.rows()).min(new.rows()).min(u32::MAX as usize);
                    *pair = (!old.is_same_as(new)).then_some((old, new));
                }
                _ => comparable = 0,
            }
        }
        let mut apart = None;
        match pairs {
            [Some(first), Some(second)] if core::ptr::eq(first.0, second.0) => pairs[1] = None,
            [Some(first), Some(second)] if first.1.page != second.1.page => apart = pairs[1].take(),
            _ => {}
        }
        Self {
            walks: [Walk::new(pairs, comparable), Walk::new([apart, None], comparable)],
            tail: comparable..end,
        }
    }

    /// Every row of a list that has no stamps.
    #[inline]
    pub(crate) fn all(len: usize) -> Self {
        Self::new([None; 2], [None; 2], len)
    }

    /// The next rows, where there are two walks.
    #[inline(never)]
    fn merge(&mut self) -> Option<Range<usize>> {
        let start = self.walks.iter_mut().filter_map(Walk::peek).min()?;
        let mut end = start + 1;
        while let Some(walk) = self.walks.iter_mut().find_map(|walk| (walk.peek()? < end).then_some(walk)) {
            end = end.max(walk.pop());
        }
        Some(start..end)
    }

    /// Makes `to` equal to `from`, given that these are the rows in which they may differ. `copied` is told the
    /// rows that were copied.
    #[inline]
    pub(crate) fn copy<T: Clone>(self, from: &[T], to: &mut Vec<T>, copied: impl FnMut(Range<usize>)) {
        self.copy_by(<[T]>::clone_from_slice, from, to, copied);
    }

    /// Does what `copy` does, with this function for each stretch. The compiler does not always make a `memcpy` of
    /// clones, so a caller that knows its items to be `Copy` says so.
    #[inline]
    pub(crate) fn copy_by<T: Clone>(
        self,
        overwrite: impl Fn(&mut [T], &[T]),
        from: &[T],
        to: &mut Vec<T>,
        mut copied: impl FnMut(Range<usize>),
    ) {
        to.truncate(from.len());
        let shared = to.len();
        for rows in self {
            let rows = rows.start.min(shared)..rows.end.min(shared);
            overwrite(&mut to[rows.clone()], &from[rows.clone()]);
            copied(rows);
        }
        to.extend_from_slice(&from[shared..]);
        copied(shared..from.len());
    }
}

impl Iterator for Changed<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        let rows = match &mut self.walks {
            [walk, Walk { pages: 0, .. }] => walk.peek().map(|start| start..walk.pop()),
            _ => self.merge(),
        };
        match rows {
            Some(rows) => Some(rows.start..rows.end.min(self.tail.start)),
            None => Some(core::mem::take(&mut self.tail)).filter(|tail| !tail.is_empty()),
        }
    }
}
