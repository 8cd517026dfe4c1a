//! A text that has been parsed, with its values as bytes.

use super::model::{ChangesText, PoolText, SlotsText};
use crate::handle::Entity;
use crate::schema::Matched;
use alloc::{string::String, vec::Vec};

/// A value of a known type and version, as its bytes.
pub(super) type Value<'a> = (Matched<'a>, Vec<u8>);

#[derive(Default)]
pub(super) struct ParsedEntity<'a> {
    pub(super) id: Option<Entity>,
    pub(super) components: Vec<Value<'a>>,
    pub(super) disabled: bool,
    pub(super) children: Vec<Entity>,
    pub(super) lifetime: Option<u32>,
}

#[derive(Default)]
pub(super) struct Parsed<'a> {
    pub(super) ticks: u64,
    pub(super) resources: Vec<Value<'a>>,
    pub(super) entities: Vec<ParsedEntity<'a>>,
    pub(super) events: Vec<Vec<Value<'a>>>,
    pub(super) pending_events: Vec<Vec<Value<'a>>>,
    pub(super) pools: Vec<PoolText>,
    pub(super) changes: Vec<ChangesText>,
    pub(super) last_tick: Vec<ParsedEntity<'a>>,
    pub(super) tables: Vec<Vec<String>>,
    pub(super) slots: Option<SlotsText>,
}

impl<'a> Parsed<'a> {
    /// A key whose content a merge would ignore.
    pub(super) fn beyond_a_scene(&self) -> Option<&'static str> {
        let sizes = [
            ("resources", self.resources.len()),
            ("events", self.events.len()),
            ("pending_events", self.pending_events.len()),
            ("changes", self.changes.len()),
            ("last_tick", self.last_tick.len()),
            ("ticks", usize::from(self.ticks > 0)),
        ];
        sizes.into_iter().find(|(_, size)| *size > 0).map(|(field, _)| field)
    }

    /// Every value of a user's type.
    pub(super) fn values(&self) -> impl Iterator<Item = &Value<'a>> {
        let entities = self.entities.iter().chain(&self.last_tick).map(|entity| &entity.components);
        entities.chain(&self.events).chain(&self.pending_events).chain([&self.resources]).flatten()
    }
}
