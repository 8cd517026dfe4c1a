//! Copying entities within one world.

use super::format::SavedEntities;
use super::merge::{EntityMap, Origin};
use super::values::ValueReader;
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Chosen, Schema};
use crate::world::World;

impl Schema {
    /// Adds a copy of each of these entities to the world, and gives the handle of each one's copy.
    ///
    /// Where the entities refer to each other, their copies refer to the copies: in their values, in the
    /// hierarchy and by edges. What they refer to outside stays the same, so a copy keeps its parent, as the
    /// last child, and gets its own edges to outside targets. Nothing outside comes to refer to a copy.
    ///
    /// The rest is as in [`save_entities`](Self::save_entities) and [`merge`](Self::merge). Children are not
    /// chosen with their parent, values are copied through serde, and pooled entities join their pools. It
    /// allocates, and takes time for the chosen entities only.
    ///
    /// # Errors
    ///
    /// [`Error::PoolFull`] if a pool refuses a copy, and those of [`save_entities`](Self::save_entities).
    /// The world is then unchanged.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let schema = Schema::new().component::<[Entity; 2]>("joins");
    /// let mut world = World::new();
    /// let [street, house] = [(); 2].map(|()| world.spawn(()));
    /// let door = world.spawn(([house, street],));
    ///
    /// let copies = schema.duplicate(&mut world, [house, door])?;
    /// let [new_house, new_door] = [house, door].map(|original| copies.get(original).unwrap());
    /// assert_eq!(world.get(new_door), Some(&[new_house, street]));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn duplicate(
        &self,
        world: &mut World,
        entities: impl IntoIterator<Item = Entity>,
    ) -> Result<EntityMap, Error> {
        let entities = entities.into_iter().collect();
        let document = self.scene(world, Chosen { entities: &entities, keeps_outside: true })?;
        ValueReader::new(self, &document, self.limits.for_saving()).prove_own()?;
        self.add_document(world, &document, &SavedEntities::number_all(&document)?, Origin::ThisWorld)
    }
}
