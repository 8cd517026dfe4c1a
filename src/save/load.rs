//! Replacing a world's state with a save's.

use super::document::{Document, StateDoc, TableDoc};
use super::migrate::DecodedState;
use super::pools::{add_adopted_pools, set_adopted_limits};
use super::set_up::{SavedSetUp, with_dead_entities};
use super::validation::SavedEntities;
use super::values::{Moved, ValueReader};
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Entry, Schema};
use crate::state::{BUILT_IN, Declaration, Loaded, OneValue, SavedKind, Section, SetUp, State};
use crate::tables::{EntityBuilder, RawStore, SavedRows, TableId, TypedStore, Values};
use crate::value::Limits;
use crate::world::World;
use alloc::{boxed::Box, collections::BTreeSet, collections::VecDeque, vec::Vec};

impl Schema {
    /// Replaces the world's state with a save's. Handles, their order and those to come are as they
    /// were when it was saved.
    ///
    /// Load into a world from [`new_world`](Self::new_world). Any other world must have the save's pools and track its
    /// types, and takes the rest of the save's set-up where it has none of its own. A save of an earlier release is
    /// migrated and [upgraded](Self::upgrade).
    ///
    /// Capacity and local resources stay, and so does a resource that the save's game did not know. Any entity in that
    /// has been replaced, and becomes [`Entity::DANGLING`]. A resource that both have is overwritten with `clone_from`,
    /// so it keeps its room too. A pool's limit that play never changed follows the world's set-up. The load reserves
    /// only for what the save holds, so if it can raise a pool's limit, call [`World::set_pool_limit`] with that limit
    /// afterwards. The tables that an earlier load made and this save lacks are freed, unless they have been reserved.
    ///
    /// # Errors
    ///
    /// If the save is damaged, is past a [limit](crate::Limits), does not fit the schema or a relation's rules, or
    /// needs set-up that the world lacks, or if an upgrade fails, or if the world holds an undeclared resource or
    /// event, which the load would destroy. [`Error::TooLarge`] if there is no memory for a column. The world is then
    /// unchanged.
    ///
    /// # Panics
    ///
    /// If a user's code does. A panic in `Deserialize`, a migration or an upgrade leaves the world unchanged;
    /// one in `Clone`, `Drop` or a pool's hook leaves it sound, with no entities.
    pub fn load(&self, world: &mut World, bytes: &[u8]) -> Result<(), Error> {
        self.check_states(world)?;
        let document = Document::parse(bytes, &self.limits)?;
        match self.game.upgrades_from(document.game_version)?[..] {
            [] => self.load_document(world, document, self.limits),
            _ => self.load_upgraded(world, document),
        }
    }

    /// Does the load but for upgrades, into a world whose states are all declared.
    pub(crate) fn load_document(
        &self,
        world: &mut World,
        mut document: Document<'_>,
        limits: Limits,
    ) -> Result<(), Error> {
        let ticks = document.world.as_ref().ok_or(Error::NotAWorld)?.ticks;
        let slots = SavedEntities::validate(&document)?.into_slots().ok_or(Error::NotAWorld)?;
        let set_up = SavedSetUp::new(self, &document)?;
        self.match_pools(world, document.built_in_mut(), |saved, pool| {
            if set_up.pools.get(pool.name()) == Some(&saved.limit) && !pool.is_adopted {
                saved.limit = pool.settings.limit;
                return Ok(());
            }
            limits.check_pool(saved.limit, pool.limiter.usage.limit)
        })?;
        let mut reader = ValueReader::new(self, &document, limits);
        reader.world = Some(world);
        let (columns, states) = (reader.tables()?, reader.states(|_| true)?);
        let mut incoming =
            Incoming::new((states, reader.moved), &document.states, &document.built_in, Some(&set_up));
        let mut saved_keys: BTreeSet<u64> = incoming.typed.iter().map(|typed| typed.declared.key).collect();
        let mut spared = BTreeSet::new();
        for entry in self.entries.iter() {
            self.check_set_up(entry, set_up.of(entry), &world.states)?;
            let Some(declared) = entry.state.as_ref().filter(|it| !saved_keys.contains(&it.key)) else {
                continue;
            };
            match &entry.fallback {
                Some(make) if set_up.may_predate(entry) => {
                    saved_keys.insert(declared.key);
                    incoming.typed.push(Typed { declared, section: &OneValue, values: make(), set_up: None });
                }
                _ if set_up.spares(entry, &world.states) => {
                    match with_dead_entities(entry, &world.states).map_err(|fault| entry.error(fault))? {
                        Some(values) => {
                            saved_keys.insert(declared.key);
                            incoming.typed.push(Typed { declared, section: &OneValue, values, set_up: None });
                        }
                        None => _ = spared.insert(declared.key),
                    }
                }
                _ => {}
            }
        }
        incoming.check(world, &limits)?;

        add_adopted_pools(world, document.built_in());
        world.inboxes.note_tick(&world.states, world.ticks);
        world.inboxes.note_load(ticks);
        world.replace_state(|world| {
            world.timeline.restart();
            world.states.pools.exchange_recycled(&mut world.storage, None);
            // A pool that the save lacks goes back to the limit that it was built with, which for an adopted one is 0.
            set_adopted_limits(world, &Default::default());
            world.states.built_in_mut().into_iter().for_each(State::clear);
            set_adopted_limits(world, &set_up.pools);
            for (key, state) in world.states.typed_mut().filter(|(key, _)| !spared.contains(key)) {
                self.saved(key).into_iter().for_each(|saved| saved.vacate(state, saved_keys.contains(&key)));
            }
            self.entries.iter().for_each(|entry| entry.offer_set_up(set_up.of(entry), &mut world.states));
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

struct Typed<'a> {
    declared: &'a Declaration,
    section: &'a dyn Section,
    values: Values,
    set_up: Option<SetUp>,
}

impl Typed<'_> {
    fn loaded<'a>(&'a mut self, map: &'a dyn Fn(Entity) -> Entity) -> Loaded<'a> {
        Loaded { section: self.section, values: &mut *self.values, map, set_up: self.set_up }
    }
}

/// The states of a save, decoded and on their way into a world.
pub(super) struct Incoming<'a> {
    built_in: &'a [Box<dyn Section>],
    typed: Vec<Typed<'a>>,
    moved: VecDeque<Moved<'a>>,
}

impl<'a> Incoming<'a> {
    pub(super) fn new(
        (decoded, moved): (Vec<DecodedState<'a>>, VecDeque<Moved<'a>>),
        saved: &'a [StateDoc<'_>],
        built_in: &'a [Box<dyn Section>],
        set_up: Option<&SavedSetUp>,
    ) -> Self {
        let typed = decoded.into_iter().map(|DecodedState { at, entry, declared, values }| Typed {
            declared,
            section: &*saved[at].section,
            values,
            set_up: set_up.map(|set_up| set_up.of(entry)),
        });
        Self { built_in, typed: typed.collect(), moved }
    }

    /// Fails if the world's set-up or the limits refuse any of them.
    pub(super) fn check(&mut self, world: &World, limits: &Limits) -> Result<(), Error> {
        self.typed
            .iter_mut()
            .try_for_each(|it| it.declared.saved.check(&it.loaded(&|entity| entity), &world.states, limits))
    }

    /// Adds them to a world that has their entities. `map` gives the handle that each has there.
    pub(super) fn install(self, world: &mut World, map: &dyn Fn(Entity) -> Entity) {
        self.moved.into_iter().for_each(|moved| install_moved(moved, world, map));
        // The state is whole without this room, which the world then takes as it needs it.
        let _ = world.fit();
        let World { storage, states, .. } = world;
        for (kind, section) in BUILT_IN.iter().zip(self.built_in) {
            let values = &mut TypedStore::<()>::default();
            kind.saved.install(Loaded { map, ..Loaded::new(&**section, values) }, states, storage);
        }
        for mut typed in self.typed {
            typed.declared.saved.install(typed.loaded(map), states, storage);
        }
        // If this fails, a despawn takes its room when it needs to.
        let _ = states.fit_doomed();
    }
}

fn install_moved(
    Moved { entry, entities, mut values, is_part }: Moved<'_>,
    world: &mut World,
    map: &dyn Fn(Entity) -> Entity,
) {
    if let Entry { kind: SavedKind::Sparse, state: Some(declared), .. } = entry {
        let values = &mut *RawStore::unpacked(values);
        return declared.saved.install(
            Loaded { map, ..Loaded::new(&entities, values) },
            &mut world.states,
            &world.storage,
        );
    }
    // This schema has it as a component, whatever the one that made the world said.
    world.storage.sparse_only.retain(|&key| key != entry.key);
    let mut builder = EntityBuilder::new();
    values.reverse(TableId::ONLY);
    for entity in entities.0 {
        builder.add_like(&*entry.model, |store, table, _| values.pass_last(TableId::ONLY, store, table));
        let table = world.place(map(entity)).expect("the save's entities are alive").table();
        if is_part && world.storage.types().find_in(entry.key, table).is_some() {
            builder.clear();
        }
        // The world's own method would report the insert.
        world
            .storage
            .insert_built(map(entity), &mut builder, &mut world.states)
            .expect("the save's entities are alive");
    }
}
