//! Spawning entities with values of run-time types, and reaching their components.

use super::reach::{Reach, RunTimeWorld};
use super::types::{RunTimeType, check_distinct};
use super::values::RunTimeRef;
use crate::error::{Error, checked_reserve};
use crate::handle::{Entity, PoolId};
use crate::state::{Prefab, SavedKind, SparseSet, State};
use crate::support::reserve::MAX_RESERVE;
use crate::tables::{
    NewRow, Overrides, RawColumn, RawStore, RunTimeLookup, RunTimeSpawner, Spawned, Storage, Store, TableId,
};
use crate::value::Raw;
use core::{any::Any, ops::Range};

/// What a new entity starts from. The values that its spawn is given override or join those.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Origin<'a> {
    /// As in [`World::spawn`](crate::World::spawn).
    Nothing,
    /// As in [`World::spawn_from`](crate::World::spawn_from).
    Pool(PoolId),
    /// As in [`World::spawn_prefab`](crate::World::spawn_prefab).
    Prefab(&'a Prefab),
}

/// The values of one type for some new rows, in its layout.
impl RawColumn for (&RunTimeType, &[u8]) {
    #[inline]
    fn key(self) -> u64 {
        self.0.key
    }

    fn model(&self) -> &dyn Store {
        &*self.0.definition.entry.model
    }

    #[inline(always)]
    fn write(self, store: &mut RawStore, table: TableId, rows: Range<usize>) {
        store.push_host_rows(table, rows.len(), self.1);
    }
}

struct Given<'a>(&'a [RunTimeRef<'a>]);

impl Overrides for Given<'_> {
    fn has(&self, key: u64) -> bool {
        self.0.iter().any(|value| value.of.key == key)
    }

    fn rate(&self, key: u64, rate: &dyn Fn(&dyn Any) -> f64) -> Option<f64> {
        self.0.iter().find(|value| value.of.key == key).map(|value| rate(&value.stored.to_raw()))
    }

    fn table_beyond(&self, base: TableId, storage: &mut Storage) -> TableId {
        storage.table_with_raw(base, self.0)
    }

    fn push_into(self, row: &mut NewRow<'_>) {
        for value in self.0 {
            let (store, table, row) = row.store(value.of.key);
            value.write(RawStore::of_mut(store), table, row..row + 1);
        }
    }
}

/// Fails unless these types can be those of one table.
pub(super) fn check_components<'a>(
    types: impl Iterator<Item = &'a RunTimeType> + Clone,
) -> Result<(), Error> {
    types.clone().try_for_each(|of| of.check_kind(SavedKind::Component))?;
    check_distinct(types)
}

/// The table of these types, which is made if need be.
#[cold]
fn new_table<'a>(
    types: impl Iterator<Item = &'a RunTimeType> + Clone,
    storage: &mut Storage,
) -> Result<TableId, Error> {
    check_components(types.clone()).map(|()| storage.table_like(types.map(|of| &*of.definition.entry.model)))
}

/// The table of these columns, whose types are given too. That a table has them shows that they are distinct
/// components.
fn table_of<'a>(
    columns: &[impl RawColumn],
    types: impl Iterator<Item = &'a RunTimeType> + Clone,
    storage: &mut Storage,
) -> Result<TableId, Error> {
    storage.find_raw_table(columns).map_or_else(|| new_table(types, storage), Ok)
}

const OF_AN_ENTITY: &str = "a component or a sparse component";

impl RunTimeWorld<'_> {
    /// Spawns an entity with these components.
    ///
    /// # Errors
    ///
    /// [`Error::WrongUse`] if a type comes twice, or the error of the pool or the prefab.
    pub fn spawn(&mut self, origin: Origin<'_>, components: &[RunTimeRef<'_>]) -> Result<Entity, Error> {
        let (world, types) = (self.whole("spawn")?, components.iter().map(|value| value.of));
        check_components(types.clone())?;
        let given = Given(components);
        match origin {
            Origin::Nothing => {
                let table = table_of(components, types, &mut world.storage)?;
                Ok(world.storage.spawn_raw((table, 1), components, &mut world.states)[0])
            }
            Origin::Pool(pool) => world.acquire(pool, given).map(|it| it.handle).map_err(|it| it.error),
            Origin::Prefab(prefab) => {
                world.check_prefab(prefab, &|key| given.has(key))?;
                world.spawn_prefab_in(None, prefab, given)
            }
        }
    }

    /// Spawns this many entities. Each column has their values of one component, side by side in its layout.
    ///
    /// # Errors
    ///
    /// [`Error::WrongUse`] if a type comes twice or a column has another size, and [`Error::TooLarge`].
    pub fn spawn_columns(
        &mut self,
        count: usize,
        columns: &[(&RunTimeType, &[u8])],
    ) -> Result<Spawned<'_>, Error> {
        let world = self.whole("spawn")?;
        if count > MAX_RESERVE {
            return Err(Error::TooLarge { requested: count as u64 });
        }
        if let Some((of, bytes)) = columns.iter().find(|(of, bytes)| !of.has_size(count, bytes.len())) {
            return Err(of.wrong_size(count, bytes.len()));
        }
        let table = table_of(columns, columns.iter().map(|(of, _)| *of), &mut world.storage)?;
        Ok(world.storage.spawn_raw((table, count), columns, &mut world.states))
    }

    /// A quicker way to spawn a run of entities that have these components, as
    /// [`World::spawner`](crate::World::spawner) is for Rust types. It never allocates a table or a column.
    ///
    /// There is one only for up to 16 components with layouts, whose table has had an entity and has no disabled ones.
    /// In any other case, use [`spawn_columns`](Self::spawn_columns), which also names a mistake.
    ///
    /// ```
    /// use slotworld::{HostLayout, SavedKind, prelude::*};
    ///
    /// let (mut schema, mut world) = (Schema::new(), World::new());
    /// let hp = schema.define_with_layout(SavedKind::Component, "hp", 1, &HostLayout::primitive("u8"))?;
    /// let mut host = world.run_time();
    /// host.reserve(&[&hp], 10)?;
    /// host.spawn_columns(1, &[(&hp, &[7])])?;
    ///
    /// let second = host.spawner([&hp]).and_then(|mut run| run.try_spawn(|_, _| Some(&[8]))).unwrap();
    /// assert_eq!(host.lookup(&hp).unwrap().get(second.to_bits(), 1), Some(&[8][..]));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[inline]
    pub fn spawner<'t>(
        &mut self,
        types: impl IntoIterator<Item = &'t RunTimeType>,
    ) -> Option<RunTimeSpawner<'_>> {
        let Reach::Whole(world) = &mut self.0 else { return None };
        RunTimeSpawner::open(&mut world.storage, types.into_iter().map(|of| Some((of.key, of.size?))))
    }

    /// Gives an entity these components in one move, and replaces those that it has.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], or [`Error::WrongUse`] if a type comes twice.
    pub fn insert(&mut self, entity: Entity, components: &[RunTimeRef<'_>]) -> Result<(), Error> {
        check_components(components.iter().map(|value| value.of))?;
        let world = self.whole("add a component")?;
        world.storage.insert_raw((entity, world.place(entity)?), components, &mut world.states);
        Ok(())
    }

    /// An entity's component or sparse component. `None` if it has none, or is not alive.
    #[inline]
    pub fn get<'s>(&'s self, entity: Entity, of: &'s RunTimeType) -> Result<Option<RunTimeRef<'s>>, Error> {
        if of.kind != SavedKind::Component {
            return self.get_sparse(entity, of);
        }
        let found = self.store(of)?.zip(self.world().storage.slots().get(entity));
        Ok(found
            .and_then(|(store, place)| store.get(place.table(), place.row()))
            .map(|stored| RunTimeRef { of, stored }))
    }

    /// A quicker way to read one component of many entities.
    ///
    /// There is none for a type that has no bytes in a layout, that the world has not met, or that only a few of a
    /// great many tables have. Then use [`get`](Self::get), which also names a mistake.
    #[inline]
    #[must_use]
    pub fn lookup(&self, of: &RunTimeType) -> Option<RunTimeLookup<'_>> {
        if of.kind != SavedKind::Component {
            return None;
        }
        RunTimeLookup::new(&self.world().storage, self.store(of).ok()??)
    }

    fn get_sparse<'s>(
        &'s self,
        entity: Entity,
        of: &'s RunTimeType,
    ) -> Result<Option<RunTimeRef<'s>>, Error> {
        if of.kind != SavedKind::Sparse {
            return Err(of.wrong_kind(OF_AN_ENTITY));
        }
        Ok(self.state::<SparseSet<Raw>>(of)?.and_then(|set| set.get(entity)).map(|raw| of.held(raw)))
    }

    /// Gives an entity a component or a sparse component, or replaces the one that it has.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    #[inline]
    pub fn set(&mut self, entity: Entity, value: RunTimeRef<'_>) -> Result<(), Error> {
        let (of, storage) = (value.of, &self.world().storage);
        if of.kind != SavedKind::Component {
            return self.set_sparse(entity, value);
        }
        let place = self.world().place(entity)?;
        if storage.types().find_in(of.key, place.table()).is_none() {
            return self.insert(entity, &[value]);
        }
        value.write(self.store_mut(of)?, place.table(), place.row()..place.row() + 1);
        if self.world().storage.tracks_writes() {
            self.world().storage.layout().mark(of.key, place);
        }
        Ok(())
    }

    fn set_sparse(&mut self, entity: Entity, RunTimeRef { of, stored }: RunTimeRef<'_>) -> Result<(), Error> {
        if of.kind != SavedKind::Sparse {
            return Err(of.wrong_kind(OF_AN_ENTITY));
        }
        let (set, marker) = self.set_mut::<SparseSet<Raw>>(of)?;
        marker.admit(entity)?;
        match set.get_mut(entity) {
            Some(old) => stored.save_to(old),
            None => set.insert(entity, stored.to_raw()),
        }
        Ok(())
    }

    /// Takes a component or a sparse component off an entity, and says whether it had one.
    pub fn remove(&mut self, entity: Entity, of: &RunTimeType) -> Result<bool, Error> {
        match of.kind {
            SavedKind::Sparse => return Ok(self.state_mut::<SparseSet<Raw>>(of)?.remove(entity).is_some()),
            SavedKind::Component => {}
            _ => return Err(of.wrong_kind(OF_AN_ENTITY)),
        }
        let world = self.whole("remove a component")?;
        let Some(place) = world.storage.slots().get(entity) else { return Ok(false) };
        let store = world.storage.types().find_in(of.key, place.table());
        Ok(store.map(|id| world.storage.remove_like((entity, place), id, &mut world.states)).is_some())
    }

    /// The entities that have a sparse component, in the order of its set.
    pub fn sparse_entities(&self, of: &RunTimeType) -> Result<&[Entity], Error> {
        of.check_kind(SavedKind::Sparse)?;
        Ok(self.state::<SparseSet<Raw>>(of)?.map_or(&[], |set| set.entities()))
    }

    /// Makes room for this many more entities that have just these components. Given one type of another kind, it makes
    /// room for this many more of its values, or for this many events in each tick.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`].
    pub fn reserve(&mut self, types: &[&RunTimeType], additional: usize) -> Result<(), Error> {
        let world = self.whole("reserve")?;
        if let [of] = types
            && of.kind != SavedKind::Component
        {
            let (declared, id) = (of.definition.entry.state.as_ref(), &of.definition.state);
            let held = world.states.by_key(id.key).filter(|it| it.is_set()).map(State::usage);
            let total = additional.saturating_add(held.map_or(0, |usage| usage.len));
            declared.expect("it is a state").saved.reserve(&mut world.states, total as u64)?;
        } else {
            let table = new_table(types.iter().copied(), &mut world.storage)?;
            let rows = world.storage.rows_with(table, additional);
            checked_reserve(rows as u64, |rows| world.storage.reserve_rows(table, rows))?;
        }
        checked_reserve(additional as u64, |_| world.fit())
    }
}
