//! Globals: values of which a world has one per type, such as a resource or an event channel.

use super::id_map::{IdMap, type_key};
use super::state::Storage;
use crate::support::reserve::{BufferUsage, heap_bytes};
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};
use core::any::Any;

/// What a global holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Resource,
    Events,
    Changes,
}

/// A global stays once it is made, so that emptying and refilling it does not allocate. An empty
/// global and a missing one are the same game state.
pub trait Global: Any + Send + Sync {
    fn kind(&self) -> GlobalKind;

    /// The Rust name of the user's type.
    fn type_name(&self) -> &'static str;

    fn is_empty(&self) -> bool;

    /// Whether its value has been taken out by `World::resource_scope`, and will come back.
    fn is_in_scope(&self) -> bool {
        false
    }

    fn clear(&mut self);

    /// Does the global's part of `World::tick`.
    fn tick(&mut self, _: &Storage) {}

    /// Makes the room that it needs when the tables are as full as they can get without allocating.
    fn fit(&mut self, _: &Storage) -> Result<(), TryReserveError> {
        Ok(())
    }

    fn shrink_to_fit(&mut self) {}

    /// Its figures. The bytes leave out the global itself.
    fn usage(&self) -> BufferUsage;

    fn reset_usage(&mut self);
}

/// The globals by type. An entry is `None` while a running system holds it.
#[derive(Default)]
pub struct Globals {
    ids: IdMap,
    list: Vec<(u64, Option<Box<dyn Global>>)>,
}

impl Globals {
    #[inline]
    pub(crate) fn by_key(&self, key: u64) -> Option<&dyn Global> {
        self.list[self.ids.get(key)?].1.as_deref()
    }

    #[inline]
    pub(crate) fn get<C: Global>(&self) -> Option<&C> {
        (self.by_key(type_key::<C>())? as &dyn Any).downcast_ref()
    }

    #[inline]
    pub(crate) fn get_mut<C: Global>(&mut self) -> Option<&mut C> {
        (self.entry::<C>()?.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    /// The place of `C`'s box, for lending it to a system.
    #[inline]
    pub(crate) fn entry<C: Global>(&mut self) -> Option<&mut Option<Box<dyn Global>>> {
        Some(&mut self.list[self.ids.get(type_key::<C>())?].1)
    }

    /// The global, made empty if there was none.
    #[inline]
    pub(crate) fn make<C: Global + Default>(&mut self) -> &mut C {
        if self.ids.get(type_key::<C>()).is_none() {
            self.ids.set(type_key::<C>(), self.list.len());
            self.list.push((type_key::<C>(), Some(Box::new(C::default()))));
        }
        self.get_mut().expect("no system is running")
    }

    /// Each global with the key of its own type.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u64, &dyn Global)> {
        self.list.iter().filter_map(|(key, global)| Some((*key, global.as_deref()?)))
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (u64, &mut dyn Global)> {
        self.list.iter_mut().filter_map(|(key, global)| Some((*key, global.as_deref_mut()?)))
    }

    /// The size of the list of globals.
    pub(crate) fn own_bytes(&self) -> usize {
        self.ids.bytes() + heap_bytes(&self.list)
    }

    pub(crate) fn none_is_lent(&self) -> bool {
        self.list.iter().all(|(_, global)| global.is_some())
    }
}
