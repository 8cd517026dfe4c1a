//! Parsing the text form. Errors are raised while the deserializer is at the fault, so that it can
//! add the line.

use super::model::HEX;
use super::parsed::{Parsed, ParsedEntity, Value};
use crate::error::Error;
use crate::save::format::FORMAT;
use crate::schema::codec::{Allowance, Decoder};
use crate::schema::{Codec, Entry, Matched, SavedKind, Schema, within};
use alloc::{format, string::String, string::ToString, vec::Vec};
use core::fmt;
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

impl Schema {
    /// Reads the form that [`to_text`](Self::to_text) writes, and gives a save to
    /// [load](Self::load) or [merge](Self::merge).
    ///
    /// The order of keys does not matter. For exact `f64`s in JSON, turn on `serde_json`'s
    /// `float_roundtrip` feature.
    ///
    /// # Errors
    ///
    /// The deserializer's own error type, with a message that gives the place and, for a misspelt
    /// name or field, the known ones.
    pub fn from_text<'de, D: Deserializer<'de>>(&self, deserializer: D) -> Result<Vec<u8>, D::Error> {
        self.validate().map_err(de::Error::custom)?;
        let parsed = deserializer.deserialize_struct("World", WORLD_FIELDS, WorldSeed(self))?;
        let bytes = self.assemble(parsed).map_err(de::Error::custom)?.to_bytes();
        self.prove(&bytes).map_err(de::Error::custom)?;
        Ok(bytes)
    }
}

const WORLD_FIELDS: &[&str] = &[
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
];
const ENTITY_FIELDS: &[&str] = &["id", "components", "disabled", "children", "lifetime"];

/// Reads the keys of a struct, and refuses those that are unknown or repeated.
struct Fields {
    known: &'static [&'static str],
    seen: u32,
}

impl<'de> DeserializeSeed<'de> for &mut Fields {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<&'static str, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for &mut Fields {
    type Value = &'static str;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<&'static str, E> {
        let at = self
            .known
            .iter()
            .position(|known| *known == name)
            .ok_or_else(|| E::unknown_field(name, self.known))?;
        if self.seen >> at & 1 == 1 {
            return Err(E::duplicate_field(self.known[at]));
        }
        self.seen |= 1 << at;
        Ok(self.known[at])
    }
}

struct WorldSeed<'a>(&'a Schema);

impl<'de, 'a> Visitor<'de> for WorldSeed<'a> {
    type Value = Parsed<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a world with `entities`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Parsed<'a>, A::Error> {
        let (mut world, mut fields) = (Parsed::default(), Fields { known: WORLD_FIELDS, seen: 0 });
        let (schema, mut has_entities) = (self.0, false);
        while let Some(field) = map.next_key_seed(&mut fields)? {
            let entities = Each { seed: EntitySeed(schema), field, max: schema.limits.entities };
            let events = Each { seed: Named(schema, SavedKind::Event), field, max: u64::MAX };
            match field {
                "format" => match map.next_value()? {
                    FORMAT => {}
                    version => return Err(de::Error::custom(Error::NewerFormat { version })),
                },
                "ticks" => world.ticks = map.next_value()?,
                "resources" => world.resources = map.next_value_seed(Named(schema, SavedKind::Resource))?,
                "entities" => (world.entities, has_entities) = (map.next_value_seed(entities)?, true),
                "events" => world.events = map.next_value_seed(events)?,
                "pending_events" => world.pending_events = map.next_value_seed(events)?,
                "pools" => world.pools = map.next_value()?,
                "changes" => world.changes = map.next_value()?,
                "last_tick" => world.last_tick = map.next_value_seed(entities)?,
                "tables" => world.tables = map.next_value()?,
                _ => world.slots = Some(map.next_value()?),
            }
        }
        if !has_entities {
            return Err(de::Error::missing_field("entities"));
        }
        match world.beyond_a_scene().filter(|_| world.slots.is_none()) {
            None => Ok(world),
            Some(field) => Err(de::Error::custom(format_args!(
                "a text with no `slots` is a scene, which cannot have `{field}`; add an empty `slots` to make it a world"
            ))),
        }
    }
}

/// A list whose errors say which item is at fault.
struct Each<S> {
    seed: S,
    field: &'static str,
    max: u64,
}

impl<'de, S: DeserializeSeed<'de> + Copy> DeserializeSeed<'de> for Each<S> {
    type Value = Vec<S::Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, S: DeserializeSeed<'de> + Copy> Visitor<'de> for Each<S> {
    type Value = Vec<S::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a list of {}", self.field)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = Vec::new();
        loop {
            match items.next_element_seed(self.seed) {
                Ok(Some(item)) => list.push(item),
                Ok(None) => return Ok(list),
                Err(error) => {
                    return Err(de::Error::custom(format_args!("{}[{}]: {error}", self.field, list.len())));
                }
            }
            within(list.len() as u64, self.max, "entities").map_err(de::Error::custom)?;
        }
    }
}

#[derive(Clone, Copy)]
struct EntitySeed<'a>(&'a Schema);

impl<'de, 'a> DeserializeSeed<'de> for EntitySeed<'a> {
    type Value = ParsedEntity<'a>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_struct("Entity", ENTITY_FIELDS, self)
    }
}

impl<'de, 'a> Visitor<'de> for EntitySeed<'a> {
    type Value = ParsedEntity<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an entity with `components`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut entity, mut fields) = (ParsedEntity::default(), Fields { known: ENTITY_FIELDS, seen: 0 });
        while let Some(field) = map.next_key_seed(&mut fields)? {
            match field {
                "id" => entity.id = Some(map.next_value()?),
                "components" => {
                    entity.components = map.next_value_seed(Named(self.0, SavedKind::Component))?
                }
                "disabled" => entity.disabled = map.next_value()?,
                "children" => entity.children = map.next_value()?,
                _ => entity.lifetime = Some(map.next_value()?),
            }
        }
        Ok(entity)
    }
}

/// A map from the names of one role to values. It gives them in order of name.
#[derive(Clone, Copy)]
struct Named<'a>(&'a Schema, SavedKind);

impl<'a> Named<'a> {
    /// Matches `name` or `name@version`. `None` if the type was dropped.
    fn matching(self, key: &str) -> Result<Option<Matched<'a>>, Error> {
        let versioned = key.split_once('@').and_then(|(name, version)| Some((name, version.parse().ok()?)));
        let (name, version) = versioned.unwrap_or((key, 1));
        let Some(entry) = self.0.lookup(name, |entry| entry.kind.role() == self.1)? else { return Ok(None) };
        let codec = entry.codec().map(|_| entry.codec_at(version)).transpose()?;
        Ok(Some(Matched { entry, version: if codec.is_some() { version } else { entry.version }, codec }))
    }
}

impl<'de, 'a> DeserializeSeed<'de> for Named<'a> {
    type Value = Vec<Value<'a>>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, 'a> Visitor<'de> for Named<'a> {
    type Value = Vec<Value<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from type names to values")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut values: Vec<Value<'a>> = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            let name = key.strip_suffix(HEX);
            let matched = self.matching(name.unwrap_or(&key)).map_err(de::Error::custom)?;
            let bytes = match matched.and_then(|matched| matched.codec) {
                Some(codec) => {
                    let old = matched.filter(|matched| matched.version != matched.entry.version);
                    map.next_value_seed(ValueSeed {
                        schema: self.0,
                        codec,
                        key: &key,
                        hex: name.is_some(),
                        old,
                    })?
                }
                None => map.next_value::<IgnoredAny>().map(|_| Vec::new())?,
            };
            if let Some(matched) = matched {
                match values.binary_search_by(|other| other.0.entry.name.cmp(&matched.entry.name)) {
                    Ok(_) => return Err(de::Error::custom(format_args!("`{key}` is given twice"))),
                    Err(at) => values.insert(at, (matched, bytes)),
                }
            }
        }
        Ok(values)
    }
}

struct ValueSeed<'a> {
    schema: &'a Schema,
    codec: &'a Codec,
    key: &'a str,
    hex: bool,
    /// The type, if the key means an old version of it.
    old: Option<Matched<'a>>,
}

impl ValueSeed<'_> {
    fn hex(&self, digits: &str) -> Result<Vec<u8>, String> {
        let digit = |digit: Option<&u8>| char::from(*digit?).to_digit(16);
        let bytes = digits
            .as_bytes()
            .chunks(2)
            .map(|pair| Some((digit(pair.first())? << 4 | digit(pair.get(1))?) as u8));
        let bytes: Vec<u8> = bytes.collect::<Option<_>>().ok_or("expected pairs of hexadecimal digits")?;
        // Bytes that are not exactly one value would shift the values after them.
        let mut allowance = Allowance::new(self.schema.limits, bytes.len());
        (self.codec.decode)(Decoder::new(&bytes, &mut allowance), 1, true)
            .map_err(|fault| fault.to_string())?;
        Ok(bytes)
    }

    /// serde would skip an unknown field, and a misspelt optional one would go unnoticed.
    fn plain<'de>(&self, deserializer: impl Deserializer<'de>) -> Result<Vec<u8>, String> {
        let (mut bytes, mut unknown) = (Vec::new(), None);
        let mut notice = |path: serde_ignored::Path<'_>| {
            unknown.get_or_insert(path.to_string().replace("?.", ""));
        };
        let mut erased = <dyn erased_serde::Deserializer>::erase(serde_ignored::Deserializer::new(
            deserializer,
            &mut notice,
        ));
        let read = (self.codec.transcode)(&mut erased, &mut bytes);
        drop(erased);
        match unknown {
            Some(field) => Err(format!("unknown field `{field}`, expected {}", self.codec.shape)),
            None => read.map(|()| bytes).map_err(|fault| fault.to_string()),
        }
    }
}

impl<'de> DeserializeSeed<'de> for ValueSeed<'_> {
    type Value = Vec<u8>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<u8>, D::Error> {
        let bytes =
            if self.hex { self.hex(&String::deserialize(deserializer)?) } else { self.plain(deserializer) };
        let hint = |Matched { entry: Entry { name, version: current, .. }, version, .. }: Matched<'_>| {
            format!(" is read as version {version} (the current form is `{name}@{current}`)")
        };
        bytes.map_err(|reason| {
            de::Error::custom(format_args!(
                "`{}`{}: {reason}",
                self.key,
                self.old.map(hint).unwrap_or_default()
            ))
        })
    }
}
