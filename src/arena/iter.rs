//! The iterators of arenas and pools.

use crate::handle::Handle;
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
pub struct IntoIter<T>(pub(super) Zip<vec::IntoIter<Handle<T>>, vec::IntoIter<T>>);

/// What [`Arena::drain`](crate::Arena::drain) removed: dead handles and their values.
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
