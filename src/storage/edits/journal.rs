//! The record of the edits to slots and tables, and undoing them.

use super::stacks::Stacks;
use crate::handle::{Entity, Slot};
use crate::storage::demand::FollowsSlots;
use crate::storage::ids::{Place, StoreId, TableId};
use crate::storage::state::Storage;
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
    #[inline(always)]
    pub(super) fn edit(&mut self, step: Step) {
        let undo = self.perform(step);
        self.journal.undo.push(undo);
    }

    /// Takes a step, and gives the one that undoes it.
    #[inline(always)]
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
                let (rows, stamps) =
                    (&self.journal.rows[rows.clone()], storage.tables[id(table)].column_stamps(store));
                rows.chunk_by(|a, b| a + 1 == *b)
                    .for_each(|run| stamps.mark_rows(run[0] as usize..run[0] as usize + run.len()));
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
