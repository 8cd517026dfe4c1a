//! Inserting and removing a component whose type only a store knows.

use super::demand::FollowsSlots;
use super::ids::{Place, StoreId, TableId};
use super::state::Storage;
use super::store::Store;
use crate::handle::Entity;
use alloc::vec;

impl Storage {
    /// Does what `insert` does, for a live entity and the type that has this key and model. `write` must replace or
    /// append a row.
    pub(crate) fn insert_like(
        &mut self,
        (entity, place): (Entity, Place),
        (key, model): (u64, &dyn Store),
        follower: &mut dyn FollowsSlots,
        write: impl FnOnce(&mut dyn Store, TableId, usize),
    ) {
        let (id, base) =
            (self.types().find(key).unwrap_or_else(|| self.stores.register_like(model)), place.table());
        if self.types()[id].is_in(base) {
            self.tables[base].column_stamps(id).mark(place.row());
            return write(self.stores.get_mut(id), base, place.row());
        }
        let found = self.tables.find(self.tables[base].signature.wrapping_add(self.types()[id].key));
        let to = found.unwrap_or_else(|| self.table_beyond(base, vec![id]));
        self.write_row(entity, place, to, follower, |stores, to, row| write(stores.get_mut(id), to, row));
    }

    /// Does what `remove` does, for a live entity that has the type of this store, and drops the value.
    pub(crate) fn remove_like(
        &mut self,
        (entity, place): (Entity, Place),
        id: StoreId,
        follower: &mut dyn FollowsSlots,
    ) {
        let row = self.move_out_of(entity, place, id, follower);
        self.stores.get_mut(id).drop_row(place.table(), row);
    }
}
