//! A shape as a tree, and its text. docs/file-format.md gives the grammar.

use alloc::{format, string::String, vec::Vec};
use core::fmt;

/// A position in [`Shape::parts`]. The whole type is at 0.
pub(super) type PartId = usize;

/// The way from the whole type to a part, as the position of each child that is entered.
pub(super) type Path = Vec<usize>;

pub(super) type Names = &'static [&'static str];

/// No shape nests deeper.
pub(super) const MAX_DEPTH: usize = 256;

/// Release 0.1.0 stopped after this many parts, and wrote no more elements of one tuple either.
pub(super) const FORMAT_1_PARTS: usize = 4096;

/// The characters of a name that get a backslash before them in format 2.
const ESCAPED: [char; 5] = ['\\', '/', ':', '}', '>'];

/// A field or a variant.
#[derive(Clone)]
pub(super) struct Member {
    /// Its name and its aliases. serde does not tell which is which.
    pub(super) names: Names,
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
    /// Whether it is the standard library's `HashMap` or `HashSet`.
    pub(super) is_hashed: bool,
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
        }
        let texts = [false, true].map(|escapes| {
            let mut text = Text { parts: &parts, escapes, out: String::new() };
            text.part(0);
            text.out
        });
        Self { parts, texts, format, largest_element }
    }

    /// Its text in a save of this format.
    pub(crate) fn text(&self, format: u32) -> &str {
        &self.texts[usize::from(format > 1)]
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
        self.list(["", "/", ":"], member.names, |text, name| {
            for letter in name.chars() {
                text.out.extend((text.escapes && ESCAPED.contains(&letter)).then_some('\\'));
                text.out.push(letter);
            }
        });
        self.part(member.part);
    }
}
