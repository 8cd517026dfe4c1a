//! Telling apart entities that had one handle in different histories.

use crate::handle::{BySlot, Entity};
use alloc::collections::TryReserveError;

/// Tells apart two entities that had one handle in different histories.
///
/// Each restore or load starts a new era, and no handle is issued twice within one. So a handle
/// and the era of its birth name an entity. Only those that came through the last restore need a
/// record: the rest were born in this era, and spawning costs nothing.
#[derive(Default)]
pub(crate) struct Timeline {
    /// Whether anyone observes this world.
    pub(crate) kept: bool,
    era: u64,
    births: BySlot<Option<(Entity, u64)>>,
}

impl Timeline {
    pub(crate) fn birth(&self, entity: Entity) -> u64 {
        self.births.get(entity.0).filter(|(known, _)| *known == entity).map_or(self.era, |(_, era)| era)
    }

    pub(crate) fn reserve(&mut self, slots: usize) -> Result<(), TryReserveError> {
        self.births.reserve(if self.kept { slots } else { 0 })
    }

    #[cfg(feature = "serde")]
    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.era = source.era;
        self.births.copy_from(&source.births);
    }

    /// Starts an era in which `survivors` are the entities that they were in `past`.
    #[cfg(feature = "serde")]
    pub(crate) fn branch(&mut self, past: &Self, survivors: impl Iterator<Item = Entity>) {
        if self.kept {
            self.era = self.era.max(past.era) + 1;
            self.births.clear();
            survivors.for_each(|entity| *self.births.entry(entity.0) = Some((entity, past.birth(entity))));
        }
    }
}
