//! Running one stage: systems that do not conflict.

use super::param::{Context, Missing};
use super::system::{Condition, Failure, System, SystemFn, cannot_run};
use crate::error::{Error, checked_reserve};
use crate::support::clock::Stopwatch;
use crate::support::name;
use crate::support::threads;
use crate::support::unwind::Finally;
use crate::world::{Era, Queue, World};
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
    /// Never. The schedule then does not start rayon's global pool, unless a parallel loop does.
    Never,
}

/// A system in a schedule.
pub(super) struct Node {
    pub(super) system: System,
    /// The hash of its name, if it takes commands.
    pub(super) queue_key: Option<u64>,
    /// Its commands, from the time it runs until they apply, and the era that their handles belong to.
    queue: Option<(Box<Queue<World>>, Era)>,
    /// Whether it runs this time.
    active: bool,
    pub(super) error: Option<Error>,
    pub(super) time: Option<Duration>,
    /// The longest of those since timing was turned on.
    pub(super) peak: Option<Duration>,
}

impl Node {
    pub(super) fn new(system: System) -> Self {
        let queue_key = (system.access.commands > 0).then(|| name::hash(&system.name));
        Self { system, queue_key, queue: None, active: false, error: None, time: None, peak: None }
    }

    /// Whether the system's conditions hold and the world has what it needs.
    #[inline]
    fn is_due(&mut self, world: &mut World) -> Result<bool, Missing> {
        if !Condition::all_hold(&mut self.system.conditions, world)? {
            return Ok(false);
        }
        if let SystemFn::Shared(body) = self.system.work.get() {
            body.ready(world)?;
        }
        Ok(true)
    }

    #[inline]
    fn start(&mut self, world: &mut World) {
        self.time = None;
        self.active = self.is_due(world).unwrap_or_else(|missing| {
            self.error = Some(cannot_run(self.system.name.clone(), missing));
            false
        });
        if let Some(key) = self.queue_key.filter(|_| self.active) {
            self.queue = Some((world.queues.lend(key, &self.system.name), world.timeline.era()));
        }
    }

    /// Lends the system what it writes. A second call takes that back.
    #[inline]
    fn swap(&mut self, world: &mut World) {
        if let (true, SystemFn::Shared(body)) = (self.active, self.system.work.get()) {
            body.swap(world);
        }
    }

    /// Whether it holds a queue or an error, which the next flush takes.
    #[inline]
    fn has_results(&self) -> bool {
        self.queue.is_some() || self.error.is_some()
    }

    /// Tells the world of the system's commands, if it has queued any.
    #[inline]
    fn announce_commands(&mut self, world: &mut World) {
        if let Some((queue, era)) = self.queue.as_mut().filter(|(queue, _)| queue.buffer.len() > 0) {
            queue.waiting = Some(world.queues.start_waiting(*era));
        }
    }

    /// Applies the system's commands, and returns how many of them were skipped.
    #[inline]
    pub(super) fn apply_commands(&mut self, world: &mut World) -> usize {
        if self.queue.is_some() { self.apply_queue(world) } else { 0 }
    }

    #[inline(never)]
    fn apply_queue(&mut self, world: &mut World) -> usize {
        let (Some(key), Some((queue, era))) = (self.queue_key, &mut self.queue) else { return 0 };
        let (mut skipped, mut unknown_pool) = (queue.buffer.len(), None);
        world.queues.measure(key, &self.system.name, queue);
        if skipped > 0 && *era == world.timeline.era() {
            if skipped > 1 {
                world.states.pools.begin_batch();
            }
            let mut world = Finally::new(&mut *world, |world| world.states.pools.end_batch());
            (skipped, unknown_pool) = queue.apply(&mut world);
        }
        self.return_queue(world);
        if world.logs_systems() {
            world.log_system(Some(&self.system.name), None);
        }
        if let Some(pool) = unknown_pool {
            self.fail(Box::new(world.states.pools.unknown(pool)));
        }
        skipped
    }

    /// Gives the system's queue back to the world, and drops any commands that are left in it.
    #[inline]
    pub(super) fn return_queue(&mut self, world: &mut World) {
        if let (Some(key), Some((mut queue, _))) = (self.queue_key, self.queue.take()) {
            if queue.buffer.len() > 0 {
                queue.discard();
            }
            world.queues.give_back(key, &self.system.name, queue);
        }
    }

    /// Makes the allocations of the system's first run. `threads` says how many may issue its commands
    /// at once, given whether it is known to have a parallel loop.
    pub(super) fn prepare(
        &mut self,
        world: &mut World,
        threads: impl FnOnce(bool) -> usize,
    ) -> Result<(), Error> {
        if let SystemFn::Shared(body) = self.system.work.get() {
            // A resource may still come before the first run.
            let _ = body.ready(world);
            body.swap(world);
            body.swap(world);
        }
        if self.queue_key.is_none() {
            return Ok(());
        }
        let reserved = &self.system.reserved;
        let total = reserved.iter().fold(0_u64, |sum, (count, _)| sum.saturating_add(*count as u64));
        let payloads =
            || reserved.iter().flat_map(|(count, types)| types.lists().map(move |(_, list)| (list, count)));
        checked_reserve(total, |total| {
            world.queues.reserve(&self.system.name, |sizes| {
                sizes.is_claimed = true;
                sizes.reserve_commands(total);
                for (model, _) in payloads() {
                    let same = payloads().filter(|(other, _)| other.identity().0 == model.identity().0);
                    sizes.reserve_payloads(model, same.map(|(_, count)| count).sum());
                }
                // A signature does not show a parallel loop, so a system that reserves by hand may have one.
                if sizes.parallel || total > 0 {
                    sizes.threads = sizes.threads.max(threads(sizes.parallel));
                }
            })
        })
    }

    /// Keeps the system's first error of this run.
    #[cold]
    fn fail(&mut self, source: Failure) {
        self.error.get_or_insert_with(|| Error::System { system: self.system.name.clone(), source });
    }

    /// Runs the system through `call`, and keeps its error and, if asked, its time.
    #[inline]
    fn run(
        &mut self,
        timed: bool,
        call: impl FnOnce(&mut SystemFn, Option<&mut Queue<World>>) -> Result<(), Failure>,
    ) {
        if self.active {
            let watch = timed.then(Stopwatch::start);
            if let Err(source) =
                call(self.system.work.get(), self.queue.as_mut().map(|(queue, _)| &mut **queue))
            {
                self.fail(source);
            }
            if let Some(watch) = watch {
                self.time = watch.elapsed();
                self.peak = self.peak.max(self.time);
            }
        }
    }

    #[inline]
    fn run_alone(&mut self, world: &mut World, timed: bool) {
        self.run(timed, |work, queue| match work {
            SystemFn::Shared(body) => body.run_alone(world, queue).map(|_| ()),
            SystemFn::Exclusive(function) => function(world),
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
            SystemFn::Shared(body) => body.run(Context { world, queue }).map(|_| ()),
            SystemFn::Exclusive(_) => unreachable!("an exclusive system has a stage to itself"),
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

    /// Returns whether a system has left commands or an error.
    pub(super) fn run(&mut self, world: &mut World, parallelism: Parallelism, timed: bool) -> bool {
        self.nodes.iter_mut().for_each(|node| node.start(world));
        let has_results = self.run_systems(world, parallelism, timed);
        if has_results {
            self.nodes.iter_mut().for_each(|node| node.announce_commands(world));
        }
        has_results
    }

    #[inline]
    fn run_systems(&mut self, world: &mut World, parallelism: Parallelism, timed: bool) -> bool {
        if world.logs_systems() {
            return self.run_logged(world, timed);
        }
        let adapts = parallelism == Parallelism::Auto && self.nodes.len() > 1;
        let wanted = parallelism == Parallelism::Always
            || adapts && (self.cost == Cost::Spread || threads::sharing() == threads::Sharing::Always);
        let parallel = wanted && self.nodes.len() > 1 && threads::count() > 1;
        let timed = timed || adapts && self.cost != Cost::Cheap;
        let watch = (adapts && !timed).then(Stopwatch::start);

        let mut has_results = false;
        if parallel {
            run_side_by_side(&mut self.nodes, world);
            has_results = self.nodes.iter().any(Node::has_results);
        } else {
            for node in &mut self.nodes {
                node.run_alone(world, timed);
                has_results |= node.has_results();
            }
        }
        if adapts {
            self.cost = self.judge(watch.map(|watch| watch.elapsed()));
        }
        has_results
    }

    /// Runs the systems one by one, so that a step check can see the world after each.
    #[cold]
    fn run_logged(&mut self, world: &mut World, timed: bool) -> bool {
        for node in &mut self.nodes {
            node.run_alone(world, timed);
            world.log_system(Some(&node.system.name), None);
        }
        self.nodes.iter().any(Node::has_results)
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
