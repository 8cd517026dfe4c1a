//! [`Piece`]: a value that is spelt only as far as it is shown.
//!
//! A [`Tree`] takes over a hundred bytes for each number in it. So a large value is opened one level at a time, and only
//! its small pieces become trees.

use super::rows::Rows;
use super::tree::{Group, Kind, MAX_LINE_TOKENS, Speller, Token, Tree, inside_options};
use slotworld::{Data, ShapeKind, ShapePart, ValuePart, World};
use std::hash::{BuildHasher, RandomState};

/// A piece of up to this many bytes is spelt whole.
const SMALL: usize = 256;

/// A value or a part of one, with what it takes to spell it.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub(super) part: ValuePart<'a>,
    pub(super) shape: Option<ShapePart<'a>>,
    pub(super) world: &'a World,
}

/// The start of a part, with at most `room` of the parts in it.
fn start_of(part: ValuePart<'_>, room: &mut usize) -> Data {
    if part.size() <= SMALL || part.children().next().is_none() {
        return part.to_data();
    }
    let (mut items, mut entries) = (Vec::new(), Vec::new());
    for (key, child) in part.children() {
        *room = room.saturating_sub(1);
        match key {
            Some(key) => entries.push((key, start_of(child, room))),
            None => items.push(start_of(child, room)),
        }
        if *room == 0 {
            break;
        }
    }
    if entries.is_empty() { Data::List(items) } else { Data::Map(entries) }
}

impl<'a> Piece<'a> {
    /// It is whole if it is small, and otherwise longer than a line can be.
    fn tree(self) -> Tree {
        Tree::of(&start_of(self.part, &mut (MAX_LINE_TOKENS + 1)), self.shape, self.world)
    }

    /// Its sort and the name of its variant, if it has children.
    fn group(self) -> Option<(Group, Option<Data>)> {
        let is_enum = inside_options(self.shape).is_some_and(|it| it.kind() == ShapeKind::Enum);
        Some(match self.part.children().next()?.0 {
            None => (Group::List, None),
            name if is_enum => (Group::Variant, name),
            Some(_) => (Group::Map, None),
        })
    }

    /// The label and the piece of the child at some position.
    fn child(self, at: usize, (key, part): (Option<Data>, ValuePart<'a>)) -> (Token, Self) {
        let (speller, shape) = (Speller { world: self.world }, inside_options(self.shape));
        let (label, shape) = match key {
            Some(key) => speller.entry(&key, shape),
            None => (Token::new(Kind::Plain, at), Speller::item(at, shape)),
        };
        (label, Self { part, shape, ..self })
    }
}

impl Rows<'_> {
    /// Visits the fields of one value or of two, as [`add_trees`](Self::add_trees) does.
    pub(super) fn add_pieces(&mut self, sides: &[Option<Piece<'_>>]) {
        let present = || sides.iter().flatten();
        let groups = Vec::from_iter(present().map(|side| side.group()));
        let can_open = groups.iter().all(|group| group.is_some() && *group == groups[0]);
        if !can_open || present().all(|side| side.part.size() <= SMALL) {
            let trees = Vec::from_iter(sides.iter().map(|side| side.map(Piece::tree)));
            return self.add_trees(&Vec::from_iter(trees.iter().map(Option::as_ref)));
        }
        match (sides, &groups[0]) {
            (&[Some(first), Some(second)], Some((Group::Map, _))) => self.add_entries([first, second]),
            _ => self.add_in_order(sides),
        }
    }

    /// Pairs children by their positions.
    fn add_in_order(&mut self, sides: &[Option<Piece<'_>>]) {
        let mut lists =
            [0, 1].map(|side| sides.get(side).copied().flatten().map(|it| (it, it.part.children())));
        for at in 0.. {
            let children = lists
                .each_mut()
                .map(|list| list.as_mut().and_then(|(parent, rest)| Some((*parent, rest.next()?))));
            if children.iter().all(Option::is_none) {
                return;
            }
            let parts = children.each_ref().map(|child| child.as_ref().map(|(_, (_, part))| *part));
            if !self.passes_over(sides.len() == 2 && parts[0] != parts[1]) {
                let children = children.map(|child| child.map(|(parent, child)| parent.child(at, child)));
                let pieces = children.each_ref().map(|child| child.as_ref().map(|it| it.1));
                let (label, _) = children.into_iter().flatten().next().expect("a side has it");
                self.inside(label, |rows| rows.add_pieces(&pieces[..sides.len()]));
            }
        }
    }

    /// Pairs the entries of two maps by their labels. It keeps hashes of those, since a map can have millions.
    fn add_entries(&mut self, [first, second]: [Piece<'_>; 2]) {
        let hasher = RandomState::new();
        let labelled = |map, entry| {
            let (label, piece) = Piece::child(map, 0, entry);
            (hasher.hash_one(&label.text), label, piece)
        };
        let mut in_second = Vec::with_capacity(second.part.children().count());
        in_second
            .extend(second.part.children().map(|entry| labelled(second, entry)).map(|it| (it.0, it.2.part)));
        in_second.sort_unstable_by_key(|entry| entry.0);
        let mut is_paired = vec![false; in_second.len()];
        let find = |hash| in_second.binary_search_by_key(&hash, |entry| entry.0).ok();

        for (hash, label, piece) in first.part.children().map(|entry| labelled(first, entry)) {
            let other = find(hash).inspect(|&at| is_paired[at] = true).map(|at| in_second[at].1);
            if !self.passes_over(other != Some(piece.part)) {
                let other = other.map(|part| Piece { part, world: second.world, ..piece });
                self.inside(label, |rows| rows.add_pieces(&[Some(piece), other]));
            }
        }
        for (hash, label, piece) in second.part.children().map(|entry| labelled(second, entry)) {
            if find(hash).is_some_and(|at| !is_paired[at]) && !self.passes_over(true) {
                self.inside(label, |rows| rows.add_pieces(&[None, Some(piece)]));
            }
        }
    }
}
