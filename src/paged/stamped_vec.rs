//! [`StampedVec`]: a list that cannot be changed without marking its stamps.

use super::changed::{Changed, Version};
use super::stamps::{EachStamps, Stamps};
use crate::support::reserve::{heap_bytes, reserve_total};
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
        let rows = self.capacity();
        visit(&mut self.stamps, rows);
    }

    /// Its settled stamps.
    #[inline]
    pub(crate) fn version(&self) -> Version<'_> {
        [self.stamps.settled(self.len()); 2]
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
