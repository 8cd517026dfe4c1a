//! Laying out one value, or two side by side, with a row for each field.

use super::tree::{Group, Kind, Token, Tree};
use serde::Serialize;
use std::collections::{HashMap, HashSet};

/// One field, with what each side has there.
pub(crate) struct Row<'a> {
    /// That of the whole value.
    pub(crate) name: &'a str,
    /// The labels from there down to the field.
    path: &'a [Token],
    sides: &'a [Option<&'a Tree>],
}

/// A row as the page gets it.
#[derive(Serialize)]
pub(crate) struct SpeltRow {
    path: Vec<Token>,
    sides: Vec<Option<Vec<Token>>>,
    differs: bool,
}

impl Row<'_> {
    fn differs(&self) -> bool {
        match self.sides {
            [Some(Tree::Leaf(a)), Some(Tree::Leaf(b))] => a.text != b.text,
            // Two branches that are not empty share a row only if they are of different sorts.
            [Some(Tree::Branch(_, a)), Some(Tree::Branch(_, b))] => !(a.is_empty() && b.is_empty()),
            sides => sides.len() == 2,
        }
    }

    pub(crate) fn sides(&self) -> impl Iterator<Item = Option<Vec<Token>>> {
        self.sides.iter().map(|side| side.map(Tree::line))
    }

    /// The path as code would have it, as in `.squad[2].hp`.
    pub(crate) fn path_text(&self) -> String {
        let step = |Token { kind, text }: &Token| match kind {
            Kind::Name => format!(".{text}"),
            _ => format!("[{text}]"),
        };
        self.path.iter().map(step).collect()
    }

    pub(crate) fn spelt(&self) -> SpeltRow {
        SpeltRow { path: self.path.to_vec(), sides: self.sides().collect(), differs: self.differs() }
    }
}

/// Takes the rows of values, as far as it has room for them.
///
/// Rows that differ have room of their own, so that one deep inside a long list is still shown. The arrays have first
/// the number for equal rows, and then that for differing ones.
pub(crate) struct Rows<'v> {
    room: [usize; 2],
    /// How many there was no room for. A piece of a large value counts as one, whatever its fields.
    pub(crate) left_out: [usize; 2],
    name: String,
    path: Vec<Token>,
    visit: &'v mut dyn FnMut(Row<'_>),
}

impl<'v> Rows<'v> {
    pub(crate) fn new(room: [usize; 2], visit: &'v mut dyn FnMut(Row<'_>)) -> Self {
        Self { room, left_out: [0; 2], name: String::new(), path: Vec::new(), visit }
    }

    /// Says which value the next rows are of.
    pub(crate) fn start(&mut self, name: &str) -> &mut Self {
        name.clone_into(&mut self.name);
        self
    }

    /// Whether there is no room for something, which then counts as left out.
    pub(super) fn passes_over(&mut self, differs: bool) -> bool {
        let is_full = self.room[usize::from(differs)] == 0;
        self.left_out[usize::from(differs)] += usize::from(is_full);
        is_full
    }

    /// Adds rows below a label.
    pub(super) fn inside(&mut self, label: Token, add: impl FnOnce(&mut Self)) {
        self.path.push(label);
        add(self);
        self.path.pop();
    }

    /// Adds the fields of one value, or of two. A side is `None` where it lacks the value. Children are paired by their
    /// labels, so an entry that is added to a map does not shift the others.
    pub(crate) fn add_trees<'t>(&mut self, sides: &[Option<&'t Tree>]) {
        if !have_fields_in_common(sides) {
            let differs = Row { name: "", path: &[], sides }.differs();
            if !self.passes_over(differs) {
                self.room[usize::from(differs)] -= 1;
                (self.visit)(Row { name: &self.name, path: &self.path, sides });
            }
            return;
        }
        let children = |side: &Option<&'t Tree>| match side {
            Some(Tree::Branch(_, children)) => &children[..],
            _ => &[],
        };
        let mut descend =
            |label: &Token, sides: &[Option<&Tree>]| self.inside(label.clone(), |rows| rows.add_trees(sides));
        let first = children(&sides[0]);
        let Some(second) = sides.get(1).map(children) else {
            return first.iter().for_each(|(label, child)| descend(label, &[Some(child)]));
        };
        let in_first: HashSet<&str> = first.iter().map(|(label, _)| &*label.text).collect();
        let in_second: HashMap<&str, &Tree> =
            second.iter().map(|(label, child)| (&*label.text, child)).collect();
        for (label, child) in first {
            descend(label, &[Some(child), in_second.get(&*label.text).copied()]);
        }
        for (label, child) in second.iter().filter(|(label, _)| !in_first.contains(&*label.text)) {
            descend(label, &[None, Some(child)]);
        }
    }
}

/// Whether the values that are there are branches of one sort, and any has a child.
fn have_fields_in_common(sides: &[Option<&Tree>]) -> bool {
    match sides {
        [Some(Tree::Branch(Group::Variant, a)), Some(Tree::Branch(Group::Variant, b))] => {
            a.iter().map(|(name, _)| &name.text).eq(b.iter().map(|(name, _)| &name.text))
        }
        [Some(Tree::Branch(group, a)), Some(Tree::Branch(other, b))] => {
            group == other && a.len() + b.len() > 0
        }
        [Some(Tree::Branch(_, only))]
        | [Some(Tree::Branch(_, only)), None]
        | [None, Some(Tree::Branch(_, only))] => !only.is_empty(),
        _ => false,
    }
}
