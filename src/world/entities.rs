//! Spawning and despawning entities, and reaching their components.

use super::definition::World;
use crate::error::Error;
use crate::handle::Entity;
use crate::query::IncludeDisabled;
use crate::state::{SparseSet, State, States};
use crate::support::reserve::expect_room;
use crate::support::unwind::Finally;
use crate::tables::{
    Asked, Bundle, BundleColumns, Component, EntityBuilder, Place, Spawned, Spawner, Storage, TableId,
    type_key,
};
use alloc::{collections::BTreeSet, vec::Vec};

/// Where a lookup goes on when an entity's table lacks a `T`: in the type's sparse set, if there is one. Panics if the
/// type is a bundle or a reference in place of a component.
#[inline]
#[track_caller]
fn sparse_set<'a, T: Component>(storage: &Storage, states: &'a States) -> Option<&'a SparseSet<T>> {
    let (asked, set) = (Asked::plain::<T>(), states.get());
    if asked.looks_odd() && set.is_none() {
        asked.expect_no_slip(storage.layout(), states);
    }
    set
}

#[cold]
#[inline(never)]
#[track_caller]
fn remove_sparse<T: Component>(storage: &Storage, states: &mut States, entity: Entity) -> Option<T> {
    sparse_set::<T>(storage, states)?;
    states.report_in_set(SparseSet::<T>::key(), entity, &mut |sinks, ends, value| sinks.removed(ends, value));
    states.get_mut::<SparseSet<T>>()?.remove(entity)
}

#[cold]
#[inline(never)]
#[track_caller]
fn sparse_value<T: Component>(world: &World, entity: Entity) -> Option<&T> {
    sparse_set(&world.storage, &world.states)?.get(entity)
}

#[cold]
#[inline(never)]
fn sparse_value_mut<T: Component>(states: &mut States, entity: Entity) -> Option<&mut T> {
    states.get_mut::<SparseSet<T>>()?.get_mut(entity)
}

impl World {
    /// The number of entities, enabled or not.
    #[must_use]
    pub fn len(&self) -> usize {
        self.storage.slots().len()
    }

    /// Whether there are no entities.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity is alive, enabled or not.
    #[inline]
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        self.storage.slots().get(entity).is_some()
    }

    pub(crate) fn place(&self, entity: Entity) -> Result<Place, Error> {
        self.storage.slots().get(entity).ok_or(Error::NoSuchEntity(entity))
    }

    /// Adds an entity with a tuple of components.
    ///
    /// # Panics
    ///
    /// If the tuple holds a type twice, or holds another bundle. So does every method that takes a [`Bundle`].
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let entity = self.storage.spawn(bundle, &mut self.states);
        if self.reports::<B>() {
            self.report_spawn(entity);
        }
        entity
    }

    /// Spawns each bundle at once, and gives the new handles.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let mut world = World::new();
    /// let rocks: Vec<Entity> = world.spawn_batch((0..3_u32).map(|size| (size,))).collect();
    /// assert_eq!(world.get::<u32>(rocks[2]), Some(&2));
    /// ```
    pub fn spawn_batch<I: IntoIterator<Item: Bundle>>(&mut self, bundles: I) -> Spawned<'_> {
        self.storage.spawn_batch(bundles.into_iter(), &mut self.states)
    }

    /// Spawns one entity per row of a tuple of columns. A table with no memory yet takes over the
    /// buffers of `Vec`s.
    ///
    /// # Errors
    ///
    /// [`Error::UnevenColumns`] if the lengths differ. The values are then dropped.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let mut world = World::new();
    /// let spawned = world.spawn_columns((vec![1.0_f32, 2.0], vec!['a', 'b']))?;
    /// assert_eq!(spawned.len(), 2);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn spawn_columns<C: BundleColumns>(&mut self, columns: C) -> Result<Spawned<'_>, Error> {
        self.storage.spawn_columns(columns, &mut self.states)
    }

    /// The fast way to spawn many entities of one kind when each handle is needed at once.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// struct Follows(Option<Entity>);
    /// let mut world = World::new();
    /// let mut spawner = world.spawner::<(Follows,)>();
    /// let head = spawner.spawn((Follows(None),));
    /// spawner.spawn((Follows(Some(head)),));
    /// ```
    #[must_use]
    pub fn spawner<B: Bundle>(&mut self) -> Spawner<'_, B> {
        Spawner::new(&mut self.storage, &mut self.states)
    }

    /// Removes an entity and all its descendants, children before parents. Their sparse components and
    /// edges go too, and then the sources of relations that [say so](crate::Relation::despawn_sources). `false`
    /// if it was not alive.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        if self.states.hierarchy.first_child(entity).is_some()
            || self.states.may_be_in_a_set(entity)
            || self.reports_on(entity)
        {
            return self.despawn_with_dependents(entity);
        }
        self.despawn_row(entity)
    }

    /// The entities that a [`despawn`](Self::despawn) of this one would take along, each once: its descendants, the
    /// sources of relations that [say so](crate::Relation::despawn_sources), and in turn theirs. It allocates only if
    /// there is such a source.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// struct InBag;
    /// let mut world = World::new();
    /// world.add_relation(Relation::<InBag>::new().despawn_sources())?;
    /// let [hero, bag, coin] = [(); 3].map(|()| world.spawn(()));
    /// world.set_parent(bag, hero)?;
    /// world.relate(coin, InBag, bag)?;
    /// assert!(world.dependents(hero).eq([bag, coin]));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn dependents(&self, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
        let family = |root| [root].into_iter().chain(self.states.hierarchy.descendants(root));
        let (mut sources, mut others, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
        family(entity).for_each(|member| self.states.add_doomed_by(member, &mut sources));
        seen.extend(sources.first().into_iter().flat_map(|_| family(entity)));
        let mut turn = 0;
        while let Some(&source) = sources.get(turn) {
            // The descendants of an entity that has been seen have been seen too, and so are not walked again.
            let mut waiting = alloc::vec![source];
            while let Some(member) = waiting.pop() {
                if seen.insert(member) {
                    others.push(member);
                    waiting.extend(self.states.hierarchy.children(member));
                    self.states.add_doomed_by(member, &mut sources);
                }
            }
            turn += 1;
        }
        family(entity).skip(1).chain(others)
    }

    /// Despawns an entity, and all that must go with it. A queue takes the place of recursion.
    #[inline(never)]
    fn despawn_with_dependents(&mut self, entity: Entity) -> bool {
        // After a panic, the entities that still wait stay alive, as the rest of a tree does.
        let mut world = Finally::new(self, |world| world.states.doomed.clear());
        let (was_alive, mut next) = (world.contains(entity), Some(entity));
        let mut turn = 0;
        while let Some(entity) = next {
            if world.contains(entity) {
                world.despawn_descendants(entity);
                world.despawn_leaf(entity);
            }
            (next, turn) = (world.states.doomed.get(turn).copied(), turn + 1);
        }
        was_alive
    }

    /// Despawns a live entity that has no children, and queues the sources that must follow it.
    #[inline]
    pub(crate) fn despawn_leaf(&mut self, live: Entity) {
        if !self.states.reports.is_empty() {
            self.report_despawn(live);
        }
        // The row goes even if the `Drop` of a value in a set panics.
        let mut world = Finally::new(self, |world| _ = world.despawn_row(live));
        if world.states.may_be_in_a_set(live) {
            world.states.leave_sets(live);
        }
    }

    /// Despawns an entity that has no children, is in no set, and has nothing left to report.
    #[inline]
    fn despawn_row(&mut self, entity: Entity) -> bool {
        let Some(place) = self.storage.slots().get(entity) else { return false };
        match self.states.remove_records(entity) {
            Some(pool) => self.storage.despawn(entity, place, |store, at, row| pool.recycle(store, at, row)),
            None => self.storage.despawn(entity, place, |_, _, _| false),
        }
        true
    }

    /// Despawns each entity in turn, faster than single calls. Returns for how many of them
    /// [`despawn`](Self::despawn) would have returned `true`.
    pub fn despawn_batch(&mut self, entities: impl IntoIterator<Item = Entity>) -> usize {
        let (mut entities, mut group, mut done) = (entities.into_iter(), [Entity::DANGLING; 64], 0);
        loop {
            // If the iterator panics, the entities that it gave still go.
            let mut guard =
                Finally::new((&mut group, 0), |(group, len)| done += self.despawn_slice(&group[..*len]));
            let (group, len) = &mut *guard;
            for place in group.iter_mut() {
                let Some(entity) = entities.next() else { break };
                (*place, *len) = (entity, *len + 1);
            }
            if *len < group.len() {
                drop(guard);
                return done;
            }
        }
    }

    fn despawn_slice(&mut self, mut entities: &[Entity]) -> usize {
        self.storage.prefetch(entities);
        let mut done = 0;
        while let Some(&first) = entities.first() {
            let count = match self.reports_on(first) {
                true => 0,
                false => self.storage.despawn_group(entities, |entity| self.states.remove_in_bulk(entity)),
            };
            done += if count > 0 { count } else { usize::from(self.despawn(first)) };
            entities = &entities[count.max(1)..];
        }
        done
    }

    /// Despawns every entity. Resources, events, pools and memory stay.
    pub fn clear(&mut self) {
        for table in (0..self.storage.tables().ranked().len()).rev().map(TableId::new) {
            loop {
                if !self.reports_in(table) {
                    self.storage.despawn_tail(table, |entity| self.states.remove_in_bulk(entity));
                }
                let Some(&entity) = self.storage.tables()[table].entities().last() else { break };
                self.despawn(entity);
            }
        }
    }

    /// Forgets the tables that have no entities.
    ///
    /// A mix of components keeps its table, and its place in the order of queries, after its last
    /// entity has left. A game that meets ever new mixes should call this now and then, so that its
    /// memory and its saves stop growing.
    ///
    /// This is a game operation, like [`despawn`](Self::despawn): a forgotten mix goes to the end of the
    /// order when it is next used. The result is saved, rolled back and checksummed, so every peer must
    /// call it at the same point. Handles, and the order of the entities that exist, do not change.
    ///
    /// A table that [`reserve`](Self::reserve), a budget or a pool made room in keeps that room. The
    /// others are freed. It takes time per table, and per entity of the tables that move up. A world
    /// that follows this one by deltas, restores or loads frees the same tables.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// struct Burning;
    /// let mut world = World::new();
    /// let ship = world.spawn((10_u32, Burning));
    /// world.remove::<Burning>(ship);
    ///
    /// // No entity burns, so once its table is forgotten, the schema can do without the type.
    /// let schema = Schema::new().component::<u32>("health");
    /// assert!(schema.save(&world).is_err());
    /// world.compact();
    /// assert!(schema.save(&world).is_ok());
    /// ```
    pub fn compact(&mut self) {
        self.storage.compact();
    }

    /// Adds components to an entity, replacing those of the same types.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`]. The components are then dropped.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        if self.reports::<B>() {
            B::assert_distinct();
            B::each_key(|key| self.report_insert(entity, key));
        }
        self.storage.insert(entity, bundle, &mut self.states)
    }

    /// Inserts into each entity in turn, faster than single calls. It skips the entities that are
    /// not alive, and returns how many were.
    pub fn insert_batch<B: Bundle>(&mut self, items: impl IntoIterator<Item = (Entity, B)>) -> usize {
        if self.reports::<B>() {
            return items.into_iter().filter_map(|(entity, bundle)| self.insert(entity, bundle).ok()).count();
        }
        self.storage.insert_batch(items.into_iter(), &mut self.states)
    }

    /// Takes a component off an entity, from its table or else from its [sparse](crate::Sparse) set.
    ///
    /// # Panics
    ///
    /// As [`get`](Self::get). To remove several types, call [`remove_bundle`](Self::remove_bundle).
    #[inline]
    #[track_caller]
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        if self.reports::<(T,)>() {
            self.report_removal(entity, type_key::<T>());
        }
        match self.storage.remove(entity, &mut self.states) {
            None => remove_sparse(&self.storage, &mut self.states, entity),
            found => found,
        }
    }

    /// Drops the `T` of each entity in turn, faster than single calls. Returns how many had one.
    pub fn remove_batch<T: Component>(&mut self, entities: impl IntoIterator<Item = Entity>) -> usize {
        if self.reports::<(T,)>() {
            return entities.into_iter().filter_map(|entity| self.remove::<T>(entity)).count();
        }
        self.storage.remove_batch::<T, _>(
            entities.into_iter(),
            &mut self.states,
            |storage, states, entity| remove_sparse::<T>(storage, states, entity).is_some(),
        )
    }

    /// An entity's component, from its table or else from its [sparse](crate::Sparse) set, whether the entity is
    /// enabled or not. For many lookups, [`Query::get`](crate::Query::get) is faster.
    ///
    /// # Panics
    ///
    /// If `T` is a bundle or a reference in place of a component. The message gives the way out.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        match self.storage.get(entity) {
            None => sparse_value(self, entity),
            found => found,
        }
    }

    /// Does what [`get`](Self::get) does, mutably.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        // A hit borrows the storage for good, so what a miss needs of it is asked first, for odd types alone.
        if Asked::plain::<T>().looks_odd() && self.storage.get::<T>(entity).is_none() {
            sparse_set::<T>(&self.storage, &self.states)?;
        }
        self.storage.get_mut(entity).or_else(|| sparse_value_mut(&mut self.states, entity))
    }

    /// The `T` of several entities at once, enabled or not. For several types, see
    /// [`Query::get_disjoint_mut`](crate::Query::get_disjoint_mut).
    ///
    /// # Errors
    ///
    /// [`Error::SameHandle`], [`Error::NoSuchEntity`] or [`Error::NoMatch`].
    pub fn get_disjoint_mut<T: Component, const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[&mut T; N], Error> {
        self.query_mut::<&mut T>().filtered::<IncludeDisabled>().into_disjoint(entities)
    }

    /// Hides an entity from ordinary queries. It keeps its handle, components, children, place in
    /// a pool and running lifetime. Its children stay enabled. This never allocates.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    pub fn disable(&mut self, entity: Entity) -> Result<(), Error> {
        self.place(entity).map(|place| self.storage.set_enabled(place, false))
    }

    /// Undoes [`disable`](Self::disable).
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    pub fn enable(&mut self, entity: Entity) -> Result<(), Error> {
        self.place(entity).map(|place| self.storage.set_enabled(place, true))
    }

    /// Whether the entity is alive and not disabled.
    #[must_use]
    pub fn is_enabled(&self, entity: Entity) -> bool {
        self.storage.slots().get(entity).is_some_and(Place::is_enabled)
    }
}

impl World {
    /// Takes several components off an entity in one move, so no table is made for the mixes between.
    ///
    /// If the entity lacks any of them, or is not alive, it changes nothing and returns `None`.
    ///
    /// # Panics
    ///
    /// As [`query`](Self::query), if one of them is sparse, a bundle or a reference.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// struct Vel(f32);
    /// struct Fuel(u32);
    /// struct Cargo;
    /// let mut world = World::new();
    /// let ship = world.spawn(("ship", Vel(1.0), Fuel(7)));
    ///
    /// assert!(world.remove_bundle::<(Fuel, Cargo)>(ship).is_none());
    /// let (_, fuel) = world.remove_bundle::<(Vel, Fuel)>(ship).unwrap();
    /// assert_eq!(fuel.0, 7);
    /// ```
    #[inline]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        if self.reports::<B>() && self.storage.has_all::<B>(entity) {
            B::each_key(|key| self.report_removal(entity, key));
        }
        let removed = self.storage.remove_bundle(entity, &mut self.states);
        if removed.is_none() {
            B::asks(&mut |asked| asked.expect_no_slip(self.storage.layout(), &self.states));
        }
        removed
    }

    /// Does what [`spawn`](Self::spawn) does, with the components of a builder, which it leaves empty.
    pub fn spawn_built(&mut self, builder: &mut EntityBuilder) -> Entity {
        let entity = self.storage.spawn_built(builder, &mut self.states);
        if self.reports_on(entity) {
            self.report_spawn(entity);
        }
        entity
    }

    /// Does what [`insert`](Self::insert) does, with the components of a builder, which it leaves empty.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`]. The components are then dropped.
    pub fn insert_built(&mut self, entity: Entity, builder: &mut EntityBuilder) -> Result<(), Error> {
        if !self.states.reports.is_empty() {
            builder.keys().for_each(|key| self.report_insert(entity, key));
        }
        self.storage.insert_built(entity, builder, &mut self.states)
    }

    /// Does what [`reserve`](Self::reserve) does, for the mix that a builder holds now. The builder keeps
    /// its components.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_built(&mut self, builder: &EntityBuilder, additional: usize) {
        let table = self.storage.table_for_built(builder);
        let rows = self.storage.rows_with(table, additional);
        expect_room(self.storage.reserve_rows(table, rows).and_then(|()| self.fit()));
    }
}
