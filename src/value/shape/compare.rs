//! Whether a type can read the values that a save wrote under a shape.

use super::tree::{ANY, MAX_DEPTH, Member, Node, PRIMITIVES, PartId, Shape};
use crate::value::legacy;
use alloc::{format, string::String, vec::Vec};

/// The way to the first part that differs, such as `.squad[].hp`. It is empty for the whole type.
pub(crate) type Mismatch = String;

impl Shape {
    /// Compares it with the text in a save of this format. A part that is `any` on either side passes,
    /// and so do new aliases and new variants at the end of an enum.
    pub(crate) fn reads(&self, saved: &str, format: u32) -> Result<(), Mismatch> {
        if saved == self.text() && legacy::escapes_names(format) {
            return Ok(());
        }
        let mut comparison = Comparison { shape: self, rest: saved, format, ancestors: Vec::new() };
        comparison.part(0)?;
        require(comparison.rest.is_empty())
    }
}

fn require(holds: bool) -> Result<(), Mismatch> {
    if holds { Ok(()) } else { Err(Mismatch::new()) }
}

/// The length of the name that a text starts with, if that is a primitive's or `any`.
fn primitive(text: &str) -> Option<usize> {
    let ends = |rest: &str| rest.is_empty() || rest.starts_with([',', '|', ')', ']', '}', '>']);
    let mut names = PRIMITIVES.iter().map(|(name, _)| *name).chain([ANY, legacy::ANY]);
    names.find(|name| text.strip_prefix(name).is_some_and(ends)).map(str::len)
}

pub(crate) fn starts_with_a_shape(text: &str) -> bool {
    let openings = ["^", "(", "[", "{", "<", "option<", "map<"];
    openings.iter().any(|opening| text.starts_with(opening)) || primitive(text).is_some()
}

/// Reads a saved text along the tree. It builds nothing from the text, which can come from anyone.
pub(crate) struct Comparison<'a> {
    pub(in crate::value) shape: &'a Shape,
    pub(in crate::value) rest: &'a str,
    pub(in crate::value) format: u32,
    /// The parts around the one that is being compared.
    pub(in crate::value) ancestors: Vec<PartId>,
}

impl<'a> Comparison<'a> {
    pub(in crate::value) fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, prefix: &str) -> Result<(), Mismatch> {
        require(self.take(prefix))
    }

    /// Reads a `^2`, if one comes next.
    fn recursion(&mut self) -> Option<usize> {
        let digits = self.rest.strip_prefix('^')?;
        let rest = digits.trim_start_matches(|it: char| it.is_ascii_digit());
        let levels = digits[..digits.len() - rest.len()].parse().ok()?;
        self.rest = rest;
        Some(levels)
    }

    pub(in crate::value) fn part(&mut self, id: PartId) -> Result<(), Mismatch> {
        let part = &self.shape.parts[id];
        if matches!(part.node, Node::Any) || self.rest.starts_with(ANY) || self.rest.starts_with(legacy::ANY)
        {
            return self.skip(0);
        }
        if let Some(saved) = self.recursion() {
            let is_true = matches!(part.node, Node::Recursion { levels, .. } if levels == saved);
            return require(is_true || self.is_false_recursion(id, saved));
        }
        self.ancestors.push(id);
        let compared = match &part.node {
            Node::Primitive(name, _) => self.expect(name),
            Node::Option(inner) => self.list("option<", &[*inner], ">", |_| String::new()),
            Node::Sequence(inner) => self.list("[", &[*inner], "]", |_| "[]".into()),
            Node::Map(entry) => self.list("map<", entry, ">", |at| ["[key]", "[]"][at].into()),
            Node::Tuple(elements) => {
                let len = self.saved_len(elements.len());
                self.list("(", &elements[..len], ")", |at| format!(".{at}"))
            }
            Node::Struct(fields) => self.members(["{", ",", "}"], fields, fields.len()),
            Node::Enum(variants) => self.members(["<", "|", ">"], variants, 0),
            Node::Recursion { .. } | Node::Any => require(false),
        };
        self.ancestors.pop();
        compared
    }

    fn list(
        &mut self,
        open: &str,
        parts: &[PartId],
        close: &str,
        label: fn(usize) -> String,
    ) -> Result<(), Mismatch> {
        self.expect(open)?;
        for (at, &part) in parts.iter().enumerate() {
            let compared = require(at == 0 || self.take(",")).and_then(|()| self.part(part));
            compared.map_err(|inner| label(at) + &inner)?;
        }
        self.expect(close)
    }

    /// The save must have the first `required` members, and may lack the others.
    fn members(
        &mut self,
        [open, between, close]: [&str; 3],
        members: &[Member],
        required: usize,
    ) -> Result<(), Mismatch> {
        self.expect(open)?;
        for (at, member) in members.iter().enumerate() {
            let is_named_like_the_end = at == 0 && member.names[0].starts_with(close);
            if at >= required && self.rest.starts_with(close) && !is_named_like_the_end {
                break;
            }
            let compared =
                require(at == 0 || self.take(between)).and_then(|()| self.member(members, at, between));
            compared.map_err(|inner| format!(".{}{inner}", member.names.join("/")))?;
        }
        self.expect(close)
    }

    fn member(&mut self, members: &[Member], at: usize, between: &str) -> Result<(), Mismatch> {
        let member = &members[at];
        if !legacy::escapes_names(self.format) {
            return self.member_of_format_1(member, between);
        }
        let saved = self.names()?;
        let is_meant = |member: &Member| member.names.iter().any(|name| has_name(saved, name));
        require(
            is_meant(member)
                && (!saved.contains('/') || members.iter().filter(|it| is_meant(it)).count() == 1),
        )?;
        self.part(member.part)
    }

    /// Reads a member's names as they are spelt, and the colon after them. A name with no escapes can hold
    /// a bare colon, so the one that ends it is told by what follows.
    fn names(&mut self) -> Result<&'a str, Mismatch> {
        let mut letters = self.rest.char_indices();
        while let Some((at, letter)) = letters.next() {
            if letter == '\\' && legacy::escapes_names(self.format) {
                letters.next();
            } else if letter == ':' && starts_with_a_shape(&self.rest[at + 1..]) {
                let names = &self.rest[..at];
                self.rest = &self.rest[at + 1..];
                return Ok(names);
            }
        }
        Err(Mismatch::new())
    }

    /// Passes over one saved part, whatever it is.
    fn skip(&mut self, depth: usize) -> Result<(), Mismatch> {
        const BRACKETS: [[&str; 3]; 6] = [
            ["{", ",", "}"],
            ["<", "|", ">"],
            ["(", ",", ")"],
            ["[", ",", "]"],
            ["option<", ",", ">"],
            ["map<", ",", ">"],
        ];
        if let Some(len) = primitive(self.rest) {
            self.rest = &self.rest[len..];
            return Ok(());
        }
        if self.recursion().is_some() {
            return Ok(());
        }
        require(depth <= MAX_DEPTH)?;
        let [open, between, close] =
            BRACKETS.into_iter().find(|it| self.take(it[0])).ok_or_else(Mismatch::new)?;
        while !self.take(close) {
            if matches!(open, "{" | "<") {
                self.names()?;
            }
            self.skip(depth + 1)?;
            require(self.take(between) || self.rest.starts_with(close))?;
        }
        Ok(())
    }
}

/// Whether a list of names, such as `health/hp`, has this one.
fn has_name(saved: &str, wanted: &str) -> bool {
    let (mut letters, mut name) = (saved.chars(), Vec::new());
    loop {
        match letters.next() {
            Some('\\') => name.extend(letters.next()),
            end @ (Some('/') | None) => match name.drain(..).eq(wanted.chars()) {
                false if end.is_some() => {}
                is_equal => return is_equal,
            },
            Some(letter) => name.push(letter),
        }
    }
}
