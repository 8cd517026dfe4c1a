//! A shape as a tree, and its text. docs/file-format.md gives the grammar.

use alloc::{borrow::Cow, format, string::String, vec::Vec};
use core::fmt;

/// A position in [`Shape::parts`]. The whole type is at 0.
pub(super) type PartId = usize;

/// The way from the whole type to a part, as the position of each child that is entered.
pub(super) type Path = Vec<usize>;

/// No shape nests deeper.
pub(super) const MAX_DEPTH: usize = 256;

/// Release 0.1.0 stopped at this depth, so more needs format 2.
pub(super) const FORMAT_1_DEPTH: usize = 32;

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

/// Release 0.1.0 stopped after this many parts, and wrote no more elements of one tuple either.
pub(super) const FORMAT_1_PARTS: usize = 4096;

/// The characters of a name that get a backslash before them in format 2.
pub(super) const ESCAPED: [char; 5] = ['\\', '/', ':', '}', '>'];

/// A field or a variant.
#[derive(Clone)]
pub(super) struct Member {
    /// Its name and its aliases. serde does not tell which is which.
    pub(super) names: Vec<Cow<'static, str>>,
    pub(super) part: PartId,
}

#[derive(Clone)]
pub(super) enum Node {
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
    /// A part that was not reached, with its path if real values could lead there.
    Hidden(Option<Path>),
}

#[derive(Clone)]
pub(super) struct Part {
    pub(super) node: Node,
    /// Release 0.1.0 took this part for the type that is this many levels up, and its saves say so.
    pub(super) false_recursion: Option<usize>,
    /// The number of its bytes, if every value has as many.
    pub(super) width: Option<usize>,
    /// Whether it has a width, and any bytes of that width are a value of it.
    pub(super) is_plain: bool,
    /// Whether it is the standard library's `HashMap` or `HashSet`.
    pub(super) is_hashed: bool,
}

impl Part {
    pub(super) fn new(node: Node) -> Self {
        Self { node, false_recursion: None, width: None, is_plain: false, is_hashed: false }
    }
}

#[derive(Clone)]
pub(crate) struct Shape {
    pub(super) parts: Vec<Part>,
    /// The text in formats 1 and 2, which differ in how they spell names.
    texts: [String; 2],
    /// The first format that can hold it. That is 1 if release 0.1.0 wrote the same text.
    pub(crate) format: u32,
    /// The size in memory of the largest part that a value can hold any number of.
    pub(crate) largest_element: usize,
    /// Whether a value can hold a float or an option, of which JSON cannot tell some from `None`.
    pub(crate) may_be_awkward: bool,
}

/// The bytes of some siblings together, if that is fixed.
pub(super) fn width_of(parts: &[Part], ids: impl IntoIterator<Item = PartId>) -> Option<usize> {
    ids.into_iter().map(|id| parts[id].width).sum()
}

impl Shape {
    pub(super) fn new(mut parts: Vec<Part>, format: u32, largest_element: usize) -> Self {
        // A part's children come after it.
        for id in (0..parts.len()).rev() {
            parts[id].width = match &parts[id].node {
                Node::Primitive(_, width) => *width,
                Node::Tuple(elements) => width_of(&parts, elements.iter().copied()),
                Node::Struct(fields) => width_of(&parts, fields.iter().map(|field| field.part)),
                _ => None,
            };
            parts[id].is_plain = match &parts[id].node {
                Node::Primitive(name, width) => {
                    width.is_some() && !matches!(*name, "bool" | "entity" | "handle")
                }
                Node::Tuple(elements) => elements.iter().all(|&element| parts[element].is_plain),
                Node::Struct(fields) => fields.iter().all(|field| parts[field.part].is_plain),
                _ => false,
            };
        }
        let texts = [false, true].map(|escapes| {
            let mut text = Text { parts: &parts, escapes, out: String::new() };
            text.part(0);
            text.out
        });
        let may_be_awkward = parts.iter().any(|part| {
            matches!(part.node, Node::Primitive("f32" | "f64" | "?", _) | Node::Option(_) | Node::Hidden(_))
        });
        Self { parts, texts, format, largest_element, may_be_awkward }
    }

    /// Its text in a save of this format.
    pub(crate) fn text(&self, format: u32) -> &str {
        &self.texts[usize::from(format > 1)]
    }

    /// The part that this one stands for, which is another only if this one is a recursion.
    pub(super) fn resolve(&self, id: PartId) -> PartId {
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
            Node::Sequence(_) | Node::Map(_) | Node::Recursion { .. } | Node::Hidden(_) => None,
        }
    }

    /// The paths of the parts that real values could reveal.
    pub(super) fn hidden(&self) -> impl Iterator<Item = &Path> {
        self.parts.iter().filter_map(|part| match &part.node {
            Node::Hidden(path) => path.as_ref(),
            _ => None,
        })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text(1))
    }
}

struct Text<'a> {
    parts: &'a [Part],
    escapes: bool,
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
            Node::Hidden(_) => self.out.push('?'),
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
                text.out.extend((text.escapes && ESCAPED.contains(&letter)).then_some('\\'));
                text.out.push(letter);
            }
        });
        self.part(member.part);
    }
}
