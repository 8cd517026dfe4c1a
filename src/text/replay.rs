//! The model of a format's reader: it hands nodes to a visitor as the format would.

use super::node::Node;
use crate::save::Dialect;
use crate::value::Fault;
use alloc::vec::Vec;
use core::iter;
use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};

/// The name of a field or a variant.
type Name<'de> = BorrowedStrDeserializer<'de, Fault>;

#[derive(Clone, Copy)]
pub(super) struct Replay<'de> {
    pub(super) node: &'de Node,
    pub(super) dialect: Dialect,
    /// Whether maps come back in the order of their keys' text, as they do from TOML.
    pub(super) sorts: bool,
}

impl<'de> Replay<'de> {
    #[inline]
    fn of(self, node: &'de Node) -> Self {
        Self { node, ..self }
    }

    /// Whether the format calls the visitor's method for the very type that was asked for.
    #[inline]
    fn is_typed(self) -> bool {
        matches!(self.dialect, Dialect::Ron | Dialect::Other)
    }

    /// Whether the format can lend this string from its input, which a type that reads `&str` needs.
    #[inline]
    fn lends(self, text: &str) -> bool {
        let is_escaped = |letter: char| match self.dialect {
            Dialect::Ron => letter.escape_debug().len() > 1,
            _ => letter.is_ascii_control() || matches!(letter, '"' | '\\'),
        };
        match self.dialect {
            Dialect::Json | Dialect::Ron | Dialect::Toml => !text.contains(is_escaped),
            Dialect::MessagePack | Dialect::Other => true,
            Dialect::Cbor => false,
        }
    }

    /// Hides the length of a collection if the format does not know it ahead.
    fn sized<T>(self, items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        let unknown = matches!(self.dialect, Dialect::Json | Dialect::Ron | Dialect::Toml);
        items.chain(unknown.then(|| iter::from_fn(|| None)).into_iter().flatten())
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            let narrow = match *self.node.peeled() {
                Node::Signed(value) => value.try_into().ok(),
                Node::Unsigned(value) => value.try_into().ok(),
                _ => None,
            };
            match narrow.filter(|_| self.is_typed()) {
                Some(value) => visitor.$visit(value),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Replay<'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let is_toml = self.dialect == Dialect::Toml;
        match *self.node {
            Node::Null => visitor.visit_unit(),
            Node::Bool(value) => visitor.visit_bool(value),
            Node::Signed(value @ 0..) if !is_toml => visitor.visit_u64(value.cast_unsigned()),
            Node::Signed(value) => visitor.visit_i64(value),
            Node::Unsigned(value) => match value.try_into() {
                Ok(value) if is_toml => visitor.visit_i64(value),
                _ => visitor.visit_u64(value),
            },
            Node::WideSigned(value) => visitor.visit_i128(value),
            Node::WideUnsigned(value) => visitor.visit_u128(value),
            Node::F32(value) if self.dialect.is_json_like() => visitor.visit_f64(value.into()),
            Node::F32(value) => visitor.visit_f32(value),
            Node::F64(value) => visitor.visit_f64(value),
            Node::Char(value) if self.dialect.is_json_like() => {
                visitor.visit_str(value.encode_utf8(&mut [0; 4]))
            }
            Node::Char(value) => visitor.visit_char(value),
            Node::Str(ref text) if self.lends(text) => visitor.visit_borrowed_str(text),
            Node::Str(ref text) => visitor.visit_str(text),
            Node::Bytes(ref bytes) if self.dialect == Dialect::Cbor => visitor.visit_bytes(bytes),
            Node::Bytes(ref bytes) => visitor.visit_borrowed_bytes(bytes),
            Node::Some(ref inner) | Node::Newtype(_, ref inner) => self.of(inner).deserialize_any(visitor),
            Node::List(ref items) => SeqDeserializer::new(self.sized(items.iter().map(|item| self.of(item))))
                .deserialize_any(visitor),
            Node::Map(ref entries) => {
                let mut entries: Vec<_> =
                    entries.iter().map(|(key, value)| (self.of(key), self.of(value))).collect();
                if self.sorts {
                    entries.sort_by_cached_key(|(key, _)| key.node.as_key(self.dialect));
                }
                MapDeserializer::new(self.sized(entries.into_iter())).deserialize_any(visitor)
            }
            Node::Struct(_, ref fields) => {
                let fields = fields.iter().map(|(name, value)| (Name::new(name), self.of(value)));
                MapDeserializer::new(fields).deserialize_any(visitor)
            }
            Node::Variant(name, None) => visitor.visit_borrowed_str(name),
            Node::Variant(name, Some(ref inner)) => {
                MapDeserializer::new(iter::once((Name::new(name), self.of(inner)))).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.node.peeled() {
            Node::Null => visitor.visit_none(),
            Node::Some(inner) => visitor.visit_some(self.of(inner)),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.node.peeled() {
            Node::Str(name) => visitor.visit_enum(Name::new(name)),
            Node::Variant(name, None) => visitor.visit_enum(Name::new(name)),
            Node::Variant(name, Some(inner)) => {
                let entry = MapDeserializer::new(iter::once((Name::new(name), self.of(inner))));
                visitor.visit_enum(MapAccessDeserializer::new(entry))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    integers! {
        deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32, deserialize_i64 visit_i64,
        deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32
    }

    serde::forward_to_deserialize_any! {
        bool u64 i128 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map
        struct identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Fault> for Replay<'de> {
    type Deserializer = Self;

    #[inline]
    fn into_deserializer(self) -> Self {
        self
    }
}
