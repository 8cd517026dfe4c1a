//! Filling tables wholesale, for loads and merges.

use super::demand::FollowsSlots;
use super::entity_table::EntityTable;
use super::ids::{Place, StoreId, TableId};
use super::storage::Storage;
use super::store::Store;
#[cfg(any(feature = "serde", feature = "parallel"))]
use super::store::append;
use super::stores::{FREE_PLACES, PLACES_PER_COLUMN};
use crate::handle::Entity;
use alloc::collections::BTreeMap;
use alloc::{boxed::Box, vec, vec::Vec};

/// The rows that a save has for one table.
pub(crate) struct SavedRows {
    pub(crate) entities: Vec<Entity>,
    /// How many of the rows are enabled. They come first.
    pub(crate) enabled: usize,
    /// A store with one column for each of the table's types.
    pub(crate) columns: Vec<Box<dyn Store>>,
}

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

    /// Issues these handles, which are the next ones, and kills them, so that they can never come alive. The slots
    /// are then reused in the same order.
    #[inline]
    pub(crate) fn spend_handles(&mut self, next: &[Entity]) {
        next.iter().for_each(|_| _ = self.slots.insert(Place::new(TableId::ONLY, 0, true)));
        next.iter().rev().for_each(|&entity| self.slots.remove(entity));
    }

    /// The table of no types, whose rows stand for the slots that `spend_handles` takes for a moment. Reservations and
    /// budgets count rows, and these cost least.
    pub(crate) fn table_for_spent_handles(&mut self, count: usize) -> TableId {
        let id = self.table_for::<()>();
        let table = &mut self.tables[id];
        table.peak = table.peak.max(table.len() + count);
        id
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

    /// Lets `resize` add or take values at the end of each column of the type that has this key. It
    /// is given the store, the table, and the rows that the table has in `next`.
    ///
    /// The columns then no longer match their tables, so a `load` or a `restore` must follow.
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
    pub(super) fn empty_tables(&mut self, first: usize) {
        (first..self.tables.list.len()).for_each(|at| self.empty_table(TableId::new(at)));
    }

    pub(super) fn empty_table(&mut self, id: TableId) {
        self.tables[id].entities.clear();
        self.tables[id].enabled = 0;
        self.drop_unfinished_rows(id);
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
            self.tables[base].note_write(id, place.row());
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
        let to = self.table_without(place.table(), self.types()[id].key).expect("the table has the type");
        let row = self.move_out_of((entity, place), id, to, follower);
        self.stores.get_mut(id).drop_row(place.table(), row);
    }
}

/// The memory that a store takes for an empty column, in a list that may have as much spare room.
const BYTES_PER_PLACE: u64 = 48;

/// The most memory that the stores of this many types take for their places, given the numbers of tables and of
/// columns.
pub(crate) fn bytes_for_places(types: usize, tables: usize, columns: usize) -> u64 {
    let (types, tables) = (types as u64, tables as u64);
    let places = (types * tables).min(types * FREE_PLACES as u64 + (columns * PLACES_PER_COLUMN) as u64);
    // Each type also has a bit for each table.
    places * BYTES_PER_PLACE + types * tables / 4
}

/// The most memory that the write stamps of a short list take. Those of a longer one add little to its rows.
pub(crate) const BYTES_PER_STAMPS: usize = 640;

#[cfg(test)]
mod tests {
    use super::BYTES_PER_STAMPS;
    use crate::paged::{PageSize, Stamps};

    #[test]
    fn the_stamps_of_a_short_list_take_no_more_than_is_counted() {
        let mut stamps = Stamps::new();
        stamps.start(4, PageSize::ONE_ROW);
        assert!(size_of::<Stamps>() + stamps.bytes() <= BYTES_PER_STAMPS, "{}", stamps.bytes());
    }
}
