//! Timing the start of a parallel loop, to learn whether the rest should go to other threads.

use super::threads::{Stopwatch, count, repay};
use core::{cell::Cell, panic::Location};

/// A loop that was found far too short for threads. ValueReader the clock can take as long as such a
/// loop does, so it is not timed again for some runs, unless it doubles.
#[derive(Clone, Copy)]
struct Short {
    site: usize,
    max_rows: usize,
    runs: u8,
}

const PLACES: usize = 61;
const UNTIMED_RUNS: u8 = 15;

std::thread_local! {
    static SHORT: [Cell<Short>; PLACES] = const { [const { Cell::new(Short { site: 0, max_rows: 0, runs: 0 }) }; PLACES] };
}

pub(crate) struct Probe {
    site: usize,
    rows: usize,
    watch: Stopwatch,
}

impl Probe {
    /// `None` if the caller's loop should stay serial without being timed.
    #[inline]
    #[track_caller]
    pub(crate) fn start(rows: usize) -> Option<Self> {
        let site = core::ptr::from_ref(Location::caller()).addr();
        let known = SHORT.with(|all| {
            let short = all[site % PLACES].get();
            let known = short.site == site && short.runs > 0 && rows <= short.max_rows;
            all[site % PLACES].set(Short { runs: short.runs - u8::from(known), ..short });
            known
        });
        (!known && rows > 1).then(|| Self { site, rows, watch: Stopwatch::start() })
    }

    /// Whether to use threads for a loop that is `parts` times what has run so far.
    pub(crate) fn repays(self, parts: usize) -> bool {
        let Some(whole) = self.watch.elapsed().map(|time| time * parts as u32) else {
            return count() > 1;
        };
        if whole.as_micros() < 10 {
            let short = Short { site: self.site, max_rows: self.rows.saturating_mul(2), runs: UNTIMED_RUNS };
            SHORT.with(|all| all[self.site % PLACES].set(short));
        }
        repay(whole) && count() > 1
    }
}
