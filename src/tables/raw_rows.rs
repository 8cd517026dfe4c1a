//! Adding rows and components whose types are all defined at run time.

use super::demand::FollowsSlots;
use super::ids::{Place, TableId};
use super::raw::RawStore;
use super::spawn::Spawned;
use super::storage::Storage;
use super::store::Store;
use super::stores::Stores;
use crate::handle::Entity;
use alloc::{boxed::Box, vec::Vec};
use core::ops::Range;

/// The values that some rows get of one run-time type.
pub(crate) trait RawColumn: Copy {
    fn key(self) -> u64;

    /// An empty store of the type.
    fn model(&self) -> &dyn Store;

    /// Replaces these rows of a column, or appends them.
    fn write(self, store: &mut RawStore, table: TableId, rows: Range<usize>);
}

#[inline(always)]
fn write_all(columns: &[impl RawColumn], stores: &mut Stores, table: TableId, rows: Range<usize>) {
    for column in columns {
        let id = stores.types().find(column.key()).expect("the table has the type");
        column.write(RawStore::of_mut(stores.get_mut(id)), table, rows.clone());
    }
}

impl Storage {
    /// The table that has just the types of these columns, unless it is still to be made. None has a type twice.
    #[inline]
    pub(crate) fn find_raw_table(&self, columns: &[impl RawColumn]) -> Option<TableId> {
        self.tables.find(columns.iter().fold(0, |sum, column| sum.wrapping_add(column.key())))
    }

    /// The table that has the types of `base`, and those of these columns, which must be distinct.
    pub(crate) fn table_with_raw(&mut self, base: TableId, columns: &[impl RawColumn]) -> TableId {
        let added =
            columns.iter().map(|it| it.key()).filter(|&key| self.types().find_in(key, base).is_none());
        self.tables.find(added.fold(self.tables[base].signature, u64::wrapping_add)).unwrap_or_else(|| {
            let stores = Vec::from_iter(columns.iter().map(|it| self.stores.register_like(it.model())));
            self.table_beyond(base, stores)
        })
    }

    /// Spawns this many entities in the table of these columns.
    pub(crate) fn spawn_raw(
        &mut self,
        (table, count): (TableId, usize),
        columns: &[impl RawColumn],
        follower: &mut dyn FollowsSlots,
    ) -> Spawned<'_> {
        self.make_room(table, count, follower);
        let first = self.tables[table].len();
        write_all(columns, &mut self.stores, table, first..first + count);
        self.finish_rows(table, count, follower)
    }

    /// Does what `insert` does, for a live entity.
    pub(crate) fn insert_raw(
        &mut self,
        (entity, place): (Entity, Place),
        columns: &[impl RawColumn],
        follower: &mut dyn FollowsSlots,
    ) {
        let to = self.table_with_raw(place.table(), columns);
        self.write_row(entity, place, to, follower, |stores, to, row| {
            write_all(columns, stores, to, row..row + 1)
        });
    }

    /// Exchanges the whole store of a type with one that a system holds, to lend it or to take it back.
    pub(crate) fn swap_store(&mut self, lent: &mut Box<dyn Store>) {
        let id = self.stores.register_like(&**lent);
        self.stores.swap(id, lent);
    }
}
