//! [`Lock`]: a `Mutex` where there is `std`, and otherwise a plain value.

#[cfg(feature = "std")]
use std::sync::{Mutex, PoisonError};

/// A panic does not poison it, so its value must stay sound through one.
#[derive(Default)]
pub(crate) struct Lock<T>(#[cfg(feature = "std")] Mutex<T>, #[cfg(not(feature = "std"))] T);

#[cfg(feature = "std")]
impl<T> Lock<T> {
    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn with<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        self.lock(|value| read(value))
    }

    pub(crate) fn lock<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[cfg(not(feature = "std"))]
impl<T> Lock<T> {
    pub(crate) fn get_mut(&mut self) -> &mut T {
        &mut self.0
    }

    pub(crate) fn with<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&self.0)
    }
}
