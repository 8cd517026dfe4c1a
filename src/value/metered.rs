//! Counting the memory of a value while its type reads it from any deserializer.
//!
//! A type-erased deserializer cannot see the sizes of the parts that it hands out. So this adapter goes between
//! that one and the type, where they are known.

use super::limits::{Room, is_a_vec};
use crate::error::Error;
use alloc::{string::String, vec::Vec};
use core::fmt;
use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

/// A part of up to this size is not counted as a possible `Box`, since its own text has earned that much.
const FREE_BOX: usize = 32;

/// What is left of `Limits::memory` for one value.
pub(crate) trait Meter {
    /// Counts memory. Call it before the memory is taken.
    fn spend_memory(&self, bytes: u64) -> Result<(), Error>;

    /// Whether a collection may make room for this many elements before their size is known.
    fn affords(&self, elements: usize) -> bool;
}

/// A deserializer, a seed, or the access to an enum or to fields, each of which wraps whatever it hands on.
pub(crate) struct Metered<'m, T>(pub(crate) T, pub(crate) &'m dyn Meter);

/// A type's visitor, and whether the input decides how many elements it gets.
struct Watch<'m, V, const IS_COLLECTION: bool>(V, &'m dyn Meter);

macro_rules! forward {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            self.0.$method($($name,)* visitor)
        }
    )*};
}

/// For the parts that have others inside them. The type's size is counted, since it may be in a `Box`.
macro_rules! enter {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            if size_of::<V::Value>() > FREE_BOX {
                self.1.spend_memory(size_of::<V::Value>() as u64).map_err(de::Error::custom)?;
            }
            self.0.$method($($name,)* Watch::<_, false>(visitor, self.1))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Metered<'_, D> {
    type Error = D::Error;

    forward! {
        deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_unit() deserialize_identifier() deserialize_ignored_any()
    }

    enter! {
        deserialize_option() deserialize_unit_struct(name: &'static str)
        deserialize_newtype_struct(name: &'static str) deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    /// Each element is spelt out and counted by itself, so the whole is not.
    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_tuple(len, Watch::<_, false>(visitor, self.1))
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_seq(Watch::<_, true>(visitor, self.1))
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_map(Watch::<_, true>(visitor, self.1))
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_any(Watch::<_, true>(visitor, self.1))
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

macro_rules! leaves {
    ($($method:ident($($value:ident: $type:ty)?))*) => {$(
        #[inline]
        fn $method<E: de::Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            self.0.$method($($value)?)
        }
    )*};
}

impl<'de, V: Visitor<'de>, const IS_COLLECTION: bool> Visitor<'de> for Watch<'_, V, IS_COLLECTION> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    leaves! {
        visit_unit() visit_none() visit_bool(it: bool) visit_char(it: char) visit_f32(it: f32) visit_f64(it: f64)
        visit_i8(it: i8) visit_i16(it: i16) visit_i32(it: i32) visit_i64(it: i64) visit_i128(it: i128)
        visit_u8(it: u8) visit_u16(it: u16) visit_u32(it: u32) visit_u64(it: u64) visit_u128(it: u128)
        visit_str(it: &str) visit_borrowed_str(it: &'de str) visit_string(it: String)
        visit_bytes(it: &[u8]) visit_borrowed_bytes(it: &'de [u8]) visit_byte_buf(it: Vec<u8>)
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.0.visit_some(Metered(inner, self.1))
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.0.visit_newtype_struct(Metered(inner, self.1))
    }

    #[inline]
    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        self.0.visit_enum(Metered(access, self.1))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        match IS_COLLECTION {
            true => self.0.visit_seq(Elements::new::<V::Value>(access.size_hint(), access, self.1)),
            false => self.0.visit_seq(Metered(access, self.1)),
        }
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        match IS_COLLECTION {
            true => self.0.visit_map(Elements::new::<V::Value>(access.size_hint(), access, self.1)),
            false => self.0.visit_map(Metered(access, self.1)),
        }
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Metered<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(Metered(inner, self.1))
    }
}

impl<'de, 'm, A: EnumAccess<'de>> EnumAccess<'de> for Metered<'m, A> {
    type Error = A::Error;
    type Variant = Metered<'m, A::Variant>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        self.0.variant_seed(seed).map(|(name, variant)| (name, Metered(variant, self.1)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    #[inline]
    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.0.newtype_variant_seed(Metered(seed, self.1))
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, A::Error> {
        self.0.tuple_variant(len, Watch::<_, false>(visitor, self.1))
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.0.struct_variant(fields, Watch::<_, false>(visitor, self.1))
    }
}

/// The fields of a tuple or a struct.
impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_element_seed(Metered(seed, self.1))
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint().filter(|&len| self.1.affords(len))
    }
}

/// The fields of a struct.
impl<'de, A: MapAccess<'de>> MapAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_key_seed(seed)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(Metered(seed, self.1))
    }

    /// Without this, a struct that is read by name makes a call for each of its numbers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_value<T: de::Deserialize<'de>>(&mut self) -> Result<T, A::Error> {
        self.0.next_value_seed(Metered(core::marker::PhantomData, self.1))
    }
}

/// The elements of a sequence, or the entries of a map.
struct Elements<'m, A> {
    inner: A,
    meter: &'m dyn Meter,
    room: Room,
    hint: Option<usize>,
    len: u64,
    /// For how many elements memory has been counted.
    paid: u64,
    key_size: usize,
}

impl<'m, A> Elements<'m, A> {
    /// For a collection of type `C`. The input can claim any length.
    #[inline]
    fn new<C>(claimed: Option<usize>, inner: A, meter: &'m dyn Meter) -> Self {
        let room = if is_a_vec::<C>() { Room::DOUBLING } else { Room::ANY };
        let hint = claimed.filter(|&len| meter.affords(len));
        Self { inner, meter, room, hint, len: 0, paid: 0, key_size: 0 }
    }

    /// Counts the room that the collection has made for its hint. That waits for the first element, which shows
    /// their size, but comes before anything inside that element can make room too.
    #[inline]
    fn pay_for_hint<E: de::Error>(&mut self, size: usize) -> Result<(), E> {
        self.hint.map_or(Ok(()), |len| self.pay_up_to(len as u64, size))
    }

    #[inline]
    fn pay_for_one<E: de::Error>(&mut self, size: usize) -> Result<(), E> {
        self.len += 1;
        self.pay_up_to(self.len, size)
    }

    #[inline]
    fn pay_up_to<E: de::Error>(&mut self, len: u64, size: usize) -> Result<(), E> {
        if len > self.paid {
            let spare = if self.paid == 0 { self.room.spare } else { 0 };
            let bytes = Room { spare, ..self.room }.bytes(len - self.paid, size);
            self.paid = len;
            self.meter.spend_memory(bytes).map_err(E::custom)?;
        }
        Ok(())
    }

    #[inline]
    fn left(&self) -> Option<usize> {
        self.hint.map(|len| len.saturating_sub(self.len as usize))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Elements<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.pay_for_hint(size_of::<S::Value>())?;
        let element = self.inner.next_element_seed(Metered(seed, self.meter))?;
        if element.is_some() {
            self.pay_for_one(size_of::<S::Value>())?;
        }
        Ok(element)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.left()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Elements<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.key_size = size_of::<S::Value>();
        self.inner.next_key_seed(Metered(seed, self.meter))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        let size = self.key_size + size_of::<S::Value>();
        self.pay_for_hint(size)?;
        self.pay_for_one(size)?;
        self.inner.next_value_seed(Metered(seed, self.meter))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.left()
    }
}
