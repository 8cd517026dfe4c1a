//! Laying out one value, or two side by side, with a row for each field.

use super::tree::{Group, Kind, Token, Tree};
use serde::Serialize;
use std::collections::{HashMap, HashSet};

/// One field, with what each side has there.
pub(crate) struct Row<'a> {
    /// The labels from the whole value down to the field.
    path: &'a [&'a Token],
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
    pub(crate) fn differs(&self) -> bool {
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
        self.path.iter().copied().map(step).collect()
    }

    pub(crate) fn spelt(&self) -> SpeltRow {
        let path = self.path.iter().copied().cloned().collect();
        SpeltRow { path, sides: self.sides().collect(), differs: self.differs() }
    }
}

/// Visits the fields of one value, or of two. A side is `None` where it lacks the value. Children are paired by their
/// labels, so an entry that is added to a map does not shift the others.
pub(crate) fn each_row(sides: &[Option<&Tree>], visit: &mut dyn FnMut(Row<'_>)) {
    walk(sides, &mut Vec::new(), visit);
}

fn walk<'t>(sides: &[Option<&'t Tree>], path: &mut Vec<&'t Token>, visit: &mut dyn FnMut(Row<'_>)) {
    if !have_fields_in_common(sides) {
        return visit(Row { path, sides });
    }
    let children = |side: &Option<&'t Tree>| match side {
        Some(Tree::Branch(_, children)) => &children[..],
        _ => &[],
    };
    let mut descend = |label, sides: &[Option<&'t Tree>]| {
        path.push(label);
        walk(sides, path, visit);
        path.pop();
    };
    let first = children(&sides[0]);
    let Some(second) = sides.get(1).map(children) else {
        return first.iter().for_each(|(label, child)| descend(label, &[Some(child)]));
    };
    let in_first: HashSet<&str> = first.iter().map(|(label, _)| &*label.text).collect();
    let in_second: HashMap<&str, &Tree> = second.iter().map(|(label, child)| (&*label.text, child)).collect();
    for (label, child) in first {
        descend(label, &[Some(child), in_second.get(&*label.text).copied()]);
    }
    for (label, child) in second.iter().filter(|(label, _)| !in_first.contains(&*label.text)) {
        descend(label, &[None, Some(child)]);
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
