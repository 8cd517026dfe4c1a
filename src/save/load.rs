//! Replacing a world's state with a save's.

use super::document::{Document, StateDoc, TableDoc};
use super::pools::add_adopted_pools;
use super::validation::SavedEntities;
use super::values::{DecodedState, ValueReader};
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Entry, Schema};
use crate::state::{BUILT_IN, Declaration, Loaded, OneValue, Section, State};
use crate::tables::{SavedRows, TypedStore, Values};
use crate::value::Limits;
use crate::world::World;
use alloc::{boxed::Box, collections::BTreeSet, vec::Vec};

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
        self.check_states(world)?;
        let mut document = Document::parse(bytes, &self.limits)?;
        let ticks = document.world.as_ref().ok_or(Error::NotAWorld)?.ticks;
        let slots = SavedEntities::validate(&document)?.into_slots().ok_or(Error::NotAWorld)?;
        self.match_pools(world, document.built_in_mut(), |saved, pool| {
            self.limits.check_pool(saved.limit, pool.limiter.usage.limit)
        })?;
        let mut reader = ValueReader::new(self, &document, self.limits);
        reader.world = Some(world);
        let (columns, states) = (reader.tables()?, reader.states(|_| true)?);
        let mut incoming = Incoming::new(states, &document.states, &document.built_in);
        let mut saved_keys: BTreeSet<u64> =
            incoming.typed.iter().map(|(declared, ..)| declared.key).collect();
        for entry in &self.entries {
            // The schema may have a value for a resource that the save lacks.
            if let Entry { state: Some(declared), fallback: Some(make), .. } = entry
                && saved_keys.insert(declared.key)
            {
                incoming.typed.push((declared, &OneValue, make()));
            }
        }
        incoming.check(world, &self.limits)?;

        add_adopted_pools(world, document.built_in());
        world.replace_state(|world| {
            world.timeline.restart();
            world.states.pools.exchange_recycled(&mut world.storage, None);
            world.states.built_in_mut().into_iter().for_each(State::clear);
            for (key, state) in world.states.typed_mut() {
                self.saved(key).into_iter().for_each(|saved| saved.vacate(state, saved_keys.contains(&key)));
            }
            let tables = document.tables.into_iter().zip(columns);
            let rows =
                |(TableDoc { entities, enabled, .. }, columns)| SavedRows { entities, enabled, columns };
            world.storage.load(slots, tables.map(rows));
            world.ticks = ticks;
            incoming.install(world, &|entity| entity);
            world.states.pools.restock();
            world.states.forget_late_starts();
            world.states.start_late(|key, _| !saved_keys.contains(&key), &world.storage, ticks);
        });
        self.drop_unknown_types(world);
        self.allow_both_kinds(world);
        Ok(())
    }
}

/// The states of a save, decoded and on their way into a world.
pub(super) struct Incoming<'a> {
    built_in: &'a [Box<dyn Section>],
    typed: Vec<(&'a Declaration, &'a dyn Section, Values)>,
}

impl<'a> Incoming<'a> {
    pub(super) fn new(
        decoded: Vec<DecodedState<'a>>,
        typed: &'a [StateDoc<'_>],
        built_in: &'a [Box<dyn Section>],
    ) -> Self {
        let typed = decoded.into_iter().map(|it| (it.declared, &*typed[it.at].section, it.values)).collect();
        Self { built_in, typed }
    }

    /// Fails if the world's set-up or the limits refuse any of them.
    pub(super) fn check(&mut self, world: &World, limits: &Limits) -> Result<(), Error> {
        self.typed.iter_mut().try_for_each(|(declared, section, values)| {
            let loaded = Loaded { section: *section, values: &mut **values, map: &|entity| entity };
            declared.saved.check(&loaded, &world.states, limits)
        })
    }

    /// Adds them to a world that has their entities. `map` gives the handle that each has there.
    pub(super) fn install(self, world: &mut World, map: &dyn Fn(Entity) -> Entity) {
        // The state is whole without this room, which the world then takes as it needs it.
        let _ = world.fit();
        let World { storage, states, .. } = world;
        for (kind, section) in BUILT_IN.iter().zip(self.built_in) {
            let values = &mut TypedStore::<()>::default();
            kind.saved.install(Loaded { section: &**section, values, map }, states, storage);
        }
        for (declared, section, mut values) in self.typed {
            declared.saved.install(Loaded { section, values: &mut *values, map }, states, storage);
        }
        // If this fails, a despawn takes its room when it needs to.
        let _ = states.fit_doomed();
    }
}
