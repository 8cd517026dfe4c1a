//! Adding entities to a live world: those of a save, or copies of its own.

use super::document::Document;
use super::load::Incoming;
use super::pools::add_adopted_pools;
use super::validation::SavedEntities;
use super::values::ValueReader;
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::Schema;
use crate::state::{Chosen, PoolDocs};
use crate::tables::SavedRows;
use crate::value::Limits;
use crate::world::World;
use alloc::{collections::BTreeMap, vec::Vec};

/// The handles that a [merge](Schema::merge) gave to a save's entities, or that
/// [`duplicate`](Schema::duplicate) gave to its copies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EntityMap(Vec<(Entity, Entity)>);

impl EntityMap {
    pub(super) fn new(mut pairs: Vec<(Entity, Entity)>) -> Self {
        pairs.sort_unstable();
        Self(pairs)
    }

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
    /// A save of an earlier game version is [upgraded](Self::upgrade) first. What the upgrades spawn is added too, but
    /// is not in the map.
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
        let saved_entities = SavedEntities::validate(&document)?;
        match self.game.upgrades_from(document.game_version)?[..] {
            [] => self.add_document(world, document, &saved_entities, Origin::Anywhere),
            _ => self.merge_upgraded(world, document, &saved_entities),
        }
    }

    pub(super) fn add_document(
        &self,
        world: &mut World,
        mut document: Document<'_>,
        saved_entities: &SavedEntities,
        origin: Origin,
    ) -> Result<EntityMap, Error> {
        let pools = document.built_in_mut::<PoolDocs>();
        pools.0.retain(|pool| !pool.members.is_empty());
        self.match_pools(world, pools, |saved, pool| {
            saved.limit = pool.limiter.usage.limit;
            let refusal = pool.limiter.refusal_of(saved.members.len());
            refusal.map_or(Ok(()), |limit| Err(Error::PoolFull { limit, pool: Some(pool.name().into()) }))
        })?;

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
        let mut reader = ValueReader::new(self, &document, limits);
        reader.world = Some(world);
        reader.remap = Some(&mut remap);
        let (columns, sets) = (reader.tables()?, reader.states(|typed_kind| typed_kind.is_set)?);
        let moved = reader.moved;
        drop(upcoming);
        let mut incoming = Incoming::new((sets, moved), &document.states, &document.built_in, None);
        incoming.check(world, &limits)?;

        add_adopted_pools(world, document.built_in());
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

        let saved = document.tables.iter().flat_map(|table| table.entities.iter().copied());
        let map = EntityMap::new(saved.zip(new).collect());
        incoming.install(world, &|saved| map.get(saved).unwrap_or(saved));
        self.allow_both_kinds(world);
        Ok(map)
    }
}

impl Schema {
    /// Adds a copy of each of these entities to the world, and gives the handle of each one's copy.
    ///
    /// Where the entities refer to each other, their copies refer to the copies: in their values, in the
    /// hierarchy and by edges. What they refer to outside stays the same, so a copy keeps its parent, as the
    /// last child, and gets its own edges to outside targets. Nothing outside comes to refer to a copy.
    ///
    /// The rest is as in [`save_entities`](Self::save_entities) and [`merge`](Self::merge). Children are not
    /// chosen with their parent, values are copied through serde, and pooled entities join their pools. It
    /// allocates, and takes time for the chosen entities only.
    ///
    /// # Errors
    ///
    /// [`Error::PoolFull`] if a pool refuses a copy, and those of [`save_entities`](Self::save_entities).
    /// The world is then unchanged.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let schema = Schema::new().component::<[Entity; 2]>("joins");
    /// let mut world = World::new();
    /// let [street, house] = [(); 2].map(|()| world.spawn(()));
    /// let door = world.spawn(([house, street],));
    ///
    /// let copies = schema.duplicate(&mut world, [house, door])?;
    /// let [new_house, new_door] = [house, door].map(|original| copies.get(original).unwrap());
    /// assert_eq!(world.get(new_door), Some(&[new_house, street]));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn duplicate(
        &self,
        world: &mut World,
        entities: impl IntoIterator<Item = Entity>,
    ) -> Result<EntityMap, Error> {
        let entities = entities.into_iter().collect();
        let document = self.scene(world, Chosen { entities: &entities, keeps_outside: true })?;
        ValueReader::new(self, &document, self.limits.for_saving()).prove_own()?;
        let saved_entities = SavedEntities::number_all(&document)?;
        self.add_document(world, document, &saved_entities, Origin::ThisWorld)
    }
}
