//! [`Storage`]: the entities and their components.

use super::component::Component;
use super::store::Stores;
use super::table::Tables;
use crate::error::Error;
use crate::handle::{Entity, Place, Slots};

/// The entities and their components.
#[derive(Debug, Default)]
pub struct Storage {
    pub(crate) slots: Slots,
    pub(crate) tables: Tables,
    pub(crate) stores: Stores,
}

impl Storage {
    #[inline]
    pub(crate) fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        let place = self.slots.place_or_marker(entity.0)?;
        self.stores.get::<T>()?.get(place.table())?.get(place.row())
    }

    #[inline]
    pub(crate) fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        let place = self.slots.place_or_marker(entity.0)?;
        self.stores.get_mut::<T>()?.get_mut(place.table())?.get_mut(place.row())
    }

    /// Every entity, enabled or not, in table and row order.
    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.tables.ranked().iter().flat_map(|table| table.entities.iter().copied())
    }

    pub(crate) fn check_invariants(&self) -> Result<(), Error> {
        Error::unless(self.slots.is_consistent(), "each slot is live, free or retired")?;
        Error::unless(self.entities().count() == self.slots.len(), "each live slot has one row")?;
        for (position, table) in self.tables.all().iter().enumerate() {
            let rows = table.entities.len();
            Error::unless(self.tables.find(table.signature) == Some(position), "a table can be found")?;
            Error::unless(rows == 0 || position < self.tables.ranked().len(), "a spare table is empty")?;
            Error::unless(table.enabled <= rows, "enabled rows exist")?;
            for (row, entity) in table.entities.iter().enumerate() {
                let place = Place::new(position, row, row < table.enabled);
                Error::unless(self.slots.get(entity.0) == Some(place), "each entity leads to its row")?;
            }
            for (id, store) in self.stores.list.iter().enumerate() {
                let has = table.stores.contains(&id);
                Error::unless(self.stores.types.list[id].is_in(position) == has, "masks match tables")?;
                let len = if has { rows } else { 0 };
                Error::unless(store.len(position) == len, "a column is as long as its table")?;
            }
        }
        Ok(())
    }
}
