//! An allocator that measures each thread, and can run out.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
    /// The largest block that this thread can get.
    static LARGEST: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Measured;

fn note(change: isize) {
    HELD.with(|held| held.update(|(now, most)| (now + change, most.max(now + change))));
}

// SAFETY: every call either fails, or is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Measured {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST.get() {
            return std::ptr::null_mut();
        }
        note(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        note(-(layout.size() as isize));
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if size > LARGEST.get() {
            return std::ptr::null_mut();
        }
        note(size as isize - layout.size() as isize);
        unsafe { System.realloc(block, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Measured = Measured;

/// Gives the result of some work, and the most bytes that it held.
pub fn peak<T>(work: impl FnOnce() -> T) -> (T, usize) {
    HELD.set((0, 0));
    (work(), HELD.get().1 as usize)
}

/// Runs some work with no memory for a block of more than this size.
pub fn with_blocks_up_to<T>(size: usize, work: impl FnOnce() -> T) -> T {
    LARGEST.set(size);
    let result = work();
    LARGEST.set(usize::MAX);
    result
}

/// How many bytes a value frees when it is dropped.
pub fn owned_by<T>(value: T) -> usize {
    HELD.set((0, 0));
    drop(value);
    HELD.get().0.unsigned_abs()
}
