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

use crate::types::sw_type;
use slotworld::{RunTimeLookup, RunTimeSpawner};
use std::cell::UnsafeCell;
use std::mem::{MaybeUninit, transmute};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

/// A type's place is its position in the schema, modulo this. Of two that share a place, the first to come has it.
const PLACES: usize = 32;

/// The most types that a spawner takes.
const MAX_TYPES: usize = RunTimeSpawner::MAX_COMPONENTS;

/// A place for a lookup. Calls that read can run on many threads, so it is written only once until the lookups end.
#[repr(align(64))]
struct Place {
    /// That of `lookup`. While there is none, it is an id that does not lead to this place.
    type_id: AtomicU64,
    lookup: UnsafeCell<MaybeUninit<RunTimeLookup<'static>>>,
}

/// The `type_id` of the place at a position while it has no lookup.
fn vacant(position: usize) -> sw_type {
    !position as sw_type
}

/// A spawner, and the types that it was opened for.
pub(crate) struct SpawnRun {
    pub(crate) spawner: RunTimeSpawner<'static>,
    pub(crate) types: [sw_type; MAX_TYPES],
    pub(crate) count: usize,
}

pub(crate) struct Runs {
    places: [Place; PLACES],
    /// A bit for each place that a call has claimed.
    claimed: AtomicU32,
    is_spawning: AtomicBool,
    /// It holds a value while `is_spawning` is set. That owns no memory, so it need not be dropped.
    spawns: UnsafeCell<MaybeUninit<SpawnRun>>,
}

impl Runs {
    pub(crate) fn new() -> Self {
        let place = |at| Place {
            type_id: AtomicU64::new(vacant(at)),
            lookup: UnsafeCell::new(MaybeUninit::uninit()),
        };
        Self {
            places: std::array::from_fn(place),
            claimed: AtomicU32::new(0),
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
        let mut claimed = self.claimed.load(Relaxed);
        self.claimed.store(0, Relaxed);
        while claimed != 0 {
            let at = claimed.trailing_zeros() as usize;
            self.places[at].type_id.store(vacant(at), Relaxed);
            claimed &= claimed - 1;
        }
    }

    /// The lookup of a type, if one is kept.
    #[inline(always)]
    pub(crate) fn lookup(&self, type_id: sw_type) -> Option<&RunTimeLookup<'_>> {
        let place = &self.places[type_id as usize % PLACES];
        // SAFETY: it has been written, nothing writes it before `end_all`, and its borrow lasts until then.
        (place.type_id.load(Acquire) == type_id).then(|| unsafe { (*place.lookup.get()).assume_init_ref() })
    }

    /// Keeps a lookup, if its place is free. It must borrow from the handle's target, and from nothing else.
    pub(crate) unsafe fn keep_lookup(&self, type_id: sw_type, lookup: RunTimeLookup<'_>) {
        let at = type_id as usize % PLACES;
        let (place, bit) = (&self.places[at], 1 << at);
        if self.claimed.load(Relaxed) & bit == 0 && self.claimed.fetch_or(bit, Relaxed) & bit == 0 {
            // SAFETY: only this call has claimed the place, and none reads it before the id is stored. The erased
            // lifetime lasts until `end_all`.
            unsafe {
                (*place.lookup.get()).write(transmute::<RunTimeLookup<'_>, RunTimeLookup<'static>>(lookup))
            };
            place.type_id.store(type_id, Release);
        }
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
