//! `SharedPool` and its leases.

use crate::support::*;
use slotworld::{Error, PoolBuilder, prelude::*};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

fn buffers(limit: usize) -> PoolBuilder<Vec<u8>> {
    Pool::builder(limit, Vec::new, Vec::clear)
}

#[test]
fn a_lease_comes_back_reset_with_its_buffer_also_from_a_panic() {
    let pool = buffers(1).build_shared().unwrap();
    let message = panic_message(|| {
        let mut lease = pool.acquire().unwrap();
        lease.extend([7; 100]);
        assert!(matches!(pool.acquire(), Err(Error::PoolFull { limit: 1, .. })));
        panic!("the job failed");
    });
    let lease = pool.acquire().unwrap();
    assert_eq!((&*message, lease.len(), lease.capacity() >= 100), ("the job failed", 0, true));
}

#[test]
fn threads_together_get_no_more_than_the_maximum() {
    let pool = buffers(1).overflow(Overflow::GrowTo(3)).build_shared().unwrap();
    let all_have_asked = Barrier::new(8);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let _lease = pool.acquire();
                all_have_asked.wait();
            });
        }
    });
    assert_eq!(pool.usage().to_string(), "0/3 live, peak 3, 5 refused, 0 evicted, 2 growths");
    pool.reset_usage();
    assert_eq!((pool.usage().peak, pool.usage().refusals), (0, 0));
}

#[test]
fn busy_threads_never_share_an_object_or_make_more() {
    let made = Arc::new(AtomicUsize::new(0));
    let counter = made.clone();
    let create = move || vec![counter.fetch_add(1, SeqCst)];
    let pool = Pool::builder(3, create, Vec::clear).build_shared().unwrap();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let pool = pool.clone();
            scope.spawn(move || {
                for mut lease in (0..500).filter_map(|_| pool.acquire().ok()) {
                    lease.push(thread);
                    std::thread::yield_now();
                    assert_eq!(*lease, [thread]);
                }
            });
        }
    });
    assert_eq!((made.load(SeqCst), pool.usage().live), (3, 0));
}

#[test]
fn unfit_surplus_and_final_objects_are_destroyed_once_each() {
    let destroyed = Arc::new(AtomicUsize::new(0));
    let counter = destroyed.clone();
    let connections = Pool::builder(3, || true, |_| ()).validate(|open| *open);
    let pool = connections.destroy(move |_| _ = counter.fetch_add(1, SeqCst)).build_shared().unwrap();
    *pool.acquire().unwrap() = false;
    let (first, second) = (pool.acquire().unwrap(), pool.acquire().unwrap());
    assert_eq!((*first, destroyed.load(SeqCst)), (true, 1));

    pool.set_limit(1).unwrap();
    assert_eq!(destroyed.load(SeqCst), 2);
    drop((first, pool));
    assert_eq!((*second, destroyed.load(SeqCst)), (true, 3), "a lease outlives its pool's handle");
    drop(second);
    assert_eq!(destroyed.load(SeqCst), 4);
}

#[test]
fn eviction_and_absurd_limits_are_refused_and_zero_is_always_exhausted() {
    assert_mentions(buffers(1).overflow(Overflow::EvictOldest).build_shared().unwrap_err(), &["evict"]);
    assert!(matches!(buffers(usize::MAX).build_shared(), Err(Error::TooLarge { .. })));
    let pool = buffers(0).build_shared().unwrap();
    assert!(pool.set_limit(usize::MAX).is_err() && pool.acquire().is_err());
}

#[test]
fn raising_the_limit_makes_only_the_missing_objects() {
    let made = Arc::new(AtomicUsize::new(0));
    let counter = made.clone();
    let pool = Pool::builder(3, move || counter.fetch_add(1, SeqCst), |_| ()).build_shared().unwrap();
    let _lease = pool.acquire().unwrap();
    pool.set_limit(5).unwrap();
    assert_eq!(made.load(SeqCst), 5);
}
