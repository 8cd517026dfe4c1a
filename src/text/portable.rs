//! Which values JSON, RON, TOML, MessagePack and CBOR all hold in their types' own serde forms.
//!
//! | A portable value has no | Because |
//! |---|---|
//! | infinity or NaN, and no `Some` of a `None` | JSON writes `null` for them |
//! | `None` outside a struct's field, and no unit inside anything | TOML has neither |
//! | key that is not a string, an integer or a `bool` | keys are strings in JSON and TOML |
//! | map whose keys do not ascend as strings | TOML sorts them |
//! | `f32` whose digits round wrongly by way of an `f64` | JSON and TOML read them so |
//! | string of bytes | JSON and TOML give a list back |
//! | 128-bit integer, and no name that is not an identifier | RON refuses them |

use crate::handle::{ENTITY_NAME, HANDLE_NAME, PoolId};
use crate::value::tagged::{self, Options, Token};
use crate::value::{FIELDS_NAME, Fault};
use alloc::{string::String, string::ToString, vec::Vec};
use core::cell::Cell;
use serde::ser::{self, Serialize};

/// No value nests more deeply. TOML reads 80 levels, and RON counts two for each of its 128.
pub(super) const MAX_DEPTH: usize = 48;

/// What was seen of a portable value.
#[derive(Default)]
pub(super) struct Survey {
    is_readable: bool,
    is_marker: Cell<bool>,
    newtypes: Cell<usize>,
    /// How often it has asked whether the format is human-readable, and how many of those were the library's own handles.
    questions: Cell<usize>,
    handles: Cell<usize>,
}

impl Survey {
    /// `None` if the value is not portable.
    pub(super) fn of(value: &impl Serialize, is_readable: bool) -> Option<Self> {
        let survey = Self { is_readable, ..Self::default() };
        value.serialize(Visit { survey: &survey, place: Place::Top, depth: 0 }).ok().map(|()| survey)
    }

    /// Whether it is a unit, which has a spelling of its own.
    pub(super) fn is_marker(&self) -> bool {
        self.is_marker.get()
    }

    pub(super) fn newtypes(&self) -> usize {
        self.newtypes.get()
    }

    /// Whether one of the game's types in it may have a human-readable form that differs from its binary one.
    pub(super) fn has_other_form(&self) -> bool {
        self.questions.get() > self.handles.get()
    }
}

/// Nobody sees the message: the writer goes on to the next spelling.
fn require(holds: bool) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::new("it is not portable")) }
}

fn identifier(name: &str) -> Result<(), Fault> {
    let fits = |letter: char| letter.is_alphanumeric() || "_.+-".contains(letter);
    require(!name.is_empty() && name.chars().all(fits))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Top,
    Field,
    Key,
    /// It is the map that stands for a run-time type's struct or variant.
    Fields,
    Other,
}

/// Takes one part of a value.
#[derive(Clone, Copy)]
struct Visit<'a> {
    survey: &'a Survey,
    place: Place,
    depth: usize,
}

impl<'a> Visit<'a> {
    fn inside(self, place: Place) -> Result<Self, Fault> {
        require(self.depth < MAX_DEPTH).map(|()| Self { place, depth: self.depth + 1, ..self })
    }

    /// Its parts, which are in this place. `names` are those that RON writes.
    fn parts(self, names: &[&str], place: Place) -> Result<Parts<'a>, Fault> {
        require(self.place != Place::Key)?;
        names.iter().try_for_each(|name| identifier(name))?;
        // A variant is a level of its own.
        let outer = if names.len() > 1 { self.inside(place)? } else { self };
        Ok(Parts { visit: outer.inside(place)?, last_key: None })
    }
}

macro_rules! always {
    ($($method:ident $type:ty),*) => {$(
        fn $method(self, _: $type) -> Result<(), Fault> {
            Ok(())
        }
    )*};
}

impl<'a> ser::Serializer for Visit<'a> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeTupleVariant = Parts<'a>;
    type SerializeMap = Parts<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Parts<'a>;

    always! {
        serialize_bool bool, serialize_char char, serialize_str &str, serialize_i8 i8, serialize_i16 i16,
        serialize_i32 i32, serialize_i64 i64, serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64
    }

    fn is_human_readable(&self) -> bool {
        self.survey.questions.update(|count| count + 1);
        self.survey.is_readable
    }

    fn serialize_i128(self, _: i128) -> Result<(), Fault> {
        require(false)
    }

    fn serialize_u128(self, _: u128) -> Result<(), Fault> {
        require(false)
    }

    fn serialize_bytes(self, _: &[u8]) -> Result<(), Fault> {
        // The binary form of a type such as a UUID goes only to the formats that have bytes.
        require(!self.survey.is_readable && self.survey.has_other_form())
    }

    fn serialize_f32(self, value: f32) -> Result<(), Fault> {
        require(value.is_finite() && value.to_string().parse::<f64>().is_ok_and(|wide| wide as f32 == value))
    }

    fn serialize_f64(self, value: f64) -> Result<(), Fault> {
        require(value.is_finite())
    }

    fn serialize_none(self) -> Result<(), Fault> {
        require(self.place == Place::Field)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Fault> {
        value.serialize(self.parts(&[], Place::Other)?.visit)
    }

    fn serialize_unit(self) -> Result<(), Fault> {
        require(self.place == Place::Top && self.depth == 0).map(|()| self.survey.is_marker.set(true))
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Fault> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, name: &'static str, _: u32, variant: &'static str) -> Result<(), Fault> {
        identifier(name).and_then(|()| identifier(variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        match name {
            ENTITY_NAME | HANDLE_NAME | PoolId::SERDE_NAME => self.survey.handles.update(|count| count + 1),
            FIELDS_NAME if self.place != Place::Key => {
                value.serialize(Self { place: Place::Fields, ..self })?
            }
            _ => {
                identifier(name)?;
                self.survey.newtypes.update(|count| count + 1);
                value.serialize(self.inside(self.place)?)?;
            }
        }
        Ok(())
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        identifier(name)?;
        value.serialize(self.parts(&[variant], Place::Other)?.visit)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Parts<'a>, Fault> {
        self.parts(&[], Place::Other)
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts<'a>, Fault> {
        self.parts(&[], Place::Other)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Parts<'a>, Fault> {
        self.parts(&[], if self.place == Place::Fields { Place::Field } else { Place::Other })
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Result<Parts<'a>, Fault> {
        self.parts(&[name], Place::Other)
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Parts<'a>, Fault> {
        self.parts(&[name], Place::Field)
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Parts<'a>, Fault> {
        self.parts(&[name, variant], Place::Other)
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Parts<'a>, Fault> {
        self.parts(&[name, variant], Place::Field)
    }
}

/// Takes the parts of any compound value.
struct Parts<'a> {
    visit: Visit<'a>,
    last_key: Option<String>,
}

impl ser::SerializeMap for Parts<'_> {
    type Ok = ();
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        if self.visit.place == Place::Field {
            return Ok(());
        }
        key.serialize(Visit { place: Place::Key, ..self.visit })?;
        // Only the formats that are human-readable have strings for keys.
        let mut bytes = Vec::new();
        tagged::write(key, Options::STORED, &mut bytes)?;
        let text = Token::take(&mut &bytes[..]).key_text().map(String::from);
        require(text > self.last_key).map(|()| self.last_key = text)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        value.serialize(self.visit)
    }

    fn end(self) -> Result<(), Fault> {
        Ok(())
    }
}

macro_rules! parts {
    ($($trait:ident::$method:ident($($name:ident)?),)*) => {$(
        impl ser::$trait for Parts<'_> {
            type Ok = ();
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Fault> {
                $(identifier($name)?;)?
                value.serialize(self.visit)
            }

            fn end(self) -> Result<(), Fault> {
                Ok(())
            }
        }
    )*};
}

parts! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(name),
    SerializeStructVariant::serialize_field(name),
}
