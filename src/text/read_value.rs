//! Reading a map from the names of types to their values.

use super::parsed::Value;
use crate::error::Error;
use crate::save::{Dialect, Progress, Spelling, ValueState, refusal};
use crate::schema::{Entry, Matched, Schema};
use crate::state::SavedKind;
use crate::tables::Codec;
use crate::value::{Decoder, Fault, Purpose};
use alloc::{collections::BTreeSet, format, string::String, string::ToString, vec::Vec};
use core::fmt;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

/// Reads the values of types that have one role, counts their bytes, and gives them in order of name.
pub(crate) fn read_values<'de, 'a, D: Deserializer<'de>>(
    schema: &'a Schema,
    progress: &Progress,
    role: SavedKind,
    deserializer: D,
) -> Result<Vec<Value<'a>>, D::Error> {
    deserializer.deserialize_map(Named { schema, progress, role })
}

#[derive(Clone, Copy)]
struct Named<'a, 'p> {
    schema: &'a Schema,
    progress: &'p Progress,
    role: SavedKind,
}

impl<'a> Named<'a, '_> {
    /// Matches `name` or `name@version`. `None` if the type was dropped.
    #[inline]
    fn matching(self, key: &str) -> Result<Option<Matched<'a>>, Error> {
        let versioned = key.split_once('@').and_then(|(name, version)| Some((name, version.parse().ok()?)));
        let (name, version) = versioned.unwrap_or((key, 1));
        let Some(entry) = self.schema.lookup(name, |entry| entry.kind.role() == self.role)? else {
            return Ok(None);
        };
        Matched::new(entry, version).map(Some)
    }
}

/// Reads a key, and gives it with the type that it means.
impl<'de, 'a> DeserializeSeed<'de> for Named<'a, '_> {
    type Value = (String, Option<Matched<'a>>);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let key = String::deserialize(deserializer)?;
        self.progress.note_text(key.len() + 1);
        let matched = self.matching(Spelling::split(&key).0);
        Ok((key, matched.map_err(|error| self.progress.locate::<D::Error>(refusal(error)))?))
    }
}

impl<'de, 'a> Visitor<'de> for Named<'a, '_> {
    type Value = Vec<Value<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from type names to values")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut values: Vec<Value<'a>> = Vec::new();
        let twice = |key: &str| de::Error::custom(format_args!("`{key}` is given twice"));
        let mut dropped = BTreeSet::new();
        while let Some((key, matched)) = map.next_key_seed(self)? {
            let Some(matched) = matched else {
                if !dropped.insert(key.split('@').next().map(String::from)) {
                    return Err(twice(&key));
                }
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let Err(at) = values.binary_search_by(|other| other.0.entry.name.cmp(&matched.entry.name)) else {
                return Err(twice(&key));
            };
            let bytes = match matched.codec {
                Some(codec) => {
                    map.next_value_seed(ValueSeed { progress: self.progress, matched, codec, key: &key })?
                }
                None => map.next_value::<IgnoredAny>().map(|_| Vec::new())?,
            };
            values.insert(at, (matched, bytes));
        }
        Ok(values)
    }
}

#[derive(Clone, Copy)]
struct ValueSeed<'a> {
    progress: &'a Progress,
    matched: Matched<'a>,
    codec: &'a Codec,
    key: &'a str,
}

impl ValueSeed<'_> {
    /// An error that names the value, the path to the fault inside it, and the cause.
    fn error<E: de::Error>(self, path: &str, cause: impl fmt::Display) -> E {
        let Matched { entry: Entry { name, version: current, .. }, version, .. } = self.matched;
        let mut subject = format!("`{}`", self.key);
        if version != *current {
            subject += &format!(" is read as version {version} (the current form is `{name}@{current}`)");
        }
        if !path.is_empty() {
            subject += &format!(", at `{}`", path.trim_start_matches('.'));
        }
        self.progress.locate(E::custom(format_args!("{subject}: {}", cause.to_string().trim_end())))
    }
}

impl<'de> DeserializeSeed<'de> for ValueSeed<'_> {
    type Value = Vec<u8>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<u8>, D::Error> {
        let spelling = Spelling::split(self.key).1;
        if spelling == Spelling::Hex && self.matched.is_by_name {
            return Err(self.error("", Purpose::NO_NAMES));
        }
        if spelling == Spelling::Hex {
            return deserializer.deserialize_string(self).map_err(|error| self.error("", error));
        }
        let (dialect, is_readable) = (Dialect::of::<D::Error>(), deserializer.is_human_readable());
        let purpose = if self.matched.is_by_name { Purpose::OldText } else { Purpose::Text };
        let read = ValueState::new(self.progress, self.codec, dialect, spelling, is_readable, purpose)
            .transcode(deserializer);
        let bytes = read.map_err(|(path, fault)| self.error::<D::Error>(&path, fault))?;
        self.progress.spend_value(bytes.len()).map(|()| bytes).map_err(|error| self.error("", error))
    }
}

/// Reads the hexadecimal spelling.
impl Visitor<'_> for ValueSeed<'_> {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string of hexadecimal digits")
    }

    fn visit_str<E: de::Error>(self, digits: &str) -> Result<Vec<u8>, E> {
        self.progress.note_text(digits.len());
        self.progress.spend_value(digits.len() / 2).map_err(refusal)?;
        let digit = |digit: Option<&u8>| char::from(*digit?).to_digit(16);
        let byte = |pair: &[u8]| Some((digit(pair.first())? << 4 | digit(pair.get(1))?) as u8);
        let bytes: Option<Vec<u8>> = digits.as_bytes().chunks(2).map(byte).collect();
        let bytes = bytes.ok_or_else(|| E::custom("expected pairs of hexadecimal digits"))?;
        // Bytes that are not exactly one value would shift the values after them.
        self.codec
            .coder
            .decode(Decoder::new(&bytes, &mut self.progress.quota()), 1)
            .map_err(E::custom::<Fault>)?;
        Ok(bytes)
    }
}
