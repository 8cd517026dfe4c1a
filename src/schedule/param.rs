//! The parameters that systems can take.

use super::access::Access;
use crate::paged::Stamps;
use crate::query::{LentColumns, Loan, Query, QueryData, QueryFilter, aliased};
use crate::state::{Changes, Channel, EventReader, EventWriter, Hierarchy, Resource, State};
use crate::support::sealed::Sealed;
use crate::support::tuples::for_tuples;
use crate::tables::Component;
use crate::world::{Queue, World};
use alloc::{boxed::Box, string::String};
use core::any::{Any, type_name};
use core::fmt;
use core::ops::{Deref, DerefMut};

/// Why a system cannot run.
#[derive(Debug)]
pub enum Missing {
    /// The name of a resource that the world lacks.
    Resource(&'static str),
    /// The name of a type that is not tracked.
    Tracking(&'static str),
    /// The advice for a type that a parameter cannot have meant.
    Slip(String),
}

#[cold]
#[inline(never)]
fn check_slips<D: QueryData, F: QueryFilter>(world: &World) -> Result<(), Missing> {
    Query::<D, F>::slip(world.storage.layout(), &world.states)
        .map_or(Ok(()), |advice| Err(Missing::Slip(advice)))
}

/// What a running system's parameters are made from.
pub struct Context<'a> {
    pub(crate) world: &'a World,
    pub(crate) queue: Option<&'a mut Queue<World>>,
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}

/// What a system can take: [`Query`], [`Res`], [`ResMut`], an `Option` of those two,
/// [`Commands`](crate::Commands), [`EventReader`], [`EventWriter`], [`Changes`], [`Scratch`],
/// [`Sparse`](crate::Sparse), [`SparseMut`](crate::SparseMut), [`Relations`](crate::Relations),
/// [`RelationsMut`](crate::RelationsMut),
/// [`ParamSet`](crate::ParamSet), `&`[`Hierarchy`], `&`[`World`], or a tuple of up to 12 of them.
pub trait SystemParam: Sealed {
    /// What the system keeps for this parameter, such as the columns that it has been lent.
    #[doc(hidden)]
    type State: Default + Send + 'static;

    #[doc(hidden)]
    type Item<'a>;

    #[doc(hidden)]
    fn access(_: &mut Access) {}

    /// Checks that the world has what the parameter needs, before anything is lent.
    #[doc(hidden)]
    #[inline]
    fn ready(_: &mut World) -> Result<(), Missing> {
        Ok(())
    }

    /// Moves what the parameter writes out of the world. A second call moves it back.
    #[doc(hidden)]
    #[inline]
    fn swap(_: &mut Self::State, _: &mut World, _: Loan) {}

    #[doc(hidden)]
    fn get<'a>(state: &'a mut Self::State, context: &mut Context<'a>) -> Self::Item<'a>;
}

/// A system's parameter that reads a resource. If the resource is missing, the system does not run
/// and the schedule returns an error; take an `Option` of it where that is normal.
#[derive(Debug)]
pub struct Res<'a, T>(&'a T);

/// A system's parameter that writes a resource. See [`Res`].
pub struct ResMut<'a, T>(&'a mut T, &'a Stamps);

impl<T: fmt::Debug> fmt::Debug for ResMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ResMut").field(&self.0).finish()
    }
}

/// A system's own buffer, made by `Default` and kept from run to run.
///
/// It is outside saves, checkpoints and checksums. Clear it before each use, or a rollback will
/// desync.
#[derive(Debug)]
pub struct Scratch<'a, T>(&'a mut T);

macro_rules! deref {
    ($name:ident) => {
        impl<T> Deref for $name<'_, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                self.0
            }
        }
    };
}

deref!(Res);
deref!(ResMut);
deref!(Scratch);

impl<T> DerefMut for ResMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.1.mark(0);
        self.0
    }
}

impl<T> DerefMut for Scratch<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<D: QueryData, F: QueryFilter> Sealed for Query<'_, D, F> {}
impl<T> Sealed for Res<'_, T> {}
impl<T> Sealed for ResMut<'_, T> {}
impl<T> Sealed for Scratch<'_, T> {}
impl<T> Sealed for EventReader<'_, T> {}
impl<T> Sealed for EventWriter<'_, T> {}
impl<T> Sealed for Changes<'_, T> {}

impl<D: QueryData, F: QueryFilter> SystemParam for Query<'_, D, F> {
    type State = LentColumns;
    type Item<'a> = Query<'a, D, F>;

    fn access(access: &mut Access) {
        access.aliased = access.aliased.or(aliased::<D>());
        D::borrows(&mut |borrow| access.component(borrow, <(D::Required, F)>::clauses()));
        F::borrows(&mut |borrow| access.whole(borrow, FILTER_BY_HAND));
    }

    #[inline]
    fn ready(world: &mut World) -> Result<(), Missing> {
        if Self::is_suspect(&world.states) { check_slips::<D, F>(world) } else { Ok(()) }
    }

    #[inline]
    fn swap(lent: &mut LentColumns, world: &mut World, loan: Loan) {
        lent.swap::<(Self,)>(&mut world.storage, loan);
    }

    #[inline]
    fn get<'a>(lent: &'a mut LentColumns, context: &mut Context<'a>) -> Query<'a, D, F> {
        lent.query::<(Self,), D, F>(&context.world.storage, &context.world.states)
    }
}

const ONE_RESOURCE: &str = "take one `ResMut`, which also reads";
const FILTER_BY_HAND: &str = "filter with `SparseMut::contains`, or change the set through `Commands`";
const SEND_LATER: &str = "send the events with `Commands::send`";

pub(super) type LentState = Option<Box<dyn State>>;

#[inline]
pub(super) fn swap_state<C: State>(lent: &mut LentState, world: &mut World) {
    if let Some(entry) = world.states.box_mut::<C>() {
        core::mem::swap(entry, lent);
    }
}

#[inline]
pub(super) fn lent_state<C: State>(lent: &mut LentState) -> Option<&mut C> {
    (lent.as_deref_mut()? as &mut dyn Any).downcast_mut()
}

impl<T: Component> SystemParam for Option<Res<'_, T>> {
    type State = ();
    type Item<'a> = Option<Res<'a, T>>;

    fn access(access: &mut Access) {
        access.state::<Resource<T>, T>(false, ONE_RESOURCE);
    }

    #[inline]
    fn get<'a>((): &'a mut (), context: &mut Context<'a>) -> Self::Item<'a> {
        context.world.resource().map(Res)
    }
}

impl<T: Component> SystemParam for Option<ResMut<'_, T>> {
    type State = LentState;
    type Item<'a> = Option<ResMut<'a, T>>;

    fn access(access: &mut Access) {
        access.state::<Resource<T>, T>(true, ONE_RESOURCE);
    }

    #[inline]
    fn swap(lent: &mut LentState, world: &mut World, _: Loan) {
        swap_state::<Resource<T>>(lent, world);
    }

    #[inline]
    fn get<'a>(lent: &'a mut LentState, _: &mut Context<'a>) -> Self::Item<'a> {
        lent_state::<Resource<T>>(lent)?.lend().map(|(value, stamps)| ResMut(value, stamps))
    }
}

macro_rules! required_resource {
    ($name:ident, $state:ty) => {
        impl<T: Component> SystemParam for $name<'_, T> {
            type State = $state;
            type Item<'a> = $name<'a, T>;

            fn access(access: &mut Access) {
                Option::<Self>::access(access);
            }

            #[inline]
            fn ready(world: &mut World) -> Result<(), Missing> {
                world.resource::<T>().map(|_| ()).ok_or(Missing::Resource(type_name::<T>()))
            }

            #[inline]
            fn swap(state: &mut $state, world: &mut World, loan: Loan) {
                Option::<Self>::swap(state, world, loan);
            }

            #[inline]
            fn get<'a>(state: &'a mut $state, context: &mut Context<'a>) -> Self::Item<'a> {
                Option::<Self>::get(state, context).expect("`ready` found it")
            }
        }
    };
}

required_resource!(Res, ());
required_resource!(ResMut, LentState);

impl<T: Default + Send + 'static> SystemParam for Scratch<'_, T> {
    type State = T;
    type Item<'a> = Scratch<'a, T>;

    #[inline]
    fn get<'a>(state: &'a mut T, _: &mut Context<'a>) -> Scratch<'a, T> {
        Scratch(state)
    }
}

impl<T: Component> SystemParam for EventReader<'_, T> {
    type State = ();
    type Item<'a> = EventReader<'a, T>;

    fn access(access: &mut Access) {
        access.state::<Channel<T>, T>(false, SEND_LATER);
    }

    #[inline]
    fn ready(world: &mut World) -> Result<(), Missing> {
        world.states.unreported::<T>().map_or(Ok(()), |advice| Err(Missing::Slip(advice)))
    }

    #[inline]
    fn get<'a>((): &'a mut (), context: &mut Context<'a>) -> Self::Item<'a> {
        context.world.events()
    }
}

impl<T: Component> SystemParam for EventWriter<'_, T> {
    type State = LentState;
    type Item<'a> = EventWriter<'a, T>;

    fn access(access: &mut Access) {
        access.state::<Channel<T>, T>(true, SEND_LATER);
    }

    #[inline]
    fn ready(world: &mut World) -> Result<(), Missing> {
        world.states.make::<Channel<T>>();
        Ok(())
    }

    #[inline]
    fn swap(lent: &mut LentState, world: &mut World, _: Loan) {
        swap_state::<Channel<T>>(lent, world);
    }

    #[inline]
    fn get<'a>(lent: &'a mut LentState, _: &mut Context<'a>) -> Self::Item<'a> {
        EventWriter(lent_state(lent).expect("`ready` made it"))
    }
}

impl<T: Component> SystemParam for Changes<'_, T> {
    type State = ();
    type Item<'a> = Changes<'a, T>;

    #[inline]
    fn ready(world: &mut World) -> Result<(), Missing> {
        Query::<&T>::ready(world)?;
        world.changes::<T>().map(|_| ()).ok_or(Missing::Tracking(type_name::<T>()))
    }

    #[inline]
    fn get<'a>((): &'a mut (), context: &mut Context<'a>) -> Self::Item<'a> {
        context.world.changes().expect("`ready` found it")
    }
}

impl SystemParam for &Hierarchy {
    type State = ();
    type Item<'a> = &'a Hierarchy;

    #[inline]
    fn get<'a>((): &'a mut (), context: &mut Context<'a>) -> &'a Hierarchy {
        context.world.hierarchy()
    }
}

impl SystemParam for &World {
    type State = ();
    type Item<'a> = &'a World;

    fn access(access: &mut Access) {
        (access.reads_world, access.may_save) = (true, true);
    }

    #[inline]
    fn get<'a>((): &'a mut (), context: &mut Context<'a>) -> &'a World {
        context.world
    }
}

macro_rules! params {
    ($($T:ident $i:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($T: SystemParam),*> SystemParam for ($($T,)*) {
            type State = ($($T::State,)*);
            type Item<'a> = ($($T::Item<'a>,)*);

            fn access(access: &mut Access) {
                $($T::access(access);)*
            }

            #[inline]
            fn ready(world: &mut World) -> Result<(), Missing> {
                $($T::ready(world)?;)*
                Ok(())
            }

            #[inline(always)]
            fn swap(state: &mut Self::State, world: &mut World, loan: Loan) {
                $($T::swap(&mut state.$i, world, loan);)*
            }

            #[inline]
            fn get<'a>(state: &'a mut Self::State, context: &mut Context<'a>) -> Self::Item<'a> {
                ($($T::get(&mut state.$i, context),)*)
            }
        }
    };
}

params!();
for_tuples!(params);
