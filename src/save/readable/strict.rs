//! An adapter around a deserializer, through which a game's type reads one value.
//!
//! It undoes the value's spelling, and stops at a limit. It refuses a field that the type would skip,
//! since a misspelt optional one would go unnoticed. It notes the path to a fault, and repeated keys.

use super::asked::Asked;
use super::floats::OrName;
use super::spelling::Spelling;
use super::value_state::{Ignored, ValueState};
use crate::value::Purpose;
use alloc::string::String;
use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, VariantAccess, Visitor};

/// One value's ignored keys are told apart by their places up to this number, and by their names up to twice that.
const MOST_IGNORED: usize = 256;

/// A deserializer, a seed or an enum's access, each of which wraps whatever it hands on.
pub(crate) struct Strict<'r, T> {
    pub(super) inner: T,
    pub(super) state: &'r ValueState<'r>,
    pub(super) is_key: bool,
    /// Whether it is for the value of a map's entry.
    pub(super) is_entry: bool,
}

impl ValueState<'_> {
    pub(crate) fn wrap<T>(&self, inner: T) -> Strict<'_, T> {
        Strict { inner, state: self, is_key: false, is_entry: false }
    }

    pub(super) fn key<T>(&self, inner: T) -> Strict<'_, T> {
        self.key.borrow_mut().clear();
        Strict { is_key: true, ..self.wrap(inner) }
    }
}

macro_rules! forward {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            let visitor = self.state.visitor(visitor, self.asked());
            self.inner.$method($($name,)* visitor)
        }
    )*};
}

impl<T> Strict<'_, T> {
    fn asked(&self) -> Asked {
        if self.is_key { Asked::Key } else { Asked::Other }
    }
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Strict<'_, D> {
    type Error = D::Error;

    forward! {
        deserialize_bool() deserialize_char()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_string() deserialize_byte_buf() deserialize_newtype_struct(name: &'static str)
        deserialize_tuple(len: usize) deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let asked = if !self.is_key && self.state.reads_a_rust_type() { Asked::Any } else { self.asked() };
        self.inner.deserialize_any(self.state.visitor(visitor, asked))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_struct(name, fields, self.state.struct_visitor(visitor, fields))
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let inner = self.state.visitor(visitor, if self.is_key { Asked::Key } else { Asked::F32 });
        match self.state.spelling {
            Spelling::Edit if !self.is_key => self.inner.deserialize_any(OrName { inner, is_f32: true }),
            _ => self.inner.deserialize_f32(inner),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let inner = self.state.visitor(visitor, self.asked());
        match self.state.spelling {
            Spelling::Edit if !self.is_key => self.inner.deserialize_any(OrName { inner, is_f32: false }),
            _ => self.inner.deserialize_f64(inner),
        }
    }

    /// A binary format that streams may read a long string only if it is asked for an owned one. The same holds for
    /// bytes. And where a type reads its human-readable form from a binary format, its entities are not strings there.
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let visitor = self.state.visitor(visitor, self.asked());
        match self.inner.is_human_readable() {
            false if self.state.is_readable => self.inner.deserialize_any(visitor),
            false if self.state.describes_itself() => self.inner.deserialize_string(visitor),
            _ => self.inner.deserialize_str(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let visitor = self.state.visitor(visitor, self.asked());
        match self.state.describes_itself() {
            true => self.inner.deserialize_byte_buf(visitor),
            false => self.inner.deserialize_bytes(visitor),
        }
    }

    /// An entry whose value is an identifier is an enum's `tag`. RON writes that as a string, and reads it so only for
    /// serde's own visitor, which it cannot see from here.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let visitor = self.state.visitor(visitor, Asked::Name);
        match self.is_entry && self.inner.is_human_readable() {
            true => self.inner.deserialize_str(visitor),
            false => self.inner.deserialize_identifier(visitor),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.state.describes_itself() {
            true => self.inner.deserialize_any(self.state.visitor(visitor, Asked::Unit)),
            false => self.inner.deserialize_unit(visitor),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        match self.state.describes_itself() {
            true => self.deserialize_unit(visitor),
            false => self.inner.deserialize_unit_struct(name, visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.state.spelling {
            Spelling::Lists => self.inner.deserialize_seq(self.state.visitor(visitor, Asked::ListedOption)),
            _ => self.inner.deserialize_option(self.state.visitor(visitor, Asked::Other)),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let visitor = self.state.visitor(visitor, Asked::Collection);
        // The sequence may have been an array when the text was written, and RON spells those two in different ways.
        self.state.nested(|| match self.state.rules.is_some() && self.inner.is_human_readable() {
            true => self.inner.deserialize_any(visitor),
            false => self.inner.deserialize_seq(visitor),
        })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.state.nested(|| match self.state.spelling.has_pairs() {
            // A struct with a flattened field asks for a map, and RON spells those two in different ways.
            false
                if self.state.codec.shape().asks_what_comes
                    && self.state.spelling == Spelling::Own
                    && self.inner.is_human_readable() =>
            {
                self.inner.deserialize_any(self.state.visitor(visitor, Asked::Collection))
            }
            false => self.inner.deserialize_map(self.state.visitor(visitor, Asked::Collection)),
            true => self.inner.deserialize_seq(self.state.visitor(visitor, Asked::Pairs)),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let state @ ValueState { key, codec, purpose, ignored, .. } = self.state;
        let (key, mut ignored) = (key.borrow().clone(), ignored.borrow_mut());
        // In an old value each place counts, since one struct may be allowed to lose a field and another not.
        let is_merged = !purpose.migrates() || ignored.len() >= MOST_IGNORED;
        if let Some(known) = ignored.iter_mut().find(|known| is_merged && known.key == key) {
            known.times += 1;
        } else {
            // Only an error that is raised now gets its line. A text has a plain type's value as that type reads it.
            if *purpose == Purpose::Text && codec.shape().is_whole || ignored.len() >= 2 * MOST_IGNORED {
                return Err(de::Error::custom(state.unknown_field(&key)));
            }
            ignored.push(Ignored { key, times: 1, path: String::new() });
        }
        state.transcript.note(&());
        self.inner.deserialize_ignored_any(visitor)
    }

    fn is_human_readable(&self) -> bool {
        self.state.is_readable
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Strict<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(Strict {
            inner,
            state: self.state,
            is_key: self.is_key,
            is_entry: self.is_entry,
        })
    }
}

impl<'de, 'r, A: EnumAccess<'de>> EnumAccess<'de> for Strict<'r, A> {
    type Error = A::Error;
    type Variant = Strict<'r, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        let read = match self.state.keys.is_reading() || self.state.transcript.is_on() {
            true => self.inner.variant_seed(self.state.wrap(seed)),
            false => self.inner.variant_seed(seed),
        };
        read.map(|(name, variant)| (name, self.state.wrap(variant)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Strict<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(self.state.wrap(seed))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, A::Error> {
        self.inner.tuple_variant(len, self.state.visitor(visitor, Asked::Other))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.inner.struct_variant(fields, self.state.struct_visitor(visitor, fields))
    }
}
