//! Frame times and allocation counts.

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;
use std::io::{self, Write};
use std::time::{Duration, Instant};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

pub struct Meter {
    times: Vec<Duration>,
    /// Allocations and reallocations during the frames, on all threads.
    allocations: usize,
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

    /// Writes the last lines of a game's report.
    pub fn report(mut self, out: &mut impl Write) -> io::Result<()> {
        self.times.sort_unstable();
        writeln!(out, "allocations: {}", self.allocations)?;
        for (name, percent) in [("median", 50), ("p99", 99), ("worst", 100)] {
            writeln!(out, "frame_{name}_ms: {:.3}", percentile(&self.times, percent).as_secs_f64() * 1e3)?;
        }
        Ok(())
    }
}

/// The nearest-rank percentile, or zero if there are no times.
fn percentile(sorted: &[Duration], percent: usize) -> Duration {
    let rank = (sorted.len() * percent).div_ceil(100);
    rank.checked_sub(1).map_or(Duration::ZERO, |index| sorted[index])
}
