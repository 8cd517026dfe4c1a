//! The values that edits bring into a world, and those that they take out.

use super::ids::{StoreId, TableId};
use super::store::{Component, Store};
use super::stores::Stores;
use crate::support::reserve::heap_bytes;
use crate::support::scratch::with_headroom;
use crate::support::unwind::visit_all;
use alloc::vec::{Drain, Vec};

/// The first column, which is where values are decoded to.
const INCOMING: TableId = TableId::ONLY;
const OUTGOING: TableId = TableId::new(1);

/// Every stack has room for this many values.
const LEAST_VALUES: usize = 32;

/// Two stacks for each type. An edit takes values from the incoming one and puts values on the outgoing one.
pub(crate) struct Stacks {
    stores: Stores,
    /// By store: the most values that a stack has had to hold, and how many both have room for.
    sizes: Vec<(usize, usize)>,
}

impl Default for Stacks {
    fn default() -> Self {
        let mut stores = Stores::default();
        stores.set_width(2);
        Self { stores, sizes: Vec::new() }
    }
}

impl Stacks {
    /// The store whose first column is the incoming stack of `model`'s type.
    #[inline]
    pub(crate) fn like(&mut self, model: &dyn Store) -> &mut dyn Store {
        let id = self.stores.register_like(model);
        self.stores.get_mut(id)
    }

    /// The same for `T`.
    #[inline]
    pub(crate) fn of<T: Component>(&mut self) -> &mut dyn Store {
        let id = self.stores.register::<T>();
        self.stores.get_mut(id)
    }

    /// Panics if there is no incoming value.
    #[inline]
    pub(crate) fn take<T: Component>(&mut self) -> T {
        self.stores.column_mut(INCOMING).pop().expect("an edit is given its values")
    }

    /// Takes the last `count` incoming values, in the order in which they came.
    pub(crate) fn take_many<T: Component>(&mut self, count: usize) -> Drain<'_, T> {
        let id = self.stores.register::<T>();
        self.note_need(id, count);
        let values = self.stores.column_mut(INCOMING);
        values.drain(values.len() - count..)
    }

    #[inline]
    pub(crate) fn put<T: Component>(&mut self, value: T) {
        self.stores.column_mut(OUTGOING).push(value);
    }

    /// Moves the last few incoming values to these places, and what was there to the outgoing ones.
    pub(crate) fn replace_all<T: Component>(&mut self, places: &mut [T]) {
        let id = self.stores.register::<T>();
        self.note_need(id, places.len());
        let [new, old] = self.stores.get_mut(id).typed_mut::<T>().0.pair_mut([INCOMING, OUTGOING]);
        let new = new.drain(new.len() - places.len()..);
        old.extend(places.iter_mut().zip(new).map(|(place, new)| core::mem::replace(place, new)));
    }

    /// Moves an incoming value to the end of a column.
    #[inline]
    pub(super) fn take_into(&mut self, store: &mut dyn Store, table: TableId) {
        self.like(store).pass_last(INCOMING, store, table);
    }

    /// Moves the last value of a column to the outgoing ones.
    #[inline]
    pub(super) fn put_from(&mut self, store: &mut dyn Store, table: TableId) {
        let stacks = self.like(store);
        store.pass_last(table, stacks, OUTGOING);
    }

    /// Moves an incoming value to each of these rows, and what was there to the outgoing ones.
    pub(super) fn replace_rows(&mut self, store: &mut dyn Store, table: TableId, rows: &[u32]) {
        let stacks = self.like(store);
        store.replace_rows(table, rows, stacks, INCOMING, OUTGOING);
    }

    /// Makes the outgoing values the incoming ones, so that the edits which took them out can be undone.
    pub(crate) fn reverse(&mut self) {
        self.stores.ids().for_each(|id| self.stores.get_mut(id).swap_columns(INCOMING, OUTGOING));
    }

    fn note_need(&mut self, id: StoreId, values: usize) {
        self.sizes.resize(self.stores.len(), (0, 0));
        self.sizes[id.index()].0 = self.sizes[id.index()].0.max(values);
    }

    /// Drops the outgoing values, and returns the size of its buffers.
    pub(crate) fn reset(&mut self) -> usize {
        let mut bytes = 0;
        visit_all(self.stores.ids(), |id| {
            let outgoing = self.stores.get(id).len(OUTGOING);
            self.note_need(id, outgoing.max(LEAST_VALUES));
            let (store, (needed, room)) = (self.stores.get_mut(id), &mut self.sizes[id.index()]);
            if needed > room {
                *room = with_headroom(*needed, store.column_bytes(OUTGOING) / outgoing.max(1));
            }
            for column in [INCOMING, OUTGOING] {
                store.truncate(column, 0);
                // If this fails, the stack grows when it needs to.
                let _ = store.reserve(column, *room);
                bytes += store.column_bytes(column);
            }
        });
        bytes + self.stores.own_bytes() + heap_bytes(&self.sizes)
    }
}
