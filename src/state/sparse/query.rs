//! [`MaybeSparse`]: the query term that looks into a sparse set.

use super::set::SparseSet;
use crate::handle::Entity;
use crate::query::{Borrow, QueryData, ReadOnlyData, Row};
use crate::support::sealed::Sealed;
use crate::tables::{Asked, Component, Place, SparseSets, Storage, Table, TableId, Types};
use core::any::type_name;
use core::{marker::PhantomData, ops::Range};

/// A query term that gives `Option<&T>`: the entity's [sparse](crate::Sparse) `T`, if it has one.
///
/// It costs a lookup per row, and leaves no entity out. To visit only those that have a `T`, use
/// [`Sparse::join`](crate::Sparse::join) or [`WithSparse`](crate::WithSparse). Where other terms give a slice, it gives an iterator.
///
/// ```
/// use slotworld::{MaybeSparse, prelude::*};
/// struct Speed(f32);
/// struct Slowed(f32);
///
/// let mut world = World::new();
/// let unit = world.spawn((Speed(4.0),));
/// world.spawn((Speed(4.0),));
/// world.sparse_mut().insert(unit, Slowed(0.5))?;
///
/// let units = world.query::<(&Speed, MaybeSparse<Slowed>)>();
/// let speeds = units.iter().map(|(speed, slowed)| speed.0 * slowed.map_or(1.0, |it| it.0));
/// assert_eq!(speeds.collect::<Vec<_>>(), [2.0, 4.0]);
/// # Ok::<(), slotworld::Error>(())
/// ```
#[derive(Debug)]
pub struct MaybeSparse<T>(PhantomData<fn() -> T>);

/// The sparse values of some rows of a table.
#[derive(Debug)]
pub struct SparseSlice<'a, T> {
    entities: &'a [Entity],
    set: &'a SparseSet<T>,
}

impl<T: Component> Default for SparseSlice<'_, T> {
    fn default() -> Self {
        Self { entities: &[], set: SparseSet::EMPTY }
    }
}

impl<'a, T> Iterator for SparseSlice<'a, T> {
    type Item = Option<&'a T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.set.get(*self.entities.split_off_first()?))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.entities.len(), Some(self.entities.len()))
    }
}

impl<T> ExactSizeIterator for SparseSlice<'_, T> {}

impl<T> Sealed for MaybeSparse<T> {}

impl<T: Component> QueryData for MaybeSparse<T> {
    type Item<'a> = Option<&'a T>;
    type Slices<'a> = SparseSlice<'a, T>;
    type ReadOnly = Self;
    type Required = ();
    type Columns<'a> = (&'a [Table], &'a SparseSet<T>);
    type Rows<'a> = SparseSlice<'a, T>;

    #[inline]
    fn asks(visit: &mut impl FnMut(Asked)) {
        visit(SparseSet::<T>::asked());
    }

    #[inline]
    fn borrows(visit: &mut impl FnMut(Borrow)) {
        visit(Borrow { name: type_name::<T>(), ..Borrow::of::<SparseSet<T>>(false) });
    }

    #[inline]
    fn unfilled<'a>(_: &'a Types, tables: &'a [Table], sets: &'a dyn SparseSets) -> Self::Columns<'a> {
        (tables, SparseSet::among(sets))
    }

    #[inline]
    fn reborrow<'s>(columns: &'s mut Self::Columns<'_>) -> Self::Columns<'s> {
        *columns
    }

    #[inline]
    fn read_only<'s>(columns: &'s Self::Columns<'_>) -> Self::Columns<'s> {
        *columns
    }

    #[inline]
    fn take_table<'a>(
        columns: &mut Self::Columns<'a>,
        table: TableId,
        rows: Range<usize>,
    ) -> Self::Slices<'a> {
        SparseSlice { entities: Entity::take_table(&mut columns.0, table, rows), set: columns.1 }
    }

    #[inline]
    fn take_tables<'a>(columns: &mut Self::Columns<'a>, _: TableId) -> Self::Columns<'a> {
        *columns
    }

    #[inline]
    fn take_rows<'a>(slices: &mut Self::Slices<'a>, count: usize) -> Self::Slices<'a> {
        SparseSlice { entities: Entity::take_rows(&mut slices.entities, count), set: slices.set }
    }

    #[inline]
    fn take_item<'a>(slices: &mut Self::Slices<'a>) -> Self::Item<'a> {
        slices.set.get(Entity::take_item(&mut slices.entities))
    }

    #[inline]
    fn rows(slices: Self::Slices<'_>) -> Self::Rows<'_> {
        slices
    }

    #[inline]
    fn item<'a>(row: Row<'a, Self>) -> Self::Item<'a> {
        row
    }

    #[inline]
    fn fetch(columns: Self::Columns<'_>, entity: Entity, _: Place) -> Option<Self::Item<'_>> {
        Some(columns.1.get(entity))
    }
}

impl<T: Component> ReadOnlyData for MaybeSparse<T> {
    #[inline]
    fn shared<'a>(storage: &'a Storage, sets: &'a dyn SparseSets) -> Self::Columns<'a> {
        Self::unfilled(storage.types(), storage.tables().ranked(), sets)
    }

    #[inline]
    fn copy<'a>(columns: &Self::Columns<'a>) -> Self::Columns<'a> {
        *columns
    }
}
