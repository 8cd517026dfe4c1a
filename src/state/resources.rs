//! Resources: values of which a world has at most one per type.

#[cfg(feature = "serde")]
mod paged;
#[cfg(feature = "serde")]
pub(super) mod saved;

use super::kind::{MemoryKind, State};
use crate::paged::{EachStamps, PageSize, Stamps};
use crate::support::reserve::BufferUsage;
use crate::tables::Component;

pub(crate) struct Resource<T> {
    value: Option<T>,
    /// The value is their one row.
    stamps: Stamps,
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
    #[inline]
    fn value_mut(&mut self) -> &mut Option<T> {
        self.stamps.mark(0);
        &mut self.value
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        self.value.as_ref()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> Option<&mut T> {
        self.value_mut().as_mut()
    }

    /// Sets the value, and gives the old one. `grew` says whether the resource has just been allocated, after set-up.
    pub(crate) fn insert(&mut self, value: T, grew: bool) -> Option<T> {
        self.grew |= grew;
        self.is_removed = false;
        self.value_mut().replace(value)
    }

    /// Removes the value, even one that is in a scope.
    pub(crate) fn take(&mut self) -> Option<T> {
        self.is_removed = true;
        self.value_mut().take()
    }

    /// Takes the value out until `leave_scope`.
    pub(crate) fn enter_scope(&mut self) -> Option<T> {
        let taken = self.value_mut().take()?;
        (self.scopes, self.is_removed) = (self.scopes + 1, false);
        Some(taken)
    }

    /// Takes the value back, unless the game has inserted or removed one meanwhile.
    pub(crate) fn leave_scope(&mut self, taken: &mut Option<T>) {
        // The game may have replaced the whole world with one that has no open scope.
        self.scopes = self.scopes.saturating_sub(1);
        if self.value.is_none() && !self.is_removed {
            *self.value_mut() = taken.take();
        }
    }

    /// The value, with the stamps that the caller must mark before it writes.
    #[inline]
    pub(crate) fn lend(&mut self) -> Option<(&mut T, &Stamps)> {
        Some((self.value.as_mut()?, &self.stamps))
    }
}

impl<T: Component> State for Resource<T> {
    fn memory_kind(&self) -> MemoryKind {
        MemoryKind::Resource
    }

    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    #[cfg(feature = "serde")]
    fn advice(&self) -> &'static str {
        "declare it with `resource`, `pool_resource`, `transient_resource` or `local_resource`"
    }

    fn is_empty(&self) -> bool {
        self.value.is_none()
    }

    fn is_in_scope(&self) -> bool {
        self.scopes > 0
    }

    fn clear(&mut self) {
        self.take();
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
        visit(&mut self.stamps, 1, PageSize::ONE_ROW);
    }
}
