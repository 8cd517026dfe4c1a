//! Changes to the world that a system asks for, and that apply later.

use super::access::Access;
use super::param::{Context, SystemParam};
use crate::error::Error;
use crate::handle::Entity;
use crate::pool::Refused;
use crate::query::{Chunk, Query, QueryData, QueryFilter, Started};
use crate::storage::{Bundle, Component};
use crate::support::probe::Probe;
use crate::support::sealed::Sealed;
use crate::support::threads;
#[cfg(doc)]
use crate::world::World;
use crate::world::{Apply, Arg, Lane, PoolId, Queue, Replay};
use core::{fmt, marker::PhantomData};

/// The entity that a command is for: an [`Entity`], or the token that a queued spawn gives.
///
/// A token serves the later commands of the same run of the same system. The entity gets its
/// handle when the spawn applies. A token cannot be kept for another run:
///
/// ```compile_fail
/// use slotworld::{Target, prelude::*};
///
/// fn keep(mut commands: Commands, mut kept: Scratch<Option<Target<'static>>>) {
///     *kept = Some(commands.spawn(()));
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Target<'a>(Arg, PhantomData<&'a ()>);

impl From<Entity> for Target<'_> {
    #[inline]
    fn from(entity: Entity) -> Self {
        Self(Arg::Entity(entity), PhantomData)
    }
}

/// A system's parameter that queues changes to the world.
///
/// They apply at the next [`flush`](crate::Schedule::flush) or the end of the run, in the order of
/// system, row and call. A command that cannot apply is skipped and
/// [counted](crate::Schedule::skipped_commands).
///
/// ```
/// use slotworld::prelude::*;
/// struct Gun;
/// struct Bullet;
///
/// fn fire(mut guns: Query<Entity, With<Gun>>, mut commands: Commands) {
///     guns.par_for_each_with(&mut commands, |commands, gun| {
///         let bullet = commands.spawn((Bullet,));
///         commands.set_parent(bullet, gun);
///     });
/// }
///
/// let mut world = World::new();
/// let gun = world.spawn((Gun,));
/// Schedule::new().add(fire).run(&mut world)?;
/// assert_eq!(world.hierarchy().children(gun).count(), 1);
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct Commands<'a>(Destination<'a>);

enum Destination<'a> {
    System(&'a mut Queue),
    /// Inside a parallel loop.
    Lane(&'a mut Lane),
}

/// Applies commands one by one, and counts those that fail.
#[inline]
fn each(count: usize, mut apply: impl FnMut() -> Result<(), Error>) -> usize {
    (0..count).filter(|_| apply().is_err()).count()
}

#[inline]
fn payload<B: Bundle>(columns: &mut B::Columns<'_>) -> B {
    B::pop(columns).expect("a command has its components")
}

impl<'a> Commands<'a> {
    #[inline]
    fn lane(&mut self) -> &mut Lane {
        match &mut self.0 {
            Destination::System(queue) => &mut queue.lanes[0],
            Destination::Lane(lane) => lane,
        }
    }

    #[inline]
    fn push<'t>(&mut self, target: impl Into<Target<'t>>, apply: Apply) {
        self.lane().push(apply, [target.into().0], ());
    }

    /// Queues [`World::spawn`].
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Target<'a> {
        let apply: Apply = |world, Replay { payloads, args, .. }, count| {
            let mut columns = B::columns(payloads, 0);
            args.record(&world.spawn_batch((0..count).map(|_| payload::<B>(&mut columns))));
            0
        };
        self.lane().push(apply, [], bundle);
        Target(self.lane().spawned(), PhantomData)
    }

    /// Queues [`World::spawn_from`]. If the pool refuses, this command and those on its token are
    /// skipped. So they are for an unknown pool, and the run then returns an error.
    #[inline]
    pub fn spawn_from<B: Bundle>(&mut self, pool: PoolId, overrides: B) -> Target<'a> {
        let apply: Apply = |world, Replay { payloads, args, unknown_pool }, count| {
            let mut columns = B::columns(payloads, 0);
            each(count, || {
                let Arg::Pool(pool) = args.next() else { unreachable!("written just below") };
                let spawned = world.spawn_from(pool, payload::<B>(&mut columns));
                args.record(&[spawned.as_ref().map_or(Entity::DANGLING, |spawned| spawned.handle)]);
                if let Err(Refused { error: Error::UnknownPool { .. }, .. }) = spawned {
                    unknown_pool.get_or_insert(pool);
                }
                Ok(spawned.map(|_| ())?)
            })
        };
        self.lane().push(apply, [Arg::Pool(pool)], overrides);
        Target(self.lane().spawned(), PhantomData)
    }

    /// Queues [`World::despawn`].
    #[inline]
    pub fn despawn<'t>(&mut self, target: impl Into<Target<'t>>) {
        self.push(target, |world, replay, count| {
            count - world.despawn_batch((0..count).map(|_| replay.args.entity()))
        });
    }

    /// Queues [`World::insert`].
    #[inline]
    pub fn insert<'t, B: Bundle>(&mut self, target: impl Into<Target<'t>>, bundle: B) {
        let apply: Apply = |world, Replay { payloads, args, .. }, count| {
            let mut columns = B::columns(payloads, 0);
            count - world.insert_batch((0..count).map(|_| (args.entity(), payload::<B>(&mut columns))))
        };
        self.lane().push(apply, [target.into().0], bundle);
    }

    /// Queues [`World::remove`]. It does nothing to an entity that has no `T`.
    #[inline]
    pub fn remove<'t, T: Component>(&mut self, target: impl Into<Target<'t>>) {
        self.push(target, |world, Replay { args, .. }, count| {
            let gone = args.peek_entities(count).filter(|&entity| !world.contains(entity)).count();
            world.remove_batch::<T>((0..count).map(|_| args.entity()));
            gone
        });
    }

    /// Queues [`World::enable`].
    pub fn enable<'t>(&mut self, target: impl Into<Target<'t>>) {
        self.push(target, |world, replay, count| each(count, || world.enable(replay.args.entity())));
    }

    /// Queues [`World::disable`].
    pub fn disable<'t>(&mut self, target: impl Into<Target<'t>>) {
        self.push(target, |world, replay, count| each(count, || world.disable(replay.args.entity())));
    }

    /// Queues [`World::set_parent`]. It is skipped if it would make a loop.
    pub fn set_parent<'t>(&mut self, child: impl Into<Target<'t>>, parent: impl Into<Target<'t>>) {
        let apply: Apply = |world, Replay { args, .. }, count| {
            each(count, || world.set_parent(args.entity(), args.entity()))
        };
        self.lane().push(apply, [child.into().0, parent.into().0], ());
    }

    /// Queues [`World::remove_parent`].
    pub fn remove_parent<'t>(&mut self, child: impl Into<Target<'t>>) {
        self.push(child, |world, replay, count| {
            each(count, || {
                let child = replay.args.entity();
                world.remove_parent(child);
                world.place(child).map(|_| ())
            })
        });
    }

    /// Queues [`World::set_lifetime`].
    pub fn set_lifetime<'t>(&mut self, target: impl Into<Target<'t>>, ticks: u32) {
        let apply: Apply = |world, Replay { args, .. }, count| {
            each(count, || {
                let Arg::Ticks(ticks) = args.next() else { unreachable!("written just below") };
                world.set_lifetime(args.entity(), ticks)
            })
        };
        self.lane().push(apply, [Arg::Ticks(ticks), target.into().0], ());
    }

    /// Queues [`World::remove_lifetime`].
    pub fn remove_lifetime<'t>(&mut self, target: impl Into<Target<'t>>) {
        self.push(target, |world, replay, count| {
            each(count, || {
                let entity = replay.args.entity();
                world.remove_lifetime(entity);
                world.place(entity).map(|_| ())
            })
        });
    }

    /// Queues [`World::insert_resource`].
    pub fn insert_resource<T: Component>(&mut self, value: T) {
        let apply: Apply = |world, replay, count| {
            let mut columns = <(T,)>::columns(replay.payloads, 0);
            (0..count).for_each(|_| drop(world.insert_resource(payload::<(T,)>(&mut columns).0)));
            0
        };
        self.lane().push(apply, [], (value,));
    }

    /// Queues [`World::remove_resource`].
    pub fn remove_resource<T: Component>(&mut self) {
        let apply: Apply = |world, _, _| {
            world.remove_resource::<T>();
            0
        };
        self.lane().push(apply, [], ());
    }

    /// Queues [`World::send`].
    pub fn send<T: Component>(&mut self, event: T) {
        let apply: Apply = |world, replay, count| {
            let mut columns = <(T,)>::columns(replay.payloads, 0);
            (0..count).for_each(|_| world.send(payload::<(T,)>(&mut columns).0));
            0
        };
        self.lane().push(apply, [], (event,));
    }
}

impl fmt::Debug for Commands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").finish_non_exhaustive()
    }
}

impl Sealed for Commands<'_> {}

impl SystemParam for Commands<'_> {
    type State = ();
    type Item<'a> = Commands<'a>;

    fn access(access: &mut Access) {
        access.commands += 1;
    }

    #[inline]
    fn get<'a>((): &'a mut (), context: &mut Context<'a>) -> Commands<'a> {
        Commands(Destination::System(context.queue.take().expect("one `Commands` per system")))
    }
}

/// Gives each lane an even share of the chunks, in order, so that lane order is row order.
fn spread<'s, D: QueryData>(
    chunks: &mut [Chunk<'s, D>],
    lanes: &mut [Lane],
    visit: &(impl Fn(&mut Commands<'_>, D::Item<'s>) + Sync),
) {
    if lanes.len() == 1 || chunks.len() == 1 {
        let mut commands = Commands(Destination::Lane(&mut lanes[0]));
        for chunk in chunks {
            core::mem::take(chunk).for_each(|item| visit(&mut commands, item));
        }
    } else {
        let half = lanes.len() / 2;
        let (left, right) = chunks.split_at_mut((chunks.len() * half / lanes.len()).max(1));
        let (left_lanes, right_lanes) = lanes.split_at_mut(half);
        threads::join(true, || spread(left, left_lanes, visit), || spread(right, right_lanes, visit));
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// [`par_for_each`](Self::par_for_each) with commands. They apply in row order, whichever
    /// thread issued them. Inside another such loop it is serial.
    #[track_caller]
    pub fn par_for_each_with<'s>(
        &'s mut self,
        commands: &mut Commands<'_>,
        visit: impl Fn(&mut Commands<'_>, D::Item<'s>) + Sync,
    ) {
        let Destination::System(queue) = &mut commands.0 else {
            return self.for_each(|item| visit(commands, item));
        };
        queue.add_helpers();
        let (main, helpers) = queue.lanes.split_first_mut().expect("a main lane");
        let mut serial = Commands(Destination::Lane(main));
        let probe = Probe::start(self.count());
        let started =
            Started::new(self.chunks(), probe, |chunk| chunk.for_each(|item| visit(&mut serial, item)));
        if started.parallel && !helpers.is_empty() {
            started.waves(|wave| {
                spread(wave, helpers, &visit);
                helpers.iter_mut().for_each(|helper| serial.lane().include(helper));
            });
        } else {
            started.finish(|item| visit(&mut serial, item));
        }
    }
}
