//! Despawning, inserting and removing in bulk.
//!
//! Consecutive enabled entities from one table form a group. Their slots and their rows in the table's
//! list of entities are updated one by one, and each column then follows with one virtual call.
//! Anything else takes the single operation, so the result is always that of the single operations.

use super::bundle::Bundle;
use super::demand::FollowsSlots;
use super::entity_table::EntityTable;
use super::ids::{Place, TableId};
use super::storage::Storage;
use super::store::Component;
use super::table::Table;
use crate::handle::Entity;
use crate::support::unwind::{Finally, visit_all};

/// The rows that have left a table's list of entities, in order, and are still in its columns.
struct DepartedRows {
    rows: [u32; Self::MAX],
    len: usize,
}

impl DepartedRows {
    const MAX: usize = 128;

    /// Takes the entity off the list of table `from`, if it is in that table and `accept` agrees.
    #[inline]
    fn take(
        &mut self,
        entity: Entity,
        from: TableId,
        table: &mut Table,
        slots: &mut EntityTable,
        accept: impl FnOnce() -> bool,
    ) -> bool {
        match slots.get(entity) {
            Some(place) if place.table() == from && self.len < Self::MAX && accept() => {
                table.vacate(place, slots);
                self.rows[self.len] = place.row() as u32;
                self.len += 1;
                true
            }
            _ => false,
        }
    }
}

/// Adds an entity to the end of a table that has room, and has no disabled rows.
#[inline]
fn arrive(entity: Entity, to: TableId, table: &mut Table, slots: &mut EntityTable) {
    slots.set(entity, Place::new(to, table.len(), true));
    table.entities.push(entity);
}

impl Storage {
    /// The entity's table, if the entity lives and the table has no disabled rows.
    #[inline]
    fn table_of_group(&self, entity: Entity) -> Option<TableId> {
        self.slots.get(entity).map(Place::table).filter(|&from| !self.tables[from].has_disabled())
    }

    /// Lets `gather` take rows off a table, and then, even if it panics, moves their values to table
    /// `to`. Values that have no column there are dropped. Returns the number of rows.
    #[inline]
    fn move_group(
        &mut self,
        from: TableId,
        to: Option<TableId>,
        gather: impl FnOnce(&mut Self, &mut DepartedRows),
    ) -> usize {
        let departed = DepartedRows { rows: [0; DepartedRows::MAX], len: 0 };
        let mut guard =
            Finally::new((self, departed), |(storage, departed)| storage.move_values(from, to, departed));
        let (storage, departed) = &mut *guard;
        gather(storage, departed);
        departed.len
    }

    fn move_values(&mut self, from: TableId, to: Option<TableId>, departed: &DepartedRows) {
        if let Some(to) = to {
            let rows = self.tables[to].len();
            self.admit_all(to, rows - departed.len..rows);
        }
        visit_all(self.tables[from].stores.iter(), |&id| {
            let to = to.filter(|&to| self.stores.types()[id].is_in(to));
            self.stores.get_mut(id).move_rows(from, to, &departed.rows[..departed.len]);
        });
    }

    /// Reads each entity's slot and row, in a loop so short that the cache misses overlap.
    pub(crate) fn prefetch(&self, entities: &[Entity]) {
        let places = entities.iter().filter_map(|&entity| self.slots.get(entity));
        let rows = places.map(|place| self.tables[place.table()].entities[place.row()].0.index());
        core::hint::black_box(rows.fold(0, u32::wrapping_add));
    }

    /// Despawns a group from the front of `entities`, for as long as `accept` agrees, and returns its
    /// length. `accept` sees each entity just before it goes.
    #[inline]
    pub(crate) fn despawn_group(
        &mut self,
        entities: &[Entity],
        mut accept: impl FnMut(Entity) -> bool,
    ) -> usize {
        let Some(from) = entities.first().and_then(|&first| self.table_of_group(first)) else { return 0 };
        self.move_group(from, None, |Storage { slots, tables, .. }, departed| {
            let table = &mut tables[from];
            for &entity in entities {
                if !departed.take(entity, from, table, slots, || accept(entity)) {
                    break;
                }
                slots.remove(entity);
            }
        })
    }

    /// Despawns a table's entities from the last one back, for as long as `accept` agrees.
    #[inline]
    pub(crate) fn despawn_tail(&mut self, id: TableId, mut accept: impl FnMut(Entity) -> bool) {
        let table = &mut self.tables[id];
        while let Some(&entity) = table.entities.last().filter(|entity| accept(**entity)) {
            table.entities.pop();
            self.slots.remove(entity);
        }
        table.enabled = table.enabled.min(table.len());
        self.drop_unfinished_rows(id);
    }

    /// Returns how many of the entities were alive.
    pub(crate) fn insert_batch<B: Bundle>(
        &mut self,
        items: impl Iterator<Item = (Entity, B)>,
        follower: &mut dyn FollowsSlots,
    ) -> usize {
        let (mut items, mut done) = (items.peekable(), 0);
        while let Some(&(first, _)) = items.peek() {
            if let Some((from, to)) = self.route(first, B::signature()) {
                self.make_room(to, 1, follower);
                done += self.move_group(from, Some(to), |Storage { slots, tables, stores, .. }, departed| {
                    let [source, target] = tables.pair_mut(from, to);
                    let mut columns = B::columns(stores, to);
                    while let Some((entity, bundle)) =
                        items.next_if(|item| departed.take(item.0, from, source, slots, || !target.is_full()))
                    {
                        arrive(entity, to, target, slots);
                        bundle.push(&mut columns);
                    }
                });
            } else if let Some((entity, bundle)) = items.next() {
                done += usize::from(self.insert(entity, bundle, follower).is_ok());
            }
        }
        done
    }

    /// Returns how many of the entities had a `T`. `elsewhere` is given those whose tables lack it, and says
    /// whether it has removed one.
    pub(crate) fn remove_batch<T: Component, F: FollowsSlots>(
        &mut self,
        entities: impl Iterator<Item = Entity>,
        follower: &mut F,
        mut elsewhere: impl FnMut(&Self, &mut F, Entity) -> bool,
    ) -> usize {
        let (mut entities, mut done) = (entities.peekable(), 0);
        while let Some(&first) = entities.peek() {
            if let Some((from, to)) = self.route(first, <(T,)>::signature().wrapping_neg()) {
                self.make_room(to, 1, follower);
                done += self.move_group(from, Some(to), |Storage { slots, tables, .. }, departed| {
                    let [source, target] = tables.pair_mut(from, to);
                    while let Some(entity) = entities
                        .next_if(|&entity| departed.take(entity, from, source, slots, || !target.is_full()))
                    {
                        arrive(entity, to, target, slots);
                    }
                });
            } else {
                entities.next();
                done += usize::from(
                    self.remove::<T>(first, follower).is_some() || elsewhere(self, follower, first),
                );
            }
        }
        done
    }

    /// The tables that a group starting at `first` leaves and enters when `change` is added to its
    /// signature, if it can move in bulk. A type that is added twice, or removed though it is absent,
    /// gives the signature of no table.
    #[inline]
    fn route(&self, first: Entity, change: u64) -> Option<(TableId, TableId)> {
        let from = self.table_of_group(first)?;
        let to = self.tables.find_ranked(self.tables[from].signature.wrapping_add(change))?;
        (from != to && !self.tables[to].has_disabled()).then_some((from, to))
    }
}
