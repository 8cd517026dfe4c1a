//! A shape as a tree, and its text. docs/file-format.md gives the grammar.

use alloc::{borrow::Cow, format, string::String, vec::Vec};
use core::fmt;

/// A position in [`Shape::parts`]. The whole type is at 0.
pub(crate) type PartId = usize;

/// No shape nests deeper.
pub(super) const MAX_DEPTH: usize = 256;

/// No shape has more parts.
pub(super) const MAX_PARTS: usize = 1 << 16;

/// The primitives other than `()`, each with the number of its bytes if that is fixed.
pub(super) const PRIMITIVES: [(&str, Option<usize>); 17] = [
    ("bool", Some(1)),
    ("char", None),
    ("str", None),
    ("u8", Some(1)),
    ("u16", Some(2)),
    ("u32", Some(4)),
    ("u64", Some(8)),
    ("u128", Some(16)),
    ("i8", Some(1)),
    ("i16", Some(2)),
    ("i32", Some(4)),
    ("i64", Some(8)),
    ("i128", Some(16)),
    ("f32", Some(4)),
    ("f64", Some(8)),
    ("entity", Some(8)),
    ("handle", Some(8)),
];

/// The text of [`Node::Any`].
pub(super) const ANY: &str = "any";

/// The characters of a name that get a backslash before them.
pub(super) const ESCAPED: [char; 5] = ['\\', '/', ':', '}', '>'];

/// A field or a variant.
#[derive(Clone)]
pub(crate) struct Member {
    /// Its name and its aliases. serde does not tell which is which.
    pub(in crate::value) names: Vec<Cow<'static, str>>,
    pub(in crate::value) part: PartId,
}

#[derive(Clone)]
pub(crate) enum Node {
    /// Its text, and the number of its bytes if that is fixed.
    Primitive(&'static str, Option<usize>),
    Option(PartId),
    Sequence(PartId),
    Map([PartId; 2]),
    Tuple(Vec<PartId>),
    Struct(Vec<Member>),
    Enum(Vec<Member>),
    /// The same type as `target`, which is this many levels up.
    Recursion {
        levels: usize,
        target: PartId,
    },
    /// A part that reads whatever comes, or that was not reached.
    Any,
}

#[derive(Clone)]
pub(crate) struct Part {
    pub(in crate::value) node: Node,
    /// The name of the Rust type that its visitor makes, if it has one of its own.
    pub(in crate::value) made: &'static str,
    /// The number of its bytes, if every value has as many.
    pub(in crate::value) width: Option<usize>,
    /// Whether it has a width, and any bytes of that width are a value of it.
    pub(super) takes_any_bytes: bool,
    /// For a part of a host's layout that has defaults: what a migration gives a primitive in place of zero, or the
    /// length of a list. The elements of a list share their parts, so there is one for each occurrence of the part.
    pub(super) defaults: Vec<u8>,
}

impl Part {
    pub(super) fn new(node: Node) -> Self {
        Self { node, made: "", width: None, takes_any_bytes: false, defaults: Vec::new() }
    }

    /// The length of the host's array that this list stands for, if that has defaults.
    pub(super) fn array_len(&self) -> Option<u32> {
        let len = self.defaults.first_chunk().filter(|_| matches!(self.node, Node::Sequence(_)))?;
        Some(u64::from_le_bytes(*len) as u32)
    }
}

#[derive(Clone)]
pub(crate) struct Shape {
    pub(in crate::value) parts: Vec<Part>,
    text: String,
    /// The size in memory of the largest part that a value can hold any number of.
    pub(crate) largest_element: usize,
    /// Whether it has no [`Node::Any`].
    pub(crate) is_whole: bool,
    /// Whether a Rust type was seen to ask what comes next, as `untagged`, `tag` and `flatten` do. serde may then
    /// buffer a value, and read it as if its format were human-readable.
    pub(crate) asks_what_comes: bool,
}

/// The bytes of some siblings together, if that is fixed.
pub(super) fn width_of(parts: &[Part], ids: impl IntoIterator<Item = PartId>) -> Option<usize> {
    ids.into_iter().map(|id| parts[id].width).sum()
}

impl Shape {
    pub(super) fn new(mut parts: Vec<Part>, largest_element: usize) -> Self {
        // A part's children come after it.
        for id in (0..parts.len()).rev() {
            parts[id].width = match &parts[id].node {
                Node::Primitive(_, width) => *width,
                Node::Tuple(elements) => width_of(&parts, elements.iter().copied()),
                Node::Struct(fields) => width_of(&parts, fields.iter().map(|field| field.part)),
                _ => None,
            };
            parts[id].takes_any_bytes = match &parts[id].node {
                Node::Primitive(name, width) => {
                    width.is_some() && !matches!(*name, "bool" | "entity" | "handle")
                }
                Node::Tuple(elements) => elements.iter().all(|&element| parts[element].takes_any_bytes),
                Node::Struct(fields) => fields.iter().all(|field| parts[field.part].takes_any_bytes),
                _ => false,
            };
        }
        let mut text = Text { parts: &parts, out: String::new() };
        text.part(0);
        let (text, is_whole) = (text.out, !parts.iter().any(|part| matches!(part.node, Node::Any)));
        Self { parts, text, largest_element, is_whole, asks_what_comes: false }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The fields of all its structs, and the variants of all its enums.
    pub(in crate::value) fn members(&self) -> impl Iterator<Item = &Member> {
        self.parts.iter().flat_map(|part| match &part.node {
            Node::Struct(members) | Node::Enum(members) => &members[..],
            _ => &[],
        })
    }

    /// All the names of each field that has this one.
    pub(crate) fn names_of_field<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let fields = self
            .parts
            .iter()
            .flat_map(|part| if let Node::Struct(fields) = &part.node { &fields[..] } else { &[] });
        let named = fields.filter(move |field| field.names.iter().any(|own| own == name));
        named.flat_map(|field| &field.names).map(|name| &**name)
    }

    pub(in crate::value) fn is_recursive(&self) -> bool {
        self.parts.iter().any(|part| matches!(part.node, Node::Recursion { .. }))
    }

    /// How many variants, options and kinds of element it has.
    pub(in crate::value) fn choices(&self) -> usize {
        let choices = |part: &Part| match &part.node {
            Node::Enum(variants) => variants.len(),
            Node::Option(_) | Node::Sequence(_) | Node::Map(_) | Node::Primitive("[u8]", _) => 1,
            _ => 0,
        };
        self.parts.iter().map(choices).sum()
    }

    /// The part that this one stands for, which is another only if this one is a recursion.
    #[inline]
    pub(in crate::value) fn resolve(&self, id: PartId) -> PartId {
        if let Node::Recursion { target, .. } = self.parts[id].node { target } else { id }
    }

    /// The bytes of every value, if that is fixed.
    pub(crate) fn width(&self) -> Option<usize> {
        self.parts[0].width
    }

    /// The most bytes that a value can have, if there is a bound.
    pub(crate) fn max_width(&self) -> Option<usize> {
        self.max_width_of(0)
    }

    fn max_width_of(&self, id: PartId) -> Option<usize> {
        let of = |id: PartId| self.max_width_of(id);
        match &self.parts[id].node {
            Node::Primitive("char", _) => Some(4),
            Node::Primitive(_, width) => *width,
            Node::Option(inner) => Some(1 + of(*inner)?),
            Node::Tuple(elements) => elements.iter().copied().map(of).sum(),
            Node::Struct(fields) => fields.iter().map(|field| of(field.part)).sum(),
            Node::Enum(variants) => variants.iter().try_fold(4, |most, it| Some(most.max(4 + of(it.part)?))),
            Node::Sequence(_) | Node::Map(_) | Node::Recursion { .. } | Node::Any => None,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

struct Text<'a> {
    parts: &'a [Part],
    out: String,
}

impl Text<'_> {
    fn part(&mut self, id: PartId) {
        match &self.parts[id].node {
            Node::Primitive(name, _) => self.out += name,
            Node::Option(inner) => self.list(["option<", "", ">"], &[*inner], |text, &id| text.part(id)),
            Node::Sequence(inner) => self.list(["[", "", "]"], &[*inner], |text, &id| text.part(id)),
            Node::Map(entry) => self.list(["map<", ",", ">"], entry, |text, &id| text.part(id)),
            Node::Tuple(elements) => self.list(["(", ",", ")"], elements, |text, &id| text.part(id)),
            Node::Struct(fields) => self.list(["{", ",", "}"], fields, Self::member),
            Node::Enum(variants) => self.list(["<", "|", ">"], variants, Self::member),
            Node::Recursion { levels, .. } => self.out += &format!("^{levels}"),
            Node::Any => self.out += ANY,
        }
    }

    fn list<T>(&mut self, [open, between, close]: [&str; 3], items: &[T], write: fn(&mut Self, &T)) {
        self.out += open;
        for (at, item) in items.iter().enumerate() {
            self.out += if at > 0 { between } else { "" };
            write(self, item);
        }
        self.out += close;
    }

    fn member(&mut self, member: &Member) {
        self.list(["", "/", ":"], &member.names, |text, name| {
            for letter in name.chars() {
                text.out.extend(ESCAPED.contains(&letter).then_some('\\'));
                text.out.push(letter);
            }
        });
        self.part(member.part);
    }
}
