//! The command that removes several components at once.

use super::commands::{Commands, Target, each};
use crate::storage::Bundle;
use crate::world::Replay;

impl Commands<'_> {
    /// Queues [`World::remove_bundle`](crate::World::remove_bundle), and drops the components. It does
    /// nothing to an entity that lacks any of them.
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// struct Vel(f32);
    /// struct Fuel(u32);
    ///
    /// fn strand(ships: Query<(Entity, &Fuel)>, mut commands: Commands) {
    ///     for (ship, _) in ships.iter().filter(|(_, fuel)| fuel.0 == 0) {
    ///         commands.remove_bundle::<(Vel, Fuel)>(ship);
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn((Vel(1.0), Fuel(0)));
    /// Schedule::new().add(strand).run(&mut world)?;
    /// assert!(world.get::<Vel>(ship).is_none());
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[inline]
    pub fn remove_bundle<'t, B: Bundle>(&mut self, target: impl Into<Target<'t>>) {
        B::assert_distinct();
        self.push_for(target, |world, Replay { args, .. }, count| {
            world.attached.pools.touch(args.peek_entities(count));
            each(count, || {
                let entity = args.entity();
                world.remove_bundle::<B>(entity);
                world.place(entity).map(|_| ())
            })
        });
    }
}
