//! [`Changes`], and the methods that turn change tracking on and read it.

use super::change_record::ChangeRecord;
use crate::handle::Entity;
use crate::storage::{Asked, Component, Global};
use crate::support::reserve::expect_room;
use crate::world::state::World;

/// How one component type differed between the last two calls of [`World::tick`]: a system's
/// parameter, or from [`World::changes`]. Each list has a fixed order, and is saved and rolled back.
///
/// Only the net difference counts. Writing an equal value is no change, and an entity that came
/// and went between two ticks is in no list. Disabled entities are included.
///
/// ```
/// use slotworld::prelude::*;
/// #[derive(Clone, PartialEq)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// world.track::<Health>();
/// let ship = world.spawn((Health(10),));
/// world.tick();
/// assert_eq!(world.changes::<Health>().unwrap().added(), [ship]);
///
/// world.get_mut::<Health>(ship).unwrap().0 -= 1;
/// world.tick();
/// assert_eq!(world.changes::<Health>().unwrap().changed(), [ship]);
/// ```
pub struct Changes<'a, T>(&'a ChangeRecord<T>);

impl<'a, T> Changes<'a, T> {
    /// The entities that gained the component, by spawn or by insert.
    #[must_use]
    pub fn added(&self) -> &'a [Entity] {
        &self.0.added
    }

    /// The entities that had it both times, with unequal values. A NaN is unequal to itself.
    #[must_use]
    pub fn changed(&self) -> &'a [Entity] {
        &self.0.changed
    }

    /// The entities that lost it, by despawn or by remove.
    #[must_use]
    pub fn removed(&self) -> &'a [Entity] {
        &self.0.removed
    }
}

impl<T> core::fmt::Debug for Changes<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut changes = f.debug_struct("Changes");
        changes.field("added", &self.added()).field("changed", &self.changed());
        changes.field("removed", &self.removed()).finish()
    }
}

impl World {
    /// Starts tracking a component type. Each [`tick`](Self::tick) then compares and copies all its
    /// values, and snapshots hold that copy too. This is set-up: do it before a load.
    ///
    /// The first tick of a world reports all its components as added. After that tick, those that exist when tracking
    /// starts are old, and so are those of a save or a checkpoint that was made without it.
    ///
    /// # Panics
    ///
    /// As [`query`](Self::query), if `T` is sparse, a bundle or a reference.
    #[track_caller]
    pub fn track<T: Component + Clone + PartialEq>(&mut self) {
        Asked::plain::<T>().expect_no_slip(self.storage.layout(), &self.globals);
        let record = self.globals.make::<ChangeRecord<T>>();
        let is_new = !record.is_tracked();
        record.track();
        expect_room(record.fit(&self.storage));
        if is_new && record.is_empty() {
            record.start_late(&self.storage, self.ticks);
        }
    }

    /// The changes of a type, or `None` if it is not [tracked](Self::track).
    ///
    /// # Panics
    ///
    /// As [`track`](Self::track).
    #[must_use]
    #[track_caller]
    pub fn changes<T: Component>(&self) -> Option<Changes<'_, T>> {
        Asked::plain::<T>().expect_no_slip(self.storage.layout(), &self.globals);
        self.globals.get::<ChangeRecord<T>>().filter(|record| record.is_tracked()).map(Changes)
    }
}
