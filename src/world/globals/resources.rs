//! Resources: values of which a world has at most one per type.

use crate::storage::{Component, Global};
use crate::support::unwind::Finally;
use crate::world::state::World;

pub(crate) struct Resource<T>(pub(crate) Option<T>);

impl<T> Default for Resource<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Component> Global for Resource<T> {
    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn clear(&mut self) {
        self.0 = None;
    }

    #[cfg(feature = "serde")]
    fn advice(&self) -> &'static str {
        "declare it with `resource`, `pool_resource`, `transient_resource` or `local_resource`"
    }
}

impl World {
    /// Sets the resource of this type, and returns the one that it replaces.
    pub fn insert_resource<T: Component>(&mut self, value: T) -> Option<T> {
        self.globals.make::<Resource<T>>().0.replace(value)
    }

    /// Takes the resource of this type out.
    pub fn remove_resource<T: Component>(&mut self) -> Option<T> {
        self.globals.get_mut::<Resource<T>>()?.0.take()
    }

    /// The resource of this type.
    #[inline]
    #[must_use]
    pub fn resource<T: Component>(&self) -> Option<&T> {
        self.globals.get::<Resource<T>>()?.0.as_ref()
    }

    /// The resource of this type, mutably.
    #[inline]
    #[must_use]
    pub fn resource_mut<T: Component>(&mut self) -> Option<&mut T> {
        self.globals.get_mut::<Resource<T>>()?.0.as_mut()
    }

    /// Takes a resource out while `work` runs, so that both it and the world can be changed. It
    /// goes back afterwards, also on a panic. `None` if there is no such resource.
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
        let taken = Some(self.remove_resource::<T>()?);
        let mut lent = Finally::new((self, taken), |(world, taken)| {
            world.globals.make::<Resource<T>>().0 = taken.take();
        });
        let (world, taken) = &mut *lent;
        taken.as_mut().map(|value| work(world, value))
    }
}
