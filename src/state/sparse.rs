//! Sparse components: values of one type that some entities have, outside their tables.
//!
//! This file has what a game sees, `set.rs` the data, `query.rs` and `filter.rs` what queries use, and `saved.rs` what
//! snapshots need.

pub(super) mod filter;
pub(super) mod query;
#[cfg(feature = "serde")]
pub(super) mod saved;
pub(super) mod set;

use super::masks::Marker;
use super::reports::Sinks;
use crate::error::Error;
use crate::handle::Entity;
use crate::query::{Query, QueryData, QueryFilter};
use crate::tables::{Component, Storage, stop_at};
use core::fmt;
use set::SparseSet;

/// Reads the sparse components of one type: a system's parameter, or from [`World::sparse`](crate::World::sparse).
///
/// A sparse component is kept outside the tables, so adding and removing one moves no row and makes no
/// table. That suits status effects and markers that come and go. It goes when its entity does.
///
/// [`World::get`](crate::World::get), `get_mut` and `remove` find it too. A query takes
/// [`MaybeSparse`](crate::MaybeSparse) and [`WithSparse`](crate::WithSparse). `&T`, `With<T>` and tracking work on tables,
/// so they [stop](crate::World::query) at a type whose values are all sparse. Likewise, reading a set that has never
/// had a value panics if the type's values are in tables.
///
/// A new value comes last in the order, and the last one takes the place of one that is removed. The
/// order is part of the game's state.
///
/// ```
/// use slotworld::prelude::*;
/// struct Hp(i32);
/// struct Burning(i32);
///
/// fn burn(burning: Sparse<Burning>, mut units: Query<&mut Hp>) {
///     burning.join(&mut units, |burning, hp| hp.0 -= burning.0);
/// }
///
/// let mut world = World::new();
/// let unit = world.spawn((Hp(10),));
/// world.sparse_mut::<Burning>().insert(unit, Burning(3))?;
/// Schedule::new().add(burn).run(&mut world)?;
/// assert_eq!(world.get::<Hp>(unit).unwrap().0, 7);
///
/// world.despawn(unit);
/// assert!(world.sparse::<Burning>().is_empty());
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct Sparse<'a, T>(&'a SparseSet<T>);

impl<'a, T: Component> Sparse<'a, T> {
    #[inline]
    #[track_caller]
    pub(crate) fn new(set: &'a SparseSet<T>, storage: &Storage) -> Self {
        expect_sparse(set, storage);
        Self(set)
    }
}

impl<T> Clone for Sparse<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Sparse<'_, T> {}

impl<'a, T> Sparse<'a, T> {
    /// How many entities have a value.
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.entities().len()
    }

    /// Whether no entity has a value.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether this entity has a value.
    #[inline]
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        self.0.row(entity).is_some()
    }

    /// This entity's value.
    #[inline]
    #[must_use]
    pub fn get(&self, entity: Entity) -> Option<&'a T> {
        self.0.get(entity)
    }

    /// The entities with their values, disabled entities included.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, &'a T)> + Clone + use<'a, T> {
        self.0.entities().iter().copied().zip(self.0.values())
    }

    /// Visits each value whose entity matches a query, with that entity's item. It goes in the order of
    /// [`iter`](Self::iter), and takes time per value, however large the query is.
    #[inline]
    pub fn join<D: QueryData, F: QueryFilter>(
        &self,
        query: &mut Query<'_, D, F>,
        visit: impl FnMut(&'a T, D::Item<'_>),
    ) {
        join(self.iter(), query, visit);
    }
}

#[inline]
pub(crate) fn join<V, D: QueryData, F: QueryFilter>(
    values: impl Iterator<Item = (Entity, V)>,
    query: &mut Query<'_, D, F>,
    mut visit: impl FnMut(V, D::Item<'_>),
) {
    for (entity, value) in values {
        if let Some(item) = query.get_mut(entity) {
            visit(value, item);
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Sparse<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// Changes the [sparse](Sparse) components of one type directly, without commands: a system's parameter, or from
/// [`World::sparse_mut`](crate::World::sparse_mut).
///
/// # Panics
///
/// Each method but `insert` does if the type has values in tables, and has never had a sparse one.
///
/// ```
/// use slotworld::prelude::*;
/// struct Stunned(u32);
///
/// fn recover(mut stunned: SparseMut<Stunned>) {
///     stunned.retain(|_, stunned| {
///         stunned.0 -= 1;
///         stunned.0 > 0
///     });
/// }
///
/// let mut world = World::new();
/// let unit = world.spawn(());
/// world.sparse_mut().insert(unit, Stunned(1))?;
/// Schedule::new().add(recover).run(&mut world)?;
/// assert!(!world.sparse::<Stunned>().contains(unit));
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct SparseMut<'a, T> {
    pub(crate) set: &'a mut SparseSet<T>,
    pub(crate) marker: Marker<'a>,
    pub(crate) sinks: Option<Sinks<'a>>,
}

/// Panics if a set that is read has never had a value, while the type has some in tables.
#[inline]
#[track_caller]
fn expect_sparse<T: Component>(set: &SparseSet<T>, storage: &Storage) {
    if !set.has_been_used() {
        stop_at(SparseSet::<T>::asked().plain_as_sparse(storage.layout()));
    }
}

impl<T: Component> SparseMut<'_, T> {
    /// A view that only reads, which threads can share.
    #[inline]
    #[must_use]
    pub fn as_read_only(&self) -> Sparse<'_, T> {
        Sparse::new(self.set, self.marker.storage)
    }

    /// As [`Sparse::len`].
    #[must_use]
    pub fn len(&self) -> usize {
        self.as_read_only().len()
    }

    /// As [`Sparse::is_empty`].
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// As [`Sparse::contains`].
    #[inline]
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        self.as_read_only().contains(entity)
    }

    /// As [`Sparse::get`].
    #[inline]
    #[must_use]
    pub fn get(&self, entity: Entity) -> Option<&T> {
        self.as_read_only().get(entity)
    }

    /// As [`Sparse::iter`].
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, &T)> + Clone {
        self.as_read_only().iter()
    }

    /// This entity's value, mutably.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        expect_sparse(self.set, self.marker.storage);
        self.set.get_mut(entity)
    }

    /// The entities with their values, mutably.
    #[inline]
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Entity, &mut T)> {
        expect_sparse(self.set, self.marker.storage);
        let (entities, values) = self.set.split_mut();
        entities.iter().copied().zip(values)
    }

    /// As [`Sparse::join`], with each value mutably.
    #[inline]
    pub fn join<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &mut Query<'_, D, F>,
        visit: impl FnMut(&mut T, D::Item<'_>),
    ) {
        join(self.iter_mut(), query, visit);
    }

    /// Gives an entity a value. If it has one, the new value takes that one's place in the order.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`]. The value is then dropped.
    #[inline(always)]
    pub fn insert(&mut self, entity: Entity, value: T) -> Result<(), Error> {
        self.marker.admit(entity)?;
        if let Some(sinks) = &mut self.sinks {
            self.set.report_insert(entity, sinks.reborrow());
        }
        self.set.insert(entity, value);
        Ok(())
    }

    /// Takes an entity's value off it.
    #[inline(always)]
    pub fn remove(&mut self, entity: Entity) -> Option<T> {
        if let Some(sinks) = &mut self.sinks {
            self.set.report_removal(entity, sinks.reborrow());
        }
        let removed = self.set.remove(entity);
        if removed.is_none() {
            expect_sparse(self.set, self.marker.storage);
        }
        removed
    }

    /// Removes the values for which `keep` returns `false`. It visits each once, from the last to the first.
    pub fn retain(&mut self, mut keep: impl FnMut(Entity, &mut T) -> bool) {
        for row in (0..self.len()).rev() {
            let (entities, values) = self.set.split_mut();
            let entity = entities[row];
            if !keep(entity, &mut values[row]) {
                self.remove(entity);
            }
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for SparseMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Sparse(self.set).fmt(f)
    }
}
