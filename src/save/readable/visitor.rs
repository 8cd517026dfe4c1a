//! The other half of the adapter in `strict.rs`: a wrapper of a type's visitor, which sees what the format gives.

use super::asked::Asked;
use super::spelling::SomeOf;
use super::strict::Strict;
use super::value_state::{KeyBytes, ValueState};
use crate::support::name::Quoted;
use crate::value::Purpose;
use crate::value::tagged::Group;
use alloc::{format, string::String, vec::Vec};
use core::fmt;
use serde::Serialize;
use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// A type's visitor.
pub(super) struct Watch<'r, V> {
    inner: V,
    state: &'r ValueState<'r>,
    asked: Asked,
}

impl ValueState<'_> {
    pub(super) fn visitor<V>(&self, inner: V, asked: Asked) -> Watch<'_, V> {
        Watch { inner, state: self, asked }
    }

    pub(super) fn struct_visitor<V>(&self, inner: V, names: &'static [&'static str]) -> Watch<'_, V> {
        self.asked_names.set(if self.purpose.migrates() { names } else { &[] });
        self.visitor(inner, Asked::Fields)
    }
}

impl<V> Watch<'_, V> {
    fn note_number<E: de::Error>(&self, number: impl fmt::Display + Serialize) -> Result<(), E> {
        self.state.transcript.note(&number);
        self.state.keys.note(number);
        self.state.spend(1)
    }

    /// A string may stand for something much shorter, as a UUID does, so it counts for an eighth.
    fn note_str<E: de::Error>(&self, text: &str) -> Result<(), E> {
        self.state.keys.note_str(text);
        self.state.transcript.note(text);
        if self.asked != Asked::Name {
            self.state.spend(1 + text.len() / 8)?;
        }
        self.state.progress.note_text(text.len() - text.len() / 8);
        if matches!(self.asked, Asked::Name | Asked::Key) {
            self.state.key.replace(KeyBytes::from_slice(text.as_bytes()));
        }
        Ok(())
    }
}

macro_rules! primitives {
    ($($method:ident $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<V::Value, E> {
            self.note_number(value).and_then(|()| self.inner.$method(value))
        }
    )*};
}

macro_rules! strings {
    ($($text:ident $text_type:ty, $bytes:ident $bytes_type:ty;)*) => {$(
        fn $text<E: de::Error>(self, text: $text_type) -> Result<V::Value, E> {
            self.note_str(&text)?;
            self.inner.$text(text)
        }

        fn $bytes<E: de::Error>(self, bytes: $bytes_type) -> Result<V::Value, E> {
            self.state.keys.note(bytes.escape_ascii());
            self.state.transcript.note(&bytes[..]);
            self.state.spend(bytes.len())?;
            self.inner.$bytes(bytes)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Watch<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.asked {
            Asked::Pairs => f.write_str("a map as one list of keys and values in turn"),
            Asked::ListedOption => f.write_str("an option as a list of one value or none"),
            Asked::Unit => f.write_str("`{}` or `true`, since the type holds no data"),
            _ => self.inner.expecting(f),
        }
    }

    primitives! {
        visit_char char, visit_f32 f32, visit_i8 i8, visit_i16 i16, visit_i32 i32, visit_i64 i64,
        visit_i128 i128, visit_u8 u8, visit_u16 u16, visit_u32 u32, visit_u64 u64, visit_u128 u128
    }

    strings! {
        visit_str &str, visit_bytes &[u8];
        visit_borrowed_str &'de str, visit_borrowed_bytes &'de [u8];
        visit_string String, visit_byte_buf Vec<u8>;
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<V::Value, E> {
        let overflows = self.asked == Asked::F32 && value.is_finite() && (value as f32).is_infinite();
        // A text that has such a number must still load.
        if overflows && self.state.purpose != Purpose::Text {
            return Err(E::custom(format_args!("{value:?} does not fit `f32`")));
        }
        self.note_number(value).and_then(|()| self.inner.visit_f64(value))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<V::Value, E> {
        self.state.keys.note(value);
        self.state.transcript.note(&Some(value).filter(|_| self.asked != Asked::Unit));
        match self.asked {
            Asked::Unit if value => self.inner.visit_unit(),
            _ => self.state.spend(1).and_then(|()| self.inner.visit_bool(value)),
        }
    }

    fn visit_unit<E: de::Error>(self) -> Result<V::Value, E> {
        self.state.transcript.note(&());
        self.inner.visit_unit()
    }

    fn visit_none<E: de::Error>(self) -> Result<V::Value, E> {
        self.state.transcript.note(&());
        if self.asked == Asked::Unit {
            return self.inner.visit_unit();
        }
        self.state.keys.note("None");
        self.state.spend(1).and_then(|()| self.inner.visit_none())
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.state.keys.note_border(false);
        self.state.nested(|| self.inner.visit_some(self.state.wrap(inner)))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.inner.visit_newtype_struct(Strict { is_key: self.asked == Asked::Key, ..self.state.wrap(inner) })
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let read = || self.inner.visit_enum(self.state.wrap(access));
        self.state.nested(|| self.state.transcript.group(Some(Group::Record), read))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let group = if self.asked == Asked::Pairs { Group::Map } else { Group::List };
        self.state
            .transcript
            .group((self.asked != Asked::ListedOption).then_some(group), || self.read_list(access))
    }

    fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        self.state.transcript.group(Some(Group::Record), || self.read_map(access))
    }
}

impl<'de, V: Visitor<'de>> Watch<'_, V> {
    #[inline]
    fn read_list<A: SeqAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let (state, asked) = (self.state, self.asked);
        let mut list = Elements::new(access, state, asked);
        let value = match asked {
            Asked::Pairs => self.inner.visit_map(state.keys.watch(Pairs(&mut list), state.watches(asked)))?,
            Asked::Unit => self.inner.visit_unit()?,
            Asked::Fields if state.purpose.migrates() => return Err(de::Error::custom(Purpose::NO_NAMES)),
            Asked::Fields => {
                state.progress.has_met_no_names.set(true);
                self.inner.visit_seq(&mut list)?
            }
            Asked::ListedOption => {
                let mut visitor = Some(self);
                match list.next(SomeOf(&mut visitor))? {
                    Some(value) => value,
                    None => visitor.expect("an empty list uses no seed").visit_none()?,
                }
            }
            Asked::Any => state.nested(|| self.inner.visit_seq(&mut list))?,
            _ => self.inner.visit_seq(&mut list)?,
        };
        list.end().map(|()| value)
    }

    #[inline]
    fn read_map<A: MapAccess<'de>>(self, mut access: A) -> Result<V::Value, A::Error> {
        if self.asked != Asked::Unit {
            let entries = Elements::new(access, self.state, self.asked);
            let read =
                || self.inner.visit_map(self.state.keys.watch(entries, self.state.watches(self.asked)));
            return if self.asked == Asked::Any { self.state.nested(read) } else { read() };
        }
        match access.next_key::<String>()? {
            Some(key) => Err(de::Error::unknown_field(&key, &[])),
            None => self.inner.visit_unit(),
        }
    }
}

/// The elements of a list, or the entries of a map or a struct.
struct Elements<'r, A> {
    inner: A,
    state: &'r ValueState<'r>,
    /// Only those of a collection count against `Limits::elements`. The fields of a tuple or a struct do not.
    asked: Asked,
    len: usize,
    ended: bool,
    /// The names that an old value's struct has asked with, and has not been given.
    lacking: Vec<&'static str>,
}

impl<'r, A> Elements<'r, A> {
    fn new(inner: A, state: &'r ValueState<'r>, asked: Asked) -> Self {
        Self { inner, state, asked, len: 0, ended: false, lacking: state.asked_names.take().into() }
    }

    fn count<T, E: de::Error>(&mut self, element: Option<T>) -> Result<Option<T>, E> {
        self.ended = element.is_none();
        self.len += usize::from(!self.ended);
        if matches!(self.asked, Asked::Collection | Asked::Any) && !self.ended {
            self.state.spend_element()?;
        }
        Ok(element)
    }

    fn next<'de, S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error>
    where
        A: SeqAccess<'de>,
    {
        let element = self.state.step(|| format!("[{}]", self.len), || self.inner.next_element_seed(seed));
        if self.asked != Asked::Pairs {
            self.state.keys.note_border(matches!(element, Ok(None)));
        }
        self.count(element?)
    }

    /// Left to itself, a format would say no more of a list that is too long than that it goes on.
    fn end<'de>(mut self) -> Result<(), A::Error>
    where
        A: SeqAccess<'de>,
    {
        if self.ended || self.inner.next_element::<IgnoredAny>()?.is_none() {
            return Ok(());
        }
        let (len, shape) = (self.len, self.state.codec.shape());
        Err(de::Error::custom(format_args!("the list has too many elements, expected {len} for {shape}")))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Elements<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.next(self.state.wrap(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Elements<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let key = self.inner.next_key_seed(self.state.key(seed))?;
        if !self.lacking.is_empty() {
            self.state.note_field(&mut self.lacking, key.is_none());
        }
        self.count(key)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        let key = KeyBytes::from_slice(&self.state.key.borrow());
        let step = || match &key[..] {
            [] => format!("[entry {}]", self.len.saturating_sub(1)),
            key => format!(".{}", Quoted(&String::from_utf8_lossy(key))),
        };
        self.state
            .step(step, || self.inner.next_value_seed(Strict { is_entry: true, ..self.state.wrap(seed) }))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

/// A list of keys and values in turn, as a map. The list is flat because a type asks for a key and
/// for its value in two calls, and an inner list would have to be read in one.
struct Pairs<'l, 'r, A>(&'l mut Elements<'r, A>);

impl<'de, A: SeqAccess<'de>> MapAccess<'de> for Pairs<'_, '_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let key = self.0.next_element_seed(seed)?;
        key.map(|key| self.0.state.spend_element().map(|()| key)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_element_seed(seed)?.ok_or_else(|| de::Error::custom("the last key has no value after it"))
    }
}
