//! The only code that schedules work on rayon or reads a clock.
//!
//! The clock decides where work runs, never what it computes.

use core::time::Duration;

/// How many threads the current rayon pool has.
#[inline]
pub(crate) fn count() -> usize {
    #[cfg(feature = "parallel")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "parallel"))]
    1
}

/// Whether work that takes this long on one thread repays the cost of waking others.
#[inline]
pub(crate) fn repay(work: Duration) -> bool {
    const FROM_INSIDE_THE_POOL: Duration = Duration::from_micros(40);
    const FROM_OUTSIDE: Duration = Duration::from_micros(120);
    work > FROM_INSIDE_THE_POOL && (work > FROM_OUTSIDE || inside_pool())
}

fn inside_pool() -> bool {
    #[cfg(feature = "parallel")]
    return rayon::current_thread_index().is_some();
    #[cfg(not(feature = "parallel"))]
    false
}

/// Runs both functions, side by side if `parallel`.
#[inline]
pub(crate) fn join<A: Send, B: Send>(
    parallel: bool,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if parallel {
        #[cfg(feature = "parallel")]
        return rayon::join(a, b);
    }
    (a(), b())
}

/// Makes every worker do its one-time allocations now.
pub(crate) fn warm_up() {
    #[cfg(feature = "parallel")]
    rayon::broadcast(|_| ());
}

pub(crate) use clock::Stopwatch;

#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
mod clock {
    use std::time::{Duration, Instant};

    pub(crate) struct Stopwatch(Instant);

    impl Stopwatch {
        #[inline]
        pub(crate) fn start() -> Self {
            Self(Instant::now())
        }

        #[inline]
        pub(crate) fn elapsed(&self) -> Option<Duration> {
            Some(self.0.elapsed())
        }
    }
}

#[cfg(not(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown")))))]
mod clock {
    /// This target has no clock.
    pub(crate) struct Stopwatch;

    impl Stopwatch {
        pub(crate) fn start() -> Self {
            Self
        }

        pub(crate) fn elapsed(&self) -> Option<core::time::Duration> {
            None
        }
    }
}
