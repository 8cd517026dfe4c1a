//! Building a shape, with one run of the probe for each part.

use super::probe::{Asker, Attempt, Entrance, Filler, Names, Probe, Request, Runner, Step};
use super::tree::{
    FORMAT_1_DEPTH, FORMAT_1_PARTS, MAX_DEPTH, MAX_PARTS, Member, Node, Part, PartId, Path, Shape,
};
use crate::value::limits::Quota;
use alloc::{collections::BTreeMap, vec, vec::Vec};
use core::cell::Cell;

/// What a hidden part is assumed to take in memory.
const HIDDEN_SIZE: usize = 1024;

/// For each part that made-up values are known not to reach: the real bytes of the siblings before it,
/// if any have been found.
pub(super) type Samples<'a> = BTreeMap<Path, Option<&'a [u8]>>;

/// Whether this build survives a panic in a game's code.
pub(super) const CAN_CATCH: bool = cfg!(all(feature = "std", panic = "unwind"));

/// Runs a game's code on values that it has never been given by the game. `None` if it panics.
pub(super) fn catching<T>(work: impl FnOnce() -> T) -> Option<T> {
    #[cfg(feature = "std")]
    return std::panic::catch_unwind(core::panic::AssertUnwindSafe(work)).ok();
    #[cfg(not(feature = "std"))]
    Some(work())
}

pub(super) struct Tracer<'a> {
    runner: Runner,
    samples: &'a Samples<'a>,
    quota: Quota,
    can_catch: bool,
    steps: Vec<Step<'a>>,
    /// The parts along the path, to notice recursion.
    ancestors: Vec<(PartId, Request, Asker)>,
    parts: Vec<Part>,
    /// The parts of the text so far. That is more than `parts`, where an array's elements are one.
    count: usize,
    needs_format_2: bool,
    largest_element: usize,
    last_run_panicked: bool,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(runner: Runner, samples: &'a Samples<'a>, quota: Quota, can_catch: bool) -> Self {
        let (steps, ancestors, parts, count, needs_format_2, largest_element, last_run_panicked) =
            Default::default();
        Self {
            runner,
            samples,
            quota,
            can_catch,
            steps,
            ancestors,
            parts,
            count,
            needs_format_2,
            largest_element,
            last_run_panicked,
        }
    }

    pub(super) fn trace(mut self) -> Shape {
        if self.describe().is_none() {
            self.add(Node::Hidden(None));
        }
        Shape::new(self.parts, 1 + u32::from(self.needs_format_2), self.largest_element)
    }

    fn add(&mut self, node: Node) -> PartId {
        self.parts.push(Part::new(node));
        self.parts.len() - 1
    }

    /// Runs the probe down the current path.
    fn run(&mut self) -> Attempt {
        let depth = self.steps.len();
        // What lies behind a real value is traced at every save, where a panic's message would repeat.
        let is_behind_real = self.steps.iter().any(|step| matches!(step.entrance, Entrance::Real(_)));
        let run = Attempt {
            is_cautious: !self.can_catch || is_behind_real,
            max_depth: 4 * (FORMAT_1_DEPTH + if depth < FORMAT_1_DEPTH { 0 } else { depth }),
            quota: self.quota,
            found: Cell::new(None),
            size: Cell::new(0),
            member: Cell::new(None),
        };
        self.last_run_panicked = catching(|| (self.runner)(Probe::new(&run, &self.steps))).is_none();
        run
    }

    fn within<T>(&mut self, child: usize, entrance: Entrance<'a>, work: impl FnOnce(&mut Self) -> T) -> T {
        self.steps.push(Step { child, entrance });
        let result = work(self);
        self.steps.pop();
        result
    }

    fn is_full(&self) -> bool {
        self.steps.len() >= MAX_DEPTH || self.count >= MAX_PARTS
    }

    /// Adds the part at the end of the current path. `None` if that cannot be reached.
    fn describe(&mut self) -> Option<PartId> {
        if self.is_full() {
            return None;
        }
        let run = self.run();
        let (request, asker) = run.found.get()?;
        self.needs_format_2 |= self.steps.len() >= FORMAT_1_DEPTH || self.count >= FORMAT_1_PARTS;
        self.count += 1;
        let size = asker.size.max(run.size.get());
        if self.ancestors.iter().any(|(_, request, _)| matches!(request, Request::Sequence | Request::Map)) {
            self.largest_element = self.largest_element.max(size);
        }
        if let Request::Primitive(name, size) = request {
            return Some(self.add(Node::Primitive(name, size)));
        }

        // Release 0.1.0 went by the Rust type that a visitor makes. That of `RangeFrom<T>` makes a `T`.
        let upwards = || (1..).zip(self.ancestors.iter().rev()).filter(|_| !asker.value.is_empty());
        let alike = upwards().find(|(_, it)| it.2.value == asker.value).map(|(levels, _)| levels);
        let same =
            upwards().find(|(_, it)| (it.1, it.2) == (request, asker)).map(|(levels, it)| (levels, it.0));
        let id = self.add(Node::Hidden(None));
        self.parts[id].is_hashed = asker.value.starts_with("std::collections::hash::");
        if alike != same.map(|(levels, _)| levels) {
            (self.parts[id].false_recursion, self.needs_format_2) = (alike, true);
        }
        self.parts[id].node = match same {
            Some((levels, target)) => {
                self.largest_element = self.largest_element.max(size);
                Node::Recursion { levels, target }
            }
            None => {
                self.ancestors.push((id, request, asker));
                let node = self.node(request, asker);
                self.ancestors.pop();
                node
            }
        };
        Some(id)
    }

    fn node(&mut self, request: Request, asker: Asker) -> Node {
        match request {
            Request::Primitive(name, size) => Node::Primitive(name, size),
            Request::Option => Node::Option(self.element(0)),
            Request::Sequence => Node::Sequence(self.element(0)),
            Request::Map => Node::Map([self.element(0), self.element(1)]),
            Request::Tuple(len)
                if len > FORMAT_1_PARTS || len > 1 && asker.visitor.contains("ArrayVisitor") =>
            {
                self.array(len.min(MAX_PARTS))
            }
            Request::Tuple(len) => Node::Tuple((0..len).map(|at| self.element(at)).collect()),
            Request::Struct(names) => Node::Struct(self.members(names, Self::element)),
            Request::Enum(names) => Node::Enum(self.members(names, Self::variant_by_index)),
        }
    }

    /// An array's elements have one type, so only the first is traced.
    fn array(&mut self, len: usize) -> Node {
        let before = self.count;
        let first = self.element(0);
        let each = (self.count - before).max(1);
        let shown = len.min(1 + MAX_PARTS.saturating_sub(self.count) / each);
        self.count += (shown - 1) * each;
        let last = self.within(len - 1, Entrance::MadeUp(Filler::Plain), Self::run);
        self.needs_format_2 |= self.count > FORMAT_1_PARTS || self.can_catch && last.found.get().is_none();
        let mut elements = vec![first; shown];
        elements.resize_with(len, || self.add(Node::Hidden(None)));
        Node::Tuple(elements)
    }

    /// A child that can be reached only through the children before it.
    fn element(&mut self, child: usize) -> PartId {
        let path: Path = self.steps.iter().map(|step| step.child).chain([child]).collect();
        let found = match self.samples.get(&path) {
            Some(sample) => sample.and_then(|bytes| {
                let found = self.within(child, Entrance::Real(bytes), Self::describe);
                // A build that cannot catch panics also needs real values where format 1 did not.
                self.needs_format_2 |= found.is_some() && self.can_catch;
                found
            }),
            None => self.within(child, Entrance::MadeUp(Filler::Plain), Self::describe).or_else(|| {
                if self.last_run_panicked {
                    return None;
                }
                let found = self.within(child, Entrance::MadeUp(Filler::Borrowed), Self::describe);
                self.needs_format_2 |= found.is_some();
                found
            }),
        };
        found.unwrap_or_else(|| {
            let is_blocked = child > 0 && !self.within(child, Entrance::Index, |tracer| tracer.is_full());
            self.largest_element = self.largest_element.max(HIDDEN_SIZE);
            self.add(Node::Hidden(is_blocked.then_some(path)))
        })
    }

    fn variant_by_index(&mut self, child: usize) -> PartId {
        let found = self.within(child, Entrance::Index, Self::describe);
        self.needs_format_2 |= found.is_some();
        found.unwrap_or_else(|| self.add(Node::Hidden(None)))
    }

    /// Fields or variants. Each is offered by name, which needs no values for the others, and is left
    /// to `otherwise` if the type does not take names.
    fn members(&mut self, names: Names, otherwise: fn(&mut Self, usize) -> PartId) -> Vec<Member> {
        let groups = self.aliased(names);
        self.needs_format_2 |= groups.is_some();
        let groups = groups.unwrap_or_else(|| names.chunks(1).collect());
        let member = |(child, names): (usize, Names)| {
            let found = self.within(child, Entrance::Name(names[0]), Self::describe);
            let part = found.unwrap_or_else(|| otherwise(self, child));
            Member { names: names.iter().map(|&name| name.into()).collect(), part }
        };
        groups.into_iter().enumerate().map(member).collect()
    }

    /// serde lists a member's aliases next to its name. If there are any, gives the names of each member.
    fn aliased(&mut self, names: Names) -> Option<Vec<Names>> {
        let mut member = |child, entrance| self.within(child, entrance, Self::run).member.get();
        let numbers: Vec<u64> =
            names.iter().map(|name| member(0, Entrance::Name(name))).collect::<Option<_>>()?;
        let runs: Vec<&[u64]> = numbers.chunk_by(|a, b| a == b).collect();
        // The numbers mean nothing for a hand-written type that does not read names into an enum. So
        // they count only if positions give the same numbers, and two positions differ.
        let is_sound = runs.len() < names.len()
            && runs.iter().enumerate().all(|(at, run)| member(at, Entrance::Index) == Some(run[0]))
            && member(1, Entrance::Index) != Some(numbers[0]);
        let mut rest = names;
        is_sound.then(|| runs.iter().filter_map(|run| rest.split_off(..run.len())).collect())
    }
}
