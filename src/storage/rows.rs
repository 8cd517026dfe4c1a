//! Moving, removing, enabling and disabling single rows.
//!
//! The books are put right before a user's value is dropped, so a panic leaves them right.

use super::bundle::Bundle;
use super::component::Component;
use super::state::Storage;
use super::store::{Store, columns_mut};
use super::table::Table;
use crate::error::Error;
use crate::handle::{Entity, Place, Slots};
use crate::support::unwind::visit_all;
use core::ops::Range;

impl Table {
    /// Swap-removes an entity, and tells the slots of the one that takes its row. If the row is
    /// enabled, the table must have no disabled ones.
    #[inline(always)]
    pub(super) fn vacate(&mut self, place: Place, slots: &mut Slots) {
        if let Some(last) = self.entities.pop()
            && let Some(vacated) = self.entities.get_mut(place.row())
        {
            *vacated = last;
            slots.set(last.0, place);
        }
        self.enabled -= usize::from(place.is_enabled());
    }
}

impl Storage {
    /// Swaps a row with the first disabled one. That one is then disabled at `row`, and the other
    /// is enabled or not as asked.
    #[inline(never)]
    fn swap_to_boundary(&mut self, position: usize, row: usize, enabled: bool) {
        let table = &mut self.tables.list[position];
        let boundary = table.enabled;
        table.entities.swap(row, boundary);
        for &id in &table.stores {
            self.stores.list[id].swap_rows(position, row, boundary);
        }
        self.slots.set(table.entities[row].0, Place::new(position, row, row < boundary));
        self.slots.set(table.entities[boundary].0, Place::new(position, boundary, enabled));
    }

    /// Takes in a row that lies beyond the enabled ones, and whose slot says whether it is enabled.
    #[inline(always)]
    pub(crate) fn admit(&mut self, position: usize, row: usize, enabled: bool) {
        if enabled && row != self.tables.list[position].enabled {
            self.swap_to_boundary(position, row, true);
        }
        let table = &mut self.tables.list[position];
        table.enabled += usize::from(enabled);
        table.peak = table.peak.max(table.entities.len());
    }

    /// Takes in new enabled rows.
    pub(crate) fn admit_all(&mut self, position: usize, rows: Range<usize>) {
        let table = &mut self.tables.list[position];
        table.peak = table.peak.max(table.entities.len());
        if table.enabled == rows.start {
            table.enabled = rows.end;
        } else {
            rows.for_each(|row| self.admit(position, row, true));
        }
    }

    pub(crate) fn set_enabled(&mut self, place: Place, enabled: bool) {
        if enabled != place.is_enabled() {
            self.tables.list[place.table()].enabled -= usize::from(!enabled);
            self.swap_to_boundary(place.table(), place.row(), enabled);
            self.tables.list[place.table()].enabled += usize::from(enabled);
        }
    }

    /// Takes an entity off its table's list, and returns the row to swap-remove from the columns.
    #[inline(always)]
    fn depart(&mut self, mut place: Place) -> usize {
        let position = place.table();
        if place.is_enabled() && self.tables.list[position].has_disabled() {
            self.set_enabled(place, false);
            place = Place::new(position, self.tables.list[position].enabled, false);
        }
        self.tables.list[position].vacate(place, &mut self.slots);
        place.row()
    }

    /// Moves a live entity to another ranked table, except its value in store `skip`. Returns its
    /// old and its new row. The caller completes the columns and then calls `admit`.
    #[inline(always)]
    fn relocate(&mut self, entity: Entity, place: Place, to: usize, skip: Option<usize>) -> (usize, usize) {
        self.make_room(to, 1);
        let from_row = self.depart(place);
        for &id in &self.tables.list[place.table()].stores {
            if Some(id) != skip {
                self.stores.list[id].move_row(place.table(), to, from_row);
            }
        }
        let entities = &mut self.tables.list[to].entities;
        let row = entities.len();
        entities.push(entity);
        self.slots.set(entity.0, Place::new(to, row, place.is_enabled()));
        (from_row, row)
    }

    #[inline]
    pub(crate) fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        let Some(place) = self.slots.get(entity.0) else { return Err(Error::NoSuchEntity(entity)) };
        let to = self.table_with::<B>(place.table());
        let to = self.rank(to);
        if to == place.table() {
            bundle.write(&mut self.stores, to, place.row());
        } else {
            let (_, row) = self.relocate(entity, place, to, None);
            let _replaced = bundle.write(&mut self.stores, to, row);
            self.admit(to, row, place.is_enabled());
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let place = self.slots.get(entity.0)?;
        let id = self.stores.types.id::<T>().filter(|&id| self.stores.types.list[id].is_in(place.table()))?;
        let to = self.table_without(place.table(), id);
        let to = self.rank(to);
        let (from_row, row) = self.relocate(entity, place, to, Some(id));
        self.admit(to, row, place.is_enabled());
        Some(columns_mut::<T>(&mut *self.stores.list[id])[place.table()].swap_remove(from_row))
    }

    /// Removes a live entity. `take` may swap-remove a value itself, given the store, the table
    /// and the row, and says whether it did.
    #[inline]
    pub(crate) fn despawn(
        &mut self,
        entity: Entity,
        place: Place,
        mut take: impl FnMut(&mut dyn Store, usize, usize) -> bool,
    ) {
        let row = self.depart(place);
        self.slots.remove(entity.0);
        visit_all(self.tables.list[place.table()].stores.iter(), |&id| {
            let store = &mut *self.stores.list[id];
            if !take(store, place.table(), row) {
                store.drop_row(place.table(), row);
            }
        });
    }
}
