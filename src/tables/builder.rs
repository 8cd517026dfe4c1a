//! [`EntityBuilder`]: a mix of components that is chosen at run time.

use super::bundle::Bundle;
use super::demand::FollowsSlots;
use super::ids::{StoreId, TableId};
use super::storage::Storage;
use super::store::{Component, Store};
use super::stores::Stores;
use crate::error::Error;
use crate::handle::Entity;
use crate::support::unwind::visit_all;
use alloc::{collections::TryReserveError, vec::Vec};
use core::{fmt, iter::from_fn};

/// Collects components for one entity, when their types are known only at run time.
///
/// [`World::spawn_built`](crate::World::spawn_built) and [`World::insert_built`](crate::World::insert_built)
/// move them in one step, so no table is made for the mixes on the way, and the result is that of the
/// tuple of the same components. They leave the builder empty. Keep it: it allocates only for a type that
/// it has never held. It serves any world.
///
/// ```
/// use slotworld::{EntityBuilder, prelude::*};
/// struct Pos(f32);
/// struct Hp(u32);
/// struct Wall;
///
/// let (mut world, mut builder) = (World::new(), EntityBuilder::new());
/// for (x, tile) in "#.#".chars().enumerate() {
///     builder.add(Pos(x as f32));
///     if tile == '#' {
///         builder.add_bundle((Wall, Hp(9)));
///     }
///     world.spawn_built(&mut builder);
/// }
/// assert_eq!((world.len(), world.query::<&Wall>().count()), (3, 2));
/// ```
pub struct EntityBuilder {
    /// A store with one column for each type met so far. A column has one value or none.
    values: Stores,
    /// The stores that have a value, in the order of adding. It has room for all the stores.
    held: Vec<StoreId>,
}

impl EntityBuilder {
    /// An empty builder.
    #[must_use]
    pub fn new() -> Self {
        let mut values = Stores::default();
        values.set_width(1);
        Self { values, held: Vec::new() }
    }

    /// Adds a component, replacing one of the same type.
    pub fn add<T: Component>(&mut self, component: T) -> &mut Self {
        self.add_bundle((component,))
    }

    /// Adds each component of a bundle, replacing those of the same types.
    pub fn add_bundle<B: Bundle>(&mut self, bundle: B) -> &mut Self {
        B::assert_distinct();
        let _replaced = bundle.write(&mut self.values, TableId::ONLY, 0);
        B::each_key(|key| self.hold(key));
        self
    }

    /// Does what `add` does, for the type of `model`. `write` must replace or append a row.
    #[cfg(feature = "serde")]
    pub(crate) fn add_like(&mut self, model: &dyn Store, write: impl FnOnce(&mut dyn Store, TableId, usize)) {
        let id = self.values.register_like(model);
        write(self.values.get_mut(id), TableId::ONLY, 0);
        self.hold(model.identity().0);
    }

    /// Notes that the store of the type with this key has a value.
    fn hold(&mut self, key: u64) {
        let id = self.values.types().find(key).expect("a value has its store");
        if !self.held.contains(&id) {
            self.held.reserve(self.values.len() - self.held.len());
            self.held.push(id);
        }
    }

    /// The `T` that has been added, if any.
    #[must_use]
    pub fn get<T: Component>(&self) -> Option<&T> {
        self.values.get(self.values.types().id::<T>()?).typed().column(TableId::ONLY).first()
    }

    /// The `T` that has been added, mutably.
    #[must_use]
    pub fn get_mut<T: Component>(&mut self) -> Option<&mut T> {
        let id = self.values.types().id::<T>()?;
        self.values.get_mut(id).typed_mut().column_mut(TableId::ONLY).first_mut()
    }

    /// Whether it has no components.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// Drops the components and keeps the memory.
    pub fn clear(&mut self) {
        visit_all(from_fn(|| self.held.pop()), |id| self.values.get_mut(id).truncate(TableId::ONLY, 0));
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = u64> {
        self.held.iter().map(|&id| self.values.types()[id].key)
    }

    fn stores(&self) -> impl Iterator<Item = &dyn Store> {
        self.held.iter().map(|&id| self.values.get(id))
    }

    /// The stores, for a new table. Panics if one of their types cannot be in a table.
    fn checked_stores<'a>(&'a self, storage: &Storage) -> impl Iterator<Item = &'a dyn Store> + use<'a> {
        self.stores().map(Store::identity).for_each(|(key, name)| storage.expect_table_type(key, name));
        self.stores()
    }

    /// Writes each component at `row` of a table that has all their types. The values that they replace
    /// come to the builder, for the caller to `clear` once the storage is consistent.
    fn write(&mut self, stores: &mut Stores, table: TableId, row: usize) {
        for &id in &self.held {
            let target = stores.types().find(self.values.types()[id].key).expect("the table has the type");
            stores.get_mut(target).write_from(table, row, self.values.get_mut(id));
        }
    }
}

impl Default for EntityBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for EntityBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("EntityBuilder ")?;
        f.debug_set().entries(self.stores()).finish()
    }
}

impl Storage {
    /// The table of the builder's types, ranked or not.
    pub(crate) fn table_for_built(&mut self, builder: &EntityBuilder) -> TableId {
        let signature = builder.keys().fold(0, u64::wrapping_add);
        self.tables.find(signature).unwrap_or_else(|| self.table_like(builder.checked_stores(self)))
    }

    /// The table that has the types of `base` and those of the builder.
    fn table_with_built(&mut self, base: TableId, builder: &EntityBuilder) -> TableId {
        let added = builder.keys().filter(|&key| self.types().find_in(key, base).is_none());
        self.tables.find(added.fold(self.tables[base].signature, u64::wrapping_add)).unwrap_or_else(|| {
            let stores = builder.checked_stores(self).map(|model| self.stores.register_like(model)).collect();
            self.table_beyond(base, stores)
        })
    }

    pub(crate) fn spawn_built(
        &mut self,
        builder: &mut EntityBuilder,
        follower: &mut dyn FollowsSlots,
    ) -> Entity {
        let table = self.table_for_built(builder);
        let table = self.rank(table);
        self.make_room(table, 1, follower);
        builder.write(&mut self.stores, table, self.tables[table].len());
        // A new row replaces nothing, so the builder has no values to drop.
        builder.held.clear();
        self.finish_row(table, true)
    }

    pub(crate) fn insert_built(
        &mut self,
        entity: Entity,
        builder: &mut EntityBuilder,
        follower: &mut dyn FollowsSlots,
    ) -> Result<(), Error> {
        let Some(place) = self.slots.get(entity) else {
            builder.clear();
            return Err(Error::NoSuchEntity(entity));
        };
        let to = self.table_with_built(place.table(), builder);
        self.write_row(entity, place, to, follower, |stores, to, row| builder.write(stores, to, row));
        builder.clear();
        Ok(())
    }
}

/// One list of values for each type.
#[derive(Debug)]
pub(crate) struct ValueBuffer(Stores);

impl Default for ValueBuffer {
    fn default() -> Self {
        let mut stores = Stores::default();
        stores.set_width(1);
        Self(stores)
    }
}

impl ValueBuffer {
    /// The lists of `B`'s types, which are made if need be.
    #[inline]
    pub(crate) fn columns<B: Bundle>(&mut self) -> B::Columns<'_> {
        B::columns(&mut self.0, TableId::ONLY)
    }

    /// Adds each of a bundle's components to the list of its type.
    #[inline]
    pub(crate) fn push(&mut self, bundle: impl Bundle) {
        bundle.push_to(&mut self.0, TableId::ONLY);
    }

    /// The id of the list of `model`'s type, which is made if need be.
    pub(crate) fn register_like(&mut self, model: &dyn Store) -> StoreId {
        self.0.register_like(model)
    }

    /// Each type's list, as a store with one column.
    pub(crate) fn lists(&self) -> impl Iterator<Item = (StoreId, &dyn Store)> {
        self.0.ids().map(|id| (id, self.0.get(id)))
    }

    /// Makes room for this many values of `model`'s type in all.
    pub(crate) fn reserve(&mut self, model: &dyn Store, values: usize) -> Result<(), TryReserveError> {
        let id = self.register_like(model);
        self.0.get_mut(id).reserve(TableId::ONLY, values)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.own_bytes() + self.lists().map(|(_, list)| list.column_bytes(TableId::ONLY)).sum::<usize>()
    }

    pub(crate) fn reverse(&mut self) {
        self.0.ids().for_each(|id| self.0.get_mut(id).reverse(TableId::ONLY));
    }

    pub(crate) fn clear(&mut self) {
        visit_all(self.0.ids(), |id| self.truncate(id, 0));
    }

    pub(crate) fn truncate(&mut self, id: StoreId, len: usize) {
        self.0.get_mut(id).truncate(TableId::ONLY, len);
    }
}

#[cfg(feature = "parallel")]
impl ValueBuffer {
    /// Moves all the values of `source` to the ends of these lists. `moved` is told each list that
    /// grew, and where in it the new values are.
    pub(crate) fn append(
        &mut self,
        source: &mut Self,
        mut moved: impl FnMut(StoreId, core::ops::Range<usize>),
    ) {
        for from in source.0.ids() {
            let from = source.0.get_mut(from);
            if from.len(TableId::ONLY) > 0 {
                let id = self.register_like(from);
                let list = self.0.get_mut(id);
                let start = list.len(TableId::ONLY);
                list.append(TableId::ONLY, from, false);
                moved(id, start..list.len(TableId::ONLY));
            }
        }
    }

    pub(crate) fn swap(&mut self, id: StoreId, a: usize, b: usize) {
        self.0.get_mut(id).swap_rows(TableId::ONLY, a, b);
    }
}
