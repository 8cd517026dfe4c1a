//! The settings and hooks of [`Pool`] and `SharedPool`.

use super::hooks::Hooks;
use super::objects::Pool;
use super::policy::{Limiter, Overflow};
use crate::error::Error;
use alloc::boxed::Box;
use core::fmt;

/// The settings of a [`Pool`] or a `SharedPool`. It comes from [`Pool::builder`].
#[must_use = "call `build` to get the pool"]
pub struct PoolBuilder<T> {
    pub(super) overflow: Overflow,
    pub(super) hooks: Hooks<T>,
}

impl<T> Pool<T> {
    /// Starts a pool of `limit` objects, all made up front by `create`.
    ///
    /// `reset` runs on each new object, and on each one the moment it is released. It must wipe
    /// everything that can affect play, and should keep buffers: call `clear` on a `Vec`.
    pub fn builder(
        limit: usize,
        create: impl Fn() -> T + Send + Sync + 'static,
        reset: impl Fn(&mut T) + Send + Sync + 'static,
    ) -> PoolBuilder<T> {
        let (create, reset) = (Box::new(create), Box::new(reset));
        let hooks = Hooks { limit, create, reset, validate: None, destroy: None, importance: None };
        PoolBuilder { overflow: Overflow::Refuse, hooks }
    }
}

impl<T> PoolBuilder<T> {
    /// Sets what the pool does when it is full. By default it refuses.
    pub fn overflow(mut self, overflow: Overflow) -> Self {
        self.overflow = overflow;
        self
    }

    /// Sets the key of [`Overflow::EvictLeastImportant`].
    pub fn importance<K: Into<f64>>(mut self, key: impl Fn(&T) -> K + Send + Sync + 'static) -> Self {
        self.hooks.importance = Some(Box::new(move |object| key(object).into()));
        self
    }

    /// Checks each dormant object before it is handed out. One that fails is destroyed and
    /// replaced.
    pub fn validate(mut self, valid: impl Fn(&T) -> bool + Send + Sync + 'static) -> Self {
        self.hooks.validate = Some(Box::new(valid));
        self
    }

    /// Receives each object that leaves the pool for good, also when the pool is dropped. It does not
    /// run on the copies that a checkpoint holds.
    pub fn destroy(mut self, destroy: impl Fn(T) + Send + Sync + 'static) -> Self {
        self.hooks.destroy = Some(Box::new(destroy));
        self
    }

    pub(super) fn limiter(&self) -> Result<Limiter, Error> {
        Limiter::new(self.hooks.limit, self.overflow, self.hooks.importance.is_some())
    }

    /// Makes the pool and its objects. A limit of zero is allowed.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] for a limit above 2²⁷ or beyond memory, and [`Error::InvalidPool`] if
    /// the settings contradict each other.
    pub fn build(self) -> Result<Pool<T>, Error> {
        let mut pool = Pool::empty(self.limiter()?, self.hooks.into());
        pool.set_limit(pool.hooks.limit)?;
        Ok(pool)
    }
}

impl<T> fmt::Debug for PoolBuilder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = f.debug_struct("PoolBuilder");
        builder.field("limit", &self.hooks.limit).field("overflow", &self.overflow).finish_non_exhaustive()
    }
}
