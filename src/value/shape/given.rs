//! A value with only the fields that a text has given.
//!
//! A shape does not say what a field's default is. So a value that omits one is saved as tagged bytes that omit it too,
//! and the game's own type supplies the default when it loads them.

use super::show::Style;
use super::view::{Opened, View};
use crate::support::fault::Fault;
use crate::value::tagged::{self, Group, Token};
use alloc::vec::Vec;
use serde::ser::{Serialize, SerializeMap, Serializer};

/// A value whose omitted fields are zero, and the tagged transcript of the text that it was read from.
#[derive(Clone, Copy)]
struct Given<'a>(View<'a>, &'a [u8]);

impl View<'_> {
    /// Appends its tagged bytes, without the fields that the transcript lacks.
    pub(crate) fn write_as_given(self, transcript: &[u8], to: &mut Vec<u8>) -> Result<(), Fault> {
        tagged::write(&Given(self, transcript), tagged::Options::STORED, to)
    }
}

impl Serialize for Given<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (Self(view, whole), mut rest) = (*self, self.1);
        let Token::Group(group, len) = Token::take(&mut rest) else { return view.show(Style::Marked, out) };
        let mut next = || tagged::split_off(&mut rest);
        match (view.open(), group) {
            (Opened::Option(Some(inner)), _) => out.serialize_some(&Self(inner, whole)),
            (Opened::Sequence(items) | Opened::Tuple(items), Group::List) if items.len() == len => {
                out.collect_seq(items.map(|item| Self(item, next())))
            }
            (Opened::Map(mut parts), Group::Record) if parts.len() == 2 * len => {
                let mut map = out.serialize_map(Some(len))?;
                while let Some((key, value)) = parts.next().zip(parts.next()) {
                    map.serialize_entry(&Self(key, next()), &Self(value, next()))?;
                }
                map.end()
            }
            (Opened::Variant(_, names, value), Group::Record) if len == 1 && !value.is_unit() => {
                next();
                let mut map = out.serialize_map(Some(1))?;
                map.serialize_entry(&*names[0], &Self(value, next())).and_then(|()| map.end())
            }
            (Opened::Struct(mut fields), Group::Record) => {
                let given = Vec::from_iter((0..len).map(|_| (Token::take(&mut next()), next())));
                let mut map = out.serialize_map(Some(len))?;
                while let Some((names, value)) = fields.next_names().zip(fields.next()) {
                    let is_named = |key: &Token<'_>| matches!(key, Token::Str(key) if names.iter().any(|it| it.as_bytes() == *key));
                    if let Some((_, transcript)) = given.iter().find(|(key, _)| is_named(key)) {
                        map.serialize_entry(&*names[0], &Self(value, transcript))?;
                    }
                }
                map.end()
            }
            _ => view.show(Style::Marked, out),
        }
    }
}
