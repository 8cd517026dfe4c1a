//! Components that belong to no entity yet, such as those that commands carry.

use super::bundle::Bundle;
use super::ids::{StoreId, TableId};
use super::store::Store;
use super::stores::Stores;
use crate::support::unwind::visit_all;
use alloc::collections::TryReserveError;

/// One list of values for each type.
#[derive(Debug)]
pub(crate) struct ValueBuffer(Stores);

impl Default for ValueBuffer {
    fn default() -> Self {
        let mut stores = Stores::default();
        stores.set_width(1);
        Self(stores)
    }
}

impl ValueBuffer {
    /// The lists of `B`'s types, which are made if need be.
    #[inline(always)]
    pub(crate) fn columns<B: Bundle>(&mut self) -> B::Columns<'_> {
        B::columns(&mut self.0, TableId::ONLY)
    }

    /// Adds each of a bundle's components to the list of its type.
    #[inline(always)]
    pub(crate) fn push(&mut self, bundle: impl Bundle) {
        bundle.push_to(&mut self.0, TableId::ONLY);
    }

    /// The id of the list of `model`'s type, which is made if need be.
    pub(crate) fn register_like(&mut self, model: &dyn Store) -> StoreId {
        self.0.register_like(model)
    }

    /// Each type's list, as a store with one column.
    pub(crate) fn lists(&self) -> impl Iterator<Item = (StoreId, &dyn Store)> {
        self.0.ids().map(|id| (id, self.0.get(id)))
    }

    /// Makes room for this many values of `model`'s type in all.
    pub(crate) fn reserve(&mut self, model: &dyn Store, values: usize) -> Result<(), TryReserveError> {
        let id = self.register_like(model);
        self.0.get_mut(id).reserve(TableId::ONLY, values)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.own_bytes() + self.lists().map(|(_, list)| list.column_bytes(TableId::ONLY)).sum::<usize>()
    }

    pub(crate) fn reverse(&mut self) {
        self.0.ids().for_each(|id| self.0.get_mut(id).reverse(TableId::ONLY));
    }

    pub(crate) fn clear(&mut self) {
        visit_all(self.0.ids(), |id| self.truncate(id, 0));
    }

    pub(crate) fn truncate(&mut self, id: StoreId, len: usize) {
        self.0.get_mut(id).truncate(TableId::ONLY, len);
    }
}

#[cfg(feature = "parallel")]
impl ValueBuffer {
    /// Moves all the values of `source` to the ends of these lists. `moved` is told each list that
    /// grew, and where in it the new values are.
    pub(crate) fn append(
        &mut self,
        source: &mut Self,
        mut moved: impl FnMut(StoreId, core::ops::Range<usize>),
    ) {
        for from in source.0.ids() {
            let from = source.0.get_mut(from);
            if from.len(TableId::ONLY) > 0 {
                let id = self.register_like(from);
                let list = self.0.get_mut(id);
                let start = list.len(TableId::ONLY);
                list.append(TableId::ONLY, from, false);
                moved(id, start..list.len(TableId::ONLY));
            }
        }
    }

    pub(crate) fn swap(&mut self, id: StoreId, a: usize, b: usize) {
        self.0.get_mut(id).swap_rows(TableId::ONLY, a, b);
    }
}
