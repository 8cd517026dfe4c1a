//! [`Overrides`]: the components that a spawn is given beside those of its pool or its prefab, and their row.

use super::bundle::Bundle;
use super::ids::TableId;
use super::storage::Storage;
use super::store::Component;
use super::stores::Stores;
use core::any::Any;

/// The row of an entity that is being spawned from values whose types are known only at run time.
pub(crate) struct NewRow<'a> {
    pub(super) stores: &'a mut Stores,
    pub(super) table: TableId,
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(super) row: usize,
}

impl NewRow<'_> {
    /// Adds the row's value of one of its table's types.
    #[inline]
    pub(crate) fn push<T: Component>(&mut self, value: T) {
        self.stores.column_mut(self.table).push(value);
    }

    /// The store of one of its table's types, with the table and the row to add to it.
    #[cfg(feature = "serde")]
    #[inline]
    pub(crate) fn store(&mut self, key: u64) -> (&mut dyn super::store::Store, TableId, usize) {
        let id = self.stores.types().find(key).expect("the table has the type");
        (self.stores.get_mut(id), self.table, self.row)
    }
}

/// A bundle, or some values of run-time types. Their types are distinct.
pub(crate) trait Overrides {
    /// Whether one of them has the type of this key.
    fn has(&self, key: u64) -> bool;

    /// What a function makes of the value of that type.
    fn rate(&self, key: u64, rate: &dyn Fn(&dyn Any) -> f64) -> Option<f64>;

    /// The table that has their types and those of `base`.
    fn table_beyond(&self, base: TableId, storage: &mut Storage) -> TableId;

    fn push_into(self, row: &mut NewRow<'_>);
}

impl<B: Bundle> Overrides for B {
    #[inline]
    fn has(&self, key: u64) -> bool {
        self.find(key).is_some()
    }

    #[inline]
    fn rate(&self, key: u64, rate: &dyn Fn(&dyn Any) -> f64) -> Option<f64> {
        self.find(key).map(rate)
    }

    #[inline]
    fn table_beyond(&self, base: TableId, storage: &mut Storage) -> TableId {
        storage.table_with::<B>(base)
    }

    #[inline]
    fn push_into(self, row: &mut NewRow<'_>) {
        self.push_to(row.stores, row.table);
    }
}
