//! Turning the tracking of writes on.

use super::state::World;
use crate::support::stamps::{EachStamps, Stamps};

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
        self.globals.tracks_writes = true;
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
        if self.globals.tracks_writes {
            self.storage.each_stamps(visit);
            self.attached.each_stamps(visit);
            self.timeline.each_stamps(visit);
            self.globals.iter_mut().for_each(|(_, global)| global.each_stamps(visit));
        }
    }

    /// Does what a world that tracks writes needs at the end of a tick.
    pub(crate) fn tend_stamps(&mut self) {
        if self.ticks.is_multiple_of(TICKS_PER_CLOCK_CHECK) {
            self.each_stamps(&mut |stamps, rows| {
                if stamps.is_worn() {
                    stamps.restart(rows);
                }
            });
        }
        self.timeline.record_births(self.storage.slots());
    }
}
