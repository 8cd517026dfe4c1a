//! Which handle has which row of a dense array. An arena and a pool each keep the array itself.

use super::iter::{Iter, IterMut};
use super::slots::Slots;
use crate::error::Error;
use crate::handle::Handle;
use alloc::{collections::TryReserveError, vec::Vec};

/// `handles[row]` is the handle of that row, and its slot holds `row`.
pub(crate) struct Rows<T> {
    pub(super) slots: Slots,
    pub(super) handles: Vec<Handle<T>>,
}

impl<T> Rows<T> {
    pub(crate) fn new() -> Self {
        Self { slots: Slots::default(), handles: Vec::new() }
    }

    #[inline]
    pub(crate) fn handles(&self) -> &[Handle<T>] {
        &self.handles
    }

    pub(crate) fn capacity(&self) -> usize {
        self.handles.capacity().min(self.slots.capacity())
    }

    /// How many slots, retired ones included, fit without allocating.
    pub(crate) fn slot_capacity(&self) -> usize {
        self.slots.slot_capacity()
    }

    pub(crate) fn reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        self.handles.try_reserve(additional)?;
        self.slots.reserve(self.handles.len() + additional)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.slots.shrink_to_fit();
        self.handles.shrink_to_fit();
    }

    /// Gives the next row a handle.
    #[inline(always)]
    pub(crate) fn push(&mut self) -> Handle<T> {
        let handle = Handle::new(self.slots.insert(self.handles.len()));
        self.handles.push(handle);
        handle
    }

    /// Kills a handle and returns its row, into which the caller moves the last value.
    #[inline(always)]
    pub(crate) fn remove(&mut self, handle: Handle<T>) -> Option<usize> {
        let row = self.slots.get(handle.key)?;
        self.slots.remove(handle.key);
        if let Some(last) = self.handles.pop()
            && let Some(vacated) = self.handles.get_mut(row)
        {
            *vacated = last;
            self.slots.set(last.key, row);
        }
        Some(row)
    }

    /// Kills every handle, and yields them.
    pub(crate) fn drain(&mut self) -> alloc::vec::Drain<'_, Handle<T>> {
        for handle in self.handles.iter().rev() {
            self.slots.remove(handle.key);
        }
        self.handles.drain(..)
    }

    pub(crate) fn contains(&self, handle: Handle<T>) -> bool {
        self.slots.get(handle.key).is_some()
    }

    #[inline(always)]
    pub(crate) fn get<'a>(&self, values: &'a [T], handle: Handle<T>) -> Option<&'a T> {
        values.get(self.slots.row_or_marker(handle.key)?)
    }

    #[inline(always)]
    pub(crate) fn get_mut<'a>(&self, values: &'a mut [T], handle: Handle<T>) -> Option<&'a mut T> {
        values.get_mut(self.slots.row_or_marker(handle.key)?)
    }

    /// The row of a handle that is used as an index.
    #[inline]
    #[track_caller]
    pub(crate) fn expect(&self, handle: Handle<T>) -> usize {
        match self.slots.get(handle.key) {
            Some(row) => row,
            None => panic!("handle {handle} is stale; use `get` where the value may be gone"),
        }
    }

    pub(crate) fn get_disjoint_mut<'a, const N: usize>(
        &self,
        values: &'a mut [T],
        handles: [Handle<T>; N],
    ) -> Result<[&'a mut T; N], Error> {
        let mut rows = [0; N];
        for (row, handle) in rows.iter_mut().zip(handles) {
            *row = self.slots.get(handle.key).ok_or(Error::StaleHandle)?;
        }
        values.get_disjoint_mut(rows).map_err(|_| Error::SameHandle)
    }

    pub(crate) fn iter<'a>(&'a self, values: &'a [T]) -> Iter<'a, T> {
        Iter(self.handles.iter().copied().zip(values))
    }

    pub(crate) fn iter_mut<'a>(&'a self, values: &'a mut [T]) -> IterMut<'a, T> {
        IterMut(self.handles.iter().copied().zip(values))
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.handles.clone_from(&source.handles);
        self.slots.copy_from(&source.slots);
    }

    pub(crate) fn check_invariants(&self, values: usize) -> Result<(), Error> {
        Error::unless(self.slots.is_consistent(), "each slot is live, free or retired")?;
        Error::unless(
            [self.handles.len(), self.slots.len()] == [values; 2],
            "each value has one live handle",
        )?;
        let placed = self.handles.iter().enumerate().all(|(row, it)| self.slots.get(it.key) == Some(row));
        Error::unless(placed, "each handle leads to its row")
    }
}
