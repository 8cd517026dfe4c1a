//! Ticks, the lifetimes that they count down, and the tracking of writes that they tend.

use super::definition::World;
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{EachStamps, Stamps};
use crate::state::Reservation;
use crate::state::State;
use crate::support::reserve::expect_room;
use crate::support::unwind::{Finally, visit_all};

impl World {
    /// Ends a frame. It despawns the entities whose lifetime is over, then makes this tick's events
    /// and changes readable and drops those of the tick before.
    pub fn tick(&mut self) {
        #[cfg(feature = "serde")]
        self.inboxes.note_tick(&self.states, self.ticks);
        self.ticks = self.ticks.wrapping_add(1);
        self.is_playing = true;
        // The tick is completed even if a user's `Drop` panics, so that no event is read twice.
        let mut world = Finally::new(self, |Self { states, storage, .. }| {
            states.keep_last_changes();
            visit_all(states.typed_mut(), |(_, state)| state.tick(storage));
        });
        world.expire();
        if world.states.tracks_writes {
            world.tend_stamps();
        }
    }

    /// How often [`tick`](Self::tick) has been called. It is saved and rolled back.
    #[must_use]
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// Despawns the entity at the `ticks`th call of [`tick`](Self::tick) from now. 0 counts as 1.
    /// It replaces any lifetime that the entity had.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    pub fn set_lifetime(&mut self, entity: Entity, ticks: u32) -> Result<(), Error> {
        self.place(entity)?;
        self.states.lifetimes.set_beside(&self.states.pools, &self.storage, entity, ticks);
        Ok(())
    }

    /// How many ticks the entity has left, if it has a lifetime.
    #[must_use]
    pub fn lifetime(&self, entity: Entity) -> Option<u32> {
        self.states.lifetimes.get(entity)
    }

    /// Lets the entity live on, and returns the ticks that it had left.
    pub fn remove_lifetime(&mut self, entity: Entity) -> Option<u32> {
        self.states.lifetimes.remove(entity)
    }

    /// Makes room for a lifetime for every entity that the world has room for, now and at every later
    /// [`reserve`](Self::reserve). Without it, the first [`set_lifetime`](Self::set_lifetime) makes room
    /// for the reserved entities only.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_lifetimes(&mut self) {
        self.states.lifetimes.reservation = Reservation::EverySlot;
        expect_room(self.states.lifetimes.fit(&self.storage));
    }

    fn expire(&mut self) {
        let due = self.states.lifetimes.take_due();
        let mut guard = Finally::new((self, due), |(world, due)| world.states.lifetimes.return_due(due));
        let (world, due) = &mut *guard;
        world.despawn_batch(due.iter().copied());
    }
}

/// How many ticks pass between two looks at the stamps' clocks.
const TICKS_PER_CLOCK_CHECK: u64 = 1024;

impl World {
    /// Makes captures, restores, digests, [`tick`](Self::tick), observers and watchers take time for what has been
    /// written, and not for all that exists. It changes no result. This is set-up, and it stays on through
    /// restores and loads.
    ///
    /// What is handed out mutably counts as written, in pages of 32 rows: a value from `get_mut`, every row that a
    /// loop over `&mut T` could visit, and a resource whose `ResMut` is dereferenced mutably.
    ///
    /// A write through a lock or an atomic is not noted. An [audit](Self::set_write_checks) looks for those.
    ///
    /// It is not [`track`](Self::track), which gives gameplay the entities whose values have changed.
    ///
    /// A page of large values has fewer rows, and a value that owns memory is a page by itself. Even when nothing is
    /// written, each call looks at every table and every declared type, a digest hashes a type's kept events whole
    /// while there are at most 4,096, and a restore makes every transient value anew.
    ///
    /// ```
    /// use slotworld::prelude::*;
    ///
    /// let schema = Schema::new().component::<u32>("health");
    /// let (mut world, mut checkpoint) = (World::new(), Checkpoint::new());
    /// world.track_writes();
    /// let tree = world.spawn_batch((0..100_000).map(|_| (10_u32,)))[500];
    /// schema.capture(&world, &mut checkpoint)?;
    ///
    /// *world.get_mut::<u32>(tree).unwrap() -= 1;
    /// schema.restore(&mut world, &checkpoint)?; // copies one page
    /// assert_eq!(world.get::<u32>(tree), Some(&10));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn track_writes(&mut self) {
        self.states.tracks_writes = true;
        self.each_stamps(&mut Stamps::start);
        self.timeline.record_births(self.storage.slots());
    }

    /// Makes each audit look at every value, and not at the next few. That is slow, and it allocates, so it is for
    /// tests.
    ///
    /// Snapshots cannot follow a write through a shared reference. [`track_writes`](Self::track_writes) does not see
    /// one through a lock or an atomic, and one through an `Arc` changes the checkpoints too. So each capture, restore,
    /// digest and delta audits some of the values that it would have trusted, taking them in turn. If one has changed,
    /// the call fails with [`Error::UntrackedWrite`](crate::Error::UntrackedWrite). An audit reads about 4 KiB through
    /// the values' `Serialize`, or 16 KiB in a debug build, and passes over a value that is larger.
    ///
    /// With the checks on, a tick and a watcher also panic if they have skipped a write through a lock or an atomic.
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    ///
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// struct Hits(AtomicU32);
    /// impl Clone for Hits {
    ///     fn clone(&self) -> Self { Self(self.0.load(Relaxed).into()) }
    /// }
    ///
    /// let (schema, mut world) = (Schema::new().component::<Hits>("hits"), World::new());
    /// world.track_writes();
    /// world.set_write_checks(true);
    /// let wall = world.spawn_batch((0..100_000).map(|_| (Hits(0.into()),)))[70_000];
    /// schema.digest(&mut world)?;
    ///
    /// world.get::<Hits>(wall).unwrap().0.fetch_add(1, Relaxed);
    /// assert!(schema.digest(&mut world).unwrap_err().to_string().contains("`hits`"));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn set_write_checks(&mut self, on: bool) {
        self.storage.set_checks_writes(on);
    }

    /// Visits the stamps of all the world's lists, if it is to track writes.
    pub(crate) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        if self.states.tracks_writes {
            self.storage.each_stamps(visit);

            self.timeline.each_stamps(visit);
            self.states.each_mut(|state| state.each_stamps(visit));
        }
    }

    /// Does what a world that tracks writes needs at the end of a tick.
    pub(crate) fn tend_stamps(&mut self) {
        if self.ticks.is_multiple_of(TICKS_PER_CLOCK_CHECK) {
            self.each_stamps(&mut |stamps, rows, page| {
                if stamps.is_worn() {
                    stamps.restart(rows, page);
                }
            });
        }
        self.timeline.record_births(self.storage.slots());
    }
}
