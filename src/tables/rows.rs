//! Moving, removing, enabling and disabling single rows.
//!
//! Slots and tables are brought up to date before a user's value is dropped, so that a panic in its
//! `Drop` leaves them consistent.

use super::bundle::Bundle;
use super::demand::FollowsSlots;
use super::entity_table::EntityTable;
use super::id_map::type_key;
use super::ids::{Place, StoreId, TableId};
use super::storage::Storage;
use super::store::{Component, Store};
use super::stores::{Stores, Types};
use super::table::Table;
use crate::error::Error;
use crate::handle::Entity;
use crate::support::unwind::visit_all;
use core::ops::Range;

impl Table {
    /// Swap-removes an entity, and updates the slot of the one that takes its row. If the row is
    /// enabled, the table must have no disabled ones.
    #[inline]
    pub(super) fn vacate(&mut self, place: Place, slots: &mut EntityTable) {
        if let Some(last) = self.entities.pop()
            && let Some(vacated) = self.entities.get_mut(place.row())
        {
            *vacated = last;
            slots.set(last, place);
        }
        self.enabled -= usize::from(place.is_enabled());
    }
}

impl Storage {
    /// Swaps a row with the first disabled one. That one is then disabled at `row`, and the other
    /// is enabled or not as asked.
    #[inline(never)]
    fn swap_to_boundary(&mut self, id: TableId, row: usize, enabled: bool) {
        let table = &mut self.tables[id];
        let boundary = table.enabled;
        table.entities.swap(row, boundary);
        for &store in &table.stores {
            self.stores.get_mut(store).swap_rows(id, row, boundary);
        }
        self.slots.set(table.entities[row], Place::new(id, row, row < boundary));
        self.slots.set(table.entities[boundary], Place::new(id, boundary, enabled));
    }

    /// Completes a row that was appended to a table: an enabled one moves in front of the disabled
    /// rows, and the table's counts are updated.
    #[inline]
    pub(super) fn admit(&mut self, id: TableId, row: usize, enabled: bool) {
        let mut table = &mut self.tables[id];
        if enabled && row != table.enabled {
            self.swap_to_boundary(id, row, true);
            table = &mut self.tables[id];
        }
        table.enabled += usize::from(enabled);
        table.peak = table.peak.max(table.len());
    }

    /// Does what `admit` does for each of several enabled rows.
    pub(super) fn admit_all(&mut self, id: TableId, rows: Range<usize>) {
        let table = &mut self.tables[id];
        table.peak = table.peak.max(table.len());
        if table.enabled == rows.start {
            table.enabled = rows.end;
        } else {
            rows.for_each(|row| self.admit(id, row, true));
        }
    }

    pub(crate) fn set_enabled(&mut self, place: Place, enabled: bool) {
        if enabled != place.is_enabled() {
            self.tables[place.table()].enabled -= usize::from(!enabled);
            self.swap_to_boundary(place.table(), place.row(), enabled);
            self.tables[place.table()].enabled += usize::from(enabled);
        }
    }

    /// Takes an entity off its table's list, and returns the row to swap-remove from the columns.
    #[inline(always)]
    fn depart(&mut self, mut place: Place) -> usize {
        let table = place.table();
        if place.is_enabled() && self.tables[table].has_disabled() {
            self.set_enabled(place, false);
            place = Place::new(table, self.tables[table].enabled, false);
        }
        self.tables[table].vacate(place, &mut self.slots);
        place.row()
    }

    /// Moves a live entity to another ranked table that has room, with its values in the stores for which
    /// `moves` holds. Returns its old and its new row. The caller completes the columns and calls `admit`.
    #[inline]
    fn relocate(
        &mut self,
        entity: Entity,
        place: Place,
        to: TableId,
        moves: impl Fn(&Types, StoreId) -> bool,
    ) -> (usize, usize) {
        let from_row = self.depart(place);
        for &id in &self.tables[place.table()].stores {
            if moves(self.stores.types(), id) {
                self.stores.get_mut(id).move_row(place.table(), to, from_row);
            }
        }
        let entities = &mut self.tables[to].entities;
        let row = entities.len();
        entities.push(entity);
        self.slots.set(entity, Place::new(to, row, place.is_enabled()));
        (from_row, row)
    }

    #[inline]
    pub(crate) fn insert<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
        follower: &mut dyn FollowsSlots,
    ) -> Result<(), Error> {
        let Some(place) = self.slots.get(entity) else { return Err(Error::NoSuchEntity(entity)) };
        let to = self.table_with::<B>(place.table());
        self.write_row(
            entity,
            place,
            to,
            follower,
            #[inline(always)]
            |stores, to, row| bundle.write(stores, to, row),
        );
        Ok(())
    }

    /// Moves a live entity to a table that has all its types, unless it is there, and lets `write` replace or
    /// append values at its row. What `write` returns is dropped last.
    #[inline]
    pub(super) fn write_row<Replaced>(
        &mut self,
        entity: Entity,
        place: Place,
        to: TableId,
        follower: &mut dyn FollowsSlots,
        write: impl FnOnce(&mut Stores, TableId, usize) -> Replaced,
    ) {
        let to = self.rank(to);
        if to == place.table() {
            self.tables[to].entities.stamps_mut().mark(place.row());
            write(&mut self.stores, to, place.row());
        } else {
            self.make_room(to, 1, follower);
            let (_, row) = self.relocate(entity, place, to, |_, _| true);
            let _replaced = write(&mut self.stores, to, row);
            self.admit(to, row, place.is_enabled());
        }
    }

    #[inline]
    pub(crate) fn remove<T: Component>(
        &mut self,
        entity: Entity,
        follower: &mut dyn FollowsSlots,
    ) -> Option<T> {
        let place = self.slots.get(entity)?;
        let (id, to) = (self.types().id::<T>()?, self.table_without(place.table(), type_key::<T>())?);
        let row = self.move_out_of((entity, place), id, to, follower);
        Some(self.stores.get_mut(id).typed_mut().column_mut(place.table()).swap_remove(row))
    }

    /// Moves a live entity to `to`, which has its types but that of store `id`. It returns the row that the caller
    /// must swap-remove from that type's old column.
    #[inline]
    pub(super) fn move_out_of(
        &mut self,
        (entity, place): (Entity, Place),
        id: StoreId,
        to: TableId,
        follower: &mut dyn FollowsSlots,
    ) -> usize {
        let to = self.rank(to);
        self.make_room(to, 1, follower);
        let (from_row, row) = self.relocate(entity, place, to, |_, other| other != id);
        self.admit(to, row, place.is_enabled());
        from_row
    }

    #[inline]
    pub(crate) fn remove_bundle<B: Bundle>(
        &mut self,
        entity: Entity,
        follower: &mut dyn FollowsSlots,
    ) -> Option<B> {
        B::assert_distinct();
        let place = self.slots.get(entity)?;
        let to = self.table_without_bundle::<B>(place.table())?;
        let to = self.rank(to);
        let mut from_row = place.row();
        // Only an empty bundle leads to the same table, and then the entity keeps its row.
        if to != place.table() {
            self.make_room(to, 1, follower);
            let row;
            (from_row, row) = self.relocate(entity, place, to, |types, id| types[id].is_in(to));
            self.admit(to, row, place.is_enabled());
        }
        Some(B::take(&mut self.stores, place.table(), from_row))
    }

    /// Removes a live entity. `take` may swap-remove a value itself, given the store, the table
    /// and the row, and says whether it did.
    #[inline]
    pub(crate) fn despawn(
        &mut self,
        entity: Entity,
        place: Place,
        mut take: impl FnMut(&mut dyn Store, TableId, usize) -> bool,
    ) {
        let row = self.depart(place);
        self.slots.remove(entity);
        visit_all(self.tables[place.table()].stores.iter(), |&id| {
            let store = self.stores.get_mut(id);
            if !take(store, place.table(), row) {
                store.drop_row(place.table(), row);
            }
        });
    }
}
