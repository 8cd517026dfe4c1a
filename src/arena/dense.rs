//! [`Arena`]: values in one array, behind handles.

use super::iter::{Drain, IntoIter, Iter, IterMut};
use super::slots::Rows;
use crate::error::Error;
use crate::handle::Handle;
use crate::support::reserve::expect_room;
use crate::support::unwind::Finally;
use alloc::vec::Vec;
use core::ops::{Index, IndexMut};
use core::{fmt, slice};

/// Values of one type in one contiguous array, each reached by a [`Handle`] in constant time.
///
/// Removing a value moves the last one into its place. That order, and the handles to come,
/// depend only on the operations so far, and survive cloning and serde.
///
/// ```
/// use slotworld::prelude::*;
///
/// let mut meshes = Arena::new();
/// let cube = meshes.insert("cube");
/// let cone = meshes.insert("cone");
/// assert_eq!(meshes.remove(cube), Some("cube"));
/// meshes.insert("ball");
/// assert_eq!(meshes.get(cube), None);
/// assert_eq!(meshes[cone], "cone");
/// assert_eq!(meshes.as_slice(), ["cone", "ball"]);
/// ```
pub struct Arena<T> {
    pub(super) rows: Rows<T>,
    pub(super) values: Vec<T>,
}

impl<T> Arena<T> {
    /// An empty arena.
    #[must_use]
    pub fn new() -> Self {
        Self { rows: Rows::new(), values: Vec::new() }
    }

    /// An empty arena with room for `capacity` values.
    ///
    /// # Panics
    ///
    /// As [`reserve`](Self::reserve) does.
    #[must_use]
    pub fn with_capacity(capacity: usize) -> Self {
        let mut arena = Self::new();
        arena.reserve(capacity);
        arena
    }

    /// The number of values.
    #[must_use]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are no values.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// How many values fit without allocating.
    #[must_use]
    pub fn capacity(&self) -> usize {
        self.values.capacity().min(self.rows.capacity())
    }

    /// Makes room for `additional` more values.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve(&mut self, additional: usize) {
        expect_room(self.rows.reserve(additional).and_then(|()| self.values.try_reserve(additional)));
    }

    /// Frees spare capacity. Each slot ever used keeps 16 bytes, so that stale handles stay dead.
    pub fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit();
        self.values.shrink_to_fit();
    }

    /// Adds a value at the end.
    #[inline]
    pub fn insert(&mut self, value: T) -> Handle<T> {
        let handle = self.rows.push();
        self.values.push(value);
        handle
    }

    /// Adds a value that is told its own handle.
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// struct Node { next: Handle<Node> }
    ///
    /// let mut ring = Arena::new();
    /// let only = ring.insert_with(|me| Node { next: me });
    /// assert_eq!(ring[only].next, only);
    /// ```
    pub fn insert_with(&mut self, make: impl FnOnce(Handle<T>) -> T) -> Handle<T> {
        self.insert(make(Handle::new(self.rows.slots.next_key())))
    }

    /// Takes a value out and kills its handle.
    #[inline]
    pub fn remove(&mut self, handle: Handle<T>) -> Option<T> {
        Some(self.values.swap_remove(self.rows.remove(handle)?))
    }

    /// Whether the handle's value is still here.
    #[must_use]
    pub fn contains(&self, handle: Handle<T>) -> bool {
        self.rows.contains(handle)
    }

    /// The handle's value.
    #[inline]
    #[must_use]
    pub fn get(&self, handle: Handle<T>) -> Option<&T> {
        self.rows.get(&self.values, handle)
    }

    /// The handle's value, mutably.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, handle: Handle<T>) -> Option<&mut T> {
        self.rows.get_mut(&mut self.values, handle)
    }

    /// Several values at once, mutably.
    ///
    /// # Errors
    ///
    /// [`Error::StaleHandle`] or [`Error::SameHandle`].
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        handles: [Handle<T>; N],
    ) -> Result<[&mut T; N], Error> {
        self.rows.get_disjoint_mut(&mut self.values, handles)
    }

    /// Visits each value once, last to first, and removes those for which `keep` returns `false`.
    /// Those that stay can change order.
    pub fn retain(&mut self, mut keep: impl FnMut(Handle<T>, &mut T) -> bool) {
        for row in (0..self.len()).rev() {
            let handle = self.handles()[row];
            if !keep(handle, &mut self.values[row]) {
                self.remove(handle);
            }
        }
    }

    /// Removes every value and keeps the memory.
    pub fn clear(&mut self) {
        self.drain();
    }

    /// Removes every value and yields it, first to last. The arena is empty even if the iterator
    /// is dropped early or leaked.
    pub fn drain(&mut self) -> Drain<'_, T> {
        Drain(self.rows.drain().zip(self.values.drain(..)))
    }

    /// The handles, in the order of [`as_slice`](Self::as_slice).
    #[must_use]
    pub fn handles(&self) -> &[Handle<T>] {
        self.rows.handles()
    }

    /// The values.
    #[must_use]
    pub fn as_slice(&self) -> &[T] {
        &self.values
    }

    /// The values, mutably. Handles go by position, so sorting the slice gives them other values.
    #[must_use]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// Iterates over the values.
    pub fn values(&self) -> slice::Iter<'_, T> {
        self.values.iter()
    }

    /// Iterates over the values, mutably.
    pub fn values_mut(&mut self) -> slice::IterMut<'_, T> {
        self.values.iter_mut()
    }

    /// Iterates over handles and values.
    pub fn iter(&self) -> Iter<'_, T> {
        self.rows.iter(&self.values)
    }

    /// Iterates over handles and values, mutably.
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.rows.iter_mut(&mut self.values)
    }

    /// Checks the arena's internal rules, for tests and fuzzers.
    ///
    /// # Errors
    ///
    /// [`Error::Invariant`], which is a bug in this library.
    pub fn check_invariants(&self) -> Result<(), Error> {
        self.rows.check_invariants(self.len())
    }
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone> Clone for Arena<T> {
    /// The clone has the same capacity, so a checkpoint of an arena never needs to grow.
    fn clone(&self) -> Self {
        let mut clone = Self::with_capacity(self.capacity());
        clone.clone_from(self);
        clone
    }

    /// Reuses this arena's buffers. If a value's `Clone` panics, the arena is left empty.
    fn clone_from(&mut self, source: &Self) {
        let mut arena = Finally::new(self, |arena| arena.clear());
        arena.values.clone_from(&source.values);
        arena.rows.copy_from(&source.rows);
        arena.cancel();
    }
}

impl<T> Index<Handle<T>> for Arena<T> {
    type Output = T;

    /// Panics if the handle is stale.
    #[inline]
    #[track_caller]
    fn index(&self, handle: Handle<T>) -> &T {
        &self.values[self.rows.expect(handle)]
    }
}

impl<T> IndexMut<Handle<T>> for Arena<T> {
    /// Panics if the handle is stale.
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, handle: Handle<T>) -> &mut T {
        &mut self.values[self.rows.expect(handle)]
    }
}

impl<T: fmt::Debug> fmt::Debug for Arena<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<T> IntoIterator for Arena<T> {
    type Item = (Handle<T>, T);
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self.rows.handles.into_iter().zip(self.values))
    }
}

impl<'a, T> IntoIterator for &'a Arena<T> {
    type Item = (Handle<T>, &'a T);
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut Arena<T> {
    type Item = (Handle<T>, &'a mut T);
    type IntoIter = IterMut<'a, T>;

    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}

impl<T> Extend<T> for Arena<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        let values = values.into_iter();
        self.reserve(values.size_hint().0);
        for value in values {
            self.insert(value);
        }
    }
}

impl<T> FromIterator<T> for Arena<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut arena = Self::new();
        arena.extend(values);
        arena
    }
}

#[cfg(feature = "parallel")]
mod parallel {
    use super::{Arena, Handle};
    use rayon::prelude::*;

    impl<T> Arena<T> {
        /// A rayon iterator over handles and values. rayon's own float sums depend on the thread
        /// count, so keep them out of game state.
        pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = (Handle<T>, &T)>
        where
            T: Sync,
        {
            self.rows.handles.par_iter().copied().zip(&self.values)
        }

        /// A rayon iterator over handles and mutable values.
        pub fn par_iter_mut(&mut self) -> impl IndexedParallelIterator<Item = (Handle<T>, &mut T)>
        where
            T: Send,
        {
            self.rows.handles.par_iter().copied().zip(&mut self.values)
        }
    }
}
