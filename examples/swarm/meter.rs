//! Frame times and allocation counts.

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;
use std::time::{Duration, Instant};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

pub struct Meter {
    times: Vec<Duration>,
    allocations: usize,
}

pub struct Summary {
    pub frames: usize,
    /// Allocations and reallocations during the frames, on all threads.
    pub allocations: usize,
    pub median: Duration,
    pub p99: Duration,
    pub worst: Duration,
}

impl Meter {
    pub fn new(frames: usize) -> Self {
        Self { times: Vec::with_capacity(frames), allocations: 0 }
    }

    pub fn measure<T>(&mut self, frame: impl FnOnce() -> T) -> T {
        let (heap, start) = (Region::new(ALLOCATOR), Instant::now());
        let result = frame();
        self.times.push(start.elapsed());
        let change = heap.change();
        self.allocations += change.allocations + change.reallocations;
        result
    }

    pub fn finish(mut self) -> Summary {
        self.times.sort_unstable();
        Summary {
            frames: self.times.len(),
            allocations: self.allocations,
            median: percentile(&self.times, 50),
            p99: percentile(&self.times, 99),
            worst: percentile(&self.times, 100),
        }
    }
}

/// The nearest-rank percentile, or zero if there are no times.
fn percentile(sorted: &[Duration], percent: usize) -> Duration {
    let rank = (sorted.len() * percent).div_ceil(100);
    rank.checked_sub(1).map_or(Duration::ZERO, |index| sorted[index])
}
