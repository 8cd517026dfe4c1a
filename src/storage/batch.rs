//! Despawning, inserting and removing in bulk.
//!
//! A run of enabled entities from one table has its books done entity by entity, and its columns
//! afterwards with one virtual call each. Anything else takes the single operation, so the result
//! is always that of the single operations.

use super::bundle::Bundle;
use super::component::Component;
use super::state::Storage;
use super::table::Table;
use crate::handle::{Entity, Place, Slots};
use crate::support::unwind::{Finally, visit_all};

/// The rows that have left a table's list, in order, and are still in its columns.
struct Run {
    rows: [u32; Self::MAX],
    len: usize,
}

impl Run {
    const MAX: usize = 128;

    /// Takes the entity off the table's list if it belongs to this run and `claim` agrees.
    #[inline(always)]
    fn take(
        &mut self,
        entity: Entity,
        from: usize,
        table: &mut Table,
        slots: &mut Slots,
        claim: impl FnOnce() -> bool,
    ) -> bool {
        match slots.get(entity.0) {
            Some(place) if place.table() == from && self.len < Self::MAX && claim() => {
                table.vacate(place, slots);
                self.rows[self.len] = place.row() as u32;
                self.len += 1;
                true
            }
            _ => false,
        }
    }
}

/// Adds an entity to the end of a table that has no disabled rows.
#[inline(always)]
fn arrive(entity: Entity, to: usize, table: &mut Table, slots: &mut Slots) {
    slots.set(entity.0, Place::new(to, table.entities.len(), true));
    table.growths += u64::from(table.entities.len() == table.entities.capacity());
    table.entities.push(entity);
}

impl Storage {
    /// The entity's table, if the entity lives and the table has no disabled rows.
    #[inline]
    fn plain_table(&self, entity: Entity) -> Option<usize> {
        self.slots.get(entity.0).map(Place::table).filter(|&from| !self.tables.list[from].has_disabled())
    }

    /// Lets `fill` build a run, and then, even if it panics, moves the run's values to table `to`.
    /// Values that have no column there are dropped. Returns the run's length.
    #[inline(always)]
    fn run(&mut self, from: usize, to: Option<usize>, fill: impl FnOnce(&mut Self, &mut Run)) -> usize {
        let run = Run { rows: [0; Run::MAX], len: 0 };
        let mut guard = Finally::new((self, run), |(storage, run)| storage.finish_run(from, to, run));
        let (storage, run) = &mut *guard;
        fill(storage, run);
        run.len
    }

    fn finish_run(&mut self, from: usize, to: Option<usize>, run: &Run) {
        if let Some(to) = to {
            let rows = self.tables.list[to].entities.len();
            self.admit_all(to, rows - run.len..rows);
        }
        visit_all(self.tables.list[from].stores.iter(), |&id| {
            let to = to.filter(|&to| self.stores.types.list[id].is_in(to));
            self.stores.list[id].move_rows(from, to, &run.rows[..run.len]);
        });
    }

    /// Reads each entity's slot and row, in a loop so short that the cache misses overlap.
    pub(crate) fn prefetch(&self, entities: &[Entity]) {
        let places = entities.iter().filter_map(|entity| self.slots.get(entity.0));
        let rows = places.map(|place| self.tables.list[place.table()].entities[place.row()].0.index());
        core::hint::black_box(rows.fold(0, u32::wrapping_add));
    }

    /// Despawns a run from the front of `entities`, for as long as `claim` agrees, and returns its
    /// length. `claim` sees each entity just before it goes.
    #[inline]
    pub(crate) fn despawn_run(
        &mut self,
        entities: &[Entity],
        mut claim: impl FnMut(Entity) -> bool,
    ) -> usize {
        let Some(from) = entities.first().and_then(|&first| self.plain_table(first)) else { return 0 };
        self.run(from, None, |Storage { slots, tables, .. }, run| {
            let table = &mut tables.list[from];
            for &entity in entities {
                if !run.take(entity, from, table, slots, || claim(entity)) {
                    break;
                }
                slots.remove(entity.0);
            }
        })
    }

    /// Despawns a table's entities from the last one back, for as long as `claim` agrees.
    #[inline]
    pub(crate) fn despawn_tail(&mut self, position: usize, mut claim: impl FnMut(Entity) -> bool) {
        let table = &mut self.tables.list[position];
        while let Some(entity) = table.entities.pop_if(|entity| claim(*entity)) {
            self.slots.remove(entity.0);
        }
        table.enabled = table.enabled.min(table.entities.len());
        self.drop_unfinished_rows(position);
    }

    /// Returns how many of the entities were alive.
    pub(crate) fn insert_batch<B: Bundle>(&mut self, items: impl Iterator<Item = (Entity, B)>) -> usize {
        let (mut items, mut done) = (items.peekable(), 0);
        while let Some(&(first, _)) = items.peek() {
            if let Some((from, to)) = self.route_adding::<B>(first) {
                done += self.run(from, Some(to), |Storage { slots, tables, stores }, run| {
                    let [source, target] = tables.list.get_disjoint_mut([from, to]).expect("two tables");
                    let mut columns = B::columns(stores, to);
                    while let Some((entity, bundle)) =
                        items.next_if(|item| run.take(item.0, from, source, slots, || true))
                    {
                        arrive(entity, to, target, slots);
                        bundle.push(&mut columns);
                    }
                });
            } else if let Some((entity, bundle)) = items.next() {
                done += usize::from(self.insert(entity, bundle).is_ok());
            }
        }
        done
    }

    /// The tables of a run that starts at `first` and gains all of `B`, if there can be one.
    fn route_adding<B: Bundle>(&mut self, first: Entity) -> Option<(usize, usize)> {
        let from = self.plain_table(first)?;
        let to = self.tables.find_ranked(self.tables.list[from].signature.wrapping_add(B::signature()))?;
        (from != to && !self.tables.list[to].has_disabled()).then_some((from, to))
    }

    /// Returns how many of the entities had a `T`.
    pub(crate) fn remove_batch<T: Component>(&mut self, entities: impl Iterator<Item = Entity>) -> usize {
        let (mut entities, mut done) = (entities.peekable(), 0);
        while let Some(&first) = entities.peek() {
            if let Some((from, to)) = self.route_removing::<T>(first) {
                done += self.run(from, Some(to), |Storage { slots, tables, .. }, run| {
                    let [source, target] = tables.list.get_disjoint_mut([from, to]).expect("two tables");
                    while let Some(entity) =
                        entities.next_if(|&entity| run.take(entity, from, source, slots, || true))
                    {
                        arrive(entity, to, target, slots);
                    }
                });
            } else {
                entities.next();
                done += usize::from(self.remove::<T>(first).is_some());
            }
        }
        done
    }

    /// The tables of a run that starts at `first` and loses `T`, if there can be one.
    fn route_removing<T: Component>(&mut self, first: Entity) -> Option<(usize, usize)> {
        let from = self.plain_table(first)?;
        let to =
            self.tables.find_ranked(self.tables.list[from].signature.wrapping_sub(<(T,)>::signature()))?;
        (!self.tables.list[to].has_disabled()).then_some((from, to))
    }
}
