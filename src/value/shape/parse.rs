//! Reading a shape from its text, which can come from anyone. docs/file-format.md gives the grammar.

use super::compare::starts_with_a_shape;
use super::tree::{ANY, MAX_DEPTH, MAX_PARTS, Member, Node, PRIMITIVES, Part, PartId, Shape};
use crate::support::name::Quoted;
use crate::value::legacy;
use alloc::{borrow::Cow, collections::BTreeSet, format, string::String, vec, vec::Vec};
use core::fmt;

/// No text of a shape is longer.
const MAX_TEXT: usize = 1 << 22;

/// No field or variant has a longer name. A value that is given its names repeats them for each element.
const MAX_NAME: usize = 1024;

/// No shape has more fields and elements that hold no data. They take time but no bytes, so this keeps the time
/// for a value in proportion to its size.
const MAX_EMPTY_PARTS: usize = 256;

/// The memory that an element is taken to need while it is read: a few bytes, and a map's note of where they are.
const ELEMENT_SIZE: usize = 32;

/// Who wrote a text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grammar {
    /// A save of this format.
    Saved(u32),
    /// A person. It is a save's grammar, with spaces and a last separator allowed, and no bare punctuation in a name.
    Typed,
}

impl Shape {
    /// The error says what is wrong, and where.
    pub(crate) fn parse(text: &str, grammar: Grammar) -> Result<Self, String> {
        if text.len() > MAX_TEXT {
            return Err(format!("it is longer than {MAX_TEXT} bytes"));
        }
        let (parts, ancestors) = (Vec::new(), Vec::new());
        let mut parser = Parser { text, rest: text, grammar, parts, ancestors };
        parser.part()?;
        parser.skip_spaces();
        if !parser.rest.is_empty() {
            return Err(parser.error("expected the end"));
        }
        let shape = Self::new(parser.parts, ELEMENT_SIZE);
        if grammar == Grammar::Typed && !shape.is_whole && shape.parts.len() > 1 {
            return Err(format!(
                "`{ANY}` can only be a whole shape, since nothing beside it could be checked"
            ));
        }
        let children = shape.parts.iter().flat_map(|part| match &part.node {
            Node::Tuple(elements) => elements.clone(),
            Node::Struct(fields) => fields.iter().map(|field| field.part).collect(),
            _ => Vec::new(),
        });
        if children.filter(|&id| shape.parts[id].width == Some(0)).count() > MAX_EMPTY_PARTS {
            return Err(format!("it has more than {MAX_EMPTY_PARTS} fields that hold no data"));
        }
        Ok(shape)
    }
}

/// A part whose text has been begun and not finished.
struct Ancestor {
    id: PartId,
    /// Whether a value of it can lack the part that is being read, so that a recursion through it can end.
    can_end: bool,
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    grammar: Grammar,
    parts: Vec<Part>,
    ancestors: Vec<Ancestor>,
}

impl Parser<'_> {
    fn error(&self, what: impl fmt::Display) -> String {
        let at = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        match self.rest.chars().take(16).collect::<String>() {
            next if next.is_empty() => format!("{what}, at its end"),
            next => format!("{what}, at character {at} (`{}`)", next.escape_debug()),
        }
    }

    fn skip_spaces(&mut self) {
        if self.grammar == Grammar::Typed {
            self.rest = self.rest.trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}');
        }
    }

    fn take(&mut self, sign: char) -> bool {
        self.skip_spaces();
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, sign: char) -> Result<(), String> {
        if self.take(sign) { Ok(()) } else { Err(self.error(format_args!("expected `{sign}`"))) }
    }

    fn part(&mut self) -> Result<PartId, String> {
        let (id, depth) = (self.parts.len(), self.ancestors.len());
        if depth >= MAX_DEPTH || id >= MAX_PARTS {
            return Err(format!(
                "it is more than {MAX_DEPTH} levels deep, or has more than {MAX_PARTS} parts"
            ));
        }
        self.parts.push(Part::new(Node::Any));
        self.skip_spaces();
        let can_end = !self.rest.starts_with(['(', '{']);
        self.ancestors.push(Ancestor { id, can_end });
        self.parts[id].node = self.node()?;
        self.ancestors.pop();
        Ok(id)
    }

    fn node(&mut self) -> Result<Node, String> {
        if self.take('(') {
            let elements = self.list(',', ')', Self::part)?;
            Ok(if elements.is_empty() { Node::Primitive("()", Some(0)) } else { Node::Tuple(elements) })
        } else if self.take('[') {
            self.last(']').map(Node::Sequence)
        } else if self.take('{') {
            self.members(',', '}').map(Node::Struct)
        } else if self.take('<') {
            self.members('|', '>').map(Node::Enum)
        } else if self.rest.starts_with('^') {
            self.recursion()
        } else if let Some(rest) =
            self.rest.strip_prefix(legacy::ANY).filter(|_| self.grammar != Grammar::Typed)
        {
            self.rest = rest;
            Ok(Node::Any)
        } else {
            self.named()
        }
    }

    /// A part, and the sign after it.
    fn last(&mut self, sign: char) -> Result<PartId, String> {
        self.part().and_then(|id| self.expect(sign).map(|()| id))
    }

    fn named(&mut self) -> Result<Node, String> {
        let rest = self.rest.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
        let word = &self.rest[..self.rest.len() - rest.len()];
        let primitive = PRIMITIVES.into_iter().find(|(name, _)| *name == word);
        if primitive.is_none() && !matches!(word, "option" | "map" | ANY) {
            let names = PRIMITIVES.map(|(name, _)| name).join(", ");
            return Err(self.error(format_args!(
                "expected one of {names}, option<T>, map<K,V>, [T], (A,B), {{field:T}} or <Variant:T|Other:()>"
            )));
        }
        self.rest = rest;
        if let Some((name, width)) = primitive {
            return Ok(Node::Primitive(name, width));
        }
        if word == ANY {
            return Ok(Node::Any);
        }
        self.expect('<')?;
        Ok(if word == "map" {
            Node::Map([self.last(',')?, self.last('>')?])
        } else {
            Node::Option(self.last('>')?)
        })
    }

    fn recursion(&mut self) -> Result<Node, String> {
        let digits = &self.rest[1..];
        let rest = digits.trim_start_matches(|it: char| it.is_ascii_digit());
        // The last ancestor is the recursion itself.
        let above = &self.ancestors[..self.ancestors.len() - 1];
        let levels = digits[..digits.len() - rest.len()].parse().ok();
        let Some(levels) = levels.filter(|levels| (1..=above.len()).contains(levels)) else {
            return Err(self.error("a `^` needs the number of levels up to a part around it"));
        };
        let circle = &above[above.len() - levels..];
        if !circle.iter().any(|ancestor| ancestor.can_end) {
            return Err(self.error("it would contain itself without end"));
        }
        self.rest = rest;
        Ok(Node::Recursion { levels, target: circle[0].id })
    }

    fn list<T>(
        &mut self,
        between: char,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() && !self.take(between) {
                return Err(self.error(format_args!("expected `{between}` or `{close}`")));
            }
            if self.grammar == Grammar::Typed && self.take(close) {
                break;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn members(&mut self, between: char, close: char) -> Result<Vec<Member>, String> {
        let mut seen = BTreeSet::new();
        self.list(between, close, |parser| {
            let names = parser.names()?;
            if let Some(name) = names.iter().find(|&name| !seen.insert(name.clone())) {
                return Err(parser.error(format_args!("`{}` is there twice", Quoted(name))));
            }
            Ok(Member { names, part: parser.part()? })
        })
    }

    /// Reads a member's name and its aliases, and the colon after them.
    fn names(&mut self) -> Result<Vec<Cow<'static, str>>, String> {
        let is_typed = self.grammar == Grammar::Typed;
        let has_escapes = !matches!(self.grammar, Grammar::Saved(format) if !legacy::escapes_names(format));
        let mut names = vec![String::new()];
        self.skip_spaces();
        // Someone who is used to JSON may quote a name, and would then get a field that no value fits.
        if is_typed && self.rest.starts_with(['"', '\'', '“', '‘']) {
            return Err(self.error("expected a name without quotes"));
        }
        loop {
            let mut letters = self.rest.chars();
            let (first, name) = (letters.next(), names.len() - 1);
            let letter = if has_escapes && first == Some('\\') { letters.next() } else { first };
            match first.zip(letter) {
                Some((':', _)) if has_escapes || starts_with_a_shape(letters.as_str()) => break,
                Some(('/', _)) if has_escapes && names.len() < MAX_DEPTH => names.push(String::new()),
                _ if names[name].len() > MAX_NAME => {
                    return Err(self.error(format_args!("a name is longer than {MAX_NAME} bytes")));
                }
                Some((first, _)) if is_typed && first.is_whitespace() => names[name].push(' '),
                Some((first, letter))
                    if !(letter.is_control() || is_typed && ",|{}<>()[]".contains(first)) =>
                {
                    names[name].push(letter)
                }
                _ => {
                    return Err(
                        self.error("expected a name, and then `:` and its shape, as in `x:f32` or `Idle:()`")
                    );
                }
            }
            self.rest = letters.as_str();
        }
        if is_typed {
            names.iter_mut().for_each(|name| *name = name.trim().into());
            if names.iter().any(String::is_empty) {
                return Err(self.error("expected a name"));
            }
        }
        self.rest = &self.rest[1..];
        Ok(names.into_iter().map(Cow::Owned).collect())
    }
}
