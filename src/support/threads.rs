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
        return if sharing() == Sharing::Always { join_backwards(a, b) } else { rayon::join(a, b) };
    }
    (a(), b())
}

/// When the loops and stages that start on this thread are shared with others. Only a step check changes it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(all(feature = "parallel", feature = "serde")), expect(dead_code))]
pub(crate) enum Sharing {
    IfWorthIt,
    Never,
    /// However short they are, and starting from the back.
    Always,
}

#[cfg(feature = "parallel")]
std::thread_local! {
    static SHARING: core::cell::Cell<Sharing> = const { core::cell::Cell::new(Sharing::IfWorthIt) };
}

#[inline]
pub(crate) fn sharing() -> Sharing {
    #[cfg(feature = "parallel")]
    return SHARING.get();
    #[cfg(not(feature = "parallel"))]
    Sharing::IfWorthIt
}

/// Runs `work` on this thread, and keeps its parallel loops here too.
#[cfg(feature = "serde")]
#[inline]
pub(crate) fn without_sharing<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(feature = "parallel")]
    let _guard = super::unwind::Finally::new(SHARING.replace(Sharing::Never), |before| SHARING.set(*before));
    work()
}

/// Starts with `b`. A short `a` would be done before another thread woke, so every test would see the serial order.
#[cfg(feature = "parallel")]
#[cold]
fn join_backwards<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    // Trait objects keep rayon's code from being compiled a second time for each of a game's loops.
    fn join(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        rayon::join(first, second);
    }
    let (mut a, mut b, mut from_a, mut from_b) = (Some(a), Some(b), None, None);
    join(&mut || from_b = b.take().map(|b| b()), &mut || from_a = a.take().map(|a| a()));
    from_a.zip(from_b).expect("both functions have run")
}

/// Whether [`in_test_pool`] can start threads.
#[cfg(feature = "serde")]
pub(crate) const HAS_TEST_POOLS: bool = cfg!(all(feature = "parallel", not(target_family = "wasm")));

/// Runs `work` in a new pool, whose threads share all work, and remember nothing of earlier runs.
#[cfg(feature = "serde")]
#[inline]
#[cfg_attr(not(feature = "parallel"), expect(unused_variables))]
pub(crate) fn in_test_pool<E: Send + From<alloc::string::String>>(
    threads: usize,
    work: impl FnOnce() -> Result<(), E> + Send,
) -> Result<(), E> {
    #[cfg(feature = "parallel")]
    {
        // The work has already run on the caller's thread, which may be a main thread with a stack of this size.
        const STACK_BYTES: usize = 8 << 20;
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        let pool = builder.start_handler(|_| SHARING.set(Sharing::Always)).build();
        pool.map_err(|error| alloc::format!("its threads could not be started: {error}"))?.install(work)
    }
    #[cfg(not(feature = "parallel"))]
    work()
}

/// Makes the current pool's workers do their one-time allocations now. It gives up on those that are
/// busy with other work.
pub(crate) fn warm_up() {
    #[cfg(feature = "parallel")]
    {
        const PATIENCE: Duration = Duration::from_millis(100);
        let (done, reports) = std::sync::mpsc::sync_channel(count());
        rayon::spawn_broadcast(move |_| _ = done.send(()));
        // If this thread is a worker, it has started. It must not yield for its turn, since that runs any queued task.
        let (others, watch) = (count() - usize::from(current_index().is_some()), Stopwatch::start());
        for _ in 0..others {
            if watch.elapsed().is_none_or(|time| reports.recv_timeout(PATIENCE.saturating_sub(time)).is_err())
            {
                break;
            }
        }
    }
}
