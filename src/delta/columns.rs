//! The values of the components that entities had in the base already.

use super::compare::Column;
use super::receiver::Receiver;
use super::rows::read_changed_rows;
use super::sender::Sender;
use super::tables::no_such_table;
use super::wire::{invalid, require};
use crate::error::Error;
use crate::schema::Listing;
use crate::storage::TableId;

impl Sender<'_> {
    pub(super) fn write_columns(&mut self) -> Result<(), Error> {
        let (schema, base, storage) = (self.schema, &self.base.storage, &self.world.storage);
        for (id, table) in storage.tables().iter_ranked().filter(|(_, table)| table.len() > 0) {
            let old_id = base.tables().find_ranked(table.signature());
            for (at, _) in schema.columns(storage, id) {
                let entry = &schema.entries[at];
                let Some(codec) = entry.codec() else { continue };
                let [old, new] =
                    [(base, old_id), (storage, Some(id))].map(|(it, id)| Column::find(it, id?, codec));
                let listings = [&old, &new].map(|it| it.as_ref().map_or(Listing::EMPTY, Column::listing));
                let found = self.find_changed_values(listings, &|entity, value| {
                    let Some(place) = base.slots().get(entity) else { return Ok(false) };
                    let column = Column::find(base, place.table(), codec);
                    column.map_or(Ok(false), |column| value.of_row(&column, place.row()).map(|_| true))
                });
                if found.map_err(|fault| entry.error(fault))? {
                    self.write_type(at);
                    self.out.size(id.index());
                    self.write_changed_values();
                }
            }
        }
        self.out.size(0);
        Ok(())
    }
}

impl Receiver<'_> {
    pub(super) fn read_columns(&mut self) -> Result<(), Error> {
        let mut last = None;
        while let Some(at) = self.read_type()? {
            let (entry, storage, table) =
                (&self.schema.entries[at], &self.world.storage, self.input.reader.size()?);
            // With each column once at most, the work is bounded by the world's size.
            require(
                last.replace((table, at)) < Some((table, at)),
                "its columns are repeated or out of order",
            )?;
            let len = storage.tables().ranked().get(table).ok_or_else(no_such_table)?.len();
            let store = storage.types().find_in(entry.key, TableId::new(table));
            let store = store.filter(|_| entry.copy.is_some() && entry.codec().is_some());
            let store = store.ok_or_else(|| invalid("it names a column that does not exist"))?;
            let rows = &mut self.buffers.changed_rows;
            read_changed_rows(&mut self.input.reader, len, &mut self.buffers.journal.rows, rows)?;
            let rows = rows.clone();
            self.input.values(entry, rows.len(), self.buffers.stacks.like(&*entry.model))?;
            self.editor().replace_values(TableId::new(table), store, rows);
        }
        Ok(())
    }
}
