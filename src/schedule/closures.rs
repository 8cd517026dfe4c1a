//! Commands that run a closure on the world.

use super::commands::{Commands, Destination, Target, payload};
use crate::handle::Entity;
use crate::tables::Component;
use crate::world::{Apply, Arg, Replay, World};

impl Commands<'_> {
    /// Queues a closure, which runs in its place among the commands and can do anything to the world.
    ///
    /// If it loads, restores or replaces the world, the commands that are still queued are skipped. If it
    /// panics, they are dropped and [`Schedule::run`](crate::Schedule::run) panics.
    ///
    /// The closure is not boxed. Its type gets a buffer when the system first queues it, with room for as
    /// many as the system has reserved commands, [by hand](crate::IntoSystem::reserve_commands) or by a
    /// budget. After that run it allocates nothing. The world owns that buffer and is shared between
    /// threads, so the closure must be `Sync`: put a `Cell` or a `Receiver` that it captures in a `Mutex`.
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// struct Score(u32);
    ///
    /// fn end_level(mut commands: Commands) {
    ///     commands.spawn(());
    ///     commands.queue(|world: &mut World| {
    ///         let survivors = world.len() as u32;
    ///         world.clear();
    ///         world.insert_resource(Score(survivors));
    ///     });
    /// }
    ///
    /// let mut world = World::new();
    /// Schedule::new().add(end_level).run(&mut world)?;
    /// assert_eq!((world.len(), world.resource::<Score>().unwrap().0), (0, 1));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[inline]
    pub fn queue(&mut self, closure: impl FnOnce(&mut World) + Send + Sync + 'static) {
        self.queue_with([Entity::DANGLING; 0], move |world, []| closure(world));
    }

    /// [Queues](Self::queue) a closure that gets the handles of `targets`, which are tokens or entities.
    /// To mix the two, write `[token, entity.into()]`.
    ///
    /// All the entities are alive when the closure starts. If one is gone by then, or its spawn was refused
    /// or skipped, the closure is dropped and counts as [skipped](crate::Schedule::skipped_commands). An
    /// entity that may be gone can be captured instead.
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// struct Log;
    /// struct Carries(Option<Entity>);
    ///
    /// fn chop(units: Query<Entity, With<Carries>>, mut commands: Commands) {
    ///     for unit in units.iter() {
    ///         let log = commands.spawn((Log,));
    ///         commands.queue_with([log, unit.into()], |world, [log, unit]| {
    ///             world.get_mut::<Carries>(unit).unwrap().0 = Some(log);
    ///         });
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// let unit = world.spawn((Carries(None),));
    /// Schedule::new().add(chop).run(&mut world)?;
    /// let log = world.get::<Carries>(unit).unwrap().0.unwrap();
    /// assert!(world.get::<Log>(log).is_some());
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[inline]
    pub fn queue_with<'t, F, const N: usize>(&mut self, targets: [impl Into<Target<'t>>; N], closure: F)
    where
        F: FnOnce(&mut World, [Entity; N]) + Send + Sync + 'static,
    {
        self.push_closure(run_closures::<F, N>, targets.map(|target| target.into().0), closure);
    }

    /// Queues a command whose value is kept among the closures, since no budget could name its type.
    #[inline]
    pub(crate) fn push_closure<F: Component, const N: usize>(
        &mut self,
        apply: Apply<World>,
        args: [Arg; N],
        closure: F,
    ) {
        match &mut self.0 {
            Destination::System(queue) => queue.buffer.push_closure(apply, args, closure),
            #[cfg(feature = "parallel")]
            Destination::Serial(buffer) => buffer.push_closure(apply, args, closure),
            #[cfg(feature = "parallel")]
            Destination::Piece(piece) => piece.push_closure(apply, args, closure),
        }
    }
}

/// Runs `count` closures of one type, and returns how many of them it skipped.
fn run_closures<F, const N: usize>(world: &mut World, replay: &mut Replay<'_>, count: usize) -> usize
where
    F: FnOnce(&mut World, [Entity; N]) + Send + Sync + 'static,
{
    let (era, mut closures, mut ran) = (world.timeline.era(), replay.closures.columns::<(F,)>(), 0);
    // A closure can change any member's importance unseen, so evictions share no scan across it.
    world.states.pools.end_batch();
    for left in (0..count).rev() {
        if left + replay.later == 0 {
            // The last command may save the world.
            *replay.waiting = None;
        }
        let entities: [Entity; N] = core::array::from_fn(|_| replay.args.entity());
        let (closure,) = payload::<(F,)>(&mut closures);
        if entities.iter().all(|&entity| world.contains(entity)) {
            closure(world, entities);
            ran += 1;
            if world.timeline.era() != era {
                replay.era_ended = true;
                break;
            }
        }
    }
    world.states.pools.begin_batch();
    count - ran
}
