//! [`ScratchVec`]: a list that one job fills anew each time that it runs.

use super::reserve::{heap_bytes, reserve_total};
use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};

/// Every list has room for this many items, so that a rare kind of change does not allocate when it first comes.
const LEAST_ITEMS: usize = 128;

/// A list that is larger than this gets no extra room.
const MOST_EXTRA_BYTES: usize = 1 << 20;

/// The room to keep for a job that has just needed this many items of this size. It is more than that, so that a
/// job whose size wavers stops allocating after its first run.
pub(crate) fn with_headroom(items: usize, size: usize) -> usize {
    items + items.min(MOST_EXTRA_BYTES / size.max(1))
}

#[derive(Debug)]
pub(crate) struct ScratchVec<T> {
    items: Vec<T>,
    /// Its capacity after the last run.
    room: usize,
}

impl<T> Default for ScratchVec<T> {
    fn default() -> Self {
        Self { items: Vec::with_capacity(LEAST_ITEMS), room: LEAST_ITEMS }
    }
}

impl<T> ScratchVec<T> {
    /// Empties it after a run, and returns the size of its buffer.
    pub(crate) fn reset(&mut self) -> usize {
        self.items.clear();
        if self.items.capacity() > self.room {
            let room = with_headroom(self.items.capacity(), size_of::<T>());
            // If this fails, it grows when it needs to.
            let _ = reserve_total(&mut self.items, room);
            self.room = self.items.capacity();
        }
        heap_bytes(&self.items)
    }
}

impl<T> Deref for ScratchVec<T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        &self.items
    }
}

impl<T> DerefMut for ScratchVec<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.items
    }
}
