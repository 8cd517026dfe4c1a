//! The only code that reads a clock. The clock decides where work runs, never what it computes.

use core::time::Duration;

/// On a target with no clock, it measures nothing.
pub(crate) struct Stopwatch {
    #[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
    start: std::time::Instant,
}

#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
impl Stopwatch {
    #[inline]
    pub(crate) fn start() -> Self {
        Self { start: std::time::Instant::now() }
    }

    #[inline]
    pub(crate) fn elapsed(&self) -> Option<Duration> {
        Some(self.start.elapsed())
    }
}

#[cfg(not(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown")))))]
impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self {}
    }

    pub(crate) fn elapsed(&self) -> Option<Duration> {
        None
    }
}
