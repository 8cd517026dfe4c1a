//! [`Storage`], and what can be read from it.

use super::demand::SlotDemand;
use super::entity_table::EntityTable;
use super::id_map::type_key;
use super::ids::{Place, StoreId, TableId};
use super::store::{Component, Store};
use super::stores::{Stores, StoresMut, Types};
use super::table::{Table, Tables};
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{EachStamps, Stamps, Version};
use alloc::vec::Vec;
use core::ops::Range;

/// The entities and their components. Other modules can read its parts, and change them only through
/// its methods.
#[derive(Debug, Default)]
pub struct Storage {
    pub(super) slots: EntityTable,
    pub(super) tables: Tables,
    pub(super) stores: Stores,
    pub(super) demand: SlotDemand,
    /// Whether the pages that write stamps let be skipped are checked all the same.
    pub(super) checks_writes: bool,
    #[cfg(feature = "serde")]
    pub(super) owner: Owner,
}

/// Tells the world that a storage belongs to, or is a checkpoint of, from all others in the process. It decides only
/// what memory is kept, and so is no part of the game's state.
#[cfg(feature = "serde")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Owner(usize);

#[cfg(feature = "serde")]
impl Default for Owner {
    fn default() -> Self {
        use core::sync::atomic::{AtomicUsize, Ordering};
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Everything in a [`Storage`] but the values: what a query reads while it writes to columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout<'a> {
    pub(crate) slots: &'a EntityTable,
    pub(crate) types: &'a Types,
    /// The ranked tables.
    pub(crate) tables: &'a [Table],
}

impl Layout<'_> {
    /// Whether any entity's table has the type of this key.
    pub(crate) fn has_values(self, key: u64) -> bool {
        let Some(store) = self.types.find(key) else { return false };
        let mut tables = self.tables.iter().enumerate();
        tables.any(|(at, table)| table.len() > 0 && self.types[store].is_in(TableId::new(at)))
    }
}

impl Storage {
    #[inline]
    pub(crate) fn slots(&self) -> &EntityTable {
        &self.slots
    }

    #[inline]
    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }

    #[inline]
    pub(crate) fn types(&self) -> &Types {
        self.stores.types()
    }

    #[inline]
    pub(crate) fn store(&self, id: StoreId) -> &dyn Store {
        self.stores.get(id)
    }

    #[inline]
    pub(crate) fn layout(&self) -> Layout<'_> {
        Layout { slots: &self.slots, types: self.types(), tables: self.tables.ranked() }
    }

    /// The layout to read, and the stores to write values in.
    #[inline]
    pub(crate) fn split_mut(&mut self) -> (Layout<'_>, StoresMut<'_>) {
        let (types, stores) = self.stores.split_mut();
        (Layout { slots: &self.slots, types, tables: self.tables.ranked() }, stores)
    }

    /// `T`'s columns, by table position. There are none if the type has never been met.
    #[inline]
    pub(crate) fn columns<T: Component>(&self) -> &[Vec<T>] {
        self.types().id::<T>().map_or(&[], |id| self.store(id).typed().columns())
    }

    #[inline]
    pub(crate) fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        // The virtual call comes first, so that few values have to be kept across it.
        let (columns, place) =
            (self.store(self.types().id::<T>()?).typed().columns(), self.slots.get(entity)?);
        columns.get(place.table().index())?.get(place.row())
    }

    #[inline]
    pub(crate) fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        let (place, id) = (self.slots.get(entity)?, self.types().id::<T>()?);
        if self.tracks_writes() {
            self.layout().mark(type_key::<T>(), place);
        }
        self.stores.get_mut(id).typed_mut().columns_mut().into_value(place)
    }

    /// Lets the type of `model` be used both in tables and as a sparse component.
    #[cfg(feature = "serde")]
    pub(crate) fn allow_as_sparse(&mut self, model: &dyn Store) {
        self.stores.allow_as_sparse(model);
    }

    /// Every entity, enabled or not, in table and row order.
    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.tables.ranked().iter().flat_map(|table| table.entities.iter().copied())
    }

    pub(crate) fn check_invariants(&self) -> Result<(), Error> {
        Error::unless(self.slots.is_consistent(), "each slot is live, free or retired")?;
        Error::unless(self.entities().count() == self.slots.len(), "each live slot has one row")?;
        for (id, table) in self.tables.iter() {
            let rows = table.len();
            Error::unless(self.tables.find(table.signature) == Some(id), "a table can be found")?;
            Error::unless(rows == 0 || self.tables.is_ranked(id), "a spare table is empty")?;
            Error::unless(table.enabled <= rows, "enabled rows exist")?;
            for (row, &entity) in table.entities.iter().enumerate() {
                let place = Place::new(id, row, row < table.enabled);
                Error::unless(self.slots.get(entity) == Some(place), "each entity leads to its row")?;
            }
            for store in self.stores.ids() {
                let has = table.stores.contains(&store);
                Error::unless(self.types()[store].is_in(id) == has, "masks match tables")?;
                let len = if has { rows } else { 0 };
                Error::unless(self.store(store).len(id) == len, "a column is as long as its table")?;
            }
        }
        Ok(())
    }
}

impl Table {
    /// The stamps of one of its columns. They are off in a world that does not track writes.
    #[inline]
    pub(crate) fn column_stamps(&self, store: StoreId) -> &Stamps {
        let mut columns = self.column_stamps.iter().zip(&self.stores);
        columns.find(|(_, id)| **id == store).map_or(Stamps::off(), |(stamps, _)| stamps)
    }

    #[cfg(feature = "serde")]
    pub(super) fn column_stamps_mut(&mut self, store: StoreId) -> Option<&mut Stamps> {
        let mut columns = self.column_stamps.iter_mut().zip(&self.stores);
        columns.find(|(_, id)| **id == store).map(|(stamps, _)| stamps)
    }

    /// The settled stamps of one of its columns.
    #[inline]
    pub(crate) fn column_version(&self, store: StoreId) -> Version<'_> {
        [self.entities.stamps(), self.column_stamps(store)].map(|stamps| stamps.settled(self.len()))
    }

    /// Gives the columns' stamps the room that the list of entities has.
    pub(super) fn cover_columns(&mut self) {
        let rows = self.capacity();
        self.column_stamps.iter_mut().for_each(|stamps| stamps.cover(rows));
    }

    /// Prepares the stamps of a copy of `source`. `own` gives the store here for each store there.
    #[cfg(feature = "serde")]
    pub(super) fn reserve_stamps_like(&mut self, source: &Self, own: impl Fn(StoreId) -> Option<StoreId>) {
        self.add_column_stamps();
        self.entities.stamps_mut().reserve_like(source.entities.stamps());
        for &store in &source.stores {
            if let Some(stamps) = own(store).and_then(|own| self.column_stamps_mut(own)) {
                stamps.reserve_like(source.column_stamps(store));
            }
        }
    }

    /// Gives each column a place for its stamps.
    fn add_column_stamps(&mut self) {
        if self.column_stamps.len() != self.stores.len() {
            self.column_stamps = self.stores.iter().map(|_| Stamps::new()).collect();
        }
    }

    pub(super) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.add_column_stamps();
        let rows = self.capacity();
        self.entities.each_stamps(visit);
        self.column_stamps.iter_mut().for_each(|stamps| visit(stamps, rows));
    }
}

impl Layout<'_> {
    /// Notes that some values of the type that has this key are handed out mutably, if the table has that type.
    pub(crate) fn mark_rows(self, key: u64, table: TableId, rows: Range<usize>) {
        if let Some(store) = self.types.find(key) {
            self.tables[table.index()].column_stamps(store).mark_rows(rows);
        }
    }

    /// The same for one value.
    #[inline(never)]
    pub(crate) fn mark(self, key: u64, place: Place) {
        if let Some(store) = self.types.find(key) {
            self.tables[place.table().index()].column_stamps(store).mark(place.row());
        }
    }
}

impl Storage {
    #[inline]
    pub(crate) fn tracks_writes(&self) -> bool {
        self.slots.tracks_writes()
    }

    /// Whether audits are to look at everything.
    pub(crate) fn checks_writes(&self) -> bool {
        self.checks_writes
    }

    pub(crate) fn set_checks_writes(&mut self, on: bool) {
        self.checks_writes = on;
    }

    pub(crate) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.slots.each_stamps(visit);
        self.tables.list.iter_mut().for_each(|table| table.each_stamps(visit));
    }

    /// Where the hashes of a table's pages are kept: those of a column, or else those of its entities.
    #[cfg(feature = "serde")]
    pub(crate) fn table_stamps_mut(
        &mut self,
        table: TableId,
        column: Option<StoreId>,
    ) -> Option<&mut Stamps> {
        match column {
            Some(store) => self.tables[table].column_stamps_mut(store),
            None => Some(self.tables[table].entities.stamps_mut()),
        }
    }

    /// The same for the entity table.
    #[cfg(feature = "serde")]
    pub(crate) fn slot_stamps_mut(&mut self) -> Option<&mut Stamps> {
        Some(self.slots.stamps_mut())
    }

    /// Exchanges the hashes that are kept for slots and tables with those of another storage.
    #[cfg(feature = "serde")]
    pub(crate) fn swap_sums(&mut self, other: &mut Self) {
        self.slots.stamps_mut().swap_sums(other.slots.stamps_mut());
        for table in &mut self.tables.list[..self.tables.ranked] {
            let Some(theirs) = other.tables.find(table.signature) else { continue };
            let theirs = &mut other.tables[theirs];
            table.entities.stamps_mut().swap_sums(theirs.entities.stamps_mut());
            for (stamps, &store) in table.column_stamps.iter_mut().zip(&table.stores) {
                let store = other.stores.types().find(self.stores.types()[store].key);
                store
                    .and_then(|store| theirs.column_stamps_mut(store))
                    .into_iter()
                    .for_each(|it| it.swap_sums(stamps));
            }
        }
    }
}
