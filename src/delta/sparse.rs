//! A sparse set: its rows are sent as those of a table with one column are.

use super::receiver::{BYTES_PER_ITEM, Origin, Placement, Receiver, ReceiverBuffers};
use super::rows::{no_such_row, read_changed_rows, read_placements};
use super::sender::Sender;
use super::undo::{GlobalUndo, Undo};
use super::wire::{invalid, require};
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::codec::{EncodeRows, Fault};
use crate::schema::{Listing, SparseOps};
use crate::storage::{Place, SparseRows, TableId};
use crate::support::stamps::Changed;

impl Sender<'_> {
    /// The values of despawned entities go without being named.
    pub(super) fn write_sparse(
        &mut self,
        sets: [(&dyn SparseRows, &dyn EncodeRows); 2],
    ) -> Result<(), Fault> {
        let [(old_set, old_values), (set, values)] = sets;
        let listings @ [old, new] =
            sets.map(|(set, values)| Listing { entities: set.members(), version: set.version(), values });
        let changed = |len| Changed::new(old.version, new.version, len);
        self.find_placements([old.entities, new.entities], changed(new.entities.len()), |it| {
            old_set.row_of(it)
        });
        self.write_placements([old.entities, new.entities]);

        let rows = changed(old.entities.len()).flatten();
        let replaced = rows.filter(|&row| new.entities.get(row) != Some(&old.entities[row]));
        let is_removed = |&entity: &Entity| set.row_of(entity).is_none() && self.world.contains(entity);
        self.buffers.entities.clear();
        self.buffers.entities.extend(replaced.map(|row| old.entities[row]).filter(is_removed));
        self.out.entities(&self.buffers.entities);

        for &(row, _) in self.buffers.placements.iter().filter(|(_, old_row)| old_row.is_none()) {
            self.out.raw(self.buffers.single.of_row(values, row)?);
        }
        self.find_changed_values(listings, &|entity, value| {
            old_set.row_of(entity).map_or(Ok(false), |row| value.of_row(old_values, row).map(|_| true))
        })?;
        self.write_changed_values();
        Ok(())
    }
}

/// Edits one set, and notes how to undo that.
struct SetEditor<'a> {
    entry: usize,
    set: &'a mut dyn SparseRows,
    buffers: &'a mut ReceiverBuffers,
}

impl SetEditor<'_> {
    fn log(&mut self, step: GlobalUndo) {
        self.buffers.log.steps.push(Undo::Global(self.entry, step));
    }

    /// Swaps an entity into a row, if both exist. Says whether they do.
    fn put_in_row(&mut self, entity: Entity, row: usize) -> bool {
        let from = self.set.row_of(entity).filter(|_| row < self.set.members().len());
        if let Some(from) = from.filter(|&from| from != row) {
            self.set.swap_rows(from, row);
            self.log(GlobalUndo::SwapRows(from, row));
        }
        from.is_some()
    }

    /// Says whether the entity had a value.
    fn remove(&mut self, entity: Entity) -> bool {
        let (Some(_), Some(&last)) = (self.set.row_of(entity), self.set.members().last()) else {
            return false;
        };
        let end = self.set.members().len() - 1;
        self.buffers.journal.displaced.push((last, Place::new(TableId::ONLY, end, true)));
        self.put_in_row(entity, end);
        self.set.pop_row(&mut self.buffers.stacks);
        self.log(GlobalUndo::PushRow(entity));
        true
    }

    fn remove_despawned(&mut self) {
        (0..self.buffers.journal.despawned.len())
            .for_each(|at| _ = self.remove(self.buffers.journal.despawned[at]));
    }

    /// As `Receiver::arrange_tables`.
    fn arrange(&mut self) -> Result<(), Error> {
        while let Some((entity, place)) = self.buffers.journal.displaced.pop() {
            self.put_in_row(entity, place.row());
        }
        (0..self.buffers.placements.len()).try_for_each(|at| {
            let Placement { entity, row, .. } = self.buffers.placements[at];
            self.put_in_row(entity, row as usize).then_some(()).ok_or_else(no_such_row)
        })
    }
}

impl Receiver<'_> {
    /// Removes the values of the entities that have been despawned, from a set that the delta does not name.
    pub(super) fn remove_despawned_values(&mut self, entry: usize, ops: &dyn SparseOps) {
        let set = ops.open_mut(&mut self.world.globals, &self.world.storage).0;
        SetEditor { entry, set, buffers: self.buffers }.remove_despawned();
        self.buffers.journal.displaced.clear();
    }

    pub(super) fn read_sparse(&mut self, at: usize, ops: &dyn SparseOps) -> Result<(), Error> {
        let (entry, input) = (&self.schema.entries[at], &mut self.input);
        let (set, marker) = ops.open_mut(&mut self.world.globals, &self.world.storage);
        self.buffers.placements.clear();
        read_placements(
            &mut input.reader,
            (TableId::ONLY, set.members()),
            |_| Origin::New,
            &mut self.buffers.placements,
        )?;

        let mut editor = SetEditor { entry: at, set, buffers: self.buffers };
        editor.remove_despawned();
        for _ in 0..input.reader.count()? {
            require(editor.remove(input.reader.entity()?), "it removes a sparse value that does not exist")?;
        }
        for at in 0..editor.buffers.placements.len() {
            let Placement { entity, origin: Origin::New, .. } = editor.buffers.placements[at] else {
                continue;
            };
            marker
                .admit(entity)
                .map_err(|_| invalid("it gives a sparse value to an entity that is not alive"))?;
            require(editor.set.row_of(entity).is_none(), "it gives an entity a sparse value twice")?;
            input.spend(1, BYTES_PER_ITEM)?;
            input.item(entry, &mut editor.buffers.stacks)?;
            editor.set.push_row(entity, &mut editor.buffers.stacks);
            editor.log(GlobalUndo::PopRow);
        }
        editor.arrange()?;

        let ReceiverBuffers { journal, changed_rows, .. } = editor.buffers;
        read_changed_rows(&mut input.reader, editor.set.members().len(), &mut journal.rows, changed_rows)?;
        for at in changed_rows.clone() {
            let row = editor.buffers.journal.rows[at] as usize;
            input.item(entry, &mut editor.buffers.stacks)?;
            editor.set.replace_value(row, &mut editor.buffers.stacks);
            editor.log(GlobalUndo::ReplaceValue(row));
        }
        Ok(())
    }
}
