//! [`Spawner`]: single spawns into one table.

use super::bundle::Bundle;
use super::demand::{FollowsSlots, SlotDemand};
use super::entity_table::EntityTable;
use super::ids::{Place, TableId};
use super::state::Storage;
use super::table::Table;
use crate::handle::Entity;
use crate::support::reserve::expect_room;
use core::fmt;

/// Spawns one kind of entity without looking its columns up each time. See
/// [`World::spawner`](crate::World::spawner).
pub struct Spawner<'a, B: Bundle> {
    /// Held until the first spawn, since only an entity may rank a table.
    storage: Option<&'a mut Storage>,
    open: Option<OpenTable<'a, B>>,
    follower: &'a mut dyn FollowsSlots,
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
        Self { storage: Some(storage), open: None, follower }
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
