//! Editing the entity table.
//!
//! A slot that is to change is first made *unassigned*: it is taken off the free list, or its entity is despawned. It
//! is then assigned again, as live, free or retired.

use super::journal::{Step, TableEditor};
use crate::handle::{Entity, Key, MAX_SLOTS, Slot};
use crate::storage::entity_table::{EntityTable, RETIRED, free_marker, position_of};
use crate::storage::ids::{Place, TableId};
use core::ops::Range;

/// No other slot looks like it.
const UNASSIGNED: Slot<Place> = Slot { version: 0, value: Place { table: u32::MAX, row: 1 } };

/// What of a slot is game state, apart from where its entity is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SlotState {
    Live(Entity),
    /// The key that it will issue, and the position of the next free slot.
    Free(Key, u32),
    Retired,
}

impl EntityTable {
    /// The state of the slot at a position, if there is one.
    #[inline]
    pub(crate) fn state(&self, position: usize) -> Option<SlotState> {
        let Slot { version, value } = *self.slots.get(position)?;
        let key = Key::from_version(position as u32 + 1, version);
        Some(match value {
            _ if version % 2 == 1 => SlotState::Live(Entity(key)),
            RETIRED => SlotState::Retired,
            _ => SlotState::Free(key, value.table),
        })
    }

    /// Those of these positions whose slots are free or retired.
    #[inline]
    pub(crate) fn vacant_in(&self, positions: Range<usize>) -> impl Iterator<Item = usize> {
        let slots = positions.clone().zip(&self.slots[positions]);
        slots.filter(|(_, slot)| slot.version % 2 == 0).map(|(position, _)| position)
    }

    /// Returns how many slots it had.
    pub(super) fn resize(&mut self, count: usize) -> usize {
        let old = self.used();
        self.make_room(count.saturating_sub(old));
        self.slots.extend((old..count).map(|_| UNASSIGNED));
        (count..old).for_each(|_| _ = self.slots.pop());
        old
    }
}

impl TableEditor<'_> {
    /// Adds unassigned slots, if there are fewer than this many.
    pub(crate) fn add_slots(&mut self, count: usize) -> Result<(), &'static str> {
        if count > MAX_SLOTS {
            return Err("it has too many slots");
        }
        if let Some(more @ 1..) = count.checked_sub(self.storage.slots.used()) {
            self.edit(Step::SlotCount(count));
            self.journal.unassigned += more;
        }
        Ok(())
    }

    /// Drops the slots beyond this many, with their entities. None of them may be free.
    pub(crate) fn drop_slots(&mut self, count: usize) -> Result<(), &'static str> {
        if let Some(fewer @ 1..) = self.storage.slots.used().checked_sub(count) {
            (count..count + fewer).rev().try_for_each(|position| self.unassign(position as u32))?;
            self.edit(Step::SlotCount(count));
            self.journal.unassigned -= fewer;
        }
        Ok(())
    }

    /// Makes the first slots of the free list unassigned.
    pub(crate) fn take_free(&mut self, count: usize) -> Result<(), &'static str> {
        let slots = &mut self.storage.slots;
        slots.free = slots.free.checked_sub(count).ok_or("it takes more free slots than there are")?;
        for _ in 0..count {
            let slots = &mut self.storage.slots;
            let position = slots.first_free;
            slots.first_free = slots.slots[position as usize].value.table;
            self.edit(Step::Slot(position, UNASSIGNED));
        }
        self.journal.unassigned += count;
        Ok(())
    }

    fn unassign(&mut self, position: u32) -> Result<(), &'static str> {
        match self.storage.slots.state(position as usize).ok_or("a handle is beyond the last slot")? {
            SlotState::Live(entity) => self.despawn(entity),
            SlotState::Retired => self.storage.slots.retired -= 1,
            _ if self.storage.slots.slots[position as usize] == UNASSIGNED => return Ok(()),
            SlotState::Free(..) => return Err("it uses a slot that is on the free list"),
        }
        self.edit(Step::Slot(position, UNASSIGNED));
        self.journal.unassigned += 1;
        Ok(())
    }

    /// Despawns any entity that is in the slot of one which is to come.
    pub(crate) fn clear_slot(&mut self, entity: Entity) -> Result<(), &'static str> {
        self.unassign(position_of(entity.0))
    }

    fn assign(&mut self, position: u32, slot: Slot<Place>) -> Result<(), &'static str> {
        self.unassign(position)?;
        self.edit(Step::Slot(position, slot));
        self.journal.unassigned -= 1;
        Ok(())
    }

    /// Puts a slot at the front of the free list, so that it issues this key next.
    pub(crate) fn free(&mut self, key: Key) -> Result<(), &'static str> {
        let value = free_marker(self.storage.slots.first_free);
        self.assign(position_of(key), Slot { version: key.version() - 1, value })?;
        self.storage.slots.first_free = position_of(key);
        self.storage.slots.free += 1;
        Ok(())
    }

    pub(crate) fn retire(&mut self, key: Key) -> Result<(), &'static str> {
        self.assign(position_of(key), Slot { version: u32::MAX - 1, value: RETIRED })?;
        self.storage.slots.retired += 1;
        Ok(())
    }

    /// Brings an entity to life at the end of a ranked table. The stacks must have a value for each column.
    pub(crate) fn spawn(&mut self, entity: Entity, table: TableId) -> Result<(), &'static str> {
        self.storage.make_room(table, 1, self.follower);
        let slot = Slot { version: entity.0.version(), value: Place::new(table, 0, true) };
        self.assign(position_of(entity.0), slot)?;
        self.edit(Step::Shift { entity, from: None, to: Some(table.index() as u32) });
        Ok(())
    }

    pub(crate) fn check_slots(&self) -> Result<(), &'static str> {
        if self.journal.unassigned == 0 {
            Ok(())
        } else {
            Err("it leaves a slot neither live, free nor retired")
        }
    }
}
