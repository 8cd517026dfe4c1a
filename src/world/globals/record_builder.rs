//! Building a change record from the tables, and from the rows in which it differs from them.

use super::change_record::ChangeRecord;
use crate::handle::Entity;
use crate::storage::{Component, Raw, RawStore, Stacks, Storage, StoreId, TableId};
use crate::support::stamps::{Changed, Stamps};
use alloc::vec::Vec;
use core::any::Any;

/// A spare record that is built to take the place of a world's. Its shadows are numbered in the order of building.
pub(crate) trait RecordBuilder {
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

/// A record of a run-time type holds each value apart, where a table packs them.
fn copy_unpacked(store: &RawStore, table: TableId, rows: usize, changed: Changed<'_>, values: &mut Vec<Raw>) {
    values.resize_with(rows, Raw::default);
    changed.flatten().for_each(|row| values[row] = Raw::new(store.row(table, row)));
}

impl<T: Component + Clone> RecordBuilder for ChangeRecord<T> {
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
        if let Some((id, store)) = column {
            let (table, values) = (&storage.tables()[id], storage.store(store));
            shadow.copy_by(table.stamped_entities(), table.column_version(store), |changed, own| match (own
                as &mut dyn Any)
                .downcast_mut()
            {
                Some(own) => copy_unpacked(RawStore::of(values), id, table.len(), changed, own),
                None => changed.copy(values.typed().column(id), own, |_| {}),
            });
        }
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

impl<T: Component> ChangeRecord<T> {
    /// Exchanges the game state of two records.
    pub(crate) fn swap_state(&mut self, other: &mut Self) {
        self.lists_mut()
            .into_iter()
            .zip(other.lists_mut())
            .for_each(|(own, other)| core::mem::swap(own, other));
        core::mem::swap(&mut self.shadows.list, &mut other.shadows.list);
        core::mem::swap(&mut self.shadows.positions, &mut other.shadows.positions);
    }

    /// Exchanges the hashes that are kept for the shadows that both have.
    pub(crate) fn swap_sums(&mut self, other: &mut Self) {
        for shadow in &mut self.shadows.list {
            if let Some(at) = other.shadows.positions.get(shadow.signature) {
                shadow.value_stamps.swap_sums(&mut other.shadows.list[at].value_stamps);
            }
        }
    }
}
