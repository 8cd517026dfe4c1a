//! [`Queue`]: a queue whose items stay where they are, so that a copy takes only those that have come or gone.

use super::stamped_vec::StampedVec;
use super::stamps::EachStamps;
#[cfg(feature = "serde")]
use super::{changed::have_same_rows, cloner::Cloner, copier::Copier, stamps::Stamps};
use alloc::collections::TryReserveError;
#[cfg(feature = "serde")]
use core::ops::Range;

/// A ring buffer. The positions of its items are not game state.
pub(crate) struct Queue<T> {
    /// Those that hold no item are `None`.
    slots: StampedVec<Option<T>>,
    head: usize,
    len: usize,
    /// Counts the items that have left the front. With an item's position it gives a number that lasts.
    taken: u64,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Queue<T> {
    pub(crate) const fn new() -> Self {
        Self { slots: StampedVec::new(), head: 0, len: 0, taken: 0 }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    fn position(&self, at: usize) -> usize {
        (self.head + at).checked_sub(self.slots.len()).unwrap_or(self.head + at)
    }

    #[inline]
    pub(crate) fn get(&self, at: usize) -> Option<&T> {
        (at < self.len).then(|| self.slots[self.position(at)].as_ref())?
    }

    #[cfg(feature = "serde")]
    pub(crate) fn back_mut(&mut self) -> Option<&mut T> {
        self.slots.at_mut(self.position(self.len.checked_sub(1)?)).as_mut()
    }

    /// Oldest first.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &T> + DoubleEndedIterator + Clone {
        (0..self.len).map(|at| self.get(at).expect("the items are counted"))
    }

    #[inline]
    pub(crate) fn push_back(&mut self, item: T) {
        if self.len == self.slots.len() {
            self.grow();
        }
        *self.slots.at_mut(self.position(self.len)) = Some(item);
        self.len += 1;
    }

    /// It moves every item, and so takes all the room that there is, or else twice as much.
    #[cold]
    fn grow(&mut self) {
        let head = core::mem::take(&mut self.head);
        self.slots.rewrite(|slots| {
            slots.rotate_left(head);
            slots.reserve(1);
            slots.resize_with(slots.capacity(), || None);
        });
    }

    #[inline]
    pub(crate) fn pop_front(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        let item = self.slots.at_mut(self.head).take();
        (self.head, self.taken) = (self.position(1), self.taken.wrapping_add(1));
        item
    }

    pub(crate) fn clear(&mut self) {
        (self.head, self.len) = (0, 0);
        self.slots.clear();
    }

    pub(crate) fn reserve_total(&mut self, items: usize) -> Result<(), TryReserveError> {
        self.slots.reserve_total(items)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        let (head, len) = (core::mem::take(&mut self.head), self.len);
        self.slots.rewrite(|slots| {
            slots.rotate_left(head);
            slots.truncate(len);
            slots.shrink_to_fit();
        });
    }

    pub(crate) fn bytes(&self) -> usize {
        self.slots.bytes()
    }

    pub(crate) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.slots.each_stamps(visit);
    }
}

#[cfg(feature = "serde")]
impl<T> Queue<T> {
    pub(crate) fn slots(&self) -> &StampedVec<Option<T>> {
        &self.slots
    }

    pub(crate) fn stamps_mut(&mut self) -> &mut Stamps {
        self.slots.stamps_mut()
    }

    pub(crate) fn taken(&self) -> u64 {
        self.taken
    }

    pub(crate) fn pop_back(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        self.slots.at_mut(self.position(self.len)).take()
    }

    pub(crate) fn push_front(&mut self, item: T) {
        if self.len == self.slots.len() {
            self.grow();
        }
        (self.head, self.len) = (self.position(self.slots.len() - 1), self.len + 1);
        self.taken = self.taken.wrapping_sub(1);
        *self.slots.at_mut(self.head) = Some(item);
    }

    /// Whether some of its items are known to be those that a copy has from `old_start` on.
    pub(crate) fn has_same_items(&self, items: Range<usize>, old: &Self, old_start: usize) -> bool {
        let slots = || self.position(items.start)..self.position(items.start) + items.len();
        items.end <= self.len
            && old_start + items.len() <= old.len
            && old.position(old_start) == slots().start
            && have_same_rows(old.slots.version(), self.slots.version(), &slots())
    }

    /// The positions of its items, oldest first.
    pub(crate) fn stretches(&self) -> [Range<usize>; 2] {
        let end = self.slots.len().min(self.head + self.len);
        [self.head..end, 0..self.head + self.len - end]
    }

    /// Makes at least the room that `other` has.
    pub(crate) fn reserve_like(&mut self, other: &Self) -> Result<(), TryReserveError> {
        self.slots.reserve_like(&other.slots)
    }

    /// Becomes a copy of `source`. If a `Clone` panics in a plain copy, the caller must clear it.
    pub(crate) fn follow(
        &mut self,
        source: Option<&Self>,
        cloner: &impl Cloner<Option<T>>,
        copier: &mut Copier<'_>,
    ) where
        T: Send + Sync + 'static,
    {
        self.slots.follow(source.map(|it| &it.slots), cloner, copier);
        copier.number(&mut self.head, source.map(|it| it.head));
        copier.number(&mut self.len, source.map(|it| it.len));
        copier.number(&mut self.taken, source.map(|it| it.taken));
    }
}
