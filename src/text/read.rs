//! Reading the text's own keys. Errors are raised while the deserializer is at the fault, so that it
//! can add the line.

use super::model::{ChangesText, DroppedText, PoolText, TEXT_FORMAT};
use super::outline::{Settings, read_shapes};
use super::parsed::{HANDLE, Parsed, ParsedEntity, SECTION, Value};
use super::read_value::read_values;
use super::structure::{Each, Fields, Items, read_list, read_struct};
use crate::error::Error;
use crate::handle::Entity;
use crate::save::{Location, Progress, refusal};
use crate::schema::Schema;
use crate::state::PoolDoc;
use crate::state::SavedKind;
use crate::value::within;
use alloc::{collections::BTreeSet, string::String, vec::Vec};
use core::{mem::take, num::NonZeroU32};
use serde::de;
use serde::de::{Deserialize, Deserializer};

impl Schema {
    /// Reads the form that [`to_text`](Self::to_text) writes, and gives a save to
    /// [load](Self::load) or [merge](Self::merge).
    ///
    /// The order of keys does not matter, and one that is given twice is an error. So is a handle that no entity has,
    /// unless the text lists it as `dead`, and the lack of a version where a type or the game has several. Reading
    /// stops as soon as the save would pass one of the schema's [`Limits`](crate::Limits).
    ///
    /// # Errors
    ///
    /// The deserializer's own error type, with a message that gives the place and, for a misspelt
    /// name or field, the known ones.
    pub fn from_text<'de, D: Deserializer<'de>>(&self, deserializer: D) -> Result<Vec<u8>, D::Error> {
        self.validate().map_err(de::Error::custom)?;
        let progress = Progress::new(self.limits);
        let mut text = Parsed::new(self, &progress);
        read_struct(&progress, WorldFields(&mut text), deserializer)?;
        text.check_versions().and_then(|()| text.check_shapes()).map_err(refusal)?;
        let mut bytes = text.assemble().map_err(refusal)?.to_bytes();
        bytes.shrink_to_fit();
        self.prove(&bytes, progress.text_len.get()).map_err(|error| match error {
            // These contradictions lie between entities, so they have no one line.
            Error::Corrupt { reason } => {
                de::Error::custom(format_args!("the text is mistyped or damaged: {reason}"))
            }
            error => refusal::<D::Error>(error),
        })?;
        Ok(bytes)
    }
}

struct WorldFields<'t, 'a>(&'t mut Parsed<'a>);

impl Fields for WorldFields<'_, '_> {
    const EXPECTED: &'static str = "a world with `entities`";
    const FIELDS: &'static [&'static str] = &[
        "format",
        "ticks",
        "resources",
        "entities",
        "events",
        "pending_events",
        "pools",
        "changes",
        "last_tick",
        "tables",
        "slots",
        "sparse",
        "relations",
        "dropped_events",
        "kept_events",
        "version_1",
        "dead",
        "game_version",
        "shapes",
        "set_up",
    ];
    const REQUIRED: &'static [&'static str] = &["entities"];

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        let (progress, text) = (self.0.progress, &mut *self.0);
        match name {
            "format" => match u32::deserialize(value)? {
                format @ 1..=TEXT_FORMAT => {
                    text.format = Some(format);
                    Ok(())
                }
                0 => Err(de::Error::custom(format_args!("there is no format 0; write {TEXT_FORMAT}"))),
                version => Err(refusal(Error::NewerFormat { version })),
            },
            "ticks" => {
                text.ticks = u64::deserialize(value)?;
                text.beyond_a_scene = text.beyond_a_scene.or((text.ticks > 0).then_some(name));
                Ok(())
            }
            "resources" => read_values(text.schema, progress, SavedKind::Resource, value)?
                .into_iter()
                .try_for_each(|resource| {
                    text.beyond_a_scene.get_or_insert(name);
                    text.add_value(resource, false).map_err(refusal)
                }),
            "version_1" => read_list(progress, Each::new(|_, name| text.add_version_1(name)), value),
            "game_version" => {
                NonZeroU32::deserialize(value).map(|version| text.game_version = Some(version.get()))
            }
            "shapes" => read_shapes(progress, value, |name, shape| text.add_shape(name, shape)),
            "set_up" => {
                text.beyond_a_scene.get_or_insert(name);
                read_list(progress, Settings(progress, text.set_up.insert(Vec::new())), value)
            }
            "dead" => read_handles(text, HANDLE, None, value).map(|dead| text.dead = dead),
            "slots" => read_struct(progress, SlotsFields(text), value),
            _ => read_list(progress, Section { text, name, members: 0 }, value),
        }
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        match self.0.beyond_a_scene.filter(|_| !self.0.is_world) {
            None => Ok(()),
            Some(field) => Err(E::custom(format_args!(
                "a text with no `slots` is a scene, which cannot have `{field}`; add an empty `slots` to make it a world"
            ))),
        }
    }
}

/// One of the lists of the top level.
struct Section<'t, 'a> {
    text: &'t mut Parsed<'a>,
    name: &'static str,
    /// The members of the pools so far.
    members: usize,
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
fn read_handles<'de, D: Deserializer<'de>>(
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
    read_list(progress, Each::new(add), list)?;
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
    const FIELDS: &'static [&'static str] = &["id", "components", "disabled", "children", "lifetime"];

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        let Self { text, entity, list } = self;
        let (progress, is_live) = (text.progress, *list == "entities");
        progress.place.update(|place| Location { entity: entity.id, ..place });
        match name {
            "id" => {
                let id = *entity.id.insert(Entity::deserialize(value)?);
                if is_live && !text.taken.insert(id.0.index()) {
                    return Err(de::Error::custom(format_args!(
                        "the slot of {id} is listed twice; give each entity its own number before the `v`, or no `id`"
                    )));
                }
            }
            "components" => {
                // The name of the component says more than the name of this field.
                progress.place.update(|place| Location { field: None, ..place });
                let role = if *list == "sparse" { SavedKind::Sparse } else { SavedKind::Component };
                entity.components = read_values(text.schema, progress, role, value)?;
            }
            _ if *list == "sparse" => return Err(de::Error::unknown_field(name, &Self::FIELDS[..2])),
            "disabled" => entity.disabled = bool::deserialize(value)?,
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

struct SlotsFields<'t, 'a>(&'t mut Parsed<'a>);

impl Fields for SlotsFields<'_, '_> {
    const EXPECTED: &'static str = "slots with an optional `count` and `free`";
    const FIELDS: &'static [&'static str] = &["count", "free"];
    const POSITIONAL: bool = true;

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        let (progress, text) = (self.0.progress, &mut *self.0);
        if name == "count" {
            let count = *text.slot_count.insert(u32::deserialize(value)?);
            return progress.check_entities(count as usize).map_err(refusal);
        }
        read_list(progress, Each::new(|_, key| text.spend_slot().map(|()| text.free.push(key))), value)
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        self.0.is_world = true;
        Ok(())
    }
}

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
