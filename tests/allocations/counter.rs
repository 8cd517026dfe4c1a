//! The counting allocator, and thread pools that last for the whole process.

use rayon::{ThreadPool, ThreadPoolBuilder};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;
use std::hint::black_box;
use std::sync::LazyLock;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Pools of 1, 2 and 8 threads. They never end, since a thread that ends may allocate.
pub static THREAD_POOLS: LazyLock<[ThreadPool; 3]> = LazyLock::new(|| {
    [1, 2, 8].map(|threads| {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.broadcast(|_| ());
        pool
    })
});

pub fn allocations_in(work: impl FnOnce()) -> usize {
    let region = Region::new(HEAP);
    work();
    let change = region.change();
    change.allocations + change.reallocations
}

#[track_caller]
pub fn assert_no_allocation(work: impl FnOnce()) {
    assert_eq!(allocations_in(work), 0, "allocations");
}

#[track_caller]
pub fn assert_allocation(work: impl FnOnce()) {
    assert_ne!(allocations_in(work), 0, "allocations");
}

pub fn bytes_in_use() -> usize {
    let stats = HEAP.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

pub fn allocations_and_reallocations_on_any_thread_are_counted() {
    THREAD_POOLS[1].install(|| {
        let mut buffer = vec![0_u8];
        assert_allocation(|| black_box(&mut buffer).reserve(100));
        assert_allocation(|| _ = rayon::join(|| (), || black_box(vec![0_u8])));
        assert_no_allocation(|| black_box(&mut buffer).push(1));
    });
}
