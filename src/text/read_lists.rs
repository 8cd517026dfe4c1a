//! Reading the items of a text's lists: entities, edges, events, pools and changes.

use super::entity::{ParsedEntity, Value};
use super::fields::Overrides;
use super::model::{ChangesText, DroppedText, PoolText};
use super::parsed::{HANDLE, Parsed, SECTION};
use super::read_value::{Named, read_values};
use super::structure::{Each, Fields, Items, read_list, read_struct};
use crate::handle::Entity;
use crate::save::{Location, refusal};
use crate::state::{Ends, PoolDoc, SavedKind};
use crate::value::within;
use alloc::{collections::BTreeSet, string::String, vec::Vec};
use core::mem::take;
use serde::de::{self, Deserialize, Deserializer};

/// One of the lists of the top level.
struct Section<'t, 'a> {
    text: &'t mut Parsed<'a>,
    name: &'static str,
    /// The members of the pools so far.
    members: usize,
}

/// Reads the list that has this key.
pub(super) fn read_section<'de, D: Deserializer<'de>>(
    text: &mut Parsed<'_>,
    name: &'static str,
    list: D,
) -> Result<(), D::Error> {
    read_list(text.progress, Section { text, name, members: 0 }, list)
}

impl Items for Section<'_, '_> {
    fn item<'de, D: Deserializer<'de>>(&mut self, index: usize, item: D) -> Result<(), D::Error> {
        let (progress, text, name) = (self.text.progress, &mut *self.text, self.name);
        if !matches!(name, "entities" | "pools" | "tables" | "sparse" | "relations") {
            text.beyond_a_scene.get_or_insert(name);
        }
        match name {
            "entities" | "last_tick" | "sparse" => read_struct(
                progress,
                EntityFields { text, entity: ParsedEntity::default(), list: name },
                item,
            ),
            "relations" => read_struct(progress, EdgeFields::new(text), item),
            "kept_events" => read_struct(progress, KeptFields::new(text), item),
            "lifecycle" => {
                let ends = (Entity::DANGLING, None);
                read_struct(progress, LifecycleFields { text, age: 0, ends, events: Vec::new() }, item)
            }
            "dropped_events" => read_struct(progress, DroppedFields::new(text), item),
            "pools" => read_struct(
                progress,
                PoolFields { text, pool: PoolText::default(), members: &mut self.members },
                item,
            ),
            "changes" => read_struct(progress, ChangesFields(text, ChangesText::default()), item),
            "tables" => {
                within(index as u64 + 1, progress.limits.tables, "tables").map_err(refusal)?;
                let mut types = BTreeSet::new();
                let add = |_, name: String| text.component(&name).map(|position| types.extend(position));
                read_list(progress, Each::new(add), item)?;
                let mix = text.mix(types.into_iter().collect()).map_err(refusal)?;
                text.listed.push(mix);
                Ok(())
            }
            _ => {
                let mut events = read_values(text.schema, progress, SavedKind::Event, item)?.into_iter();
                events.try_for_each(|event| text.add_value(event, name == "pending_events")).map_err(refusal)
            }
        }
    }
}

/// Reads handles that take `size` bytes each in a save. If the list holds an entity only once, then
/// `before` is the number of entities that it cannot hold because earlier lists do.
pub(super) fn read_handles<'de, D: Deserializer<'de>>(
    text: &mut Parsed<'_>,
    size: usize,
    before: Option<usize>,
    list: D,
) -> Result<Vec<Entity>, D::Error> {
    let (progress, mut handles) = (text.progress, Vec::new());
    let add = |index: usize, entity| {
        before.map_or(Ok(()), |before| progress.check_entities(before + index + 1))?;
        progress.spend(size)?;
        text.mention(entity);
        handles.push(entity);
        Ok(())
    };
    progress.with_names(|| read_list(progress, Each::new(add), list))?;
    Ok(handles)
}

struct EntityFields<'t, 'a> {
    text: &'t mut Parsed<'a>,
    entity: ParsedEntity<'a>,
    /// The key of the list that it is in.
    list: &'static str,
}

impl Fields for EntityFields<'_, '_> {
    const EXPECTED: &'static str = "an entity with `components`";
    const FIELDS: &'static [&'static str] =
        &["id", "components", "disabled", "children", "lifetime", "prefab", "fields"];

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        let Self { text, entity, list } = self;
        let (progress, is_live) = (text.progress, *list == "entities");
        progress.place.update(|place| Location { entity: entity.id, ..place });
        match name {
            "id" => {
                let id = *entity.id.insert(progress.with_names(|| Entity::deserialize(value))?);
                if is_live {
                    text.add_id(id).map_err(refusal)?;
                }
            }
            "components" => {
                // The name of the component says more than the name of this field.
                progress.place.update(|place| Location { field: None, ..place });
                let role = if *list == "sparse" { SavedKind::Sparse } else { SavedKind::Component };
                entity.components = read_values(text.schema, progress, role, value)?;
            }
            _ if *list == "sparse" => return Err(de::Error::unknown_field(name, &Self::FIELDS[..2])),
            "prefab" | "fields" if !is_live => {
                return Err(de::Error::unknown_field(name, &Self::FIELDS[..5]));
            }
            "prefab" | "fields" => {
                let instance = entity.instance.get_or_insert_default();
                instance.place = progress.here();
                instance.place.location.field = None;
                if name == "prefab" {
                    instance.prefab = Some(String::deserialize(value)?);
                } else {
                    let types = Named { schema: text.schema, progress, role: SavedKind::Component };
                    instance.overrides = value.deserialize_map(Overrides(types))?;
                }
            }
            "disabled" => entity.disabled = Some(bool::deserialize(value)?),
            "children" if is_live => {
                let before = text.rows.iter().map(|rows| rows.links.len()).sum();
                entity.children = read_handles(text, 2 * HANDLE, Some(before), value)?;
            }
            "children" => read_list(progress, Each::new(|_, _: Entity| Ok(())), value)?,
            _ => entity.lifetime = Some(u32::deserialize(value)?),
        }
        Ok(())
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        let entity = take(&mut self.entity);
        self.text.progress.place.update(|place| Location { entity: entity.id, ..place });
        if self.list == "entities" {
            self.text.add_entity(entity)
        } else {
            self.text.add_values_of(entity, self.list)
        }
        .map_err(refusal)
    }
}

struct PoolFields<'t, 'a> {
    text: &'t mut Parsed<'a>,
    pool: PoolText,
    members: &'t mut usize,
}

impl Fields for PoolFields<'_, '_> {
    const EXPECTED: &'static str = "a pool with `name`, `limit` and `members`";
    const FIELDS: &'static [&'static str] = &["name", "limit", "members"];
    const REQUIRED: &'static [&'static str] = &["name", "limit"];
    const POSITIONAL: bool = true;

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        match name {
            "name" => self.pool.name = String::deserialize(value)?,
            "limit" => self.pool.limit = u32::deserialize(value)?,
            _ => self.pool.members = read_handles(self.text, HANDLE, Some(*self.members), value)?,
        }
        Ok(())
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        let PoolText { name, limit, members } = take(&mut self.pool);
        self.text.progress.spend(SECTION + name.len() + 2 * size_of::<u64>()).map_err(refusal)?;
        *self.members += members.len();
        self.text.pools.push(PoolDoc { name, limit: limit as usize, members });
        Ok(())
    }
}

struct ChangesFields<'t, 'a>(&'t mut Parsed<'a>, ChangesText);

impl Fields for ChangesFields<'_, '_> {
    const EXPECTED: &'static str = "changes with `component`, `added`, `changed` and `removed`";
    const FIELDS: &'static [&'static str] = &["component", "added", "changed", "removed"];
    const REQUIRED: &'static [&'static str] = &["component"];
    const POSITIONAL: bool = true;

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        let Self(text, changes) = self;
        match name {
            "component" => changes.component = String::deserialize(value)?,
            "added" => changes.added = read_handles(text, HANDLE, Some(0), value)?,
            "changed" => changes.changed = read_handles(text, HANDLE, Some(0), value)?,
            _ => changes.removed = read_handles(text, HANDLE, None, value)?,
        }
        Ok(())
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        self.0.add_changes(take(&mut self.1)).map_err(refusal)
    }
}

struct EdgeFields<'t, 'a> {
    text: &'t mut Parsed<'a>,
    edge: (Entity, Entity),
    values: Vec<Value<'a>>,
}

impl<'t, 'a> EdgeFields<'t, 'a> {
    fn new(text: &'t mut Parsed<'a>) -> Self {
        Self { text, edge: (Entity::DANGLING, Entity::DANGLING), values: Vec::new() }
    }
}

impl Fields for EdgeFields<'_, '_> {
    const EXPECTED: &'static str = "an edge with `source`, `target` and `relation`";
    const FIELDS: &'static [&'static str] = &["source", "target", "relation"];
    const REQUIRED: &'static [&'static str] = Self::FIELDS;
    const POSITIONAL: bool = true;

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        match name {
            "source" => self.edge.0 = self.text.progress.with_names(|| Entity::deserialize(value))?,
            "target" => self.edge.1 = self.text.progress.with_names(|| Entity::deserialize(value))?,
            _ => self.values = read_values(self.text.schema, self.text.progress, SavedKind::Relation, value)?,
        }
        Ok(())
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        self.values.drain(..).try_for_each(|value| self.text.add_edge(self.edge, value)).map_err(refusal)
    }
}

struct KeptFields<'t, 'a> {
    text: &'t mut Parsed<'a>,
    age: u32,
    events: Vec<Value<'a>>,
}

impl<'t, 'a> KeptFields<'t, 'a> {
    fn new(text: &'t mut Parsed<'a>) -> Self {
        Self { text, age: 0, events: Vec::new() }
    }
}

impl Fields for KeptFields<'_, '_> {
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

struct LifecycleFields<'t, 'a> {
    text: &'t mut Parsed<'a>,
    age: u32,
    ends: Ends,
    events: Vec<Value<'a>>,
}

impl Fields for LifecycleFields<'_, '_> {
    const EXPECTED: &'static str =
        "a lifecycle event with `age`, `entity`, an optional `target`, and `event`";
    const FIELDS: &'static [&'static str] = &["age", "entity", "target", "event"];
    const REQUIRED: &'static [&'static str] = &["age", "entity", "event"];

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        match name {
            "age" => self.age = u32::deserialize(value)?,
            "entity" => self.ends.0 = self.text.progress.with_names(|| Entity::deserialize(value))?,
            "target" => self.ends.1 = Some(self.text.progress.with_names(|| Entity::deserialize(value))?),
            _ => {
                self.events =
                    read_values(self.text.schema, self.text.progress, SavedKind::LifecycleEvent, value)?
            }
        }
        Ok(())
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        let Self { text, age, ends, events } = self;
        events.drain(..).try_for_each(|event| text.add_lifecycle_event(*age, *ends, event)).map_err(refusal)
    }
}

struct DroppedFields<'t, 'a>(&'t mut Parsed<'a>, DroppedText);

impl<'t, 'a> DroppedFields<'t, 'a> {
    fn new(text: &'t mut Parsed<'a>) -> Self {
        Self(text, DroppedText::default())
    }
}

impl Fields for DroppedFields<'_, '_> {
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
