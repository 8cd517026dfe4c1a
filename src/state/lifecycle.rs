//! Lifecycle events: the [`Added`] and [`Removed`] of the types that report them.
//!
//! They are in two ordinary channels for each type. A world does not know the types of a despawn, so whoever adds or
//! removes a value hands it over as a `dyn Any`, and the channel makes its own event of that.

#[cfg(feature = "serde")]
pub(super) mod saved;

use super::events::{Channel, Reporting};
use super::kind::{Ends, State};
use super::registry::States;
use super::relations::edges::EdgeSet;
use super::reports::Report;
use super::sparse::set::SparseSet;
use crate::handle::Entity;
use crate::support::name::Short;
use crate::tables::{Component, type_key};
use alloc::{format, string::String};
use core::any::{Any, type_name};
use core::{fmt, marker::PhantomData};

/// The event that an entity has gained a `T`. See [`World::report_lifecycle`](crate::World::report_lifecycle).
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(bound = ""))]
pub struct Added<T> {
    /// The entity, or the source of the edge. It may have lost the `T` again, or be gone.
    pub entity: Entity,
    /// The target, if the `T` is the value of an edge.
    pub target: Option<Entity>,
    #[cfg_attr(feature = "serde", serde(skip))]
    value: PhantomData<fn() -> T>,
}

impl<T> Clone for Added<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Added<T> {}

impl<T> PartialEq for Added<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.entity, self.target) == (other.entity, other.target)
    }
}

impl<T> Eq for Added<T> {}

impl<T> fmt::Debug for Added<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Added").field("entity", &self.entity).field("target", &self.target).finish()
    }
}

/// The event that an entity has lost its `T`. See [`World::report_lifecycle`](crate::World::report_lifecycle).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Removed<T> {
    /// The entity, or the source of the edge. After a despawn it is not alive.
    pub entity: Entity,
    /// The target, if the `T` was the value of an edge.
    pub target: Option<Entity>,
    /// A clone of the value as it was last.
    pub value: T,
}

/// `Added<T>` or `Removed<T>`.
#[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only snapshots take an event apart"))]
trait Event: Component + Clone {
    /// The type that reports it.
    type Of: Component + Clone;
    /// What it holds of the game's.
    type Value: Component;

    fn new(ends: Ends, value: Self::Value) -> Self;
    fn ends(&self) -> Ends;
    fn value(&self) -> &Self::Value;

    /// The event for a value of the type that reports it.
    fn of(ends: Ends, value: &dyn Any) -> Self;

    fn reporting() -> Reporting<Self> {
        Reporting {
            make: Self::of,
            stages: [None, None],
            #[cfg(feature = "serde")]
            saved: saved::Events::<Self>::TYPED,
        }
    }
}

impl<T: Component + Clone> Event for Added<T> {
    type Of = T;
    type Value = ();

    fn new((entity, target): Ends, (): ()) -> Self {
        Self { entity, target, value: PhantomData }
    }

    fn ends(&self) -> Ends {
        (self.entity, self.target)
    }

    fn value(&self) -> &() {
        &()
    }

    fn of(ends: Ends, _: &dyn Any) -> Self {
        Self::new(ends, ())
    }
}

impl<T: Component + Clone> Event for Removed<T> {
    type Of = T;
    type Value = T;

    fn new((entity, target): Ends, value: T) -> Self {
        Self { entity, target, value }
    }

    fn ends(&self) -> Ends {
        (self.entity, self.target)
    }

    fn value(&self) -> &T {
        &self.value
    }

    fn of(ends: Ends, value: &dyn Any) -> Self {
        Self::new(
            ends,
            value.downcast_ref::<T>().expect("a channel is given the type that it reports").clone(),
        )
    }
}

/// The keys of the channels of `T`'s two events.
#[inline]
pub(crate) fn lifecycle_keys<T: Component>() -> [u64; 2] {
    [Channel::<Added<T>>::key(), Channel::<Removed<T>>::key()]
}

impl States {
    /// The advice for a reader of `E`, if that is a lifecycle event which the world does not send.
    #[inline]
    pub(crate) fn unreported<E: Component>(&self) -> Option<String> {
        let is = |like: &str| type_name::<E>().starts_with(&like[..like.len() - "()>".len()]);
        let is_lifecycle = is(type_name::<Added<()>>()) || is(type_name::<Removed<()>>());
        (is_lifecycle && self.get::<Channel<E>>().is_none_or(|it| it.reporting.is_none())).then(|| {
            let name = Short(type_name::<E>());
            format!("no `{name}` is ever sent; call `World::report_lifecycle` for its type in set-up")
        })
    }

    /// Makes `T` report, unless it does.
    pub(crate) fn report_lifecycle<T: Component + Clone>(&mut self) {
        self.make::<Channel<Added<T>>>().start_reporting(Added::reporting);
        self.make::<Channel<Removed<T>>>().start_reporting(Removed::reporting);
        self.reports.add(Report {
            key: type_key::<T>(),
            sets: [SparseSet::<T>::key(), EdgeSet::<T>::key()],
            channels: lifecycle_keys::<T>(),
        });
    }
}
