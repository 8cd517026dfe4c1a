//! The ways to add entities. Each gives the state that single spawns would.

use super::bundle::{Bundle, BundleColumns};
use super::demand::{FollowsSlots, SlotDemand};
use super::entity_table::EntityTable;
use super::ids::{Place, TableId};
use super::overrides::{NewRow, Overrides};
use super::storage::Storage;
use super::table::Table;
use crate::error::Error;
use crate::handle::Entity;
use crate::support::reserve::expect_room;
use crate::support::unwind::{Finally, visit_all};
use core::{fmt, iter::FusedIterator, ops::Deref};

impl Storage {
    /// Whether an entity is alive, and its table has each type of a bundle.
    pub(crate) fn has_all<B: Bundle>(&self, entity: Entity) -> bool {
        B::assert_distinct();
        let (place, mut has_all) = (self.slots.get(entity), true);
        B::each_key(|key| {
            has_all &= place.is_some_and(|place| self.types().find_in(key, place.table()).is_some())
        });
        has_all
    }

    #[inline]
    pub(crate) fn spawn<B: Bundle>(&mut self, bundle: B, follower: &mut dyn FollowsSlots) -> Entity {
        let table = self.table_for::<B>();
        let table = self.rank(table);
        self.make_room(table, 1, follower);
        bundle.push_to(&mut self.stores, table);
        self.finish_row(table, true)
    }

    /// The table that has the types of `base` and those of the overrides, ranked and with room for one more row.
    #[inline]
    pub(crate) fn table_with_room(
        &mut self,
        base: TableId,
        overrides: &impl Overrides,
        follower: &mut dyn FollowsSlots,
    ) -> TableId {
        let table = overrides.table_beyond(base, self);
        let table = self.rank(table);
        self.make_room(table, 1, follower);
        table
    }

    /// Spawns an entity in a table from `table_with_room`. `fill` must push a value for each of the table's
    /// types that the overrides lack. If it fails or panics, nothing is spawned.
    #[inline]
    pub(crate) fn spawn_with<B: Overrides, E>(
        &mut self,
        (table, is_enabled): (TableId, bool),
        overrides: B,
        fill: impl FnOnce(&B, &mut NewRow<'_>) -> Result<(), E>,
    ) -> Result<Entity, E> {
        let row = self.tables[table].len();
        let mut storage = Finally::new(&mut *self, |storage| storage.drop_unfinished_rows(table));
        let row = &mut NewRow { stores: &mut storage.stores, table, row };
        fill(&overrides, row)?;
        overrides.push_into(row);
        storage.cancel();
        Ok(self.finish_row(table, is_enabled))
    }

    /// Gives a handle to the row that was just pushed to each column of a ranked table.
    #[inline(always)]
    pub(super) fn finish_row(&mut self, id: TableId, is_enabled: bool) -> Entity {
        let table = &mut self.tables[id];
        let row = table.len();
        let entity = self.slots.insert(Place::new(id, row, is_enabled));
        table.entities.push(entity);
        self.admit(id, row, is_enabled);
        entity
    }

    /// Gives handles to the `count` rows just pushed to each column, and ranks the table if there
    /// are any.
    pub(super) fn finish_rows(
        &mut self,
        table: TableId,
        count: usize,
        follower: &mut dyn FollowsSlots,
    ) -> Spawned<'_> {
        if count == 0 {
            return Spawned(&[]);
        }
        let table = self.rank(table);
        self.make_room(table, count, follower);
        let entities = &mut self.tables[table].entities;
        let rows = entities.len()..entities.len() + count;
        self.slots.insert_rows(table, rows.clone(), entities);
        self.admit_all(table, rows);
        let table = &self.tables[table];
        let spawned = &table.entities[table.enabled - count..table.enabled];
        if follower.may_report(table.key_bits) {
            table.stores.iter().for_each(|&store| follower.report_added(self.types()[store].key, spawned));
        }
        Spawned(spawned)
    }

    pub(crate) fn spawn_batch<B: Bundle>(
        &mut self,
        bundles: impl Iterator<Item = B>,
        follower: &mut dyn FollowsSlots,
    ) -> Spawned<'_> {
        let table = self.table_for::<B>();
        self.make_room(table, bundles.size_hint().0, follower);
        // If the iterator panics, the rows that it gave are kept.
        let mut guard = Finally::new((&mut *self, 0), |(storage, count)| {
            storage.finish_rows(table, *count, follower);
        });
        let (storage, count) = &mut *guard;
        #[allow(clippy::manual_inspect, reason = "std trusts the length of `map`, and not of `inspect`")]
        let counted = bundles.map(|bundle| {
            *count += 1;
            bundle
        });
        B::extend(B::columns(&mut storage.stores, table), counted);
        let count = *count;
        guard.cancel();
        self.finish_rows(table, count, follower)
    }

    pub(crate) fn spawn_columns<C: BundleColumns>(
        &mut self,
        columns: C,
        follower: &mut dyn FollowsSlots,
    ) -> Result<Spawned<'_>, Error> {
        let table = self.table_for::<C::Row>();
        let before = self.tables[table].len();
        let mut guard = Finally::new(&mut *self, |storage| storage.drop_unfinished_rows(table));
        let after = columns.append(&mut C::Row::columns(&mut guard.stores, table));
        let count = after.ok_or(Error::UnevenColumns)? - before;
        guard.cancel();
        Ok(self.finish_rows(table, count, follower))
    }

    /// Drops the values in a table's columns that have no entity.
    pub(super) fn drop_unfinished_rows(&mut self, id: TableId) {
        let table = &self.tables[id];
        visit_all(table.stores.iter(), |&store| self.stores.get_mut(store).truncate(id, table.len()));
    }
}

/// The handles of a batch that has been spawned, in order: an iterator that is also a slice.
#[derive(Clone, Debug)]
pub struct Spawned<'a>(pub(super) &'a [Entity]);

impl Deref for Spawned<'_> {
    type Target = [Entity];

    #[inline]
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

/// Spawns one kind of entity without looking its columns up each time. See
/// [`World::spawner`](crate::World::spawner).
pub struct Spawner<'a, B: Bundle> {
    /// Held until the first spawn, since only an entity may rank a table.
    storage: Option<&'a mut Storage>,
    open: Option<OpenTable<'a, B>>,
    follower: &'a mut dyn FollowsSlots,
    may_report: bool,
}

struct OpenTable<'a, B: Bundle> {
    slots: &'a mut EntityTable,
    demand: &'a mut SlotDemand,
    table: &'a mut Table,
    id: TableId,
    columns: B::Columns<'a>,
}

impl<'a, B: Bundle> Spawner<'a, B> {
    pub(crate) fn new(storage: &'a mut Storage, follower: &'a mut dyn FollowsSlots) -> Self {
        Self { storage: Some(storage), open: None, may_report: follower.may_report(B::key_bits()), follower }
    }

    /// Does what [`World::spawn`](crate::World::spawn) does.
    #[inline]
    pub fn spawn(&mut self, bundle: B) -> Entity {
        let OpenTable { slots, demand, table, id, columns } =
            self.open.get_or_insert_with(|| Self::open(self.storage.take().expect("not yet open")));
        if table.is_full() {
            grow(table, slots, demand, self.follower);
        }
        let (row, last) = (table.enabled, table.len());
        bundle.push(columns);
        let entity = slots.insert(Place::new(*id, row, true));
        table.entities.push(entity);
        if row != last {
            B::swap(columns, row, last);
            table.entities.swap(row, last);
            slots.set(table.entities[last], Place::new(*id, last, false));
        }
        table.enabled += 1;
        table.peak = table.peak.max(last + 1);
        if self.may_report {
            B::each_key(|key| self.follower.report_added(key, &[entity]));
        }
        entity
    }

    #[cold]
    fn open(storage: &'a mut Storage) -> OpenTable<'a, B> {
        let id = storage.table_for::<B>();
        let id = storage.rank(id);
        let Storage { slots, tables, stores, demand, .. } = storage;
        OpenTable { slots, demand, table: &mut tables[id], id, columns: B::columns(stores, id) }
    }
}

/// Grows a full table's list of entities. The spawner holds the columns, which grow as it pushes.
#[cold]
fn grow(
    table: &mut Table,
    slots: &mut EntityTable,
    demand: &mut SlotDemand,
    follower: &mut dyn FollowsSlots,
) {
    table.growths += 1;
    table.entities.make_room(1);
    table.cover_columns();
    expect_room(demand.table_grew(table.capacity() - table.len(), 1, slots, follower));
}

impl<B: Bundle> fmt::Debug for Spawner<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawner").finish_non_exhaustive()
    }
}
