//! Telling apart entities that had one handle in different histories.

use crate::handle::Entity;
use crate::storage::EntityTable;
use crate::support::reserve::BufferUsage;
use crate::support::stamps::{Changed, EachStamps, StampedVec, Stamps};
use alloc::collections::TryReserveError;
use core::sync::atomic::{AtomicUsize, Ordering};

/// A stretch of one world's history. Each new world, restore and load starts one, and no handle is
/// issued twice within it. It never affects game state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Era(usize);

impl Era {
    /// Eras are unique in the process, because a checkpoint can be restored into another world.
    fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A handle and the era of its birth name an entity for ever.
///
/// Only the entities that came through the last restore need a record: the rest were born in this era,
/// so spawning costs nothing. A world that nobody observes keeps no records. Its entities all count as
/// born in this era, so an observer that meets them later errs towards reporting a reissue.
pub(crate) struct Timeline {
    pub(crate) is_observed: bool,
    era: Era,
    /// By position in the entity table. A record can outlive its entity.
    pub(super) births: StampedVec<Option<(Entity, Era)>>,
    /// The version of the entity table in which every entity had a record.
    recorded: Stamps,
    growths: u64,
}

impl Timeline {
    pub(crate) fn new() -> Self {
        Self {
            is_observed: false,
            era: Era::new(),
            births: StampedVec::new(),
            recorded: Stamps::new(),
            growths: 0,
        }
    }

    #[inline]
    pub(crate) fn era(&self) -> Era {
        self.era
    }

    #[inline]
    pub(crate) fn birth(&self, entity: Entity) -> Era {
        match self.births.get(entity.0.index() as usize - 1) {
            Some(&Some((known, era))) if known == entity => era,
            _ => self.era,
        }
    }

    /// Makes the room that the entity table has, if anyone observes the world.
    pub(crate) fn reserve(&mut self, slots: &EntityTable) -> Result<(), TryReserveError> {
        if self.is_observed {
            self.recorded.reserve_like(slots.stamps());
            self.births.reserve_total(slots.slot_capacity())?;
        }
        Ok(())
    }

    /// Gives the entities that have been born lately their records, if that takes time only for them. The next
    /// restore then has less to do.
    pub(super) fn record_births(&mut self, slots: &EntityTable) {
        if self.is_observed && slots.tracks_writes() {
            self.recorded.reserve_like(slots.stamps());
            self.record(slots, self.era);
        }
    }

    /// Notes that the entities which have no record were born in this era.
    fn record(&mut self, slots: &EntityTable, era: Era) {
        self.growths += u64::from(self.births.capacity() < slots.used());
        self.births.extend_to(slots.used(), None);
        let version = slots.version();
        for positions in Changed::new([self.recorded.tree(); 2], version, slots.used()) {
            for entity in slots.live_in(positions) {
                let at = entity.0.index() as usize - 1;
                if self.births[at].is_none_or(|(known, _)| known != entity) {
                    *self.births.at_mut(at) = Some((entity, era));
                }
            }
        }
        self.recorded.copy_from(version[0]);
    }

    pub(super) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.births.each_stamps(visit);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.births.shrink_to(0);
        self.recorded = Stamps::new();
    }

    pub(crate) fn usage(&self) -> BufferUsage {
        let (len, capacity, bytes) =
            (self.births.len(), self.births.capacity(), self.births.bytes() + self.recorded.bytes());
        BufferUsage { len, peak: len, capacity, bytes, growths: self.growths }
    }

    pub(crate) fn reset_usage(&mut self) {
        self.growths = 0;
    }
}

#[cfg(feature = "serde")]
impl Timeline {
    /// Makes a checkpoint's timeline a copy of its world's, with at least the same room.
    pub(crate) fn copy_from(&mut self, source: &Self) -> Result<(), TryReserveError> {
        self.births.reserve_like(&source.births)?;
        self.recorded.reserve_like(&source.recorded);
        self.era = source.era;
        self.copy_records(source);
        Ok(())
    }

    fn copy_records(&mut self, source: &Self) {
        self.growths += u64::from(self.births.capacity() < source.births.len());
        self.births.copy_from(&source.births);
        self.recorded.copy_from(source.recorded.tree());
    }

    /// Starts an era in which every entity is new.
    pub(crate) fn restart(&mut self) {
        self.era = Era::new();
        self.births.clear();
        self.recorded.mark_all();
    }

    /// Starts an era in which the entities of `slots` are those that they were in `past`.
    pub(crate) fn branch(&mut self, past: &Self, slots: &EntityTable) {
        self.era = Era::new();
        if self.is_observed {
            self.copy_records(past);
            self.record(slots, past.era);
        }
    }
}
