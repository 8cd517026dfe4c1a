//! Changes to the world that a system asks for, and that apply later.

use super::access::Access;
use super::param::{Context, SystemParam};
use crate::error::Error;
use crate::handle::{Entity, PoolId};
use crate::pool::Refused;
use crate::support::sealed::Sealed;
use crate::tables::{Bundle, Component};
#[cfg(feature = "parallel")]
use crate::world::PieceCommands;
use crate::world::{Apply, Arg, CommandBuffer, Queue, Replay, World};
#[cfg(feature = "serde")]
use crate::{state::Prefab, tables::Joined};
use core::{fmt, marker::PhantomData};

/// The entity that a command is for: an [`Entity`], or the token that a queued spawn gives.
///
/// A token serves the later commands of the same run of the same system. The entity gets its
/// handle when the spawn applies, so a token cannot go into a component. [`Commands::queue_with`] gives
/// that handle to a closure, which can store it. A token cannot be kept for another run:
///
/// ```compile_fail
/// use slotworld::{Target, prelude::*};
///
/// fn keep(mut commands: Commands, mut kept: Scratch<Option<Target<'static>>>) {
///     *kept = Some(commands.spawn(()));
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Target<'a>(pub(crate) Arg, PhantomData<&'a ()>);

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
/// [counted](crate::Schedule::skipped_commands). So are the commands that are still queued when a later
/// system or a [queued closure](Self::queue) loads or restores the world, since their handles belong to
/// the old state.
///
/// A helper function takes `&mut Commands<'a>`, and can then return a [`Target<'a>`](Target).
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
pub struct Commands<'a>(pub(super) Destination<'a>);

/// Where commands go.
pub(super) enum Destination<'a> {
    System(&'a mut Queue<World>),
    /// The system's buffer, from the part of a parallel loop that runs on the system's own thread.
    #[cfg(feature = "parallel")]
    Serial(&'a mut CommandBuffer<World>),
    #[cfg(feature = "parallel")]
    Piece(PieceCommands<'a, World>),
}

/// Applies commands one by one, and counts those that fail.
#[inline]
pub(super) fn each(count: usize, mut apply: impl FnMut() -> Result<(), Error>) -> usize {
    (0..count).filter(|_| apply().is_err()).count()
}

#[inline]
pub(super) fn payload<B: Bundle>(columns: &mut B::Columns<'_>) -> B {
    B::pop(columns).expect("a command has its components")
}

/// Applies commands that carry one value each and cannot fail.
#[inline]
fn each_value<T: Component>(replay: &mut Replay<'_>, count: usize, mut apply: impl FnMut(T)) -> usize {
    let mut columns = replay.payloads.columns::<(T,)>();
    (0..count).for_each(|_| apply(payload::<(T,)>(&mut columns).0));
    0
}

impl<'a> Commands<'a> {
    /// Adds a command, which spawns one entity or none. Returns the token for that entity.
    #[inline]
    fn add<B: Bundle, const N: usize>(
        &mut self,
        apply: Apply<World>,
        args: [Arg; N],
        payload: B,
        spawns: bool,
    ) -> Arg {
        let buffer: &mut CommandBuffer<World> = match &mut self.0 {
            Destination::System(queue) => &mut queue.buffer,
            #[cfg(feature = "parallel")]
            Destination::Serial(buffer) => buffer,
            #[cfg(feature = "parallel")]
            Destination::Piece(piece) => return piece.push(apply, args, payload, spawns),
        };
        buffer.push(apply, args, payload, spawns)
    }

    #[inline]
    pub(super) fn push<B: Bundle, const N: usize>(
        &mut self,
        apply: Apply<World>,
        args: [Arg; N],
        payload: B,
    ) {
        self.add(apply, args, payload, false);
    }

    #[inline]
    pub(super) fn push_for<'t>(&mut self, target: impl Into<Target<'t>>, apply: Apply<World>) {
        self.push(apply, [target.into().0], ());
    }

    /// Queues [`World::spawn`].
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Target<'a> {
        let apply: Apply<World> = |world, Replay { payloads, args, .. }, count| {
            let mut columns = payloads.columns::<B>();
            args.record(&world.spawn_batch((0..count).map(|_| payload::<B>(&mut columns))));
            0
        };
        Target(self.add(apply, [], bundle, true), PhantomData)
    }

    /// Queues [`World::spawn_from`]. If the pool refuses, this command and those on its token are
    /// skipped. So they are for an unknown pool, and the run then returns an error.
    #[inline]
    pub fn spawn_from<B: Bundle>(&mut self, pool: PoolId, overrides: B) -> Target<'a> {
        let apply: Apply<World> = |world, Replay { payloads, args, unknown_pool, .. }, count| {
            let mut columns = payloads.columns::<B>();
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
        Target(self.add(apply, [Arg::Pool(pool)], overrides, true), PhantomData)
    }

    /// Queues [`World::spawn_prefab`], and gives the token of the root. To reserve for it, name `Prefab` among the
    /// system's [components](crate::IntoSystem::reserve_commands), as in `reserve_commands::<(Prefab, Pos)>(20)`.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn spawn_prefab<B: Bundle>(&mut self, prefab: &Prefab, overrides: B) -> Target<'a> {
        let apply: Apply<World> = |world, Replay { payloads, args, .. }, count| {
            let mut columns = payloads.columns::<Joined<(Prefab,), B>>();
            each(count, || {
                let Joined((prefab,), overrides) = payload::<Joined<(Prefab,), B>>(&mut columns);
                let root = world.spawn_prefab(&prefab, overrides);
                args.record(&[*root.as_ref().unwrap_or(&Entity::DANGLING)]);
                root.map(drop)
            })
        };
        Target(self.add(apply, [], Joined((prefab.clone(),), overrides), true), PhantomData)
    }

    /// Queues a spawn of the last child of `parent`. If the parent is gone by then, nothing is spawned:
    /// this command and those on its token are skipped.
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// struct Flame;
    ///
    /// let mut world = World::new();
    /// let (ship, wreck) = (world.spawn(()), world.spawn(()));
    /// let mut schedule = Schedule::new();
    /// schedule.add(move |mut commands: Commands| {
    ///     commands.despawn(wreck);
    ///     commands.spawn_child(ship, (Flame,));
    ///     commands.spawn_child(wreck, (Flame,));
    /// });
    /// schedule.run(&mut world)?;
    /// let flame = world.query::<Entity>().filtered::<With<Flame>>().single()?;
    /// assert_eq!((world.hierarchy().parent(flame), schedule.skipped_commands()), (Some(ship), 1));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[inline]
    pub fn spawn_child<'t, B: Bundle>(&mut self, parent: impl Into<Target<'t>>, bundle: B) -> Target<'a> {
        let apply: Apply<World> = |world, Replay { payloads, args, .. }, count| {
            let mut columns = payloads.columns::<B>();
            each(count, || {
                let (parent, bundle) = (args.entity(), payload::<B>(&mut columns));
                let child = world.place(parent).map(|_| world.spawn(bundle));
                args.record(&[*child.as_ref().unwrap_or(&Entity::DANGLING)]);
                world.set_parent(child?, parent)
            })
        };
        Target(self.add(apply, [parent.into().0], bundle, true), PhantomData)
    }

    /// Queues [`World::despawn`].
    #[inline]
    pub fn despawn<'t>(&mut self, target: impl Into<Target<'t>>) {
        self.push_for(target, |world, replay, count| {
            count - world.despawn_batch((0..count).map(|_| replay.args.entity()))
        });
    }

    /// Queues [`World::insert`].
    #[inline]
    pub fn insert<'t, B: Bundle>(&mut self, target: impl Into<Target<'t>>, bundle: B) {
        let apply: Apply<World> = |world, Replay { payloads, args, .. }, count| {
            let mut columns = payloads.columns::<B>();
            world.states.pools.touch(args.peek_entities(count));
            count - world.insert_batch((0..count).map(|_| (args.entity(), payload::<B>(&mut columns))))
        };
        self.push(apply, [target.into().0], bundle);
    }

    /// Queues [`World::remove`]. It does nothing to an entity that has no `T`. Where that call
    /// would panic, the flush does.
    #[inline]
    pub fn remove<'t, T: Component>(&mut self, target: impl Into<Target<'t>>) {
        self.push_for(target, |world, Replay { args, .. }, count| {
            let gone = args.peek_entities(count).filter(|&entity| !world.contains(entity)).count();
            world.states.pools.touch(args.peek_entities(count));
            world.remove_batch::<T>((0..count).map(|_| args.entity()));
            gone
        });
    }

    /// Queues [`World::enable`].
    pub fn enable<'t>(&mut self, target: impl Into<Target<'t>>) {
        self.push_for(target, |world, replay, count| each(count, || world.enable(replay.args.entity())));
    }

    /// Queues [`World::disable`].
    pub fn disable<'t>(&mut self, target: impl Into<Target<'t>>) {
        self.push_for(target, |world, replay, count| each(count, || world.disable(replay.args.entity())));
    }

    /// Queues [`World::set_parent`]. It is skipped if it would make a loop.
    pub fn set_parent<'t>(&mut self, child: impl Into<Target<'t>>, parent: impl Into<Target<'t>>) {
        let apply: Apply<World> = |world, Replay { args, .. }, count| {
            each(count, || world.set_parent(args.entity(), args.entity()))
        };
        self.push(apply, [child.into().0, parent.into().0], ());
    }

    /// Queues [`World::remove_parent`].
    pub fn remove_parent<'t>(&mut self, child: impl Into<Target<'t>>) {
        self.push_for(child, |world, replay, count| {
            each(count, || {
                let child = replay.args.entity();
                world.remove_parent(child);
                world.place(child).map(|_| ())
            })
        });
    }

    /// Queues [`World::set_lifetime`].
    pub fn set_lifetime<'t>(&mut self, target: impl Into<Target<'t>>, ticks: u32) {
        let apply: Apply<World> = |world, Replay { args, .. }, count| {
            each(count, || {
                let Arg::Ticks(ticks) = args.next() else { unreachable!("written just below") };
                world.set_lifetime(args.entity(), ticks)
            })
        };
        self.push(apply, [Arg::Ticks(ticks), target.into().0], ());
    }

    /// Queues [`World::remove_lifetime`].
    pub fn remove_lifetime<'t>(&mut self, target: impl Into<Target<'t>>) {
        self.push_for(target, |world, replay, count| {
            each(count, || {
                let entity = replay.args.entity();
                world.remove_lifetime(entity);
                world.place(entity).map(|_| ())
            })
        });
    }

    /// Queues [`World::insert_resource`].
    pub fn insert_resource<T: Component>(&mut self, value: T) {
        let apply: Apply<World> =
            |world, replay, count| each_value(replay, count, |value: T| drop(world.insert_resource(value)));
        self.push(apply, [], (value,));
    }

    /// Queues [`World::remove_resource`].
    pub fn remove_resource<T: Component>(&mut self) {
        let apply: Apply<World> = |world, _, _| {
            world.remove_resource::<T>();
            0
        };
        self.push(apply, [], ());
    }

    /// Queues [`World::send`].
    pub fn send<T: Component>(&mut self, event: T) {
        let apply: Apply<World> =
            |world, replay, count| each_value(replay, count, |event: T| world.send(event));
        self.push(apply, [], (event,));
    }
}

impl fmt::Debug for Commands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").finish_non_exhaustive()
    }
}

#[cfg(feature = "serde")]
impl<'a> Commands<'a> {
    /// Queues a spawn whose function finds all that it needs among the closures.
    pub(crate) fn push_spawn(&mut self, apply: Apply<World>) -> Target<'a> {
        Target(self.add(apply, [], (), true), PhantomData)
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
            world.states.pools.touch(args.peek_entities(count));
            each(count, || {
                let entity = args.entity();
                world.remove_bundle::<B>(entity);
                world.place(entity).map(|_| ())
            })
        });
    }
}
