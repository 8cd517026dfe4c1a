//! One value as a format holds it.

use crate::save::Dialect;
use alloc::{boxed::Box, string::String, string::ToString, vec::Vec};
use serde::ser::{Serialize, SerializeStruct, Serializer};

pub(crate) enum Node {
    /// `None`, or a unit.
    Null,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    WideSigned(i128),
    WideUnsigned(u128),
    F32(f32),
    F64(f64),
    Char(char),
    Str(String),
    Bytes(Vec<u8>),
    Some(Box<Node>),
    Newtype(&'static str, Box<Node>),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
    Struct(&'static str, Vec<(&'static str, Node)>),
    Variant(&'static str, Option<Box<Node>>),
}

impl Node {
    /// What is inside any newtypes.
    #[inline]
    pub(super) fn peeled(&self) -> &Self {
        match self {
            Self::Newtype(_, inner) => inner.peeled(),
            other => other,
        }
    }

    #[inline]
    pub(super) fn is_null(&self) -> bool {
        matches!(self.peeled(), Self::Null)
    }

    /// The string that stands for it as a key, in a format whose keys are all strings.
    #[inline]
    pub(super) fn as_key(&self, dialect: Dialect) -> Option<String> {
        match self.peeled() {
            Self::Bool(key) => Some(key.to_string()),
            Self::Signed(key) => Some(key.to_string()),
            Self::Unsigned(key) => Some(key.to_string()),
            Self::WideSigned(key) => Some(key.to_string()),
            Self::WideUnsigned(key) => Some(key.to_string()),
            Self::F32(key) if dialect == Dialect::Json => Some(key.to_string()),
            Self::F64(key) if dialect == Dialect::Json => Some(key.to_string()),
            Self::Char(key) => Some(key.to_string()),
            Self::Str(key) => Some(key.clone()),
            Self::Variant(key, None) => Some(key.to_string()),
            _ => None,
        }
    }

    /// How many levels the format's reader counts in it, against [`Dialect::max_depth`].
    #[inline]
    pub(super) fn depth(&self, dialect: Dialect) -> usize {
        let ron = usize::from(dialect == Dialect::Ron);
        let collection = |items: &mut dyn Iterator<Item = &Self>| {
            1 + items.map(|item| ron + item.depth(dialect)).max().unwrap_or(0)
        };
        match self {
            Self::Some(inner) | Self::Newtype(_, inner) => ron + inner.depth(dialect),
            Self::Variant(_, None) => 2 * ron,
            Self::Variant(_, Some(inner)) => 1 + inner.depth(dialect),
            Self::List(items) => collection(&mut items.iter()),
            Self::Map(entries) => collection(&mut entries.iter().flat_map(|(key, value)| [key, value])),
            Self::Struct(_, fields) => collection(&mut fields.iter().map(|(_, value)| value)),
            _ => 0,
        }
    }
}

/// Only JSON and TOML are given nodes, so this keeps no difference that they do not write.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_none(),
            Self::Bool(value) => value.serialize(out),
            Self::Signed(value) => value.serialize(out),
            Self::Unsigned(value) => value.serialize(out),
            Self::WideSigned(value) => value.serialize(out),
            Self::WideUnsigned(value) => value.serialize(out),
            Self::F32(value) => value.serialize(out),
            Self::F64(value) => value.serialize(out),
            Self::Char(value) => value.serialize(out),
            Self::Str(value) => value.serialize(out),
            Self::Bytes(value) => out.serialize_bytes(value),
            Self::Some(inner) | Self::Newtype(_, inner) => inner.serialize(out),
            Self::List(items) => items.serialize(out),
            Self::Map(entries) => out.collect_map(entries.iter().map(|(key, value)| (key, value))),
            Self::Struct(name, fields) => {
                let mut out = out.serialize_struct(name, fields.len())?;
                fields.iter().try_for_each(|(name, value)| out.serialize_field(name, value))?;
                out.end()
            }
            Self::Variant(name, None) => out.serialize_str(name),
            Self::Variant(name, Some(inner)) => out.collect_map([(name, inner)]),
        }
    }
}
