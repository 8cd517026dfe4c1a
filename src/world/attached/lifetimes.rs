//! Despawning entities after a number of ticks.

use crate::error::Error;
use crate::handle::{BySlot, Entity, Slots};
use alloc::{collections::TryReserveError, vec::Vec};

/// The countdowns are packed, so a tick costs only for entities that have one. Their order is not
/// state: whatever leaves this type is in slot order.
#[derive(Default)]
pub(crate) struct Lifetimes {
    pub(crate) entities: Vec<Entity>,
    pub(crate) left: Vec<u32>,
    /// One more than the position in the two lists, or 0.
    index: BySlot<u32>,
    /// Scratch for a tick.
    pub(crate) due: Vec<Entity>,
}

impl Lifetimes {
    #[inline]
    pub(crate) fn position(&self, live: Entity) -> Option<usize> {
        (self.index.get(live.0) as usize).checked_sub(1)
    }

    #[inline]
    pub(crate) fn set(&mut self, live: Entity, ticks: u32) {
        self.remove(live);
        self.entities.push(live);
        self.left.push(ticks.max(1));
        *self.index.entry(live.0) = self.left.len() as u32;
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, live: Entity) -> Option<u32> {
        self.position(live).map(|at| self.remove_at(at))
    }

    fn remove_at(&mut self, at: usize) -> u32 {
        *self.index.entry(self.entities.swap_remove(at).0) = 0;
        if let Some(moved) = self.entities.get(at) {
            *self.index.entry(moved.0) = at as u32 + 1;
        }
        self.left.swap_remove(at)
    }

    #[cfg(feature = "serde")]
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, u32)> {
        let mut positions = self.index.iter().filter_map(|&at| (at as usize).checked_sub(1));
        (0..self.left.len()).map(move |_| {
            let at = positions.next().expect("each countdown is indexed");
            (self.entities[at], self.left[at])
        })
    }

    pub(crate) fn in_use(&self) -> bool {
        self.index.capacity() > 0
    }

    pub(crate) fn reserve(&mut self, slots: usize) -> Result<(), TryReserveError> {
        let more = slots.saturating_sub(self.left.len());
        self.entities.try_reserve_exact(more)?;
        self.left.try_reserve_exact(more)?;
        self.due.try_reserve_exact(slots)?;
        self.index.reserve(slots)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.entities.shrink_to_fit();
        self.left.shrink_to_fit();
        self.due.shrink_to_fit();
        self.index.shrink_to_fit();
    }

    #[cfg(feature = "serde")]
    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.entities.clone_from(&source.entities);
        self.left.clone_from(&source.left);
        self.index.copy_from(&source.index);
    }

    pub(crate) fn check_invariants(&self, slots: &Slots) -> Result<(), Error> {
        let sound = |(at, &entity): (usize, &Entity)| {
            slots.get(entity.0).is_some() && self.position(entity) == Some(at)
        };
        let indexed = self.index.iter().filter(|&&at| at != 0).count();
        let even = indexed == self.left.len() && indexed == self.entities.len() && !self.left.contains(&0);
        Error::unless(
            even && self.entities.iter().enumerate().all(sound),
            "each countdown has one live entity",
        )
    }
}
