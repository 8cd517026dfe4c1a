//! The stores of all component types, and which tables have each type.

use super::id_map::{IdMap, type_key};
use super::ids::{StoreId, TableId};
use super::store::{Component, Store, TypedStore};
use crate::support::reserve::heap_bytes;
use alloc::{boxed::Box, vec, vec::Vec};
use core::ops::Index;

/// What is known of a component type while its store is borrowed.
#[derive(Debug)]
pub struct TypeInfo {
    pub(crate) key: u64,
    pub(crate) name: &'static str,
    /// Whether a schema that has filled this world declares it as a sparse component too. Neither use is then a slip.
    pub(super) is_also_sparse: bool,
    mask: Vec<u64>,
    /// How many tables have it.
    tables: usize,
    pub(super) places: ColumnPlaces,
}

/// The size of a store's list of columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ColumnPlaces {
    count: u32,
    /// Whether it has a column only for the tables that have the type.
    is_packed: bool,
}

/// A store has a column for every table unless that would make more than these, and `PLACES_PER_COLUMN` for each column
/// that exists. So memory follows the columns, and only a rare type in a world of many tables needs a search.
pub(super) const FREE_PLACES: usize = 64;
pub(super) const PLACES_PER_COLUMN: usize = 8;

impl TypeInfo {
    /// Whether a table has it, or it is declared both as a component and as a sparse one.
    pub(super) fn belongs_in_tables(&self) -> bool {
        self.is_also_sparse || self.mask.iter().any(|&word| word != 0)
    }

    /// A bit per table position: whether that table has the type. Queries combine these words.
    #[inline]
    pub(crate) fn mask(&self) -> &[u64] {
        &self.mask
    }

    #[inline]
    pub(crate) fn is_in(&self, table: TableId) -> bool {
        self.mask[table.index() / 64] >> (table.index() % 64) & 1 == 1
    }

    /// The first table that has the type.
    #[cfg(feature = "serde")]
    pub(crate) fn first_table(&self) -> Option<TableId> {
        let word = self.mask.iter().position(|&word| word != 0)?;
        Some(TableId::new(64 * word + self.mask[word].trailing_zeros() as usize))
    }

    #[cfg(feature = "serde")]
    pub(super) fn is_in_a_table(&self) -> bool {
        self.tables > 0
    }

    /// The tables that have the type, in order.
    #[inline]
    pub(crate) fn tables(&self) -> impl Iterator<Item = TableId> {
        self.mask.iter().enumerate().flat_map(|(at, &word)| {
            let words = core::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            words
                .take_while(|&word| word != 0)
                .map(move |word| TableId::new(64 * at + word.trailing_zeros() as usize))
        })
    }

    fn toggle(&mut self, table: TableId) {
        self.mask[table.index() / 64] ^= 1 << (table.index() % 64);
    }

    /// Gives its store the layout that suits a world of this many tables.
    fn lay_out(&mut self, store: &mut dyn Store, width: usize) {
        // A store that is packed waits for twice the columns, so that none changes back and forth.
        let places =
            FREE_PLACES + self.tables * PLACES_PER_COLUMN / if self.places.is_packed { 2 } else { 1 };
        let is_packed = width > places;
        self.places = ColumnPlaces { count: if is_packed { self.tables } else { width } as u32, is_packed };
        if is_packed { store.pack(&self.mask) } else { store.set_width(width) }
    }
}

/// The component types met so far.
#[derive(Debug, Default)]
pub struct Types {
    ids: IdMap,
    list: Vec<TypeInfo>,
}

impl Types {
    /// The store of the type that has this key.
    #[inline]
    pub(crate) fn find(&self, key: u64) -> Option<StoreId> {
        self.ids.get(key).map(StoreId)
    }

    #[inline]
    pub(crate) fn id<T: Component>(&self) -> Option<StoreId> {
        self.find(type_key::<T>())
    }

    #[inline]
    pub(super) fn get(&self, id: StoreId) -> Option<&TypeInfo> {
        self.list.get(id.0)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &TypeInfo> {
        self.list.iter()
    }

    /// The store of the type that has this key, if the table has that type.
    #[inline]
    pub(crate) fn find_in(&self, key: u64, table: TableId) -> Option<StoreId> {
        self.find(key).filter(|&id| self[id].is_in(table))
    }
}

impl Index<StoreId> for Types {
    type Output = TypeInfo;

    #[inline]
    fn index(&self, id: StoreId) -> &TypeInfo {
        &self.list[id.0]
    }
}

/// A store per type.
#[derive(Debug, Default)]
pub struct Stores {
    types: Types,
    list: Vec<Box<dyn Store>>,
    /// How many tables there are.
    width: usize,
}

impl Stores {
    #[inline]
    pub(super) fn types(&self) -> &Types {
        &self.types
    }

    #[inline]
    pub(super) fn get(&self, id: StoreId) -> &dyn Store {
        &*self.list[id.0]
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: StoreId) -> &mut dyn Store {
        &mut *self.list[id.0]
    }

    /// Several stores at once. Their ids must be distinct.
    #[inline]
    pub(super) fn get_disjoint_mut<const N: usize>(&mut self, ids: [usize; N]) -> [&mut Box<dyn Store>; N] {
        self.list.get_disjoint_mut(ids).expect("a bundle's types are distinct")
    }

    /// Exchanges a whole store with another of its type.
    #[inline]
    pub(super) fn swap(&mut self, id: StoreId, other: &mut Box<dyn Store>) {
        core::mem::swap(&mut self.list[id.0], other);
    }

    /// How many stores there are.
    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = StoreId> + use<> {
        (0..self.list.len()).map(StoreId)
    }

    #[inline]
    pub(super) fn split_mut(&mut self) -> (&Types, StoresMut<'_>) {
        (&self.types, StoresMut { first: 0, stores: &mut self.list })
    }

    /// The id of `T`'s store, which is made if need be.
    #[inline(always)]
    pub(super) fn register<T: Component>(&mut self) -> StoreId {
        match self.types.id::<T>() {
            Some(id) => id,
            None => self.register_like(&TypedStore::<T>::default()),
        }
    }

    /// The id of the store of `model`'s type, which is made if need be.
    #[inline]
    pub(super) fn register_like(&mut self, model: &dyn Store) -> StoreId {
        self.types.find(model.identity().0).unwrap_or_else(|| self.add_like(model))
    }

    #[cold]
    fn add_like(&mut self, model: &dyn Store) -> StoreId {
        let ((key, name), mut store) = (model.identity(), model.sibling());
        let mask = vec![0; self.width.div_ceil(64)];
        let mut info =
            TypeInfo { key, name, is_also_sparse: false, mask, tables: 0, places: ColumnPlaces::default() };
        info.lay_out(&mut *store, self.width);
        self.types.ids.set(key, self.list.len());
        self.types.list.push(info);
        self.list.push(store);
        StoreId(self.list.len() - 1)
    }

    #[cfg(feature = "serde")]
    pub(super) fn allow_as_sparse(&mut self, model: &dyn Store) {
        let id = self.register_like(model);
        self.types.list[id.0].is_also_sparse = true;
    }

    /// Drops the stores that are `unwanted`, which no table may have. Gives the new id of each of the others, by its
    /// old one.
    #[cfg(feature = "serde")]
    pub(super) fn drop_stores(&mut self, unwanted: &[bool]) -> Vec<StoreId> {
        let old = core::mem::take(&mut self.list).into_iter().zip(core::mem::take(&mut self.types).list);
        let keep = |((store, info), &is_unwanted): ((_, TypeInfo), &bool)| {
            let id = StoreId(self.list.len());
            if !is_unwanted {
                self.types.ids.set(info.key, id.0);
                self.types.list.push(info);
                self.list.push(store);
            }
            id
        };
        old.zip(unwanted).map(keep).collect()
    }

    /// `T`'s column in a table. The store is made if need be.
    #[inline]
    pub(super) fn column_mut<T: Component>(&mut self, table: TableId) -> &mut Vec<T> {
        let id = self.register::<T>();
        self.get_mut(id).typed_mut().column_mut(table)
    }

    /// Adds a table that has these types.
    pub(super) fn add_table(&mut self, types: &[StoreId]) -> TableId {
        let table = TableId::new(self.width);
        self.width += 1;
        if table.index().is_multiple_of(64) {
            self.types.list.iter_mut().for_each(|info| info.mask.push(0));
        }
        for id in types {
            self.types.list[id.0].toggle(table);
            self.types.list[id.0].tables += 1;
        }
        for (store, info) in self.list.iter_mut().zip(&mut self.types.list) {
            if !info.places.is_packed || info.is_in(table) {
                info.lay_out(&mut **store, self.width);
            }
        }
        table
    }

    /// Sets the number of tables. Those that this adds have no types, and those that it drops must be empty.
    pub(super) fn set_width(&mut self, width: usize) {
        for (store, info) in self.list.iter_mut().zip(&mut self.types.list) {
            info.mask.resize(width.div_ceil(64), 0);
            info.mask.shrink_to_fit();
            if let Some(partial) = info.mask.get_mut(width / 64) {
                *partial &= (1 << (width % 64)) - 1;
            }
            info.tables = info.mask.iter().map(|word| word.count_ones() as usize).sum();
            info.lay_out(&mut **store, width);
        }
        self.width = width;
    }

    /// Swaps the columns of two tables, given the types of each.
    pub(super) fn swap_tables(
        &mut self,
        (a, a_types): (TableId, &[StoreId]),
        (b, b_types): (TableId, &[StoreId]),
    ) {
        // The bits change last, so that they still tell which types the first loop has met.
        let only_in_b = b_types.iter().filter(|id| !self.types.list[id.0].is_in(a));
        a_types.iter().chain(only_in_b).for_each(|id| self.list[id.0].swap_columns(a, b));
        for (types, from, to) in [(a_types, a, b), (b_types, b, a)] {
            for id in types {
                self.types.list[id.0].toggle(from);
                self.types.list[id.0].toggle(to);
            }
        }
    }

    /// The size of everything but the columns' buffers.
    pub(super) fn own_bytes(&self) -> usize {
        let each = self.ids().map(|id| self.get(id).own_bytes() + heap_bytes(&self.types[id].mask));
        each.sum::<usize>() + heap_bytes(&self.list) + heap_bytes(&self.types.list) + self.types.ids.bytes()
    }
}

/// The stores that a query may still borrow. It hands them out in order of id, which is how safe code
/// can hold several at once.
#[derive(Debug)]
pub struct StoresMut<'a> {
    /// The id of the first store that is left.
    first: usize,
    stores: &'a mut [Box<dyn Store>],
}

impl<'a> StoresMut<'a> {
    /// Whether this store has been neither handed out nor passed.
    #[inline]
    pub(crate) fn has(&self, id: StoreId) -> bool {
        id.0 >= self.first
    }

    /// Hands out a store, and gives up those before it.
    #[inline]
    pub(crate) fn take(&mut self, id: StoreId) -> &'a mut dyn Store {
        let stores = &mut core::mem::take(&mut self.stores)[id.0 - self.first..];
        let (store, rest) = stores.split_first_mut().expect("an id has its store");
        *self = Self { first: id.0 + 1, stores: rest };
        &mut **store
    }
}
