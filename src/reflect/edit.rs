//! Giving a serializer a value that was found by name, so that [`Schema::set`](crate::Schema::set) reads it back.

use crate::save::{name_of_f32, name_of_f64, style_for};
use crate::schema::Entry;
use crate::tables::{InStyle, Shown};
use crate::value::tagged::{Escapes, Options, Spelt};
use alloc::vec::Vec;
use core::fmt::Display;
use serde::ser::{self, Serialize, SerializeMap, Serializer};

#[inline]
pub(super) fn write_edit<S: Serializer>(entry: &Entry, value: Shown<'_>, out: S) -> Result<S::Ok, S::Error> {
    let is_buffered = entry.codec().is_some_and(|codec| codec.shape().asks_what_comes);
    let styled = InStyle(value, style_for::<S::Error>(out.is_human_readable()));
    match out.is_human_readable() {
        true => Exact(&styled, Context { name: &entry.name, is_buffered, is_in_some: false }).serialize(out),
        // serde reads such a type as human-readable whatever the format is, and it needs its names.
        false if is_buffered => {
            let mut bytes = Vec::new();
            value.write_tagged(Options::STORED, &mut bytes).map_err(ser::Error::custom)?;
            Spelt(&bytes, Escapes::None).serialize(out)
        }
        false => styled.serialize(out),
    }
}

#[derive(Clone, Copy)]
struct Context<'a> {
    name: &'a str,
    /// Whether serde may buffer the value when it is read, so that no other spelling could be undone.
    is_buffered: bool,
    is_in_some: bool,
}

impl Context<'_> {
    #[cold]
    fn refusal<E: ser::Error>(self) -> E {
        E::custom(format_args!(
            "`{}` holds an infinity, a NaN or a `Some(None)` that would not come back from JSON; use `to_data`",
            self.name
        ))
    }

    #[inline]
    fn inner(self) -> Self {
        Self { is_in_some: false, ..self }
    }
}

/// A value, a serializer or its compound part, which respells or refuses what JSON would write as `null` with no error.
struct Exact<'a, T>(T, Context<'a>);

impl<T: Serialize + ?Sized> Serialize for Exact<'_, &T> {
    #[inline]
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Exact(out, self.1))
    }
}

impl<S: Serializer> Exact<'_, S> {
    #[cold]
    fn float_by_name(self, name: &str) -> Result<S::Ok, S::Error> {
        if self.1.is_buffered { Err(self.1.refusal()) } else { self.0.serialize_str(name) }
    }

    #[cold]
    fn unit_in_some(self) -> Result<S::Ok, S::Error> {
        if self.1.is_buffered { Err(self.1.refusal()) } else { self.0.serialize_map(Some(0))?.end() }
    }
}

macro_rules! leaves {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method(self, $($name: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($name),*)
        }
    )*};
}

macro_rules! compounds {
    ($($method:ident($($name:ident: $type:ty),*) -> $compound:ident)*) => {$(
        type $compound = Exact<'a, S::$compound>;

        #[inline]
        fn $method(self, $($name: $type),*) -> Result<Self::$compound, S::Error> {
            self.0.$method($($name),*).map(|compound| Exact(compound, self.1.inner()))
        }
    )*};
}

impl<'a, S: Serializer> Serializer for Exact<'a, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    leaves! {
        serialize_bool(it: bool) serialize_char(it: char) serialize_str(it: &str) serialize_bytes(it: &[u8])
        serialize_i8(it: i8) serialize_i16(it: i16) serialize_i32(it: i32) serialize_i64(it: i64) serialize_i128(it: i128)
        serialize_u8(it: u8) serialize_u16(it: u16) serialize_u32(it: u32) serialize_u64(it: u64) serialize_u128(it: u128)
        serialize_unit_variant(name: &'static str, index: u32, variant: &'static str)
    }

    compounds! {
        serialize_seq(len: Option<usize>) -> SerializeSeq
        serialize_map(len: Option<usize>) -> SerializeMap
        serialize_tuple(len: usize) -> SerializeTuple
        serialize_tuple_struct(name: &'static str, len: usize) -> SerializeTupleStruct
        serialize_struct(name: &'static str, len: usize) -> SerializeStruct
        serialize_tuple_variant(name: &'static str, index: u32, variant: &'static str, len: usize) -> SerializeTupleVariant
        serialize_struct_variant(name: &'static str, index: u32, variant: &'static str, len: usize) -> SerializeStructVariant
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<S::Ok, S::Error> {
        if value.is_finite() { self.0.serialize_f32(value) } else { self.float_by_name(&name_of_f32(value)) }
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<S::Ok, S::Error> {
        if value.is_finite() { self.0.serialize_f64(value) } else { self.float_by_name(&name_of_f64(value)) }
    }

    #[inline]
    fn serialize_none(self) -> Result<S::Ok, S::Error> {
        if self.1.is_in_some { Err(self.1.refusal()) } else { self.0.serialize_none() }
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.0.serialize_some(&Exact(value, Context { is_in_some: true, ..self.1 }))
    }

    #[inline]
    fn serialize_unit(self) -> Result<S::Ok, S::Error> {
        if self.1.is_in_some { self.unit_in_some() } else { self.0.serialize_unit() }
    }

    #[inline]
    fn serialize_unit_struct(self, name: &'static str) -> Result<S::Ok, S::Error> {
        if self.1.is_in_some { self.unit_in_some() } else { self.0.serialize_unit_struct(name) }
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.0.serialize_newtype_struct(name, &Exact(value, self.1))
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.0.serialize_newtype_variant(name, index, variant, &Exact(value, self.1.inner()))
    }

    #[inline]
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.0.collect_str(value)
    }
}

macro_rules! parts {
    ($($trait:ident: $($method:ident($($name:ident)?))*,)*) => {$(
        impl<S: ser::$trait> ser::$trait for Exact<'_, S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), S::Error> {
                self.0.$method($($name,)? &Exact(value, self.1))
            })*

            #[inline]
            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

parts! {
    SerializeSeq: serialize_element(),
    SerializeTuple: serialize_element(),
    SerializeTupleStruct: serialize_field(),
    SerializeTupleVariant: serialize_field(),
    SerializeMap: serialize_key() serialize_value(),
    SerializeStruct: serialize_field(name),
    SerializeStructVariant: serialize_field(name),
}
