//! Reading the text's own keys. Errors are raised while the deserializer is at the fault, so that it
//! can add the line.

use super::model::TEXT_FORMAT;
use super::outline::{Settings, read_shapes};
use super::parsed::{HANDLE, Parsed};
use super::read_lists::{read_handles, read_section};
use super::read_value::read_values;
use super::structure::{Each, Fields, read_list, read_struct};
use crate::error::Error;
use crate::save::{Place, Progress, refusal};
use crate::schema::Schema;
use crate::state::SavedKind;
use crate::support::name::Quoted;
use alloc::{string::String, vec::Vec};
use core::{fmt, num::NonZeroU32};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, Visitor};

impl Schema {
    /// Reads the form that [`to_text`](Self::to_text) writes, and gives a save to
    /// [load](Self::load) or [merge](Self::merge).
    ///
    /// An id can be a name, and an entity can be an instance of one of the text's `prefabs`. The order of keys does not
    /// matter, and one that is given twice is an error. So is a handle that no entity has,
    /// unless the text lists it as `dead`, and the lack of a version where a type or the game has several. Reading
    /// stops as soon as the save would pass one of the schema's [`Limits`](crate::Limits).
    ///
    /// # Errors
    ///
    /// The deserializer's own error type, with a message that gives the place and, for a misspelt
    /// name or field, the known ones.
    pub fn from_text<'de, D: Deserializer<'de>>(&self, deserializer: D) -> Result<Vec<u8>, D::Error> {
        self.from_text_with(&[], deserializer)
    }

    /// Does what [`from_text`](Self::from_text) does, for a text that can also have instances of these prefabs. Each is
    /// a name and a scene, such as another text has given.
    ///
    /// # Errors
    ///
    /// As `from_text`.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let schema = Schema::new().component::<u32>("health").component::<f32>("x");
    /// let json = serde_json::Deserializer::from_str;
    /// let goblin = schema.from_text(&mut json(r#"{"entities": [{"components": {"health": 9}}]}"#))?;
    ///
    /// let level = r#"{"entities": [{"prefab": "goblin", "components": {"x": 4.0}}, {"prefab": "goblin"}]}"#;
    /// let level = schema.from_text_with(&[("goblin", &goblin)], &mut json(level))?;
    /// let mut world = World::new();
    /// schema.merge(&mut world, &level)?;
    /// assert!(world.query::<&u32>().iter().eq(&[9, 9]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_text_with<'de, D: Deserializer<'de>>(
        &self,
        prefabs: &[(&str, &[u8])],
        deserializer: D,
    ) -> Result<Vec<u8>, D::Error> {
        self.read_text(&Progress::new(self.limits), prefabs, deserializer)
    }

    /// Does what [`from_text`](Self::from_text) does, for a tool that has only [adopted](Self::adopt) a game's types.
    ///
    /// Such a tool does not know their defaults. So a field that the text leaves out is left out of the save too, and
    /// the game's load then gives it its default, or fails if it has none. This also gives the name of each type and of
    /// each field that is left out, to tell the user.
    ///
    /// # Errors
    ///
    /// As `from_text`.
    pub fn from_text_omitting<'de, D: Deserializer<'de>>(
        &self,
        deserializer: D,
    ) -> Result<(Vec<u8>, Vec<(String, String)>), D::Error> {
        let mut progress = Progress::new(self.limits);
        progress.omitted = Some(Default::default());
        let save = self.read_text(&progress, &[], deserializer)?;
        Ok((save, progress.omitted.into_iter().flat_map(|it| it.into_inner()).collect()))
    }

    fn read_text<'de, D: Deserializer<'de>>(
        &self,
        progress: &Progress,
        prefabs: &[(&str, &[u8])],
        deserializer: D,
    ) -> Result<Vec<u8>, D::Error> {
        self.validate().map_err(de::Error::custom)?;
        let mut text = Parsed::new(self, progress);
        read_struct(progress, WorldFields(&mut text), deserializer)?;
        text.check_versions().and_then(|()| text.check_transients()).map_err(refusal)?;
        // A mistyped child would look like a second root of its prefab. Overrides show their names only once expanded.
        text.check_names().and_then(|()| text.expand_instances(prefabs)).map_err(refusal)?;
        text.check_names().and_then(|()| text.replace_names()).map_err(refusal)?;
        text.check_shapes().map_err(refusal)?;
        let mut bytes = text.assemble().map_err(refusal)?.to_bytes();
        bytes.shrink_to_fit();
        self.prove(&bytes, progress.text_len.get()).map_err(|error| match error {
            // These contradictions lie between entities, so they have no one line.
            Error::Corrupt { reason } => de::Error::custom(format_args!(
                "the text is mistyped or damaged: {}",
                progress.with_names_in(&reason)
            )),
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
        "lifecycle",
        "prefabs",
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
                .try_for_each(|resource| text.add_value(resource, false).map_err(refusal)),
            "prefabs" => value.deserialize_map(Prefabs(text)),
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
            _ => read_section(text, name, value),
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

/// Reads the map from names to prefabs.
struct Prefabs<'t, 'a>(&'t mut Parsed<'a>);

impl<'de> Visitor<'de> for Prefabs<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from names to prefabs")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (progress, text) = (self.0.progress, self.0);
        while let Some(name) = map.next_key::<String>()? {
            if name.is_empty() || text.prefabs.contains_key(&name) {
                let mistake = if name.is_empty() { "has no name" } else { "is given twice" };
                return Err(de::Error::custom(format_args!("the prefab `{}` {mistake}", Quoted(&name))));
            }
            progress
                .spend(name.len())
                .and_then(|()| progress.check_entities(text.prefabs.len() + 1))
                .map_err(refusal)?;
            text.open_prefab = Some(Default::default());
            let place = Place { scope: Some(name.as_str().into()), ..Place::default() };
            progress.go_to(&place, || map.next_value_seed(PrefabFields(text)))?;
            text.prefabs.extend(text.open_prefab.take().map(|prefab| (name, prefab)));
        }
        Ok(())
    }
}

struct PrefabFields<'t, 'a>(&'t mut Parsed<'a>);

impl<'de> DeserializeSeed<'de> for PrefabFields<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, prefab: D) -> Result<(), D::Error> {
        read_struct(self.0.progress, self, prefab)
    }
}

impl Fields for PrefabFields<'_, '_> {
    const EXPECTED: &'static str = "a prefab with `entities`";
    const FIELDS: &'static [&'static str] = &["entities", "relations"];
    const REQUIRED: &'static [&'static str] = &["entities"];

    fn field<'de, D: Deserializer<'de>>(&mut self, name: &'static str, value: D) -> Result<(), D::Error> {
        read_section(self.0, name, value)
    }

    fn finish<E: de::Error>(&mut self) -> Result<(), E> {
        Ok(())
    }
}
