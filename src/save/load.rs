//! Replacing a world's state with a save's.

use super::format::{AttachedDoc, Document, PoolDoc, SavedEntities};
use super::values::ValueReader;
use crate::error::Error;
use crate::handle::{Entity, Place};
use crate::schema::Schema;
use crate::support::reserve::expect_room;
use crate::world::{Timeline, World};

impl World {
    /// Adds a save's attached, whose entities `map` finds in this world.
    pub(crate) fn attach_saved(
        &mut self,
        attached: &AttachedDoc,
        pools: &[(usize, &PoolDoc)],
        map: impl Fn(Entity) -> Entity,
    ) {
        if !attached.links.is_empty() {
            self.reserve_hierarchy();
        }
        if !attached.lifetimes.is_empty() {
            self.reserve_lifetimes();
        }
        expect_room(self.fit_slot_arrays());
        for &(at, pool) in pools {
            pool.members.iter().for_each(|&member| self.pools.join(at, map(member)));
        }
        attached.links.iter().for_each(|&(parent, child)| self.hierarchy.attach(map(child), map(parent)));
        attached.lifetimes.iter().for_each(|&(entity, ticks)| self.lifetimes.set(map(entity), ticks));
    }
}

impl Schema {
    /// Replaces the world's state with a save's. Handles, their order and those to come are as they
    /// were when it was saved.
    ///
    /// Capacity, local resources and set-up stay. Add entity pools, `Pool` resources and tracking
    /// before the load. It reserves only for what the save holds, so if it can raise a pool's
    /// limit, call [`World::set_pool_limit`] with that limit afterwards.
    ///
    /// # Errors
    ///
    /// If the save is damaged, is past a [limit](crate::Limits), does not fit the schema or needs a
    /// pool that the world lacks, or if the world holds an undeclared resource or event, which the
    /// load would destroy. The world is then unchanged.
    ///
    /// # Panics
    ///
    /// If a user's code does. A panic in `Deserialize` or a migration leaves the world unchanged;
    /// one in `Drop` or a pool's hook leaves it sound, with no entities.
    pub fn load(&self, world: &mut World, bytes: &[u8]) -> Result<(), Error> {
        self.check_globals(world)?;
        let mut document = Document::parse(bytes, &self.limits)?;
        let ticks = document.world.as_ref().ok_or(Error::NotAWorld)?.ticks;
        let slots = SavedEntities::validate(&document)?.into_slots().ok_or(Error::NotAWorld)?;
        let attached = core::mem::take(&mut document.attached);
        let pools = self.match_pools(world, &attached.pools)?;
        let mut reader = ValueReader::new(self, &document);
        let (columns, globals) = (reader.tables(&document)?, reader.globals(&document)?);
        if let Some(global) = globals.iter().find(|global| !global.ops.accepts(&world.globals)) {
            return Err(Error::UnknownPool { pool: global.name.into() });
        }

        world.replace_state(|world| {
            world.timeline.branch(&Timeline::default(), core::iter::empty());
            world.unlink_all();
            world.storage.empty_tables(0);
            for (key, global) in world.globals.iter_mut() {
                if let Some(ops) = self.by_key(key).and_then(|entry| entry.global.as_ref()) {
                    ops.vacate(global);
                }
            }

            let storage = &mut world.storage;
            storage.tables.unrank();
            match storage.slots.index_capacity() > slots.index_capacity() {
                true => storage.slots.clone_from(&slots),
                false => storage.slots = slots,
            }
            for (saved_at, (table, columns)) in document.tables.into_iter().zip(columns).enumerate() {
                let position = storage.table_like(columns.iter().map(|column| &**column));
                let position = storage.rank(position);
                // Dropping a type can make two tables alike, and then they are joined.
                if position != saved_at {
                    let start = storage.tables.list[position].entities.len();
                    for (row, entity) in table.entities.iter().enumerate() {
                        storage.slots.set(entity.0, Place::new(position, start + row, row < table.enabled));
                    }
                }
                storage.append(position, table.entities, table.enabled, columns);
            }

            world.ticks = ticks;
            for &(at, pool) in &pools {
                world.pools.list[at].limiter.usage.limit = pool.limit;
            }
            world.attach_saved(&attached, &pools, |entity| entity);
            for global in globals {
                global.ops.install(global.header, global.values, &mut world.globals);
            }
            world.pools.list.iter_mut().for_each(|pool| pool.restock());
        });
        Ok(())
    }
}
