//! Checking what a save claims about its entities.

use super::edges::oldest_first;
use super::model::Document;
use crate::error::Error;
use crate::handle::{Entity, MAX_SLOTS};
use crate::schema::GlobalHeader;
use crate::storage::EntityTable;
use crate::world::AttachedDoc;
use alloc::{collections::BTreeSet, format, vec, vec::Vec};

/// A save's live entities, numbered in the order of its tables and rows.
pub(crate) struct SavedEntities {
    pub(crate) count: usize,
    index: Index,
}

enum Index {
    /// For a whole world: its slots, with the save's tables as places, and each table's first number.
    Slots(EntityTable, Vec<usize>),
    /// For chosen entities, whose indexes can be anything.
    Sorted(Vec<(Entity, usize)>),
}

impl SavedEntities {
    /// Checks slots, tables, pools, hierarchy, lifetimes and sets.
    pub(crate) fn validate(document: &Document<'_>) -> Result<Self, Error> {
        let saved_entities = Self::number_all(document)?;
        saved_entities.check(&document.attached)?;
        for (header, values) in &document.globals {
            saved_entities.check_set(header, &document.types[values.declared].name)?;
        }
        Ok(saved_entities)
    }

    /// Checks only slots and tables.
    pub(crate) fn number_all(document: &Document<'_>) -> Result<Self, Error> {
        let mut mixes = BTreeSet::new();
        for table in &document.tables {
            if !mixes.insert(table.columns.iter().map(|column| column.declared).collect::<Vec<_>>()) {
                return Err(Error::corrupt("two tables have the same components"));
            }
        }
        let count = document.tables.iter().map(|table| table.entities.len()).sum();
        let index = match &document.world {
            Some(world) => {
                let tables = document.tables.iter().map(|table| (&table.entities[..], table.enabled));
                let slots =
                    EntityTable::from_saved(tables, &world.free, &world.retired).map_err(Error::corrupt)?;
                let lens = document.tables.iter().map(|table| table.entities.len());
                Index::Slots(
                    slots,
                    lens.scan(0, |next, len| Some(core::mem::replace(next, *next + len))).collect(),
                )
            }
            None => Index::Sorted(sorted(document)?),
        };
        Ok(Self { count, index })
    }

    pub(crate) fn number(&self, entity: Entity) -> Option<usize> {
        match &self.index {
            Index::Slots(slots, firsts) => {
                slots.get(entity).map(|place| firsts[place.table().index()] + place.row())
            }
            Index::Sorted(sorted) => {
                sorted.binary_search_by_key(&entity, |it| it.0).ok().map(|at| sorted[at].1)
            }
        }
    }

    pub(crate) fn into_slots(self) -> Option<EntityTable> {
        match self.index {
            Index::Slots(slots, _) => Some(slots),
            Index::Sorted(_) => None,
        }
    }

    fn live(&self, entity: Entity, role: &str) -> Result<usize, Error> {
        self.number(entity)
            .ok_or_else(|| Error::corrupt(format_args!("{entity} is listed as {role}, but is not alive")))
    }

    fn each_once(&self, entities: impl Iterator<Item = Entity>, role: &str) -> Result<(), Error> {
        let mut seen = Vec::new();
        for entity in entities {
            seen.resize(self.count, false);
            if core::mem::replace(&mut seen[self.live(entity, role)?], true) {
                return Err(Error::corrupt(format_args!("{entity} is listed twice as {role}")));
            }
        }
        Ok(())
    }

    fn check(&self, AttachedDoc { pools, links, lifetimes }: &AttachedDoc) -> Result<(), Error> {
        self.each_once(pools.iter().flat_map(|pool| pool.members.iter().copied()), "a member of a pool")?;
        self.each_once(lifetimes.iter().map(|it| it.0), "having a lifetime")?;
        self.each_once(links.iter().map(|it| it.1), "a child")?;
        if let Some((entity, _)) = lifetimes.iter().find(|it| it.1 == 0) {
            return Err(Error::corrupt(format_args!("{entity} has a lifetime of 0")));
        }
        if links.is_empty() { Ok(()) } else { self.check_for_loops(links) }
    }

    /// Its time follows the set, since a small file can hold many sets beside many entities.
    fn check_set(&self, header: &GlobalHeader, name: &str) -> Result<(), Error> {
        match header {
            GlobalHeader::Sparse(entities) => {
                let (role, mut sorted) = (format!("having the sparse `{name}`"), entities.clone());
                entities.iter().try_for_each(|&entity| self.live(entity, &role).map(|_| ()))?;
                sorted.sort_unstable();
                let twice = sorted.windows(2).find(|pair| pair[0] == pair[1]);
                twice.map_or(Ok(()), |pair| {
                    Err(Error::corrupt(format_args!("{} is listed twice as {role}", pair[0])))
                })
            }
            GlobalHeader::Relation(lists) => {
                let role = format!("an end of a `{name}` edge");
                let mut ends = lists.edges.iter().flat_map(|&(source, target)| [source, target]);
                ends.try_for_each(|end| self.live(end, &role).map(|_| ()))?;
                let impossible =
                    || Error::corrupt(format_args!("the ages of the `{name}` edges contradict each other"));
                oldest_first(lists).map(|_| ()).ok_or_else(impossible)
            }
            GlobalHeader::Resource | GlobalHeader::Events { .. } | GlobalHeader::Changes(_) => Ok(()),
        }
    }

    /// Walks up from each child, marking the way. Meeting the same walk's mark is a loop; meeting
    /// an earlier one ends the walk, so each entity is passed once.
    fn check_for_loops(&self, links: &[(Entity, Entity)]) -> Result<(), Error> {
        let mut parents = vec![None; self.count];
        for &(parent, child) in links {
            parents[self.live(child, "a child")?] = Some(self.live(parent, "a parent")?);
        }
        let mut marks = vec![None; self.count];
        for (walk, &(_, child)) in links.iter().enumerate() {
            let mut next = self.number(child);
            while let Some(at) = next {
                match marks[at].replace(walk) {
                    None => next = parents[at],
                    Some(mark) if mark != walk => break,
                    Some(_) => {
                        return Err(Error::corrupt(format_args!("the parents of {child} go in a loop")));
                    }
                }
            }
        }
        Ok(())
    }
}

fn sorted(document: &Document<'_>) -> Result<Vec<(Entity, usize)>, Error> {
    let entities = document.tables.iter().flat_map(|table| table.entities.iter().copied());
    let mut sorted: Vec<(Entity, usize)> = entities.zip(0..).collect();
    sorted.sort_unstable();
    if let Some(pair) = sorted.windows(2).find(|pair| pair[0].0.0.index() == pair[1].0.0.index()) {
        return Err(Error::corrupt(format_args!("the slot of {} is listed twice", pair[1].0)));
    }
    match sorted.last() {
        Some((last, _)) if last.0.index() as usize > MAX_SLOTS => {
            Err(Error::corrupt(format_args!("{last} is beyond the last possible slot")))
        }
        _ => Ok(sorted),
    }
}
