//! Replacing a world's state with a save's.

use super::format::{Document, SavedEntities, TableDoc};
use super::values::{DecodedGlobal, ValueReader};
use crate::error::Error;
use crate::schema::{Entry, GlobalHeader, Schema};
use crate::storage::SavedRows;
use crate::world::World;
use alloc::{collections::BTreeSet, vec::Vec};

impl Schema {
    /// Replaces the world's state with a save's. Handles, their order and those to come are as they
    /// were when it was saved.
    ///
    /// Capacity, local resources and set-up stay, and a resource that the world has is overwritten with
    /// `clone_from`, so it keeps its room too. Add entity pools, `Pool` resources, relations' rules,
    /// tracking and kept events before the load. It reserves only for what the save holds, so if it can raise a pool's
    /// limit, call [`World::set_pool_limit`] with that limit afterwards. The tables that an earlier load made and this
    /// save lacks are freed, unless they have been reserved.
    ///
    /// # Errors
    ///
    /// If the save is damaged, is past a [limit](crate::Limits), does not fit the schema or a relation's rules, or needs a
    /// pool that the world lacks, or if the world holds an undeclared resource or event, which the
    /// load would destroy. [`Error::TooLarge`] if there is no memory for a column. The world is then unchanged.
    ///
    /// # Panics
    ///
    /// If a user's code does. A panic in `Deserialize` or a migration leaves the world unchanged;
    /// one in `Clone`, `Drop` or a pool's hook leaves it sound, with no entities.
    pub fn load(&self, world: &mut World, bytes: &[u8]) -> Result<(), Error> {
        self.check_globals(world)?;
        let mut document = Document::parse(bytes, &self.limits)?;
        let ticks = document.world.as_ref().ok_or(Error::NotAWorld)?.ticks;
        let slots = SavedEntities::validate(&document)?.into_slots().ok_or(Error::NotAWorld)?;
        let attached = core::mem::take(&mut document.attached);
        let missing_pools = self.missing_pools(world, &attached.pools)?;
        for (at, pool) in self.match_pools(world, &attached.pools)? {
            self.limits.check_pool(pool.limit, world.attached.pools.list[at].limiter.usage.limit)?;
        }
        let mut reader = ValueReader::new(self, &document, self.limits);
        reader.world = Some(world);
        let (columns, mut globals) = (reader.tables()?, reader.globals(|_| true)?);
        self.add_fallbacks(&mut globals);
        if let Some(global) = globals.iter().find(|global| !global.ops.accepts(&world.globals)) {
            return Err(world.unknown_pool(global.name));
        }
        globals.iter().try_for_each(|global| {
            global.ops.check(&global.header, &global.values, &world.globals, &self.limits)
        })?;

        let pools = self.complete_pools(world, &missing_pools, &attached.pools);
        world.replace_state(|world| {
            world.timeline.restart();
            world.attached.pools.exchange_recycled(&mut world.storage, None);
            world.attached.clear();
            for (key, global) in world.globals.iter_mut() {
                if let Some(ops) = self.by_key(key).and_then(|entry| entry.global.as_ref()) {
                    ops.vacate(global, globals.iter().any(|saved| saved.ops.key() == key));
                }
            }

            let tables = document.tables.into_iter().zip(columns);
            world.storage.load(
                slots,
                tables.map(|(TableDoc { entities, enabled, .. }, columns)| SavedRows {
                    entities,
                    enabled,
                    columns,
                }),
            );
            world.ticks = ticks;
            for &(at, pool) in &pools {
                world.attached.pools.list[at].limiter.usage.limit = pool.limit;
            }
            // The state is whole without this room, which the world then takes as it needs it.
            let _ = world.fit();
            world.attached.add_listed(&world.storage, &attached, &pools, |entity| entity);
            let saved_keys: BTreeSet<u64> = globals.iter().map(|global| global.ops.key()).collect();
            for global in globals {
                global.ops.install(global.header, global.values, &world.storage, &mut world.globals);
            }
            world.attached.pools.restock();
            let unsaved = world.globals.iter_mut().filter(|(key, _)| !saved_keys.contains(key));
            unsaved.for_each(|(_, global)| global.start_late(&world.storage, ticks));
        });
        self.drop_unknown_types(world);
        self.allow_both_kinds(world);
        Ok(())
    }

    /// Adds the resources that the save lacks and the schema has a value for.
    fn add_fallbacks<'s>(&'s self, globals: &mut Vec<DecodedGlobal<'s>>) {
        for entry in &self.entries {
            if let Entry { name, global: Some(ops), fallback: Some(make), .. } = entry
                && globals.iter().all(|saved| saved.name != name)
            {
                globals.push(DecodedGlobal {
                    name,
                    ops: &**ops,
                    header: GlobalHeader::Resource,
                    values: make(),
                });
            }
        }
    }
}
