//! Ticks, and the lifetimes that they count down.

use super::state::World;
use crate::error::Error;
use crate::handle::Entity;
use crate::support::reserve::expect_room;
use crate::support::unwind::Finally;

impl World {
    /// Ends a frame. It despawns the entities whose lifetime is over, then makes this tick's events
    /// and changes readable and drops those of the tick before.
    pub fn tick(&mut self) {
        self.ticks = self.ticks.wrapping_add(1);
        self.expire();
        for (_, global) in self.globals.iter_mut() {
            global.tick(&self.storage);
        }
    }

    /// How often [`tick`](Self::tick) has been called. It is saved and rolled back.
    #[must_use]
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// Despawns the entity at the `ticks`th call of [`tick`](Self::tick) from now. 0 counts as 1.
    /// It replaces any lifetime that the entity had.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    pub fn set_lifetime(&mut self, entity: Entity, ticks: u32) -> Result<(), Error> {
        self.place(entity)?;
        if !self.lifetimes.in_use() {
            self.reserve_lifetimes();
        }
        self.lifetimes.set(entity, ticks);
        Ok(())
    }

    /// How many ticks the entity has left, if it has a lifetime.
    #[must_use]
    pub fn lifetime(&self, entity: Entity) -> Option<u32> {
        self.storage.slots.get(entity.0)?;
        Some(self.lifetimes.left[self.lifetimes.position(entity)?])
    }

    /// Lets the entity live on, and returns the ticks that it had left.
    pub fn remove_lifetime(&mut self, entity: Entity) -> Option<u32> {
        self.storage.slots.get(entity.0)?;
        self.lifetimes.remove(entity)
    }

    /// Makes the arrays for lifetimes now, not at the first [`set_lifetime`](Self::set_lifetime).
    /// They follow every later [`reserve`](Self::reserve).
    pub fn reserve_lifetimes(&mut self) {
        expect_room(self.lifetimes.reserve(self.storage.slots.index_capacity()));
    }

    pub(crate) fn expire(&mut self) {
        let mut due = core::mem::take(&mut self.lifetimes.due);
        for (left, &entity) in self.lifetimes.left.iter_mut().zip(&self.lifetimes.entities) {
            match *left {
                1 => due.push(entity),
                _ => *left -= 1,
            }
        }
        due.sort_unstable_by_key(|entity| entity.0.index());
        let mut guard = Finally::new((self, due), |(world, due)| {
            due.clear();
            core::mem::swap(&mut world.lifetimes.due, due);
        });
        let (world, due) = &mut *guard;
        world.despawn_batch(due.iter().copied());
    }
}
