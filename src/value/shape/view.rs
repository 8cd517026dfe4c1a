//! Looking into an encoded value by its shape.

use super::scalar::Scalar;
use super::tree::{Member, Node, Part, PartId, Shape};
use alloc::borrow::Cow;
use core::cmp::Ordering;

/// Exactly the bytes of one value of some part of a shape. They have been checked, so nothing here fails.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    shape: &'a Shape,
    part: &'a Part,
    pub(crate) bytes: &'a [u8],
}

/// The name of a field or a variant, and its aliases.
pub(crate) type Names<'a> = &'a [Cow<'static, str>];

/// Compares two names with no call, which for such short ones would take longer than the comparison.
#[inline]
pub(super) fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| a == b)
}

/// One level of a value.
pub(crate) enum Opened<'a> {
    Scalar(Scalar<'a>),
    /// A string of bytes, which only the shape of a Rust type tells from a sequence.
    Bytes(&'a [u8]),
    Option(Option<View<'a>>),
    Sequence(Parts<'a>),
    Tuple(Parts<'a>),
    /// Keys and values in turn.
    Map(Parts<'a>),
    Struct(Parts<'a>),
    Variant(u32, Names<'a>, View<'a>),
}

/// The values inside another.
#[derive(Clone)]
pub(crate) struct Parts<'a> {
    shape: &'a Shape,
    /// Their shapes: those of the fields if there are any, and otherwise `ids` over and over.
    fields: &'a [Member],
    ids: &'a [PartId],
    left: core::ops::Range<usize>,
    bytes: &'a [u8],
}

impl<'a> Parts<'a> {
    /// The names of the field that comes next in a struct.
    #[inline]
    pub(crate) fn next_names(&self) -> Option<Names<'a>> {
        self.fields.get(self.left.start).map(|field| &field.names[..])
    }

    #[inline]
    pub(super) fn are_fields(&self) -> bool {
        self.ids.is_empty()
    }

    /// Whether they are just these fields, in this order.
    #[inline]
    pub(super) fn are_named(&self, names: &[&str]) -> bool {
        let mut pairs = self.fields.iter().zip(names);
        !names.is_empty()
            && self.fields.len() == names.len()
            && pairs.all(|(field, name)| is_same(&field.names[0], name))
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = View<'a>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<View<'a>> {
        let at = self.left.next()?;
        let id = self.fields.get(at).map_or_else(|| self.ids[at % self.ids.len()], |field| field.part);
        // The last one has what is left, so a chain of nested values is not scanned again at each level.
        let bytes = if self.left.is_empty() { self.bytes } else { self.shape.split_off(id, &mut self.bytes) };
        Some(View::of_part(self.shape, id, bytes))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl ExactSizeIterator for Parts<'_> {}

impl<'a> View<'a> {
    #[inline]
    pub(crate) fn new(shape: &'a Shape, bytes: &'a [u8]) -> Self {
        Self { shape, part: &shape.parts[0], bytes }
    }

    #[inline]
    pub(super) fn of_part(shape: &'a Shape, id: PartId, bytes: &'a [u8]) -> Self {
        Self { shape, part: &shape.parts[shape.resolve(id)], bytes }
    }

    #[inline]
    pub(super) fn part(self) -> &'a Part {
        self.part
    }

    /// Whether it has no data, as the value of a variant that is just its name.
    #[inline]
    pub(crate) fn is_unit(self) -> bool {
        matches!(self.part().node, Node::Primitive("()", _))
    }

    /// The bytes of the elements, if it is a sequence or an array of `u8`.
    pub(super) fn as_bytes(self) -> Option<&'a [u8]> {
        let is_byte = |id: PartId| matches!(self.shape.parts[id].node, Node::Primitive("u8", _));
        let holds_bytes = match &self.part().node {
            Node::Tuple(elements) => return elements.iter().copied().all(is_byte).then_some(self.bytes),
            Node::Sequence(element) => is_byte(*element),
            Node::Primitive(name, _) => *name == "[u8]",
            _ => false,
        };
        holds_bytes.then(|| &self.bytes[size_of::<u64>()..])
    }

    /// The number at its front, and the bytes after that.
    fn prefix(self, width: usize) -> (usize, &'a [u8]) {
        let (prefix, rest) = self.bytes.split_at(width);
        (prefix.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)), rest)
    }

    /// Its bytes, if it is the primitive of this name.
    #[inline]
    pub(super) fn bytes_of<const N: usize>(self, name: &str) -> Option<[u8; N]> {
        self.bytes
            .try_into()
            .ok()
            .filter(|_| matches!(self.part().node, Node::Primitive(own, _) if own == name))
    }

    /// The value, if it has no parts.
    #[inline]
    pub(super) fn scalar(self) -> Option<Scalar<'a>> {
        match self.part().node {
            Node::Primitive(name, _) if name != "[u8]" => Scalar::read(name, self.bytes),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn open(self) -> Opened<'a> {
        let Self { shape, bytes, .. } = self;
        let parts = |fields, ids, (len, bytes)| Parts { shape, fields, ids, left: 0..len, bytes };
        match &self.part().node {
            Node::Primitive("[u8]", _) => Opened::Bytes(self.prefix(8).1),
            Node::Primitive(name, _) => {
                Opened::Scalar(Scalar::read(name, bytes).expect("it has been checked"))
            }
            Node::Option(inner) => {
                Opened::Option((bytes[0] == 1).then(|| Self::of_part(shape, *inner, &bytes[1..])))
            }
            Node::Sequence(element) => {
                Opened::Sequence(parts(&[], core::slice::from_ref(element), self.prefix(8)))
            }
            Node::Tuple(elements) => Opened::Tuple(parts(&[], elements, (elements.len(), bytes))),
            Node::Map(entry) => {
                let (len, rest) = self.prefix(8);
                Opened::Map(parts(&[], entry, (2 * len, rest)))
            }
            Node::Struct(fields) => Opened::Struct(parts(fields, &[], (fields.len(), bytes))),
            Node::Enum(variants) => {
                let (index, rest) = self.prefix(4);
                let Member { names, part } = &variants[index];
                Opened::Variant(index as u32, names, Self::of_part(shape, *part, rest))
            }
            Node::Recursion { .. } | Node::Any => unreachable!("no checked value reaches such a part"),
        }
    }

    /// Compares two values of one part as a derived `Ord` would. Floats are in their total order.
    pub(super) fn compare(self, other: Self) -> Ordering {
        match (self.open(), other.open()) {
            (Opened::Scalar(Scalar::F32(a)), Opened::Scalar(Scalar::F32(b))) => a.total_cmp(&b),
            (Opened::Scalar(Scalar::F64(a)), Opened::Scalar(Scalar::F64(b))) => a.total_cmp(&b),
            (Opened::Scalar(a), Opened::Scalar(b)) => a.partial_cmp(&b).unwrap_or(Ordering::Equal),
            (Opened::Option(Some(a)), Opened::Option(Some(b))) => a.compare(b),
            (Opened::Variant(a, _, first), Opened::Variant(b, _, second)) => {
                a.cmp(&b).then_with(|| first.compare(second))
            }
            (Opened::Sequence(a), Opened::Sequence(b))
            | (Opened::Tuple(a), Opened::Tuple(b))
            | (Opened::Map(a), Opened::Map(b))
            | (Opened::Struct(a), Opened::Struct(b)) => {
                let lengths = a.len().cmp(&b.len());
                a.zip(b).map(|(a, b)| a.compare(b)).find(|order| order.is_ne()).unwrap_or(lengths)
            }
            _ => self.bytes.cmp(other.bytes),
        }
    }
}
