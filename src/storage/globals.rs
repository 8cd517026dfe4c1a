//! Values of which a world has one per type: resources, event channels and change records.

use super::id_map::{IdMap, type_key};
use super::state::Storage;
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};
use core::any::Any;

/// How full a buffer is and has been.
#[derive(Clone, Copy, Debug, Default)]
pub struct BufferUsage {
    pub(crate) len: usize,
    pub(crate) peak: usize,
    pub(crate) capacity: usize,
    pub(crate) bytes: usize,
    pub(crate) growths: u64,
}

/// A global stays once made, so that emptying and refilling it does not allocate. An empty global and
/// a missing one are the same game state.
pub trait Global: Any + Send + Sync {
    /// The Rust name of the user's type.
    fn type_name(&self) -> &'static str;

    fn is_empty(&self) -> bool;

    fn clear(&mut self);

    /// Does the global's part of `World::tick`.
    fn tick(&mut self, _: &Storage) {}

    /// Makes room for this many slots.
    fn fit_slots(&mut self, _: usize) -> Result<(), TryReserveError> {
        Ok(())
    }

    fn shrink_to_fit(&mut self) {}

    /// The figures of an event channel.
    fn usage(&self) -> Option<BufferUsage> {
        None
    }

    fn reset_usage(&mut self) {}

    /// How to put the global's type in a schema.
    #[cfg(feature = "serde")]
    fn advice(&self) -> &'static str;
}

/// The globals by type. An entry is `None` while a running system holds it.
#[derive(Default)]
pub(crate) struct Globals {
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

    pub(crate) fn none_is_lent(&self) -> bool {
        self.list.iter().all(|(_, global)| global.is_some())
    }
}
