//! The only code that schedules a world's work on rayon.

#[cfg(feature = "parallel")]
use super::clock::Stopwatch;
use core::time::Duration;

/// How many threads the current rayon pool has. Outside any pool, this starts the global one.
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
    work > FROM_INSIDE_THE_POOL && (work > FROM_OUTSIDE || current_index().is_some())
}

/// This thread's number in its pool, if it is a worker of one.
#[inline]
pub(crate) fn current_index() -> Option<usize> {
    #[cfg(feature = "parallel")]
    return rayon::current_thread_index();
    #[cfg(not(feature = "parallel"))]
    None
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

/// Makes the current pool's workers do their one-time allocations now. It gives up on those that are
/// busy with other work.
pub(crate) fn warm_up() {
    #[cfg(feature = "parallel")]
    {
        const PATIENCE: Duration = Duration::from_millis(100);
        let (done, reports) = std::sync::mpsc::sync_channel(count());
        rayon::spawn_broadcast(move |_| _ = done.send(()));
        // If this thread is a worker, it has to take its own turn.
        rayon::yield_local();
        let watch = Stopwatch::start();
        while watch.elapsed().is_some_and(|time| reports.recv_timeout(PATIENCE.saturating_sub(time)).is_ok())
        {
        }
    }
}
