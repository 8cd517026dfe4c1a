//! [`Overrides`]: the components that a spawn is given beside those of its pool or its prefab.

use super::bundle::Bundle;
use super::ids::TableId;
use super::spawn::NewRow;
use super::storage::Storage;
use core::any::Any;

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
