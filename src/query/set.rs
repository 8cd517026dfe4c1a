//! Columns that are lent to several queries, which take turns with them.
//!
//! A query sees all the columns of a type in one place: in the world, or in what its system was lent. So
//! if any query of a set writes a type, the set is lent that type's column in each table where any of its
//! queries borrows the type, even if only to read. The other types are read in the world.

use super::borrow::Borrow;
use super::data::{Offer, QueryData};
use super::filter::QueryFilter;
use super::view::Query;
use crate::support::tuples::for_tuples;
use crate::tables::{SparseSets, Storage, Store, TableId, Types};
use alloc::{boxed::Box, vec::Vec};
use core::iter::successors;

/// A tuple of queries.
pub(crate) trait QuerySet {
    fn borrows(visit: &mut impl FnMut(Borrow));

    /// A bit for each of the 64 tables from `64 * word` on: whether a query that borrows the type with
    /// this key matches it.
    fn word(types: &Types, key: u64, word: usize) -> u64;
}

#[inline]
fn word_of<D: QueryData, F: QueryFilter>(types: &Types, key: u64, word: usize) -> u64 {
    let mut borrows = false;
    D::borrows(&mut |borrow| borrows |= borrow.key == key);
    if borrows { <(D::Required, F)>::word(<(D::Required, F)>::masks(types), word) } else { 0 }
}

macro_rules! query_set {
    ($($T:ident $i:tt),*) => {
        impl<$($T: Member),*> QuerySet for ($($T,)*) {
            #[inline]
            fn borrows(visit: &mut impl FnMut(Borrow)) {
                $($T::Data::borrows(visit);)*
            }

            #[inline]
            fn word(types: &Types, key: u64, word: usize) -> u64 {
                $(word_of::<$T::Data, $T::Filter>(types, key, word))|*
            }
        }
    };
}

for_tuples!(query_set);

/// A query, taken apart.
trait Member {
    type Data: QueryData;
    type Filter: QueryFilter;
}

impl<D: QueryData, F: QueryFilter> Member for Query<'_, D, F> {
    type Data = D;
    type Filter = F;
}

/// A store for each type that a set of queries writes, with the type's key.
#[derive(Debug, Default)]
pub struct SetColumns(Vec<(u64, Box<dyn Store>)>);

impl SetColumns {
    fn has(&self, key: u64) -> bool {
        self.0.iter().any(|&(other, _)| other == key)
    }

    /// Moves the set's columns out of the storage. A second call moves them back.
    pub(crate) fn swap<S: QuerySet>(&mut self, storage: &mut Storage) {
        S::borrows(&mut |Borrow { key, writes, .. }| {
            if writes
                && !self.has(key)
                && let Some(id) = storage.types().find(key)
            {
                self.0.push((key, storage.store(id).sibling()));
            }
        });
        for (key, lent) in &mut self.0 {
            let (layout, mut stores) = storage.split_mut();
            // A schedule can go on to a world that has never met the type.
            let Some(id) = layout.types.find(*key) else { continue };
            let words = layout.types[id].mask().iter().enumerate();
            let mut tables =
                words.flat_map(|(word, has)| tables_in(word, has & S::word(layout.types, *key, word)));
            stores.take(id).swap_columns_with(&mut **lent, &mut tables);
        }
    }

    /// One query of the set, while the columns are lent.
    #[inline]
    pub(crate) fn query<'a, D: QueryData, F: QueryFilter>(
        &'a mut self,
        storage: &'a Storage,
        sets: &'a dyn SparseSets,
    ) -> Query<'a, D, F> {
        let layout = storage.layout();
        let mut columns = D::unfilled(layout.types, layout.tables, sets);
        D::borrows(&mut |Borrow { key, .. }| {
            if let Some(id) = layout.types.find(key).filter(|_| !self.has(key)) {
                D::accept(&mut columns, &mut Offer { key, unique: None, shared: Some(storage.store(id)) });
            }
        });
        for (key, lent) in &mut self.0 {
            D::accept(&mut columns, &mut Offer { key: *key, unique: Some(&mut **lent), shared: None });
        }
        Query::new(layout, sets, columns).into_param()
    }
}

/// The tables whose bits are set in one word of a mask.
fn tables_in(word: usize, bits: u64) -> impl Iterator<Item = TableId> {
    let rests = successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
    rests
        .take_while(|&bits| bits != 0)
        .map(move |bits| TableId::new(64 * word + bits.trailing_zeros() as usize))
}
