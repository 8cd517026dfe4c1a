//! Resources: values of which a world has at most one per type.

use crate::storage::{Component, Global, GlobalKind};
use crate::support::reserve::BufferUsage;
#[cfg(feature = "serde")]
use crate::support::stamps::{Changed, Version};
use crate::support::stamps::{EachStamps, Stamps};
use crate::support::unwind::Finally;
use crate::world::state::World;

pub(crate) struct Resource<T> {
    value: Option<T>,
    /// The value is their one row.
    pub(crate) stamps: Stamps,
    /// How many calls of `resource_scope` hold a value that will come back here.
    scopes: usize,
    /// Whether the last thing done to it was a removal, after which a scope must not bring its value back.
    is_removed: bool,
    /// Whether this was allocated after set-up.
    grew: bool,
}

impl<T> Default for Resource<T> {
    fn default() -> Self {
        Self { value: None, stamps: Stamps::new(), scopes: 0, is_removed: false, grew: false }
    }
}

impl<T> Resource<T> {
    #[inline(always)]
    pub(crate) fn value_mut(&mut self) -> &mut Option<T> {
        self.stamps.mark(0);
        &mut self.value
    }

    /// The value, with the stamps that the caller must mark before it writes.
    #[inline(always)]
    pub(crate) fn lend(&mut self) -> Option<(&mut T, &Stamps)> {
        Some((self.value.as_mut()?, &self.stamps))
    }
}

#[cfg(feature = "serde")]
impl<T> Resource<T> {
    pub(crate) fn value(&self) -> &Option<T> {
        &self.value
    }

    pub(crate) fn version(&self) -> Version<'_> {
        [self.stamps.settled(1); 2]
    }

    /// Lets `copy` make the value that of `source`, unless it is known to be.
    pub(crate) fn copy_from(&mut self, source: &Self, copy: impl FnOnce(&mut Option<T>, &Option<T>)) {
        let version = source.version();
        if Changed::new([self.stamps.tree(); 2], version, 1).next().is_some() {
            copy(self.value_mut(), &source.value);
            self.stamps.copy_from(version[0]);
        }
    }
}

impl<T: Component> Global for Resource<T> {
    fn kind(&self) -> GlobalKind {
        GlobalKind::Resource
    }

    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    fn is_empty(&self) -> bool {
        self.value.is_none()
    }

    fn is_in_scope(&self) -> bool {
        self.scopes > 0
    }

    fn clear(&mut self) {
        *self.value_mut() = None;
    }

    fn remove(&mut self) {
        self.is_removed = true;
        self.clear();
    }

    fn usage(&self) -> BufferUsage {
        BufferUsage {
            len: self.value.iter().len(),
            peak: 1,
            capacity: 1,
            bytes: self.stamps.bytes(),
            growths: self.grew.into(),
        }
    }

    fn reset_usage(&mut self) {
        self.grew = false;
    }

    fn each_stamps(&mut self, visit: EachStamps<'_>) {
        visit(&mut self.stamps, 1);
    }
}

impl World {
    /// Sets the resource of this type, and returns the one that it replaces.
    pub fn insert_resource<T: Component>(&mut self, value: T) -> Option<T> {
        let grows = self.is_playing && self.globals.get::<Resource<T>>().is_none();
        let resource = self.globals.make::<Resource<T>>();
        resource.grew |= grows;
        resource.is_removed = false;
        resource.value_mut().replace(value)
    }

    /// Takes the resource of this type out.
    pub fn remove_resource<T: Component>(&mut self) -> Option<T> {
        let resource = self.globals.get_mut::<Resource<T>>()?;
        resource.is_removed = true;
        resource.value_mut().take()
    }

    /// The resource of this type.
    #[inline]
    #[must_use]
    pub fn resource<T: Component>(&self) -> Option<&T> {
        self.globals.get::<Resource<T>>()?.value.as_ref()
    }

    /// The resource of this type, mutably.
    #[inline]
    #[must_use]
    pub fn resource_mut<T: Component>(&mut self) -> Option<&mut T> {
        self.globals.get_mut::<Resource<T>>()?.value_mut().as_mut()
    }

    /// Takes a resource out while `work` runs, so that both it and the world can be changed. It
    /// goes back afterwards, also on a panic. `None` if there is no such resource.
    ///
    /// If `work` inserts or removes a resource of this type, that stands, and the one that was taken out is dropped.
    ///
    /// The world is not whole meanwhile. If the schema saves this resource, then saves, loads, captures,
    /// restores and checksums fail with [`Error::ResourceInScope`](crate::Error::ResourceInScope).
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
        let resource = self.globals.get_mut::<Resource<T>>()?;
        let taken = Some(resource.value_mut().take()?);
        (resource.scopes, resource.is_removed) = (resource.scopes + 1, false);
        let mut lent = Finally::new((self, taken), |(world, taken)| {
            let resource = world.globals.make::<Resource<T>>();
            // `work` may have replaced the whole world with one that has no open scope.
            resource.scopes = resource.scopes.saturating_sub(1);
            if resource.value.is_none() && !resource.is_removed {
                *resource.value_mut() = taken.take();
            }
        });
        let (world, taken) = &mut *lent;
        taken.as_mut().map(|value| work(world, value))
    }
}
