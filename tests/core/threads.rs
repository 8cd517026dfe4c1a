//! Running a test on several thread counts, and making sure that the threads take part.

use std::fmt::Debug;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

pub fn on_threads<R: Send>(threads: usize, run: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run)
}

/// What `run` gives on 1, 2 and 8 threads, which must be the same.
#[track_caller]
pub fn same_on_any_threads<R: Send + PartialEq + Debug>(run: impl Fn() -> R + Sync) -> R {
    let serial = on_threads(1, &run);
    for threads in [2, 8] {
        assert_eq!(on_threads(threads, &run), serial, "on {threads} threads");
    }
    serial
}

/// Holds parallel work up until a second thread has joined it.
pub struct Crowd {
    free_calls: usize,
    calls: AtomicUsize,
    seen: AtomicU32,
}

impl Crowd {
    /// For a parallel loop, whose first hundredth runs alone.
    pub fn for_rows(rows: usize) -> Self {
        Self { free_calls: rows / 10, calls: AtomicUsize::new(0), seen: AtomicU32::new(0) }
    }

    /// For the systems of one stage.
    pub fn for_systems() -> Self {
        Self::for_rows(0)
    }

    /// Panics if the pool has several threads and no other one comes.
    pub fn join(&self) {
        self.seen.fetch_or(1 << rayon::current_thread_index().expect("inside a pool"), SeqCst);
        let call = self.calls.fetch_add(1, SeqCst);
        if call == 0 {
            // A slow start makes the loop look worth spreading.
            std::thread::sleep(Duration::from_micros(100));
        }
        if call >= self.free_calls && rayon::current_num_threads() > 1 {
            let start = Instant::now();
            while self.seen.load(SeqCst).count_ones() < 2 {
                assert!(start.elapsed() < Duration::from_secs(20), "the work stayed on one thread");
                std::thread::sleep(Duration::from_micros(50));
            }
        }
    }
}
