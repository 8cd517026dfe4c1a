//! Running one stage: systems that do not conflict.

use super::param::{Context, Missing};
use super::system::{Failure, System, Work};
use crate::error::Error;
use crate::support::threads::Stopwatch;
use crate::support::unwind::Finally;
use crate::support::{name, threads};
use crate::world::{Queue, World};
use alloc::{boxed::Box, vec::Vec};
use core::time::Duration;

/// When the systems of a stage go to rayon's threads. It never changes a result, and does not
/// affect the parallel loops inside a system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Parallelism {
    /// On the first run, and then whenever the last run was long enough to repay it.
    #[default]
    Auto,
    /// Always.
    Always,
    /// Never.
    Never,
}

/// A system in a schedule.
pub(super) struct Node {
    pub(super) system: System,
    /// The hash of its name, if it takes commands.
    pub(super) queue_key: Option<u64>,
    /// Its commands, from the time it runs until they apply.
    pub(super) queue: Option<Box<Queue>>,
    /// Whether it runs this time.
    active: bool,
    pub(super) error: Option<Error>,
    pub(super) time: Option<Duration>,
}

impl Node {
    pub(super) fn new(system: System) -> Self {
        let queue_key = (system.access.commands > 0).then(|| name::hash(&system.name));
        Self { system, queue_key, queue: None, active: false, error: None, time: None }
    }

    /// Whether the system's conditions hold and the world has what it needs.
    #[inline]
    fn is_due(&mut self, world: &mut World) -> Result<bool, Missing> {
        for (condition, _) in &mut self.system.conditions {
            condition.ready(world)?;
            if !matches!(condition.run(Context { world, queue: None }), Ok(true)) {
                return Ok(false);
            }
        }
        if let Work::Shared(body) = &self.system.work {
            body.ready(world)?;
        }
        Ok(true)
    }

    #[inline]
    fn start(&mut self, world: &mut World) {
        self.time = None;
        self.active = self.is_due(world).unwrap_or_else(|missing| {
            let system = self.system.name.clone();
            self.error = Some(match missing {
                Missing::Resource(type_name) => Error::MissingResource { system, type_name },
                Missing::Tracking(type_name) => Error::NotTracked { system, type_name },
            });
            false
        });
        if let Some(key) = self.queue_key.filter(|_| self.active) {
            self.queue = Some(world.queues.take(key, &self.system.name));
        }
    }

    #[inline]
    fn swap(&mut self, world: &mut World) {
        if let (true, Work::Shared(body)) = (self.active, &mut self.system.work) {
            body.swap(world);
        }
    }

    /// Keeps the system's first error of this run.
    #[cold]
    pub(super) fn fail(&mut self, source: Failure) {
        self.error.get_or_insert_with(|| Error::System { system: self.system.name.clone(), source });
    }

    /// Runs the system through `call`, and keeps its error and, if asked, its time.
    #[inline]
    fn run(&mut self, timed: bool, call: impl FnOnce(&mut Work, Option<&mut Queue>) -> Result<(), Failure>) {
        if self.active {
            let watch = timed.then(Stopwatch::start);
            if let Err(source) = call(&mut self.system.work, self.queue.as_deref_mut()) {
                self.fail(source);
            }
            self.time = watch.and_then(|watch| watch.elapsed());
        }
    }

    #[inline]
    fn run_alone(&mut self, world: &mut World, timed: bool) {
        self.run(timed, |work, queue| match work {
            Work::Shared(body) => body.run_alone(world, queue).map(|_| ()),
            Work::Exclusive(function) => function(world),
        });
    }
}

/// Lends each system what it writes, and takes it back even after a panic.
fn run_side_by_side(nodes: &mut [Node], world: &mut World) {
    nodes.iter_mut().for_each(|node| node.swap(world));
    let mut lent = Finally::new((nodes, world), |(nodes, world)| {
        nodes.iter_mut().for_each(|node| node.swap(world));
    });
    let (nodes, world) = &mut *lent;
    fork(nodes, world);
}

fn fork(nodes: &mut [Node], world: &World) {
    if let [node] = nodes {
        return node.run(true, |work, queue| match work {
            Work::Shared(body) => body.run(Context { world, queue }).map(|_| ()),
            Work::Exclusive(_) => unreachable!("an exclusive system has a stage to itself"),
        });
    }
    let (left, right) = nodes.split_at_mut(nodes.len() / 2);
    threads::join(true, || fork(left, world), || fork(right, world));
}

/// How the last run of a stage went.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cost {
    /// Too short to gain from threads. Only the whole stage is timed.
    Cheap,
    /// Long, but perhaps all in one system. Each system is timed.
    Lopsided,
    /// Threads would save enough, or it has not run yet.
    Spread,
}

pub(super) struct Stage {
    pub(super) nodes: Vec<Node>,
    /// Whether commands apply after it.
    pub(super) flushes: bool,
    cost: Cost,
}

impl Stage {
    pub(super) fn new() -> Self {
        Self { nodes: Vec::new(), flushes: false, cost: Cost::Spread }
    }

    pub(super) fn run(&mut self, world: &mut World, parallelism: Parallelism, timed: bool) {
        self.nodes.iter_mut().for_each(|node| node.start(world));
        let adapts = parallelism == Parallelism::Auto && self.nodes.len() > 1;
        let wanted = parallelism == Parallelism::Always || adapts && self.cost == Cost::Spread;
        let parallel = wanted && self.nodes.len() > 1 && threads::count() > 1;
        let timed = timed || adapts && self.cost != Cost::Cheap;
        let watch = (adapts && !timed).then(Stopwatch::start);

        match parallel {
            true => run_side_by_side(&mut self.nodes, world),
            false => self.nodes.iter_mut().for_each(|node| node.run_alone(world, timed)),
        }
        if adapts {
            self.cost = self.judge(watch.map(|watch| watch.elapsed()));
        }
    }

    /// `whole` is the time of the stage, where its systems were not timed.
    fn judge(&self, whole: Option<Option<Duration>>) -> Cost {
        let times = self.nodes.iter().filter_map(|node| node.time);
        let (total, longest) = match whole {
            // With no clock, the threads get their chance.
            Some(None) => return Cost::Spread,
            Some(Some(total)) => (total, total),
            None => (times.clone().sum(), times.max().unwrap_or_default()),
        };
        match (threads::repay(total - longest), threads::repay(total)) {
            (true, _) => Cost::Spread,
            (false, true) => Cost::Lopsided,
            (false, false) => Cost::Cheap,
        }
    }
}
