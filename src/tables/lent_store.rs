//! [`LentStore`]: where a system holds the columns that it writes, while the rest of the world is shared.

use super::ids::StoreId;
use super::storage::Storage;
use super::store::Store;
use super::stores::{ColumnPlaces, Stores, TypeInfo, Types};
use alloc::boxed::Box;

/// A second store of one type. Its columns are empty except between two swaps.
#[derive(Debug)]
pub(crate) struct LentStore {
    pub(crate) key: u64,
    pub(crate) store: Box<dyn Store>,
    /// The id of the type in the last world. A schedule can go on to another, which may not even have the type.
    id: StoreId,
    /// The layout that it has room for.
    layout: Option<ColumnPlaces>,
    /// Whether it is the world's store for now.
    is_swapped: bool,
}

impl LentStore {
    /// It is `None` if the world has not met the type.
    pub(crate) fn new(storage: &Storage, key: u64) -> Option<Self> {
        let id = storage.types().find(key)?;
        Some(Self { key, store: storage.store(id).sibling(), id, layout: None, is_swapped: false })
    }

    /// Exchanges the whole store with the world's, which takes one move however many tables there are.
    #[inline]
    pub(crate) fn swap_whole(&mut self, Storage { stores, .. }: &mut Storage) {
        let is_as_before = |info: &TypeInfo| info.key == self.key && Some(info.places) == self.layout;
        if self.is_swapped || stores.types().get(self.id).is_some_and(is_as_before) || self.follow(stores) {
            stores.swap(self.id, &mut self.store);
            self.is_swapped = !self.is_swapped;
        }
    }

    /// Finds the world's store anew, if there is one. It makes the room for `swap_columns`, so that this allocation
    /// follows the making of a table, and not the later frame in which the system first goes to another thread.
    #[cold]
    fn follow(&mut self, stores: &mut Stores) -> bool {
        let Some(id) = stores.types().find(self.key) else { return false };
        stores.get_mut(id).swap_columns_with(&mut *self.store, &mut core::iter::empty());
        (self.id, self.layout) = (id, Some(stores.types()[id].places));
        true
    }

    /// Exchanges the columns of some tables with the world's. `wanted` gives a bit for each of the 64 tables from 64
    /// times its second argument on.
    pub(crate) fn swap_columns(&mut self, storage: &mut Storage, wanted: &dyn Fn(&Types, usize) -> u64) {
        let (types, mut stores) = storage.stores.split_mut();
        let Some(id) = types.find(self.key) else { return };
        let mut mask = types[id].mask().iter().enumerate().map(|(at, has)| has & wanted(types, at));
        stores.take(id).swap_columns_with(&mut *self.store, &mut mask);
    }
}
