//! Filling tables wholesale, for loads, merges and checkpoints.

use super::demand::{FollowsSlots, SlotDemand};
use super::entity_table::EntityTable;
use super::ids::{Place, StoreId, TableId};
use super::storage::Storage;
use super::store::Store;
#[cfg(any(feature = "serde", feature = "parallel"))]
use super::store::append;
use super::table::Table;
use crate::handle::Entity;
use crate::paged::Changed;
use crate::support::reserve::expect_room;
use alloc::collections::{BTreeMap, TryReserveError};
use alloc::{boxed::Box, vec, vec::Vec};

/// The rows that a save has for one table.
pub(crate) struct SavedRows {
    pub(crate) entities: Vec<Entity>,
    /// How many of the rows are enabled. They come first.
    pub(crate) enabled: usize,
    /// A store with one column for each of the table's types.
    pub(crate) columns: Vec<Box<dyn Store>>,
}

/// Makes a table's column in the second store a copy of that in the first, given the rows in which they may differ.
/// It returns `false` if it has made new values instead.
pub(crate) type CopyColumn = dyn Fn(&dyn Store, &mut dyn Store, TableId, Changed<'_>) -> bool + Send + Sync;

impl Storage {
    /// Replaces all entities. `slots` must give each its place among `tables`.
    pub(crate) fn load(&mut self, slots: EntityTable, tables: impl Iterator<Item = SavedRows>) {
        self.empty_tables(0);
        self.tables.ranked = 0;
        self.slots.replace(slots);
        for (saved_at, rows) in tables.enumerate() {
            let known = self.tables.list.len();
            let table = self.ranked_table_for(&rows);
            self.tables[table].is_from_a_load |= self.tables.list.len() > known;
            // Dropping a type from the schema can make two tables alike, and then they are joined.
            if table.index() != saved_at {
                let start = self.tables[table].len();
                for (row, &entity) in rows.entities.iter().enumerate() {
                    self.slots.set(entity, Place::new(table, start + row, row < rows.enabled));
                }
            }
            self.append(table, rows);
        }
        // The tables of earlier loads would otherwise pile up.
        self.drop_unpromised_spares(|table| table.is_from_a_load || table.capacity() == 0);
    }

    /// Adds rows under the next handles, which replace those in `rows`.
    pub(crate) fn merge(&mut self, mut rows: SavedRows) {
        let table = self.ranked_table_for(&rows);
        let start = self.tables[table].len();
        for (row, entity) in rows.entities.iter_mut().enumerate() {
            *entity = self.slots.insert(Place::new(table, start + row, row < rows.enabled));
        }
        self.append(table, rows);
    }

    /// Issues the next `count` handles and kills them, so that they can never come alive. The slots
    /// are then reused in the same order.
    pub(crate) fn spend_handles(&mut self, count: usize) {
        let spent: Vec<Entity> =
            (0..count).map(|_| self.slots.insert(Place::new(TableId::ONLY, 0, true))).collect();
        spent.into_iter().rev().for_each(|entity| self.slots.remove(entity));
    }

    fn ranked_table_for(&mut self, rows: &SavedRows) -> TableId {
        let table = self.table_like(rows.columns.iter().map(|column| &**column));
        self.rank(table)
    }

    /// Appends rows whose slots already hold the places that they get here.
    fn append(&mut self, id: TableId, SavedRows { mut entities, enabled, columns }: SavedRows) {
        for mut column in columns {
            let store = self.stores.register_like(&*column);
            self.stores.get_mut(store).append(id, &mut *column, true);
        }
        let table = &mut self.tables[id];
        let start = table.len();
        table.growths += u64::from(table.capacity() - start < entities.len());
        match start {
            0 => table.entities.rewrite(|list| append(list, &mut entities, true)),
            _ => {
                table.entities.make_room(entities.len());
                table.entities.extend(entities.into_iter());
            }
        }
        table.cover_columns();
        self.admit_all(id, start..start + enabled);
    }

    /// The table that has the types of one of another storage's.
    fn counterpart(&mut self, other: &Self, table: TableId) -> TableId {
        let table = &other.tables[table];
        let found = self.tables.find(table.signature);
        found.unwrap_or_else(|| self.table_like(table.stores.iter().map(|&id| other.store(id))))
    }

    /// Makes this a checkpoint of `source`'s world, with every table that it has, spares too, and at least their room.
    pub(crate) fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        self.owner = source.owner;
        for (id, table) in source.tables.iter() {
            let copy = self.counterpart(source, id);
            if self.tables[copy].capacity() < table.capacity() {
                self.fit(copy, table.capacity())?;
            }
            if source.tracks_writes() || self.tracks_writes() {
                self.tables[copy]
                    .reserve_stamps_like(table, |id| self.stores.types().find(source.types()[id].key));
            }
        }
        self.slots.reserve_like(&source.slots)
    }

    /// Drops the spare tables and the run-time types that `source` lacks. This storage must have all of the source's.
    pub(crate) fn keep_only_tables_of(&mut self, source: &Self) {
        if self.tables.list.len() > source.tables.list.len() {
            self.drop_spares(|table| source.tables.find(table.signature).is_none());
            self.tables.dropped.clear();
        }
        if self.stores.len() > source.stores.len() {
            self.drop_run_time_types(|key| source.types().find(key).is_some());
        }
    }

    /// Drops the run-time types whose keys are not `known`, with their tables, which must be spares, and says whether
    /// there were any. Each version of a mod has types of its own, which would otherwise pile up.
    pub(crate) fn drop_run_time_types(&mut self, known: impl Fn(u64) -> bool) -> bool {
        let is_unwanted = |id| !known(self.types()[id].key) && self.store(id).run_time_name().is_some();
        if !self.stores.ids().any(is_unwanted) {
            return false;
        }
        let unwanted: Vec<bool> = self.stores.ids().map(is_unwanted).collect();
        let has_unwanted = |table: &Table| table.stores.iter().any(|id| unwanted[id.0]);
        self.drop_spares(has_unwanted);
        self.demand = SlotDemand::of(&self.tables);
        self.tables.dropped.retain(|_, table| !has_unwanted(table));
        let new_ids = self.stores.drop_stores(&unwanted);
        let tables = self.tables.list.iter_mut().chain(self.tables.dropped.values_mut());
        tables.flat_map(|table| &mut table.stores).for_each(|id| *id = new_ids[id.0]);
        true
    }

    /// Whether a checkpoint's storage is that of another world than this one.
    pub(crate) fn follows(&self, checkpoint: &Self) -> bool {
        self.owner != checkpoint.owner
    }

    /// Becomes a copy of `source`. `copier` gives the function for the type that has a key.
    ///
    /// Tables get the same ranks as in the source, so the slots are copied as they are.
    pub(crate) fn copy_from<'a>(&mut self, source: &Self, copier: impl Fn(u64) -> &'a CopyColumn) {
        self.tables.ranked = 0;
        self.slots.copy_from(&source.slots);
        for (rank, table) in source.tables.iter_ranked() {
            let spare = self.counterpart(source, rank);
            self.rank(spare);
            for &id in &table.stores {
                let key = source.types()[id].key;
                let own = self.types().find(key).expect("the table has the type");
                let (copy, version) = (&mut self.tables[rank], table.column_version(id));
                let old = [copy.entities.stamps().tree(), copy.column_stamps(own).tree()];
                let changed = Changed::new(old, version, table.len());
                let is_exact = copier(key)(source.store(id), self.stores.get_mut(own), rank, changed);
                if let Some(stamps) = copy.column_stamps_mut(own) {
                    stamps.cover(table.len());
                    stamps.copy_from(version[1].filter(|_| is_exact));
                }
            }
            let copy = &mut self.tables[rank];
            copy.growths += u64::from(copy.capacity() < table.len());
            copy.entities.copy_from(&table.entities);
            copy.cover_columns();
            (copy.enabled, copy.peak) = (table.enabled, copy.peak.max(table.len()));
        }
        self.empty_tables(source.tables.ranked);
        // A world that rolls back will need its spares again, and compacts by itself. One that follows another world
        // never compacts, so it drops what that one has dropped.
        if self.follows(source) {
            self.drop_unpromised_spares(|table| source.tables.find(table.signature).is_none());
        }
    }

    /// Exchanges the values of the type that has this key with those of a copy, which has the same tables and rows.
    /// It marks no stamps, so it is only for a transient type, whose stamps no copy trusts.
    #[inline]
    pub(crate) fn swap_values(&mut self, copy: &mut Self, key: u64) {
        let Some((own, other)) = self.types().find(key).zip(copy.types().find(key)) else { return };
        let holders = self.tables.iter_ranked().filter(|(_, table)| table.stores.contains(&own));
        for (id, table) in holders {
            let store = self.stores.get_mut(own);
            store.swap_columns_with(copy.stores.get_mut(other), &mut core::iter::once(id));
            expect_room(store.reserve(id, table.capacity()));
        }
    }

    /// Lets `resize` add or take values at the end of each column of the type that has this key. It
    /// is given the store, the table, and the rows that the table has in `next`.
    ///
    /// The columns then no longer match their tables, so a `load` or a `copy_from` must follow.
    pub(crate) fn resize_columns_for(
        &mut self,
        key: u64,
        next: Option<&Self>,
        mut resize: impl FnMut(&mut dyn Store, TableId, usize),
    ) {
        let Some(store) = self.types().find(key) else { return };
        for (id, table) in self.tables.iter() {
            if self.stores.types()[store].is_in(id) {
                let rows = next.and_then(|next| Some(next.tables[next.tables.find(table.signature)?].len()));
                resize(self.stores.get_mut(store), id, rows.unwrap_or(0));
            }
        }
    }

    /// Drops the rows of the tables from position `first` on. It leaves the slots alone.
    fn empty_tables(&mut self, first: usize) {
        for id in (first..self.tables.list.len()).map(TableId::new) {
            let table = &mut self.tables[id];
            table.entities.clear();
            table.enabled = 0;
            self.drop_unfinished_rows(id);
        }
    }

    /// Goes from any half-replaced state to one with no entities.
    pub(crate) fn abandon(&mut self) {
        for entity in self.slots.live().collect::<Vec<_>>() {
            self.slots.remove(entity);
        }
        self.empty_tables(0);
    }
}

impl Storage {
    /// Whether a table has exactly the types of these distinct keys.
    pub(crate) fn has_types(&self, table: TableId, mut keys: impl ExactSizeIterator<Item = u64>) -> bool {
        let has = |key| self.types().find(key).is_some_and(|store| self.types()[store].is_in(table));
        keys.len() == self.tables[table].stores.len() && keys.all(has)
    }

    /// Whether any of these mixes of keys has the signature of another one, or of a table with other types.
    pub(crate) fn confuses(&self, mixes: impl IntoIterator<Item = Vec<u64>>) -> bool {
        let mut seen = BTreeMap::new();
        mixes.into_iter().any(|mut keys| {
            keys.sort_unstable();
            let signature = keys.iter().copied().fold(0, u64::wrapping_add);
            self.tables.find(signature).is_some_and(|table| !self.has_types(table, keys.iter().copied()))
                || *seen.entry(signature).or_insert_with(|| keys.clone()) != keys
        })
    }
}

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

/// The memory that a table takes for each component type, even one that it lacks: an empty column, in a
/// list that may have as much spare room.
pub(crate) const BYTES_PER_TABLE_AND_TYPE: u64 = 48;

/// The most memory that the write stamps of a short list take. Those of a longer one add little to its rows.
pub(crate) const BYTES_PER_STAMPS: usize = 1152;

#[cfg(test)]
mod tests {
    use super::BYTES_PER_STAMPS;
    use crate::paged::Stamps;

    #[test]
    fn the_stamps_of_a_short_list_take_no_more_than_is_counted() {
        let mut stamps = Stamps::new();
        stamps.start(4);
        assert!(size_of::<Stamps>() + stamps.bytes() <= BYTES_PER_STAMPS, "{}", stamps.bytes());
    }
}
