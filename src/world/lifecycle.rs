//! Sending `Added` and `Removed` for the components of tables, and for all that an entity has.
//!
//! Each structural change starts with one test of some bits, and comes here only if one of its types may report.
//! Sparse sets and edges report in their own methods.

use super::definition::World;
use crate::handle::Entity;
use crate::tables::{Asked, Bundle, Component, FollowsSlots, TableId};

impl World {
    /// Makes the world send an [`Added<T>`](crate::Added) whenever an entity gains a `T`, and a
    /// [`Removed<T>`](crate::Removed), with a clone of the value, whenever one loses it in any way. `T` can be a
    /// component, a sparse component or the value of a relation's edges.
    ///
    /// They are ordinary events. So `iter` gives those of the last tick, and `pending` those so far in this one, such
    /// as those of the commands before a [flush](crate::Schedule::flush). They can be kept and reserved for. The
    /// schema's declaration of `T` covers them, but a transient `T` is refused.
    ///
    /// A new value in place of an old one sends nothing. Neither does a load, a restore or a delta, which bring the
    /// events that their own world had. This is set-up, so do it the same way on every peer.
    ///
    /// By the time that `Removed` is read, the entity's other components may be gone, so keep in `T` what the reaction
    /// needs.
    ///
    /// # Panics
    ///
    /// If `T` is a bundle or a reference in place of a component.
    ///
    /// ```
    /// use slotworld::{Removed, prelude::*};
    /// #[derive(Clone)]
    /// struct Loot(u32);
    /// struct Gold(u32);
    ///
    /// fn drop_loot(gone: EventReader<Removed<Loot>>, mut commands: Commands) {
    ///     for removed in gone {
    ///         commands.spawn((Gold(removed.value.0),));
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.report_lifecycle::<Loot>();
    /// let goblin = world.spawn((Loot(7),));
    /// world.despawn(goblin);
    /// world.tick();
    /// Schedule::new().add(drop_loot).run(&mut world)?;
    /// assert_eq!(world.query::<&Gold>().single()?.0, 7);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[track_caller]
    pub fn report_lifecycle<T: Component + Clone>(&mut self) {
        Asked::plain::<T>().expect_one_type(self.storage.layout(), &self.states);
        self.states.report_lifecycle::<T>();
    }

    /// Whether any of the bundle's types reports.
    #[inline(always)]
    pub(super) fn reports<B: Bundle>(&self) -> bool {
        self.states.reports.may_cover(B::key_bits()) && self.reports_one_of(&|visit| B::each_key(visit))
    }

    /// The same for a table's types.
    #[inline(always)]
    pub(super) fn reports_in(&self, table: TableId) -> bool {
        let (reports, table) = (&self.states.reports, || &self.storage.tables()[table]);
        !reports.is_empty()
            && reports.may_cover(table().key_bits())
            && self.reports_one_of(&|visit| {
                table().stores().iter().for_each(|&it| visit(self.storage.types()[it].key))
            })
    }

    /// The same for those of an entity's table.
    #[inline(always)]
    pub(super) fn reports_on(&self, entity: Entity) -> bool {
        !self.states.reports.is_empty()
            && self.storage.slots().get(entity).is_some_and(|it| self.reports_in(it.table()))
    }

    #[cold]
    fn reports_one_of(&self, each_key: &dyn Fn(&mut dyn FnMut(u64))) -> bool {
        let mut reports = false;
        each_key(&mut |key| reports |= self.states.reports.find(key).is_some());
        reports
    }

    /// Reports the components of an entity that has just been spawned.
    #[inline(never)]
    pub(crate) fn report_spawn(&mut self, entity: Entity) {
        let Some(place) = self.storage.slots().get(entity).filter(|it| self.reports_in(it.table())) else {
            return;
        };
        for &store in self.storage.tables()[place.table()].stores() {
            self.states.report_added(self.storage.types()[store].key, &[entity]);
        }
    }

    /// Reports that an entity is about to be given the component of this key, if it is alive and has none.
    #[inline(never)]
    pub(crate) fn report_insert(&mut self, entity: Entity, key: u64) {
        let place = self.storage.slots().get(entity);
        if place.is_some_and(|place| self.storage.types().find_in(key, place.table()).is_none()) {
            self.states.report_added(key, &[entity]);
        }
    }

    /// Reports that an entity is about to lose the component of this key, if it has one.
    #[inline(never)]
    pub(crate) fn report_removal(&mut self, entity: Entity, key: u64) {
        if let Some(place) = self.storage.slots().get(entity)
            && let Some(store) = self.storage.types().find_in(key, place.table())
            && let Some(mut sinks) = self.states.sinks(key)
        {
            sinks.removed((entity, None), self.storage.store(store).item(place.table(), place.row()));
        }
    }

    /// Reports all that a live entity is about to lose by its despawn.
    #[inline(never)]
    pub(super) fn report_despawn(&mut self, live: Entity) {
        if let Some(place) = self.storage.slots().get(live).filter(|it| self.reports_in(it.table())) {
            for at in 0..self.storage.tables()[place.table()].stores().len() {
                let store = self.storage.tables()[place.table()].stores()[at];
                self.report_removal(live, self.storage.types()[store].key);
            }
        }
        self.states.report_in_sets(live, &mut |sinks, ends, value| sinks.removed(ends, value));
    }

    /// Reports all that a merge has given to these new entities.
    #[cfg(feature = "serde")]
    pub(crate) fn report_merge(&mut self, entities: &[Entity]) {
        for &entity in entities {
            self.report_spawn(entity);
            self.states.report_in_sets(entity, &mut |sinks, ends, _| {
                if ends.0 == entity {
                    sinks.added(ends);
                }
            });
        }
    }
}
