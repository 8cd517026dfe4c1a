//! Telling apart entities that had one handle in different histories.

use crate::handle::Entity;
use crate::support::reserve::{BufferUsage, heap_bytes, reserve_total};
use alloc::{collections::TryReserveError, vec::Vec};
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
    /// By slot index.
    births: Vec<Option<(Entity, Era)>>,
    growths: u64,
}

impl Timeline {
    pub(crate) fn new() -> Self {
        Self { is_observed: false, era: Era::new(), births: Vec::new(), growths: 0 }
    }

    #[inline]
    pub(crate) fn era(&self) -> Era {
        self.era
    }

    #[inline]
    pub(crate) fn birth(&self, entity: Entity) -> Era {
        match self.births.get(entity.0.index() as usize) {
            Some(&Some((known, era))) if known == entity => era,
            _ => self.era,
        }
    }

    /// Makes room for this many slots, if anyone observes the world.
    pub(crate) fn reserve(&mut self, slots: usize) -> Result<(), TryReserveError> {
        reserve_total(&mut self.births, if self.is_observed { slots + 1 } else { 0 })
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.births.shrink_to_fit();
    }

    pub(crate) fn usage(&self) -> BufferUsage {
        let (len, capacity, bytes) = (self.births.len(), self.births.capacity(), heap_bytes(&self.births));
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
        reserve_total(&mut self.births, source.births.capacity())?;
        self.era = source.era;
        self.births.clone_from(&source.births);
        Ok(())
    }

    /// Starts an era in which every entity is new.
    pub(crate) fn restart(&mut self) {
        self.era = Era::new();
        self.births.clear();
    }

    /// Starts an era in which `survivors` are the entities that they were in `past`.
    pub(crate) fn branch(&mut self, past: &Self, survivors: impl Iterator<Item = Entity>) {
        self.restart();
        if self.is_observed {
            let capacity = self.births.capacity();
            for entity in survivors {
                let index = entity.0.index() as usize;
                if index >= self.births.len() {
                    self.births.resize(index + 1, None);
                }
                self.births[index] = Some((entity, past.birth(entity)));
            }
            self.growths += u64::from(self.births.capacity() > capacity);
        }
    }
}
