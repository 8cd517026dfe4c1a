//! Times and allocation counts for the overlay.

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;
use std::time::{Duration, Instant};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[derive(Default)]
pub struct Meter {
    /// A running average of whole frames, drawing included.
    pub frame_ms: f32,
    /// A running average of simulation steps, each with its checkpoint.
    pub step_ms: f32,
    /// Made by all steps and rewinds so far. Drawing, saving and loading do not count.
    pub allocations: usize,
}

impl Meter {
    pub fn note_frame(&mut self, time: Duration) {
        blend(&mut self.frame_ms, time);
    }

    pub fn measure_step<T>(&mut self, step: impl FnOnce() -> T) -> T {
        let (heap, start) = (Region::new(ALLOCATOR), Instant::now());
        let result = step();
        blend(&mut self.step_ms, start.elapsed());
        let change = heap.change();
        self.allocations += change.allocations + change.reallocations;
        result
    }
}

fn blend(average_ms: &mut f32, time: Duration) {
    *average_ms += (time.as_secs_f32() * 1e3 - *average_ms) * 0.05;
}
