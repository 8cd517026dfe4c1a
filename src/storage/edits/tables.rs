//! Editing the list of tables, and their rows.

use super::journal::{Step, TableEditor};
use crate::handle::Entity;
use crate::storage::ids::{Place, StoreId, TableId};
use core::ops::Range;

impl TableEditor<'_> {
    /// Gives a table a position. The tables before that have theirs already, and those after it may move.
    /// `follow_tables` must be called when all are placed.
    pub(crate) fn place_table(&mut self, position: usize, table: TableId) -> Result<(), &'static str> {
        let table = self.storage.rank(table).index();
        if table < position {
            return Err("two tables have the same components");
        }
        if table > position {
            if self.journal.undo.is_empty() {
                // Undoing comes to this step last.
                self.edit(Step::FollowTables);
            }
            self.edit(Step::SwapTables([position as u32, table as u32]));
        }
        Ok(())
    }

    pub(crate) fn follow_tables(&mut self) {
        if !self.journal.undo.is_empty() {
            self.edit(Step::FollowTables);
        }
    }

    /// Takes their ranks from the tables after the first `count`. This is the last edit.
    pub(crate) fn keep_tables(&mut self, count: usize) -> Result<(), &'static str> {
        let (kept, dropped) = self.storage.tables.ranked().split_at(count);
        if dropped.iter().any(|table| table.len() > 0) {
            return Err("it drops a table that has entities");
        }
        if kept.iter().any(|table| table.enabled > table.len()) {
            return Err("a table has more enabled rows than rows");
        }
        for table in count..self.storage.tables.ranked {
            self.set_enabled(TableId::new(table), 0);
        }
        self.journal.has_unranked = count < self.storage.tables.ranked;
        self.storage.tables.ranked = count;
        Ok(())
    }

    /// Makes this many of a ranked table's rows enabled.
    pub(crate) fn set_enabled(&mut self, table: TableId, rows: usize) {
        self.edit(Step::Enabled { table: table.index() as u32, rows });
    }

    fn swap_rows(&mut self, table: TableId, a: usize, b: usize) {
        if a != b {
            self.edit(Step::SwapRows { table: table.index() as u32, rows: [a as u32, b as u32] });
        }
    }

    /// Takes an entity out of its table. The entity of the last row fills the gap, and is noted as displaced.
    fn depart(&mut self, entity: Entity, place: Place, to: Option<TableId>) {
        let (table, entities) = (place.table(), self.storage.tables[place.table()].entities());
        let last = entities.len() - 1;
        if last != place.row() {
            self.journal.displaced.push((entities[last], Place::new(table, last, true)));
        }
        self.swap_rows(table, place.row(), last);
        self.edit(Step::Shift {
            entity,
            from: Some(table.index() as u32),
            to: to.map(|to| to.index() as u32),
        });
    }

    /// Takes a live entity out of the tables. The caller then overwrites its slot.
    pub(super) fn despawn(&mut self, entity: Entity) {
        self.depart(entity, self.storage.slots.get(entity).expect("it is alive"), None);
        self.journal.despawned.push(entity);
    }

    /// Moves a live entity to the end of another ranked table. The stacks must have a value for each column that it
    /// gains.
    pub(crate) fn move_to(&mut self, entity: Entity, place: Place, to: TableId) {
        self.storage.make_room(to, 1, self.follower);
        self.depart(entity, place, Some(to));
    }

    /// Swaps an entity into a row, if it is in that table and the table has the row. Says whether both hold.
    pub(crate) fn put_in_row(&mut self, entity: Entity, table: TableId, row: usize) -> bool {
        let place = self.storage.slots.get(entity).filter(|place| place.table() == table);
        let place = place.filter(|_| row < self.storage.tables[table].len());
        place.map(|place| self.swap_rows(table, place.row(), row)).is_some()
    }

    /// Replaces values of a column with some from the stacks. A stretch of `Journal::rows` lists their rows, which
    /// must exist and be distinct.
    pub(crate) fn replace_values(&mut self, table: TableId, store: StoreId, rows: Range<usize>) {
        self.edit(Step::Values { table: table.index() as u32, store, rows });
    }
}
