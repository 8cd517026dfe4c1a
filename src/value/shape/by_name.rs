//! Handing an old value to a newer type, with its fields and variants matched by name.

use super::scalar::Scalar;
use super::tree::Shape;
use super::view::{Names, Opened, Parts, View};
use crate::handle::{ENTITY_NAME, Entity, HANDLE_NAME, PoolId};
use crate::support::fault::Fault;
use alloc::format;
use core::{cell::Cell, iter};
use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, VariantAccess, Visitor};

/// A deserializer that gives a value only as the kind of thing that it is. Numbers convert where they fit, and a
/// unit counts as a struct with no fields.
#[derive(Clone, Copy)]
pub(crate) struct OldValue<'a> {
    pub(crate) view: View<'a>,
    /// The shape of the type that reads it.
    pub(crate) target: &'a Shape,
    /// Whether a field that the type no longer has is left out.
    pub(crate) drops_fields: bool,
    pub(crate) rehearsal: Option<&'a Rehearsal>,
}

/// Makes an [`OldValue`] give as little as any format of texts would: no field that is `None`, and no string that it
/// could lend. It counts the newtypes that are asked for, which RON spells out.
#[derive(Default)]
pub(crate) struct Rehearsal {
    pub(crate) newtypes: Cell<usize>,
}

impl<'a> OldValue<'a> {
    fn of(self, view: View<'a>) -> Self {
        Self { view, ..self }
    }

    /// The one of a member's names that the new type has. `known` are those that it has asked with, if any.
    fn choose(self, names: Names<'a>, known: &[&str]) -> &'a str {
        let is_known = |name: &str| match known {
            [] => self.target.members().any(|member| member.names.iter().any(|own| own == name)),
            _ => known.contains(&name),
        };
        names.iter().find(|name| names.len() > 1 && is_known(name)).unwrap_or(&names[0])
    }

    #[cold]
    fn unfit(self, wanted: &str) -> Fault {
        let found = match self.view.open() {
            Opened::Scalar(scalar) => return scalar.unfit(wanted),
            Opened::Option(_) => "an option",
            Opened::Bytes(_) | Opened::Sequence(_) => "a sequence",
            Opened::Tuple(parts) => {
                return Fault::new(format_args!("a tuple of {} does not fit {wanted}", parts.len()));
            }
            Opened::Map(_) => "a map",
            Opened::Struct(_) => "a struct",
            Opened::Variant(..) => "an enum",
        };
        Fault::new(format_args!("{found} does not fit {wanted}"))
    }

    fn scalar(self, wanted: &str) -> Result<Scalar<'a>, Fault> {
        if let Opened::Scalar(scalar) = self.view.open() { Ok(scalar) } else { Err(self.unfit(wanted)) }
    }

    fn list<V: Visitor<'a>>(self, parts: Parts<'a>, visitor: V) -> Result<V::Value, Fault> {
        SeqDeserializer::new(parts.map(|part| self.of(part))).deserialize_any(visitor)
    }
}

macro_rules! scalars {
    ($($method:ident $wanted:literal),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.scalar($wanted)?.$method(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for OldValue<'de> {
    type Error = Fault;

    scalars! {
        deserialize_u8 "a number", deserialize_u16 "a number", deserialize_u32 "a number", deserialize_u64 "a number",
        deserialize_i8 "a number", deserialize_i16 "a number", deserialize_i32 "a number", deserialize_i64 "a number",
        deserialize_u128 "a number", deserialize_i128 "a number", deserialize_f32 "a number",
        deserialize_f64 "a number", deserialize_bool "`bool`", deserialize_char "`char`",
        deserialize_identifier "a name"
    }

    /// It is for a type that has become tagged, and gives what JSON would.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.view.open() {
            Opened::Scalar(Scalar::Entity(Entity(key)) | Scalar::Handle(key)) => {
                visitor.visit_str(key.text().as_str())
            }
            Opened::Scalar(scalar) => scalar.deserialize_any(visitor),
            Opened::Bytes(_) => self.deserialize_bytes(visitor),
            Opened::Option(Some(inner)) => self.of(inner).deserialize_any(visitor),
            Opened::Option(None) => visitor.visit_unit(),
            Opened::Sequence(parts) | Opened::Tuple(parts) => self.list(parts, visitor),
            Opened::Map(_) => self.deserialize_map(visitor),
            Opened::Struct(_) => self.deserialize_struct("", &[], visitor),
            Opened::Variant(_, names, value) => match (self.choose(names, &[]), value.open()) {
                (name, Opened::Scalar(Scalar::Unit)) => visitor.visit_borrowed_str(name),
                (name, _) => {
                    MapDeserializer::new(iter::once((name, self.of(value)))).deserialize_any(visitor)
                }
            },
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.scalar("a string")? {
            Scalar::Str(text) if self.rehearsal.is_some() => visitor.visit_str(text),
            scalar => scalar.deserialize_str(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_bytes(self.view.as_bytes().ok_or_else(|| self.unfit("a string of bytes"))?)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.view.open() {
            Opened::Option(Some(inner)) => visitor.visit_some(self.of(inner)),
            Opened::Option(None) => visitor.visit_none(),
            _ => Err(self.unfit("an option")),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.view.open() {
            Opened::Scalar(Scalar::Unit) | Opened::Struct(_) => visitor.visit_unit(),
            _ => Err(self.unfit("a type with no data")),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match name {
            ENTITY_NAME | HANDLE_NAME => self.scalar("a handle")?.deserialize_newtype_struct(name, visitor),
            _ => {
                if let Some(rehearsal) = self.rehearsal.filter(|_| name != PoolId::SERDE_NAME) {
                    rehearsal.newtypes.update(|count| count + 1);
                }
                visitor.visit_newtype_struct(self)
            }
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.view.open() {
            Opened::Sequence(elements) => self.list(elements, visitor),
            Opened::Bytes(bytes) => SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor),
            _ => Err(self.unfit("a sequence")),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        match self.view.open() {
            Opened::Tuple(elements) if elements.len() == len => self.list(elements, visitor),
            Opened::Scalar(Scalar::Unit) if len == 0 => {
                visitor.visit_seq(SeqDeserializer::new(iter::empty::<()>()))
            }
            _ => Err(self.unfit(&format!("a tuple of {len}"))),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let mut parts = match self.view.open() {
            Opened::Map(parts) => parts,
            // A struct that has gained a flattened field asks for a map.
            Opened::Struct(_) if self.target.asks_what_comes => {
                return self.deserialize_struct("", &[], visitor);
            }
            _ => return Err(self.unfit("a map")),
        };
        let entries = iter::from_fn(|| Some((self.of(parts.next()?), self.of(parts.next()?))));
        MapDeserializer::new(entries).deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let mut fields = match self.view.open() {
            Opened::Struct(fields) => Some(fields),
            Opened::Scalar(Scalar::Unit) => None,
            _ => return Err(self.unfit("a struct")),
        };
        let fields = iter::from_fn(|| fields.as_mut().and_then(|it| it.next_names().zip(it.next())));
        let fields = fields.map(|(names, value)| (self.choose(names, known), self.of(value)));
        // Leaving the removed ones out here also serves a type that has `deny_unknown_fields`.
        let kept = fields.filter(|(name, _)| !self.drops_fields || known.is_empty() || known.contains(name));
        let kept =
            kept.filter(|(_, it)| it.rehearsal.is_none() || !matches!(it.view.open(), Opened::Option(None)));
        MapDeserializer::new(kept.map(|(name, value)| (BorrowedStrDeserializer::new(name), value)))
            .deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Opened::Variant(_, names, value) = self.view.open() else { return Err(self.unfit("an enum")) };
        visitor.visit_enum(Variant(self.choose(names, known), self.of(value)))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de> IntoDeserializer<'de, Fault> for OldValue<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Variant<'a>(&'a str, OldValue<'a>);

impl<'de> EnumAccess<'de> for Variant<'de> {
    type Error = Fault;
    type Variant = OldValue<'de>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, OldValue<'de>), Fault> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Fault>::new(self.0))?, self.1))
    }
}

impl<'de> VariantAccess<'de> for OldValue<'de> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        serde::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_struct("", known, visitor)
    }
}
