//! Telling apart entities that had one handle in different histories.

use crate::handle::Entity;
#[cfg(feature = "serde")]
use crate::handle::Key;
use crate::paged::{Changed, EachStamps, StampedVec, Stamps};
use crate::support::atomic::AtomicBool;
use crate::support::reserve::BufferUsage;
use crate::tables::EntityTable;
#[cfg(feature = "serde")]
use crate::{paged::Copier, paged::Unweighed, support::reserve::expect_room, tables::Storage};
use alloc::{collections::TryReserveError, sync::Arc};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A stretch of one world's history. Each new world, restore and load starts one, and no handle is
/// issued twice within it. It never affects game state.
///
/// An era is known by the moment of its start, so it also serves as a moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Era(usize);

impl Era {
    /// Eras are unique in the process, because a checkpoint can be restored into another world.
    pub(crate) fn now() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }

    #[cfg(feature = "serde")]
    pub(crate) fn number(self) -> u64 {
        self.0 as u64
    }
}

/// What [`World::id`](crate::World::id) gives. It differs from one run to the next, so keep it out of the game's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorldId(usize);

/// The latest eras that a state has come through, newest first, each with the moment at which it left that era.
#[derive(Clone, Copy, Default, PartialEq)]
struct Ancestry([Option<(Era, Era)>; 8]);

impl Ancestry {
    /// That of the present state of a world that has this ancestry, and is in this era.
    fn through(mut self, era: Era) -> Self {
        self.0.rotate_right(1);
        self.0[0] = Some((era, Era::now()));
        self
    }

    /// Whether it is known to lead through a captured state.
    #[cfg(feature = "serde")]
    fn includes(&self, captured: &Self) -> bool {
        let Some((era, moment)) = captured.0[0] else { return false };
        self.0.iter().flatten().any(|&(own, left)| own == era && moment <= left)
    }
}

/// A handle and the era of its birth name an entity for ever.
///
/// Only the entities that came through the last restore need a record: the rest were born in this era, so spawning
/// costs nothing. A world keeps no records until it is observed, or one that restores its checkpoints is. The entities
/// that it has by then all count as born in one era. Where that is too coarse, observers err towards a reissue.
pub(crate) struct Timeline {
    pub(super) id: WorldId,
    /// How often its world has been loaded.
    pub(crate) loads: u64,
    /// A world shares this with its checkpoints, and with the worlds that restore those.
    is_observed: Arc<AtomicBool>,
    /// Once it keeps records: the era in which the entities of that time count as born, and their ancestry.
    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    first_record: Option<(Era, Ancestry)>,
    era: Era,
    /// That of a checkpoint starts with its capture.
    ancestry: Ancestry,
    /// If it follows another world, the era of the checkpoint that it restored last, and the next handle at that time.
    #[cfg(feature = "serde")]
    followed: Option<(Era, NextHandle)>,
    /// By position in the entity table. A record can outlive its entity.
    pub(super) births: StampedVec<Option<(Entity, Era)>>,
    /// The version of the entity table in which every entity had a record.
    recorded: Stamps,
    growths: u64,
}

/// The first free key, and the number of slots. Spawning an entity changes one of the two.
#[cfg(feature = "serde")]
type NextHandle = (Option<Key>, usize);

#[cfg(feature = "serde")]
fn next_handle(slots: &EntityTable) -> NextHandle {
    (slots.free_keys().next(), slots.used())
}

impl Timeline {
    /// The size of its flag on the heap.
    pub(super) const OWN_BYTES: usize = 3 * size_of::<usize>();

    pub(crate) fn new() -> Self {
        Self {
            id: WorldId(Era::now().0),
            loads: 0,
            is_observed: Arc::default(),
            first_record: None,
            era: Era::now(),
            ancestry: Ancestry::default(),
            #[cfg(feature = "serde")]
            followed: None,
            births: StampedVec::new(),
            recorded: Stamps::new(),
            growths: 0,
        }
    }

    /// Makes this world, and the one that it follows, keep records from now on.
    pub(super) fn observe(&mut self, slots: &EntityTable) -> Result<(), TryReserveError> {
        self.is_observed.store(true, Relaxed);
        self.reserve(slots)?;
        self.record_births(slots);
        Ok(())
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
        if !self.is_observed.load(Relaxed) {
            return Ok(());
        }
        self.recorded.reserve_like(slots.stamps());
        self.births.reserve_total(slots.slot_capacity())?;
        if self.first_record.is_none() {
            let era = self.era;
            // A follower gives its entities the era that the next checkpoints will give them.
            #[cfg(feature = "serde")]
            let era =
                self.followed.filter(|&(_, next)| next == next_handle(slots)).map_or(era, |(era, _)| era);
            self.first_record = Some((era, self.ancestry.through(self.era)));
            if era != self.era {
                self.record(slots, era);
            }
        }
        Ok(())
    }

    /// Gives the entities that have been born lately their records, if that takes time only for them. The next
    /// restore then has less to do.
    pub(super) fn record_births(&mut self, slots: &EntityTable) {
        if self.first_record.is_some() && slots.tracks_writes() {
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
    /// Gives a checkpoint's timeline to a copier. Its source comes with its world's slots.
    pub(crate) fn capture(&mut self, world: Option<(&Self, &EntityTable)>, copier: &mut Copier<'_>) {
        let source = world.map(|(source, _)| source);
        let is_shared = source.map(|it| Arc::ptr_eq(&it.is_observed, &self.is_observed));
        if !copier.passes(is_shared) {
            copier.value(
                &mut self.is_observed,
                source.map(|it| (&it.is_observed, is_shared == Some(false))),
                &Unweighed,
            );
        }
        copier.field(&mut self.first_record, source.map(|it| &it.first_record));
        // The ancestry of a checkpoint starts with its own era and moment. The rest seldom changes.
        let (_, mut moment) = self.ancestry.0[0].take().unwrap_or((self.era, self.era));
        copier.number(&mut self.era.0, source.map(|it| it.era.0));
        copier.number(&mut moment.0, source.map(|_| Era::now().0));
        let [first, earlier @ ..] = &mut self.ancestry.0;
        copier.field(earlier, source.and_then(|it| it.ancestry.0.first_chunk()));
        *first = Some((self.era, moment));

        if let Some((_, slots)) = world.filter(|_| self.is_observed.load(Relaxed)) {
            expect_room(self.births.reserve_total(slots.slot_capacity()));
        }
        self.births.capture(source.map(|it| &it.births), copier);
        // Where another frame has other records, it is not known which entities had one.
        copier.mark_exchanged(&mut self.recorded);
        if let Some(source) = source {
            self.recorded.reserve_like(&source.recorded);
            self.recorded.copy_from(source.recorded.tree());
        }
    }

    fn share_flag_of(&mut self, other: &Self) {
        if !Arc::ptr_eq(&self.is_observed, &other.is_observed) {
            self.is_observed = Arc::clone(&other.is_observed);
        }
    }

    fn copy_records(&mut self, source: &Self) {
        self.growths += u64::from(self.births.capacity() < source.births.len());
        self.births.copy_from(&source.births);
        self.recorded.copy_from(source.recorded.tree());
    }

    /// Starts an era in which every entity is new.
    pub(crate) fn restart(&mut self) {
        (self.era, self.ancestry, self.followed) = (Era::now(), Ancestry::default(), None);
        self.loads += 1;
        self.births.clear();
    }

    /// Starts an era in which a checkpoint's entities are those that they were in its timeline. `storage` is the
    /// world's, before the restore.
    pub(crate) fn branch(&mut self, storage: &Storage, past: &Self, past_storage: &Storage) {
        let (slots, past_slots) = (storage.slots(), past_storage.slots());
        if self.first_record.is_some() {
            past.is_observed.store(true, Relaxed);
        }
        self.share_flag_of(past);
        if self.first_record.is_none() {
            let bytes = self.births.bytes();
            // If this fails, the next restore tries again.
            let _ = self.reserve(slots);
            self.growths += u64::from(self.births.bytes() > bytes);
        }
        (self.era, self.ancestry) = (Era::now(), past.ancestry);
        self.followed = storage.follows(past_storage).then(|| (past.era, next_handle(past_slots)));
        if let Some((first_era, ancestry)) = self.first_record {
            // No handle is issued twice on the way from an ancestor, so it has the entities of the first record.
            let is_ancestor = past.first_record.is_none() && ancestry.includes(&past.ancestry);
            self.copy_records(past);
            self.record(past_slots, if is_ancestor { first_era } else { past.era });
        }
    }
}
