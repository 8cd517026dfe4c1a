//! An array indexed by slot, made on first use.

use super::key::Key;
use alloc::{collections::TryReserveError, vec::Vec};

/// Holds a `T` for every slot: the default until another is written. It ignores generations, so
/// its owner resets an entry when the key dies.
#[derive(Debug, Default)]
pub(crate) struct BySlot<T>(Vec<T>);

impl<T: Copy + Default> BySlot<T> {
    #[inline]
    pub(crate) fn get(&self, key: Key) -> T {
        self.0.get(key.index() as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn entry(&mut self, key: Key) -> &mut T {
        let index = key.index() as usize;
        if index >= self.0.len() {
            self.0.resize(index + 1, T::default());
        }
        &mut self.0[index]
    }

    /// The entries in slot order, up to the last one written.
    pub(crate) fn iter(&self) -> core::slice::Iter<'_, T> {
        self.0.iter()
    }

    /// Makes room for the indexes below `capacity`.
    pub(crate) fn reserve(&mut self, capacity: usize) -> Result<(), TryReserveError> {
        self.0.try_reserve_exact(capacity.saturating_sub(self.0.len()))
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.0.capacity()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    #[cfg(feature = "serde")]
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}
