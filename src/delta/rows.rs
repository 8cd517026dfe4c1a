//! Rows that get other entities, and rows that get other values: in a table, or in a state whose view is rows.

use super::receiver::{Origin, Placement, ReceiverBuffers};
use super::sender::{Sender, SenderBuffers};
use super::undo::{RowUndo, Undo, Which};
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::Changed;
use crate::state::{Decode, Marker, RowView};
use crate::tables::{Listing, Place, TableId};
use crate::value::{BYTES_PER_ITEM, DeltaReader, EncodeRows, Encodings, Fault, Input, invalid, require};
use alloc::vec::Vec;
use core::ops::Range;

impl Sender<'_> {
    /// Finds the rows of `new` that have other entities than those of `old`. `old_row` finds an entity in `old`.
    pub(super) fn find_placements(
        &mut self,
        [old, new]: [&[Entity]; 2],
        changed: Changed<'_>,
        old_row: impl Fn(Entity) -> Option<usize>,
    ) {
        self.buffers.placements.clear();
        for rows in changed {
            for (row, &entity) in rows.clone().zip(&new[rows]) {
                if old.get(row) != Some(&entity) {
                    self.buffers.placements.push((row, old_row(entity)));
                }
            }
        }
    }

    pub(super) fn write_placements(&mut self, [old, new]: [&[Entity]; 2]) {
        self.out.size(self.buffers.placements.len());
        let mut next = 0;
        for &(row, old_row) in self.buffers.placements.iter() {
            self.out.size(row - core::mem::replace(&mut next, row + 1));
            // An entity that fills a gap comes from the end of the list, so this number is small.
            self.out.size(old_row.map_or(0, |old_row| old.len() - old_row));
            if old_row.is_none() {
                self.out.entity(new[row]);
            }
        }
    }

    /// Finds the rows of `new` whose entities had other values, and says whether there are any. `old_value` encodes
    /// the value of an entity that was not in the same row of `old`, and says whether it had one.
    pub(super) fn find_changed_values(
        &mut self,
        [old, new]: [Listing<'_>; 2],
        old_value: &dyn Fn(Entity, &mut Encodings) -> Result<bool, Fault>,
    ) -> Result<bool, Fault> {
        let SenderBuffers { comparer, single, changed_rows: [rows, _], changed_values, .. } = self.buffers;
        rows.clear();
        changed_values.clear();
        let pass = &mut self.out.pass;
        comparer.each_difference(pass.form(), old, new, |run, values, is_in_place| {
            if is_in_place || old_value(new.entities[run.start], single)? && single.get(0) != values.first() {
                match rows.last_mut() {
                    Some(last) if last.end == run.start => last.end = run.end,
                    _ => rows.push(run),
                }
                values.write(pass, changed_values);
            }
            Ok(())
        })?;
        Ok(!rows.is_empty())
    }

    /// Writes what `find_changed_values` has found.
    pub(super) fn write_changed_values(&mut self) {
        let [rows, before] = &mut self.buffers.changed_rows;
        // The components of one entity often change together.
        if **rows == **before {
            self.out.size(0);
        } else {
            self.out.size(1 + rows.len());
            let mut next = 0;
            for run in rows.iter() {
                let gap = run.start - core::mem::replace(&mut next, run.end);
                self.out.size(2 * gap + usize::from(run.len() > 1));
                if run.len() > 1 {
                    self.out.size(run.len());
                }
            }
            before.clone_from(rows);
        }
        self.out.raw(&self.buffers.changed_values);
    }
}

/// Appends the placements of a list that has the entities `old`. `origin` tells of an entity that is new there.
pub(super) fn read_placements(
    reader: &mut DeltaReader<'_>,
    (table, old): (TableId, &[Entity]),
    origin: impl Fn(Entity) -> Origin,
    placements: &mut Vec<Placement>,
) -> Result<(), Error> {
    let mut next = 0_u32;
    for _ in 0..reader.count()? {
        next = next.saturating_add(reader.small()?).saturating_add(1);
        let (entity, origin) = match reader.size()? {
            0 => reader.entity().map(|entity| (entity, origin(entity)))?,
            from_end => (old[old.len().checked_sub(from_end).ok_or_else(no_such_row)?], Origin::SameList),
        };
        placements.push(Placement { table, row: next - 1, entity, origin });
    }
    Ok(())
}

/// Appends the rows whose values change, in a list of this length. They ascend. `last` is where the rows of the list
/// before are among `rows`, and becomes where these are.
pub(super) fn read_changed_rows(
    reader: &mut DeltaReader<'_>,
    len: usize,
    rows: &mut Vec<u32>,
    last: &mut Range<usize>,
) -> Result<(), Error> {
    let first = rows.len();
    let Some(runs) = reader.item()? else {
        require(rows[last.clone()].last().is_none_or(|&row| (row as usize) < len), NO_SUCH_ROW)?;
        rows.extend_from_within(last.clone());
        *last = first..rows.len();
        return Ok(());
    };
    let mut next = 0;
    for _ in 0..runs {
        let coded = u64::from(reader.small()?);
        let start = next + coded / 2;
        next = start + if coded % 2 == 1 { reader.small()?.into() } else { 1 };
        require(next <= len as u64, NO_SUCH_ROW)?;
        rows.extend(start as u32..next as u32);
    }
    *last = first..rows.len();
    Ok(())
}

const NO_SUCH_ROW: &str = "it names a row that does not exist";

pub(super) fn no_such_row() -> Error {
    invalid(NO_SUCH_ROW)
}

impl Sender<'_> {
    /// The values of despawned entities go without being named.
    pub(super) fn write_rows(
        &mut self,
        [old_set, set]: [&dyn RowView; 2],
        [old_values, values]: [&dyn EncodeRows; 2],
    ) -> Result<(), Fault> {
        let listings @ [old, new] = [(old_set, old_values), (set, values)].map(|(set, values)| Listing {
            entities: set.members(),
            version: set.version(),
            values,
        });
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

        let form = self.out.pass.form();
        for &(row, _) in self.buffers.placements.iter().filter(|(_, old_row)| old_row.is_none()) {
            self.out.value(self.buffers.single.of_row(form, values, row)?);
        }
        self.find_changed_values(listings, &|entity, value| {
            old_set.row_of(entity).map_or(Ok(false), |row| value.of_row(form, old_values, row).map(|_| true))
        })?;
        self.write_changed_values();
        Ok(())
    }
}

/// Edits the rows of one state, and notes how to undo that.
pub(super) struct RowEditor<'a> {
    pub(super) id: Which,
    pub(super) set: &'a mut dyn RowView,
    pub(super) buffers: &'a mut ReceiverBuffers,
}

impl RowEditor<'_> {
    fn log(&mut self, step: RowUndo) {
        self.buffers.log.steps.push(Undo::Row(self.id, step));
    }

    /// Swaps an entity into a row, if both exist. Says whether they do.
    fn put_in_row(&mut self, entity: Entity, row: usize) -> bool {
        let from = self.set.row_of(entity).filter(|_| row < self.set.members().len());
        if let Some(from) = from.filter(|&from| from != row) {
            self.set.swap_rows(from, row);
            self.log(RowUndo::SwapRows(from, row));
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
        self.log(RowUndo::PushRow(entity));
        true
    }

    pub(super) fn remove_despawned(&mut self) {
        (0..self.buffers.journal.despawned.len())
            .for_each(|at| _ = self.remove(self.buffers.journal.despawned[at]));
    }

    pub(super) fn read(
        &mut self,
        input: &mut Input<'_>,
        marker: Marker<'_>,
        decode: Decode<'_>,
    ) -> Result<(), Error> {
        self.buffers.placements.clear();
        read_placements(
            &mut input.reader,
            (TableId::ONLY, self.set.members()),
            |_| Origin::New,
            &mut self.buffers.placements,
        )?;

        self.remove_despawned();
        for _ in 0..input.reader.count()? {
            require(self.remove(input.reader.entity()?), "it removes a sparse value that does not exist")?;
        }
        for at in 0..self.buffers.placements.len() {
            let Placement { entity, origin: Origin::New, .. } = self.buffers.placements[at] else {
                continue;
            };
            marker
                .admit(entity)
                .map_err(|_| invalid("it gives a sparse value to an entity that is not alive"))?;
            require(self.set.row_of(entity).is_none(), "it gives an entity a sparse value twice")?;
            input.spend(1, BYTES_PER_ITEM)?;
            decode(input, 1, &mut self.buffers.stacks)?;
            self.set.push_row(entity, &mut self.buffers.stacks);
            self.log(RowUndo::PopRow);
        }
        self.arrange()?;

        let ReceiverBuffers { journal, changed_rows, .. } = self.buffers;
        read_changed_rows(&mut input.reader, self.set.members().len(), &mut journal.rows, changed_rows)?;
        for at in changed_rows.clone() {
            let row = self.buffers.journal.rows[at] as usize;
            decode(input, 1, &mut self.buffers.stacks)?;
            self.set.replace_value(row, &mut self.buffers.stacks);
            self.log(RowUndo::ReplaceValue(row));
        }
        Ok(())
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
