//! Guards that keep containers consistent when a user's code panics.

use core::ops::{Deref, DerefMut};

/// Runs a function on a value when it goes out of scope, by return or by panic.
pub(crate) struct Finally<T, F: FnMut(&mut T)> {
    value: T,
    finish: F,
}

impl<T, F: FnMut(&mut T)> Finally<T, F> {
    #[inline]
    pub(crate) fn new(value: T, finish: F) -> Self {
        Self { value, finish }
    }

    /// Skips the function. Called last, this makes it run on a panic only. The value and the
    /// function are forgotten, so they must only borrow.
    #[inline]
    pub(crate) fn cancel(self) {
        const { assert!(!core::mem::needs_drop::<(T, F)>()) };
        core::mem::forget(self);
    }
}

impl<T, F: FnMut(&mut T)> Deref for Finally<T, F> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T, F: FnMut(&mut T)> DerefMut for Finally<T, F> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T, F: FnMut(&mut T)> Drop for Finally<T, F> {
    #[inline]
    fn drop(&mut self) {
        (self.finish)(&mut self.value);
    }
}

/// Calls `visit` on every item, even after one call panics. As when a `Vec` is dropped, a second
/// panic aborts.
#[inline]
pub(crate) fn visit_all<I: Iterator, F: FnMut(I::Item)>(items: I, visit: F) {
    let mut guard = Finally::new((items, visit), |(items, visit): &mut (I, F)| items.for_each(visit));
    let (items, visit) = &mut *guard;
    for item in items {
        visit(item);
    }
    guard.cancel();
}
