//! Reading the entries of the lists of edges and of kept events.

use super::model::DroppedText;
use super::parsed::{Parsed, Value};
use super::progress::refusal;
use super::structure::Fields;
use super::value::read_values;
use crate::handle::Entity;
use crate::schema::SavedKind;
use alloc::{string::String, vec::Vec};
use core::mem::take;
use serde::de::{self, Deserialize, Deserializer};

pub(super) struct EdgeFields<'t, 'a> {
    text: &'t mut Parsed<'a>,
    edge: (Entity, Entity),
    values: Vec<Value<'a>>,
}

impl<'t, 'a> EdgeFields<'t, 'a> {
    pub(super) fn new(text: &'t mut Parsed<'a>) -> Self {
        Self { text, edge: (Entity::DANGLING, Entity::DANGLING), values: Vec::new() }
    }
}

impl Fields for EdgeFields<'_, '_> {
    const NAME: &'static str = "EdgeText";
    const EXPECTED: &'static str = "an edge with `source`, `target` and `relation`";
    const FIELDS: &'static [&'static str] = &["source", "target", "relation"];
    const REQUIRED: &'static [&'static str] = Self::FIELDS;
    const POSITIONAL: bool = true;

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        match name {
            "source" => self.edge.0 = Entity::deserialize(value)?,
            "target" => self.edge.1 = Entity::deserialize(value)?,
            _ => self.values = read_values(self.text.schema, self.text.progress, SavedKind::Relation, value)?,
        }
        Ok(())
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        self.values.drain(..).try_for_each(|value| self.text.add_edge(self.edge, value)).map_err(refusal)
    }
}

pub(super) struct KeptFields<'t, 'a> {
    text: &'t mut Parsed<'a>,
    age: u32,
    events: Vec<Value<'a>>,
}

impl<'t, 'a> KeptFields<'t, 'a> {
    pub(super) fn new(text: &'t mut Parsed<'a>) -> Self {
        Self { text, age: 0, events: Vec::new() }
    }
}

impl Fields for KeptFields<'_, '_> {
    const NAME: &'static str = "KeptText";
    const EXPECTED: &'static str = "a kept event with `age` and `event`";
    const FIELDS: &'static [&'static str] = &["age", "event"];
    const REQUIRED: &'static [&'static str] = Self::FIELDS;
    const POSITIONAL: bool = true;

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        match name {
            "age" => self.age = u32::deserialize(value)?,
            _ => self.events = read_values(self.text.schema, self.text.progress, SavedKind::Event, value)?,
        }
        Ok(())
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        self.events.drain(..).try_for_each(|event| self.text.add_kept_event(self.age, event)).map_err(refusal)
    }
}

pub(super) struct DroppedFields<'t, 'a>(&'t mut Parsed<'a>, DroppedText);

impl<'t, 'a> DroppedFields<'t, 'a> {
    pub(super) fn new(text: &'t mut Parsed<'a>) -> Self {
        Self(text, DroppedText::default())
    }
}

impl Fields for DroppedFields<'_, '_> {
    const NAME: &'static str = "DroppedText";
    const EXPECTED: &'static str = "dropped events with `event` and `count`";
    const FIELDS: &'static [&'static str] = &["event", "count"];
    const REQUIRED: &'static [&'static str] = Self::FIELDS;
    const POSITIONAL: bool = true;

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        match name {
            "event" => self.1.event = String::deserialize(value)?,
            _ => self.1.count = u64::deserialize(value)?,
        }
        Ok(())
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        self.0.add_dropped_events(take(&mut self.1)).map_err(refusal)
    }
}
