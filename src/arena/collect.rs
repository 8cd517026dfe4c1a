//! Turning an arena into an iterator, serial or parallel, and an iterator into an arena.

use super::dense::Arena;
use super::iter::{IntoIter, Iter, IterMut};
use crate::handle::Handle;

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
