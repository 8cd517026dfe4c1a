//! [`Lookups`]: what a run of `sw_get` calls keeps, for each type.
//!
//! The first call keeps the library's lookup. Once the run has gone on long enough to repay the work, it also notes
//! where each column starts, and a value is then one load away from its entity's slot.

use crate::entities::sw_entity;
use crate::types::sw_type;
use slotworld::RunTimeLookup;
use std::cell::UnsafeCell;
use std::mem::{MaybeUninit, transmute};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};
use std::{ptr, slice};

/// A type's place is its position in the schema, modulo this. Of two that share a place, the first to come has it.
const PLACES: usize = 32;

/// In a world with more tables than this, no run notes their columns.
const MAX_COLUMNS: usize = 128;

/// How many calls make a run long. Noting one column takes about as long as each later call gains.
const LONG_RUN: u32 = MAX_COLUMNS as u32;

/// A place for a lookup. Calls that read can run on many threads, so it is written only once until the lookups end.
#[repr(C, align(64))]
struct Place {
    /// That of `lookup`. While there is none, it is an id that does not lead to this place.
    type_id: AtomicU64,
    /// The same for `starts`.
    noted_id: AtomicU64,
    lookup: UnsafeCell<MaybeUninit<RunTimeLookup<'static>>>,
    /// About how many calls the run has had. It stops at `LONG_RUN`, so that threads do not go on fighting over it.
    calls: AtomicU32,
    /// Null stands for a column that is empty or missing. Threads that note them side by side all write the same.
    starts: [AtomicPtr<u8>; MAX_COLUMNS],
}

/// The ids of the place at a position while it has no lookup.
fn vacant(position: usize) -> sw_type {
    !position as sw_type
}

impl Place {
    fn new(position: usize) -> Self {
        Self {
            type_id: AtomicU64::new(vacant(position)),
            noted_id: AtomicU64::new(vacant(position)),
            lookup: UnsafeCell::new(MaybeUninit::uninit()),
            calls: AtomicU32::new(0),
            starts: [const { AtomicPtr::new(ptr::null_mut()) }; MAX_COLUMNS],
        }
    }

    /// Its lookup, if one of its two ids is this one.
    #[inline(always)]
    fn lookup_if(&self, own_id: &AtomicU64, type_id: sw_type) -> Option<&RunTimeLookup<'_>> {
        // SAFETY: it has been written, nothing writes it before `end`, and its borrow lasts until then.
        (own_id.load(Acquire) == type_id).then(|| unsafe { (*self.lookup.get()).assume_init_ref() })
    }

    /// Counts a call, and says whether the run has just become long.
    #[inline(always)]
    fn count_call(&self) -> bool {
        let calls = self.calls.load(Relaxed) + 1;
        if calls <= LONG_RUN {
            self.calls.store(calls, Relaxed);
        }
        calls == LONG_RUN
    }

    #[cold]
    fn note_starts(&self, type_id: sw_type, lookup: &RunTimeLookup<'_>) {
        let mut columns = lookup.columns();
        for start in &self.starts {
            let column = columns.next().filter(|column| !column.is_empty());
            start.store(column.map_or(ptr::null(), <[u8]>::as_ptr).cast_mut(), Relaxed);
        }
        self.noted_id.store(type_id, Release);
    }
}

pub(crate) struct Lookups {
    /// They take 34 KiB, which is too much to pass over the stack of an engine's job.
    places: Box<[Place; PLACES]>,
    /// A bit for each place that a call has claimed.
    claimed: AtomicU32,
}

impl Lookups {
    pub(crate) fn new() -> Self {
        let places: Box<[Place]> = (0..PLACES).map(Place::new).collect();
        let Ok(places) = places.try_into() else { unreachable!("there are that many") };
        Self { places, claimed: AtomicU32::new(0) }
    }

    /// Ends them all. No other call may run beside this one.
    #[inline(always)]
    pub(crate) fn end(&self) {
        let mut claimed = self.claimed.load(Relaxed);
        self.claimed.store(0, Relaxed);
        while claimed != 0 {
            let at = claimed.trailing_zeros() as usize;
            self.places[at].type_id.store(vacant(at), Relaxed);
            self.places[at].noted_id.store(vacant(at), Relaxed);
            claimed &= claimed - 1;
        }
    }

    /// Lends an entity's value to `take`, if a kept lookup finds one of this size. It gives up once in a run, so that
    /// `keep` is called again.
    #[inline(always)]
    pub(crate) fn with_value<T>(
        &self,
        (entity, type_id, size): (sw_entity, sw_type, usize),
        take: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Option<T> {
        let place = &self.places[type_id as usize % PLACES];
        if let Some(lookup) = place.lookup_if(&place.noted_id, type_id) {
            let (column, row) = lookup.locate(entity, size)?;
            let start = ptr::NonNull::new(place.starts.get(column)?.load(Relaxed))?;
            // SAFETY: it starts a column of the lookup's that is not empty. `locate` has checked the size, and gives a
            // row that such a column has.
            let value = unsafe { slice::from_raw_parts(start.as_ptr().add(row * size), size) };
            debug_assert!(lookup.get(entity, size).is_some_and(|checked| ptr::eq(checked, value)));
            return take(value);
        }
        let lookup = place.lookup_if(&place.type_id, type_id)?;
        if place.count_call() { None } else { take(lookup.get(entity, size)?) }
    }

    /// Keeps a lookup if its place is free, and notes its starts if its run has become long. It must borrow from the
    /// handle's target, and from nothing else.
    pub(crate) unsafe fn keep(&self, type_id: sw_type, lookup: RunTimeLookup<'_>) {
        let at = type_id as usize % PLACES;
        let (place, bit) = (&self.places[at], 1 << at);
        if self.claimed.load(Relaxed) & bit == 0 && self.claimed.fetch_or(bit, Relaxed) & bit == 0 {
            // SAFETY: only this call has claimed the place, and none reads it before the id is stored. The erased
            // lifetime lasts until `end`.
            unsafe {
                (*place.lookup.get()).write(transmute::<RunTimeLookup<'_>, RunTimeLookup<'static>>(lookup))
            };
            place.calls.store(0, Relaxed);
            place.type_id.store(type_id, Release);
        } else if let Some(kept) = place.lookup_if(&place.type_id, type_id)
            && place.calls.load(Relaxed) == LONG_RUN
            && place.noted_id.load(Relaxed) != type_id
            && kept.columns().len() <= MAX_COLUMNS
        {
            place.note_starts(type_id, kept);
        }
    }
}
