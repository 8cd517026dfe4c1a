//! What tables and sparse sets have in common: rows that get other entities, and rows that get other values.

use super::receiver::{Origin, Placement};
use super::sender::{Sender, SenderBuffers};
use super::wire::{Reader, invalid, require};
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::Listing;
use crate::schema::codec::{Encodings, Fault};
use crate::storage::TableId;
use crate::support::stamps::Changed;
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
        comparer.each_difference(old, new, |run, values, is_in_place| {
            if is_in_place || old_value(new.entities[run.start], single)? && single[0] != *values {
                match rows.last_mut() {
                    Some(last) if last.end == run.start => last.end = run.end,
                    _ => rows.push(run),
                }
                changed_values.extend_from_slice(values);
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
    reader: &mut Reader<'_>,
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
    reader: &mut Reader<'_>,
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
