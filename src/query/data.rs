//! What a query fetches: the trait, and the terms that borrow components.

use super::borrow::Borrow;
use super::filter::{QueryFilter, With};
use crate::handle::Entity;
use crate::support::sealed::Sealed;
use crate::tables::{
    Asked, Columns, ColumnsMut, Component, Place, SparseSets, Storage, Store, Table, TableId, Types, type_key,
};
use core::mem::take;
use core::{ops::Range, slice};

/// A store on offer to the terms of a query. A writer takes it; readers share it.
#[derive(Debug)]
pub struct Offer<'a> {
    pub(super) key: u64,
    pub(super) unique: Option<&'a mut dyn Store>,
    pub(super) shared: Option<&'a dyn Store>,
}

/// `&T`, `&mut T`, [`Entity`], [`Has`](crate::Has), [`Named`](crate::Named), an `Option` of one of these,
/// or a tuple of up to 12 of them. Tuples nest.
#[diagnostic::on_unimplemented(
    note = "a query fetches `&T`, `&mut T`, `Entity`, `Has<T>`, `Option`s and tuples of them",
    note = "a struct from `query_struct!` is fetched as `slotworld::Named<YourStruct>`"
)]
pub trait QueryData: Sealed {
    /// What it gives for one entity.
    type Item<'a>: Send;

    /// What it gives for one table: the same shape, with slices for references.
    type Slices<'a>: Default + Send;

    /// The same data with every `&mut T` as `&T`.
    type ReadOnly: ReadOnlyData;

    /// Whether it writes a small type whose size is no power of two, so that rows straddle SIMD registers.
    #[doc(hidden)]
    const WRITES_ODD_SIZE: bool = false;

    /// The bytes of one row that it loads, and those that it stores.
    #[doc(hidden)]
    const ROW_TRAFFIC: usize = 0;

    /// The filter that says which tables have the data.
    #[doc(hidden)]
    type Required: QueryFilter;

    /// The columns that have not been visited yet.
    #[doc(hidden)]
    type Columns<'a>: Send;

    /// An iterator over slices. Made of std's slice iterators and `Zip`, it runs on one index.
    /// An absent `Option` never ends, so the caller counts rows.
    #[doc(hidden)]
    type Rows<'a>: Iterator + Send;

    #[doc(hidden)]
    fn borrows(visit: &mut impl FnMut(Borrow));

    /// Visits the types that it names, borrowed or not.
    #[doc(hidden)]
    #[inline]
    fn asks(visit: &mut impl FnMut(Asked)) {
        Self::Required::asks(visit);
    }

    /// Columns that still lack their stores, which `accept` supplies.
    #[doc(hidden)]
    fn unfilled<'a>(types: &'a Types, tables: &'a [Table], sets: &'a dyn SparseSets) -> Self::Columns<'a>;

    #[doc(hidden)]
    fn accept<'a>(_: &mut Self::Columns<'a>, _: &mut Offer<'a>) {}

    #[doc(hidden)]
    fn reborrow<'s>(columns: &'s mut Self::Columns<'_>) -> Self::Columns<'s>;

    #[doc(hidden)]
    fn read_only<'s>(columns: &'s Self::Columns<'_>) -> <Self::ReadOnly as QueryData>::Columns<'s>;

    /// Takes rows of a matching table. Calls must come in rising table order.
    #[doc(hidden)]
    fn take_table<'a>(
        columns: &mut Self::Columns<'a>,
        table: TableId,
        rows: Range<usize>,
    ) -> Self::Slices<'a>;

    /// Splits off the columns of the tables before `end`, for another thread to visit.
    #[doc(hidden)]
    fn take_tables<'a>(columns: &mut Self::Columns<'a>, end: TableId) -> Self::Columns<'a>;

    #[doc(hidden)]
    fn take_rows<'a>(slices: &mut Self::Slices<'a>, count: usize) -> Self::Slices<'a>;

    /// Calls `then` with the slices, in such a way that the compiler knows that those which are written
    /// overlap nothing else.
    #[doc(hidden)]
    #[inline(always)]
    fn isolate<'a>(slices: Self::Slices<'a>, then: impl FnOnce(Self::Slices<'a>)) {
        then(slices);
    }

    /// Takes the first row of slices that have one.
    #[doc(hidden)]
    fn take_item<'a>(slices: &mut Self::Slices<'a>) -> Self::Item<'a>;

    #[doc(hidden)]
    fn rows(slices: Self::Slices<'_>) -> Self::Rows<'_>;

    #[doc(hidden)]
    fn item<'a>(row: Row<'a, Self>) -> Self::Item<'a>;

    #[doc(hidden)]
    fn fetch(columns: Self::Columns<'_>, entity: Entity, place: Place) -> Option<Self::Item<'_>>;
}

/// An item before its nested pairs are flattened.
pub(crate) type Row<'a, D> = <<D as QueryData>::Rows<'a> as Iterator>::Item;

/// Query data with no `&mut T`.
// The advice is in the message, because the compiler drops a note in favour of a suggestion of its own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` writes: use `query_mut`, `iter_mut`, `get_mut`, `single_mut` or `slices_mut`, or call `as_read_only` first",
    label = "this is for queries that only read"
)]
pub trait ReadOnlyData: QueryData {
    #[doc(hidden)]
    fn shared<'a>(storage: &'a Storage, sets: &'a dyn SparseSets) -> Self::Columns<'a>;

    #[doc(hidden)]
    fn copy<'a>(columns: &Self::Columns<'a>) -> Self::Columns<'a>;
}

/// The name of a type that `D` borrows twice, once mutably. An optimised build works it
/// out at compile time.
#[inline]
pub(crate) fn aliased<D: QueryData>() -> Option<&'static str> {
    let mut found = None;
    D::borrows(&mut |a| {
        let mut clashes = 0;
        D::borrows(&mut |b| clashes += usize::from(a.clashes_with(b)));
        if a.writes && clashes > 1 {
            found = Some(a.name);
        }
    });
    found
}

/// Visits the key of each type that `D` borrows mutably.
#[inline]
pub(super) fn each_written<D: QueryData>(mut visit: impl FnMut(u64)) {
    D::borrows(&mut |borrow| {
        if borrow.writes {
            visit(borrow.key);
        }
    });
}

/// Whether `D` borrows anything mutably. An optimised build works it out at compile time.
#[inline]
pub(super) fn writes<D: QueryData>() -> bool {
    let mut writes = false;
    each_written::<D>(|_| writes = true);
    writes
}

/// Calls `then` with a mutable slice that is an argument of its own.
///
/// Rust tells LLVM that nothing else points into a `&mut` only where it is a function's argument, and
/// LLVM remembers that when it inlines the function. Inside a tuple or a struct, the fact is lost. The
/// call goes through a pointer because rustc's own inlining would lose it too.
#[inline(always)]
pub(super) fn as_argument<S>(slice: S, then: impl FnOnce(S)) {
    #[inline]
    fn call<S>(slice: S, then: impl FnOnce(S)) {
        then(slice);
    }
    let call: fn(_, _) = call;
    call(slice, then);
}

impl<T> Sealed for &T {}
impl<T> Sealed for &mut T {}

impl<T: Component> QueryData for &T {
    type Item<'a> = &'a T;
    type Slices<'a> = &'a [T];
    type ReadOnly = Self;
    type Required = With<T>;
    type Columns<'a> = Columns<'a, T>;
    type Rows<'a> = slice::Iter<'a, T>;

    const ROW_TRAFFIC: usize = size_of::<T>();

    #[inline(always)]
    fn borrows(visit: &mut impl FnMut(Borrow)) {
        visit(Borrow::of::<T>(false));
    }

    #[inline(always)]
    fn unfilled<'a>(_: &'a Types, _: &'a [Table], _: &'a dyn SparseSets) -> Columns<'a, T> {
        Columns::default()
    }

    #[inline(always)]
    fn accept<'a>(columns: &mut Columns<'a, T>, offer: &mut Offer<'a>) {
        if offer.key == type_key::<T>() {
            offer.shared = offer.unique.take().map(|store| &*store).or(offer.shared);
            *columns = offer.shared.map_or(Columns::default(), |store| store.typed().columns());
        }
    }

    #[inline(always)]
    fn reborrow<'s>(columns: &'s mut Columns<'_, T>) -> Columns<'s, T> {
        *columns
    }

    #[inline]
    fn read_only<'s>(columns: &'s Columns<'_, T>) -> Columns<'s, T> {
        *columns
    }

    #[inline(always)]
    fn take_table<'a>(
        columns: &mut Self::Columns<'a>,
        table: TableId,
        rows: Range<usize>,
    ) -> Self::Slices<'a> {
        &columns.of(table)[rows]
    }

    #[inline]
    fn take_tables<'a>(columns: &mut Self::Columns<'a>, _: TableId) -> Self::Columns<'a> {
        *columns
    }

    #[inline(always)]
    fn take_rows<'a>(slices: &mut Self::Slices<'a>, count: usize) -> Self::Slices<'a> {
        let taken;
        (taken, *slices) = slices.split_at(count);
        taken
    }

    #[inline(always)]
    fn take_item<'a>(slices: &mut Self::Slices<'a>) -> Self::Item<'a> {
        let [first, rest @ ..] = *slices else { unreachable!("the caller counts the rows") };
        *slices = rest;
        first
    }

    #[inline(always)]
    fn rows(slices: Self::Slices<'_>) -> Self::Rows<'_> {
        slices.iter()
    }

    #[inline(always)]
    fn item<'a>(row: Row<'a, Self>) -> Self::Item<'a> {
        row
    }

    #[inline]
    fn fetch(columns: Self::Columns<'_>, _: Entity, place: Place) -> Option<Self::Item<'_>> {
        columns.of(place.table()).get(place.row())
    }
}

impl<T: Component> ReadOnlyData for &T {
    #[inline]
    fn shared<'a>(storage: &'a Storage, _: &'a dyn SparseSets) -> Columns<'a, T> {
        storage.columns()
    }

    #[inline]
    fn copy<'a>(columns: &Self::Columns<'a>) -> Self::Columns<'a> {
        *columns
    }
}

impl<'x, T: Component> QueryData for &'x mut T {
    type Item<'a> = &'a mut T;
    type Slices<'a> = &'a mut [T];
    type ReadOnly = &'x T;
    type Required = With<T>;
    type Columns<'a> = ColumnsMut<'a, T>;
    type Rows<'a> = slice::IterMut<'a, T>;

    const WRITES_ODD_SIZE: bool = size_of::<T>().count_ones() > 1 && size_of::<T>() < 32;
    const ROW_TRAFFIC: usize = 2 * size_of::<T>();

    #[inline(always)]
    fn borrows(visit: &mut impl FnMut(Borrow)) {
        visit(Borrow::of::<T>(true));
    }

    #[inline(always)]
    fn unfilled<'a>(_: &'a Types, _: &'a [Table], _: &'a dyn SparseSets) -> Self::Columns<'a> {
        ColumnsMut::default()
    }

    #[inline(always)]
    fn accept<'a>(columns: &mut Self::Columns<'a>, offer: &mut Offer<'a>) {
        if offer.key == type_key::<T>() {
            *columns = offer.unique.take().map(|store| store.typed_mut().columns_mut()).unwrap_or_default();
        }
    }

    #[inline(always)]
    fn reborrow<'s>(columns: &'s mut Self::Columns<'_>) -> Self::Columns<'s> {
        columns.reborrow()
    }

    #[inline]
    fn read_only<'s>(columns: &'s Self::Columns<'_>) -> Columns<'s, T> {
        columns.as_shared()
    }

    #[inline(always)]
    fn take_table<'a>(
        columns: &mut Self::Columns<'a>,
        table: TableId,
        rows: Range<usize>,
    ) -> Self::Slices<'a> {
        columns.take_rows(table, rows)
    }

    #[inline]
    fn take_tables<'a>(columns: &mut Self::Columns<'a>, end: TableId) -> Self::Columns<'a> {
        columns.take_before(end)
    }

    #[inline(always)]
    fn take_rows<'a>(slices: &mut Self::Slices<'a>, count: usize) -> Self::Slices<'a> {
        let taken;
        (taken, *slices) = take(slices).split_at_mut(count);
        taken
    }

    #[inline(always)]
    fn isolate<'a>(slices: Self::Slices<'a>, then: impl FnOnce(Self::Slices<'a>)) {
        as_argument(slices, then);
    }

    #[inline(always)]
    fn take_item<'a>(slices: &mut Self::Slices<'a>) -> Self::Item<'a> {
        let [first, rest @ ..] = take(slices) else { unreachable!("the caller counts the rows") };
        *slices = rest;
        first
    }

    #[inline(always)]
    fn rows(slices: Self::Slices<'_>) -> Self::Rows<'_> {
        slices.iter_mut()
    }

    #[inline(always)]
    fn item<'a>(row: Row<'a, Self>) -> Self::Item<'a> {
        row
    }

    #[inline]
    fn fetch(columns: Self::Columns<'_>, _: Entity, place: Place) -> Option<Self::Item<'_>> {
        columns.into_value(place.table(), place.row())
    }
}
