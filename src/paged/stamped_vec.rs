//! [`StampedVec`]: a list that cannot be changed without marking its stamps.

use super::changed::{Changed, Version};
use super::page_size::PageSize;
use super::stamps::{EachStamps, Stamps};
#[cfg(feature = "serde")]
use super::{cloner::Cloner, cloner::Copied, copier::Copier};
use crate::support::reserve::{expect_room, heap_bytes, reserve_total};
use crate::support::unwind::Finally;
use alloc::{collections::TryReserveError, vec::Vec};
use core::ops::{Deref, Range};

/// It reads as a slice. It has no `DerefMut`, so every write goes through one of these methods. Its items
/// must take memory, since a list of empty ones claims room for any number.
#[derive(Debug)]
pub(crate) struct StampedVec<T> {
    items: Vec<T>,
    stamps: Stamps,
}

impl<T> Default for StampedVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Deref for StampedVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> StampedVec<T> {
    pub(crate) const fn new() -> Self {
        Self { items: Vec::new(), stamps: Stamps::new() }
    }

    /// This spares hot paths the making of a slice.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.items.capacity()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, row: usize) -> Option<&mut T> {
        let item = self.items.get_mut(row)?;
        self.stamps.mark(row);
        Some(item)
    }

    /// Panics if there is no such row.
    #[inline]
    pub(crate) fn at_mut(&mut self, row: usize) -> &mut T {
        let item = &mut self.items[row];
        self.stamps.mark(row);
        item
    }

    /// Panics if there are no such rows.
    #[inline]
    pub(crate) fn range_mut(&mut self, rows: Range<usize>) -> &mut [T] {
        let items = &mut self.items[rows.clone()];
        self.stamps.mark_rows(rows);
        items
    }

    #[inline]
    pub(crate) fn swap(&mut self, a: usize, b: usize) {
        self.items.swap(a, b);
        self.stamps.mark(a);
        self.stamps.mark(b);
    }

    /// Appends an item. The caller makes room first, or the new rows have no stamps and always count as changed.
    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        self.items.push(item);
    }

    /// As `push`.
    #[inline]
    pub(crate) fn extend(&mut self, items: impl Iterator<Item = T>) {
        self.items.extend(items);
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<T> {
        let item = self.items.pop()?;
        self.stamps.mark(self.items.len());
        Some(item)
    }

    #[inline]
    pub(crate) fn swap_remove(&mut self, row: usize) -> T {
        let item = self.items.swap_remove(row);
        if self.stamps.is_on() {
            self.stamps.mark(row);
            self.stamps.mark(self.items.len());
        }
        item
    }

    pub(crate) fn clear(&mut self) {
        self.stamps.mark_all();
        self.items.clear();
    }

    /// Lets `change` do anything to the list, and so counts every row as changed.
    pub(crate) fn rewrite<R>(&mut self, change: impl FnOnce(&mut Vec<T>) -> R) -> R {
        self.stamps.mark_all();
        let result = change(&mut self.items);
        self.cover();
        result
    }

    /// Gives the stamps the room that the list has.
    #[inline]
    fn cover(&mut self) {
        self.stamps.cover(self.capacity());
    }

    /// Makes room for more items as `Vec::reserve` does, and says whether that allocated.
    #[inline]
    pub(crate) fn make_room(&mut self, more: usize) -> bool {
        let grows = more > self.capacity() - self.len();
        if grows {
            self.grow(more);
        }
        grows
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        self.items.reserve(more);
        self.cover();
    }

    /// Makes room for exactly `total` items, counting those that it holds.
    pub(crate) fn reserve_total(&mut self, total: usize) -> Result<(), TryReserveError> {
        reserve_total(&mut self.items, total)?;
        self.cover();
        Ok(())
    }

    /// Prepares a copy of `source`, with at least its room.
    pub(crate) fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        self.stamps.reserve_like(&source.stamps);
        reserve_total(&mut self.items, source.capacity())
    }

    /// The stamps keep their room until they are restarted.
    pub(crate) fn shrink_to(&mut self, rows: usize) {
        self.items.shrink_to(rows);
    }

    pub(crate) fn bytes(&self) -> usize {
        heap_bytes(&self.items) + self.stamps.bytes()
    }

    #[inline]
    pub(crate) fn stamps(&self) -> &Stamps {
        &self.stamps
    }

    pub(crate) fn stamps_mut(&mut self) -> &mut Stamps {
        &mut self.stamps
    }

    pub(crate) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.each_stamps_by(PageSize::of::<T>(), visit);
    }

    /// The same, for stamps that also stand for another list, whose pages have this size.
    pub(crate) fn each_stamps_by(&mut self, page: PageSize, visit: EachStamps<'_>) {
        let rows = self.capacity();
        visit(&mut self.stamps, rows, page);
    }

    /// Its settled stamps.
    #[inline]
    pub(crate) fn version(&self) -> Version<'_> {
        [self.stamps.settled(self.len()); 2]
    }
}

impl<T: Clone> StampedVec<T> {
    /// A copy with the same room and the same stamps.
    pub(crate) fn cloned(&self) -> Self {
        let mut copy = Self::new();
        expect_room(copy.reserve_like(self));
        copy.clone_pages_from(self);
        copy
    }

    /// Does what `copy_from` does, for the game's values.
    pub(crate) fn clone_pages_from(&mut self, source: &Self) {
        // A `Clone` that panics leaves pages that their stamps do not name.
        let mut list = Finally::new(&mut *self, |list| list.stamps.mark_all());
        let (Self { items, stamps }, version) = (&mut **list, source.version());
        Changed::new([stamps.tree(); 2], version, source.len()).copy(source, items, |_| {});
        list.cancel();
        self.cover();
        self.stamps.copy_from(version[0]);
    }
}

impl<T: Copy> StampedVec<T> {
    /// Makes it at least this long.
    pub(crate) fn extend_to(&mut self, len: usize, filler: T) {
        let more = len.saturating_sub(self.len());
        self.make_room(more);
        self.items.extend(core::iter::repeat_n(filler, more));
    }

    /// Becomes a copy of `source`.
    #[inline]
    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.copy_noting(source, |_| {});
    }

    /// Does what `copy_from` does, and tells `copied` the rows that may have changed.
    #[inline]
    pub(crate) fn copy_noting(&mut self, source: &Self, copied: impl FnMut(Range<usize>)) {
        let version = source.version();
        let changed = Changed::new([self.stamps.tree(); 2], version, source.len());
        changed.copy_by(<[T]>::copy_from_slice, source, &mut self.items, copied);
        self.cover();
        self.stamps.copy_from(version[0]);
    }

    /// The rows that `copy_from` would copy, for a list beside this one that shares its stamps.
    #[inline]
    pub(crate) fn changed_from<'a>(&'a self, source: &'a Self) -> Changed<'a> {
        Changed::new([self.stamps.tree(); 2], source.version(), source.len())
    }
}

#[cfg(feature = "serde")]
impl<T: Send + Sync + 'static> StampedVec<T> {
    /// Lets a checkpoint's list become a copy of `source`, with at least its room. See [`Copier`].
    #[inline]
    pub(crate) fn capture(&mut self, source: Option<&Self>, copier: &mut Copier<'_>)
    where
        T: Copy,
    {
        self.capture_by(source, &Copied, copier);
    }

    #[inline]
    pub(crate) fn capture_by(
        &mut self,
        source: Option<&Self>,
        cloner: &impl Cloner<T>,
        copier: &mut Copier<'_>,
    ) {
        if !copier
            .passes(source.map(|source| self.is_same_as(source) && self.capacity() >= source.capacity()))
        {
            source.into_iter().for_each(|source| expect_room(self.reserve_like(source)));
            self.give_to(source, cloner, copier);
        }
    }

    /// The same, with no regard to room. It serves a world's list too.
    #[inline]
    pub(crate) fn follow(&mut self, source: Option<&Self>, cloner: &impl Cloner<T>, copier: &mut Copier<'_>) {
        if !copier.passes(source.map(|source| self.is_same_as(source))) {
            self.give_to(source, cloner, copier);
        }
    }

    /// Whether it is known to equal `source`, and has stamps exactly if that has.
    #[inline]
    fn is_same_as(&self, source: &Self) -> bool {
        self.len() == source.len()
            && self.stamps.is_on() == source.stamps.is_on()
            && if self.stamps.is_on() {
                self.stamps.is_same_as(&source.stamps, self.len())
            } else {
                self.is_empty()
            }
    }

    fn give_to(&mut self, source: Option<&Self>, cloner: &impl Cloner<T>, copier: &mut Copier<'_>) {
        let version = source.map(Self::version);
        let changed =
            |(source, version): (&Self, _)| Changed::new([self.stamps.tree(); 2], version, source.len());
        copier.list(&mut self.items, source.map(|it| &it[..]).zip(source.zip(version).map(changed)), cloner);
        self.cover();
        copier.stamps(&mut self.stamps, version.map(|version| version[0]));
    }

    /// Does what `capture` does, and the same for `values`, for which its stamps stand too.
    pub(crate) fn capture_with<V: Send + Sync + 'static>(
        &mut self,
        (values, cloner): (&mut Vec<V>, &impl Cloner<V>),
        source: Option<(&Self, &[V])>,
        copier: &mut Copier<'_>,
    ) where
        T: Copy,
    {
        source.into_iter().for_each(|(source, _)| expect_room(reserve_total(values, source.capacity())));
        copier.list(values, source.map(|(source, values)| (values, self.changed_from(source))), cloner);
        self.capture(source.map(|source| source.0), copier);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_sees_each_change_that_keeps_the_length() {
        let changes: [fn(&mut StampedVec<u32>); 6] = [
            |list| *list.at_mut(40) = 0,
            |list| list.swap(1, 70),
            |list| list.pop().into_iter().for_each(|_| list.push(0)),
            |list| {
                let first = list.swap_remove(0);
                list.push(first);
            },
            |list| list.rewrite(|items| items.reverse()),
            |list| {
                list.clear();
                list.extend_to(100, 7);
            },
        ];
        for change in changes {
            let (mut list, mut copy) = (StampedVec::new(), StampedVec::new());
            list.rewrite(|items| items.extend(0..100));
            list.each_stamps(&mut Stamps::start);
            copy.reserve_like(&list).unwrap();
            copy.copy_from(&list);
            change(&mut list);
            copy.copy_from(&list);
            assert_eq!(*copy, *list);
        }
    }
}
