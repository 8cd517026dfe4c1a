//! [`Stamps`]: what a list keeps if its world tracks writes.

use super::page_size::PageSize;
use super::sums::PageSums;
use super::tree::Tree;
use alloc::boxed::Box;
use core::ops::{Deref, Range};

#[derive(Debug, Default)]
struct Tracked {
    tree: Tree,
    sums: PageSums,
    /// Whether the list is a world's, so that its hashes have room from the start.
    is_hashed: bool,
    parked: Option<Box<Parked>>,
}

/// The stamps that a list has at the end of its history, while it is elsewhere in that. Without them, a look at the
/// past would make the next patch repeat all the pages that it has passed.
#[derive(Debug, Default)]
struct Parked {
    tree: Tree,
    /// The list's last patch.
    left_at: Option<Crossing>,
}

/// One patch of a history, while that stays as it is: how often the history has changed, and the patch's position.
pub(super) type Crossing = (u64, usize);

/// The stamps of one list, with the hashes of its pages. They are off at first, and a mark then costs one test.
///
/// The owner marks each row that it overwrites or removes, but not those that it appends.
#[derive(Debug, Default)]
pub struct Stamps(Option<Box<Tracked>>);

/// Visits the stamps of each list that something has, with the number of rows that the list has room for, and the
/// size that its pages should have.
pub(crate) type EachStamps<'a> = &'a mut dyn FnMut(&mut Stamps, usize, PageSize);

/// Makes the compiler lay the calling branch aside, so that a world that tracks no writes runs straight on.
#[cold]
#[inline]
fn out_of_line() {}

impl Stamps {
    pub(crate) const fn new() -> Self {
        Self(None)
    }

    /// The stamps of a list that has none.
    #[inline]
    pub(crate) fn off() -> &'static Self {
        static OFF: Stamps = Stamps::new();
        &OFF
    }

    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Turns them on unless they are, with a clock of their own, and makes room for this many rows.
    pub(crate) fn start(&mut self, rows: usize, page: PageSize) {
        let tracked = self
            .0
            .get_or_insert_with(|| Box::new(Tracked { tree: Tree::with_clock(page), ..Tracked::default() }));
        tracked.is_hashed = true;
        tracked.tree.cover(rows);
        tracked.sums.cover(&tracked.tree);
    }

    /// Starts them afresh, so that every row counts as changed once.
    pub(crate) fn restart(&mut self, rows: usize, page: PageSize) {
        self.0 = None;
        self.start(rows, page);
    }

    /// Whether it is time to restart them, lest their clock run out.
    pub(crate) fn is_worn(&self) -> bool {
        self.tree().is_some_and(Tree::is_worn)
    }

    /// Makes room for this many rows, if they are on.
    #[inline]
    pub(crate) fn cover(&mut self, rows: usize) {
        if let Some(tracked) = &mut self.0
            && rows > tracked.tree.capacity()
        {
            tracked.tree.cover(rows);
            if tracked.is_hashed {
                tracked.sums.cover(&tracked.tree);
            }
        }
    }

    /// Prepares the stamps of a copy: they are on exactly if those of `source` are, with at least their room.
    #[inline]
    pub(crate) fn reserve_like(&mut self, source: &Self) {
        match source.tree() {
            Some(source) => self.0.get_or_insert_default().tree.cover_pages(source.capacity(), source.page),
            None => self.0 = None,
        }
    }

    #[inline(always)]
    pub(crate) fn mark(&self, row: usize) {
        if let Some(tracked) = &self.0 {
            out_of_line();
            tracked.tree.mark(row);
        }
    }

    #[inline]
    pub(crate) fn mark_rows(&self, rows: Range<usize>) {
        if let Some(tracked) = &self.0 {
            tracked.tree.mark_rows(rows);
        }
    }

    /// Makes every row count as changed.
    #[inline]
    pub(crate) fn mark_all(&mut self) {
        if let Some(tracked) = &mut self.0 {
            tracked.tree.forget();
        }
    }

    /// The stamps as they are, for the side of a comparison that follows.
    #[inline]
    pub(crate) fn tree(&self) -> Option<&Tree> {
        self.0.as_ref().map(|tracked| &tracked.tree)
    }

    /// The stamps of a list of this length, for the side that is followed. `None` makes every row count as changed.
    #[inline]
    pub(crate) fn settled(&self, len: usize) -> Option<&Tree> {
        self.tree().filter(|tree| tree.settle(len))
    }

    /// Takes the settled stamps of a list whose items have just been copied.
    #[inline]
    pub(crate) fn copy_from(&mut self, source: Option<&Tree>) {
        match (&mut self.0, source) {
            (Some(tracked), Some(source)) => tracked.tree.copy_from(source),
            _ => self.mark_all(),
        }
    }

    /// Whether a copy with these stamps is known to equal a list of this length.
    #[inline]
    pub(crate) fn is_same_as(&self, source: &Self, len: usize) -> bool {
        let trees = self.tree().zip(source.settled(len));
        trees.is_some_and(|(own, source)| {
            own.shares_clock_with(source) && own.is_same_as(source) && own.rows() == len
        })
    }

    /// Whether they have been marked or restarted since they were last settled.
    pub(crate) fn is_marked(&self) -> bool {
        self.tree().is_some_and(Tree::is_marked)
    }

    /// Makes the room for `park`.
    pub(super) fn reserve_parking(&mut self) {
        if let Some(Tracked { tree, parked, .. }) = self.0.as_deref_mut() {
            parked.get_or_insert_default().tree.cover_pages(tree.capacity(), tree.page);
        }
    }

    /// Sets the stamps aside before the list goes back over a patch, unless it has gone over a later one already.
    pub(super) fn park(&mut self, crossing: Crossing) {
        if let Some(Tracked { tree, parked: Some(parked), .. }) = self.0.as_deref_mut()
            && parked.left_at.is_none_or(|left_at| left_at.0 != crossing.0)
        {
            parked.tree.copy_from(tree);
            parked.left_at = Some(crossing);
        }
    }

    /// Takes the stamps back, if the list has just gone forward over its last patch.
    pub(super) fn unpark(&mut self, crossing: Crossing) {
        if let Some(Tracked { tree, parked: Some(parked), .. }) = self.0.as_deref_mut()
            && parked.left_at.take_if(|left_at| *left_at == crossing).is_some()
        {
            tree.copy_from(&parked.tree);
        }
    }

    /// Exchanges the hashes that two lists keep. Each hash is kept under its page's stamp, so that changes no sum.
    pub(crate) fn swap_sums(&mut self, other: &mut Self) {
        if let (Some(own), Some(other)) = (&mut self.0, &mut other.0) {
            core::mem::swap(&mut own.sums, &mut other.sums);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        let parked = |it: &Tracked| it.parked.as_ref().map_or(0, |it| size_of::<Parked>() + it.tree.bytes());
        self.0.as_ref().map_or(0, |it| size_of::<Tracked>() + it.tree.bytes() + it.sums.bytes() + parked(it))
    }

    /// Lets their clock issue only this many more stamps.
    #[cfg(all(test, feature = "serde"))]
    pub(crate) fn wind_clock_on(&self, left: u32) {
        self.tree().into_iter().for_each(|tree| tree.wind_clock_on(left));
    }
}

/// The owner of some lists, as it is lent to be hashed.
pub(crate) enum Hashed<'a, O> {
    /// Every page is hashed.
    Afresh(&'a O),
    /// The hashes that its stamps keep are used, and brought up to date.
    Cached(&'a mut O),
}

impl<O> Deref for Hashed<'_, O> {
    type Target = O;

    #[inline]
    fn deref(&self) -> &O {
        match self {
            Self::Afresh(owner) => owner,
            Self::Cached(owner) => owner,
        }
    }
}

impl<O> Hashed<'_, O> {
    /// The owner, if its hashes are kept.
    pub(crate) fn cached(&mut self) -> Option<&mut O> {
        if let Self::Cached(owner) = self { Some(owner) } else { None }
    }

    /// Lends `work` the owner, together with the hashes that are kept in some of its stamps.
    pub(crate) fn with_sums<R>(
        &mut self,
        stamps: impl Fn(&mut O) -> Option<&mut Stamps>,
        work: impl FnOnce(&O, &mut PageSums) -> R,
    ) -> R {
        let mut sums = PageSums::default();
        if let Self::Cached(owner) = self
            && let Some(Stamps(Some(tracked))) = stamps(owner)
        {
            sums = core::mem::take(&mut tracked.sums);
            // A checkpoint's stamps start with none, and a panic in `work` loses them.
            sums.cover(&tracked.tree);
        }
        let result = work(self, &mut sums);
        if let Self::Cached(owner) = self
            && let Some(Stamps(Some(tracked))) = stamps(owner)
        {
            tracked.sums = sums;
        }
        result
    }
}
