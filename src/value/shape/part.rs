//! The view of a shape that editors and other tools get.

use super::tree::{Node, PartId, Shape};
use core::fmt;

/// A run of bytes is one node, but its text is that of a sequence, and so it is shown as one.
static BYTE: Node = Node::Primitive("u8", Some(1));

/// What a [`ShapePart`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShapeKind {
    /// A part with no children, by its text in a shape, such as `f32`, `str`, `entity`, `handle` or `()`.
    Primitive(&'static str),
    /// `option<T>`, whose child is `T`.
    Option,
    /// `[T]`, whose child is `T`.
    List,
    /// `map<K,V>`, whose children are `K` and `V`.
    Map,
    /// `(A,B)`, whose children are its elements.
    Tuple,
    /// `{x:A,y:B}`, whose children are its fields.
    Struct,
    /// `<X:A|Y:B>`, whose children are the contents of its variants.
    Enum,
    /// `any`, a part whose values describe themselves, such as an `untagged` enum.
    Any,
}

/// A type's [shape](crate::Schema::shape), or a part of one.
///
/// In a type that contains itself, a child leads back to the part around it. So walk a shape together with a value,
/// or limit the depth.
#[derive(Clone, Copy)]
pub struct ShapePart<'a> {
    shape: &'a Shape,
    node: &'a Node,
}

impl<'a> ShapePart<'a> {
    pub(crate) fn whole(shape: &'a Shape) -> Self {
        Self::at(shape, 0)
    }

    fn at(shape: &'a Shape, id: PartId) -> Self {
        Self { shape, node: &shape.parts[shape.resolve(id)].node }
    }

    /// What this part is, which also says what its children are.
    pub fn kind(self) -> ShapeKind {
        match self.node {
            Node::Any | Node::Recursion { .. } => ShapeKind::Any,
            Node::Primitive("[u8]", _) | Node::Sequence(_) => ShapeKind::List,
            Node::Primitive(name, _) => ShapeKind::Primitive(name),
            Node::Option(_) => ShapeKind::Option,
            Node::Map(_) => ShapeKind::Map,
            Node::Tuple(_) => ShapeKind::Tuple,
            Node::Struct(_) => ShapeKind::Struct,
            Node::Enum(_) => ShapeKind::Enum,
        }
    }

    /// The child at this position in the shape's text, or `None` past the last.
    pub fn child(self, index: usize) -> Option<Self> {
        let id = match self.node {
            Node::Primitive("[u8]", _) if index == 0 => return Some(Self { node: &BYTE, ..self }),
            Node::Option(id) | Node::Sequence(id) if index == 0 => id,
            Node::Map(ids) => ids.get(index)?,
            Node::Tuple(ids) => ids.get(index)?,
            Node::Struct(members) | Node::Enum(members) => &members.get(index)?.part,
            _ => return None,
        };
        Some(Self::at(self.shape, *id))
    }

    /// The fields of a struct or the variants of an enum, in order and with their names. One that has aliases comes
    /// once under each name. Any other part has no members.
    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        let members = match self.node {
            Node::Struct(members) | Node::Enum(members) => &members[..],
            _ => &[],
        };
        members.iter().flat_map(move |member| {
            member.names.iter().map(move |name| (&**name, Self::at(self.shape, member.part)))
        })
    }
}

impl fmt::Debug for ShapePart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShapePart").field("kind", &self.kind()).finish_non_exhaustive()
    }
}
