//! [`Cloner`]: the one place where a copier runs the game's code.

use alloc::vec::Vec;

/// Says how a checkpoint gets its own values.
pub(crate) trait Cloner<T> {
    /// The two have one length.
    fn overwrite(&self, to: &mut [T], from: &[T]);

    fn append(&self, to: &mut Vec<T>, from: &[T]);

    /// About how many bytes the values own on the heap.
    fn owned_bytes(&self, _: &[T]) -> usize {
        0
    }
}

/// For the library's own data. The compiler does not always make a `memcpy` of clones.
pub(crate) struct Copied;

impl<T: Copy> Cloner<T> for Copied {
    #[inline]
    fn overwrite(&self, to: &mut [T], from: &[T]) {
        to.copy_from_slice(from);
    }

    #[inline]
    fn append(&self, to: &mut Vec<T>, from: &[T]) {
        to.extend_from_slice(from);
    }
}

/// For the library's own data that is not `Copy`.
pub(crate) struct Unweighed;

impl<T: Clone> Cloner<T> for Unweighed {
    fn overwrite(&self, to: &mut [T], from: &[T]) {
        to.clone_from_slice(from);
    }

    fn append(&self, to: &mut Vec<T>, from: &[T]) {
        to.extend_from_slice(from);
    }
}
