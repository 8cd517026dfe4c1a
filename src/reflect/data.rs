//! [`Data`]: any value as a tree, for a script binding.

use crate::handle::{ENTITY_NAME, Entity, HANDLE_NAME};
use crate::value::Scalar;
use crate::value::tagged::{Group, Token, escaped};
use alloc::{boxed::Box, string::String, vec::Vec};
use core::iter;
use serde::de::value::{Error, MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};

/// A value as a script sees it. [`Value::to_data`](crate::Value::to_data) makes one, and a reference to one is a
/// deserializer for [`Schema::set`](crate::Schema::set). An entity stays an entity both ways, so a binding is a
/// `match` for each direction. A language such as Lua also needs a value for `Null` that a table can hold, and a way
/// to tell a map with the keys 1, 2, 3 from a list.
///
/// It has a type's binary form, or its human-readable one if the type uses `untagged`, `tag` or `flatten`. When it is read, a number becomes any type of number that it fits,
/// and an empty list and an empty map stand for each other. A type with no data, such as a marker, is also read from
/// either of those, and from `true`.
///
/// ```
/// use slotworld::{Data, prelude::*};
///
/// let (schema, mut world) = (Schema::new().component::<(Entity, u8)>("bite"), World::new());
/// let [snake, unit] = [(); 2].map(|()| world.spawn(()));
/// let bite = Data::List(vec![Data::Entity(snake), Data::Integer(3)]);
///
/// schema.set(&mut world, unit, "bite", &bite)?;
/// assert_eq!(schema.get(&world, unit, "bite")?.unwrap().to_data()?, bite);
/// # Ok::<(), slotworld::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Data {
    /// A unit, or `None`. A `Some` is just its value.
    Null,
    /// A `Some` around a `Null` or another of these, which could not be told from `None` otherwise.
    Some(Box<Data>),
    /// A `bool`.
    Bool(bool),
    /// An integer, or the bits of a [`Handle`](crate::Handle).
    Integer(i128),
    /// A `u128` that is too large for `Integer`.
    LargeInteger(u128),
    /// An `f32` or an `f64`.
    Float(f64),
    /// A string, a `char`, or a variant with no value.
    Text(String),
    /// An entity, which may be dead.
    Entity(Entity),
    /// A sequence, a tuple or a string of bytes.
    List(Vec<Data>),
    /// A map, the fields of a struct, or one variant with its value. When a map is read, the last of equal keys counts.
    Map(Vec<(Data, Data)>),
}

impl Data {
    /// Takes a value off the front of tagged bytes. With `escapes` it is to be read back with no type.
    pub(super) fn of(bytes: &mut &[u8], escapes: bool) -> Self {
        let next = |bytes: &mut &[u8]| Self::of(bytes, escapes);
        match Token::take(bytes) {
            Token::Null => Self::Null,
            Token::Bool(value) => Self::Bool(value),
            Token::Some => Self::Some(Box::new(next(bytes))),
            Token::Unsigned(value) => Self::Integer(value.into()),
            Token::Signed(value) => Self::Integer(value.into()),
            Token::WideSigned(value) => Self::Integer(i128::from_le_bytes(*value)),
            Token::WideUnsigned(value) => {
                let value = u128::from_le_bytes(*value);
                value.try_into().map_or(Self::LargeInteger(value), Self::Integer)
            }
            Token::F32(value) => Self::Float(value.into()),
            Token::F64(value) => Self::Float(value),
            Token::Entity(entity) => Self::Entity(entity),
            Token::Str(text) if escapes => Self::Text(escaped(Token::text(text)).into_owned()),
            Token::Str(text) => Self::Text(Token::text(text).into()),
            Token::Bytes(bytes) => Self::List(bytes.iter().map(|&byte| Self::Integer(byte.into())).collect()),
            Token::Group(Group::List | Group::Set, len) => {
                Self::List((0..len).map(|_| next(bytes)).collect())
            }
            Token::Group(_, len) => Self::Map((0..len).map(|_| (next(bytes), next(bytes))).collect()),
        }
    }

    fn scalar(&self) -> Option<Scalar<'_>> {
        Some(match *self {
            Self::Null => Scalar::Unit,
            Self::Bool(value) => Scalar::Bool(value),
            Self::Integer(value) => Scalar::Signed(value),
            Self::LargeInteger(value) => Scalar::Unsigned(value),
            Self::Float(value) => Scalar::F64(value),
            Self::Text(ref value) => Scalar::Str(value),
            Self::Entity(value) => Scalar::Entity(value),
            Self::Some(_) | Self::List(_) | Self::Map(_) => return None,
        })
    }

    /// Whether it is an empty list or an empty map, which a script may be unable to tell apart.
    fn is_empty(&self) -> bool {
        match self {
            Self::List(items) => items.is_empty(),
            Self::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    fn byte(&self) -> Option<u8> {
        if let Self::Integer(value) = *self { value.try_into().ok() } else { None }
    }
}

macro_rules! scalars {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.scalar() {
                Some(scalar) => scalar.$method(visitor).map_err(de::Error::custom),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for &'de Data {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Data::Some(inner) => visitor.visit_some(&**inner),
            Data::Entity(entity) => visitor.visit_str(entity.0.text().as_str()),
            Data::List(items) => SeqDeserializer::new(items.iter()).deserialize_any(visitor),
            Data::Map(entries) => {
                MapDeserializer::new(entries.iter().map(|(k, v)| (k, v))).deserialize_any(visitor)
            }
            _ => self.scalar().unwrap_or(Scalar::Unit).deserialize_any(visitor).map_err(de::Error::custom),
        }
    }

    scalars! {
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_i8 deserialize_i16 deserialize_i32
        deserialize_i64 deserialize_i128 deserialize_u128 deserialize_f32 deserialize_f64
        deserialize_bool deserialize_char deserialize_str deserialize_string
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let bytes = if let Data::List(items) = self { items.iter().map(Data::byte).collect() } else { None };
        match bytes {
            Some(bytes) => visitor.visit_byte_buf(bytes),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Data::Null => visitor.visit_none(),
            Data::Some(inner) => visitor.visit_some(&**inner),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if *self == Data::Bool(true) || self.is_empty() {
            visitor.visit_unit()
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match (name, self) {
            (ENTITY_NAME, Data::Entity(entity)) => visitor.visit_u64(entity.to_bits()),
            (ENTITY_NAME, _) => Err(de::Error::custom("expected an entity")),
            (HANDLE_NAME, _) => self.deserialize_u64(visitor),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.is_empty() {
            true => SeqDeserializer::new(iter::empty::<()>()).deserialize_any(visitor),
            false => self.deserialize_any(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.is_empty() {
            true => MapDeserializer::new(iter::empty::<((), ())>()).deserialize_any(visitor),
            false => self.deserialize_any(visitor),
        }
    }

    /// A run-time type asks for a struct as a tuple, and must get an empty list as a struct with no fields.
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        if len > 0 { self.deserialize_map(visitor) } else { self.deserialize_seq(visitor) }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self {
            Data::Text(name) => visitor.visit_enum(name.as_str().into_deserializer()),
            Data::Map(entries) if entries.len() == 1 => {
                let entry = MapDeserializer::new(entries.iter().map(|(name, value)| (name, value)));
                visitor.visit_enum(MapAccessDeserializer::new(entry))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any!(tuple_struct identifier ignored_any);

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de> IntoDeserializer<'de> for &'de Data {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
