//! The way back from saved keys to slots.
//!
//! Arenas, pools and worlds save their slots alike: the live keys, the keys that the free slots will
//! issue, and the indexes of the retired slots.

use super::key::Key;
use super::slot::{MAX_SLOTS, Slot};
use alloc::{format, string::String, vec, vec::Vec};

/// Rebuilds slots from saved keys. With `n` keys in all, each index from 1 to `n` must come once, so
/// memory follows the size of the input and never an index that it claims.
pub(crate) struct SlotsBuilder<T> {
    /// The slot of index `i` is at `i - 1`.
    slots: Vec<Slot<T>>,
    /// What a slot holds until it is listed. No listed slot equals it.
    unlisted: Slot<T>,
}

impl<T: Copy + PartialEq> SlotsBuilder<T> {
    /// `count` is the number of live, free and retired slots together, and `retired` is the value
    /// that marks a retired slot.
    #[inline]
    pub(crate) fn new(count: usize, retired: T) -> Result<Self, String> {
        if count > MAX_SLOTS {
            return Err(format!("{count} slots are too many"));
        }
        let unlisted = Slot { version: 0, value: retired };
        Ok(Self { slots: vec![unlisted; count], unlisted })
    }

    #[inline]
    pub(crate) fn add_live(&mut self, key: Key, value: T) -> Result<(), String> {
        self.add(key, Slot { version: key.version(), value })
    }

    #[inline]
    fn add(&mut self, key: Key, new: Slot<T>) -> Result<(), String> {
        match self.slots.get_mut((key.index() as usize).wrapping_sub(1)) {
            Some(slot) if *slot == self.unlisted => {
                *slot = new;
                Ok(())
            }
            _ => Err(self.explain(key, new.version)),
        }
    }

    #[cold]
    fn explain(&self, key: Key, version: u32) -> String {
        let (index, count) = (key.index(), self.slots.len());
        match self.slots.get((index as usize).wrapping_sub(1)).map(|slot| slot.version % 2 == 1) {
            None => format!("{key} is outside the {count} slots that are listed"),
            Some(true) if version % 2 == 1 => format!("the slot of {key} is listed twice"),
            Some(true) => format!("slot {index} is both live and free"),
            Some(false) => format!("slot {index} is free twice"),
        }
    }

    /// Adds the vacant slots, once the live ones are in. `marker` gives a free slot's value, from the
    /// key that follows it in `free`.
    pub(crate) fn finish(
        mut self,
        free: &[Key],
        retired: &[u32],
        marker: impl Fn(Option<Key>) -> T,
    ) -> Result<Vec<Slot<T>>, String> {
        for (at, &key) in free.iter().enumerate() {
            self.add(key, Slot { version: key.version() - 1, value: marker(free.get(at + 1).copied()) })?;
        }
        for key in retired.iter().map(|&index| Key::new(index, Key::LAST_GENERATION)) {
            self.add(key, Slot { version: key.version() - 1, ..self.unlisted })?;
        }
        Ok(self.slots)
    }
}
