//! Giving tagged bytes to any serializer, as maps, lists, strings, numbers and `bool`s. `parse.rs` reads that back.
//!
//! What a format may lack is spelt as a string that starts with `$`, or as a list that starts with such a string.
//! docs/file-format.md lists these escapes.

use super::token::{Group, Token, split_off};
use crate::handle::Entity;
use alloc::{borrow::Cow, collections::BTreeSet, format};
use core::fmt;
use serde::ser::{Serialize, SerializeMap, SerializeSeq, Serializer};

pub(super) const NULL: &str = "$null";
pub(super) const TEXT: &str = "$text:";
pub(super) const INTEGER: &str = "$int:";
pub(super) const BYTES: &str = "$bytes:";
pub(super) const HEX: &str = "$hex:";
pub(super) const SOME: &str = "$some";
pub(super) const FLOATS: [(&str, u32); 3] =
    [("$inf", 0x7f80_0000), ("$-inf", 0xff80_0000), ("$NaN", 0x7fc0_0000)];
pub(super) const GROUPS: [(&str, Group); 3] =
    [("$set", Group::Set), ("$map", Group::Map), ("$record", Group::Record)];

/// How much is escaped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Escapes {
    /// Nothing. It is for a binary format, and for a Rust type that will read it.
    None,
    /// What JSON would lose of its meaning. A set is a list, and a map is an object if its keys allow that.
    ForJson,
    /// All that any format of texts would lose, so that the same bytes come back. What is nested more deeply than this
    /// is given in hexadecimal.
    ForText { depth: usize },
}

/// One value whose bytes have been checked.
#[derive(Clone, Copy)]
pub(crate) struct Spelt<'a>(pub(crate) &'a [u8], pub(crate) Escapes);

/// Prints bytes as hexadecimal digits.
pub(crate) struct Hex<'a>(pub(crate) &'a [u8]);

impl fmt::Display for Hex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// A string as it must be spelt, lest it be taken for an escape or an entity.
pub(crate) fn escaped(text: &str) -> Cow<'_, str> {
    if text.starts_with('$') || text.parse::<Entity>().is_ok() {
        format!("{TEXT}{text}").into()
    } else {
        text.into()
    }
}

impl<'a> Spelt<'a> {
    /// The values in the bytes that follow a token.
    fn children(self, mut bytes: &'a [u8], count: usize) -> impl Iterator<Item = Self> + Clone {
        let escapes = match self.1 {
            Escapes::ForText { depth } => Escapes::ForText { depth: depth - 1 },
            other => other,
        };
        // The last one has what is left, so a chain of nested values is not scanned again at each level.
        (1..=count).map(move |nth| Self(if nth == count { bytes } else { split_off(&mut bytes) }, escapes))
    }

    /// Whether an object can have these keys.
    fn is_object(self, group: Group, keys: impl Iterator<Item = Self>) -> bool {
        let (is_text, mut seen) = (matches!(self.1, Escapes::ForText { .. }), BTreeSet::new());
        let mut is_key = |Self(mut key, _)| {
            seen.insert(key)
                && match Token::take(&mut key) {
                    Token::Str(_) | Token::Entity(_) => true,
                    Token::Unsigned(_) | Token::Signed(_) | Token::Bool(_) => !is_text,
                    _ => false,
                }
        };
        self.1 == Escapes::None || !(is_text && group == Group::Map) && { keys }.all(&mut is_key)
    }

    fn group<S: Serializer>(
        self,
        group: Group,
        len: usize,
        rest: &'a [u8],
        out: S,
    ) -> Result<S::Ok, S::Error> {
        let mut children = self.children(rest, len * group.arity());
        if group.arity() == 2 && self.is_object(group, children.clone().step_by(2)) {
            let mut map = out.serialize_map(Some(len))?;
            while let Some((key, value)) = children.next().zip(children.next()) {
                map.serialize_entry(&key, &value)?;
            }
            return map.end();
        }
        let is_marked = group.arity() == 2 || matches!(self.1, Escapes::ForText { .. });
        let mark = GROUPS.iter().find(|it| it.1 == group && is_marked).map(|it| it.0);
        marked_list(mark, len * group.arity(), children, out)
    }
}

fn marked_list<'a, S: Serializer>(
    mark: Option<&str>,
    len: usize,
    mut values: impl Iterator<Item = Spelt<'a>>,
    out: S,
) -> Result<S::Ok, S::Error> {
    let mut list = out.serialize_seq(Some(len + mark.iter().len()))?;
    mark.into_iter().try_for_each(|mark| list.serialize_element(mark))?;
    values.try_for_each(|value| list.serialize_element(&value))?;
    list.end()
}

impl Serialize for Spelt<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(bytes, escapes) = *self;
        let (mut rest, is_text) = (bytes, matches!(escapes, Escapes::ForText { .. }));
        let in_hex = |out: S| out.collect_str(&format_args!("{HEX}{}", Hex(bytes)));
        let escaped_integer =
            |out: S, number: &dyn fmt::Display| out.collect_str(&format_args!("{INTEGER}{number}"));
        match (Token::take(&mut rest), escapes != Escapes::None) {
            (Token::Some | Token::Group(..), _) if escapes == (Escapes::ForText { depth: 0 }) => in_hex(out),
            (Token::Null, _) if is_text => out.serialize_str(NULL),
            (Token::Null, _) => out.serialize_unit(),
            (Token::Bool(value), _) => out.serialize_bool(value),
            (Token::Some, true) => marked_list(Some(SOME), 1, self.children(rest, 1), out),
            (Token::Some, false) => out.serialize_some(&Self(rest, escapes)),
            (Token::Unsigned(number), _) if is_text && number > i64::MAX as u64 => {
                escaped_integer(out, &number)
            }
            (Token::Unsigned(number), _) => out.serialize_u64(number),
            (Token::Signed(number), _) => out.serialize_i64(number),
            (Token::WideUnsigned(number), true) => escaped_integer(out, &u128::from_le_bytes(*number)),
            (Token::WideUnsigned(number), false) => out.serialize_u128(u128::from_le_bytes(*number)),
            (Token::WideSigned(number), true) => escaped_integer(out, &i128::from_le_bytes(*number)),
            (Token::WideSigned(number), false) => out.serialize_i128(i128::from_le_bytes(*number)),
            (Token::F32(number), true) if !number.is_finite() => {
                match FLOATS.iter().find(|(_, bits)| *bits == number.to_bits()) {
                    Some((name, _)) => out.serialize_str(name),
                    None => in_hex(out),
                }
            }
            (Token::F32(number), false) => out.serialize_f32(number),
            (Token::F32(number), true) => out.serialize_f64(number.into()),
            (Token::F64(number), true) if !number.is_finite() => in_hex(out),
            (Token::F64(number), _) => out.serialize_f64(number),
            (Token::Entity(entity), _) => out.serialize_str(entity.0.text().as_str()),
            (Token::Str(text), true) => out.serialize_str(&escaped(Token::text(text))),
            (Token::Str(text), false) => out.serialize_str(Token::text(text)),
            (Token::Bytes(bytes), true) => out.collect_str(&format_args!("{BYTES}{}", Hex(bytes))),
            (Token::Bytes(bytes), false) => out.serialize_bytes(bytes),
            (Token::Group(group, len), _) => self.group(group, len, rest, out),
        }
    }
}
