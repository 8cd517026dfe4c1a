//! Ticks, and the lifetimes that they count down.

use super::attached::Reservation;
use super::state::World;
use crate::error::Error;
use crate::handle::Entity;
use crate::support::reserve::expect_room;
use crate::support::unwind::{Finally, visit_all};

impl World {
    /// Ends a frame. It despawns the entities whose lifetime is over, then makes this tick's events
    /// and changes readable and drops those of the tick before.
    pub fn tick(&mut self) {
        self.ticks = self.ticks.wrapping_add(1);
        self.is_playing = true;
        // The tick is completed even if a user's `Drop` panics, so that no event is read twice.
        let mut world = Finally::new(self, |Self { globals, storage, .. }| {
            visit_all(globals.iter_mut(), |(_, global)| global.tick(storage));
        });
        world.expire();
        if world.globals.tracks_writes {
            world.tend_stamps();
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
        if self.attached.lifetime_reservation == Reservation::Unused {
            self.attached.start_lifetimes(&self.storage);
        }
        self.attached.set_lifetime(entity, ticks);
        Ok(())
    }

    /// How many ticks the entity has left, if it has a lifetime.
    #[must_use]
    pub fn lifetime(&self, entity: Entity) -> Option<u32> {
        self.attached.lifetimes.get(entity)
    }

    /// Lets the entity live on, and returns the ticks that it had left.
    pub fn remove_lifetime(&mut self, entity: Entity) -> Option<u32> {
        self.attached.lifetimes.remove(entity)
    }

    /// Makes room for a lifetime for every entity that the world has room for, now and at every later
    /// [`reserve`](Self::reserve). Without it, the first [`set_lifetime`](Self::set_lifetime) makes room
    /// for the reserved entities only.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_lifetimes(&mut self) {
        self.attached.lifetime_reservation = Reservation::EverySlot;
        expect_room(self.attached.fit(&self.storage));
    }

    fn expire(&mut self) {
        let due = self.attached.take_due();
        let mut guard = Finally::new((self, due), |(world, due)| world.attached.return_due(due));
        let (world, due) = &mut *guard;
        world.despawn_batch(due.iter().copied());
    }
}
