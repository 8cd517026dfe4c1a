//! Adding a save's entities to a live world.

use super::document::Document;
use super::load::Incoming;
use super::pools::add_adopted_pools;
use super::validation::SavedEntities;
use super::values::ValueReader;
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Declared, Schema};
use crate::state::{PoolDocs, SavedKind, TypedKind};
use crate::tables::SavedRows;
use crate::world::World;
use alloc::{collections::BTreeMap, collections::BTreeSet, string::String, vec::Vec};

/// The handles that a [merge](Schema::merge) gave to a save's entities, or that
/// [`duplicate`](Schema::duplicate) gave to its copies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EntityMap {
    pairs: Vec<(Entity, Entity)>,
    pub(super) unmerged_resources: Vec<String>,
}

impl EntityMap {
    pub(super) fn new(mut pairs: Vec<(Entity, Entity)>) -> Self {
        pairs.sort_unstable();
        Self { pairs, unmerged_resources: Vec::new() }
    }

    /// The new handle of an entity that was alive in the save.
    #[must_use]
    pub fn get(&self, saved: Entity) -> Option<Entity> {
        self.pairs.binary_search_by_key(&saved, |pair| pair.0).ok().map(|at| self.pairs[at].1)
    }

    /// Each saved handle with its new one, in the order of the saved handles.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        self.pairs.iter().copied()
    }

    /// How many entities were added.
    #[must_use]
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Whether none was added.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// The names of the resources that the merge of a whole world's save has left out, since the world has its own.
    pub fn unmerged_resources(&self) -> impl ExactSizeIterator<Item = &str> {
        self.unmerged_resources.iter().map(String::as_str)
    }
}

impl Schema {
    /// Adds a save's entities to the world under new handles, and changes every [`Entity`] inside
    /// their components to match. A handle that was dead stays dead, and distinct handles stay
    /// distinct.
    ///
    /// Hierarchy, lifetimes, sparse components, edges and disabled state come along, and events do not. A scene's
    /// resources replace the world's. Of a whole world's, those come along that the world lacks, and the result [names
    /// the others](EntityMap::unmerged_resources). Pooled entities join their pools as the youngest members, also
    /// beyond the limit of a pool whose [policy](crate::Overflow) is to grow or to evict. A merge evicts nothing.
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
        self.merge_document(world, document, &saved_entities)
    }

    pub(super) fn merge_document(
        &self,
        world: &mut World,
        document: Document<'_>,
        saved_entities: &SavedEntities,
    ) -> Result<EntityMap, Error> {
        let mut replacing = BTreeSet::new();
        for declared in document.types.iter().filter(|_| document.world.is_none()) {
            replacing.extend(self.old_types.current(&declared.name)?.map(String::from));
        }
        match self.game.upgrades_from(document.game_version)?[..] {
            [] => self.add_document(world, document, saved_entities, &replacing),
            _ => self.merge_upgraded(world, document, saved_entities, &replacing),
        }
    }

    /// Matches the pools that some new entities are to join, and fails if one refuses them.
    pub(super) fn admit_members(&self, world: &World, pools: &mut PoolDocs) -> Result<(), Error> {
        pools.0.retain(|pool| !pool.members.is_empty());
        self.match_pools(world, pools, |saved, pool| {
            saved.limit = pool.limiter.usage.limit;
            let refusal = pool.limiter.refusal_of(saved.members.len());
            refusal.map_or(Ok(()), |limit| Err(Error::PoolFull { limit, pool: Some(pool.name().into()) }))
        })
    }

    /// Takes the resources that are not to be merged out of a document, and gives their names. One that is `replacing`
    /// is always merged.
    fn leave_resources_out(
        &self,
        world: &World,
        document: &mut Document<'_>,
        replacing: &BTreeSet<String>,
    ) -> Result<Vec<String>, Error> {
        let mut left_out = Vec::new();
        for state in core::mem::take(&mut document.states) {
            let Declared { name, kind, .. } = &document.types[state.values.declared];
            let Some(name) = self.old_types.current(name)?.filter(|_| kind.role() == SavedKind::Resource)
            else {
                document.states.push(state);
                continue;
            };
            let entry = self.entry(name).filter(|entry| entry.kind.role() == SavedKind::Resource);
            let own = entry.and_then(|entry| world.states.by_key(entry.state.as_ref()?.key));
            if let Some(own) = own.filter(|own| own.is_in_scope() && replacing.contains(name)) {
                return Err(Error::ResourceInScope { type_name: own.type_name() });
            }
            // A `Pool` can only be filled where set-up has made it.
            let can_be_added = entry.is_some_and(|entry| !entry.is_pool_resource)
                && own.is_none_or(|own| own.is_empty() && !own.is_in_scope());
            match can_be_added || replacing.contains(name) {
                true => document.states.push(state),
                false => left_out.push(name.into()),
            }
        }
        Ok(left_out)
    }

    pub(super) fn add_document(
        &self,
        world: &mut World,
        mut document: Document<'_>,
        saved_entities: &SavedEntities,
        replacing: &BTreeSet<String>,
    ) -> Result<EntityMap, Error> {
        self.admit_members(world, document.built_in_mut())?;
        let unmerged_resources = self.leave_resources_out(world, &mut document, replacing)?;

        // The new handles are foreseen, so the world stays untouched while decoding can fail.
        let mut upcoming = world.storage.slots().upcoming();
        let new: Vec<Entity> = upcoming.by_ref().take(saved_entities.count).collect();
        let mut dead = BTreeMap::new();
        let mut remap = |saved: Entity| match saved_entities.number(saved) {
            Some(number) => new[number],
            None if saved == Entity::DANGLING => saved,
            None => *dead.entry(saved).or_insert_with(|| upcoming.next().expect("keys never run out")),
        };
        let mut reader = ValueReader::new(self, &document, self.limits);
        reader.world = Some(world);
        reader.remap = Some(&mut remap);
        let is_merged = |kind: &TypedKind| kind.is_set || kind.declared_as == SavedKind::Resource;
        let (columns, states) = (reader.tables()?, reader.states(is_merged)?);
        let moved = reader.moved;
        drop(upcoming);
        let mut incoming = Incoming::new((states, moved), &document.states, &document.built_in, None);
        incoming.check(world, &self.limits)?;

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
        let spent = Vec::from_iter(world.storage.slots().upcoming().take(dead.len()));
        world.storage.spend_handles(&spent);

        let saved = document.tables.iter().flat_map(|table| table.entities.iter().copied());
        let map = EntityMap::new(saved.zip(new.iter().copied()).collect());
        incoming.install(world, &|saved| map.get(saved).unwrap_or(saved));
        self.allow_both_kinds(world);
        world.report_merge(&new);
        Ok(EntityMap { unmerged_resources, ..map })
    }
}
