//! Commands that carry values of run-time types.
//!
//! Each part of such a command is queued as a command that does nothing. The last one then takes them all from their
//! list.

use super::entities::{Origin, check_components};
use super::values::{RunTimeRef, RunTimeValue};
use crate::error::Error;
use crate::handle::{Entity, PoolId};
use crate::schedule::{Commands, Target};
use crate::state::Prefab;
use crate::world::{Apply, Replay, World};
use smallvec::SmallVec;

enum Part {
    Component(RunTimeValue),
    /// It comes last, with the pool or the prefab to spawn from, if any.
    End(Option<PoolId>, Option<Prefab>),
}

/// Gives `apply` the next command's origin and its components.
fn take_parts<R>(replay: &mut Replay<'_>, apply: impl FnOnce(Origin<'_>, &[RunTimeRef<'_>]) -> R) -> R {
    // The list has been reversed.
    let (parts,) = replay.closures.columns::<(Part,)>();
    let (mut components, mut origin) = (SmallVec::<[RunTimeRef<'_>; 32]>::new(), Origin::Nothing);
    for part in parts.iter().rev() {
        match part {
            Part::Component(value) => components.push(value.as_ref()),
            Part::End(pool, prefab) => {
                origin = pool.map(Origin::Pool).or(prefab.as_ref().map(Origin::Prefab)).unwrap_or(origin);
                break;
            }
        }
    }
    let (applied, left) = (apply(origin, &components), parts.len() - components.len() - 1);
    drop(components);
    parts.truncate(left);
    applied
}

const WAIT: Apply<World> = |_, _, _| 0;

impl<'a> Commands<'a> {
    fn push_components(&mut self, components: &[RunTimeRef<'_>]) -> Result<(), Error> {
        check_components(components.iter().map(|value| value.of))?;
        components.iter().for_each(|&value| self.push_closure(WAIT, [], Part::Component(value.to_owned())));
        Ok(())
    }

    /// Queues [`RunTimeWorld::spawn`](crate::RunTimeWorld::spawn). It takes the room of two commands, and of one more
    /// for each component.
    ///
    /// To queue any other method of a `RunTimeWorld`, call it in [`queue_with`](Self::queue_with).
    ///
    /// # Errors
    ///
    /// [`Error::WrongUse`] unless the types are distinct components. Nothing is queued then.
    pub fn spawn_run_time(
        &mut self,
        origin: Origin<'_>,
        components: &[RunTimeRef<'_>],
    ) -> Result<Target<'a>, Error> {
        self.push_components(components)?;
        self.push_closure(
            WAIT,
            [],
            match origin {
                Origin::Nothing => Part::End(None, None),
                Origin::Pool(pool) => Part::End(Some(pool), None),
                Origin::Prefab(prefab) => Part::End(None, Some(prefab.clone())),
            },
        );
        Ok(self.push_spawn(|world, replay, count| (0..count).filter(|_| !spawn(world, replay)).count()))
    }

    /// Queues [`RunTimeWorld::insert`](crate::RunTimeWorld::insert). It takes the room of one command, and of one more
    /// for each component.
    ///
    /// # Errors
    ///
    /// As [`spawn_run_time`](Self::spawn_run_time).
    pub fn insert_run_time<'t>(
        &mut self,
        target: impl Into<Target<'t>>,
        components: &[RunTimeRef<'_>],
    ) -> Result<(), Error> {
        self.push_components(components)?;
        let apply: Apply<World> =
            |world, replay, count| (0..count).filter(|_| !insert(world, replay)).count();
        self.push_closure(apply, [target.into().0], Part::End(None, None));
        Ok(())
    }
}

/// Applies the next spawn, and says whether it could.
fn spawn(world: &mut World, replay: &mut Replay<'_>) -> bool {
    let (spawned, pool) = take_parts(replay, |origin, components| {
        (
            world.run_time().spawn(origin, components),
            if let Origin::Pool(pool) = origin { Some(pool) } else { None },
        )
    });
    if let Err(Error::UnknownPool { .. }) = spawned {
        *replay.unknown_pool = replay.unknown_pool.or(pool);
    }
    replay.args.record(&[*spawned.as_ref().unwrap_or(&Entity::DANGLING)]);
    spawned.is_ok()
}

/// The same for an insert.
fn insert(world: &mut World, replay: &mut Replay<'_>) -> bool {
    let entity = replay.args.entity();
    world.states.pools.touch([entity].into_iter());
    take_parts(replay, |_, components| world.run_time().insert(entity, components)).is_ok()
}
