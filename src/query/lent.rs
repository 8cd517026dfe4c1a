//! The columns that a system's parameter is lent: one query, or a set of queries that take turns.
//!
//! A query sees all the columns of a type in one place: in the world, or in what its system was lent. So
//! if any query of a set writes a type, the set is lent that type's column in each table where any of its
//! queries borrows the type, even if only to read. The other types are read in the world.

use super::borrow::Borrow;
use super::data::{Offer, QueryData};
use super::filter::QueryFilter;
use super::view::Query;
use crate::support::tuples::for_tuples;
use crate::tables::{LentStore, SparseSets, Storage, Types};
use alloc::vec::Vec;

/// Which columns of a type that it writes a system is lent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loan {
    /// Those of the tables that its queries match, so that other queries can have the rest.
    Matching,
    /// All of them, which is quicker.
    All,
}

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

/// Whether a set writes a type whose key `is_meant`. An optimised build works it out at compile time.
#[inline]
fn writes<S: QuerySet>(is_meant: impl Fn(u64) -> bool) -> bool {
    let mut writes = false;
    S::borrows(&mut |borrow| writes |= borrow.writes && is_meant(borrow.key));
    writes
}

/// A store for each type that a set of queries writes.
#[derive(Debug, Default)]
pub struct LentColumns {
    stores: Vec<LentStore>,
    /// It is false while a type has no store, because no world has met it.
    is_complete: bool,
}

impl LentColumns {
    /// Moves the set's columns out of the storage. A second call moves them back.
    #[inline]
    pub(crate) fn swap<S: QuerySet>(&mut self, storage: &mut Storage, loan: Loan) {
        if !writes::<S>(|_| true) {
            return;
        }
        if !self.is_complete {
            self.complete(storage, |mut visit| S::borrows(&mut visit));
        }
        match loan {
            Loan::All => self.swap_whole(storage),
            Loan::Matching => self.swap_matching(storage, S::word),
        }
    }

    #[cold]
    fn complete(&mut self, storage: &Storage, borrows: fn(&mut dyn FnMut(Borrow))) {
        self.is_complete = true;
        borrows(&mut |Borrow { key, writes, .. }| {
            if writes && self.stores.iter().all(|lent| lent.key != key) {
                let lent = LentStore::new(storage, key);
                self.is_complete &= lent.is_some();
                self.stores.extend(lent);
            }
        });
    }

    /// One copy of this serves all systems, which is quicker than a copy in each.
    #[inline(never)]
    fn swap_whole(&mut self, storage: &mut Storage) {
        for lent in &mut self.stores {
            lent.swap_whole(storage);
        }
    }

    fn swap_matching(&mut self, storage: &mut Storage, word: fn(&Types, u64, usize) -> u64) {
        for lent in &mut self.stores {
            let key = lent.key;
            lent.swap_columns(storage, &|types, at| word(types, key, at));
        }
    }

    /// One query of the set `S`, while the columns are lent.
    #[inline]
    pub(crate) fn query<'a, S: QuerySet, D: QueryData, F: QueryFilter>(
        &'a mut self,
        storage: &'a Storage,
        sets: &'a dyn SparseSets,
    ) -> Query<'a, D, F> {
        let layout = storage.layout();
        let mut columns = D::unfilled(layout.types, layout.tables, sets);
        let mut uses_lent = false;
        D::borrows(&mut |Borrow { key, .. }| {
            if writes::<S>(|written| written == key) {
                uses_lent = true;
            } else if let Some(id) = layout.types.find(key) {
                D::accept(&mut columns, &mut Offer { key, unique: None, shared: Some(storage.store(id)) });
            }
        });
        if uses_lent {
            for LentStore { key, store, .. } in &mut self.stores {
                D::accept(&mut columns, &mut Offer { key: *key, unique: Some(&mut **store), shared: None });
            }
        }
        Query::new(layout, sets, columns).into_param()
    }
}
