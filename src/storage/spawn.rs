//! The ways to add entities. Each gives the state that single spawns would.

use super::bundle::{Bundle, BundleColumns};
use super::state::Storage;
use super::table::Table;
use crate::error::Error;
use crate::handle::{Entity, Place, Slots};
use crate::support::unwind::{Finally, visit_all};
use core::{fmt, iter::FusedIterator, ops::Deref};

impl Storage {
    #[inline]
    pub(crate) fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let position = self.table_for::<B>();
        let position = self.rank(position);
        self.make_room(position, 1);
        bundle.push(&mut B::columns(&mut self.stores, position));
        self.finish_row(position)
    }

    /// Gives a handle to the row that was just pushed to each column of a ranked table.
    #[inline]
    pub(crate) fn finish_row(&mut self, position: usize) -> Entity {
        let table = &mut self.tables.list[position];
        let row = table.entities.len();
        let entity = Entity(self.slots.insert(Place::new(position, row, true)));
        table.entities.push(entity);
        self.admit(position, row, true);
        entity
    }

    /// Gives handles to the `count` rows just pushed to each column, and ranks the table if there
    /// are any. Returns its position.
    pub(crate) fn finish_rows(&mut self, position: usize, count: usize) -> usize {
        if count == 0 {
            return position;
        }
        let position = self.rank(position);
        self.make_room(position, count);
        let entities = &mut self.tables.list[position].entities;
        let rows = entities.len()..entities.len() + count;
        self.slots.insert_rows(position, rows.clone(), entities);
        self.admit_all(position, rows);
        position
    }

    fn spawned(&self, position: usize, count: usize) -> Spawned<'_> {
        let table = &self.tables.list[position];
        Spawned(&table.entities[table.enabled - count..table.enabled])
    }

    pub(crate) fn spawn_batch<B: Bundle>(&mut self, bundles: impl Iterator<Item = B>) -> Spawned<'_> {
        let position = self.table_for::<B>();
        self.make_room(position, bundles.size_hint().0);
        // If the iterator panics, the rows that it gave are kept.
        let mut guard = Finally::new((&mut *self, 0), |(storage, count)| {
            storage.finish_rows(position, *count);
        });
        let (storage, count) = &mut *guard;
        #[allow(clippy::manual_inspect, reason = "std trusts the length of `map`, and not of `inspect`")]
        let counted = bundles.map(|bundle| {
            *count += 1;
            bundle
        });
        B::extend(B::columns(&mut storage.stores, position), counted);
        let count = *count;
        guard.cancel();
        let position = self.finish_rows(position, count);
        self.spawned(position, count)
    }

    pub(crate) fn spawn_columns<C: BundleColumns>(&mut self, columns: C) -> Result<Spawned<'_>, Error> {
        let position = self.table_for::<C::Row>();
        let before = self.tables.list[position].entities.len();
        let mut guard = Finally::new(&mut *self, |storage| storage.drop_unfinished_rows(position));
        let after = columns.append(&mut C::Row::columns(&mut guard.stores, position));
        let count = after.ok_or(Error::UnevenColumns)? - before;
        guard.cancel();
        let position = self.finish_rows(position, count);
        Ok(self.spawned(position, count))
    }

    /// Drops the values that were pushed to a table's columns but have no entity.
    pub(crate) fn drop_unfinished_rows(&mut self, position: usize) {
        let table = &self.tables.list[position];
        visit_all(table.stores.iter(), |&id| self.stores.list[id].truncate(position, table.entities.len()));
    }

    pub(crate) fn spawner<B: Bundle>(&mut self) -> Spawner<'_, B> {
        Spawner { storage: Some(self), open: None }
    }
}

/// Spawns one kind of entity without looking its columns up each time. See
/// [`World::spawner`](crate::World::spawner).
pub struct Spawner<'a, B: Bundle> {
    /// Held until the first spawn, since only an entity may rank a table.
    storage: Option<&'a mut Storage>,
    open: Option<OpenTable<'a, B>>,
}

struct OpenTable<'a, B: Bundle> {
    slots: &'a mut Slots,
    table: &'a mut Table,
    position: usize,
    columns: B::Columns<'a>,
}

impl<'a, B: Bundle> Spawner<'a, B> {
    /// Does what [`World::spawn`](crate::World::spawn) does.
    #[inline]
    pub fn spawn(&mut self, bundle: B) -> Entity {
        let OpenTable { slots, table, position, columns } =
            self.open.get_or_insert_with(|| Self::open(self.storage.take().expect("not yet open")));
        let (row, last) = (table.enabled, table.entities.len());
        table.growths += u64::from(last == table.entities.capacity());
        bundle.push(columns);
        let entity = Entity(slots.insert(Place::new(*position, row, true)));
        table.entities.push(entity);
        if row != last {
            B::swap(columns, row, last);
            table.entities.swap(row, last);
            slots.set(table.entities[last].0, Place::new(*position, last, false));
        }
        table.enabled += 1;
        table.peak = table.peak.max(last + 1);
        entity
    }

    #[cold]
    fn open(storage: &'a mut Storage) -> OpenTable<'a, B> {
        let position = storage.table_for::<B>();
        let position = storage.rank(position);
        let Storage { slots, tables, stores } = storage;
        OpenTable {
            slots,
            table: &mut tables.list[position],
            position,
            columns: B::columns(stores, position),
        }
    }
}

impl<B: Bundle> fmt::Debug for Spawner<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawner").finish_non_exhaustive()
    }
}

/// The handles of a batch that has been spawned, in order: an iterator that is also a slice.
#[derive(Clone, Debug)]
pub struct Spawned<'a>(&'a [Entity]);

impl Deref for Spawned<'_> {
    type Target = [Entity];

    fn deref(&self) -> &[Entity] {
        self.0
    }
}

impl Iterator for Spawned<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.0.split_off_first().copied()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl DoubleEndedIterator for Spawned<'_> {
    fn next_back(&mut self) -> Option<Entity> {
        self.0.split_off_last().copied()
    }
}

impl ExactSizeIterator for Spawned<'_> {}
impl FusedIterator for Spawned<'_> {}
