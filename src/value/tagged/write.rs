//! Values to tagged bytes. One serializer feeds either a buffer or a hash.

use super::sink::{Buffer, Options, Sink, Size};
use super::token::{self as tag, Group};
use crate::handle::{ENTITY_NAME, Entity};
use crate::support::fault::Fault;
use crate::value::plain::{STAGE, is_hashed};
use crate::value::shape::FIELDS_NAME;
use alloc::{string::ToString, vec::Vec};
use core::fmt::{self, Write};
use serde::ser::{self, Serialize};
use smallvec::SmallVec;

/// Appends a value to a buffer.
#[inline]
pub(crate) fn write<T: Serialize + ?Sized>(
    value: &T,
    options: Options,
    to: &mut Vec<u8>,
) -> Result<(), Fault> {
    value.serialize(Tagger::new(&mut Buffer { bytes: to, options }))
}

/// No less than the number of bytes that [`write`] appends.
pub(crate) fn size(value: &dyn erased_serde::Serialize, options: Options) -> Result<usize, Fault> {
    let mut size = Size(0, options);
    value.serialize(Tagger::new(&mut size)).map(|()| size.0)
}

/// The serializer of one value.
pub(super) struct Tagger<'a, S> {
    sink: &'a mut S,
    /// How many `Some`s are directly around the value.
    somes: u32,
    /// The name of the newtype around it, if that is one of the library's.
    mark: Mark,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    None,
    Entity,
    Fields,
}

/// Collects formatted text, which is formatted only once because some values allow no more.
struct Formatted(SmallVec<[u8; STAGE]>);

impl Write for Formatted {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

#[inline(never)]
fn put_formatted(sink: &mut impl Sink, text: fmt::Arguments<'_>) -> Result<(), Fault> {
    let mut formatted = Formatted(SmallVec::new());
    formatted.write_fmt(text).map_err(Fault::new)?;
    let marked = formatted.0.strip_prefix(ENTITY_NAME.as_bytes());
    match marked.and_then(|text| str::from_utf8(text).ok()?.parse::<Entity>().ok()) {
        Some(entity) => sink.fixed(tag::ENTITY, entity.to_bits(), 8),
        None => sink.bytes(tag::STR, &formatted.0),
    }
    Ok(())
}

/// The `f64` of an `f32`'s shortest digits, unless that would round to another `f32`.
#[cold]
fn shortened(value: f32) -> Option<f64> {
    value.to_string().parse().ok().filter(|&wide: &f64| wide as f32 == value)
}

impl<'a, S: Sink> Tagger<'a, S> {
    #[inline]
    pub(super) fn new(sink: &'a mut S) -> Self {
        Self { sink, somes: 0, mark: Mark::None }
    }

    #[inline]
    fn fixed(self, tag: u8, bits: u64, width: usize) -> Result<(), Fault> {
        self.sink.fixed(tag, bits, width);
        Ok(())
    }

    #[inline]
    fn bytes(self, tag: u8, bytes: &[u8]) -> Result<(), Fault> {
        self.sink.bytes(tag, bytes);
        Ok(())
    }

    #[inline]
    fn group(self, group: Group, len: usize) -> Items<'a, S> {
        Items { open: self.sink.open(group, len), sink: self.sink, variant: None }
    }

    /// A variant with a value is a record from its name to that value.
    #[inline]
    fn variant(self, name: &str, group: Group, len: usize) -> Items<'a, S> {
        let variant = Some(self.sink.open(Group::Record, 1));
        self.sink.bytes(tag::STR, name.as_bytes());
        Items { variant, ..self.group(group, len) }
    }
}

macro_rules! widened {
    ($($method:ident $type:ty => $wide:ident),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<(), Fault> {
            self.$wide(value.into())
        }
    )*};
}

impl<'a, S: Sink> ser::Serializer for Tagger<'a, S> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Items<'a, S>;
    type SerializeTuple = Items<'a, S>;
    type SerializeTupleStruct = Items<'a, S>;
    type SerializeTupleVariant = Items<'a, S>;
    type SerializeMap = Items<'a, S>;
    type SerializeStruct = Items<'a, S>;
    type SerializeStructVariant = Items<'a, S>;

    widened! {
        serialize_u8 u8 => serialize_u64, serialize_u16 u16 => serialize_u64, serialize_u32 u32 => serialize_u64,
        serialize_i8 i8 => serialize_i64, serialize_i16 i16 => serialize_i64, serialize_i32 i32 => serialize_i64
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.sink.options().is_readable
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<(), Fault> {
        self.fixed(if value { tag::TRUE } else { tag::FALSE }, 0, 0)
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Result<(), Fault> {
        if self.mark == Mark::Entity {
            return self.fixed(tag::ENTITY, value, 8);
        }
        self.sink.unsigned(value);
        Ok(())
    }

    #[inline]
    fn serialize_i64(self, value: i64) -> Result<(), Fault> {
        match value.try_into() {
            Ok(value) => self.sink.unsigned(value),
            Err(_) => self.sink.negative(value),
        }
        Ok(())
    }

    fn serialize_u128(self, value: u128) -> Result<(), Fault> {
        match value.try_into() {
            Ok(narrow) => self.serialize_u64(narrow),
            Err(_) => self.bytes(tag::UNSIGNED + tag::WIDE, &value.to_le_bytes()),
        }
    }

    fn serialize_i128(self, value: i128) -> Result<(), Fault> {
        match (value.try_into(), value.try_into()) {
            (Ok(unsigned), _) => self.serialize_u128(unsigned),
            (_, Ok(narrow)) => self.serialize_i64(narrow),
            _ => self.bytes(tag::SIGNED + tag::WIDE, &value.to_le_bytes()),
        }
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<(), Fault> {
        match self.sink.options().shortens_floats.then(|| shortened(value)).flatten() {
            Some(wide) => self.serialize_f64(wide),
            None => self.fixed(tag::F32, value.to_bits().into(), 4),
        }
    }

    /// As with integers, a number has one encoding whatever its type, so that a text need not name the type.
    #[inline]
    fn serialize_f64(self, value: f64) -> Result<(), Fault> {
        match value as f32 {
            narrow if f64::from(narrow) == value => self.fixed(tag::F32, narrow.to_bits().into(), 4),
            _ => self.fixed(tag::F64, value.to_bits(), 8),
        }
    }

    fn serialize_char(self, value: char) -> Result<(), Fault> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<(), Fault> {
        self.bytes(tag::STR, value.as_bytes())
    }

    /// serde's default would allocate a `String`. The flag makes an entity say that it is one.
    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Result<(), Fault> {
        put_formatted(self.sink, format_args!("{value:-}"))
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result<(), Fault> {
        self.bytes(tag::BYTES, value)
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Fault> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Fault> {
        value.serialize(Self { somes: self.somes + 1, ..self })
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), Fault> {
        (0..self.somes).for_each(|_| self.sink.fixed(tag::SOME, 0, 0));
        self.fixed(tag::NULL, 0, 0)
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Fault> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Result<(), Fault> {
        self.serialize_str(name)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        let mark = match name {
            ENTITY_NAME => Mark::Entity,
            FIELDS_NAME => Mark::Fields,
            _ => Mark::None,
        };
        value.serialize(Self { mark, ..self })
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        let mut record = self.group(Group::Record, 1);
        record.field(name, value).map(|()| record.close(false))
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Items<'a, S>, Fault> {
        Ok(self.group(Group::List, len.unwrap_or(0)))
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Items<'a, S>, Fault> {
        Ok(self.group(Group::List, len))
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<Items<'a, S>, Fault> {
        Ok(self.group(Group::List, len))
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, len: usize) -> Result<Items<'a, S>, Fault> {
        Ok(self.group(Group::Record, len))
    }

    /// A map that comes this way has passed through `flatten` or `tag`, or is written by hand. It may be a hash map.
    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Items<'a, S>, Fault> {
        let is_ordered = self.sink.options().is_plain && self.mark != Mark::Fields;
        Ok(self.group(if is_ordered { Group::Map } else { Group::Record }, len.unwrap_or(0)))
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Items<'a, S>, Fault> {
        Ok(self.variant(name, Group::List, len))
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Items<'a, S>, Fault> {
        Ok(self.variant(name, Group::Record, len))
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> Result<(), Fault> {
        let (mut elements, sorts) = (elements.into_iter(), is_hashed::<I>());
        let mut items = self.group(if sorts { Group::Set } else { Group::List }, elements.size_hint().0);
        elements.try_for_each(|element| items.last(&element)).map(|()| items.close(sorts))
    }

    #[inline]
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<(), Fault> {
        let (mut entries, sorts) = (entries.into_iter(), is_hashed::<I>());
        let mut items = self.group(if sorts { Group::Record } else { Group::Map }, entries.size_hint().0);
        entries.try_for_each(|(key, value)| items.key(&key).and_then(|()| items.last(&value)))?;
        items.close(sorts);
        Ok(())
    }
}

/// A group that has been begun.
pub(super) struct Items<'a, S: Sink> {
    sink: &'a mut S,
    open: S::Open,
    /// The record around it, if it is the value of a variant.
    variant: Option<S::Open>,
}

impl<S: Sink> Items<'_, S> {
    #[inline]
    fn key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        key.serialize(Tagger::new(&mut *self.sink))
    }

    /// Writes the value that ends an item.
    #[inline]
    fn last<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        self.key(value).map(|()| self.sink.end_item(&mut self.open))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Fault> {
        self.sink.name(name);
        self.last(value)
    }

    #[inline]
    fn close(self, sorts: bool) {
        self.sink.close(self.open, sorts);
        if let Some(mut variant) = self.variant {
            self.sink.end_item(&mut variant);
            self.sink.close(variant, false);
        }
    }
}

// With these inlined, the name of a field is a constant to the sink.
macro_rules! items {
    ($($trait:ident: $($method:ident($($name:ident)?) => $own:ident)*,)*) => {$(
        impl<S: Sink> ser::$trait for Items<'_, S> {
            type Ok = ();
            type Error = Fault;

            $(#[cfg_attr(not(debug_assertions), inline(always))]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Fault> {
                self.$own($($name,)? value)
            })*

            #[inline]
            fn end(self) -> Result<(), Fault> {
                self.close(false);
                Ok(())
            }
        }
    )*};
}

items! {
    SerializeSeq: serialize_element() => last,
    SerializeTuple: serialize_element() => last,
    SerializeTupleStruct: serialize_field() => last,
    SerializeTupleVariant: serialize_field() => last,
    SerializeMap: serialize_key() => key serialize_value() => last,
    SerializeStruct: serialize_field(name) => field,
    SerializeStructVariant: serialize_field(name) => field,
}
