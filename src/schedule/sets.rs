//! Sparse components and relations in systems: their parameters and their commands.

use super::access::Access;
use super::commands::{Commands, Target, each, payload};
use super::param::{Context, LentState, Missing, SystemParam, lent_state};
use crate::query::{Loan, Query};
use crate::state::{
    Added, Channel, EdgeSet, MaybeSparse, Relations, RelationsMut, Removed, Sinks, Sparse, SparseMut,
    SparseSet, State,
};
use crate::support::sealed::Sealed;
use crate::tables::Component;
use crate::world::{Apply, Replay, World};

/// Makes a set's two views parameters. `$advice` is the way out for a system that takes both.
macro_rules! set_params {
    ($set:ident, $reader:ident, $read:ident, $writer:ident, $ready_to_read:expr, $advice:literal) => {
        impl<T> Sealed for $reader<'_, T> {}
        impl<T> Sealed for $writer<'_, T> {}

        impl<T: Component> SystemParam for $reader<'_, T> {
            type State = ();
            type Item<'a> = $reader<'a, T>;

            fn access(access: &mut Access) {
                access.state::<$set<T>, T>(false, $advice);
            }

            #[inline]
            fn ready(world: &mut World) -> Result<(), Missing> {
                $ready_to_read(world)
            }

            #[inline]
            fn get<'a>((): &'a mut (), context: &mut Context<'a>) -> Self::Item<'a> {
                context.world.$read()
            }
        }

        impl<T: Component> SystemParam for $writer<'_, T> {
            /// The set, and the stages for its lifecycle events.
            type State = (LentState, [LentState; 2]);
            type Item<'a> = $writer<'a, T>;

            fn access(access: &mut Access) {
                access.state::<$set<T>, T>(true, $advice);
                access.sends_afterwards::<Channel<Added<T>>, Added<T>>();
                access.sends_afterwards::<Channel<Removed<T>>, Removed<T>>();
            }

            #[inline]
            fn ready(world: &mut World) -> Result<(), Missing> {
                world.states.set_mut::<$set<T>>(&world.storage);
                Ok(())
            }

            #[inline]
            fn swap((lent, stages): &mut Self::State, world: &mut World, _: Loan) {
                world.states.swap_set::<$set<T>>(lent);
                world.states.swap_stages::<$set<T>>(stages);
            }

            #[inline]
            fn get<'a>(
                (lent, [added, removed]): &'a mut Self::State,
                context: &mut Context<'a>,
            ) -> Self::Item<'a> {
                let World { states, storage, .. } = context.world;
                let marker = states.marker(<$set<T> as State>::key(), storage);
                let (set, marker) = lent_state(lent).zip(marker).expect("`ready` made it");
                let stages = added.as_deref_mut().zip(removed.as_deref_mut());
                $writer { set, marker, sinks: stages.map(|stages| Sinks::new(stages.into())) }
            }
        }
    };
}

set_params!(
    SparseSet,
    Sparse,
    sparse,
    SparseMut,
    Query::<MaybeSparse<T>>::ready,
    "take one `SparseMut`, which also reads"
);
set_params!(
    EdgeSet,
    Relations,
    relations,
    RelationsMut,
    <()>::ready,
    "take one `RelationsMut`, and read through its `as_read_only`"
);

impl Commands<'_> {
    /// Queues [`SparseMut::insert`].
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// struct Wet;
    /// struct Burning;
    ///
    /// fn douse(wet: Sparse<Wet>, mut commands: Commands) {
    ///     wet.iter().for_each(|(unit, _)| commands.remove_sparse::<Burning>(unit));
    ///     let torch = commands.spawn(());
    ///     commands.insert_sparse(torch, Burning);
    /// }
    ///
    /// let mut world = World::new();
    /// Schedule::new().add(douse).run(&mut world)?;
    /// assert_eq!(world.sparse::<Burning>().len(), 1);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[inline]
    pub fn insert_sparse<'t, T: Component>(&mut self, target: impl Into<Target<'t>>, value: T) {
        let apply: Apply<World> = |world, Replay { payloads, args, .. }, count| {
            let (mut set, mut values) = (world.sparse_mut::<T>(), payloads.columns::<(T,)>());
            each(count, || set.insert(args.entity(), payload::<(T,)>(&mut values).0))
        };
        self.push(apply, [target.into().0], (value,));
    }

    /// Queues [`SparseMut::remove`]. It does nothing to an entity that has no sparse `T`. Where that call
    /// would panic, the flush does.
    #[inline]
    pub fn remove_sparse<'t, T: Component>(&mut self, target: impl Into<Target<'t>>) {
        self.push_for(target, |world, Replay { args, .. }, count| {
            each(count, || {
                let entity = args.entity();
                let has_set = world.states.get::<SparseSet<T>>().is_some();
                if !has_set || world.sparse_mut::<T>().remove(entity).is_none() {
                    SparseSet::<T>::asked().expect_no_slip(world.storage.layout(), &world.states);
                }
                world.place(entity).map(|_| ())
            })
        });
    }

    /// Queues [`World::relate`].
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// struct Smith;
    /// struct MadeBy;
    ///
    /// fn forge(smiths: Query<Entity, With<Smith>>, mut commands: Commands) {
    ///     for smith in smiths {
    ///         let sword = commands.spawn(());
    ///         commands.relate(sword, MadeBy, smith);
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// let smith = world.spawn((Smith,));
    /// Schedule::new().add(forge).run(&mut world)?;
    /// assert_eq!(world.relations::<MadeBy>().sources(smith).count(), 1);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[inline]
    pub fn relate<'t, T: Component>(
        &mut self,
        source: impl Into<Target<'t>>,
        value: T,
        target: impl Into<Target<'t>>,
    ) {
        let apply: Apply<World> = |world, Replay { payloads, args, .. }, count| {
            let (mut edges, mut values) = (world.relations_mut::<T>(), payloads.columns::<(T,)>());
            each(count, || edges.relate(args.entity(), payload::<(T,)>(&mut values).0, args.entity()))
        };
        self.push(apply, [source.into().0, target.into().0], (value,));
    }

    /// Queues [`World::unrelate`]. It does nothing to two entities that have no such edge.
    #[inline]
    pub fn unrelate<'t, T: Component>(
        &mut self,
        source: impl Into<Target<'t>>,
        target: impl Into<Target<'t>>,
    ) {
        let apply: Apply<World> = |world, Replay { args, .. }, count| {
            each(count, || {
                let (source, target) = (args.entity(), args.entity());
                world.unrelate::<T>(source, target);
                world.place(source).and(world.place(target)).map(|_| ())
            })
        };
        self.push(apply, [source.into().0, target.into().0], ());
    }
}
