//! A value that is `Sync` because only `&mut` reaches it.

/// Holds something that is only `Send`, such as a system's closure, in a type that engines need to be `Sync`.
///
/// The mutex is never locked. It is just the way to say so in safe Rust, and without `std` there is none.
pub(crate) struct Exclusive<T>(#[cfg(feature = "std")] std::sync::Mutex<T>, #[cfg(not(feature = "std"))] T);

impl<T> Exclusive<T> {
    pub(crate) fn new(value: T) -> Self {
        #[cfg(feature = "std")]
        let value = std::sync::Mutex::new(value);
        Self(value)
    }

    #[inline]
    pub(crate) fn get(&mut self) -> &mut T {
        #[cfg(feature = "std")]
        return self.0.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner);
        #[cfg(not(feature = "std"))]
        return &mut self.0;
    }
}
