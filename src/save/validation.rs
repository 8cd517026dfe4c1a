//! Checking what a save claims about its entities.

use super::document::Document;
use crate::error::Error;
use crate::handle::{Entity, MAX_SLOTS};
use crate::state::LiveEntities;
use crate::tables::EntityTable;
use alloc::{collections::BTreeSet, vec::Vec};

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
    /// Checks slots and tables, and what each state says about the entities.
    pub(crate) fn validate(document: &Document<'_>) -> Result<Self, Error> {
        let saved = Self::number_all(document)?;
        let entities = LiveEntities { count: saved.count, number: &|entity| saved.number(entity) };
        document.built_in.iter().try_for_each(|section| section.check(entities, ""))?;
        for state in &document.states {
            state.section.check(entities, &document.types[state.values.declared].name)?;
        }
        Ok(saved)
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
