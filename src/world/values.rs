//! Resources, events and tracked changes: the states that hold one value for the whole world.

use super::definition::World;
use crate::state::{
    Change, ChangeRecord, Changes, Channel, EventReader, EventWriter, Resource, kept_changes_id,
};
use crate::support::reserve::expect_room;
use crate::support::unwind::Finally;
use crate::tables::{Asked, Component};

impl World {
    /// Sets the resource of this type, and returns the one that it replaces.
    pub fn insert_resource<T: Component>(&mut self, value: T) -> Option<T> {
        let grows = self.is_playing && self.states.get::<Resource<T>>().is_none();
        self.states.make::<Resource<T>>().insert(value, grows)
    }

    /// Takes the resource of this type out.
    pub fn remove_resource<T: Component>(&mut self) -> Option<T> {
        self.states.get_mut::<Resource<T>>()?.take()
    }

    /// The resource of this type.
    #[inline]
    #[must_use]
    pub fn resource<T: Component>(&self) -> Option<&T> {
        self.states.get::<Resource<T>>()?.get()
    }

    /// The resource of this type, mutably.
    #[inline]
    #[must_use]
    pub fn resource_mut<T: Component>(&mut self) -> Option<&mut T> {
        self.states.get_mut::<Resource<T>>()?.get_mut()
    }

    /// Takes a resource out while `work` runs, so that both it and the world can be changed. It
    /// goes back afterwards, also on a panic. `None` if there is no such resource.
    ///
    /// If `work` inserts or removes a resource of this type, that stands, and the one that was taken out is dropped.
    ///
    /// The world is not whole meanwhile. If the schema saves this resource, then saves, loads, captures,
    /// restores and checksums fail with [`Error::ResourceInScope`](crate::Error::ResourceInScope).
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// struct Wind(f32);
    /// let mut world = World::new();
    /// world.insert_resource(Wind(2.0));
    /// let leaf = world.spawn((1.0_f32,));
    /// world.resource_scope(|world, wind: &mut Wind| world.query_mut::<&mut f32>().for_each(|x| *x += wind.0));
    /// assert_eq!(world.get::<f32>(leaf), Some(&3.0));
    /// ```
    pub fn resource_scope<T: Component, R>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut T) -> R,
    ) -> Option<R> {
        let taken = Some(self.states.get_mut::<Resource<T>>()?.enter_scope()?);
        let mut lent = Finally::new((self, taken), |(world, taken)| {
            world.states.make::<Resource<T>>().leave_scope(taken);
        });
        let (world, taken) = &mut *lent;
        taken.as_mut().map(|value| work(world, value))
    }
}

impl World {
    /// Sends an event. It is dropped at the second [`tick`](Self::tick) from now, read or not, unless its type
    /// is [kept](Self::keep_events).
    #[inline]
    pub fn send<T: Component>(&mut self, event: T) {
        EventWriter(self.states.make()).send(event);
    }

    /// The events of this type.
    ///
    /// # Panics
    ///
    /// If they are the lifecycle events of a type that does not [report](Self::report_lifecycle) them.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn events<T: Component>(&self) -> EventReader<'_, T> {
        if let Some(advice) = self.states.unreported::<T>() {
            panic!("{advice}");
        }
        EventReader::new(self.states.get(), self.ticks)
    }

    /// Keeps the events of a type readable by [cursor](EventReader::since) for this many ticks, of which the
    /// first is the one in which `iter` gives them. A system that runs every tenth tick needs 10, and 0 counts
    /// as 1.
    ///
    /// Kept events are saved, rolled back and checksummed. This is set-up, so do it the
    /// same way on every peer. [`reserve_events`](Self::reserve_events) and budgets make room for all those ticks,
    /// unless that is more than 2²⁷ events.
    ///
    /// # Panics
    ///
    /// If room has been reserved, and that much memory cannot be had.
    pub fn keep_events<T: Component>(&mut self, ticks: u32) {
        expect_room(self.states.set_up(|channel: &mut Channel<T>, _| channel.keep_for(ticks.max(1))));
    }

    /// Makes room for this many events of a type per tick.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_events<T: Component>(&mut self, per_tick: usize) {
        expect_room(self.states.make::<Channel<T>>().reserve(per_tick));
        #[cfg(feature = "serde")]
        expect_room(self.inboxes.fit(&self.states));
    }
}

impl World {
    /// Starts tracking a component type. Each [`tick`](Self::tick) then compares and copies all its
    /// values, and snapshots hold that copy too. This is set-up: do it before a load.
    ///
    /// The first tick of a world reports all its components as added. After that tick, those that exist when tracking
    /// starts are old, and so are those of a save or a checkpoint that was made without it.
    ///
    /// It is not [`track_writes`](Self::track_writes), which makes snapshots faster and gives nothing to read.
    ///
    /// # Panics
    ///
    /// As [`query`](Self::query), if `T` is sparse, a bundle or a reference.
    #[track_caller]
    pub fn track<T: Component + Clone + PartialEq>(&mut self) {
        Asked::plain::<T>().expect_no_slip(self.storage.layout(), &self.states);
        self.states.make::<ChangeRecord<T>>().track(&self.storage, self.ticks);
    }

    /// The changes of a type, or `None` if it is not [tracked](Self::track).
    ///
    /// # Panics
    ///
    /// As [`track`](Self::track).
    #[must_use]
    #[track_caller]
    pub fn changes<T: Component>(&self) -> Option<Changes<'_, T>> {
        Asked::plain::<T>().expect_no_slip(self.storage.layout(), &self.states);
        let record = self.states.get::<ChangeRecord<T>>().filter(|record| record.is_tracked())?;
        Some(Changes::new(record, &self.states, self.ticks))
    }

    /// [Tracks](Self::track) a type, and keeps its changes readable by [cursor](Changes::since) for this many ticks.
    /// It does for changes what [`keep_events`](Self::keep_events) does for events, and is set-up too.
    ///
    /// # Panics
    ///
    /// As those two.
    #[track_caller]
    pub fn keep_changes<T: Component + Clone + PartialEq>(&mut self, ticks: u32) {
        self.track::<T>();
        let keep = |channel: &mut Channel<Change>, _| channel.keep_for(ticks.max(1));
        expect_room(self.states.set_up_as(&kept_changes_id::<T>(), keep));
    }

    /// Makes room to keep this many changes of a type for each tick.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_changes<T: Component>(&mut self, per_tick: usize) {
        expect_room(self.states.make_as::<Channel<Change>>(&kept_changes_id::<T>()).reserve(per_tick));
    }
}
