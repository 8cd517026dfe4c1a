//! Giving a plain value to any serializer.
//!
//! serde's structs and enums need names that live for ever, and those of a run-time type do not. So it is shown
//! with maps, strings and tuples, which most formats write just as they write a struct or an enum.

use super::scalar::Scalar;
use super::view::{Opened, View};
use crate::support::fault::Fault;
use crate::value::tagged;
use alloc::vec::Vec;
use serde::ser::{Serialize, SerializeMap, SerializeTuple, Serializer};

/// In [`Style::Marked`], a newtype of this name is around each map that stands for a struct or a variant.
pub(crate) const FIELDS_NAME: &str = "$slotworld::Fields";

/// How structs and enums are spelt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// A struct is a map. A variant is its name, or a map from that to its value.
    Named,
    /// The same, for a serializer that must tell those maps from real ones.
    Marked,
    /// A struct is a tuple, and a variant is a tuple of its index and its value. It is for formats that hold no names.
    Positional,
}

struct Styled<'a>(View<'a>, Style);

/// A struct or a variant as a map.
struct Fields<'a>(View<'a>, Style);

impl View<'_> {
    /// No less than the length of `to_tagged`.
    pub(in crate::value) fn tagged_size(self) -> Result<usize, Fault> {
        tagged::size(&Styled(self, Style::Marked), tagged::Options::STORED)
    }

    /// The tagged bytes that hold the same, under the names of its shape.
    pub(in crate::value) fn to_tagged(self) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        tagged::write(
            &Styled(self, Style::Marked),
            tagged::Options { is_plain: true, ..tagged::Options::STORED },
            &mut bytes,
        )
        .map(|()| bytes)
    }

    #[inline]
    pub(crate) fn show<S: Serializer>(self, style: Style, serializer: S) -> Result<S::Ok, S::Error> {
        Styled(self, style).serialize(serializer)
    }
}

#[inline]
fn show_scalar<S: Serializer>(scalar: Scalar<'_>, width: usize, out: S) -> Result<S::Ok, S::Error> {
    match (scalar, width) {
        (Scalar::Unit, _) => out.serialize_unit(),
        (Scalar::Bool(value), _) => out.serialize_bool(value),
        (Scalar::Unsigned(value), 1) => out.serialize_u8(value as u8),
        (Scalar::Unsigned(value), 2) => out.serialize_u16(value as u16),
        (Scalar::Unsigned(value), 4) => out.serialize_u32(value as u32),
        (Scalar::Unsigned(value), 8) => out.serialize_u64(value as u64),
        (Scalar::Unsigned(value), _) => out.serialize_u128(value),
        (Scalar::Signed(value), 1) => out.serialize_i8(value as i8),
        (Scalar::Signed(value), 2) => out.serialize_i16(value as i16),
        (Scalar::Signed(value), 4) => out.serialize_i32(value as i32),
        (Scalar::Signed(value), 8) => out.serialize_i64(value as i64),
        (Scalar::Signed(value), _) => out.serialize_i128(value),
        (Scalar::F32(value), _) => out.serialize_f32(value),
        (Scalar::F64(value), _) => out.serialize_f64(value),
        (Scalar::Char(value), _) => out.serialize_char(value),
        (Scalar::Str(value), _) => out.serialize_str(value),
        (Scalar::Entity(value), _) => value.serialize(out),
        (Scalar::Handle(value), _) => value.serialize(out),
    }
}

impl Serialize for Styled<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(view, style) = *self;
        let styled = |part| Self(part, style);
        match (view.open(), style) {
            (Opened::Scalar(scalar), _) => show_scalar(scalar, view.bytes.len(), out),
            (Opened::Bytes(bytes), _) => out.serialize_bytes(bytes),
            (Opened::Option(inner), _) => inner.map(styled).serialize(out),
            (Opened::Sequence(elements), _) => out.collect_seq(elements.map(styled)),
            (Opened::Map(mut parts), _) => {
                let mut map = out.serialize_map(Some(parts.len() / 2))?;
                while let Some((key, value)) = parts.next().zip(parts.next()) {
                    map.serialize_entry(&styled(key), &styled(value))?;
                }
                map.end()
            }
            (Opened::Tuple(mut parts), _) | (Opened::Struct(mut parts), Style::Positional) => {
                let mut tuple = out.serialize_tuple(parts.len())?;
                parts.try_for_each(|part| tuple.serialize_element(&styled(part)))?;
                tuple.end()
            }
            (Opened::Variant(index, _, value), Style::Positional) => (index, styled(value)).serialize(out),
            (Opened::Variant(_, names, value), _) if value.is_unit() => out.serialize_str(&names[0]),
            (_, Style::Marked) => out.serialize_newtype_struct(FIELDS_NAME, &Fields(view, style)),
            (_, Style::Named) => Fields(view, style).serialize(out),
        }
    }
}

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0.open() {
            Opened::Variant(_, names, value) => {
                let mut map = out.serialize_map(Some(1))?;
                map.serialize_entry(&*names[0], &Styled(value, self.1)).and_then(|()| map.end())
            }
            Opened::Struct(mut fields) => {
                let mut map = out.serialize_map(Some(fields.len()))?;
                while let Some((names, value)) = fields.next_names().zip(fields.next()) {
                    map.serialize_entry(&*names[0], &Styled(value, self.1))?;
                }
                map.end()
            }
            _ => unreachable!("only structs and variants have fields"),
        }
    }
}
