//! A change record in a delta. Its values are those that the tables had at the last tick, so they are sent only where
//! the tables have changed since.

use super::ChangeRecord;
use super::column::TrackedColumn;
use super::shadows::ColumnRows;
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::Stamps;
use crate::state::registry::States;
use crate::state::saved::{Ops, Saved};
use crate::state::spelling::{Decode, DeltaSpelling, Note, Receiving, Sending};
use crate::support::reserve::expect_room;
use crate::tables::{BYTES_PER_STAMPS, Column, Component, Listing, Stacks, Storage, StoreId, TableId};
use crate::value::{BYTES_PER_ITEM, Fault, Input, invalid, require};
use alloc::vec::Vec;
use serde::Serialize;

// How the values are given.
const AS_IN_THE_TABLES: usize = 0;
const SHADOW_BY_SHADOW: usize = 1;

/// The memory of a tracked type's copy of one table, without its rows and its two lists' stamps.
const BYTES_PER_SHADOW: usize = 1024;

/// The same with the stamps, if the world has any.
pub(crate) fn shadow_bytes(storage: &Storage) -> usize {
    BYTES_PER_SHADOW + 2 * BYTES_PER_STAMPS * usize::from(storage.tracks_writes())
}

impl<T: Component + Clone + Serialize> DeltaSpelling for Ops<ChangeRecord<T>> {
    fn write_delta(&self, to: Sending<'_, '_>) -> Result<(), Fault> {
        let none = ChangeRecord::default();
        let record = self.find(to.states[1]).unwrap_or(&none);
        record.lists().into_iter().for_each(|entities| to.out.entities(entities));
        write_shadows(record, to)
    }

    fn read_delta(&self, from: Receiving<'_, '_>) -> Result<(), Error> {
        let Receiving { states, aside, storage, codec, input, stacks, decode, note, .. } = from;
        let (record, next) = (self.make(states), self.make(aside));
        expect_room(next.reserve_like(record));
        read_record(next, (storage, codec.expect(IS_SAVED).key), input, stacks, decode)?;
        record.swap_state(next);
        note(Note::default());
        Ok(())
    }

    fn undo(&self, _: Note, states: [&mut States; 2], _: &mut Stacks) {
        self.exchange(states);
    }
}

const IS_SAVED: &str = "a tracked type is saved";

impl<T: Component> ChangeRecord<T> {
    /// Exchanges the game state of two records.
    pub(super) fn swap_state(&mut self, other: &mut Self) {
        self.lists_mut()
            .into_iter()
            .zip(other.lists_mut())
            .for_each(|(own, other)| core::mem::swap(own, other));
        core::mem::swap(&mut self.shadows.list, &mut other.shadows.list);
        core::mem::swap(&mut self.shadows.positions, &mut other.shadows.positions);
    }
}

/// The columns of the type with this key that have rows, in order.
fn columns(storage: &Storage, key: u64) -> impl Iterator<Item = (TableId, StoreId)> {
    let tables = storage.tables().iter_ranked().filter(|(_, table)| table.len() > 0);
    tables.filter_map(move |(table, _)| Some((table, storage.types().find_in(key, table)?)))
}

fn write_shadows(record: &dyn AnyRecord, to: Sending<'_, '_>) -> Result<(), Fault> {
    let Sending { storage, codec, out, comparer, single, .. } = to;
    let (codec, start) = (codec.expect(IS_SAVED), out.bytes.len());
    let (mut tables, mut equals_tables) = (columns(storage, codec.key).map(|(table, _)| table), true);
    out.size(SHADOW_BY_SHADOW);
    record.each_shadow(&mut |signature, shadow| {
        let table = storage.tables().find_ranked(signature);
        let column = table.and_then(|table| Column::find(storage, table, codec));
        let (table, present) =
            (table.filter(|_| column.is_some()), column.as_ref().map_or(Listing::EMPTY, Column::listing));
        equals_tables &= table == tables.next() && shadow.entities.len() == present.entities.len();
        out.size(shadow.entities.len());
        out.size(table.map_or(0, |table| 1 + table.index()));
        let mut next = 0;
        comparer.each_difference(&codec.form, present, shadow, |rows, _, _| {
            equals_tables = false;
            for row in rows {
                out.size(1 + row - core::mem::replace(&mut next, row + 1));
                out.entity(shadow.entities[row]);
                out.value(single.of_row(&codec.form, shadow.values, row)?);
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

/// Builds the record of the component that has this key.
fn read_record(
    record: &mut dyn AnyRecord,
    (storage, key): (&Storage, u64),
    input: &mut Input<'_>,
    stacks: &mut Stacks,
    decode: Decode<'_>,
) -> Result<(), Error> {
    let shadow_bytes = shadow_bytes(storage);
    for list in record.entity_lists() {
        list.clear();
        for _ in 0..input.reader.count()? {
            list.push(input.reader.entity()?);
        }
    }
    let (form, mut shadows) = (input.reader.size()?, 0);
    require(form <= SHADOW_BY_SHADOW, "a change record is in no known form")?;
    for column in columns(storage, key).take_while(|_| form == AS_IN_THE_TABLES) {
        let is_new = record.start_shadow(shadows, storage, Some(column), usize::MAX).map_err(invalid)?;
        input.spend(is_new.into(), shadow_bytes)?;
        shadows += 1;
    }
    while form == SHADOW_BY_SHADOW
        && let rows @ 1.. = input.reader.size()?
    {
        let find = |table| {
            let table = Some(TableId::new(table)).filter(|&table| storage.tables().is_ranked(table))?;
            Some((table, storage.types().find_in(key, table)?))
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
            decode(input, 1, stacks)?;
            record.set_row(shadows, row, entity, stacks);
            next = row + 1;
        }
        require(record.shadow_rows(shadows) == rows, "a change record has the wrong number of rows")?;
        shadows += 1;
    }
    record.finish(shadows, storage).map_err(invalid)
}

/// A record without its type, so that what reads and writes it is compiled once and not for each component.
///
/// A delta builds a record aside, to take the place of the world's. Its shadows are numbered in the order of building.
trait AnyRecord {
    /// Visits each shadow that has rows, with the signature of its table.
    fn each_shadow(&self, visit: &mut dyn FnMut(u64, Listing<'_>) -> Result<(), Fault>) -> Result<(), Fault>;

    /// The entities that were added, changed and removed.
    fn entity_lists(&mut self) -> [&mut Vec<Entity>; 3];

    /// Starts a shadow, as at most `rows` rows of a column, or else as empty, and says whether it had to be made.
    /// Fails if the column has had its shadow.
    fn start_shadow(
        &mut self,
        at: usize,
        storage: &Storage,
        column: Option<(TableId, StoreId)>,
        rows: usize,
    ) -> Result<bool, &'static str>;

    fn shadow_rows(&self, at: usize) -> usize;

    /// Replaces a row of a shadow, or appends it if it is the next. Its value comes from the stacks.
    fn set_row(&mut self, at: usize, row: usize, entity: Entity, stacks: &mut Stacks);

    /// Ends the record after this many shadows.
    fn finish(&mut self, shadows: usize, storage: &Storage) -> Result<(), &'static str>;
}

impl<T: Component + Clone + Serialize> AnyRecord for ChangeRecord<T> {
    fn each_shadow(&self, visit: &mut dyn FnMut(u64, Listing<'_>) -> Result<(), Fault>) -> Result<(), Fault> {
        self.shadows.list.iter().filter(|shadow| !shadow.entities.is_empty()).try_for_each(|shadow| {
            let ColumnRows { entities, values, version } = shadow.column();
            visit(shadow.signature, Listing { entities, version, values: &values })
        })
    }

    fn entity_lists(&mut self) -> [&mut Vec<Entity>; 3] {
        self.lists_mut()
    }

    fn start_shadow(
        &mut self,
        at: usize,
        storage: &Storage,
        column: Option<(TableId, StoreId)>,
        rows: usize,
    ) -> Result<bool, &'static str> {
        // A shadow with no table takes its position as its signature. Real signatures are sums of hashes, and so
        // do not collide with such a small number.
        let signature = column.map_or(at as u64, |(table, _)| storage.tables()[table].signature());
        let held = self.shadows.positions.get(signature);
        if held.is_some_and(|earlier| earlier < at) {
            return Err("a change record lists a table twice");
        }
        let shadow = self.shadows.move_to(at, signature);
        if storage.tracks_writes() && !shadow.value_stamps.is_on() {
            shadow.each_stamps(&mut Stamps::start);
        }
        column.into_iter().for_each(|column| shadow.copy_column(&TrackedColumn::new(storage, column)));
        let rows = column.map_or(0, |_| rows);
        (rows..shadow.entities.len()).for_each(|_| _ = shadow.entities.pop());
        shadow.values.truncate(rows);
        Ok(held.is_none())
    }

    fn shadow_rows(&self, at: usize) -> usize {
        self.shadows.list[at].entities.len()
    }

    fn set_row(&mut self, at: usize, row: usize, entity: Entity, stacks: &mut Stacks) {
        let shadow = &mut self.shadows.list[at];
        if let Some(old) = shadow.entities.get_mut(row) {
            (*old, shadow.values[row]) = (entity, stacks.take());
        } else {
            shadow.entities.make_room(1);
            shadow.value_stamps.cover(shadow.entities.capacity());
            shadow.entities.push(entity);
            shadow.values.push(stacks.take());
        }
    }

    fn finish(&mut self, shadows: usize, storage: &Storage) -> Result<(), &'static str> {
        self.shadows.clear_from(shadows);
        self.shadows.forget_dropped_tables(storage);
        if self.added.len() + self.changed.len() > self.shadows.rows() {
            return Err("a change record has more changes than entities");
        }
        // A value that is not equal to itself has changed at every tick, so the next must look at it again.
        for place in self.added.iter().chain(&self.changed).filter_map(|&entity| storage.slots().get(entity))
        {
            if let Some(at) = self.shadows.positions.get(storage.tables()[place.table()].signature()) {
                self.shadows.list[at].value_stamps.mark(place.row());
            }
        }
        Ok(())
    }
}
