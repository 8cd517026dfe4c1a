//! Filling tables wholesale, for loads, merges and checkpoints.

use super::state::Storage;
use super::store::{Store, append};
use crate::handle::Entity;
use alloc::{boxed::Box, vec::Vec};

impl Storage {
    /// The position of the table of these stores' types.
    pub(crate) fn table_like<'a>(&mut self, models: impl Iterator<Item = &'a dyn Store>) -> usize {
        let stores = models.map(|model| self.stores.register_like(model)).collect();
        self.table_of(stores)
    }

    /// The position of the table that has the types of another storage's table.
    pub(crate) fn counterpart(&mut self, other: &Self, position: usize) -> usize {
        let table = &other.tables.list[position];
        let found = self.tables.find(table.signature);
        found.unwrap_or_else(|| self.table_like(table.stores.iter().map(|&id| &*other.stores.list[id])))
    }

    /// Appends rows to a table. Their slots must already hold the places that they get here. The
    /// first `enabled` of them are enabled.
    pub(crate) fn append(
        &mut self,
        position: usize,
        entities: Vec<Entity>,
        enabled: usize,
        columns: Vec<Box<dyn Store>>,
    ) {
        for mut column in columns {
            let id = self.stores.register_like(&*column);
            self.stores.list[id].append(position, &mut *column);
        }
        let table = &mut self.tables.list[position];
        let start = table.entities.len();
        table.growths += u64::from(table.entities.capacity() - start < entities.len());
        append(&mut table.entities, &mut { entities });
        self.admit_all(position, start..start + enabled);
    }

    /// Drops the rows of the tables from `first` on. It leaves the slots alone.
    pub(crate) fn empty_tables(&mut self, first: usize) {
        for position in first..self.tables.list.len() {
            let table = &mut self.tables.list[position];
            table.entities.clear();
            table.enabled = 0;
            self.drop_unfinished_rows(position);
        }
    }

    /// Goes from any half-replaced state to one with no entities.
    pub(crate) fn abandon(&mut self) {
        for key in self.slots.live_keys().collect::<Vec<_>>() {
            self.slots.remove(key);
        }
        self.empty_tables(0);
    }
}
