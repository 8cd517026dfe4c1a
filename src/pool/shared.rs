//! [`SharedPool`] and its leases.

use super::builder::PoolBuilder;
use super::hooks::Hooks;
use super::policy::{Admission, Limiter, PoolUsage};
use crate::error::{Error, checked_reserve};
use crate::support::unwind::Finally;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, vec::Vec};

/// Costly objects that threads share, such as scratch buffers and connections.
///
/// It is made by [`PoolBuilder::build_shared`], and a clone is one more reference to the same
/// pool. Which thread gets which object depends on timing, so keep it out of game state. No hook
/// runs under its lock.
///
/// ```
/// use slotworld::prelude::*;
///
/// let buffers = Pool::builder(1, Vec::<u8>::new, Vec::clear).build_shared()?;
/// let mut buffer = buffers.acquire()?;
/// buffer.push(1);
/// assert!(buffers.acquire().is_err());
/// drop(buffer);
/// assert!(buffers.acquire()?.is_empty());
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct SharedPool<T>(Arc<Shared<T>>);

struct Shared<T> {
    state: Mutex<State<T>>,
    hooks: Hooks<T>,
}

struct State<T> {
    dormant: Vec<T>,
    limiter: Limiter,
}

impl<T> PoolBuilder<T> {
    /// Makes a pool that threads can share, and its objects.
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build), and [`Error::InvalidPool`] for a policy that evicts, since a
    /// lease cannot be taken back.
    pub fn build_shared(self) -> Result<SharedPool<T>, Error> {
        if self.overflow.evicts() {
            return Err(Error::InvalidPool { reason: "a shared pool cannot evict; refuse or grow".into() });
        }
        let state = Mutex::new(State { dormant: Vec::new(), limiter: self.limiter()? });
        let pool = SharedPool(Arc::new(Shared { state, hooks: self.hooks }));
        pool.set_limit(pool.0.hooks.limit)?;
        Ok(pool)
    }
}

impl<T> SharedPool<T> {
    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leases an object. It never waits for one.
    ///
    /// # Errors
    ///
    /// [`Error::PoolFull`] if the pool is exhausted.
    pub fn acquire(&self) -> Result<Lease<T>, Error> {
        let dormant = {
            let State { dormant, limiter } = &mut *self.state();
            if limiter.admission() != Admission::Free {
                return Err(limiter.refuse(()).error);
            }
            limiter.set_live(limiter.usage.live + 1);
            dormant.pop()
        };
        // The lease comes first, so that it gives the place back if a hook panics.
        let mut lease = Lease { object: None, pool: self.clone() };
        lease.object = Some(self.0.hooks.wake(dormant));
        Ok(lease)
    }

    /// Changes the limit, and makes or destroys dormant objects to match. Leases stay valid.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] for a limit above 2²⁷ or beyond memory.
    pub fn set_limit(&self, limit: usize) -> Result<(), Error> {
        let (surplus, missing) = {
            let State { dormant, limiter } = &mut *self.state();
            checked_reserve(limit as u64, |limit| dormant.try_reserve(limit.saturating_sub(dormant.len())))?;
            limiter.usage.limit = limit;
            let wanted = limit.saturating_sub(limiter.usage.live);
            (dormant.drain(wanted.min(dormant.len())..).collect::<Vec<T>>(), wanted - dormant.len())
        };
        surplus.into_iter().for_each(|object| self.0.hooks.destroy(object));
        for _ in 0..missing {
            let object = self.0.hooks.create();
            self.state().dormant.push(object);
        }
        Ok(())
    }

    /// The pool's figures.
    #[must_use]
    pub fn usage(&self) -> PoolUsage {
        self.state().limiter.usage
    }

    /// Starts the peak and the counters afresh.
    pub fn reset_usage(&self) {
        self.state().limiter.reset_usage();
    }

    /// Frees a lease's place, and keeps its object if the limit has a use for it.
    fn take_back(&self, object: Option<T>) {
        let mut state = self.state();
        state.limiter.usage.live -= 1;
        if let Some(object) = object {
            if state.limiter.usage.live + state.dormant.len() < state.limiter.usage.limit {
                state.dormant.push(object);
            } else {
                drop(state);
                self.0.hooks.destroy(object);
            }
        }
    }
}

impl<T> Clone for SharedPool<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        for object in self.state.get_mut().unwrap_or_else(PoisonError::into_inner).dormant.drain(..) {
            self.hooks.destroy(object);
        }
    }
}

impl<T> fmt::Debug for SharedPool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedPool").field("usage", &self.usage()).finish()
    }
}

/// An object of a [`SharedPool`]. Dropping the lease, also in a panic, resets the object and
/// returns it.
#[must_use = "a lease returns its object when it is dropped"]
pub struct Lease<T> {
    object: Option<T>,
    pool: SharedPool<T>,
}

impl<T> Deref for Lease<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.object.as_ref().expect("held until the lease drops")
    }
}

impl<T> DerefMut for Lease<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.object.as_mut().expect("held until the lease drops")
    }
}

impl<T> Drop for Lease<T> {
    fn drop(&mut self) {
        let mut returned = Finally::new(None, |object| self.pool.take_back(object.take()));
        if let Some(mut object) = self.object.take() {
            (self.pool.0.hooks.reset)(&mut object);
            *returned = Some(object);
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Lease<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
