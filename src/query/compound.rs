//! The query terms that borrow no component themselves: `Entity`, `Option` and tuples.

use super::borrow::Borrow;
use super::data::{Offer, QueryData, ReadOnlyData, Row, as_argument};
use super::filter::{QueryFilter, With, passes};
use crate::handle::Entity;
use crate::support::sealed::Sealed;
use crate::support::tuples::for_tuples;
use crate::tables::{Asked, Component, Place, SparseSets, Storage, Table, TableId, Types};
use core::iter::{Repeat, Zip, repeat};
use core::{marker::PhantomData, ops::Range, slice};

impl Sealed for Entity {}

impl QueryData for Entity {
    type Item<'a> = Entity;
    type Slices<'a> = &'a [Entity];
    type ReadOnly = Self;
    type Required = ();
    type Columns<'a> = &'a [Table];
    type Rows<'a> = slice::Iter<'a, Entity>;

    #[inline(always)]
    fn borrows(_: &mut impl FnMut(Borrow)) {}

    #[inline(always)]
    fn unfilled<'a>(_: &'a Types, tables: &'a [Table], _: &'a dyn SparseSets) -> &'a [Table] {
        tables
    }

    #[inline(always)]
    fn reborrow<'s>(tables: &'s mut &[Table]) -> &'s [Table] {
        tables
    }

    #[inline]
    fn read_only<'s>(tables: &'s &[Table]) -> &'s [Table] {
        tables
    }

    #[inline(always)]
    fn take_table<'a>(
        tables: &mut Self::Columns<'a>,
        table: TableId,
        rows: Range<usize>,
    ) -> Self::Slices<'a> {
        &tables[table.index()].entities()[rows]
    }

    #[inline]
    fn take_tables<'a>(columns: &mut Self::Columns<'a>, _: TableId) -> Self::Columns<'a> {
        columns
    }

    #[inline(always)]
    fn take_rows<'a>(slices: &mut Self::Slices<'a>, count: usize) -> Self::Slices<'a> {
        <&Entity>::take_rows(slices, count)
    }

    #[inline(always)]
    fn take_item<'a>(slices: &mut Self::Slices<'a>) -> Self::Item<'a> {
        *<&Entity>::take_item(slices)
    }

    #[inline(always)]
    fn rows(slices: Self::Slices<'_>) -> Self::Rows<'_> {
        slices.iter()
    }

    #[inline(always)]
    fn item<'a>(row: Row<'a, Self>) -> Self::Item<'a> {
        *row
    }

    #[inline]
    fn fetch(_: Self::Columns<'_>, entity: Entity, _: Place) -> Option<Self::Item<'_>> {
        Some(entity)
    }
}

impl ReadOnlyData for Entity {
    #[inline]
    fn shared<'a>(storage: &'a Storage, _: &'a dyn SparseSets) -> &'a [Table] {
        storage.tables().ranked()
    }

    #[inline]
    fn copy<'a>(tables: &Self::Columns<'a>) -> Self::Columns<'a> {
        tables
    }
}

/// The rows of optional data: `None` for ever where the table lacks it.
#[derive(Debug)]
pub struct OptionRows<I>(Option<I>);

impl<I: Iterator> Iterator for OptionRows<I> {
    type Item = Option<I::Item>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.0.as_mut().and_then(I::next))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}

impl<D> Sealed for Option<D> {}

impl<D: QueryData> QueryData for Option<D> {
    type Item<'a> = Option<D::Item<'a>>;
    type Slices<'a> = Option<D::Slices<'a>>;
    type ReadOnly = Option<D::ReadOnly>;
    type Required = ();
    type Columns<'a> = (D::Columns<'a>, &'a Types);
    type Rows<'a> = OptionRows<D::Rows<'a>>;

    const WRITES_ODD_SIZE: bool = D::WRITES_ODD_SIZE;
    const ROW_TRAFFIC: usize = D::ROW_TRAFFIC;

    #[inline]
    fn asks(visit: &mut impl FnMut(Asked)) {
        D::asks(visit);
    }

    #[inline(always)]
    fn borrows(visit: &mut impl FnMut(Borrow)) {
        D::borrows(visit);
    }

    #[inline(always)]
    fn unfilled<'a>(types: &'a Types, tables: &'a [Table], sets: &'a dyn SparseSets) -> Self::Columns<'a> {
        (D::unfilled(types, tables, sets), types)
    }

    #[inline(always)]
    fn accept<'a>(columns: &mut Self::Columns<'a>, offer: &mut Offer<'a>) {
        D::accept(&mut columns.0, offer);
    }

    #[inline(always)]
    fn reborrow<'s>(columns: &'s mut Self::Columns<'_>) -> Self::Columns<'s> {
        (D::reborrow(&mut columns.0), columns.1)
    }

    #[inline]
    fn read_only<'s>(columns: &'s Self::Columns<'_>) -> <Self::ReadOnly as QueryData>::Columns<'s> {
        (D::read_only(&columns.0), columns.1)
    }

    #[inline(always)]
    fn take_table<'a>(
        columns: &mut Self::Columns<'a>,
        table: TableId,
        rows: Range<usize>,
    ) -> Self::Slices<'a> {
        passes::<D::Required>(D::Required::masks(columns.1), table)
            .then(|| D::take_table(&mut columns.0, table, rows))
    }

    #[inline]
    fn take_tables<'a>(columns: &mut Self::Columns<'a>, end: TableId) -> Self::Columns<'a> {
        (D::take_tables(&mut columns.0, end), columns.1)
    }

    #[inline(always)]
    fn take_rows<'a>(slices: &mut Self::Slices<'a>, count: usize) -> Self::Slices<'a> {
        slices.as_mut().map(|slices| D::take_rows(slices, count))
    }

    #[inline(always)]
    fn isolate<'a>(slices: Self::Slices<'a>, then: impl FnOnce(Self::Slices<'a>)) {
        as_argument(slices, then);
    }

    #[inline(always)]
    fn take_item<'a>(slices: &mut Self::Slices<'a>) -> Self::Item<'a> {
        slices.as_mut().map(D::take_item)
    }

    #[inline(always)]
    fn rows(slices: Self::Slices<'_>) -> Self::Rows<'_> {
        OptionRows(slices.map(D::rows))
    }

    #[inline(always)]
    fn item<'a>(row: Row<'a, Self>) -> Self::Item<'a> {
        row.map(D::item)
    }

    #[inline]
    fn fetch(columns: Self::Columns<'_>, entity: Entity, place: Place) -> Option<Self::Item<'_>> {
        Some(D::fetch(columns.0, entity, place))
    }
}

impl<D: ReadOnlyData> ReadOnlyData for Option<D> {
    #[inline]
    fn shared<'a>(storage: &'a Storage, sets: &'a dyn SparseSets) -> Self::Columns<'a> {
        (D::shared(storage, sets), storage.types())
    }

    #[inline]
    fn copy<'a>(columns: &Self::Columns<'a>) -> Self::Columns<'a> {
        (D::copy(&columns.0), columns.1)
    }
}

/// Nests a list to the right, as a `Zip` type, as zipped iterators, or as a pattern for their items.
macro_rules! zipped {
    (type $last:ty) => { $last };
    (type $first:ty, $($rest:ty),+) => { Zip<$first, zipped!(type $($rest),+)> };
    (new $last:expr) => { $last };
    (new $first:expr, $($rest:expr),+) => { $first.zip(zipped!(new $($rest),+)) };
    (let $last:ident) => { $last };
    (let $first:ident, $($rest:ident),+) => { ($first, zipped!(let $($rest),+)) };
}

/// Calls `isolate` for each name in turn, one call inside the other, and evaluates `$last` in the innermost.
macro_rules! isolate_each {
    ([] $last:expr) => { $last };
    ([$first:ident $($rest:ident)*] $last:expr) => { $first::isolate($first, |$first| isolate_each!([$($rest)*] $last)) };
}

macro_rules! data {
    ($($T:ident $i:tt),*) => {
        impl<$($T: QueryData),*> QueryData for ($($T,)*) {
            type Item<'a> = ($($T::Item<'a>,)*);
            type Slices<'a> = ($($T::Slices<'a>,)*);
            type ReadOnly = ($($T::ReadOnly,)*);
            type Required = ($($T::Required,)*);
            type Columns<'a> = ($($T::Columns<'a>,)*);
            type Rows<'a> = zipped!(type $($T::Rows<'a>),*);

            const WRITES_ODD_SIZE: bool = $($T::WRITES_ODD_SIZE)||*;
            const ROW_TRAFFIC: usize = 0 $(+ $T::ROW_TRAFFIC)*;

            #[inline]
            fn asks(visit: &mut impl FnMut(Asked)) {
                $($T::asks(visit);)*
            }

            #[inline(always)]
            fn borrows(visit: &mut impl FnMut(Borrow)) {
                $($T::borrows(visit);)*
            }

            #[inline(always)]
            fn unfilled<'a>(types: &'a Types, tables: &'a [Table], sets: &'a dyn SparseSets) -> Self::Columns<'a> {
                ($($T::unfilled(types, tables, sets),)*)
            }

            #[inline(always)]
            fn accept<'a>(columns: &mut Self::Columns<'a>, offer: &mut Offer<'a>) {
                $($T::accept(&mut columns.$i, offer);)*
            }

            #[inline(always)]
            fn reborrow<'s>(columns: &'s mut Self::Columns<'_>) -> Self::Columns<'s> {
                ($($T::reborrow(&mut columns.$i),)*)
            }

            #[inline]
            fn read_only<'s>(columns: &'s Self::Columns<'_>) -> <Self::ReadOnly as QueryData>::Columns<'s> {
                ($($T::read_only(&columns.$i),)*)
            }

            #[inline(always)]
            fn take_table<'a>(columns: &mut Self::Columns<'a>, table: TableId, rows: Range<usize>) -> Self::Slices<'a> {
                ($($T::take_table(&mut columns.$i, table, rows.clone()),)*)
            }

            #[inline]
            fn take_tables<'a>(columns: &mut Self::Columns<'a>, end: TableId) -> Self::Columns<'a> {
                ($($T::take_tables(&mut columns.$i, end),)*)
            }

            #[inline(always)]
            fn take_rows<'a>(slices: &mut Self::Slices<'a>, count: usize) -> Self::Slices<'a> {
                ($($T::take_rows(&mut slices.$i, count),)*)
            }

            #[inline(always)]
            #[allow(non_snake_case)]
            fn isolate<'a>(($($T,)*): Self::Slices<'a>, then: impl FnOnce(Self::Slices<'a>)) {
                isolate_each!([$($T)*] then(($($T,)*)));
            }

            #[inline(always)]
            fn take_item<'a>(slices: &mut Self::Slices<'a>) -> Self::Item<'a> {
                ($($T::take_item(&mut slices.$i),)*)
            }

            #[inline(always)]
            fn rows(slices: Self::Slices<'_>) -> Self::Rows<'_> {
                zipped!(new $($T::rows(slices.$i)),*)
            }

            #[inline(always)]
            #[allow(non_snake_case)]
            fn item<'a>(zipped!(let $($T),*): Row<'a, Self>) -> Self::Item<'a> {
                ($($T::item($T),)*)
            }

            #[inline]
            fn fetch(columns: Self::Columns<'_>, entity: Entity, place: Place) -> Option<Self::Item<'_>> {
                Some(($($T::fetch(columns.$i, entity, place)?,)*))
            }
        }

        impl<$($T: ReadOnlyData),*> ReadOnlyData for ($($T,)*) {
            #[inline]
            fn shared<'a>(storage: &'a Storage, sets: &'a dyn SparseSets) -> Self::Columns<'a> {
                ($($T::shared(storage, sets),)*)
            }

            #[inline]
            fn copy<'a>(columns: &Self::Columns<'a>) -> Self::Columns<'a> {
                ($($T::copy(&columns.$i),)*)
            }
        }
    };
}

for_tuples!(data);

/// Query data that gives `true` for an entity that has a `T`, and `false` for the others.
///
/// Unlike `Option<&T>` it borrows nothing, so it conflicts with no query that writes `T`. Among slices it
/// is one `bool`, since the entities of a table all have the same types.
///
/// ```
/// use slotworld::{Has, prelude::*};
/// struct Hp(u32);
/// struct Shield;
///
/// let mut world = World::new();
/// let knight = world.spawn((Hp(9), Shield));
/// for (hp, shielded) in world.query_mut::<(&mut Hp, Has<Shield>)>() {
///     hp.0 -= if shielded { 1 } else { 4 };
/// }
/// assert_eq!(world.get::<Hp>(knight).unwrap().0, 8);
/// ```
#[derive(Debug)]
pub struct Has<T>(PhantomData<fn() -> T>);

impl<T> Sealed for Has<T> {}

impl<T: Component> QueryData for Has<T> {
    type Item<'a> = bool;
    type Slices<'a> = bool;
    type ReadOnly = Self;
    type Required = ();
    /// The mask of the tables that have a `T`. It stays in the world while the columns are lent.
    type Columns<'a> = &'a [u64];
    type Rows<'a> = Repeat<bool>;

    #[inline]
    fn asks(visit: &mut impl FnMut(Asked)) {
        With::<T>::asks(visit);
    }

    #[inline(always)]
    fn borrows(_: &mut impl FnMut(Borrow)) {}

    #[inline(always)]
    fn unfilled<'a>(types: &'a Types, _: &'a [Table], _: &'a dyn SparseSets) -> &'a [u64] {
        With::<T>::masks(types)
    }

    #[inline(always)]
    fn reborrow<'s>(mask: &'s mut &[u64]) -> &'s [u64] {
        mask
    }

    #[inline]
    fn read_only<'s>(mask: &'s &[u64]) -> &'s [u64] {
        mask
    }

    #[inline(always)]
    fn take_table<'a>(mask: &mut Self::Columns<'a>, table: TableId, _: Range<usize>) -> Self::Slices<'a> {
        passes::<With<T>>(mask, table)
    }

    #[inline]
    fn take_tables<'a>(mask: &mut Self::Columns<'a>, _: TableId) -> Self::Columns<'a> {
        mask
    }

    #[inline(always)]
    fn take_rows<'a>(has: &mut Self::Slices<'a>, _: usize) -> Self::Slices<'a> {
        *has
    }

    #[inline(always)]
    fn take_item<'a>(has: &mut Self::Slices<'a>) -> Self::Item<'a> {
        *has
    }

    #[inline(always)]
    fn rows(has: Self::Slices<'_>) -> Self::Rows<'_> {
        repeat(has)
    }

    #[inline(always)]
    fn item<'a>(has: Row<'a, Self>) -> Self::Item<'a> {
        has
    }

    #[inline]
    fn fetch(mask: Self::Columns<'_>, _: Entity, place: Place) -> Option<Self::Item<'_>> {
        Some(passes::<With<T>>(mask, place.table()))
    }
}

impl<T: Component> ReadOnlyData for Has<T> {
    #[inline]
    fn shared<'a>(storage: &'a Storage, _: &'a dyn SparseSets) -> &'a [u64] {
        With::<T>::masks(storage.types())
    }

    #[inline]
    fn copy<'a>(mask: &Self::Columns<'a>) -> Self::Columns<'a> {
        mask
    }
}
