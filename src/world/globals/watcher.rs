//! Telling code outside the snapshot which values have been added, changed and removed.

use super::shadows::Shadows;
use crate::handle::Entity;
use crate::storage::{Asked, Component};
use crate::support::reserve::expect_room;
use crate::support::unwind::Finally;
use crate::world::state::World;
use core::{any::type_name, fmt};

/// Keeps a spatial index, a physics engine or a renderer in step with one type of component, through writes,
/// spawns, despawns, restores and loads. It is no part of the game's state.
///
/// It holds a copy of each value, and compares that with the world's. Only the net difference between two updates
/// counts: writing an equal value is no change, and a NaN has always changed. Disabled entities are included.
/// After [`World::track_writes`], an update takes time only for what has been written.
///
/// ```
/// use slotworld::prelude::*;
/// use std::collections::BTreeSet;
///
/// #[derive(Clone, PartialEq)]
/// struct Tile(u32);
///
/// let (mut world, mut watcher, mut grid) = (World::new(), Watcher::<Tile>::new(), BTreeSet::new());
/// let mut follow = |world: &World| {
///     watcher.update(world, |entity, old, new| {
///         old.map(|old| grid.remove(&(old.0, entity)));
///         new.map(|new| grid.insert((new.0, entity)));
///     });
/// };
///
/// let unit = world.spawn((Tile(3),));
/// follow(&world);
/// world.get_mut::<Tile>(unit).unwrap().0 = 4;
/// follow(&world);
/// assert_eq!(grid, BTreeSet::from([(4, unit)]));
/// ```
pub struct Watcher<T>(Shadows<T>);

impl<T> Watcher<T> {
    /// A watcher that has seen nothing, so that its first update reports every value as added.
    #[must_use]
    pub fn new() -> Self {
        Self(Shadows::default())
    }
}

impl<T: Component + Clone + PartialEq> Watcher<T> {
    /// Reports each entity whose value differs from that at the last update, with the old and the new value. `None`
    /// stands for having none. Removals come first, and then the others in the order of queries.
    ///
    /// What is reported depends on when the updates were made, and so differs between peers. Let the game's state
    /// depend only on what the reports add up to.
    ///
    /// An update makes room for as many values as the world has room for, so make the first one during set-up.
    ///
    /// # Panics
    ///
    /// If `report` or the type's `PartialEq` does; the next update then reports the same again. If its `Clone` or
    /// `Drop` does, or [`World::set_write_checks`] finds a change; the next update then reports every value as added.
    /// Also if there is no memory for that room, and as [`World::query`] if `T` is sparse, a bundle or a reference.
    #[track_caller]
    pub fn update(&mut self, world: &World, report: impl FnMut(Entity, Option<&T>, Option<&T>)) {
        Asked::plain::<T>().expect_no_slip(world.storage.layout(), &world.globals);
        expect_room(self.0.fit(&world.storage).map(|_| ()));
        self.0.compare(&world.storage, report);
        let mut shadows = Finally::new(&mut self.0, |shadows| shadows.clear_from(0));
        shadows.copy_tables(&world.storage);
        shadows.cancel();
    }
}

impl<T> Default for Watcher<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Component> fmt::Debug for Watcher<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher").field("type", &type_name::<T>()).field("values", &self.0.rows()).finish()
    }
}
