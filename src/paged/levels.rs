//! [`Levels`]: the stamps of a list of several pages, below its root.
//!
//! ```text
//! root                  8
//! level 1     [ 5       8       1 ]        newest: 0 1 0
//! level 0   [ 1 5 1 | 8 1 8 | 1 1 1 ]      newest: . . . | 1 0 1 | . . .
//! ```
//!
//! Atomics can only be compared one at a time. So each group also has a bit for each stamp that is the newest, and a
//! copy that lacks only those stamps reads the bits. Most copies do, since they follow their list in every frame. The
//! bits of a group mean nothing unless the stamp above it is the newest too.

use crate::support::atomic::{AtomicU16, AtomicU32};
use alloc::boxed::Box;
use core::sync::atomic::Ordering::Relaxed;

/// How many stamps of one level share a stamp of the next. They fill one cache line.
pub(super) const FAN_OUT: usize = u16::BITS as usize;

/// A bit for each stamp of a group.
pub(super) const ALL: u16 = u16::MAX;

/// How many pages a stamp of each level stands for.
pub(super) const SPANS: [usize; 3] = [1, FAN_OUT, FAN_OUT * FAN_OUT];

/// The stamp of a page that has been written since it was last settled. It equals no stamp, not even itself.
pub(super) const DIRTY: u32 = 0;

/// The stamps that share a stamp of the next level.
#[derive(Debug, Default)]
#[repr(align(64))]
pub(super) struct Group([AtomicU32; FAN_OUT]);

impl Group {
    #[inline]
    pub(super) fn stamp(&self, at: usize) -> u32 {
        self.0[at].load(Relaxed)
    }

    /// A bit for each stamp of which `holds` is true. It has no branches, since they could not be predicted.
    #[inline]
    pub(super) fn bits(&self, holds: impl Fn(usize, u32) -> bool) -> u16 {
        let mut bits = 0_u32;
        for at in (0..FAN_OUT).rev() {
            bits = 2 * bits + u32::from(holds(at, self.stamp(at)));
        }
        bits as u16
    }
}

/// The positions of the bits that are set.
fn positions(mut bits: u16) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let at = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(at)
    })
}

/// The tree's root orders the accesses of different threads, so those here are all relaxed.
#[derive(Debug, Default)]
pub(super) struct Levels {
    /// From the pages upwards. A level that would have only one stamp is empty, and the root stands for it.
    levels: [Box<[Group]>; SPANS.len()],
    /// The bits of each group's newest stamps, level after level.
    newest: Box<[AtomicU16]>,
    /// The root as it was last settled or copied. A mark leaves this alone.
    last_root: AtomicU32,
    /// The root before that, if the newest bits have all that has changed since. Otherwise it is `DIRTY`.
    previous_root: AtomicU32,
}

impl Levels {
    #[inline(always)]
    pub(super) fn groups(&self, level: usize) -> &[Group] {
        &self.levels[level]
    }

    /// A group, with the bits of its newest stamps.
    #[inline(always)]
    fn group(&self, level: usize, number: usize) -> Option<(&Group, &AtomicU16)> {
        let before: usize = self.levels[..level].iter().map(|groups| groups.len()).sum();
        Some((self.groups(level).get(number)?, self.newest.get(before + number)?))
    }

    /// The highest level that has groups, with their number.
    pub(super) fn top(&self) -> (usize, usize) {
        let level = self.levels.iter().rposition(|groups| !groups.is_empty()).unwrap_or(0);
        (level, self.groups(level).len())
    }

    fn set_roots(&self, previous: u32, last: u32) {
        self.previous_root.store(previous, Relaxed);
        self.last_root.store(last, Relaxed);
    }

    /// Makes stamps for this many pages, which are more than it has.
    pub(super) fn grow(&mut self, pages: usize, root: u32) {
        for (level, span) in self.levels.iter_mut().zip(SPANS).filter(|it| pages > it.1) {
            let (len, is_new) = (pages.div_ceil(FAN_OUT * span), level.is_empty());
            let mut groups = core::mem::take(level).into_vec();
            groups.reserve_exact(len - groups.len());
            groups.resize_with(len, Group::default);
            if is_new {
                groups[0].0[0].store(root, Relaxed);
            }
            *level = groups.into();
        }
        let groups: usize = self.levels.iter().map(|groups| groups.len()).sum();
        self.newest = (0..groups).map(|_| AtomicU16::default()).collect();
        self.set_roots(DIRTY, root);
    }

    /// Makes a page dirty, and says whether it has a stamp for that.
    #[inline(always)]
    pub(super) fn dirty_page(&self, page: usize) -> bool {
        let has_page = page / FAN_OUT < self.groups(0).len();
        for (groups, span) in self.levels.iter().zip(SPANS).take_while(|_| has_page) {
            let Some(group) = groups.get(page / span / FAN_OUT) else { break };
            group.0[page / span % FAN_OUT].store(DIRTY, Relaxed);
        }
        has_page
    }

    /// Makes these two pages dirty, and those between them. It must have stamps for them.
    #[inline]
    pub(super) fn dirty_pages(&self, mut first: usize, mut last: usize) {
        for groups in self.levels.iter().filter(|groups| !groups.is_empty()) {
            (first..last + 1).for_each(|at| groups[at / FAN_OUT].0[at % FAN_OUT].store(DIRTY, Relaxed));
            (first, last) = (first / FAN_OUT, last / FAN_OUT);
        }
    }

    /// Whether a copy that has this root lacks only the newest stamps.
    #[inline]
    pub(super) fn come_just_after(&self, root: u32) -> bool {
        root != DIRTY && root == self.previous_root.load(Relaxed)
    }

    /// The bits of a group's newest stamps. A level that is empty passes every search on to the one below.
    #[inline(always)]
    pub(super) fn newest(&self, level: usize, number: usize) -> u16 {
        self.group(level, number).map_or(ALL, |(_, newest)| newest.load(Relaxed))
    }

    /// Replaces the dirty stamps.
    pub(super) fn settle(&self, new: u32) {
        self.renew(new, |_, _, group| group.bits(|_, stamp| stamp == DIRTY));
    }

    /// Does what `copy_from` does, if `source` has the same top and comes just after it.
    pub(super) fn catch_up(&self, source: &Self, root: u32) {
        self.renew(root, |level, number, _| source.newest(level, number));
    }

    /// Goes down from the top, and makes `new` the stamp of those that `choose` picks from a level's group.
    #[inline(always)]
    fn renew(&self, new: u32, choose: impl Fn(usize, usize, &Group) -> u16) {
        // With a closure for each level, and no recursion, each level is a constant where it is used.
        let renew_pages = |number| self.renew_group((0, number), new, &choose, |_| {});
        let renew_spans = |number| self.renew_group((1, number), new, &choose, renew_pages);
        match self.top() {
            (0, len) => (0..len).for_each(renew_pages),
            (1, len) => (0..len).for_each(renew_spans),
            (_, len) => (0..len).for_each(|number| self.renew_group((2, number), new, &choose, renew_spans)),
        }
        self.set_roots(self.last_root.load(Relaxed), new);
    }

    /// `below` is given the number of the group under each stamp that is chosen.
    #[inline(always)]
    fn renew_group(
        &self,
        (level, number): (usize, usize),
        new: u32,
        choose: &impl Fn(usize, usize, &Group) -> u16,
        below: impl Fn(usize),
    ) {
        let Some((group, newest)) = self.group(level, number) else { return };
        let chosen = choose(level, number, group);
        newest.store(chosen, Relaxed);
        for at in positions(chosen) {
            group.0[at].store(new, Relaxed);
            below(number * FAN_OUT + at);
        }
    }

    /// Takes the stamps of a list that has this root.
    pub(super) fn copy_from(&self, source: Option<&Self>, root: u32) {
        let (top, len) = self.top();
        (0..len).for_each(|number| self.copy_group((top, number), source, root));
        self.set_roots(DIRTY, root);
    }

    fn copy_group(&self, (level, number): (usize, usize), source: Option<&Self>, root: u32) {
        let Some(own) = self.groups(level).get(number) else { return };
        let other = source.and_then(|source| source.groups(level).get(number));
        if level > 0 {
            let differs = |other: &Group| own.bits(|at, it| (it == DIRTY) | (it != other.stamp(at)));
            for at in positions(other.map_or(ALL, differs)) {
                self.copy_group((level - 1, number * FAN_OUT + at), source, root);
            }
        }
        match other {
            Some(other) => (0..FAN_OUT).for_each(|at| own.0[at].store(other.stamp(at), Relaxed)),
            None => {
                own.0.iter().for_each(|stamp| stamp.store(DIRTY, Relaxed));
                if number == 0 {
                    own.0[0].store(root, Relaxed);
                }
            }
        }
    }

    /// Its size, with that of its buffers.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + self.newest.len() * (size_of::<Group>() + size_of::<AtomicU16>())
    }
}

#[cfg(test)]
mod tests {
    use crate::paged::{PageSize, StampedVec};
    use alloc::vec::Vec;
    use proptest::prelude::*;

    /// A list of which each row is a page.
    fn tracked(rows: usize) -> StampedVec<usize> {
        let mut list = StampedVec::new();
        list.extend_to(rows, 0);
        list.each_stamps_by(PageSize::ONE_ROW, &mut |stamps, rows, page| stamps.start(rows, page));
        list
    }

    /// Copies a list, and gives the rows that this has taken.
    fn follow(copy: &mut StampedVec<usize>, source: &StampedVec<usize>) -> Vec<usize> {
        let mut rows = Vec::new();
        copy.copy_noting(source, |copied| rows.extend(copied));
        assert!(**copy == **source);
        rows
    }

    #[test]
    fn copies_take_only_the_written_pages_however_far_behind_they_are() {
        for len in [16, 200, 4_000, 9_000] {
            let mut list = tracked(len);
            let [mut close, mut second_hand, mut far] = [(); 3].map(|()| list.cloned());
            let mut all = Vec::new();
            for round in 1..4 {
                let written = [round, len / 3 + round, len - round];
                written.into_iter().for_each(|row| *list.at_mut(row) = round);
                assert_eq!(follow(&mut close, &list), written);
                let [behind, ahead] = [&second_hand, &close].map(|it| it.stamps().tree().unwrap());
                assert!(behind.just_behind(ahead).is_some());
                assert_eq!(follow(&mut second_hand, &close), written);
                all.extend(written);
            }
            all.sort_unstable();
            assert_eq!(follow(&mut far, &list), all);
        }
    }

    #[test]
    fn a_new_level_hides_no_write_from_a_copy() {
        let mut list = tracked(16);
        let mut copy = list.cloned();
        *list.at_mut(3) = 1;
        list.version();
        list.reserve_total(200).unwrap();
        assert_eq!(follow(&mut copy, &list), [3]);
    }

    proptest! {
        #[test]
        fn lists_that_change_and_copy_each_other_become_equal(
            len in prop::sample::select(&[1, 15, 250, 4_090, 8_300][..]),
            steps in prop::collection::vec((0..16, 0..3_usize, any::<usize>()), 0..60),
        ) {
            let first = tracked(len);
            let mut lists = [first.cloned(), first.cloned(), first];
            for (value, (kind, own, number)) in steps.into_iter().enumerate() {
                let [list, other] = lists.get_disjoint_mut([own, (own + 1 + number % 2) % 3]).unwrap();
                match kind {
                    0..4 if !list.is_empty() => *list.at_mut(number % list.len()) = value + 1,
                    4 => list.extend_to(list.len() + number % 300, value + 1),
                    5 => (0..number % 300).for_each(|_| _ = list.pop()),
                    6 => list.rewrite(|items| items.reverse()),
                    7 => list.reserve_like(other).unwrap(),
                    8 => _ = list.version(),
                    _ => _ = follow(list, other),
                }
            }
        }
    }
}
