//! The model of a format's writer: it makes the nodes that the format would hold, or fails where the
//! format would refuse or lose something.

use super::node::Node;
use crate::save::{Dialect, Spelling, name_of_f32, name_of_f64};
use crate::value::{FIELDS_NAME, Fault};
use alloc::{boxed::Box, collections::BTreeSet, string::ToString, vec, vec::Vec};
use core::cell::Cell;
use serde::ser::{self, Serialize};

pub(super) struct Recorder {
    dialect: Dialect,
    spelling: Spelling,
    is_readable: bool,
    /// Whether the map that comes next stands for a struct or a variant, and so is never respelt.
    has_fields: Cell<bool>,
    /// Whether the nodes differ from what the format would make of the value itself.
    pub(super) respelt: Cell<bool>,
    /// Whether it has a 128-bit integer, which some formats write only under a setting.
    pub(super) wide: Cell<bool>,
}

/// Nobody sees the message: the writer goes on to the next spelling.
#[inline]
fn require(holds: bool) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::new("the format cannot hold it")) }
}

impl Recorder {
    #[inline]
    pub(super) fn new(dialect: Dialect, spelling: Spelling, is_readable: bool) -> Self {
        Self {
            dialect,
            spelling,
            is_readable,
            has_fields: Cell::new(false),
            respelt: Cell::new(spelling.has_pairs()),
            wide: Cell::new(false),
        }
    }

    /// Records a value anywhere but in a struct's field, which is the only place where TOML has `None`.
    pub(super) fn record<T: Serialize + ?Sized>(&self, value: &T) -> Result<Node, Fault> {
        let node = value.serialize(self)?;
        require(self.dialect != Dialect::Toml || !node.is_null()).map(|()| node)
    }

    #[inline]
    fn respell(&self, node: Node) -> Node {
        self.respelt.set(true);
        node
    }

    /// RON writes names as identifiers.
    #[inline]
    fn name(&self, name: &'static str) -> Result<&'static str, Fault> {
        let fits = |letter: char| !letter.is_ascii() || letter.is_alphanumeric() || "_.+-".contains(letter);
        require(self.dialect != Dialect::Ron || !name.is_empty() && name.chars().all(fits)).map(|()| name)
    }

    #[inline]
    fn parts(&self, name: &'static str, variant: Option<&'static str>) -> Result<Parts<'_>, Fault> {
        let (name, variant) = (self.name(name)?, variant.map(|variant| self.name(variant)).transpose()?);
        Ok(Parts { recorder: self, name, variant, items: Vec::new(), fields: Vec::new() })
    }
}

impl Node {
    /// A value in its binary form, as a format that can hold anything would have it.
    pub(crate) fn of(value: &impl Serialize) -> Result<Self, Fault> {
        Recorder::new(Dialect::Other, Spelling::Own, false).record(value)
    }
}

macro_rules! primitives {
    ($($method:ident $type:ident $node:ident),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<Node, Fault> {
            self.wide.update(|wide| wide || size_of::<$type>() > size_of::<u64>());
            Ok(Node::$node(value.into()))
        }
    )*};
}

impl<'r> ser::Serializer for &'r Recorder {
    type Ok = Node;
    type Error = Fault;
    type SerializeSeq = Parts<'r>;
    type SerializeTuple = Parts<'r>;
    type SerializeTupleStruct = Parts<'r>;
    type SerializeTupleVariant = Parts<'r>;
    type SerializeMap = Parts<'r>;
    type SerializeStruct = Parts<'r>;
    type SerializeStructVariant = Parts<'r>;

    primitives! {
        serialize_bool bool Bool, serialize_char char Char, serialize_i8 i8 Signed, serialize_i16 i16 Signed,
        serialize_i32 i32 Signed, serialize_i64 i64 Signed, serialize_i128 i128 WideSigned,
        serialize_u8 u8 Unsigned, serialize_u16 u16 Unsigned, serialize_u32 u32 Unsigned,
        serialize_u64 u64 Unsigned, serialize_u128 u128 WideUnsigned
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<Node, Fault> {
        if self.spelling == Spelling::Edit && !value.is_finite() {
            return Ok(self.respell(Node::Str(name_of_f32(value))));
        }
        // TOML reads the digits as an `f64`, and rounding twice can give the next `f32`.
        let survives = || value.to_string().parse::<f64>().is_ok_and(|wide| wide as f32 == value);
        require(self.dialect != Dialect::Toml || survives())?;
        self.serialize_f64(value.into()).map(|_| Node::F32(value))
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<Node, Fault> {
        if self.spelling == Spelling::Edit && !value.is_finite() {
            return Ok(self.respell(Node::Str(name_of_f64(value))));
        }
        require(self.dialect != Dialect::Json || value.is_finite()).map(|()| Node::F64(value))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<Node, Fault> {
        Ok(Node::Str(value.into()))
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result<Node, Fault> {
        if self.dialect.is_json_like() { self.record(value) } else { Ok(Node::Bytes(value.into())) }
    }

    #[inline]
    fn serialize_none(self) -> Result<Node, Fault> {
        Ok(if self.spelling == Spelling::Lists { Node::List(Vec::new()) } else { Node::Null })
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Node, Fault> {
        let inner = self.record(value)?;
        if self.spelling == Spelling::Lists {
            return Ok(Node::List(vec![inner]));
        }
        if self.spelling == Spelling::Edit && inner.is_null() {
            return Ok(self.respell(Node::Some(Box::new(Node::Map(Vec::new())))));
        }
        require(matches!(self.dialect, Dialect::Ron | Dialect::Other) || !inner.is_null())
            .map(|()| Node::Some(Box::new(inner)))
    }

    /// TOML has no unit, so it gets an empty table.
    #[inline]
    fn serialize_unit(self) -> Result<Node, Fault> {
        if self.dialect != Dialect::Toml {
            return Ok(Node::Null);
        }
        Ok(self.respell(Node::Map(Vec::new())))
    }

    #[inline]
    fn serialize_unit_struct(self, name: &'static str) -> Result<Node, Fault> {
        self.name(name).and_then(|_| self.serialize_unit())
    }

    #[inline]
    fn serialize_unit_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
    ) -> Result<Node, Fault> {
        self.name(name)?;
        Ok(Node::Variant(self.name(variant)?, None))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<Node, Fault> {
        if name == FIELDS_NAME {
            self.has_fields.set(true);
            return value.serialize(self);
        }
        self.name(name)?;
        Ok(Node::Newtype(name, Box::new(value.serialize(self)?)))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Node, Fault> {
        Ok(self.parts(name, Some(variant))?.finish(Node::Newtype(name, Box::new(self.record(value)?))))
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Parts<'r>, Fault> {
        self.parts(UNNAMED, None)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Parts<'r>, Fault> {
        self.parts(UNNAMED, None)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Parts<'r>, Fault> {
        let name = if self.has_fields.take() { FIELDS_NAME } else { UNNAMED };
        Ok(Parts { name, ..self.parts(UNNAMED, None)? })
    }

    #[inline]
    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Result<Parts<'r>, Fault> {
        self.parts(name, None)
    }

    #[inline]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Parts<'r>, Fault> {
        self.parts(name, None)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Parts<'r>, Fault> {
        self.parts(name, Some(variant))
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Parts<'r>, Fault> {
        self.parts(name, Some(variant))
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.is_readable
    }
}

/// Stands for the name of a sequence, a tuple or a map, which is never written.
const UNNAMED: &str = "_";

/// The parts so far of any compound value.
pub(super) struct Parts<'r> {
    recorder: &'r Recorder,
    name: &'static str,
    variant: Option<&'static str>,
    /// Elements, or keys and values in turn.
    items: Vec<Node>,
    fields: Vec<(&'static str, Node)>,
}

impl Parts<'_> {
    #[inline]
    fn finish(&self, node: Node) -> Node {
        match self.variant {
            Some(variant) => Node::Variant(variant, Some(Box::new(node))),
            None => node,
        }
    }

    #[inline]
    fn list(mut self) -> Result<Node, Fault> {
        let items = core::mem::take(&mut self.items);
        Ok(self.finish(Node::List(items)))
    }

    #[inline]
    fn map(self) -> Result<Node, Fault> {
        let Recorder { dialect, spelling, .. } = self.recorder;
        if spelling.has_pairs() && self.name != FIELDS_NAME {
            return self.list();
        }
        let mut items = self.items.into_iter();
        let entries: Vec<_> = core::iter::from_fn(|| items.next().zip(items.next())).collect();
        if dialect.is_json_like() {
            let keys: Option<BTreeSet<_>> = entries.iter().map(|(key, _)| key.as_key(*dialect)).collect();
            // TOML also refuses to read a key twice.
            require(keys.is_some_and(|keys| *dialect == Dialect::Json || keys.len() == entries.len()))?;
        }
        Ok(Node::Map(entries))
    }
}

macro_rules! of_items {
    ($($trait:ident: $($method:ident)* => $end:ident),*) => {$(
        impl ser::$trait for Parts<'_> {
            type Ok = Node;
            type Error = Fault;

            $(fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
                self.recorder.record(value).map(|node| self.items.push(node))
            })*

            #[inline]
            fn end(self) -> Result<Node, Fault> {
                self.$end()
            }
        }
    )*};
}

of_items! {
    SerializeSeq: serialize_element => list, SerializeTuple: serialize_element => list,
    SerializeTupleStruct: serialize_field => list, SerializeTupleVariant: serialize_field => list,
    SerializeMap: serialize_key serialize_value => map
}

macro_rules! of_fields {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Parts<'_> {
            type Ok = Node;
            type Error = Fault;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Fault> {
                let node = value.serialize(self.recorder)?;
                if self.recorder.dialect != Dialect::Toml || !node.is_null() {
                    self.fields.push((self.recorder.name(name)?, node));
                }
                Ok(())
            }

            #[inline]
            fn end(mut self) -> Result<Node, Fault> {
                let fields = core::mem::take(&mut self.fields);
                Ok(self.finish(Node::Struct(self.name, fields)))
            }
        }
    )*};
}

of_fields!(SerializeStruct, SerializeStructVariant);
