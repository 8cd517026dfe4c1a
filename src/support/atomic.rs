//! The atomics that threads reach through `&World`.
//!
//! With `--cfg loom`, unit tests get loom's in their place, and `rollback/interleavings.rs` tries them in every order.

#[cfg(not(all(test, loom)))]
pub(crate) use core::sync::atomic::{AtomicBool, AtomicU16, AtomicU32, AtomicUsize};
#[cfg(all(test, loom))]
pub(crate) use loom::sync::atomic::{AtomicBool, AtomicU16, AtomicU32, AtomicUsize};

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A lock for short work that cannot panic. Unlike a `Mutex`, it needs no `std`, and allocates on no platform.
#[derive(Debug, Default)]
pub(crate) struct SpinLock(AtomicBool);

impl SpinLock {
    /// Runs `work` while no other thread does.
    #[inline]
    pub(crate) fn hold<R>(&self, work: impl FnOnce() -> R) -> R {
        while self.0.compare_exchange(false, true, Acquire, Relaxed).is_err() {
            let_others_run();
        }
        let result = work();
        self.0.store(false, Release);
        result
    }
}

#[cold]
fn let_others_run() {
    #[cfg(all(test, loom))]
    loom::thread::yield_now();
    #[cfg(all(feature = "std", not(all(test, loom))))]
    std::thread::yield_now();
    core::hint::spin_loop();
}
