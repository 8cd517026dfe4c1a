//! Deciding whether a parallel loop is worth other threads, and into how many pieces to cut it.
//!
//! There is one rule: estimate the work in the rows that are left, and use threads if that repays waking
//! them. The estimate comes from the loop's last run or from the rows that this run has visited so far,
//! whichever says more. A loop whose first rows are cheap is thus serial once, and parallel from then on.

use super::clock::Stopwatch;
use super::threads::{self, Sharing};
use core::{ops::Add, panic::Location, time::Duration};

/// The most pieces that a loop is cut into.
pub(crate) const MAX_PIECES: usize = 256;

/// The work that makes a piece large beside the cost of handing it to a thread.
const PIECE: Duration = Duration::from_micros(15);

/// Reading the clock is a noticeable part of a loop that is shorter than this.
const VERY_SHORT: Duration = Duration::from_micros(10);
const UNTIMED_RUNS: u8 = 15;

/// Generous guesses at what sharing a loop costs for each table that it has and each command that it
/// issues. A loop that spends less than this on them is faster on one thread.
const NANOS_PER_TABLE: u64 = 20;
const NANOS_PER_COMMAND: u64 = 30;

/// What some part of a loop did, and how long it took where that is known.
#[derive(Clone, Copy, Default)]
pub(crate) struct Work {
    pub(crate) rows: usize,
    pub(crate) tables: usize,
    pub(crate) commands: usize,
    pub(crate) time: Duration,
}

impl Work {
    /// Runs one piece of a loop, and adds its time.
    #[inline]
    pub(crate) fn timed(piece: impl FnOnce() -> Self) -> Self {
        let watch = Stopwatch::start();
        let work = piece();
        Self { time: watch.elapsed().unwrap_or(VERY_SHORT), ..work }
    }

    /// The time that threads could share, for a loop of this many rows. Cutting a loop visits each of its
    /// tables, and ordering its commands moves each of them, on one thread.
    fn shareable(self, rows: usize) -> Duration {
        let serial = NANOS_PER_TABLE * self.tables as u64 + NANOS_PER_COMMAND * self.commands as u64;
        let nanos = (self.time.as_nanos() as u64).saturating_sub(serial);
        Duration::from_nanos(nanos.saturating_mul(rows as u64) / self.rows.max(1) as u64)
    }
}

impl Add for Work {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let (rows, tables) = (self.rows + other.rows, self.tables + other.tables);
        Self { rows, tables, commands: self.commands + other.commands, time: self.time + other.time }
    }
}

/// What a thread remembers of one loop.
#[derive(Clone, Copy)]
struct LastRun {
    /// Tells the loop from others. It is never 0.
    site: usize,
    rows: usize,
    shareable: Duration,
    /// How many more runs go by without a look at the clock.
    untimed_runs: u8,
}

/// Follows one run of one loop.
pub(crate) struct LoopTimer {
    site: usize,
    last: Option<LastRun>,
    /// `None` while this run is not timed.
    watch: Option<Stopwatch>,
    /// What the calling thread has done since the watch started, and the rows that came before that.
    done: Work,
    untimed_rows: usize,
}

impl LoopTimer {
    /// A loop is known by the place of its call and by the type of its body, since a generic function
    /// runs many loops from one place.
    #[inline]
    #[track_caller]
    pub(crate) fn start<Body>(_: &Body) -> Self {
        let place = core::ptr::from_ref(Location::caller()).addr();
        let site = place.wrapping_add(core::any::type_name::<Body>().as_ptr().addr().wrapping_mul(31)) | 1;
        let last = memory::recall(site);
        let watch = last.is_none_or(|last| last.untimed_runs == 0).then(Stopwatch::start);
        Self { site, last, watch, done: Work::default(), untimed_rows: 0 }
    }

    #[inline]
    pub(crate) fn is_timed(&self) -> bool {
        self.watch.is_some()
    }

    /// How many rows the last run had.
    #[inline]
    pub(crate) fn last_rows(&self) -> Option<usize> {
        self.last.map(|last| last.rows)
    }

    /// How many rows this run has visited.
    #[inline]
    pub(crate) fn rows(&self) -> usize {
        self.untimed_rows + self.done.rows
    }

    /// Notes work that the calling thread has done.
    #[inline]
    pub(crate) fn add(&mut self, work: Work) {
        self.done = self.done + work;
    }

    /// Starts the watch if it is not running, for a loop that has far more rows than it had.
    pub(crate) fn start_timing(&mut self) {
        if self.watch.is_none() {
            self.untimed_rows = core::mem::take(&mut self.done).rows;
            self.watch = Some(Stopwatch::start());
        }
    }

    /// Into how many pieces to cut this many more rows, or `None` if they should stay on this thread.
    pub(crate) fn pieces(&mut self, rows: usize) -> Option<usize> {
        let watch = self.watch.as_ref().filter(|_| cfg!(feature = "parallel") && rows > 1)?;
        if self.done.rows > 0 {
            // With no clock, the threads get their chance.
            self.done.time = watch.elapsed().unwrap_or(Duration::from_secs(1));
        }
        let last = self.last.map(|last| Work { rows: last.rows, time: last.shareable, ..Work::default() });
        let work = self.done.shareable(rows).max(last.unwrap_or_default().shareable(rows));
        let is_shared = match threads::sharing() {
            Sharing::IfWorthIt => threads::repay(work),
            Sharing::Never => false,
            Sharing::Always => true,
        };
        let threads = is_shared.then(threads::count).filter(|&threads| threads > 1)?;
        let pieces = (work.as_nanos() / PIECE.as_nanos()).min(MAX_PIECES as u128) as usize;
        Some(pieces.max(2 * threads).min(MAX_PIECES).min(rows))
    }

    /// Ends a run that stayed on this thread.
    #[inline]
    pub(crate) fn finish_serial(mut self) {
        if let Some(watch) = &self.watch {
            self.done.time = watch.elapsed().unwrap_or(VERY_SHORT);
            self.finish(Work::default());
        }
    }

    /// Ends a run whose rest went to the threads, with the sum of their timed pieces.
    pub(crate) fn finish(self, pieces: Work) {
        let (all, rows) = (self.done + pieces, self.rows() + pieces.rows);
        let untimed_runs =
            if all.time < VERY_SHORT && threads::sharing() != Sharing::Always { UNTIMED_RUNS } else { 0 };
        memory::keep(LastRun { site: self.site, rows, shareable: all.shareable(rows), untimed_runs });
    }
}

/// The last runs of this thread's loops, in a small cache that needs no lock and no allocation.
#[cfg(feature = "parallel")]
mod memory {
    use super::{Duration, LastRun};
    use core::cell::Cell;

    const SETS: usize = 61;
    const NONE: LastRun = LastRun { site: 0, rows: 0, shareable: Duration::ZERO, untimed_runs: 0 };

    std::thread_local! {
        static RUNS: [[Cell<LastRun>; 4]; SETS] = const { [const { [const { Cell::new(NONE) }; 4] }; SETS] };
    }

    /// The loop's last timed run. This counts one of its untimed runs.
    #[inline]
    pub(super) fn recall(site: usize) -> Option<LastRun> {
        RUNS.with(|runs| {
            let place = runs[site % SETS].iter().find(|place| place.get().site == site)?;
            Some(
                place.replace(LastRun {
                    untimed_runs: place.get().untimed_runs.saturating_sub(1),
                    ..place.get()
                }),
            )
        })
    }

    /// A new loop takes the place of the shortest, which is the one that loses least by being forgotten.
    pub(super) fn keep(run: LastRun) {
        RUNS.with(|runs| {
            let set = &runs[run.site % SETS];
            let known = set.iter().find(|place| place.get().site == run.site);
            let shortest = || set.iter().min_by_key(|place| (place.get().site != 0, place.get().shareable));
            known.or_else(shortest).into_iter().for_each(|place| place.set(run));
        });
    }
}

/// With no threads there is nothing to decide, and so nothing to remember.
#[cfg(not(feature = "parallel"))]
mod memory {
    use super::LastRun;

    pub(super) fn recall(site: usize) -> Option<LastRun> {
        Some(LastRun { site, rows: usize::MAX, shareable: super::Duration::ZERO, untimed_runs: 1 })
    }

    pub(super) fn keep(run: LastRun) {
        let _ = run.site;
    }
}
