//! The slots: how many there are, and which are free or retired. An entity whose slot changes is despawned.
//!
//! The free list is a stack, so two states of it share their bottom. The delta takes off the rest of the old one, and
//! puts on the rest of the new one.

use super::receiver::{BYTES_PER_ITEM, Origin, Receiver};
use super::sender::Sender;
use super::wire::invalid;
use crate::error::Error;
use crate::handle::{Entity, Key};
use crate::schema::within;
use crate::storage::SlotState;
use crate::support::stamps::Changed;

impl Sender<'_> {
    pub(super) fn write_slots(&mut self) {
        let [old, new] = [self.base, self.world].map(|world| world.storage.slots());
        let (entities, mut newly_free) = (&mut self.buffers.entities, 0);
        entities.clear();
        for position in
            Changed::new(old.version(), new.version(), new.used()).flat_map(|it| new.vacant_in(it))
        {
            match new.state(position).filter(|&state| Some(state) != old.state(position)) {
                Some(SlotState::Free(..)) => newly_free += 1,
                Some(SlotState::Retired) => entities.push(Entity(Key::new(position as u32 + 1, 1))),
                Some(SlotState::Live(_)) | None => {}
            }
        }
        let retired = entities.len();
        let mut free_keys = new.free_keys();
        while let Some(key) = (newly_free > 0).then(|| free_keys.next()).flatten() {
            let position = key.index() as usize - 1;
            newly_free -= usize::from(new.state(position) != old.state(position));
            entities.push(Entity(key));
        }
        entities[retired..].reverse();
        self.out.change(old.used() as u64, new.used() as u64);
        self.out.size(old.free_keys().len() - free_keys.len());
        self.out.entities(&entities[retired..]);
        self.out.entities(&entities[..retired]);
    }
}

impl Receiver<'_> {
    /// It leaves the slots of the new entities ready for them.
    pub(super) fn read_slots(&mut self) -> Result<(), Error> {
        let old = self.world.storage.slots().used();
        let count = self.input.reader.change(old as u64)?;
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        let (added, taken) = (count.saturating_sub(old), self.input.reader.size()?);
        if added > 0 {
            within(count as u64, self.schema.limits.entities, "entities")?;
        }
        // Each new slot is for a placement, or is named in what follows.
        self.input.reader.holds(added.saturating_sub(self.buffers.placements.len()))?;
        self.input.spend(added, BYTES_PER_ITEM)?;
        self.editor().add_slots(count).map_err(invalid)?;
        self.editor().take_free(taken).map_err(invalid)?;
        for _ in 0..self.input.reader.count()? {
            let Entity(key) = self.input.reader.entity()?;
            self.editor().free(key).map_err(invalid)?;
        }
        for _ in 0..self.input.reader.count()? {
            let Entity(key) = self.input.reader.entity()?;
            self.editor().retire(key).map_err(invalid)?;
        }
        for at in 0..self.buffers.placements.len() {
            let placement = self.buffers.placements[at];
            if placement.origin == Origin::New {
                self.editor().clear_slot(placement.entity).map_err(invalid)?;
            }
        }
        self.editor().drop_slots(count).map_err(invalid)
    }
}
