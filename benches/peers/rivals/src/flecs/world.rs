//! A flecs world, behind typed calls.
//!
//! Without its asserts, flecs does not check that an entity is alive, except when it deletes one. The calls
//! that would need that check are `unsafe`.

use super::heap;
use super::types::{BUNDLES, Bundle, COMPONENTS, Columns, Component, Kind, NAMED, WIDTH};
use flecs_ecs_sys::*;
use harness::data::{Pos, Vel};
use std::ops::Range;
use std::ptr::null_mut;
use std::{array, mem, slice};

pub type Entity = ecs_entity_t;

pub struct Flecs {
    raw: *mut ecs_world_t,
    /// The id of each component type, or 0 before its first use.
    ids: [ecs_id_t; COMPONENTS],
    /// The table of each bundle that has been spawned. Only `remove_all` deletes such a table.
    tables: [Option<Table>; BUNDLES],
    /// A cached query, which the world owns. It is null until the first loop, since it makes every new table cost more.
    movers: *mut ecs_query_t,
}

#[derive(Clone, Copy)]
struct Table {
    raw: *mut ecs_table_t,
    /// The column of each field of the bundle.
    columns: [i32; WIDTH],
}

impl Table {
    /// The last `count` rows. The table must be that of `B`, and have as many.
    #[inline]
    unsafe fn last_rows<B: Bundle>(&self, count: i32) -> Columns {
        // SAFETY: the table has these columns and rows.
        unsafe {
            let first = ecs_table_count(self.raw) - count;
            let start = |field: usize| ecs_table_get_column(self.raw, self.columns[field], first);
            array::from_fn(|field| if field < B::KINDS.len() { start(field) } else { null_mut() })
        }
    }
}

impl Flecs {
    /// A world with no addons imported, which is flecs's smallest.
    pub fn mini() -> Self {
        heap::install();
        // SAFETY: this has no preconditions.
        let raw = unsafe { ecs_mini() };
        let mut flecs = Self { raw, ids: [0; COMPONENTS], tables: [None; BUNDLES], movers: null_mut() };
        NAMED.iter().for_each(|&kind| _ = flecs.register(kind));
        flecs
    }

    /// The world, which is valid for as long as `self` is.
    #[inline]
    pub fn raw(&self) -> *mut ecs_world_t {
        self.raw
    }

    #[inline]
    pub fn id<T: Component>(&mut self) -> ecs_id_t {
        if T::SLOT < NAMED.len() { self.ids[T::SLOT] } else { self.register(T::KIND) }
    }

    fn register(&mut self, Kind { slot, layout }: Kind) -> ecs_id_t {
        if self.ids[slot] == 0 {
            // SAFETY: zero is the default of every field of a descriptor. flecs gives the component one of the
            // low ids, for which it has its fastest lookups.
            self.ids[slot] = unsafe {
                let mut desc: ecs_component_desc_t = mem::zeroed();
                (desc.type_.size, desc.type_.alignment) = (layout.size() as i32, layout.align() as i32);
                ecs_component_init(self.raw, &desc)
            };
        }
        self.ids[slot]
    }

    #[inline]
    fn table<B: Bundle>(&mut self) -> Table {
        self.tables[B::SLOT].unwrap_or_else(|| self.find_table(B::SLOT, B::KINDS))
    }

    #[cold]
    fn find_table(&mut self, slot: usize, kinds: &[Kind]) -> Table {
        let ids: Vec<_> = kinds.iter().map(|&kind| self.register(kind)).collect();
        // SAFETY: the ids are this world's components, and a null table stands for the one with none.
        let raw = ids.iter().fold(null_mut(), |table, &id| unsafe { ecs_table_add_id(self.raw, table, id) });
        let mut table = Table { raw, columns: [0; WIDTH] };
        for (column, id) in table.columns.iter_mut().zip(ids) {
            // SAFETY: the table is this world's.
            *column = unsafe { ecs_table_get_column_index(self.raw, raw, id) };
            assert!(*column >= 0, "a bundle's components are stored in tables");
        }
        *self.tables[slot].insert(table)
    }

    pub fn spawn_empty(&mut self) -> Entity {
        // SAFETY: the world is valid.
        unsafe { ecs_new(self.raw) }
    }

    /// Creates an entity straight in its table, and writes to the columns, which saves a lookup for each field.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let table = self.table::<B>();
        // SAFETY: the table is that of `B`, and the new entity is its last row.
        unsafe {
            let entity = ecs_new_w_table(self.raw, table.raw);
            bundle.write(table.last_rows::<B>(1), 0);
            entity
        }
    }

    /// Spawns a bundle for each id, and writes them row by row.
    pub fn spawn_batch<B: Bundle>(&mut self, ids: Range<u32>, make: impl Fn(u32) -> B) {
        // SAFETY: there is a new row for each id, and each is written.
        unsafe {
            let (columns, _) = self.append::<B>(ids.len());
            ids.enumerate().for_each(|(row, id)| make(id).write(columns, row));
        }
    }

    /// Spawns a bundle for each id, and writes them column by column.
    pub fn spawn_columns<B: Bundle>(&mut self, ids: Range<u32>, make: impl Fn(u32) -> B + Copy) -> &[Entity] {
        // SAFETY: there is a new row for each id, and each is written.
        unsafe {
            let (columns, entities) = self.append::<B>(ids.len());
            B::fill(ids.map(make), columns);
            entities
        }
    }

    /// Adds rows that the caller must write. To hand flecs the values instead would cost a copy.
    unsafe fn append<B: Bundle>(&mut self, count: usize) -> (Columns, &[Entity]) {
        if count == 0 {
            return ([null_mut(); WIDTH], &[]);
        }
        let (table, rows) = (self.table::<B>(), count.try_into().expect("flecs counts rows in an `i32`"));
        // SAFETY: the new entities are the table's last rows, and their list lasts until the world next changes.
        unsafe {
            let desc = ecs_bulk_desc_t { count: rows, table: table.raw, ..mem::zeroed() };
            let entities = slice::from_raw_parts(ecs_bulk_init(self.raw, &desc), count);
            (table.last_rows::<B>(rows), entities)
        }
    }

    #[inline]
    pub fn delete(&mut self, entity: Entity) {
        // SAFETY: flecs ignores an entity that is not alive.
        unsafe { ecs_delete(self.raw, entity) }
    }

    /// Deletes the entities in the bundles' tables, and keeps the memory.
    pub fn clear_tables(&mut self) {
        for table in self.tables.iter().flatten() {
            // SAFETY: the table is this world's.
            unsafe { ecs_table_clear_entities(self.raw, table.raw) }
        }
    }

    /// The entity must be alive. `ecs_get_id` is slower, because it also allows for inherited components.
    #[inline]
    pub unsafe fn get<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        // SAFETY: the entity is alive, and the id is that of `T`.
        unsafe { ecs_get_mut_id(self.raw, entity, self.id::<T>()).cast::<T>().as_mut() }
    }

    /// The entity must be alive and have no `T`. Then emplacing is faster than `ecs_set_id`.
    #[inline]
    pub unsafe fn insert<T: Component>(&mut self, entity: Entity, value: T) {
        let id = self.id::<T>();
        // SAFETY: the entity is alive, and flecs returns room for a `T`.
        unsafe { ecs_emplace_id(self.raw, entity, id, size_of::<T>(), null_mut()).cast::<T>().write(value) }
    }

    /// The entity must be alive.
    #[inline]
    pub unsafe fn remove<T: Component>(&mut self, entity: Entity) {
        // SAFETY: the entity is alive.
        unsafe { ecs_remove_id(self.raw, entity, self.id::<T>()) }
    }

    /// Removes `T` from every entity, by merging whole tables. It leaves a `DontFragment` component in place.
    pub fn remove_all<T: Component>(&mut self) {
        self.tables = [None; BUNDLES];
        // SAFETY: the tables that this deletes have been forgotten.
        unsafe { ecs_remove_all(self.raw, self.id::<T>()) }
    }

    /// Visits each table's column of `T`. For one component, this is faster than a cached query.
    #[inline]
    pub fn each<T: Component>(&mut self, mut visit: impl FnMut(&[Entity], &mut [T])) {
        // SAFETY: the only field is `T`, and `visit` cannot reach the world. Empty tables are skipped.
        unsafe {
            let mut it = ecs_each_id(self.raw, self.id::<T>());
            while ecs_each_next(&mut it) {
                visit(entities(&it), &mut *field(&it, 0));
            }
        }
    }

    /// Visits the columns of each table with `Pos` and `Vel`.
    #[inline]
    pub fn with_slices(&mut self, visit: impl Fn(&mut [Pos], &[Vel])) {
        // SAFETY: the query's fields are `Pos` and `Vel`, and `visit` cannot reach the world.
        unsafe {
            if self.movers.is_null() {
                self.movers = ecs_query_init(self.raw, &cached(self.id::<Pos>(), Some(self.id::<Vel>())));
            }
            let mut it = ecs_query_iter(self.raw, self.movers);
            while ecs_query_next(&mut it) {
                visit(&mut *field(&it, 0), &*field(&it, 1));
            }
        }
    }
}

impl Drop for Flecs {
    fn drop(&mut self) {
        // SAFETY: the world is valid, and nothing uses it after this.
        unsafe { ecs_fini(self.raw) };
    }
}

/// Describes a cached query that writes its first field, and may read a second.
pub fn cached(written: ecs_id_t, read: Option<ecs_id_t>) -> ecs_query_desc_t {
    // SAFETY: zero is the default of every field. Unlike `default`, this also clears the padding, which matters
    // because flecs compares a term's bytes to see whether it is a simple one.
    let mut desc: ecs_query_desc_t = unsafe { mem::zeroed() };
    desc.cache_kind = ecs_query_cache_kind_t_EcsQueryCacheAll;
    desc.terms[0].id = written;
    if let Some(id) = read {
        desc.terms[1].id = id;
        desc.terms[1].inout = ecs_inout_kind_t_EcsIn as i16;
    }
    desc
}

/// The iterator must be at a result that has entities.
#[inline]
pub unsafe fn entities(it: &ecs_iter_t) -> &[Entity] {
    // SAFETY: a result lists its entities.
    unsafe { slice::from_raw_parts(it.entities, it.count as usize) }
}

/// The iterator must be at a result in which this field is a column of `T`.
#[inline]
pub unsafe fn field<T: Component>(it: &ecs_iter_t, index: i8) -> *mut [T] {
    // SAFETY: the result has this field.
    let start = unsafe { ecs_field_w_size(it, size_of::<T>(), index) };
    std::ptr::slice_from_raw_parts_mut(start.cast(), it.count as usize)
}
