//! Resources: values of which a world has at most one per type.

use super::World;
use crate::storage::{Cell, Component};

pub(crate) struct Resource<T>(pub(crate) Option<T>);

impl<T> Default for Resource<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Component> Cell for Resource<T> {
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
        "declare it with `resource`, `pool`, `transient_resource` or `local_resource`"
    }
}

impl World {
    /// Sets the resource of this type, and returns the one that it replaces.
    pub fn insert_resource<T: Component>(&mut self, value: T) -> Option<T> {
        self.cells.make::<Resource<T>>().0.replace(value)
    }

    /// Takes the resource of this type out.
    pub fn remove_resource<T: Component>(&mut self) -> Option<T> {
        self.cells.get_mut::<Resource<T>>()?.0.take()
    }

    /// The resource of this type.
    #[inline]
    #[must_use]
    pub fn resource<T: Component>(&self) -> Option<&T> {
        self.cells.get::<Resource<T>>()?.0.as_ref()
    }

    /// The resource of this type, mutably.
    #[inline]
    #[must_use]
    pub fn resource_mut<T: Component>(&mut self) -> Option<&mut T> {
        self.cells.get_mut::<Resource<T>>()?.0.as_mut()
    }
}
