//! Building a shape, with one run of the probe for each part.

use super::probe::{Asker, Attempt, Entrance, Filler, Names, Probe, Request, Runner, Step, runner};
use super::tree::{MAX_DEPTH, MAX_PARTS, Member, Node, Part, PartId, Shape};
use alloc::{vec, vec::Vec};
use core::cell::Cell;
use serde::de::DeserializeOwned;

/// What a part of no known type is assumed to take in memory.
const UNKNOWN_SIZE: usize = 1024;

/// A made-up value may nest four times as deeply as this, and as its place in the shape if that is deeper.
const SHALLOW: usize = 32;

/// The elements of a longer tuple are taken to have one type.
const LONGEST_MIXED_TUPLE: usize = 4096;

/// Runs a game's code on values that it has never been given by the game. `None` if it panics.
pub(super) fn catching<T>(work: impl FnOnce() -> T) -> Option<T> {
    #[cfg(feature = "std")]
    return std::panic::catch_unwind(core::panic::AssertUnwindSafe(work)).ok();
    #[cfg(not(feature = "std"))]
    Some(work())
}

impl Shape {
    pub(crate) fn of<T: DeserializeOwned>() -> Self {
        Self::traced(runner::<T>())
    }

    fn traced(runner: Runner) -> Self {
        let mut tracer = Tracer { runner, found: Found::default(), steps: Vec::new(), ancestors: Vec::new() };
        if tracer.describe().is_none() {
            tracer.add_any();
        }
        let Found { parts, largest_element, asks_what_comes, .. } = tracer.found;
        let mut shape = Self::new(parts, largest_element);
        shape.asks_what_comes = asks_what_comes;
        shape
    }
}

struct Tracer {
    runner: Runner,
    steps: Vec<Step>,
    /// The parts along the path, to notice recursion.
    ancestors: Vec<(PartId, Request, Asker)>,
    found: Found,
}

#[derive(Default)]
struct Found {
    parts: Vec<Part>,
    /// The parts of the text so far. That is more than `parts`, where an array's elements are one.
    count: usize,
    largest_element: usize,
    asks_what_comes: bool,
    last_run_panicked: bool,
}

impl Tracer {
    fn add_any(&mut self) -> PartId {
        self.found.largest_element = self.found.largest_element.max(UNKNOWN_SIZE);
        self.add(Node::Any)
    }

    fn add(&mut self, node: Node) -> PartId {
        self.found.parts.push(Part::new(node));
        self.found.parts.len() - 1
    }

    /// Runs the probe down the current path.
    fn run(&mut self) -> Attempt {
        let depth = self.steps.len();
        let run = Attempt {
            max_depth: 4 * (SHALLOW + if depth < SHALLOW { 0 } else { depth }),
            found: Cell::new(None),
            size: Cell::new(0),
            member: Cell::new(None),
        };
        self.found.last_run_panicked = catching(|| (self.runner)(Probe::new(&run, &self.steps))).is_none();
        run
    }

    fn within<T>(&mut self, child: usize, entrance: Entrance, work: impl FnOnce(&mut Self) -> T) -> T {
        self.steps.push(Step { child, entrance });
        let result = work(self);
        self.steps.pop();
        result
    }

    fn is_full(&self) -> bool {
        self.steps.len() >= MAX_DEPTH || self.found.count >= MAX_PARTS
    }

    /// Adds the part at the end of the current path. `None` if that cannot be reached.
    fn describe(&mut self) -> Option<PartId> {
        if self.is_full() {
            return None;
        }
        let run = self.run();
        let (request, asker) = run.found.get()?;
        self.found.count += 1;
        let size = asker.size.max(run.size.get());
        if self.ancestors.iter().any(|(_, request, _)| matches!(request, Request::Sequence | Request::Map)) {
            self.found.largest_element = self.found.largest_element.max(size);
        }
        self.found.asks_what_comes |= request == Request::Any;
        match request {
            Request::Primitive(name, size) => return Some(self.add(Node::Primitive(name, size))),
            Request::Any => return Some(self.add_any()),
            _ => {}
        }

        let mut upwards = (1..).zip(self.ancestors.iter().rev()).filter(|_| !asker.value.is_empty());
        let same =
            upwards.find(|(_, it)| (it.1, it.2) == (request, asker)).map(|(levels, it)| (levels, it.0));
        let id = self.add(Node::Any);
        self.found.parts[id].made = asker.value;
        self.found.parts[id].node = match same {
            Some((levels, target)) => {
                self.found.largest_element = self.found.largest_element.max(size);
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
            Request::Any => Node::Any,
            Request::Option => Node::Option(self.element(0)),
            Request::Sequence => Node::Sequence(self.element(0)),
            Request::Map => Node::Map([self.element(0), self.element(1)]),
            // Only the name of an array starts with a bracket.
            Request::Tuple(len) if len > LONGEST_MIXED_TUPLE || len > 1 && asker.value.starts_with('[') => {
                self.array(len.min(MAX_PARTS))
            }
            Request::Tuple(len) => Node::Tuple((0..len).map(|at| self.element(at)).collect()),
            Request::Struct(names) => Node::Struct(self.members(names, Self::element)),
            Request::Enum(names) => Node::Enum(self.members(names, Self::variant_by_index)),
        }
    }

    /// An array's elements have one type, so only the first is traced.
    fn array(&mut self, len: usize) -> Node {
        let before = self.found.count;
        let first = self.element(0);
        let each = (self.found.count - before).max(1);
        let shown = len.min(1 + MAX_PARTS.saturating_sub(self.found.count) / each);
        self.found.count += (shown - 1) * each;
        let mut elements = vec![first; shown];
        elements.resize_with(len, || self.add_any());
        Node::Tuple(elements)
    }

    /// A child that can be reached only through the children before it.
    fn element(&mut self, child: usize) -> PartId {
        let found = self.within(child, Entrance::MadeUp(Filler::Plain), Self::describe).or_else(|| {
            let tries_again = !self.found.last_run_panicked;
            tries_again.then(|| self.within(child, Entrance::MadeUp(Filler::Borrowed), Self::describe))?
        });
        found.unwrap_or_else(|| self.add_any())
    }

    fn variant_by_index(&mut self, child: usize) -> PartId {
        self.within(child, Entrance::Index, Self::describe).unwrap_or_else(|| self.add_any())
    }

    /// Fields or variants. Each is offered by name, which needs no values for the others, and is left
    /// to `otherwise` if the type does not take names.
    fn members(&mut self, names: Names, otherwise: fn(&mut Self, usize) -> PartId) -> Vec<Member> {
        let groups = self.aliased(names);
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
