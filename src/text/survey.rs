//! Finding out, with no schema, which types a text has. It has no manifest, so its names are gathered from wherever
//! they stand.

use super::outline::{Settings, read_shapes};
use super::structure::read_list;
use crate::error::Error;
use crate::save::{Document, FORMAT, Fact, Progress, Spelling, refusal};
use crate::schema::{Declared, MAX_RUN_TIME_TYPES, Schema, too_many};
use crate::state::{PoolDoc, PoolDocs, SavedKind};
use crate::support::name::Quoted;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{boxed::Box, string::String, string::ToString, vec, vec::Vec};
use core::{fmt, num::NonZeroU32};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// What a text shows of one type.
pub(super) struct Found {
    role: SavedKind,
    version: u32,
    /// Whether a value is spelt in a way that means nothing without its shape.
    pub(super) needs_shape: bool,
}

pub(super) struct Survey {
    progress: Progress,
    /// No more names than this are kept.
    most_names: usize,
    types: BTreeMap<String, Found>,
    pools: BTreeSet<String>,
    pub(super) shapes: BTreeMap<String, String>,
    set_up: Option<Vec<Fact>>,
    game_version: u32,
}

impl Survey {
    pub(super) fn of<'de, D: Deserializer<'de>>(schema: &Schema, text: D) -> Result<Self, D::Error> {
        let (types, pools, shapes) = Default::default();
        let (progress, most_names) =
            (Progress::new(schema.limits), schema.entries.len() + 2 * MAX_RUN_TIME_TYPES);
        let mut survey = Self { progress, most_names, types, pools, shapes, set_up: None, game_version: 1 };
        Part(&mut survey, Holds::Text).deserialize(text).map(|()| survey)
    }

    /// A save with no entities, which lists the types that the schema lacks. `shape` gives the shape of each.
    pub(super) fn document<'a>(
        &self,
        schema: &Schema,
        shape: impl Fn(&str, &Found) -> Option<&'a str>,
    ) -> Result<Document<'static>, Error> {
        let pools =
            self.pools.iter().map(|name| PoolDoc { name: name.clone(), limit: 0, members: Vec::new() });
        let mut document = Document {
            format: FORMAT,
            game_version: self.game_version,
            set_up: self.set_up.clone(),
            built_in: vec![Box::new(PoolDocs(pools.collect()))],
            ..Document::default()
        };
        for (name, found @ &Found { role, version, .. }) in &self.types {
            if schema.old_types.current(name)?.is_none_or(|name| schema.entry(name).is_some()) {
                continue;
            }
            let reason = "the text gives none under its key `shapes`; add it there, or `define` the type";
            let shape = shape(name, found).ok_or_else(|| Error::InvalidShape {
                name: Quoted(name).to_string(),
                reason: reason.into(),
            })?;
            let kind = match role {
                SavedKind::Component if shape.is_empty() => SavedKind::TransientComponent,
                SavedKind::Resource if shape.is_empty() => SavedKind::TransientResource,
                _ => role,
            };
            document.types.push(Declared { name: name.clone(), kind, version, shape: shape.into() });
        }
        Ok(document)
    }

    /// Notes the key of a value, or a bare name. Without a role it is that of an entity pool.
    fn note(&mut self, key: &str, role: Option<SavedKind>) -> Result<(), Error> {
        if let Some(role) = role {
            let (key, spelling) = Spelling::split(key);
            let versioned =
                key.rsplit_once('@').and_then(|(name, version)| Some((name, version.parse().ok()?)));
            let (name, version) = versioned.unwrap_or((key, 1));
            // `dropped_events` names both kinds of events.
            let is_lifecycle = ["@added", "@removed"].iter().any(|suffix| name.ends_with(suffix));
            let role = if is_lifecycle { SavedKind::LifecycleEvent } else { role };
            let found = self.types.entry(name.into()).or_insert(Found { role, version, needs_shape: false });
            found.version = found.version.max(version);
            found.needs_shape |= spelling == Spelling::Hex || spelling.has_pairs();
        } else {
            self.pools.insert(key.into());
        }
        if self.types.len() + self.pools.len() > self.most_names {
            Err(too_many("run-time types"))
        } else {
            Ok(())
        }
    }
}

/// What there is to find in a part of a text.
#[derive(Clone, Copy)]
enum Holds {
    Text,
    Prefabs,
    Prefab,
    GameVersion,
    Shapes,
    SetUp,
    /// Maps of values, this many levels down.
    Values(SavedKind, u8),
    /// Names, this many levels down.
    Names(Option<SavedKind>, u8),
    Nothing,
}

impl Holds {
    fn under_key(key: &str) -> Self {
        match key {
            "game_version" => Self::GameVersion,
            "prefabs" => Self::Prefabs,
            "shapes" => Self::Shapes,
            "set_up" => Self::SetUp,
            "resources" => Self::Values(SavedKind::Resource, 0),
            "entities" | "last_tick" => Self::Values(SavedKind::Component, 2),
            "sparse" => Self::Values(SavedKind::Sparse, 2),
            "relations" => Self::Values(SavedKind::Relation, 2),
            "events" | "pending_events" => Self::Values(SavedKind::Event, 1),
            "kept_events" => Self::Values(SavedKind::Event, 2),
            "lifecycle" => Self::Values(SavedKind::LifecycleEvent, 2),
            "tables" | "changes" => Self::Names(Some(SavedKind::Component), 2),
            "dropped_events" => Self::Names(Some(SavedKind::Event), 2),
            "pools" => Self::Names(None, 2),
            _ => Self::Nothing,
        }
    }

    fn inside(self) -> Self {
        match self {
            Self::Prefabs => Self::Prefab,
            Self::Values(role, levels @ 1..) => Self::Values(role, levels - 1),
            Self::Names(role, levels @ 1..) => Self::Names(role, levels - 1),
            _ => Self::Nothing,
        }
    }
}

/// Goes through one part. What does not belong there is left for `from_text` to refuse.
struct Part<'a>(&'a mut Survey, Holds);

impl<'de> DeserializeSeed<'de> for Part<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, part: D) -> Result<(), D::Error> {
        let Survey { progress, shapes, set_up, game_version, .. } = self.0;
        match self.1 {
            Holds::GameVersion => NonZeroU32::deserialize(part).map(|version| *game_version = version.get()),
            Holds::Shapes => read_shapes(progress, part, |name, shape| {
                shapes.insert(name, shape);
                Ok(())
            }),
            Holds::SetUp => read_list(progress, Settings(progress, set_up.insert(Vec::new())), part),
            Holds::Nothing => IgnoredAny::deserialize(part).map(drop),
            _ => part.deserialize_any(self),
        }
    }
}

macro_rules! passed_over {
    ($($method:ident($($type:ty)?))*) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Part<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a part of a world's text")
    }

    passed_over!(visit_unit() visit_bool(bool) visit_u64(u64) visit_i64(i64) visit_f64(f64));

    fn visit_str<E: serde::de::Error>(self, name: &str) -> Result<(), E> {
        if let Holds::Names(role, 0) = self.1 { self.0.note(name, role).map_err(refusal) } else { Ok(()) }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(Part(self.0, self.1.inside()))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if let Holds::Values(role, 0) = self.1 {
                self.0.note(&key, Some(role)).map_err(refusal)?;
            }
            let inside = match self.1 {
                Holds::Text => Holds::under_key(&key),
                Holds::Prefab if key == "entities" || key == "relations" => Holds::under_key(&key),
                holds => holds.inside(),
            };
            map.next_value_seed(Part(self.0, inside))?;
        }
        Ok(())
    }
}
