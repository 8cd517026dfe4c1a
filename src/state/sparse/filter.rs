//! The filters that look into a sparse set.

use super::query::MaybeSparse;
use super::set::SparseSet;
use crate::handle::Entity;
use crate::query::{Borrow, Clause, QueryData, QueryFilter};
use crate::support::sealed::Sealed;
use crate::tables::{Asked, Component, SparseSets, TableId, Types};
use alloc::{vec, vec::Vec};
use core::marker::PhantomData;

/// Keeps the entities that have a [sparse](crate::Sparse) `T`.
///
/// It works wherever a filter does, and keeps the query's order. It costs a lookup for each row of the query, so where
/// few entities have a `T`, [`Sparse::join`](crate::Sparse::join) is faster.
///
/// ```
/// use slotworld::{WithSparse, WithoutSparse, prelude::*};
/// struct Hp(u32);
/// struct Burning;
/// struct Wet;
///
/// fn burn(mut units: Query<&mut Hp, (WithSparse<Burning>, WithoutSparse<Wet>)>) {
///     units.for_each(|hp| hp.0 -= 1);
/// }
///
/// let mut world = World::new();
/// let [dry, wet, safe] = [(); 3].map(|()| world.spawn((Hp(9),)));
/// world.sparse_mut().insert(dry, Burning)?;
/// world.sparse_mut().insert(wet, Burning)?;
/// world.sparse_mut().insert(wet, Wet)?;
/// Schedule::new().add(burn).run(&mut world)?;
/// assert_eq!([dry, wet, safe].map(|unit| world.get::<Hp>(unit).unwrap().0), [8, 9, 9]);
/// # Ok::<(), slotworld::Error>(())
/// ```
#[derive(Debug)]
pub struct WithSparse<T>(PhantomData<fn() -> T>);

/// Keeps the entities that have no [sparse](crate::Sparse) `T`. See [`WithSparse`].
#[derive(Debug)]
pub struct WithoutSparse<T>(PhantomData<fn() -> T>);

macro_rules! sparse_filter {
    ($filter:ident, $wants_value:literal) => {
        impl<T> Sealed for $filter<T> {}

        impl<T: Component> QueryFilter for $filter<T> {
            const BY_ROW: bool = true;
            type Masks<'a> = ();
            type Sets<'a> = &'a SparseSet<T>;

            #[inline]
            fn masks(_: &Types) {}

            #[inline]
            fn sets(sets: &dyn SparseSets) -> &SparseSet<T> {
                SparseSet::among(sets)
            }

            #[inline]
            fn asks(visit: &mut impl FnMut(Asked)) {
                MaybeSparse::<T>::asks(visit);
            }

            fn borrows(visit: &mut impl FnMut(Borrow)) {
                MaybeSparse::<T>::borrows(visit);
            }

            #[inline]
            fn word((): (), _: usize) -> u64 {
                u64::MAX
            }

            #[inline]
            fn admits((): (), set: &SparseSet<T>, _: TableId, entity: Entity) -> bool {
                set.row(entity).is_some() == $wants_value
            }

            /// A system is lent whole columns, so this filter keeps no two queries apart.
            fn clauses() -> Vec<Clause> {
                vec![Clause::new()]
            }
        }
    };
}

sparse_filter!(WithSparse, true);
sparse_filter!(WithoutSparse, false);
