//! Data that an engine keeps per entity, outside the world.

use super::typed::Entity;
use alloc::{vec, vec::Vec};
use core::ops::{Index, IndexMut, Range};
use core::{fmt, iter::FusedIterator, slice};

/// Holds a value per entity outside the world and its snapshots: GL handles, physics bodies, or
/// anything that is not `Send`.
///
/// The table has one entry per slot and takes generations in any order, so it keeps working when
/// a rollback revives an older entity. It does not watch the world: let an
/// [`Observer`](crate::Observer) say when to insert and remove.
///
/// ```
/// use slotworld::prelude::*;
/// use std::rc::Rc;
///
/// let mut world = World::new();
/// let ship = world.spawn(());
/// let mut textures = SideTable::new();
/// textures.insert(ship, Rc::new("ship.png"));
/// assert_eq!(**textures.get(ship).unwrap(), "ship.png");
/// ```
#[derive(Clone)]
pub struct SideTable<T> {
    entries: Vec<Option<(Entity, T)>>,
    len: usize,
}

impl<T> SideTable<T> {
    /// An empty table.
    #[must_use]
    pub const fn new() -> Self {
        Self { entries: Vec::new(), len: 0 }
    }

    /// An empty table that will not allocate for a world that never holds more than `entities`.
    #[must_use]
    pub fn with_capacity(entities: usize) -> Self {
        Self { entries: Vec::with_capacity(entities.saturating_add(1)), len: 0 }
    }

    /// The number of values.
    #[must_use]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no values.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Stores a value, and returns the entry that it displaces so that you can release it. That
    /// entry is this entity's, or that of an earlier or later entity in the same slot.
    ///
    /// Memory grows to the entity's index, so pass only handles that a world has issued.
    ///
    /// # Panics
    ///
    /// If `entity` is [`Entity::DANGLING`].
    pub fn insert(&mut self, entity: Entity, value: T) -> Option<(Entity, T)> {
        assert!(entity != Entity::DANGLING, "`Entity::DANGLING` cannot have a value");
        let index = entity.0.index() as usize;
        if index >= self.entries.len() {
            self.entries.resize_with(index + 1, || None);
        }
        let displaced = self.entries[index].replace((entity, value));
        self.len += usize::from(displaced.is_none());
        displaced
    }

    /// Whether this entity has a value.
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        self.get(entity).is_some()
    }

    /// This entity's value.
    #[must_use]
    pub fn get(&self, entity: Entity) -> Option<&T> {
        let (owner, value) = self.entries.get(entity.0.index() as usize)?.as_ref()?;
        (*owner == entity).then_some(value)
    }

    /// This entity's value, mutably.
    #[must_use]
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        let (owner, value) = self.entries.get_mut(entity.0.index() as usize)?.as_mut()?;
        (*owner == entity).then_some(value)
    }

    /// Takes this entity's value out.
    pub fn remove(&mut self, entity: Entity) -> Option<T> {
        let entry = self.entries.get_mut(entity.0.index() as usize)?;
        let (_, value) = entry.take_if(|(owner, _)| *owner == entity)?;
        self.len -= 1;
        Some(value)
    }

    /// Keeps the values for which `keep` returns `true`.
    pub fn retain(&mut self, keep: impl FnMut(Entity, &mut T) -> bool) {
        self.retain_in(0..self.slots(), keep);
    }

    /// How many slots it has entries for.
    pub(crate) fn slots(&self) -> usize {
        self.entries.len().saturating_sub(1)
    }

    /// Does what `retain` does, for the slots at these positions of the entity table.
    pub(crate) fn retain_in(
        &mut self,
        positions: Range<usize>,
        mut keep: impl FnMut(Entity, &mut T) -> bool,
    ) {
        for entry in self.entries.iter_mut().skip(1 + positions.start).take(positions.len()) {
            if let Some(_removed) = entry.take_if(|(entity, value)| !keep(*entity, value)) {
                self.len -= 1;
            }
        }
    }

    /// Removes every value and keeps the memory.
    pub fn clear(&mut self) {
        self.len = 0;
        self.entries.clear();
    }

    /// The entities and their values, in slot order.
    pub fn iter(&self) -> SideTableIter<'_, T> {
        SideTableIter { entries: self.entries.iter(), left: self.len }
    }

    /// The entities and their values, mutably, in slot order.
    pub fn iter_mut(&mut self) -> SideTableIterMut<'_, T> {
        SideTableIterMut { entries: self.entries.iter_mut(), left: self.len }
    }
}

/// Gives up the values, in slot order, so that you can release them.
///
/// ```
/// # use slotworld::prelude::*;
/// let ship = World::new().spawn(());
/// let textures: SideTable<String> = [(ship, "ship.png".into())].into_iter().collect();
/// for (entity, texture) in textures {
///     assert_eq!((entity, texture), (ship, String::from("ship.png")));
/// }
/// ```
impl<T> IntoIterator for SideTable<T> {
    type Item = (Entity, T);
    type IntoIter = SideTableIntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        SideTableIntoIter { entries: self.entries.into_iter(), left: self.len }
    }
}

impl<'a, T> IntoIterator for &'a SideTable<T> {
    type Item = (Entity, &'a T);
    type IntoIter = SideTableIter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut SideTable<T> {
    type Item = (Entity, &'a mut T);
    type IntoIter = SideTableIterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T> Index<Entity> for SideTable<T> {
    type Output = T;

    /// Panics if the entity has no value.
    #[track_caller]
    fn index(&self, entity: Entity) -> &T {
        self.get(entity).unwrap_or_else(|| missing(entity))
    }
}

impl<T> IndexMut<Entity> for SideTable<T> {
    /// Panics if the entity has no value.
    #[track_caller]
    fn index_mut(&mut self, entity: Entity) -> &mut T {
        self.get_mut(entity).unwrap_or_else(|| missing(entity))
    }
}

fn missing(entity: Entity) -> ! {
    panic!("entity {entity} has no value in the side table; use `get` where it may be absent")
}

impl<T> Extend<(Entity, T)> for SideTable<T> {
    fn extend<I: IntoIterator<Item = (Entity, T)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(entity, value)| drop(self.insert(entity, value)));
    }
}

impl<T> FromIterator<(Entity, T)> for SideTable<T> {
    fn from_iter<I: IntoIterator<Item = (Entity, T)>>(entries: I) -> Self {
        let mut table = Self::new();
        table.extend(entries);
        table
    }
}

impl<T> Default for SideTable<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: fmt::Debug> fmt::Debug for SideTable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// The entities and values of a borrowed [`SideTable`](crate::SideTable), in slot order.
#[derive(Debug)]
#[must_use = "iterators are lazy"]
pub struct SideTableIter<'a, T> {
    pub(super) entries: slice::Iter<'a, Option<(Entity, T)>>,
    pub(super) left: usize,
}

/// The entities and values of a mutably borrowed [`SideTable`](crate::SideTable), in slot order.
#[derive(Debug)]
#[must_use = "iterators are lazy"]
pub struct SideTableIterMut<'a, T> {
    pub(super) entries: slice::IterMut<'a, Option<(Entity, T)>>,
    pub(super) left: usize,
}

/// The entities and values that a [`SideTable`](crate::SideTable) held, in slot order.
#[derive(Debug)]
#[must_use = "iterators are lazy"]
pub struct SideTableIntoIter<T> {
    pub(super) entries: vec::IntoIter<Option<(Entity, T)>>,
    pub(super) left: usize,
}

// Written out, since a derive would demand that `T` is `Clone`.
impl<T> Clone for SideTableIter<'_, T> {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), left: self.left }
    }
}

macro_rules! iterator {
    ($name:ident $(<$life:lifetime>)?, $value:ty, $item_of_entry:expr) => {
        impl<$($life,)? T> Iterator for $name<$($life,)? T> {
            type Item = (Entity, $value);

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                self.left = self.left.checked_sub(1)?;
                self.entries.find_map($item_of_entry)
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.left, Some(self.left))
            }
        }

        impl<$($life,)? T> ExactSizeIterator for $name<$($life,)? T> {}
        impl<$($life,)? T> FusedIterator for $name<$($life,)? T> {}
    };
}

iterator!(SideTableIter<'a>, &'a T, |entry| entry.as_ref().map(|(entity, value)| (*entity, value)));
iterator!(SideTableIterMut<'a>, &'a mut T, |entry| entry.as_mut().map(|(entity, value)| (*entity, value)));
iterator!(SideTableIntoIter, T, |entry| entry);
