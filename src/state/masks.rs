//! Which sets an entity may be in, so that a despawn need not visit them all.

use crate::error::Error;
use crate::handle::Entity;
use crate::support::atomic::AtomicU32;
use crate::support::reserve::{heap_bytes, reserve_total};
use crate::tables::{EntityTable, Storage};
use alloc::{collections::TryReserveError, vec::Vec};
use core::sync::atomic::Ordering;

/// How many sets have a bit of their own. Set number `n` has bit `n % MASK_BITS`.
pub(super) const MASK_BITS: usize = u32::BITS as usize;

/// A mask of sets for each slot. It is not game state.
///
/// A bit is set when its entity joins a set and cleared only by a despawn, so it may be set needlessly. The
/// masks are atomic because systems that run side by side add one entity to different sets. A checkpoint
/// has no masks, since nothing is despawned in it.
#[derive(Debug, Default)]
pub(super) struct Masks(Vec<AtomicU32>);

impl Masks {
    #[inline]
    pub(super) fn get(&self, entity: Entity) -> u32 {
        self.0.get(entity.0.index() as usize).map_or(0, |mask| mask.load(Ordering::Relaxed))
    }

    /// Clears the mask of an entity that has one, and returns it.
    #[inline]
    pub(super) fn take(&mut self, entity: Entity) -> u32 {
        core::mem::take(&mut self.0[entity.0.index() as usize]).into_inner()
    }

    /// Whether every slot that the entity table has room for has a mask.
    #[inline]
    pub(super) fn covers(&self, slots: &EntityTable) -> bool {
        self.0.len() > slots.slot_capacity()
    }

    pub(super) fn cover(&mut self, slots: &EntityTable) -> Result<(), TryReserveError> {
        // Slots are numbered from 1.
        let len = self.0.len().max(slots.slot_capacity() + 1);
        reserve_total(&mut self.0, len)?;
        self.0.resize_with(len, AtomicU32::default);
        Ok(())
    }

    pub(super) fn shrink_to(&mut self, slots: &EntityTable) {
        self.0.truncate(slots.slot_capacity() + 1);
        self.0.shrink_to_fit();
    }

    /// The way to mark the members of the set of this number. The masks must cover the slots.
    #[inline]
    pub(super) fn marker<'a>(&'a self, set: usize, storage: &'a Storage) -> Marker<'a> {
        Marker { masks: &self.0, bit: 1 << (set % MASK_BITS), storage }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn bytes(&self) -> usize {
        heap_bytes(&self.0)
    }
}

/// Admits entities to one set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marker<'a> {
    masks: &'a [AtomicU32],
    bit: u32,
    pub(crate) storage: &'a Storage,
}

impl Marker<'_> {
    /// Checks that an entity is alive, and notes that it may be in the set from now on.
    #[inline]
    pub(crate) fn admit(self, entity: Entity) -> Result<(), Error> {
        if self.storage.slots().get(entity).is_none() {
            return Err(Error::NoSuchEntity(entity));
        }
        self.mark(entity);
        Ok(())
    }

    /// Does what `admit` does, for an entity that is known to be alive.
    #[inline]
    pub(crate) fn mark(self, live: Entity) {
        let mask = &self.masks[live.0.index() as usize];
        // Reading first spares an entity that comes and goes the cost of an atomic write.
        if mask.load(Ordering::Relaxed) & self.bit == 0 {
            mask.fetch_or(self.bit, Ordering::Relaxed);
        }
    }
}
