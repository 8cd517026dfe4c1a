//! Adding a save's entities to a live world.

use super::format::{Document, SavedEntities};
use super::values::ValueReader;
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{GlobalHeader, Limits, Schema};
use crate::storage::SavedRows;
use crate::world::World;
use alloc::{collections::BTreeMap, vec::Vec};

/// The handles that a [merge](Schema::merge) gave to a save's entities, or that
/// [`duplicate`](Schema::duplicate) gave to its copies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EntityMap(Vec<(Entity, Entity)>);

impl EntityMap {
    /// The new handle of an entity that was alive in the save.
    #[must_use]
    pub fn get(&self, saved: Entity) -> Option<Entity> {
        self.0.binary_search_by_key(&saved, |pair| pair.0).ok().map(|at| self.0[at].1)
    }

    /// Each saved handle with its new one, in the order of the saved handles.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        self.0.iter().copied()
    }

    /// How many entities were added.
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether none was added.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Where a document comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The schema's limits hold for it, and a handle to an entity that it lacks is dead.
    Anywhere,
    /// It was made from this world just now. It needs no limits, and a handle to an entity that it lacks stays.
    ThisWorld,
}

impl Schema {
    /// Adds a save's entities to the world under new handles, and changes every [`Entity`] inside
    /// their components to match. A handle that was dead stays dead, and distinct handles stay
    /// distinct.
    ///
    /// Hierarchy, lifetimes, sparse components, edges and disabled state come along. The save's resources and events
    /// are ignored. Pooled entities join their pools as the youngest members, also beyond the limit of a pool whose
    /// [policy](crate::Overflow) is to grow or to evict. A merge evicts nothing.
    ///
    /// # Errors
    ///
    /// [`Error::PoolFull`] if a pool refuses a member, and those of [`load`](Self::load). The world is then unchanged.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let schema = Schema::new().component::<Entity>("leader");
    /// let mut world = World::new();
    /// let leader = world.spawn(());
    /// let wingman = world.spawn((leader,));
    /// let formation = schema.save_entities(&world, [leader, wingman])?;
    ///
    /// let copy = schema.merge(&mut world, &formation)?;
    /// assert_eq!(world.get::<Entity>(copy.get(wingman).unwrap()).copied(), copy.get(leader));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn merge(&self, world: &mut World, bytes: &[u8]) -> Result<EntityMap, Error> {
        self.validate()?;
        let document = Document::parse(bytes, &self.limits)?;
        self.add_document(world, &document, &SavedEntities::validate(&document)?, Origin::Anywhere)
    }

    pub(super) fn add_document(
        &self,
        world: &mut World,
        document: &Document<'_>,
        saved_entities: &SavedEntities,
        origin: Origin,
    ) -> Result<EntityMap, Error> {
        let saved_pools = document.attached.pools.iter().filter(|pool| !pool.members.is_empty());
        let missing_pools = self.missing_pools(world, saved_pools.clone())?;
        self.check_room(world, saved_pools.clone())?;

        // The new handles are foreseen, so the world stays untouched while decoding can fail.
        let mut upcoming = world.storage.slots().upcoming();
        let new: Vec<Entity> = upcoming.by_ref().take(saved_entities.count).collect();
        let mut dead = BTreeMap::new();
        let mut remap = |saved: Entity| match saved_entities.number(saved) {
            Some(number) => new[number],
            None if saved == Entity::DANGLING || origin == Origin::ThisWorld => saved,
            None => *dead.entry(saved).or_insert_with(|| upcoming.next().expect("keys never run out")),
        };
        let limits = if origin == Origin::ThisWorld { Limits::OWN_VALUES } else { self.limits };
        let mut reader = ValueReader::new(self, document, limits);
        reader.world = Some(world);
        reader.remap = Some(&mut remap);
        let (columns, sets) = (reader.tables()?, reader.globals(GlobalHeader::is_set)?);
        drop(upcoming);
        sets.iter().try_for_each(|set| set.ops.check(&set.header, &set.values, &world.globals, &limits))?;

        let pools = self.complete_pools(world, &missing_pools, saved_pools);
        for (table, columns) in
            document.tables.iter().zip(columns).filter(|(table, _)| !table.entities.is_empty())
        {
            world.storage.merge(SavedRows {
                entities: table.entities.clone(),
                enabled: table.enabled,
                columns,
            });
        }
        world.storage.spend_handles(dead.len());
        // The state is whole without this room, which the world then takes as it needs it.
        let _ = world.fit();

        let saved = document.tables.iter().flat_map(|table| table.entities.iter().copied());
        let mut map = EntityMap(saved.zip(new).collect());
        map.0.sort_unstable();
        let find = |saved| map.get(saved).unwrap_or(saved);
        world.attached.add_listed(&world.storage, &document.attached, &pools, find);
        for mut set in sets {
            set.header.map_members(find);
            set.ops.install(set.header, set.values, &world.storage, &mut world.globals);
        }
        self.allow_both_kinds(world);
        Ok(map)
    }
}
