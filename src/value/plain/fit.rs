//! Checking that a value writes the shape that its type reads.
//!
//! It does not if a field or a variant is skipped in one direction, if a struct has a `tag`, or if a conversion applies
//! to reading or writing alone.

use crate::handle::{ENTITY_NAME, HANDLE_NAME};
use crate::value::declined::{Declined, Outcome};
use crate::value::shape::{Member, Node, PartId, Shape};
use core::fmt;
use serde::ser::{self, Serialize};

/// How the names of fields and variants are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Names {
    /// serde lets a member have one name for writing and another for reading. It may not have that of its sibling.
    MayDiffer,
    MustMatch,
    /// The same, but any variant passes.
    MustMatchOutsideEnums,
}

pub(crate) fn fits<T: Serialize + ?Sized>(value: &T, shape: &Shape, names: Names) -> bool {
    Part { shape, id: 0, names }.check(value).is_ok()
}

fn require(holds: bool) -> Outcome {
    if holds { Ok(()) } else { Err(Declined) }
}

/// Takes the value of one part of a shape.
#[derive(Clone, Copy)]
struct Part<'a> {
    shape: &'a Shape,
    id: PartId,
    names: Names,
}

impl<'a> Part<'a> {
    fn node(self) -> &'a Node {
        &self.shape.parts[self.id].node
    }

    fn child(self, id: PartId) -> Self {
        Self { id: self.shape.resolve(id), ..self }
    }

    fn check<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn primitive(self, name: &str) -> Outcome {
        require(matches!(self.node(), Node::Primitive(own, _) if *own == name))
    }

    fn check_name(self, members: &[Member], at: usize, name: &str) -> Outcome {
        let has_it = |member: &Member| member.names.iter().any(|own| own == name);
        let own = members.get(at).ok_or(Declined)?;
        require(has_it(own) || self.names == Names::MayDiffer && !members.iter().any(has_it))
    }

    /// The part for a variant's value, or `None` if that is not looked at.
    fn variant(self, index: u32, name: &str) -> Outcome<Option<Self>> {
        let Node::Enum(variants) = self.node() else { return Err(Declined) };
        if self.names == Names::MustMatchOutsideEnums {
            return Ok(None);
        }
        self.check_name(variants, index as usize, name)?;
        Ok(Some(self.child(variants[index as usize].part)))
    }

    /// A tuple and a struct have the same bytes, so either passes for the other.
    fn fields(self) -> Outcome<Children<'a>> {
        let len = match self.node() {
            Node::Tuple(elements) => elements.len(),
            Node::Struct(fields) => fields.len(),
            _ => self.primitive("()").map(|()| 0)?,
        };
        Ok(Children { parent: Some(self), next: 0, len: Some(len) })
    }

    fn variant_fields(self, index: u32, name: &str) -> Outcome<Children<'a>> {
        self.variant(index, name)?.map_or(Ok(Children { parent: None, next: 0, len: None }), Self::fields)
    }

    fn is_bytes(self) -> bool {
        match self.node() {
            Node::Sequence(element) => self.child(*element).primitive("u8").is_ok(),
            _ => self.primitive("[u8]").is_ok(),
        }
    }

    fn collection(self, is_right_kind: bool, len: Option<usize>) -> Outcome<Children<'a>> {
        require(is_right_kind && len.is_some()).map(|()| Children { parent: Some(self), next: 0, len: None })
    }
}

/// Takes the parts of a value in turn.
struct Children<'a> {
    /// `None` if they are not looked at.
    parent: Option<Part<'a>>,
    next: usize,
    /// How many there must be, if the shape says.
    len: Option<usize>,
}

impl<'a> Children<'a> {
    /// The part for the next child, or `None` if that is not looked at.
    fn advance(&mut self, name: Option<&str>) -> Outcome<Option<Part<'a>>> {
        let (at, Some(parent)) = (self.next, self.parent) else { return Ok(None) };
        self.next += 1;
        let id = match parent.node() {
            Node::Sequence(element) => *element,
            Node::Map(entry) => entry[at % 2],
            Node::Tuple(elements) => *elements.get(at).ok_or(Declined)?,
            Node::Struct(fields) => {
                name.map_or(Ok(()), |name| parent.check_name(fields, at, name))?;
                fields.get(at).ok_or(Declined)?.part
            }
            // A string of bytes has no part for its elements.
            _ => return require(parent.is_bytes()).map(|()| None),
        };
        Ok(Some(parent.child(id)))
    }

    fn check<T: Serialize + ?Sized>(&mut self, name: Option<&str>, value: &T) -> Outcome {
        self.advance(name)?.map_or(Ok(()), |part| part.check(value))
    }
}

macro_rules! primitives {
    ($($method:ident $type:ty),*) => {$(
        fn $method(self, _: $type) -> Outcome {
            self.primitive(stringify!($type))
        }
    )*};
}

impl<'a> ser::Serializer for Part<'a> {
    type Ok = ();
    type Error = Declined;
    type SerializeSeq = Children<'a>;
    type SerializeTuple = Children<'a>;
    type SerializeTupleStruct = Children<'a>;
    type SerializeTupleVariant = Children<'a>;
    type SerializeMap = Children<'a>;
    type SerializeStruct = Children<'a>;
    type SerializeStructVariant = Children<'a>;

    primitives! {
        serialize_bool bool, serialize_char char, serialize_f32 f32, serialize_f64 f64,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_str(self, _: &str) -> Outcome {
        require(self.is_bytes()).or(self.primitive("str"))
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, _: &T) -> Outcome {
        self.serialize_str("")
    }

    fn serialize_bytes(self, _: &[u8]) -> Outcome {
        self.serialize_str("")
    }

    fn serialize_none(self) -> Outcome {
        require(matches!(self.node(), Node::Option(_)))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        if let Node::Option(inner) = self.node() { self.child(*inner).check(value) } else { Err(Declined) }
    }

    fn serialize_unit(self) -> Outcome {
        require(self.shape.parts[self.id].width == Some(0))
    }

    fn serialize_unit_struct(self, _: &str) -> Outcome {
        self.serialize_unit()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Outcome {
        match (name, self.node()) {
            (ENTITY_NAME, Node::Primitive("entity", _)) | (HANDLE_NAME, Node::Primitive("handle", _)) => {
                Ok(())
            }
            _ => value.serialize(self),
        }
    }

    fn serialize_unit_variant(self, _: &str, index: u32, name: &str) -> Outcome {
        self.variant(index, name)?.map_or(Ok(()), Self::serialize_unit)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        index: u32,
        name: &str,
        value: &T,
    ) -> Outcome {
        self.variant(index, name)?.map_or(Ok(()), |part| part.check(value))
    }

    fn serialize_tuple_variant(self, _: &str, index: u32, name: &str, _: usize) -> Outcome<Children<'a>> {
        self.variant_fields(index, name)
    }

    fn serialize_struct_variant(self, _: &str, index: u32, name: &str, _: usize) -> Outcome<Children<'a>> {
        self.variant_fields(index, name)
    }

    fn serialize_tuple(self, _: usize) -> Outcome<Children<'a>> {
        self.fields()
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Outcome<Children<'a>> {
        self.fields()
    }

    fn serialize_struct(self, _: &str, _: usize) -> Outcome<Children<'a>> {
        self.fields()
    }

    fn serialize_seq(self, len: Option<usize>) -> Outcome<Children<'a>> {
        self.collection(self.is_bytes() || matches!(self.node(), Node::Sequence(_)), len)
    }

    fn serialize_map(self, len: Option<usize>) -> Outcome<Children<'a>> {
        self.collection(matches!(self.node(), Node::Map(_)), len)
    }
}

macro_rules! children {
    ($($trait:ident: $($method:ident($($name:ident)?))*,)*) => {$(
        impl ser::$trait for Children<'_> {
            type Ok = ();
            type Error = Declined;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Outcome {
                self.check(None$(.or(Some($name)))?, value)
            })*

            fn end(self) -> Outcome {
                require(self.len.is_none_or(|len| len == self.next))
            }
        }
    )*};
}

children! {
    SerializeSeq: serialize_element(),
    SerializeTuple: serialize_element(),
    SerializeTupleStruct: serialize_field(),
    SerializeTupleVariant: serialize_field(),
    SerializeMap: serialize_key() serialize_value(),
    SerializeStruct: serialize_field(name),
    SerializeStructVariant: serialize_field(name),
}
