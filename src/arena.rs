//! [`Arena`] and its iterators.

mod iter;
#[cfg(feature = "serde")]
mod saved;

pub use iter::{Drain, IntoIter, Iter, IterMut};

use crate::Error;
use crate::handle::{Handle, Place, Slots};
use crate::reserve::expect_room;
use crate::unwind::Finally;
use alloc::{collections::TryReserveError, vec::Vec};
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
    slots: Slots,
    /// `handles[row]` is the handle of `values[row]`, and its slot holds `row`.
    handles: Vec<Handle<T>>,
    values: Vec<T>,
}

#[inline]
fn place(row: usize) -> Place {
    Place::new(0, row, true)
}

impl<T> Arena<T> {
    /// An empty arena.
    #[must_use]
    pub fn new() -> Self {
        Self { slots: Slots::default(), handles: Vec::new(), values: Vec::new() }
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
        self.values.capacity().min(self.handles.capacity()).min(self.slots.capacity())
    }

    /// Makes room for `additional` more values.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve(&mut self, additional: usize) {
        expect_room(self.try_reserve(additional));
    }

    pub(crate) fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        self.handles.try_reserve(additional)?;
        self.values.try_reserve(additional)?;
        self.slots.reserve(self.len() + additional)
    }

    /// Frees spare capacity. Each slot ever used keeps 12 bytes, so that stale handles stay dead.
    pub fn shrink_to_fit(&mut self) {
        self.slots.shrink_to_fit();
        self.handles.shrink_to_fit();
        self.values.shrink_to_fit();
    }

    /// Adds a value at the end.
    #[inline(always)]
    pub fn insert(&mut self, value: T) -> Handle<T> {
        let handle = Handle::new(self.slots.insert(place(self.values.len())));
        self.handles.push(handle);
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
        let key = self.slots.upcoming().next().expect("keys never run out");
        self.insert(make(Handle::new(key)))
    }

    /// Takes a value out and kills its handle.
    #[inline(always)]
    pub fn remove(&mut self, handle: Handle<T>) -> Option<T> {
        let row = self.slots.get(handle.key)?.row();
        self.slots.remove(handle.key);
        if let Some(last) = self.handles.pop()
            && let Some(vacated) = self.handles.get_mut(row)
        {
            *vacated = last;
            self.slots.set(last.key, place(row));
        }
        Some(self.values.swap_remove(row))
    }

    /// Whether the handle's value is still here.
    #[must_use]
    pub fn contains(&self, handle: Handle<T>) -> bool {
        self.slots.get(handle.key).is_some()
    }

    /// The handle's value.
    #[inline]
    #[must_use]
    pub fn get(&self, handle: Handle<T>) -> Option<&T> {
        self.values.get(self.slots.place_or_marker(handle.key)?.row())
    }

    /// The handle's value, mutably.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, handle: Handle<T>) -> Option<&mut T> {
        self.values.get_mut(self.slots.place_or_marker(handle.key)?.row())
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
        let mut rows = [0; N];
        for (row, handle) in rows.iter_mut().zip(handles) {
            *row = self.slots.get(handle.key).ok_or(Error::StaleHandle)?.row();
        }
        self.values.get_disjoint_mut(rows).map_err(|_| Error::SameHandle)
    }

    /// Visits each value once, last to first, and removes those for which `keep` returns `false`.
    pub fn retain(&mut self, keep: impl FnMut(Handle<T>, &mut T) -> bool) {
        self.sift(keep, |_, _| ());
    }

    /// [`retain`](Self::retain), with the removed values handed to `removed`.
    pub(crate) fn sift(
        &mut self,
        mut keep: impl FnMut(Handle<T>, &mut T) -> bool,
        mut removed: impl FnMut(Handle<T>, T),
    ) {
        for row in (0..self.len()).rev() {
            let handle = self.handles[row];
            if !keep(handle, &mut self.values[row]) {
                removed(handle, self.remove(handle).expect("a row's handle is live"));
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
        for handle in self.handles.iter().rev() {
            self.slots.remove(handle.key);
        }
        Drain(self.handles.drain(..).zip(self.values.drain(..)))
    }

    /// The handles, in the order of [`as_slice`](Self::as_slice).
    #[must_use]
    pub fn handles(&self) -> &[Handle<T>] {
        &self.handles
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
        Iter(self.handles.iter().copied().zip(&self.values))
    }

    /// Iterates over handles and values, mutably.
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        IterMut(self.handles.iter().copied().zip(&mut self.values))
    }

    /// Checks the arena's internal rules, for tests and fuzzers.
    ///
    /// # Errors
    ///
    /// [`Error::Invariant`], which is a bug in this library.
    pub fn check_invariants(&self) -> Result<(), Error> {
        Error::unless(self.slots.is_consistent(), "each slot is live, free or retired")?;
        let even = self.handles.len() == self.len() && self.slots.len() == self.len();
        Error::unless(even, "there is one live handle per value")?;
        let placed =
            self.handles.iter().enumerate().all(|(row, h)| self.slots.get(h.key) == Some(place(row)));
        Error::unless(placed, "each handle leads to its row")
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
        arena.handles.clone_from(&source.handles);
        arena.slots.clone_from(&source.slots);
        arena.cancel();
    }
}

impl<T> Index<Handle<T>> for Arena<T> {
    type Output = T;

    /// Panics if the handle is stale.
    #[inline]
    #[track_caller]
    fn index(&self, handle: Handle<T>) -> &T {
        let Some(value) = self.get(handle) else { stale(handle) };
        value
    }
}

impl<T> IndexMut<Handle<T>> for Arena<T> {
    /// Panics if the handle is stale.
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, handle: Handle<T>) -> &mut T {
        let Some(value) = self.get_mut(handle) else { stale(handle) };
        value
    }
}

#[cold]
#[track_caller]
fn stale<T>(handle: Handle<T>) -> ! {
    panic!("handle {handle} is stale; use `get` where the value may be gone")
}

impl<T: fmt::Debug> fmt::Debug for Arena<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
