//! Reading a value of no known type from any self-describing format, into tagged bytes. It undoes what `spell.rs` does.

use super::sink::{Buffer, Options, Sink};
use super::spell::{BYTES, FLOATS, GROUPS, HEX, INTEGER, NULL, SOME, TEXT};
use super::token::{self as tag, Group, Token, check_front};
use super::write::Tagger;
use crate::handle::Entity;
use crate::support::fault::Fault;
use crate::support::name::Quoted;
use crate::value::limits::{Limits, Quota};
use crate::value::shape::{Depth, repeated_key};
use alloc::{collections::BTreeSet, string::String, string::ToString, vec::Vec};
use core::fmt;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use twox_hash::XxHash3_64;

/// Gives the bytes of one tagged value, which have been checked against `max_depth`.
pub(crate) fn parse<'de, D: Deserializer<'de>>(from: D, max_depth: u32) -> Result<Vec<u8>, D::Error> {
    let mut bytes = Vec::new();
    let out = &mut Buffer { bytes: &mut bytes, options: Options::STORED };
    let limits = Limits { depth: max_depth, ..Limits::OWN_VALUES };
    Seed { out, depth: Depth::of_deserializer(max_depth), limits, may_mark: false }.deserialize(from)?;
    check_front(&bytes, &mut Quota::new(limits, 0), &mut |_, _| {}).map_err(de::Error::custom)?;
    Ok(bytes)
}

pub(crate) fn from_hex(digits: &str) -> Result<Vec<u8>, Fault> {
    let digit = |digit: Option<&u8>| char::from(*digit?).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair.first())? << 4 | digit(pair.get(1))?) as u8);
    let bytes: Option<Vec<u8>> = digits.as_bytes().chunks(2).map(byte).collect();
    bytes.ok_or_else(|| Fault::new("expected pairs of hexadecimal digits"))
}

/// What has been read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Found {
    Value,
    /// A string that starts with `$` and is no escape. It stands for itself.
    Dollar,
    /// The string at the start of a list that says what the list stands for. Nothing has been written.
    Mark(Option<Group>),
}

/// Appends one value. It is also that value's visitor.
struct Seed<'a, 'b> {
    out: &'a mut Buffer<'b>,
    depth: Depth,
    limits: Limits,
    /// Whether the value is the first of a list.
    may_mark: bool,
}

impl<'b> Seed<'_, 'b> {
    fn put<E: de::Error>(self, value: impl Serialize) -> Result<Found, E> {
        value.serialize(Tagger::new(self.out)).map(|()| Found::Value).map_err(E::custom)
    }

    fn child<E: de::Error>(&mut self, may_mark: bool) -> Result<Seed<'_, 'b>, E> {
        Ok(Seed {
            depth: self.depth.deeper(false).map_err(E::custom)?,
            out: self.out,
            limits: self.limits,
            may_mark,
        })
    }

    /// Reads a string that starts with `$`.
    fn escape(self, text: &str) -> Result<Found, Fault> {
        let mark =
            GROUPS.iter().find(|it| it.0 == text).map(|it| Some(it.1)).or((text == SOME).then_some(None));
        if let Some(mark) = mark.filter(|_| self.may_mark) {
            Ok(Found::Mark(mark))
        } else if text == NULL {
            self.put(())
        } else if let Some(&(_, bits)) = FLOATS.iter().find(|it| it.0 == text) {
            self.put(f32::from_bits(bits))
        } else if let Some(text) = text.strip_prefix(TEXT) {
            self.put(text)
        } else if let Some(digits) = text.strip_prefix(INTEGER) {
            match digits.parse::<u128>() {
                Ok(number) => self.put(number),
                Err(_) => self.put(digits.parse::<i128>().map_err(Fault::new)?),
            }
        } else if let Some(digits) = text.strip_prefix(BYTES) {
            Tagger::new(self.out).serialize_bytes(&from_hex(digits)?).map(|()| Found::Value)
        } else if let Some(digits) = text.strip_prefix(HEX) {
            let bytes = from_hex(digits)?;
            Fault::unless_used_up(check_front(&bytes, &mut Quota::new(self.limits, 0), &mut |_, _| {})?)?;
            self.out.bytes.extend(bytes);
            Ok(Found::Value)
        } else {
            self.put(text).map(|_| Found::Dollar)
        }
    }

    /// The number that the entry from this position on stands for. A parser that keeps every digit of its numbers hands
    /// one over as a map from a `$` and a Rust path to the digits.
    fn number_in_entry(&self, start: usize) -> Option<String> {
        let mut entry = &self.out.bytes[start..];
        match (Token::take(&mut entry), Token::take(&mut entry)) {
            (Token::Str(key), Token::Str(digits)) if Token::text(key).contains("::") => {
                Some(Token::text(digits).into()).filter(|digits: &String| digits.parse::<f64>().is_ok())
            }
            _ => None,
        }
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_, '_> {
    type Value = Found;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Found, D::Error> {
        from.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Found, E> {
            self.put(value)
        }
    )*};
}

impl<'de> Visitor<'de> for Seed<'_, '_> {
    type Value = Found;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map, a list, a string, a number or a `bool`")
    }

    scalars! {
        visit_bool bool, visit_u64 u64, visit_i64 i64, visit_u128 u128, visit_i128 i128, visit_f32 f32, visit_f64 f64
    }

    fn visit_unit<E: de::Error>(self) -> Result<Found, E> {
        self.put(())
    }

    fn visit_none<E: de::Error>(self) -> Result<Found, E> {
        self.put(())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Found, E> {
        match text.parse::<Entity>() {
            Ok(entity) => self.put(entity),
            Err(_) if text.starts_with('$') => self.escape(text).map_err(E::custom),
            Err(_) => self.put(text),
        }
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Found, E> {
        self.out.bytes(tag::BYTES, bytes);
        Ok(Found::Value)
    }

    fn visit_some<D: Deserializer<'de>>(mut self, from: D) -> Result<Found, D::Error> {
        let start = self.out.bytes.len();
        self.child(false)?.deserialize(from)?;
        if matches!(self.out.bytes[start], tag::NULL | tag::SOME) {
            self.out.bytes.insert(start, tag::SOME);
        }
        Ok(Found::Value)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(mut self, from: D) -> Result<Found, D::Error> {
        self.child(false)?.deserialize(from)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Found, A::Error> {
        let (start, mut open) = (self.out.bytes.len(), self.out.open(Group::List, 0));
        let (mut group, mut values) = (Some(Group::List), 0);
        let mut may_mark = true;
        while let Some(found) = list.next_element_seed(self.child(core::mem::take(&mut may_mark))?)? {
            if let Found::Mark(mark) = found {
                group = mark;
                continue;
            }
            values += 1;
            if values % group.map_or(1, Group::arity) == 0 {
                self.out.end_item(&mut open);
            }
        }
        match group {
            Some(group) if values % group.arity() == 0 => {
                self.out.bytes[start] = group as u8;
                self.out.close(open, false);
            }
            Some(_) => return Err(de::Error::custom("the last key has no value after it")),
            // The header of an empty list has two bytes, and a `Some` has one.
            None if values == 1 => {
                let is_needed = matches!(self.out.bytes[start + 2], tag::NULL | tag::SOME);
                self.out.bytes.splice(start..start + 2, is_needed.then_some(tag::SOME));
            }
            None => return Err(de::Error::custom(format_args!("`{SOME}` needs one value after it"))),
        }
        Ok(Found::Value)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Found, A::Error> {
        let (start, mut open) = (self.out.bytes.len(), self.out.open(Group::Record, 0));
        let (mut keys, mut number) = (BTreeSet::new(), None);
        let mut entry = self.out.bytes.len();
        while let Some(found) = map.next_key_seed(self.child(false)?)? {
            let mut key = &self.out.bytes[entry..];
            if !keys.insert(XxHash3_64::oneshot(key)) {
                let shown = Token::take(&mut key).key_text().unwrap_or_else(|| "...".to_string().into());
                return Err(de::Error::custom(repeated_key(Quoted(&shown))));
            }
            map.next_value_seed(self.child(false)?)?;
            self.out.end_item(&mut open);
            number =
                (found == Found::Dollar && keys.len() == 1).then(|| self.number_in_entry(entry)).flatten();
            entry = self.out.bytes.len();
        }
        if let Some(number) = number {
            self.out.bytes.truncate(start);
            return match (number.parse::<i128>(), number.parse::<u128>()) {
                (Ok(signed), _) => self.put(signed),
                (_, Ok(unsigned)) => self.put(unsigned),
                _ => self.put(number.parse::<f64>().map_err(de::Error::custom)?),
            };
        }
        self.out.close(open, false);
        Ok(Found::Value)
    }
}
