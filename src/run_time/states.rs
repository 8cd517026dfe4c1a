//! Resources, events, relations and tracked changes of run-time types.

use super::reach::RunTimeWorld;
use super::types::RunTimeType;
use super::values::RunTimeRef;
use crate::error::Error;
use crate::handle::Entity;
use crate::state::{
    Change, ChangeRecord, Changes, Channel, EdgeSet, EventReader, EventWriter, Relation, Relations,
    RelationsMut, Resource, SavedKind, change_at,
};
use crate::value::Raw;
use alloc::format;
use core::slice;

struct Events<'a> {
    of: &'a RunTimeType,
    raws: slice::Iter<'a, Raw>,
}

impl<'a> Iterator for Events<'a> {
    type Item = RunTimeRef<'a>;

    fn next(&mut self) -> Option<RunTimeRef<'a>> {
        self.raws.next().map(|raw| self.of.held(raw))
    }

    fn nth(&mut self, n: usize) -> Option<RunTimeRef<'a>> {
        self.raws.nth(n).map(|raw| self.of.held(raw))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.raws.size_hint()
    }
}

impl ExactSizeIterator for Events<'_> {}

impl RunTimeWorld<'_> {
    /// A resource, if the world has it.
    pub fn resource<'s>(&'s self, of: &'s RunTimeType) -> Result<Option<RunTimeRef<'s>>, Error> {
        of.check_kind(SavedKind::Resource)?;
        Ok(self.state::<Resource<Raw>>(of)?.and_then(Resource::get).map(|raw| of.held(raw)))
    }

    /// Gives the world a resource, or replaces the one that it has.
    pub fn set_resource(&mut self, RunTimeRef { of, stored }: RunTimeRef<'_>) -> Result<(), Error> {
        of.check_kind(SavedKind::Resource)?;
        let grows = self.world().is_playing && matches!(self.any_state(of), Ok(None));
        let resource = self.state_mut::<Resource<Raw>>(of)?;
        match resource.get_mut() {
            Some(old) => stored.save_to(old),
            None => drop(resource.insert(stored.to_raw(), grows)),
        }
        Ok(())
    }

    /// Removes a resource, and says whether the world had it.
    pub fn remove_resource(&mut self, of: &RunTimeType) -> Result<bool, Error> {
        of.check_kind(SavedKind::Resource)?;
        Ok(self.state_mut::<Resource<Raw>>(of)?.take().is_some())
    }

    /// Sends an event, which can be read after the next tick.
    pub fn send(&mut self, RunTimeRef { of, stored }: RunTimeRef<'_>) -> Result<(), Error> {
        of.check_kind(SavedKind::Event)?;
        EventWriter(self.state_mut::<Channel<Raw>>(of)?).send(stored.to_raw());
        Ok(())
    }

    /// The events that were sent between the last two ticks, in order. `nth` takes constant time.
    pub fn events<'s>(
        &'s self,
        of: &'s RunTimeType,
    ) -> Result<impl ExactSizeIterator<Item = RunTimeRef<'s>>, Error> {
        of.check_kind(SavedKind::Event)?;
        Ok(Events { of, raws: EventReader::new(self.state(of)?, self.ticks()).iter() })
    }

    /// Gives a relation its rules. This is set-up, as [`World::add_relation`](crate::World::add_relation) is.
    ///
    /// # Errors
    ///
    /// [`Error::WrongUse`] if it has other rules already, or edges that break these.
    pub fn add_relation(&mut self, of: &RunTimeType, rules: Relation<()>) -> Result<(), Error> {
        of.check_kind(SavedKind::Relation)?;
        let states = &mut self.whole("add a relation")?.states;
        let added = states
            .set_up_as(&of.definition.state, |set, is_again| rules.cast::<Raw>().apply_to(set, is_again));
        added.map_err(|error| match error {
            Error::InvalidRelation { reason, .. } => {
                of.wrong_use(format_args!("cannot get these rules: {reason}"))
            }
            error => error,
        })?;
        // If this fails, a despawn takes its room when it needs to.
        let _ = states.fit_doomed();
        Ok(())
    }

    /// Adds an edge with this value, or replaces the value of the one that exists.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    pub fn relate(&mut self, source: Entity, value: RunTimeRef<'_>, target: Entity) -> Result<(), Error> {
        value.of.check_kind(SavedKind::Relation)?;
        let (set, marker) = self.set_mut(value.of)?;
        RelationsMut { set, marker, sinks: None }.relate(source, value.stored.to_raw(), target)
    }

    /// Removes an edge, and says whether it existed.
    pub fn unrelate(&mut self, source: Entity, of: &RunTimeType, target: Entity) -> Result<bool, Error> {
        of.check_kind(SavedKind::Relation)?;
        Ok(self.state_mut::<EdgeSet<Raw>>(of)?.remove(source, target).is_some())
    }

    fn relations(&self, of: &RunTimeType) -> Result<Relations<'_, Raw>, Error> {
        of.check_kind(SavedKind::Relation)?;
        Ok(Relations(self.state(of)?.unwrap_or(EdgeSet::EMPTY)))
    }

    /// The value of an edge, if that exists.
    pub fn edge<'s>(
        &'s self,
        source: Entity,
        of: &'s RunTimeType,
        target: Entity,
    ) -> Result<Option<RunTimeRef<'s>>, Error> {
        Ok(self.relations(of)?.get(source, target).map(|raw| of.held(raw)))
    }

    /// The entities that this one has an edge to, oldest edge first.
    pub fn targets(&self, source: Entity, of: &RunTimeType) -> Result<impl Iterator<Item = Entity>, Error> {
        Ok(self.relations(of)?.targets(source))
    }

    /// The entities that have an edge to this one, oldest edge first.
    pub fn sources(&self, target: Entity, of: &RunTimeType) -> Result<impl Iterator<Item = Entity>, Error> {
        Ok(self.relations(of)?.sources(target))
    }

    /// Starts tracking a component. This is set-up, as [`World::track`](crate::World::track) is. A value has changed if
    /// a save would have other bytes for it.
    pub fn track(&mut self, of: &RunTimeType) -> Result<(), Error> {
        of.check_kind(SavedKind::Component)?;
        let world = self.whole("start tracking")?;
        world.states.make_as::<ChangeRecord<Raw>>(&of.definition.state).track_run_time(
            of.key,
            &world.storage,
            world.ticks,
        );
        Ok(())
    }

    /// What the last tick found for a tracked component: the removed, the added, and then the changed. A system need
    /// not declare the type for this.
    pub fn changes(&self, of: &RunTimeType) -> Result<impl Iterator<Item = Change>, Error> {
        let states = &self.world().states;
        let record =
            states.get_as::<ChangeRecord<Raw>>(of.definition.state.key).filter(|record| record.is_tracked());
        let untracked =
            || Error::WrongUse { reason: format!("`{}` is not tracked; `track` it in set-up", of.name()) };
        let changes = Changes::new(record.ok_or_else(untracked)?, states, self.ticks());
        let lists = [changes.added(), changes.changed(), changes.removed()];
        Ok((0..).map_while(move |at| change_at(lists, at)))
    }
}
