//! The write stamps of tables and slots.
//!
//! A table's list of entities has stamps that every move of a row marks. Each of its columns has stamps of its own,
//! which are marked when a value is handed out mutably. So a column's content is named by the two together.

use super::ids::{Place, StoreId, TableId};
use super::state::{Layout, Storage};
use super::table::Table;
use crate::support::stamps::{EachStamps, Stamps, Version};
use core::ops::Range;

impl Table {
    /// The stamps of one of its columns. They are off in a world that does not track writes.
    #[inline]
    pub(crate) fn column_stamps(&self, store: StoreId) -> &Stamps {
        let mut columns = self.column_stamps.iter().zip(&self.stores);
        columns.find(|(_, id)| **id == store).map_or(Stamps::off(), |(stamps, _)| stamps)
    }

    #[cfg(feature = "serde")]
    pub(super) fn column_stamps_mut(&mut self, store: StoreId) -> Option<&mut Stamps> {
        let mut columns = self.column_stamps.iter_mut().zip(&self.stores);
        columns.find(|(_, id)| **id == store).map(|(stamps, _)| stamps)
    }

    /// The settled stamps of one of its columns.
    #[inline]
    pub(crate) fn column_version(&self, store: StoreId) -> Version<'_> {
        [self.entities.stamps(), self.column_stamps(store)].map(|stamps| stamps.settled(self.len()))
    }

    /// Gives the columns' stamps the room that the list of entities has.
    pub(super) fn cover_columns(&mut self) {
        let rows = self.capacity();
        self.column_stamps.iter_mut().for_each(|stamps| stamps.cover(rows));
    }

    /// Prepares the stamps of a copy of `source`. `own` gives the store here for each store there.
    #[cfg(feature = "serde")]
    pub(super) fn reserve_stamps_like(&mut self, source: &Self, own: impl Fn(StoreId) -> Option<StoreId>) {
        self.add_column_stamps();
        self.entities.stamps_mut().reserve_like(source.entities.stamps());
        for &store in &source.stores {
            if let Some(stamps) = own(store).and_then(|own| self.column_stamps_mut(own)) {
                stamps.reserve_like(source.column_stamps(store));
            }
        }
    }

    /// Gives each column a place for its stamps.
    fn add_column_stamps(&mut self) {
        if self.column_stamps.len() != self.stores.len() {
            self.column_stamps = self.stores.iter().map(|_| Stamps::new()).collect();
        }
    }

    pub(super) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.add_column_stamps();
        let rows = self.capacity();
        self.entities.each_stamps(visit);
        self.column_stamps.iter_mut().for_each(|stamps| visit(stamps, rows));
    }
}

impl Layout<'_> {
    /// Notes that some values of the type that has this key are handed out mutably, if the table has that type.
    pub(crate) fn mark_rows(self, key: u64, table: TableId, rows: Range<usize>) {
        if let Some(store) = self.types.find(key) {
            self.tables[table.index()].column_stamps(store).mark_rows(rows);
        }
    }

    /// The same for one value.
    #[inline(never)]
    pub(crate) fn mark(self, key: u64, place: Place) {
        if let Some(store) = self.types.find(key) {
            self.tables[place.table().index()].column_stamps(store).mark(place.row());
        }
    }
}

impl Storage {
    #[inline(always)]
    pub(crate) fn tracks_writes(&self) -> bool {
        self.slots.tracks_writes()
    }

    /// Whether audits are to look at everything.
    pub(crate) fn checks_writes(&self) -> bool {
        self.checks_writes
    }

    pub(crate) fn set_checks_writes(&mut self, on: bool) {
        self.checks_writes = on;
    }

    pub(crate) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.slots.each_stamps(visit);
        self.tables.list.iter_mut().for_each(|table| table.each_stamps(visit));
    }

    /// Where the hashes of a table's pages are kept: those of a column, or else those of its entities.
    #[cfg(feature = "serde")]
    pub(crate) fn table_stamps_mut(
        &mut self,
        table: TableId,
        column: Option<StoreId>,
    ) -> Option<&mut Stamps> {
        match column {
            Some(store) => self.tables[table].column_stamps_mut(store),
            None => Some(self.tables[table].entities.stamps_mut()),
        }
    }

    /// The same for the entity table.
    #[cfg(feature = "serde")]
    pub(crate) fn slot_stamps_mut(&mut self) -> Option<&mut Stamps> {
        Some(self.slots.stamps_mut())
    }

    /// Exchanges the hashes that are kept for slots and tables with those of another storage.
    #[cfg(feature = "serde")]
    pub(crate) fn swap_sums(&mut self, other: &mut Self) {
        self.slots.stamps_mut().swap_sums(other.slots.stamps_mut());
        for table in &mut self.tables.list[..self.tables.ranked] {
            let Some(theirs) = other.tables.find(table.signature) else { continue };
            let theirs = &mut other.tables[theirs];
            table.entities.stamps_mut().swap_sums(theirs.entities.stamps_mut());
            for (stamps, &store) in table.column_stamps.iter_mut().zip(&table.stores) {
                let store = other.stores.types().find(self.stores.types()[store].key);
                store
                    .and_then(|store| theirs.column_stamps_mut(store))
                    .into_iter()
                    .for_each(|it| it.swap_sums(stamps));
            }
        }
    }
}
