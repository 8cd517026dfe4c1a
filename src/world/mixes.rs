//! Removing several components at once, and adding a mix that is known only at run time.

use super::state::World;
use crate::error::Error;
use crate::handle::Entity;
use crate::storage::{Bundle, EntityBuilder};
use crate::support::reserve::expect_room;

impl World {
    /// Takes several components off an entity in one move, so no table is made for the mixes between.
    ///
    /// If the entity lacks any of them, or is not alive, it changes nothing and returns `None`.
    ///
    /// # Panics
    ///
    /// As [`query`](Self::query), if one of them is sparse, a bundle or a reference.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// struct Vel(f32);
    /// struct Fuel(u32);
    /// struct Cargo;
    /// let mut world = World::new();
    /// let ship = world.spawn(("ship", Vel(1.0), Fuel(7)));
    ///
    /// assert!(world.remove_bundle::<(Fuel, Cargo)>(ship).is_none());
    /// let (_, fuel) = world.remove_bundle::<(Vel, Fuel)>(ship).unwrap();
    /// assert_eq!(fuel.0, 7);
    /// ```
    #[inline]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        let removed = self.storage.remove_bundle(entity, &mut self.attached);
        if removed.is_none() {
            B::asks(&mut |asked| asked.expect_no_slip(self.storage.layout(), &self.globals));
        }
        removed
    }

    /// Does what [`spawn`](Self::spawn) does, with the components of a builder, which it leaves empty.
    pub fn spawn_built(&mut self, builder: &mut EntityBuilder) -> Entity {
        self.storage.spawn_built(builder, &mut self.attached)
    }

    /// Does what [`insert`](Self::insert) does, with the components of a builder, which it leaves empty.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`]. The components are then dropped.
    pub fn insert_built(&mut self, entity: Entity, builder: &mut EntityBuilder) -> Result<(), Error> {
        self.storage.insert_built(entity, builder, &mut self.attached)
    }

    /// Does what [`reserve`](Self::reserve) does, for the mix that a builder holds now. The builder keeps
    /// its components.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_built(&mut self, builder: &EntityBuilder, additional: usize) {
        let table = self.storage.table_for_built(builder);
        let rows = self.storage.rows_with(table, additional);
        expect_room(self.storage.reserve_rows(table, rows).and_then(|()| self.fit()));
    }
}
