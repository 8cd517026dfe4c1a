//! [`Schedule`]: placing systems in stages, and running them.

use super::placement::{LatestBorrowers, SystemNames};
use super::stage::{Node, Parallelism, Stage};
use super::system::IntoSystem;
use crate::error::Error;
use crate::support::name::Short;
use crate::support::threads;
use crate::support::unwind::{Finally, visit_all};
use crate::world::World;
use alloc::{format, string::String, vec::Vec};
use core::{fmt, time::Duration};

/// Where a system stands, and why.
struct Placement {
    stage: usize,
    node: usize,
    /// The earlier system, by order of adding, and the type that keep it out of the stage before.
    after: Option<(usize, &'static str)>,
}

/// Systems in an order. Those that do not conflict run in parallel, and the result always equals
/// that of running them one by one as they were added.
///
/// It runs on the current rayon pool. Entering a pool from outside allocates now and then, so for
/// no allocations at all, put the game loop inside `ThreadPool::install` or `rayon::scope`.
///
/// ```
/// use slotworld::prelude::*;
/// struct Pos(f32);
/// struct Vel(f32);
/// struct Dt(f32);
///
/// fn fly(mut bullets: Query<(&mut Pos, &Vel)>, dt: Res<Dt>) {
///     bullets.par_for_each(|(pos, vel)| pos.0 += vel.0 * dt.0);
/// }
///
/// fn cull(bullets: Query<(Entity, &Pos)>, mut commands: Commands) {
///     for (bullet, _) in bullets.iter().filter(|(_, pos)| pos.0 > 10.0) {
///         commands.despawn(bullet);
///     }
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Dt(0.5));
/// world.spawn((Pos(0.0), Vel(30.0)));
///
/// let mut schedule = Schedule::new();
/// schedule.add(fly).add(cull);
/// schedule.run(&mut world)?;
/// assert!(world.is_empty());
/// # Ok::<(), slotworld::Error>(())
/// ```
#[derive(Default)]
pub struct Schedule {
    stages: Vec<Stage>,
    /// In order of adding.
    placements: Vec<Placement>,
    names: SystemNames,
    borrowers: LatestBorrowers,
    /// The first stage after the last flush. A new system can go no earlier.
    first_open_stage: usize,
    /// The first system whose parameters cannot work: its number, the type, and the way out of the
    /// conflict, or `None` if the fault is a condition that writes.
    fault: Option<(usize, &'static str, Option<&'static str>)>,
    parallelism: Parallelism,
    timed: bool,
    skipped: usize,
}

impl Schedule {
    /// An empty schedule.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    fn node(&self, number: usize) -> &Node {
        let Placement { stage, node, .. } = self.placements[number];
        &self.stages[stage].nodes[node]
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        (0..self.placements.len()).map(|number| self.node(number))
    }

    /// Adds a system at the end. If its parameters conflict, `prepare` and `run` say so.
    ///
    /// A second system of the same name is called `name#2`.
    pub fn add<Marker>(&mut self, system: impl IntoSystem<Marker>) -> &mut Self {
        let (mut system, number) = (system.build(), self.placements.len());
        let mut fault = system.access.inner_conflict().map(|(name, advice)| (number, name, Some(advice)));
        for (_, access) in &system.conditions {
            fault = fault.or(access.any_write().map(|name| (number, name, None)));
            system.access.include(access.clone());
        }
        self.fault = self.fault.or(fault);

        system.name = self.names.take(&system.name);

        let latest =
            self.borrowers.conflicting(&system.access).filter(|&(stage, _)| stage >= self.first_open_stage);
        let stage = latest.map_or(self.first_open_stage, |(stage, _)| stage + 1);
        let after = latest
            .and_then(|(_, other)| Some((other, system.access.conflict(&self.node(other).system.access)?)));
        self.borrowers.add(&system.access, (stage, number));
        if stage == self.stages.len() {
            self.stages.push(Stage::new());
        }
        self.placements.push(Placement { stage, node: self.stages[stage].nodes.len(), after });
        self.stages[stage].nodes.push(Node::new(system));
        self
    }

    /// Makes the commands queued so far apply here, so that later systems see their effects.
    /// Otherwise they apply at the end of the run, even after a system that takes `&mut World`.
    pub fn flush(&mut self) -> &mut Self {
        if let Some(last) = self.stages.last_mut() {
            last.flushes = true;
        }
        self.first_open_stage = self.stages.len();
        self
    }

    /// Sets when systems go to other threads.
    pub fn set_parallelism(&mut self, parallelism: Parallelism) -> &mut Self {
        self.parallelism = parallelism;
        self
    }

    /// Turns the measuring for [`timings`](Self::timings) on or off. It is off at first.
    pub fn set_timing(&mut self, on: bool) -> &mut Self {
        self.timed = on;
        self
    }

    fn check(&self) -> Result<(), Error> {
        let Some((number, type_name, advice)) = self.fault else { return Ok(()) };
        let system = self.node(number).system.name.clone();
        Err(match advice {
            None => Error::ConditionWrites { system, type_name },
            Some(advice) => Error::Conflict { system, type_name, advice },
        })
    }

    /// Makes the allocations that the first run would make, and those asked for with
    /// [`IntoSystem::reserve_commands`]. Call it after the world has reserved, on the rayon pool that will
    /// run the game, and again after more reserving or a shrink. It waits up to 100 ms for that pool's
    /// workers to start, and does not wait for those that are busy beyond that.
    ///
    /// # Errors
    ///
    /// [`Error::Conflict`] or [`Error::ConditionWrites`], and [`Error::TooLarge`] for an absurd
    /// reservation.
    pub fn prepare(&mut self, world: &mut World) -> Result<(), Error> {
        self.check()?;
        // Asking rayon anything from outside a pool would start the global one.
        let uses_rayon = self.parallelism != Parallelism::Never || threads::current_index().is_some();
        if uses_rayon {
            threads::warm_up();
        }
        let threads = |has_parallel_loop| if uses_rayon || has_parallel_loop { threads::count() } else { 1 };
        self.stages
            .iter_mut()
            .flat_map(|stage| &mut stage.nodes)
            .try_for_each(|node| node.prepare(world, threads))
    }

    /// Runs each system once, and applies their commands. It does not call [`World::tick`].
    ///
    /// # Errors
    ///
    /// [`Error::Conflict`] or [`Error::ConditionWrites`], before anything runs.
    ///
    /// [`Error::MissingResource`] or [`Error::NotTracked`] for a system that could not run, and
    /// [`Error::System`] for one that failed or spawned from an unknown pool. The others still run and all commands apply, so the
    /// result does not depend on threads. The error is that of the first such system.
    ///
    /// # Panics
    ///
    /// If a system does. The world then has all its data, and the queued commands are dropped. Which of
    /// the other systems of its stage have run depends on the number of threads.
    pub fn run(&mut self, world: &mut World) -> Result<(), Error> {
        self.check()?;
        self.skipped = 0;
        let mut guard = Finally::new((&mut *self, world), |(schedule, world)| {
            visit_all(schedule.stages.iter_mut().flat_map(|stage| &mut stage.nodes), |node| {
                node.error = None;
                node.return_queue(world);
            });
        });
        let (schedule, world) = &mut *guard;
        let (mut done, mut first_error) = (0, None);
        for at in 0..schedule.stages.len() {
            schedule.stages[at].run(world, schedule.parallelism, schedule.timed);
            if schedule.stages[at].flushes || at + 1 == schedule.stages.len() {
                while let Some(next) = schedule.placements.get(done).filter(|next| next.stage <= at) {
                    let node = &mut schedule.stages[next.stage].nodes[next.node];
                    schedule.skipped += node.apply_commands(world);
                    if node.error.is_some() {
                        first_error = first_error.or(node.error.take());
                    }
                    done += 1;
                }
            }
        }
        guard.cancel();
        first_error.map_or(Ok(()), Err)
    }

    /// How many commands the last run skipped: their entity was gone, their pool refused, they would
    /// have made a loop in the hierarchy, or a later system loaded or restored the world.
    #[must_use]
    pub fn skipped_commands(&self) -> usize {
        self.skipped
    }

    /// The name and time of each system that ran last time, in order of adding. It is empty unless
    /// [timing](Self::set_timing) is on and the target has a clock.
    pub fn timings(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.nodes().filter(|_| self.timed).filter_map(|node| Some((&*node.system.name, node.time?)))
    }

    /// A text for people that shows which systems run together, and which type keeps two apart.
    ///
    /// ```text
    /// stage 1
    ///   fly
    ///   age
    /// stage 2
    ///   cull (after fly: Pos)
    /// flush
    /// ```
    #[must_use]
    pub fn plan(&self) -> String {
        let mut lines: Vec<String> =
            (1..=self.stages.len()).map(|stage| format!("stage {stage}\n")).collect();
        for (node, Placement { stage, after, .. }) in self.nodes().zip(&self.placements) {
            let name = &node.system.name;
            lines[*stage] += &match *after {
                Some((other, by)) => {
                    format!("  {name} (after {}: {})\n", self.node(other).system.name, Short(by))
                }
                None => format!("  {name}\n"),
            };
        }
        for (at, stage) in self.stages.iter().enumerate() {
            if stage.flushes || at + 1 == self.stages.len() {
                lines[at] += "flush\n";
            }
        }
        lines.concat()
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.nodes().map(|node| &node.system.name)).finish()
    }
}
