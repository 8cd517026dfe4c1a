//! An allocator that counts on request.
//!
//! Counting is off while the clock runs: its atomic additions would slow those who allocate.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};

static COUNTING: AtomicBool = AtomicBool::new(false);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static HELD: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// What a piece of work did to the heap, on all threads.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Allocations and reallocations.
    pub allocations: usize,
    /// Bytes gained by the end.
    pub held: isize,
    /// The most bytes gained at any moment.
    pub peak: isize,
}

/// Frees one large block, after which glibc keeps freed memory instead of returning it at once.
///
/// Otherwise those who allocate would pay for page faults or not, by which workloads ran before.
pub fn warm_up() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20)));
}

pub(crate) fn watch<T>(work: impl FnOnce() -> T) -> (T, Usage) {
    ALLOCATIONS.store(0, Relaxed);
    HELD.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    let result = work();
    COUNTING.store(false, Relaxed);
    let allocations = ALLOCATIONS.load(Relaxed);
    (result, Usage { allocations, held: HELD.load(Relaxed), peak: PEAK.load(Relaxed) })
}

/// Counts allocations and a change in the bytes held. A library that bypasses Rust's allocator reports here.
#[inline]
pub fn record(allocations: usize, bytes: isize) {
    if COUNTING.load(Relaxed) {
        ALLOCATIONS.fetch_add(allocations, Relaxed);
        PEAK.fetch_max(HELD.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

struct Counting;

// SAFETY: each method passes its arguments to `System` unchanged and returns what that returns.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(1, layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(1, layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        record(1, size as isize - layout.size() as isize);
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        record(0, -(layout.size() as isize));
        unsafe { System.dealloc(block, layout) }
    }
}
