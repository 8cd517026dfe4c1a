//! Reaching the live objects of a [`Pool`].

use super::objects::Pool;
use crate::arena::{Iter, IterMut};
use crate::error::Error;
use crate::handle::Handle;
use core::ops::{Index, IndexMut};
use core::slice;
#[cfg(feature = "parallel")]
use rayon::prelude::*;

impl<T> Pool<T> {
    /// The number of live objects.
    #[inline]
    #[must_use]
    pub fn len(&self) -> usize {
        self.rows.handles().len()
    }

    /// Whether no object is live.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the handle's object is live.
    #[must_use]
    pub fn contains(&self, handle: Handle<T>) -> bool {
        self.rows.contains(handle)
    }

    /// The handle's object.
    #[inline]
    #[must_use]
    pub fn get(&self, handle: Handle<T>) -> Option<&T> {
        self.rows.get(&self.objects, handle)
    }

    /// The handle's object, mutably.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, handle: Handle<T>) -> Option<&mut T> {
        self.rows.get_mut(&mut self.objects, handle)
    }

    /// Several objects at once, mutably.
    ///
    /// # Errors
    ///
    /// [`Error::StaleHandle`] or [`Error::SameHandle`].
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        handles: [Handle<T>; N],
    ) -> Result<[&mut T; N], Error> {
        self.rows.get_disjoint_mut(&mut self.objects, handles)
    }

    /// The live handles, in the order of [`as_slice`](Self::as_slice).
    #[must_use]
    pub fn handles(&self) -> &[Handle<T>] {
        self.rows.handles()
    }

    /// The live objects.
    #[must_use]
    pub fn as_slice(&self) -> &[T] {
        &self.objects[..self.len()]
    }

    /// The live objects, mutably. See [`Arena::as_mut_slice`](crate::Arena::as_mut_slice).
    #[must_use]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.objects[..self.rows.handles().len()]
    }

    /// Iterates over the live objects.
    pub fn values(&self) -> slice::Iter<'_, T> {
        self.as_slice().iter()
    }

    /// Iterates over the live objects, mutably.
    pub fn values_mut(&mut self) -> slice::IterMut<'_, T> {
        self.as_mut_slice().iter_mut()
    }

    /// Iterates over handles and live objects.
    pub fn iter(&self) -> Iter<'_, T> {
        self.rows.iter(&self.objects)
    }

    /// Iterates over handles and live objects, mutably.
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.rows.iter_mut(&mut self.objects)
    }

    /// A rayon iterator over handles and live objects. See [`Arena::par_iter`](crate::Arena::par_iter).
    #[cfg(feature = "parallel")]
    pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = (Handle<T>, &T)>
    where
        T: Sync,
    {
        self.rows.handles().par_iter().copied().zip(&self.objects)
    }

    /// A rayon iterator over handles and mutable live objects.
    #[cfg(feature = "parallel")]
    pub fn par_iter_mut(&mut self) -> impl IndexedParallelIterator<Item = (Handle<T>, &mut T)>
    where
        T: Send,
    {
        self.rows.handles().par_iter().copied().zip(&mut self.objects)
    }
}

impl<T> Index<Handle<T>> for Pool<T> {
    type Output = T;

    /// Panics if the handle is stale.
    #[inline]
    #[track_caller]
    fn index(&self, handle: Handle<T>) -> &T {
        &self.objects[self.rows.expect(handle)]
    }
}

impl<T> IndexMut<Handle<T>> for Pool<T> {
    /// Panics if the handle is stale.
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, handle: Handle<T>) -> &mut T {
        &mut self.objects[self.rows.expect(handle)]
    }
}

impl<'a, T> IntoIterator for &'a Pool<T> {
    type Item = (Handle<T>, &'a T);
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut Pool<T> {
    type Item = (Handle<T>, &'a mut T);
    type IntoIter = IterMut<'a, T>;

    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}
