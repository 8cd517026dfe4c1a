//! Following a world from outside its state, by run-time types.

use super::query::RunTimeQuery;
use super::reach::RunTimeWorld;
use super::types::RunTimeType;
use super::values::RunTimeRef;
use crate::error::{Error, checked_reserve};
use crate::handle::Entity;
use crate::state::SavedKind;
use crate::value::Raw;
use crate::world::{Effect, Effects, Observed, Observer, Watcher, World};
use core::fmt;
use twox_hash::XxHash3_64;

/// An [`Observer`] of the entities that match a [`RunTimeQuery`].
#[derive(Debug)]
pub struct RunTimeObserver {
    observer: Observer,
    query: RunTimeQuery,
}

impl RunTimeObserver {
    /// As [`World::observer`].
    #[must_use]
    pub fn new(world: &mut World, query: RunTimeQuery) -> Self {
        Self { observer: world.observer(), query }
    }

    /// As [`Observer::update`].
    pub fn update(&mut self, world: &World, mut report: impl FnMut(Observed)) {
        self.update_erased(world, &mut report);
    }

    fn update_erased(&mut self, world: &World, report: &mut dyn FnMut(Observed)) {
        let passes = |entity| RunTimeWorld::from(world).matches(&self.query, entity);
        let matching = world.storage.entities().filter(|&entity| passes(entity));
        self.observer.update_by(world, (passes, self.query.is_by_row()), matching, report);
    }
}

/// A [`Watcher`] of a run-time component. A value has changed if a save would have other bytes for it.
pub struct RunTimeWatcher {
    watcher: Watcher<Raw>,
    of: RunTimeType,
}

impl RunTimeWatcher {
    /// A watcher that has seen nothing.
    ///
    /// # Errors
    ///
    /// [`Error::WrongUse`] unless the type is a component.
    pub fn new(of: &RunTimeType) -> Result<Self, Error> {
        of.check_kind(SavedKind::Component)?;
        let mut watcher = Watcher::new();
        watcher.0.run_time_key = Some(of.key);
        Ok(Self { watcher, of: of.clone() })
    }

    /// As [`Watcher::update`].
    pub fn update(
        &mut self,
        world: &World,
        mut report: impl FnMut(Entity, Option<RunTimeRef<'_>>, Option<RunTimeRef<'_>>),
    ) {
        let of = &self.of;
        self.watcher.update(world, |entity, old, new| {
            report(entity, old.map(|raw| of.held(raw)), new.map(|raw| of.held(raw)));
        });
    }
}

impl fmt::Debug for RunTimeWatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RunTimeWatcher").field(&self.of).finish()
    }
}

/// [`Effects`] of a run-time event. An event of a replayed tick is the same as before if a save would have the same
/// bytes for it.
#[derive(Debug)]
pub struct RunTimeEffects {
    effects: Effects<Raw>,
    of: RunTimeType,
}

impl RunTimeEffects {
    /// As [`World::effects`].
    ///
    /// # Errors
    ///
    /// [`Error::WrongUse`] unless the type is an event.
    pub fn new(world: &mut World, of: &RunTimeType) -> Result<Self, Error> {
        of.check_kind(SavedKind::Event)?;
        let identify = |raw: &Raw| XxHash3_64::oneshot(raw.get().bytes);
        Ok(Self { effects: Effects::new(world, of.definition.state.key, identify), of: of.clone() })
    }

    /// As [`Effects::update`].
    #[track_caller]
    pub fn update(&mut self, world: &World, confirmed: u64, mut report: impl FnMut(Effect<RunTimeRef<'_>>)) {
        self.effects.update(world, confirmed, |effect| report(effect.map(|raw| self.of.held(raw))));
    }

    /// As [`Effects::reserve`].
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`].
    #[track_caller]
    pub fn reserve(&mut self, world: &mut World, ticks: usize) -> Result<(), Error> {
        checked_reserve(ticks as u64, |ticks| self.effects.try_reserve(world, ticks))
    }
}
