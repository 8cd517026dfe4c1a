//! The arena's iterators, serial and parallel.

use super::Arena;
use crate::Handle;
use alloc::vec;
use core::iter::{Copied, FusedIterator, Zip};
use core::slice;

type Handles<'a, T> = Copied<slice::Iter<'a, Handle<T>>>;

/// Handles and values of an arena or a pool.
#[derive(Debug)]
#[must_use = "iterators are lazy"]
pub struct Iter<'a, T>(pub(super) Zip<Handles<'a, T>, slice::Iter<'a, T>>);

/// Handles and mutable values of an arena or a pool.
#[derive(Debug)]
#[must_use = "iterators are lazy"]
pub struct IterMut<'a, T>(pub(super) Zip<Handles<'a, T>, slice::IterMut<'a, T>>);

/// Handles and values of an arena that has been consumed.
#[derive(Debug)]
pub struct IntoIter<T>(Zip<vec::IntoIter<Handle<T>>, vec::IntoIter<T>>);

/// What [`Arena::drain`] removed: dead handles and their values.
#[derive(Debug)]
pub struct Drain<'a, T>(pub(super) Zip<vec::Drain<'a, Handle<T>>, vec::Drain<'a, T>>);

macro_rules! forward_iterator {
    ($name:ident $(<$life:lifetime>)?, $value:ty) => {
        impl<$($life,)? T> Iterator for $name<$($life,)? T> {
            type Item = (Handle<T>, $value);

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                self.0.next()
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.size_hint()
            }

            #[inline]
            fn fold<A, F: FnMut(A, Self::Item) -> A>(self, init: A, f: F) -> A {
                self.0.fold(init, f)
            }
        }

        impl<$($life,)? T> DoubleEndedIterator for $name<$($life,)? T> {
            fn next_back(&mut self) -> Option<Self::Item> {
                self.0.next_back()
            }
        }

        impl<$($life,)? T> ExactSizeIterator for $name<$($life,)? T> {}
        impl<$($life,)? T> FusedIterator for $name<$($life,)? T> {}
    };
}

forward_iterator!(Iter<'a>, &'a T);
forward_iterator!(IterMut<'a>, &'a mut T);
forward_iterator!(Drain<'a>, T);
forward_iterator!(IntoIter, T);

impl<T> Clone for Iter<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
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
