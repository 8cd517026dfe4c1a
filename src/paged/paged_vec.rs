//! [`PagedVec`]: a game's own large list, with stamps.

use super::page_size::PageSize;
use super::stamped_vec::StampedVec;
use super::stamps::Stamps;
use alloc::vec::Vec;
use core::fmt;
use core::ops::{Deref, Index, IndexMut, Range};
use core::slice::{self, SliceIndex};

/// A list that notes which of its pages are written, for a large resource such as a tile map.
///
/// Declare it with [`Schema::paged_resource`](crate::Schema::paged_resource). Captures, restores, digests and deltas
/// then take time and memory only for the pages that were written, whether or not the world tracks writes.
///
/// It reads as a slice. Whatever it hands out mutably counts as written, so ask for single items or short ranges. Its
/// items must not be of size zero.
///
/// ```
/// use slotworld::{PagedVec, prelude::*};
///
/// let mut world = World::new();
/// world.insert_resource(PagedVec::from(vec![0_u8; 1024 * 1024]));
///
/// let map = world.resource_mut::<PagedVec<u8>>().unwrap();
/// map[5 * 1024 + 7] = 1;
/// map[0..4].fill(2);
/// assert_eq!(map.iter().filter(|&&tile| tile > 0).count(), 5);
/// ```
pub struct PagedVec<T>(pub(crate) StampedVec<T>);

impl<T> PagedVec<T> {
    /// An empty list.
    #[must_use]
    pub fn new() -> Self {
        Self::from(Vec::new())
    }

    /// An item to write to, if there is one at this position.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, at: usize) -> Option<&mut T> {
        self.0.get_mut(at)
    }

    /// Every item, to write to. That counts as a write to all of them.
    pub fn iter_mut(&mut self) -> slice::IterMut<'_, T> {
        self.0.range_mut(0..self.0.len()).iter_mut()
    }

    /// Appends an item. The list has the capacity of the `Vec` that it was made from, and then grows as that would.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.0.make_room(1);
        self.0.push(item);
    }

    /// Removes the last item.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    /// Gives it stamps unless it has them, and room for the hashes of its pages.
    fn started(mut self) -> Self {
        const { assert!(size_of::<T>() > 0, "the items of a `PagedVec` must have a size; keep a count instead") };
        self.0.each_stamps_by(PageSize::of_large_list::<T>(), &mut Stamps::start);
        self
    }
}

impl<T> From<Vec<T>> for PagedVec<T> {
    fn from(items: Vec<T>) -> Self {
        let mut list = StampedVec::new();
        list.rewrite(|list| *list = items);
        Self(list).started()
    }
}

impl<T> From<PagedVec<T>> for Vec<T> {
    fn from(mut list: PagedVec<T>) -> Self {
        list.0.rewrite(core::mem::take)
    }
}

impl<T> FromIterator<T> for PagedVec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::from(Vec::from_iter(items))
    }
}

impl<T> Default for PagedVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone> Clone for PagedVec<T> {
    fn clone(&self) -> Self {
        Self(self.0.cloned()).started()
    }

    /// Between a list and a clone of it, this copies only the pages that either has written.
    fn clone_from(&mut self, source: &Self) {
        self.0.clone_pages_from(&source.0);
    }
}

impl<T> Deref for PagedVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for PagedVec<T> {
    type Output = I::Output;

    #[inline]
    fn index(&self, at: I) -> &I::Output {
        &self.0[at]
    }
}

impl<T> IndexMut<usize> for PagedVec<T> {
    #[inline]
    fn index_mut(&mut self, at: usize) -> &mut T {
        self.0.at_mut(at)
    }
}

impl<T> IndexMut<Range<usize>> for PagedVec<T> {
    #[inline]
    fn index_mut(&mut self, items: Range<usize>) -> &mut [T] {
        self.0.range_mut(items)
    }
}

impl<'a, T> IntoIterator for &'a PagedVec<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: PartialEq> PartialEq for PagedVec<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Eq> Eq for PagedVec<T> {}

impl<T: fmt::Debug> fmt::Debug for PagedVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// It is written as a `Vec` is, so either loads the other's saves.
#[cfg(feature = "serde")]
impl<T: serde::Serialize> serde::Serialize for PagedVec<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, T: serde::Deserialize<'de>> serde::Deserialize<'de> for PagedVec<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}
