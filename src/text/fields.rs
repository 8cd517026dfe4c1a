//! An instance's key `fields`, which overrides single fields of its prefab's values.
//!
//! The prefab may come later in the text, so each new value is kept as tagged bytes until the end. Its type has to read
//! it first, since RON shows a variant only to a reader that asks for one. So the type is led along the field's path,
//! is given the text there, and is then stopped.

use super::entity::{Override, Value};
use super::read_value::{Named, ValueSeed};
use crate::error::Error;
use crate::save::{Progress, Spelling, Transcript, ValueState};
use crate::support::name::Quoted;
use crate::tables::TableId;
use crate::value::tagged::{self, FieldEdits, Options};
use crate::value::{Quota, Rows};
use alloc::{format, string::String, vec::Vec};
use core::{cell::Cell, fmt};
use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

/// No path has more fields than these.
const MAX_STEPS: usize = 32;

/// Reads a map from the names of types to their new fields.
pub(super) struct Overrides<'a, 'p>(pub(super) Named<'a, 'p>);

impl<'de, 'a> Visitor<'de> for Overrides<'a, '_> {
    type Value = Vec<Override<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from type names to their new fields")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut all: Vec<Override<'a>> = Vec::new();
        while let Some((key, matched)) = map.next_key_seed(self.0)? {
            // A type that was dropped, or is transient, has no values.
            let Some((matched, codec)) = matched.and_then(|it| Some((it, it.codec?))) else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            if all.iter().any(|other| other.matched.entry.name == matched.entry.name) {
                return Err(de::Error::custom(format_args!("`{key}` is given twice")));
            } else if Spelling::split(&key).1 != Spelling::Own {
                return Err(de::Error::custom(format_args!(
                    "`{key}` can only be given whole, under `components`"
                )));
            }
            let (edits, bytes) = map.next_value_seed(NewFields(ValueSeed {
                progress: self.0.progress,
                matched,
                codec,
                key: &key,
            }))?;
            all.push(Override { key, matched, edits, bytes });
        }
        Ok(all)
    }
}

/// Reads a map from the paths of one type's fields to their new values.
struct NewFields<'a>(ValueSeed<'a>);

impl<'de> DeserializeSeed<'de> for NewFields<'_> {
    type Value = (FieldEdits, usize);

    fn deserialize<D: Deserializer<'de>>(self, fields: D) -> Result<Self::Value, D::Error> {
        fields.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for NewFields<'_> {
    type Value = (FieldEdits, usize);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "some fields of `{}` by name; a whole value goes under `components`", self.0.key)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut edits, mut bytes, mut last) = (FieldEdits::default(), 0, String::new());
        while let Some(path) =
            map.next_key::<String>().map_err(|error| self.0.error::<A::Error>(&last, error))?
        {
            let steps = Vec::from_iter(path.split('.').take(MAX_STEPS + 1));
            if steps.len() > MAX_STEPS {
                return Err(self.0.error("", format_args!("a path can have {MAX_STEPS} fields at most")));
            }
            let value = map.next_value_seed(NewField(self.0, &steps))?;
            self.0
                .progress
                .spend(path.len() + value.len())
                .map_err(|error| self.0.error::<A::Error>("", error))?;
            bytes += value.len();
            let twice =
                || self.0.error("", format_args!("`{}` is given twice, in whole or in part", Quoted(&path)));
            edits.add(&steps, value).ok_or_else::<A::Error, _>(twice)?;
            last = format!("{}", Quoted(&path));
        }
        Ok((edits, bytes))
    }
}

/// Reads the value of the field at the end of a path, and gives its tagged bytes.
struct NewField<'a>(ValueSeed<'a>, &'a [&'a str]);

impl<'de> DeserializeSeed<'de> for NewField<'_> {
    type Value = Vec<u8>;

    fn deserialize<D: Deserializer<'de>>(self, text: D) -> Result<Vec<u8>, D::Error> {
        let Self(seed @ ValueSeed { progress, codec, .. }, steps) = self;
        let (mut state, found) = (seed.state(Spelling::Own, true), Cell::new(None));
        state.transcript = Transcript::started();
        let was_asked = Cell::new(false);
        let path = Path { steps, text: Some(text), state: &state, found: &found, was_asked: &was_asked };
        // The names are noted when the whole value is read.
        let (read, _) =
            progress.try_names(|| state.run(path, |source| codec.coder.read(source, &mut |_| {})));
        match (found.take(), read) {
            (Some(bytes), _) if !bytes.is_empty() => Ok(bytes),
            (_, Err((path, fault))) if path.is_empty() && !was_asked.get() => Err(seed.error(
                "",
                format_args!("{fault}; a value with no fields of its own goes under `components`"),
            )),
            (_, Err((path, fault))) => Err(seed.error(&path, fault)),
            (_, Ok(())) => {
                Err(seed.error("", format_args!("it has no field `{}`", Quoted(&steps.join(".")))))
            }
        }
    }
}

/// Shows a type maps with one key each, down to the text.
struct Path<'a, D> {
    steps: &'a [&'a str],
    text: Option<D>,
    state: &'a ValueState<'a>,
    found: &'a Cell<Option<Vec<u8>>>,
    /// Whether the type has asked for any key.
    was_asked: &'a Cell<bool>,
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Path<'_, D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        visitor.visit_map(self)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, D::Error> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct enum identifier ignored_any
    }
}

impl<'de, D: Deserializer<'de>> MapAccess<'de> for Path<'_, D> {
    type Error = D::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, D::Error> {
        self.was_asked.set(true);
        self.text.as_ref().map(|_| seed.deserialize(StrDeserializer::new(self.steps[0]))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, D::Error> {
        let text =
            self.text.take().ok_or_else(|| de::Error::custom("a value is asked for before its key"))?;
        if self.steps.len() > 1 {
            return seed.deserialize(Path { steps: &self.steps[1..], text: Some(text), ..*self });
        }
        self.state.transcript.take();
        seed.deserialize(text)?;
        self.found.set(self.state.transcript.take());
        Err(de::Error::custom("the type has read what it was to read"))
    }
}

impl<'a> Override<'a> {
    /// The value with the new fields, read by its type as any other in the text is.
    pub(super) fn apply(&self, (matched, old): &Value<'a>, progress: &Progress) -> Result<Value<'a>, Error> {
        let (entry, key) = (matched.entry, &self.key);
        let codec = matched.codec.filter(|_| matched.version == self.matched.version).ok_or_else(|| {
            Error::corrupt(format_args!(
                "`{key}` is at version {} in the prefab; give its fields at that",
                matched.version
            ))
        })?;
        let (mut whole, mut edited) = (Vec::new(), Vec::new());
        let edit = codec
            .decode(Rows { bytes: old, count: 1, is_tagged: true }, &mut Quota::unlimited())
            .and_then(|old| {
                codec.coder.show_row(&*old, TableId::ONLY, 0).write_tagged(Options::STORED, &mut whole)?;
                self.edits.apply(&whole, &mut edited)
            });
        edit.map_err(|fault| Error::corrupt(format!("{}`{}`: {fault}", progress.here(), entry.name)))?;
        let seed = ValueSeed { progress, matched: self.matched, codec, key };
        Ok((
            self.matched,
            tagged::with_reader(&edited, |reader| seed.deserialize(reader)).map_err(Error::corrupt)?,
        ))
    }
}
