//! How a type has changed since a save, and whether reading its values by name could lose or reinterpret anything.

use super::tree::{MAX_PARTS, Member, Node, PartId, Shape};
use crate::support::fault::Fault;
use crate::support::name::Quoted;
use crate::value::fields::FieldRules;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{format, string::String, vec, vec::Vec};

/// Two recursive shapes can pair each part with every other, so the comparison gives up after this many pairs.
const MOST_PAIRS: usize = 4 * MAX_PARTS;

/// A message shows no more than the end of a path.
const LONGEST_PATH: usize = 32;

/// The step into a map's keys.
const KEY: &str = "[key]";

const SAME_KEYS: &str = "two keys of a map could now be equal, and one of their entries would be lost";

/// A position in [`Changes::steps`]. The whole type is at 0.
type Place = usize;

struct Changes<'a> {
    old: &'a Shape,
    new: &'a Shape,
    rules: &'a FieldRules<'a>,
    /// The ways into the type, as a tree: for each step, the one before it and its name.
    steps: Vec<(Place, &'a str)>,
    /// The pairs of an old and a new part that have yet to be compared.
    waiting: Vec<([PartId; 2], Place)>,
    removed: Vec<Place>,
    /// A field that the old shape lacks.
    added: Option<Place>,
}

impl Shape {
    /// Fails unless the rules let their type read values of this shape by name. A value can still be refused, as one is
    /// that does not fit its number's new type.
    pub(crate) fn check_changes(&self, rules: &FieldRules<'_>) -> Result<(), Fault> {
        let (steps, waiting) = (vec![(0, "")], vec![([0, 0], 0)]);
        let mut changes =
            Changes { old: self, new: rules.shape, rules, steps, waiting, removed: Vec::new(), added: None };
        let mut seen = BTreeSet::new();
        while let Some(([old, new], place)) = changes.waiting.pop() {
            let pair = [self.resolve(old), rules.shape.resolve(new)];
            if seen.len() + changes.steps.len() + changes.waiting.len() > MOST_PAIRS {
                return Err(changes.needs_code(0, "the two are too intricate to compare"));
            } else if seen.insert(pair) {
                changes.compare(pair, place)?;
            }
        }
        let added = changes.added.map(|place| changes.path(place));
        changes.removed.iter().try_for_each(|&place| rules.admit(&changes.path(place), added.as_deref()))
    }
}

/// The fields of a struct, or none for a type with no data.
fn fields_of(node: &Node) -> Option<&[Member]> {
    match node {
        Node::Struct(fields) => Some(fields),
        Node::Primitive("()", _) => Some(&[]),
        _ => None,
    }
}

/// Whether a map with these parts may be a struct that has a flattened field. Its values then show their own names.
fn is_flattened(shape: &Shape, entry: &[PartId; 2]) -> bool {
    entry.iter().all(|&id| matches!(shape.parts[id].node, Node::Any))
}

fn is_number(name: &str) -> bool {
    name.starts_with(['u', 'i', 'f'])
}

impl<'a> Changes<'a> {
    fn step(&mut self, from: Place, name: &'a str) -> Place {
        self.steps.push((from, name));
        self.steps.len() - 1
    }

    fn path(&self, place: Place) -> String {
        let places = core::iter::successors(Some(place), |&place| Some(self.steps[place].0));
        let mut names: Vec<&str> = places
            .take_while(|&place| place > 0)
            .take(LONGEST_PATH)
            .map(|place| self.steps[place].1)
            .collect();
        names.reverse();
        names.join(".").replace(".[", "[")
    }

    fn is_in_a_key(&self, place: Place) -> bool {
        let places = core::iter::successors(Some(place), |&place| Some(self.steps[place].0));
        places.take(LONGEST_PATH).any(|place| self.steps[place].1 == KEY)
    }

    fn refusal(&self, place: Place, what: &str, advice: String) -> Fault {
        let at = if place == 0 { String::new() } else { format!("at `{}`, ", Quoted(&self.path(place))) };
        Fault::new(format_args!("{at}{what}{} {advice}", if what.ends_with(',') { "" } else { ";" }))
    }

    /// The error for a change that only the game's own code can follow.
    fn needs_code(&self, place: Place, what: &str) -> Fault {
        let advice = match self.rules.migrates {
            true => "replace its `migration_by_name` with a `migration`".into(),
            false => self.rules.advice("migration", ", convert"),
        };
        self.refusal(place, what, advice)
    }

    /// Fails for a change that some values survive, unless a migration by name has been declared.
    fn needs_migration(&self, place: Place, what: &str) -> Result<(), Fault> {
        let advice = || self.rules.advice("migration_by_name", "");
        if self.rules.migrates { Ok(()) } else { Err(self.refusal(place, what, advice())) }
    }

    fn compare(&mut self, [old_id, new_id]: [PartId; 2], place: Place) -> Result<(), Fault> {
        let (old, new) = (&self.old.parts[old_id].node, &self.new.parts[new_id].node);
        let is_option = |shape: &Shape, id| matches!(shape.parts[shape.resolve(id)].node, Node::Option(_));
        let are_bytes = |ids: &[PartId]| {
            ids.iter().all(|&id| matches!(self.old.parts[id].node, Node::Primitive("u8", _)))
        };
        match (old, new) {
            (Node::Any, _) | (_, Node::Any) => {}
            (Node::Option(old), Node::Option(new))
                if !is_option(self.old, *old) && is_option(self.new, *new) =>
            {
                return Err(
                    self.needs_code(place, "an option is now in another, so a `None` could be either's")
                );
            }
            (Node::Option(old), Node::Option(new)) => self.waiting.push(([*old, *new], place)),
            (_, Node::Option(new)) if is_option(self.new, *new) => {
                return Err(self.needs_code(place, "it is now in two options"));
            }
            (_, Node::Option(new)) => self.waiting.push(([old_id, *new], place)),
            (Node::Sequence(old), Node::Sequence(new)) => self.elements(&[*old], *new, place),
            (Node::Tuple(old), Node::Sequence(new)) => self.elements(old, *new, place),
            (Node::Sequence(old), Node::Primitive("[u8]", _)) if are_bytes(&[*old]) => {}
            (Node::Tuple(old), Node::Primitive("[u8]", _)) if are_bytes(old) => {}
            (Node::Struct(_), Node::Map(entry)) if is_flattened(self.new, entry) => {}
            (Node::Map(entry), Node::Struct(_)) if is_flattened(self.old, entry) => {}
            (Node::Map(old), Node::Map(new)) => {
                let (key, value) = (self.step(place, KEY), self.step(place, "[]"));
                self.waiting.extend([([old[1], new[1]], value), ([old[0], new[0]], key)]);
            }
            (Node::Tuple(old), Node::Tuple(new))
                if old.len() == new.len() || old.len() < new.len() && self.rules.migrates =>
            {
                let element = self.step(place, "[]");
                self.waiting.extend(old.iter().zip(new).rev().map(|(&old, &new)| ([old, new], element)));
            }
            (Node::Enum(old), Node::Enum(new)) => {
                if let Some(&gone) = self.members(old, new, place)?.0.first() {
                    let what = "a variant is gone. If it was renamed or merged, give the new one its name as an `alias`. \
                        If it was removed,";
                    self.needs_migration(gone, what)?;
                }
            }
            (Node::Primitive(old, _), Node::Primitive(new, _)) if old == new => {}
            (Node::Primitive(old, _), Node::Primitive(new, _))
                if is_number(old) && is_number(new) || [*old, *new] == ["char", "str"] =>
            {
                self.needs_migration(place, &format!("`{old}` has become `{new}`"))?;
            }
            _ => match fields_of(old).zip(fields_of(new)) {
                Some((old, new)) => {
                    let (removed, added) = self.members(old, new, place)?;
                    if let Some(&field) = removed.first().filter(|_| self.is_in_a_key(place)) {
                        return Err(self.needs_code(field, SAME_KEYS));
                    }
                    self.removed.extend(removed);
                    self.added = self.added.or(added);
                }
                // A migration by name refuses only the values that get here.
                None if self.rules.migrates => {}
                None => return Err(self.needs_code(place, "it is of another type")),
            },
        }
        Ok(())
    }

    fn elements(&mut self, old: &[PartId], new: PartId, place: Place) {
        let element = self.step(place, "[]");
        self.waiting.extend(old.iter().map(|&old| ([old, new], element)));
    }

    /// Pairs fields or variants by their names. It gives the old ones that are gone, and one that is new.
    fn members(
        &mut self,
        old: &'a [Member],
        new: &'a [Member],
        place: Place,
    ) -> Result<(Vec<Place>, Option<Place>), Fault> {
        let names = new
            .iter()
            .enumerate()
            .flat_map(|(at, member)| member.names.iter().map(move |name| (&**name, at)));
        let positions: BTreeMap<&str, usize> = names.collect();
        let (mut gone, mut is_paired, first) = (Vec::new(), vec![false; new.len()], self.waiting.len());
        for member in old {
            let step = self.step(place, &member.names[0]);
            let mut found = member.names.iter().filter_map(|name| positions.get(&**name).copied());
            match found.next() {
                None => gone.push(step),
                // A shape does not say which of a member's names was its own, and which were aliases.
                Some(at) if found.any(|other| other != at) => {
                    return Err(self.needs_code(step, "a name and its alias now mean two things"));
                }
                Some(at) if is_paired[at] && self.is_in_a_key(place) => {
                    return Err(self.needs_code(step, SAME_KEYS));
                }
                Some(at) => {
                    is_paired[at] = true;
                    self.waiting.push(([member.part, new[at].part], step));
                }
            }
        }
        // The last in the list is compared first.
        self.waiting[first..].reverse();
        let added = new.iter().zip(is_paired).find(|(_, is_paired)| !is_paired);
        Ok((gone, added.map(|(member, _)| self.step(place, &member.names[0]))))
    }
}
