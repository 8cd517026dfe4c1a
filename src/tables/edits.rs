//! Edits to slots and tables that each keep them sound, and the journal by which they are undone.

use super::demand::FollowsSlots;
use super::entity_table::{EntityTable, RETIRED, free_marker, position_of};
use super::ids::{Place, StoreId, TableId};
use super::stacks::Stacks;
use super::storage::Storage;
use crate::handle::{Entity, Key, MAX_SLOTS, Slot};
use crate::support::scratch::ScratchVec;
use core::ops::Range;

/// One edit. Positions and rows fit 32 bits, which keeps the journal of a large delta small.
pub(super) enum Step {
    /// Overwrites the slot at a position.
    Slot(u32, Slot<Place>),
    /// Adds or drops unassigned slots at the end, so that there are this many.
    SlotCount(usize),
    SwapRows {
        table: u32,
        rows: [u32; 2],
    },
    /// Moves the entity in the last row of one table to the end of another. `None` is outside the world.
    Shift {
        entity: Entity,
        from: Option<u32>,
        to: Option<u32>,
    },
    Enabled {
        table: u32,
        rows: usize,
    },
    /// Replaces the values in the rows that a stretch of `Journal::rows` lists.
    Values {
        table: u32,
        store: StoreId,
        rows: Range<usize>,
    },
    /// Exchanges two tables' positions. `FollowTables` must come after it.
    SwapTables([u32; 2]),
    /// Brings the slots up to date with the positions of the tables.
    FollowTables,
}

/// The counts that edits change with no step of their own.
#[derive(Clone, Copy, Default)]
struct Counts {
    first_free: u32,
    free: usize,
    retired: usize,
    ranked: usize,
    tables: usize,
}

#[derive(Default)]
pub(crate) struct Journal {
    before: Counts,
    /// The steps that undo the edits so far, if they are taken last first.
    pub(super) undo: ScratchVec<Step>,
    /// The rows whose values have been replaced, and then those that are about to be.
    pub(crate) rows: ScratchVec<u32>,
    /// The entities that have been despawned.
    pub(crate) despawned: ScratchVec<Entity>,
    /// Each entity that has been moved out of the way of another, with the place that it had.
    pub(crate) displaced: ScratchVec<(Entity, Place)>,
    /// How many slots are neither live, free nor retired. The edits are not complete until there is none.
    pub(super) unassigned: usize,
    /// Whether any table has lost its rank. As many others may have gained one.
    pub(super) has_unranked: bool,
}

impl Journal {
    pub(crate) fn begin(&mut self, Storage { slots, tables, .. }: &Storage) {
        let (first_free, free, retired) = (slots.first_free, slots.free, slots.retired);
        self.before = Counts { first_free, free, retired, ranked: tables.ranked, tables: tables.list.len() };
        self.has_unranked = false;
    }

    /// Forgets the edits, and returns the size of its buffers.
    pub(crate) fn reset(&mut self) -> usize {
        self.undo.reset() + self.rows.reset() + self.despawned.reset() + self.displaced.reset()
    }
}

/// Edits slots and tables, and keeps the journal.
pub(crate) struct TableEditor<'a> {
    pub(crate) storage: &'a mut Storage,
    pub(crate) follower: &'a mut dyn FollowsSlots,
    pub(crate) journal: &'a mut Journal,
    pub(crate) stacks: &'a mut Stacks,
}

fn id(table: u32) -> TableId {
    TableId::new(table as usize)
}

impl TableEditor<'_> {
    #[inline]
    pub(super) fn edit(&mut self, step: Step) {
        let undo = self.perform(step);
        self.journal.undo.push(undo);
    }

    /// Takes a step, and gives the one that undoes it.
    #[inline]
    fn perform(&mut self, step: Step) -> Step {
        let storage = &mut *self.storage;
        match step {
            Step::Slot(at, slot) => {
                return Step::Slot(at, core::mem::replace(storage.slots.slots.at_mut(at as usize), slot));
            }
            Step::SlotCount(count) => return Step::SlotCount(storage.slots.resize(count)),
            Step::Shift { entity, from, to } => {
                storage.shift(entity, from.map(id), to.map(id), self.stacks);
                return Step::Shift { entity, from: to, to: from };
            }
            Step::Enabled { table, rows } => {
                let old = core::mem::replace(&mut storage.tables[id(table)].enabled, rows);
                let len = storage.tables[id(table)].len();
                storage.point_slots_at(id(table), old.min(rows).min(len)..old.max(rows).min(len));
                return Step::Enabled { table, rows: old };
            }
            // The others undo themselves.
            Step::SwapRows { table, rows } => storage.swap_rows(id(table), rows.map(|row| row as usize)),
            Step::Values { table, store, ref rows } => {
                let (rows, edited) = (&self.journal.rows[rows.clone()], &storage.tables[id(table)]);
                rows.chunk_by(|a, b| a + 1 == *b)
                    .for_each(|run| edited.note_writes(store, run[0] as usize..run[0] as usize + run.len()));
                self.stacks.replace_rows(storage.stores.get_mut(store), id(table), rows);
            }
            Step::SwapTables([a, b]) => storage.swap_tables(id(a), id(b)),
            Step::FollowTables => storage.follow_tables(),
        }
        step
    }

    /// Undoes all the edits. The stacks must have been reversed.
    pub(crate) fn undo(&mut self) {
        let (Counts { first_free, free, retired, ranked, tables }, storage) =
            (self.journal.before, &mut *self.storage);
        (storage.slots.first_free, storage.slots.free, storage.slots.retired) = (first_free, free, retired);
        while let Some(step) = self.journal.undo.pop() {
            self.perform(step);
        }
        self.storage.tables.ranked = ranked;
        // The tables of refused deltas would otherwise pile up.
        if self.storage.tables.list.len() > tables {
            self.storage.drop_unpromised_spares(|table| table.peak == 0);
        }
    }

    /// Does what cannot be undone, once the edits are known to stay.
    pub(crate) fn commit(&mut self) {
        let tables = &mut self.storage.tables;
        tables.list.iter_mut().for_each(|table| table.peak = table.peak.max(table.len()));
        if self.journal.has_unranked {
            self.storage.drop_unpromised_spares(|_| true);
        }
    }
}

impl Storage {
    fn swap_rows(&mut self, id: TableId, [a, b]: [usize; 2]) {
        let table = &mut self.tables[id];
        table.entities.swap(a, b);
        table.stores.iter().for_each(|&store| self.stores.get_mut(store).swap_rows(id, a, b));
        [a, b].into_iter().for_each(|row| self.point_slots_at(id, row..row + 1));
    }

    /// The values of the types that both tables have go along. The others go to the stacks, or come from them.
    fn shift(&mut self, entity: Entity, from: Option<TableId>, to: Option<TableId>, stacks: &mut Stacks) {
        if let Some(from) = from {
            self.tables[from].entities.pop();
            for &store in &self.tables[from].stores {
                match to.filter(|&to| self.stores.types()[store].is_in(to)) {
                    Some(to) => self.stores.get_mut(store).move_row(from, to, self.tables[from].len()),
                    None => stacks.put_from(self.stores.get_mut(store), from),
                }
            }
        }
        if let Some(to) = to {
            for &store in &self.tables[to].stores {
                if from.is_none_or(|from| !self.stores.types()[store].is_in(from)) {
                    stacks.take_into(self.stores.get_mut(store), to);
                }
            }
            let row = self.tables[to].len();
            self.tables[to].entities.push(entity);
            self.point_slots_at(to, row..row + 1);
        }
    }

    fn follow_tables(&mut self) {
        for id in (0..self.tables.list.len()).map(TableId::new) {
            let first = self.tables[id].entities.first().and_then(|&first| self.slots.get(first));
            if first.is_some_and(|place| place.table() != id) {
                self.point_slots_at(id, 0..self.tables[id].len());
            }
        }
    }
}

/// No other slot looks like it.
const UNASSIGNED: Slot<Place> = Slot { version: 0, value: Place { table: u32::MAX, row: 1 } };

/// What of a slot is game state, apart from where its entity is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SlotState {
    Live(Entity),
    /// The key that it will issue, and the position of the next free slot.
    Free(Key, u32),
    Retired,
}

impl EntityTable {
    /// The state of the slot at a position, if there is one.
    #[inline]
    pub(crate) fn state(&self, position: usize) -> Option<SlotState> {
        let Slot { version, value } = *self.slots.get(position)?;
        let key = Key::from_version(position as u32 + 1, version);
        Some(match value {
            _ if version % 2 == 1 => SlotState::Live(Entity(key)),
            RETIRED => SlotState::Retired,
            _ => SlotState::Free(key, value.table),
        })
    }

    /// Those of these positions whose slots are free or retired.
    #[inline]
    pub(crate) fn vacant_in(&self, positions: Range<usize>) -> impl Iterator<Item = usize> {
        let slots = positions.clone().zip(&self.slots[positions]);
        slots.filter(|(_, slot)| slot.version % 2 == 0).map(|(position, _)| position)
    }

    /// Returns how many slots it had.
    pub(super) fn resize(&mut self, count: usize) -> usize {
        let old = self.used();
        self.make_room(count.saturating_sub(old));
        self.slots.extend((old..count).map(|_| UNASSIGNED));
        (count..old).for_each(|_| _ = self.slots.pop());
        old
    }
}

impl TableEditor<'_> {
    /// Adds unassigned slots, if there are fewer than this many.
    pub(crate) fn add_slots(&mut self, count: usize) -> Result<(), &'static str> {
        if count > MAX_SLOTS {
            return Err("it has too many slots");
        }
        if let Some(more @ 1..) = count.checked_sub(self.storage.slots.used()) {
            self.edit(Step::SlotCount(count));
            self.journal.unassigned += more;
        }
        Ok(())
    }

    /// Drops the slots beyond this many, with their entities. None of them may be free.
    pub(crate) fn drop_slots(&mut self, count: usize) -> Result<(), &'static str> {
        if let Some(fewer @ 1..) = self.storage.slots.used().checked_sub(count) {
            (count..count + fewer).rev().try_for_each(|position| self.unassign(position as u32))?;
            self.edit(Step::SlotCount(count));
            self.journal.unassigned -= fewer;
        }
        Ok(())
    }

    /// Makes the first slots of the free list unassigned.
    pub(crate) fn take_free(&mut self, count: usize) -> Result<(), &'static str> {
        let slots = &mut self.storage.slots;
        slots.free = slots.free.checked_sub(count).ok_or("it takes more free slots than there are")?;
        for _ in 0..count {
            let slots = &mut self.storage.slots;
            let position = slots.first_free;
            slots.first_free = slots.slots[position as usize].value.table;
            self.edit(Step::Slot(position, UNASSIGNED));
        }
        self.journal.unassigned += count;
        Ok(())
    }

    fn unassign(&mut self, position: u32) -> Result<(), &'static str> {
        match self.storage.slots.state(position as usize).ok_or("a handle is beyond the last slot")? {
            SlotState::Live(entity) => self.despawn(entity),
            SlotState::Retired => self.storage.slots.retired -= 1,
            _ if self.storage.slots.slots[position as usize] == UNASSIGNED => return Ok(()),
            SlotState::Free(..) => return Err("it uses a slot that is on the free list"),
        }
        self.edit(Step::Slot(position, UNASSIGNED));
        self.journal.unassigned += 1;
        Ok(())
    }

    /// Despawns any entity that is in the slot of one which is to come.
    pub(crate) fn clear_slot(&mut self, entity: Entity) -> Result<(), &'static str> {
        self.unassign(position_of(entity.0))
    }

    fn assign(&mut self, position: u32, slot: Slot<Place>) -> Result<(), &'static str> {
        self.unassign(position)?;
        self.edit(Step::Slot(position, slot));
        self.journal.unassigned -= 1;
        Ok(())
    }

    /// Puts a slot at the front of the free list, so that it issues this key next.
    pub(crate) fn free(&mut self, key: Key) -> Result<(), &'static str> {
        let value = free_marker(self.storage.slots.first_free);
        self.assign(position_of(key), Slot { version: key.version() - 1, value })?;
        self.storage.slots.first_free = position_of(key);
        self.storage.slots.free += 1;
        Ok(())
    }

    pub(crate) fn retire(&mut self, key: Key) -> Result<(), &'static str> {
        self.assign(position_of(key), Slot { version: u32::MAX - 1, value: RETIRED })?;
        self.storage.slots.retired += 1;
        Ok(())
    }

    /// Brings an entity to life at the end of a ranked table. The stacks must have a value for each column.
    pub(crate) fn spawn(&mut self, entity: Entity, table: TableId) -> Result<(), &'static str> {
        self.storage.make_room(table, 1, self.follower);
        let slot = Slot { version: entity.0.version(), value: Place::new(table, 0, true) };
        self.assign(position_of(entity.0), slot)?;
        self.edit(Step::Shift { entity, from: None, to: Some(table.index() as u32) });
        Ok(())
    }

    pub(crate) fn check_slots(&self) -> Result<(), &'static str> {
        if self.journal.unassigned == 0 {
            Ok(())
        } else {
            Err("it leaves a slot neither live, free nor retired")
        }
    }
}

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
