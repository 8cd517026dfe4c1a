//! [`Storage`], and what can be read from it.

use super::by_table::Columns;
use super::demand::SlotDemand;
use super::entity_table::EntityTable;
use super::id_map::type_key;
use super::ids::{Place, StoreId, TableId};
use super::store::{Component, Store};
use super::stores::{Stores, StoresMut, Types};
use super::table::{Table, Tables};
use crate::error::Error;
use crate::handle::Entity;
use alloc::vec::Vec;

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
    /// The keys of the types that the schema which made the world declares as sparse, and not as components.
    pub(crate) sparse_only: Vec<u64>,
    #[cfg(feature = "serde")]
    pub(super) owner: Owner,
}

/// Tells the world that a storage belongs to, or is a checkpoint of, from all others in the process. It decides only
/// what memory is kept, and so is no part of the game's state.
#[cfg(feature = "serde")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Owner(pub(super) usize);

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

    /// `T`'s columns. There are none if the type has never been met.
    #[inline]
    pub(crate) fn columns<T: Component>(&self) -> Columns<'_, T> {
        self.types().id::<T>().map_or(Columns::default(), |id| self.store(id).typed().columns())
    }

    #[inline]
    pub(crate) fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        // The virtual call comes first, so that few values have to be kept across it.
        let (store, place) = (self.store(self.types().id::<T>()?).typed::<T>(), self.slots.get(entity)?);
        store.0.get(place.table())?.get(place.row())
    }

    #[inline]
    pub(crate) fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        let (place, id) = (self.slots.get(entity)?, self.types().id::<T>()?);
        if self.tracks_writes() {
            self.layout().mark(type_key::<T>(), place);
        }
        self.stores.get_mut(id).typed_mut::<T>().0.get_mut(place.table())?.get_mut(place.row())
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
            for &store in &table.stores {
                Error::unless(self.types()[store].is_in(id), "masks match tables")?;
                Error::unless(self.store(store).len(id) == rows, "a column is as long as its table")?;
            }
        }
        let bits = self.types().iter().flat_map(|info| info.mask()).map(|word| word.count_ones() as usize);
        let columns = self.tables.iter().map(|(_, table)| table.stores.len());
        Error::unless(bits.sum::<usize>() == columns.sum::<usize>(), "masks match tables")
    }
}
