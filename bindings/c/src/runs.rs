//! What a run of `sw_get` or of `sw_spawn` calls keeps from one call to the next.
//!
//! Rust code borrows a type's columns once for a loop. A host has no borrows, so the world's handle keeps them in its
//! place, with their lifetimes erased. It then does the borrow checker's job itself:
//!
//! | When a call | these end |
//! |---|---|
//! | borrows the world to read | the spawner |
//! | borrows it to write, or the handle gets another target | the spawner and all lookups |
//!
//! A borrow that has ended is never used again, and the next call of its kind makes a new one.

use crate::lookups::Lookups;
use crate::types::sw_type;
use slotworld::RunTimeSpawner;
use std::cell::UnsafeCell;
use std::mem::{MaybeUninit, transmute};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The most types that a spawner takes.
const MAX_TYPES: usize = RunTimeSpawner::MAX_COMPONENTS;

/// A spawner, and the types that it was opened for.
pub(crate) struct SpawnRun {
    pub(crate) spawner: RunTimeSpawner<'static>,
    pub(crate) types: [sw_type; MAX_TYPES],
    pub(crate) count: usize,
}

pub(crate) struct Runs {
    pub(crate) lookups: Lookups,
    is_spawning: AtomicBool,
    /// It holds a value while `is_spawning` is set. That owns no memory, so it need not be dropped.
    spawns: UnsafeCell<MaybeUninit<SpawnRun>>,
}

impl Runs {
    pub(crate) fn new() -> Self {
        Self {
            lookups: Lookups::new(),
            is_spawning: AtomicBool::new(false),
            spawns: UnsafeCell::new(MaybeUninit::uninit()),
        }
    }

    /// Must come before the world is borrowed to read.
    #[inline(always)]
    pub(crate) fn end_spawns(&self) {
        // Threads that only read must not fight over a cache line.
        if self.is_spawning.load(Relaxed) {
            self.is_spawning.store(false, Relaxed);
        }
    }

    /// Must come before the world is borrowed to write, and whenever the handle gets another target. No other
    /// call runs beside one that does either.
    #[inline(always)]
    pub(crate) fn end_all(&self) {
        self.is_spawning.store(false, Relaxed);
        self.lookups.end();
    }

    /// Lends the spawner, if one is kept. No other call may run beside this one, and `spawn` must not reach the handle.
    #[inline(always)]
    pub(crate) unsafe fn with_spawner<T>(&self, spawn: impl FnOnce(&mut SpawnRun) -> Option<T>) -> Option<T> {
        // SAFETY: it has a value, whose borrow of the world has not ended, and the caller has the only way to it.
        self.is_spawning.load(Relaxed).then(|| spawn(unsafe { (*self.spawns.get()).assume_init_mut() }))?
    }

    /// Keeps a spawner. It must borrow from the handle's target, and no other call may run beside this one.
    #[inline(always)]
    pub(crate) unsafe fn keep_spawner(&self, spawner: RunTimeSpawner<'_>, ids: &[sw_type]) {
        let mut types = [0; MAX_TYPES];
        types[..ids.len()].copy_from_slice(ids);
        // SAFETY: the caller has the only way to the cell. The erased lifetime lasts until `end_spawns` or `end_all`.
        unsafe {
            let spawner = transmute::<RunTimeSpawner<'_>, RunTimeSpawner<'static>>(spawner);
            (*self.spawns.get()).write(SpawnRun { spawner, types, count: ids.len() });
        }
        self.is_spawning.store(true, Relaxed);
    }
}
