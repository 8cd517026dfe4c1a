//! Borrowing any number of a table's columns at once.
//!
//! A tuple borrows its stores with `get_disjoint_mut`, which needs an array. The length of a joined
//! bundle cannot size one in generic code, so it takes its stores one by one, in rising order of id.

use super::ids::{StoreId, TableId};
use super::store::Component;
use super::stores::{Stores, StoresMut};
use crate::support::tuples::for_tuples;
use alloc::vec::Vec;

/// A column, or a tuple of them that may nest. The columns' types must be distinct.
pub trait Gather<'a>: Sized {
    /// For each column: the id of its store, and the column once it has been borrowed.
    type Pending;

    /// Makes the stores if need be, and borrows nothing yet.
    fn pending(stores: &mut Stores) -> Self::Pending;

    /// Shows the store of each column.
    fn each_id(pending: &Self::Pending, visit: &mut impl FnMut(StoreId));

    /// Borrows the column that is in store `id`.
    fn take(pending: &mut Self::Pending, stores: &mut StoresMut<'a>, id: StoreId, table: TableId);

    /// The columns, after all have been borrowed.
    fn finish(pending: Self::Pending) -> Self;
}

/// Borrows the columns `C` of a table.
#[inline]
pub(super) fn gather<'a, C: Gather<'a>>(stores: &'a mut Stores, table: TableId) -> C {
    let mut pending = C::pending(stores);
    let (_, mut stores) = stores.split_mut();
    loop {
        let mut next = None;
        C::each_id(&pending, &mut |id| {
            if stores.has(id) && next.is_none_or(|lowest| id < lowest) {
                next = Some(id);
            }
        });
        let Some(id) = next else { return C::finish(pending) };
        C::take(&mut pending, &mut stores, id, table);
    }
}

impl<'a, T: Component> Gather<'a> for &'a mut Vec<T> {
    type Pending = (StoreId, Option<Self>);

    #[inline]
    fn pending(stores: &mut Stores) -> Self::Pending {
        (stores.register::<T>(), None)
    }

    #[inline]
    fn each_id((id, _): &Self::Pending, visit: &mut impl FnMut(StoreId)) {
        visit(*id);
    }

    #[inline]
    fn take((wanted, column): &mut Self::Pending, stores: &mut StoresMut<'a>, id: StoreId, table: TableId) {
        if id == *wanted {
            *column = Some(stores.take(id).typed_mut().column_mut(table));
        }
    }

    #[inline]
    fn finish((_, column): Self::Pending) -> Self {
        column.expect("each store has had its turn")
    }
}

macro_rules! gather {
    ($($T:ident $i:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<'a, $($T: Gather<'a>),*> Gather<'a> for ($($T,)*) {
            type Pending = ($($T::Pending,)*);

            #[inline]
            fn pending(stores: &mut Stores) -> Self::Pending {
                ($($T::pending(stores),)*)
            }

            #[inline]
            fn each_id(pending: &Self::Pending, visit: &mut impl FnMut(StoreId)) {
                $($T::each_id(&pending.$i, visit);)*
            }

            #[inline]
            fn take(pending: &mut Self::Pending, stores: &mut StoresMut<'a>, id: StoreId, table: TableId) {
                $($T::take(&mut pending.$i, stores, id, table);)*
            }

            #[inline]
            fn finish(pending: Self::Pending) -> Self {
                ($($T::finish(pending.$i),)*)
            }
        }
    };
}

gather!();
for_tuples!(gather);
