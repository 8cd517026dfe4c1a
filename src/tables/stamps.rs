//! The write stamps of a table: those of its entities, those of each column, and one for the table as a whole.
//!
//! The last lets a capture, a digest or a delta pass a table that has stood still without a look at its columns.

use super::ids::{Place, StoreId, TableId};
use super::storage::{Layout, Storage};
use super::stores::Stores;
use super::table::Table;
use crate::paged::{EachStamps, Stamps, Version};
use core::ops::Range;
#[cfg(feature = "serde")]
use {super::table::TableSums, alloc::boxed::Box};

impl Table {
    /// The stamps of one of its columns. They are off in a world that does not track writes.
    #[inline]
    pub(crate) fn column_stamps(&self, store: StoreId) -> &Stamps {
        // Most tables have a few columns, among which a scan is quicker.
        let found = match self.column_stamps.len() {
            0..=8 => self.column_stamps.iter().find(|it| it.0 == store),
            _ => self
                .column_stamps
                .binary_search_by_key(&store, |it| it.0)
                .ok()
                .map(|at| &self.column_stamps[at]),
        };
        found.map_or(Stamps::off(), |it| &it.1)
    }

    #[cfg(feature = "serde")]
    pub(super) fn column_stamps_mut(&mut self, store: StoreId) -> Option<&mut Stamps> {
        let at = self.column_stamps.binary_search_by_key(&store, |it| it.0).ok()?;
        Some(&mut self.column_stamps[at].1)
    }

    /// The settled stamps of one of its columns.
    #[inline]
    pub(crate) fn column_version(&self, store: StoreId) -> Version<'_> {
        [self.entities.stamps(), self.column_stamps(store)].map(|stamps| stamps.settled(self.len()))
    }

    /// Notes a write to one value, if the table has the type.
    #[inline]
    pub(super) fn note_write(&self, store: StoreId, row: usize) {
        let stamps = self.column_stamps(store);
        if stamps.is_on() {
            stamps.mark(row);
            self.stamp.mark();
        }
    }

    /// The same for some rows.
    pub(super) fn note_writes(&self, store: StoreId, rows: Range<usize>) {
        let stamps = self.column_stamps(store);
        if stamps.is_on() {
            stamps.mark_rows(rows);
            self.stamp.mark();
        }
    }

    /// Gives the columns' stamps the room that the list of entities has.
    pub(super) fn cover_columns(&mut self) {
        let rows = self.capacity();
        self.column_stamps.iter_mut().for_each(|(_, stamps)| stamps.cover(rows));
    }

    /// Gives each column a place for its stamps.
    pub(super) fn add_column_stamps(&mut self) {
        if self.column_stamps.len() != self.stores.len() {
            self.column_stamps = self.stores.iter().map(|&store| (store, Stamps::new())).collect();
            self.column_stamps.sort_unstable_by_key(|it| it.0);
        }
    }

    pub(super) fn each_stamps(&mut self, stores: &Stores, visit: EachStamps<'_>) {
        self.add_column_stamps();
        #[cfg(feature = "serde")]
        self.sums.get_or_insert_with(|| {
            Box::new(TableSums {
                columns: self.stores.iter().map(|_| (0, 0)).collect(),
                ..TableSums::default()
            })
        });
        let rows = self.capacity();
        self.entities.each_stamps(visit);
        for (store, stamps) in &mut self.column_stamps {
            visit(stamps, rows, stores.get(*store).page_size());
        }
        // A visit that changes nothing must not make every table look written.
        if self.entities.stamps().is_marked() || self.column_stamps.iter().any(|it| it.1.is_marked()) {
            self.marked();
        }
    }
}

#[cfg(feature = "serde")]
impl Table {
    /// Whether it is known to have the rows and the values of `source`.
    #[inline]
    pub(crate) fn is_same_as(&self, source: &Self) -> bool {
        self.stamp.is_same_as(&source.stamp)
    }

    /// The sums that were kept in this context, if it has not changed since.
    #[inline]
    pub(crate) fn kept_sums(&self, context: u64) -> Option<&TableSums> {
        self.sums.as_deref().filter(|sums| sums.context == context && self.stamp.has_seal(&sums.seal))
    }
}

impl Layout<'_> {
    /// Notes that some values of the type that has this key are handed out mutably, if the table has that type.
    pub(crate) fn mark_rows(self, key: u64, table: TableId, rows: Range<usize>) {
        if let Some(store) = self.types.find(key) {
            self.tables[table.index()].note_writes(store, rows);
        }
    }

    /// The same for one value.
    #[inline(never)]
    pub(crate) fn mark(self, key: u64, place: Place) {
        if let Some(store) = self.types.find(key) {
            self.tables[place.table().index()].note_write(store, place.row());
        }
    }
}

impl Storage {
    #[inline]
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
        self.tables.list.iter_mut().for_each(|table| table.each_stamps(&self.stores, visit));
    }
}

#[cfg(feature = "serde")]
impl Storage {
    /// Where the hashes of a table's pages are kept: those of a column, or else those of its entities.
    pub(crate) fn table_stamps_mut(
        &mut self,
        table: TableId,
        column: Option<StoreId>,
    ) -> Option<&mut Stamps> {
        let table = self.tables.unmarked_mut(table);
        match column {
            Some(store) => table.column_stamps_mut(store),
            None => Some(table.entities.stamps_mut()),
        }
    }

    /// The same for the entity table.
    pub(crate) fn slot_stamps_mut(&mut self) -> Option<&mut Stamps> {
        Some(self.slots.stamps_mut())
    }

    /// Lends a table's sums to be made anew. Until `keep_sums` has sealed them, they count for nothing.
    pub(crate) fn sums_mut(&mut self, table: TableId) -> Option<&mut TableSums> {
        let sums = self.tables.unmarked_mut(table).sums.as_deref_mut()?;
        sums.seal = Default::default();
        Some(sums)
    }

    /// Notes that a table's sums are those of its present state, in this context.
    pub(crate) fn keep_sums(&mut self, table: TableId, context: u64) {
        let Table { sums, entities, stamp, .. } = self.tables.unmarked_mut(table);
        if let Some(sums) = sums {
            (sums.seal, sums.context) = (stamp.seal(entities.stamps()), context);
        }
    }

    /// Exchanges the hashes of the pages of a table with those of the like table in another storage, if it has one.
    pub(crate) fn swap_table_sums(&mut self, table: TableId, other: &mut Self) {
        let table = self.tables.unmarked_mut(table);
        let Some(theirs) = other.tables.find(table.signature).map(|theirs| other.tables.unmarked_mut(theirs))
        else {
            return;
        };
        table.entities.stamps_mut().swap_sums(theirs.entities.stamps_mut());
        for (store, stamps) in &mut table.column_stamps {
            let store = other.stores.types().find(self.stores.types()[*store].key);
            store
                .and_then(|store| theirs.column_stamps_mut(store))
                .into_iter()
                .for_each(|it| it.swap_sums(stamps));
        }
    }
}
