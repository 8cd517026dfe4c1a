//! Handing an old value to a newer type, with its fields and variants matched by name.

use super::read::KeyText;
use super::scalar::Scalar;
use super::tree::Shape;
use super::view::{Names, Opened, Parts, View, is_same};
use crate::handle::{ENTITY_NAME, Entity, HANDLE_NAME, PoolId};
use crate::support::fault::Fault;
use crate::support::name::Quoted;
use alloc::format;
use core::{cell::Cell, iter};
use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

/// A deserializer that gives a value only as the kind of thing that it is. Numbers convert where they fit, a unit
/// counts as a struct with no fields, an array as a sequence, and any value as a `Some`.
#[derive(Clone, Copy)]
pub(crate) struct OldValue<'a> {
    pub(crate) view: View<'a>,
    pub(crate) to: &'a Recipient<'a>,
}

/// The type that reads an [`OldValue`], and how it is to get it.
pub(crate) struct Recipient<'a> {
    pub(crate) shape: &'a Shape,
    /// Whether a field that the type no longer has is left out. Otherwise it is an error.
    pub(crate) drops_fields: bool,
    /// Whether it takes a tuple that is shorter than its own, as a run-time type does.
    pub(crate) pads_tuples: bool,
    /// Gives the handle that a saved one gets in a merge.
    pub(crate) remap: &'a dyn Fn(Entity) -> Entity,
    /// The old and the current id of each renamed pool.
    pub(crate) pool_ids: &'a [(PoolId, PoolId)],
    pub(crate) rehearsal: Option<&'a Rehearsal>,
}

impl<'a> Recipient<'a> {
    #[inline]
    pub(crate) fn new(shape: &'a Shape) -> Self {
        Self {
            shape,
            drops_fields: false,
            pads_tuples: false,
            remap: &|entity| entity,
            pool_ids: &[],
            rehearsal: None,
        }
    }

    /// The one of a member's names that the type has. `known` are those that it has asked with, if any.
    #[inline]
    fn choose(&self, names: Names<'a>, known: &[&str]) -> &'a str {
        if let [name] = names { name } else { self.choose_among(names, known) }
    }

    #[inline(never)]
    fn choose_among(&self, names: Names<'a>, known: &[&str]) -> &'a str {
        let is_known = |name: &str| match known {
            [] => self.shape.members().any(|member| member.names.iter().any(|own| own == name)),
            _ => known.contains(&name),
        };
        names.iter().find(|name| is_known(name)).unwrap_or(&names[0])
    }
}

/// Makes an [`OldValue`] give as little as any format of texts would: no field that is `None`, and no string that it
/// could lend. It counts the newtypes that are asked for, which RON spells out.
#[derive(Default)]
pub(crate) struct Rehearsal {
    pub(crate) newtypes: Cell<usize>,
}

impl<'a> OldValue<'a> {
    #[inline]
    fn of(self, view: View<'a>) -> Self {
        Self { view, ..self }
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

    #[inline]
    fn scalar(self, wanted: &str) -> Result<Scalar<'a>, Fault> {
        self.view.scalar().ok_or_else(|| self.unfit(wanted))
    }

    #[inline(never)]
    fn converted<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        T::deserialize(self.scalar("a number")?)
    }

    #[inline]
    fn children(self, parts: Parts<'a>, known: &'a [&'a str]) -> Children<'a> {
        Children { to: self.to, parts, known, taken: 0, key: self.view, name: "" }
    }

    #[inline]
    fn list<V: Visitor<'a>>(self, parts: Parts<'a>, visitor: V) -> Result<V::Value, Fault> {
        let mut children = self.children(parts, &[]);
        let value = visitor.visit_seq(&mut children)?;
        if children.parts.len() == 0 { Ok(value) } else { Err(Fault::new("a list is longer than its type")) }
    }
}

/// The elements of a list, or the entries of a map or a struct. It notes the way to a fault.
struct Children<'a> {
    to: &'a Recipient<'a>,
    parts: Parts<'a>,
    /// The names that a struct has asked with, if any.
    known: &'a [&'a str],
    /// How many elements have been given, or where in `known` the search for the next name starts.
    taken: usize,
    /// The last key of a map, and the name of the last field of a struct.
    key: View<'a>,
    name: &'a str,
}

impl<'a> Children<'a> {
    /// Whether the type has a field of this name. Most fields come in its own order.
    #[inline]
    fn is_known(&mut self, name: &str) -> bool {
        let found =
            (self.taken..self.known.len()).chain(0..self.taken).find(|&at| is_same(self.known[at], name));
        found.map(|at| self.taken = at + 1).is_some() || self.known.is_empty()
    }

    /// Moves on to the next field of a struct that is to be given, and gives its name.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_field(&mut self) -> Option<&'a str> {
        loop {
            let name = self.to.choose(self.parts.next_names()?, self.known);
            // Leaving the removed ones out here also serves a type that has `deny_unknown_fields`.
            let is_left_out = self.to.drops_fields && !self.is_known(name)
                || self.to.rehearsal.is_some() && self.is_at_none();
            if !is_left_out {
                return Some(name);
            }
            self.parts.next();
        }
    }

    #[cold]
    fn is_at_none(&self) -> bool {
        self.parts.clone().next().is_some_and(|view| matches!(view.open(), Opened::Option(None)))
    }

    #[cold]
    fn at_element(&self, mut fault: Fault, names: Option<Names<'_>>) -> Fault {
        match names {
            Some(names) => fault.add_step(Quoted(&names[0])),
            None => fault.add_step(format_args!("[{}]", self.taken - 1)),
        }
        fault
    }

    #[cold]
    fn at_entry(&self, mut fault: Fault) -> Fault {
        if self.parts.are_fields() {
            fault.add_step(Quoted(self.name))
        } else {
            fault.add_step(KeyText(self.key))
        }
        fault
    }
}

impl<'de> SeqAccess<'de> for Children<'de> {
    type Error = Fault;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        let (names, Some(view)) = (self.parts.next_names(), self.parts.next()) else { return Ok(None) };
        self.taken += 1;
        seed.deserialize(OldValue { view, to: self.to })
            .map(Some)
            .map_err(|fault| self.at_element(fault, names))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.parts.len())
    }
}

impl<'de> MapAccess<'de> for Children<'de> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if self.parts.are_fields() {
            let Some(name) = self.next_field() else { return Ok(None) };
            self.name = name;
            return seed.deserialize(BorrowedStrDeserializer::new(name)).map(Some);
        }
        let Some(view) = self.parts.next() else { return Ok(None) };
        self.key = view;
        seed.deserialize(OldValue { view, to: self.to }).map(Some)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let view = self.parts.next().ok_or_else(|| Fault::new("a value was asked for with no key"))?;
        seed.deserialize(OldValue { view, to: self.to }).map_err(|fault| self.at_entry(fault))
    }

    fn size_hint(&self) -> Option<usize> {
        (!self.parts.are_fields()).then(|| self.parts.len() / 2)
    }
}

macro_rules! scalars {
    ($($method:ident $wanted:literal),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.scalar($wanted)?.$method(visitor)
        }
    )*};
}

/// Most numbers have kept their types. The code for those is small enough to be inlined into a struct's visitor.
macro_rules! numbers {
    ($($method:ident $visit:ident $type:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            match self.view.bytes_of(stringify!($type)) {
                Some(bytes) => visitor.$visit($type::from_le_bytes(bytes)),
                None => visitor.$visit(self.converted()?),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for OldValue<'de> {
    type Error = Fault;

    scalars!(deserialize_char "`char`", deserialize_identifier "a name");

    numbers! {
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_u128 visit_u128 u128, deserialize_f32 visit_f32 f32,
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128, deserialize_f64 visit_f64 f64
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_bool(self.view.bytes_of("bool").ok_or_else(|| self.unfit("`bool`"))? == [1])
    }

    /// It is for a type that has become tagged, and gives what JSON would.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.view.open() {
            Opened::Scalar(Scalar::Entity(saved)) => {
                visitor.visit_str((self.to.remap)(saved).0.text().as_str())
            }
            Opened::Scalar(Scalar::Handle(key)) => visitor.visit_str(key.text().as_str()),
            Opened::Scalar(scalar) => scalar.deserialize_any(visitor),
            Opened::Bytes(_) => self.deserialize_bytes(visitor),
            Opened::Option(Some(inner)) => self.of(inner).deserialize_any(visitor),
            Opened::Option(None) => visitor.visit_unit(),
            Opened::Sequence(parts) | Opened::Tuple(parts) => self.list(parts, visitor),
            Opened::Map(_) => self.deserialize_map(visitor),
            Opened::Struct(_) => self.deserialize_struct("", &[], visitor),
            Opened::Variant(_, names, value) => match (self.to.choose(names, &[]), value.open()) {
                (name, Opened::Scalar(Scalar::Unit)) => visitor.visit_borrowed_str(name),
                (name, _) => {
                    MapDeserializer::new(iter::once((name, self.of(value)))).deserialize_any(visitor)
                }
            },
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.scalar("a string")? {
            Scalar::Str(text) if self.to.rehearsal.is_some() => visitor.visit_str(text),
            scalar => scalar.deserialize_str(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.to.drops_fields {
            visitor.visit_unit()
        } else {
            Err(Fault::new("the type no longer has this field"))
        }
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
            _ => visitor.visit_some(self),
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
        match (name, self.view.scalar()) {
            (ENTITY_NAME, Some(Scalar::Entity(saved))) => visitor.visit_u64((self.to.remap)(saved).to_bits()),
            (ENTITY_NAME | HANDLE_NAME, _) => {
                self.scalar("a handle")?.deserialize_newtype_struct(name, visitor)
            }
            (PoolId::SERDE_NAME, Some(Scalar::Unsigned(saved))) if saved <= u64::MAX.into() => {
                let renamed = self.to.pool_ids.iter().find(|(old, _)| u128::from(old.0.get()) == saved);
                visitor.visit_u64(renamed.map_or(saved as u64, |(_, current)| current.0.get()))
            }
            _ => {
                if let Some(rehearsal) = self.to.rehearsal {
                    rehearsal.newtypes.update(|count| count + 1);
                }
                visitor.visit_newtype_struct(self)
            }
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.view.open() {
            Opened::Sequence(elements) | Opened::Tuple(elements) => self.list(elements, visitor),
            Opened::Bytes(bytes) => SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor),
            _ => Err(self.unfit("a sequence")),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        match self.view.open() {
            Opened::Tuple(elements)
                if elements.len() == len || elements.len() < len && self.to.pads_tuples =>
            {
                self.list(elements, visitor)
            }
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
        match self.view.open() {
            Opened::Map(parts) => visitor.visit_map(self.children(parts, &[])),
            // A struct that has gained a flattened field asks for a map.
            Opened::Struct(_) if self.to.shape.asks_what_comes => self.deserialize_struct("", &[], visitor),
            _ => Err(self.unfit("a map")),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.view.open() {
            // A struct that has not changed is given as it always is, which is faster, and suits one that takes no
            // names.
            Opened::Struct(fields) if fields.are_named(known) && self.to.rehearsal.is_none() => {
                self.list(fields, visitor)
            }
            Opened::Struct(fields) => visitor.visit_map(self.children(fields, known)),
            Opened::Scalar(Scalar::Unit) => {
                visitor.visit_map(MapDeserializer::new(iter::empty::<((), ())>()))
            }
            _ => Err(self.unfit("a struct")),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Opened::Variant(_, names, value) = self.view.open() else { return Err(self.unfit("an enum")) };
        visitor.visit_enum(Variant(self.to.choose(names, known), self.of(value)))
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
