//! Filters: which tables and rows a query visits.

use super::borrow::Borrow;
use crate::handle::Entity;
use crate::support::sealed::Sealed;
use crate::support::tuples::for_tuples;
use crate::tables::{Asked, Component, EntityTable, SparseSets, TableId, Types, type_key};
use alloc::{vec, vec::Vec};
use core::marker::PhantomData;

/// Keeps the entities that have a `T`, without borrowing it.
#[derive(Debug)]
pub struct With<T>(PhantomData<fn() -> T>);

/// Keeps the entities that have no `T`.
#[derive(Debug)]
pub struct Without<T>(PhantomData<fn() -> T>);

/// Keeps the entities that pass any filter of a tuple: `Or<(With<Ship>, With<Rock>)>`.
///
/// [`IncludeDisabled`] and [`OnlyDisabled`] go beside it; inside it they do not compile.
#[derive(Debug)]
pub struct Or<T>(PhantomData<fn() -> T>);

/// Visits disabled entities as well as enabled ones.
#[derive(Debug)]
pub struct IncludeDisabled(());

/// Visits disabled entities instead of enabled ones. It wins over [`IncludeDisabled`].
#[derive(Debug)]
pub struct OnlyDisabled(());

/// One way to pass a filter: the keys of the types that a table must have (`true`) or lack.
pub(crate) type Clause = Vec<(u64, bool)>;

/// [`With`], [`Without`], [`WithSparse`](crate::WithSparse), [`WithoutSparse`](crate::WithoutSparse), [`Or`],
/// [`IncludeDisabled`], [`OnlyDisabled`], or a tuple of up to 12 filters that must all pass.
#[diagnostic::on_unimplemented(
    note = "a filter is `With<T>`, `Without<T>`, `WithSparse<T>`, `WithoutSparse<T>`, `Or<(..)>` or a tuple of filters"
)]
pub trait QueryFilter: Sealed + 'static {
    #[doc(hidden)]
    const ENABLED: bool = true;

    #[doc(hidden)]
    const DISABLED: bool = false;

    /// Whether the rows of one table can differ in passing it.
    #[doc(hidden)]
    const BY_ROW: bool = false;

    /// The sparse sets that it reads.
    #[doc(hidden)]
    type Sets<'a>: Copy + Send + Sync;

    #[doc(hidden)]
    fn sets(sets: &dyn SparseSets) -> Self::Sets<'_>;

    /// Visits the borrows of those sets.
    #[doc(hidden)]
    fn borrows(_: &mut impl FnMut(Borrow)) {}

    /// Whether an entity of this table passes.
    #[doc(hidden)]
    #[inline]
    fn admits(masks: Self::Masks<'_>, _: Self::Sets<'_>, table: TableId, _: Entity) -> bool {
        passes::<Self>(masks, table)
    }

    /// The table masks of the types that it names.
    #[doc(hidden)]
    type Masks<'a>: Copy + Send + Sync;

    #[doc(hidden)]
    fn masks(types: &Types) -> Self::Masks<'_>;

    /// Visits the types that it names.
    #[doc(hidden)]
    #[inline]
    fn asks(_: &mut impl FnMut(Asked)) {}

    /// A bit for each of the 64 tables from `64 * word` on: whether any of its rows can pass.
    #[doc(hidden)]
    fn word(masks: Self::Masks<'_>, word: usize) -> u64;

    /// The ways to pass, from which a schedule proves two queries disjoint.
    #[doc(hidden)]
    fn clauses() -> Vec<Clause>;
}

#[inline]
pub(super) fn passes<F: QueryFilter + ?Sized>(masks: F::Masks<'_>, table: TableId) -> bool {
    F::word(masks, table.index() / 64) >> (table.index() % 64) & 1 == 1
}

/// Tells which entities pass a filter that goes [by row](QueryFilter::BY_ROW).
pub(crate) struct RowFilter<'a, F: QueryFilter> {
    pub(super) masks: F::Masks<'a>,
    pub(super) sets: F::Sets<'a>,
    pub(super) slots: &'a EntityTable,
}

impl<F: QueryFilter> RowFilter<'_, F> {
    #[inline]
    pub(crate) fn admits(&self, live: Entity) -> bool {
        self.slots.get(live).is_some_and(|place| F::admits(self.masks, self.sets, place.table(), live))
    }
}

impl<T> Sealed for With<T> {}
impl<T> Sealed for Without<T> {}
impl<T> Sealed for Or<T> {}
impl Sealed for IncludeDisabled {}
impl Sealed for OnlyDisabled {}

impl<T: Component> QueryFilter for With<T> {
    type Masks<'a> = &'a [u64];
    type Sets<'a> = ();

    #[inline]
    fn sets(_: &dyn SparseSets) {}

    #[inline]
    fn masks(types: &Types) -> &[u64] {
        types.id::<T>().map_or(&[], |id| types[id].mask())
    }

    #[inline]
    fn asks(visit: &mut impl FnMut(Asked)) {
        visit(Asked::plain::<T>());
    }

    #[inline]
    fn word(mask: &[u64], word: usize) -> u64 {
        mask.get(word).copied().unwrap_or(0)
    }

    fn clauses() -> Vec<Clause> {
        vec![vec![(type_key::<T>(), true)]]
    }
}

impl<T: Component> QueryFilter for Without<T> {
    type Masks<'a> = &'a [u64];
    type Sets<'a> = ();

    #[inline]
    fn sets(_: &dyn SparseSets) {}

    #[inline]
    fn masks(types: &Types) -> &[u64] {
        With::<T>::masks(types)
    }

    #[inline]
    fn asks(visit: &mut impl FnMut(Asked)) {
        With::<T>::asks(visit);
    }

    #[inline]
    fn word(mask: &[u64], word: usize) -> u64 {
        !With::<T>::word(mask, word)
    }

    fn clauses() -> Vec<Clause> {
        vec![vec![(type_key::<T>(), false)]]
    }
}

macro_rules! any_table {
    ($filter:ty, $enabled:literal, $disabled:literal) => {
        impl QueryFilter for $filter {
            const ENABLED: bool = $enabled;
            const DISABLED: bool = $disabled;
            type Masks<'a> = ();
            type Sets<'a> = ();

            #[inline]
            fn sets(_: &dyn SparseSets) {}

            #[inline]
            fn masks(_: &Types) {}

            #[inline]
            fn word((): (), _: usize) -> u64 {
                u64::MAX
            }

            fn clauses() -> Vec<Clause> {
                vec![Vec::new()]
            }
        }
    };
}

any_table!((), true, false);
any_table!(IncludeDisabled, true, true);
any_table!(OnlyDisabled, false, true);

/// The ways to pass all the filters, given the ways to pass each.
fn all_of<const N: usize>(filters: [Vec<Clause>; N]) -> Vec<Clause> {
    filters.iter().fold(vec![Vec::new()], |so_far, next| {
        so_far.iter().flat_map(|a| next.iter().map(|b| [&a[..], &b[..]].concat())).collect()
    })
}

macro_rules! filter {
    ($($T:ident $i:tt),*) => {
        impl<$($T: QueryFilter),*> QueryFilter for ($($T,)*) {
            const ENABLED: bool = $($T::ENABLED)&&*;
            const DISABLED: bool = $($T::DISABLED)||*;
            const BY_ROW: bool = $($T::BY_ROW)||*;
            type Masks<'a> = ($($T::Masks<'a>,)*);
            type Sets<'a> = ($($T::Sets<'a>,)*);

            #[inline]
            fn sets(sets: &dyn SparseSets) -> Self::Sets<'_> {
                ($($T::sets(sets),)*)
            }

            fn borrows(visit: &mut impl FnMut(Borrow)) {
                $($T::borrows(visit);)*
            }

            #[inline]
            fn admits(masks: Self::Masks<'_>, sets: Self::Sets<'_>, table: TableId, entity: Entity) -> bool {
                $($T::admits(masks.$i, sets.$i, table, entity))&&*
            }

            #[inline]
            fn masks(types: &Types) -> Self::Masks<'_> {
                ($($T::masks(types),)*)
            }

            #[inline]
            fn asks(visit: &mut impl FnMut(Asked)) {
                $($T::asks(visit);)*
            }

            #[inline]
            fn word(masks: Self::Masks<'_>, word: usize) -> u64 {
                $($T::word(masks.$i, word))&*
            }

            fn clauses() -> Vec<Clause> {
                all_of([$($T::clauses()),*])
            }
        }

        impl<$($T: QueryFilter),*> QueryFilter for Or<($($T,)*)> {
            const BY_ROW: bool = <($($T,)*)>::BY_ROW;
            type Masks<'a> = ($($T::Masks<'a>,)*);
            type Sets<'a> = ($($T::Sets<'a>,)*);

            #[inline]
            fn sets(sets: &dyn SparseSets) -> Self::Sets<'_> {
                <($($T,)*)>::sets(sets)
            }

            fn borrows(visit: &mut impl FnMut(Borrow)) {
                <($($T,)*)>::borrows(visit);
            }

            #[inline]
            fn admits(masks: Self::Masks<'_>, sets: Self::Sets<'_>, table: TableId, entity: Entity) -> bool {
                $($T::admits(masks.$i, sets.$i, table, entity))||*
            }

            #[inline]
            fn masks(types: &Types) -> Self::Masks<'_> {
                const { assert!(!<($($T,)*)>::DISABLED, "put the filter on disabled entities outside `Or`") };
                ($($T::masks(types),)*)
            }

            #[inline]
            fn asks(visit: &mut impl FnMut(Asked)) {
                <($($T,)*)>::asks(visit);
            }

            #[inline]
            fn word(masks: Self::Masks<'_>, word: usize) -> u64 {
                $($T::word(masks.$i, word))|*
            }

            fn clauses() -> Vec<Clause> {
                [$($T::clauses()),*].concat()
            }
        }
    };
}

for_tuples!(filter);
