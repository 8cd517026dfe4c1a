//! A change record. Its values are those that the tables had at the last tick, so they are sent only where the tables
//! have changed since.

use super::compare::Column;
use super::receiver::{BYTES_PER_ITEM, Receiver};
use super::sender::Sender;
use super::undo::{GlobalUndo, Undo};
use super::wire::{invalid, require};
use crate::error::Error;
use crate::save::shadow_bytes;
use crate::schema::codec::Fault;
use crate::schema::{Codec, Listing, RecordOps};
use crate::storage::{Global, Storage, StoreId, TableId};

// How the values are given.
const AS_IN_THE_TABLES: usize = 0;
const SHADOW_BY_SHADOW: usize = 1;

/// The columns of the type with this key that have rows, in order.
fn columns(storage: &Storage, key: u64) -> impl Iterator<Item = (TableId, StoreId)> {
    let tables = storage.tables().iter_ranked().filter(|(_, table)| table.len() > 0);
    tables.filter_map(move |(table, _)| Some((table, storage.types().find_in(key, table)?)))
}

impl Sender<'_> {
    pub(super) fn write_changes(
        &mut self,
        ops: &dyn RecordOps,
        record: Option<&dyn Global>,
        codec: &Codec,
    ) -> Result<(), Fault> {
        ops.entity_lists(record).into_iter().for_each(|entities| self.out.entities(entities));
        let (storage, start, out) = (&self.world.storage, self.out.bytes.len(), &mut self.out);
        let (mut tables, mut equals_tables) = (columns(storage, codec.key).map(|(table, _)| table), true);
        out.size(SHADOW_BY_SHADOW);
        ops.each_shadow(record, &mut |signature, shadow| {
            let table = storage.tables().find_ranked(signature);
            let column = table.and_then(|table| Column::find(storage, table, codec));
            let (table, present) =
                (table.filter(|_| column.is_some()), column.as_ref().map_or(Listing::EMPTY, Column::listing));
            equals_tables &= table == tables.next() && shadow.entities.len() == present.entities.len();
            out.size(shadow.entities.len());
            out.size(table.map_or(0, |table| 1 + table.index()));
            let mut next = 0;
            self.buffers.comparer.each_difference(present, shadow, |rows, _, _| {
                equals_tables = false;
                for row in rows {
                    out.size(1 + row - core::mem::replace(&mut next, row + 1));
                    out.entity(shadow.entities[row]);
                    out.raw(self.buffers.single.of_row(shadow.values, row)?);
                }
                Ok(())
            })?;
            out.size(0);
            Ok(())
        })?;
        out.size(0);
        if equals_tables && tables.next().is_none() {
            out.bytes.truncate(start);
            out.size(AS_IN_THE_TABLES);
        }
        Ok(())
    }
}

impl Receiver<'_> {
    pub(super) fn read_changes(&mut self, at: usize, ops: &dyn RecordOps) -> Result<(), Error> {
        let (entry, input, storage) = (&self.schema.entries[at], &mut self.input, &self.world.storage);
        let shadow_bytes = shadow_bytes(self.world);
        let record = ops.builder(&mut self.world.globals, &mut self.buffers.log.spares);
        for list in record.entity_lists() {
            list.clear();
            for _ in 0..input.reader.count()? {
                list.push(input.reader.entity()?);
            }
        }
        let (form, mut shadows) = (input.reader.size()?, 0);
        require(form <= SHADOW_BY_SHADOW, "a change record is in no known form")?;
        for column in columns(storage, entry.key).take_while(|_| form == AS_IN_THE_TABLES) {
            let is_new = record.start_shadow(shadows, storage, Some(column), usize::MAX).map_err(invalid)?;
            input.spend(is_new.into(), shadow_bytes)?;
            shadows += 1;
        }
        while form == SHADOW_BY_SHADOW
            && let rows @ 1.. = input.reader.size()?
        {
            let find = |table| {
                let table = Some(TableId::new(table)).filter(|&table| storage.tables().is_ranked(table))?;
                Some((table, storage.types().find_in(entry.key, table)?))
            };
            let column =
                input.reader.item()?.map(|table| find(table).ok_or("it names a column that does not exist"));
            let column = column.transpose().map_err(invalid)?;
            let is_new = record.start_shadow(shadows, storage, column, rows).map_err(invalid)?;
            input.spend(is_new.into(), shadow_bytes)?;
            let mut next = 0_usize;
            while let Some(gap) = input.reader.item()? {
                let (row, entity) = (next.saturating_add(gap), input.reader.entity()?);
                require(row <= record.shadow_rows(shadows), "a change record skips a row")?;
                input.spend(1, BYTES_PER_ITEM)?;
                input.item(entry, &mut self.buffers.stacks)?;
                record.set_row(shadows, row, entity, &mut self.buffers.stacks);
                next = row + 1;
            }
            require(record.shadow_rows(shadows) == rows, "a change record has the wrong number of rows")?;
            shadows += 1;
        }
        record.finish(shadows, storage).map_err(invalid)?;
        ops.exchange([&mut self.world.globals, &mut self.buffers.log.spares]);
        self.log(Undo::Global(at, GlobalUndo::Exchange));
        Ok(())
    }
}
