//! [`Schedule`]: adding systems and phases, and running them.

use super::param::SystemParam;
use super::phases::{PhasePlace, Phases};
use super::sequence::SystemNames;
use super::stage::Parallelism;
use super::system::{Condition, Function, IntoSystem, System};
use crate::error::Error;
use crate::support::threads;
use crate::support::unwind::{Finally, visit_all};
use crate::world::World;
use alloc::string::String;
use core::{fmt, time::Duration};

/// Parameters that cannot work.
struct BadParams {
    /// The name of the system, or the title of the phase.
    system: String,
    type_name: &'static str,
    /// The way out of the conflict, or `None` if the fault is a condition that writes.
    advice: Option<&'static str>,
}

/// Systems in an order. Those that do not conflict run in parallel, and the result always equals
/// that of running them one by one as they were added, or [phase](Self::add_phase) by phase.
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
    phases: Phases,
    names: SystemNames,
    /// Those of the first such system or condition that was added.
    bad_params: Option<BadParams>,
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

    /// Adds a system at the end, in no phase. If its parameters conflict, `prepare` and `run` say so.
    ///
    /// A second system of the same name is called `name#2`.
    pub fn add<Marker>(&mut self, system: impl IntoSystem<Marker>) -> &mut Self {
        let system = self.admit(system.build());
        self.phases.unnamed_at_end().systems.add(system);
        self
    }

    /// Gives a system its name and its conditions' borrows, and notes any fault in its parameters.
    fn admit(&mut self, mut system: System) -> System {
        system.name = self.names.take(&system.name);
        if let Some((type_name, advice)) = system.access.inner_conflict() {
            self.bad_params.get_or_insert(BadParams {
                system: system.name.clone(),
                type_name,
                advice: Some(advice),
            });
        }
        for condition in &system.conditions {
            self.check_condition(&system.name, condition);
            system.access.include(condition.access.clone());
        }
        system
    }

    fn check_condition(&mut self, system: &str, condition: &Condition) {
        if let Some(type_name) = condition.access.any_write() {
            self.bad_params.get_or_insert(BadParams { system: system.into(), type_name, advice: None });
        }
    }

    /// Makes the commands queued so far apply here, so that later systems see their effects.
    /// Otherwise they apply at the end of the run, even after a system that takes `&mut World`, or before
    /// the next [phase](Self::add_phase).
    pub fn flush(&mut self) -> &mut Self {
        self.phases.flush();
        self
    }

    /// Declares a phase at the end: a named place in the order, which [`add_to`](Self::add_to) fills.
    ///
    /// Commands apply before and after each phase, and its systems run beside no others. What
    /// [`add`](Self::add) adds after this call runs after the phase, and is not part of it.
    ///
    /// A phase can be used before it is declared, so plug-ins can come in any order. Declaring it again in
    /// the same way does nothing. If it is never declared, or is declared in two ways, `prepare` and `run`
    /// return [`Error::InvalidPhase`].
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// struct Log(String);
    ///
    /// fn physics_plugin(schedule: &mut Schedule) {
    ///     schedule.add_phase_after("physics", "update");
    ///     schedule.add_to("physics", |mut log: ResMut<Log>| log.0 += "collide ");
    ///     schedule.add_to("draw", |mut log: ResMut<Log>| log.0 += "outline");
    /// }
    ///
    /// let mut schedule = Schedule::new();
    /// physics_plugin(&mut schedule);
    /// schedule.add_phase("update").add_phase("draw");
    /// schedule.add_to("update", |mut log: ResMut<Log>| log.0 += "steer ");
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Log(String::new()));
    /// schedule.run(&mut world)?;
    /// assert_eq!(world.resource::<Log>().unwrap().0, "steer collide outline");
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn add_phase(&mut self, phase: &str) -> &mut Self {
        self.phases.declare(phase, PhasePlace::End);
        self
    }

    /// Declares a [phase](Self::add_phase) just before `other`, which may be declared later. Several that
    /// are put before one phase run in the order of these calls.
    pub fn add_phase_before(&mut self, phase: &str, other: &str) -> &mut Self {
        let other = self.phases.id(other);
        self.phases.declare(phase, PhasePlace::Before(other));
        self
    }

    /// Declares a [phase](Self::add_phase) just after `other`, which may be declared later. Several that
    /// are put after one phase run in the order of these calls.
    pub fn add_phase_after(&mut self, phase: &str, other: &str) -> &mut Self {
        let other = self.phases.id(other);
        self.phases.declare(phase, PhasePlace::After(other));
        self
    }

    /// [Adds](Self::add) a system at the end of a [phase](Self::add_phase), which may be declared later.
    pub fn add_to<Marker>(&mut self, phase: &str, system: impl IntoSystem<Marker>) -> &mut Self {
        let system = self.admit(system.build());
        self.phases.named(phase).systems.add(system);
        self
    }

    /// Runs a [phase](Self::add_phase) only when `condition` returns `true`. Several must all hold.
    ///
    /// A condition takes parameters that only read. It is asked once per run, after the commands of
    /// everything before the phase have applied, so a phase runs whole or not at all. It does not cover
    /// the phases that were put before or after this one. Errors call it the system `phase name`.
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// struct Paused(bool);
    ///
    /// fn is_playing(paused: Res<Paused>) -> bool {
    ///     !paused.0
    /// }
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.add_phase("simulate").run_phase_if("simulate", is_playing);
    /// schedule.add_to("simulate", |mut commands: Commands| _ = commands.spawn(()));
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Paused(true));
    /// schedule.run(&mut world)?;
    /// assert!(world.is_empty() && schedule.plan().starts_with("phase simulate (if is_playing)"));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn run_phase_if<P: SystemParam + 'static>(
        &mut self,
        phase: &str,
        condition: impl Function<P, bool>,
    ) -> &mut Self {
        let (condition, title) = (Condition::new(condition), self.phases.named(phase).title());
        self.check_condition(&title, &condition);
        self.phases.named(phase).conditions.push(condition);
        self
    }

    /// Sets when systems go to other threads.
    pub fn set_parallelism(&mut self, parallelism: Parallelism) -> &mut Self {
        self.parallelism = parallelism;
        self
    }

    /// Turns the measuring for [`timings`](Self::timings) on or off. It is off at first.
    pub fn set_timing(&mut self, on: bool) -> &mut Self {
        if on && !self.timed {
            self.phases.nodes_mut().for_each(|node| node.peak = None);
        }
        self.timed = on;
        self
    }

    /// Puts the phases in order, and finds any mistake in what was added.
    #[inline]
    fn check(&mut self) -> Result<(), Error> {
        let Some(BadParams { ref system, type_name, advice }) = self.bad_params else {
            return self.phases.settle();
        };
        let system = system.clone();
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
    /// [`Error::Conflict`], [`Error::ConditionWrites`] or [`Error::InvalidPhase`], and [`Error::TooLarge`]
    /// for an absurd reservation.
    pub fn prepare(&mut self, world: &mut World) -> Result<(), Error> {
        self.check()?;
        // Asking rayon anything from outside a pool would start the global one.
        let uses_rayon = self.parallelism != Parallelism::Never || threads::current_index().is_some();
        if uses_rayon {
            threads::warm_up();
        }
        let threads = |has_parallel_loop| if uses_rayon || has_parallel_loop { threads::count() } else { 1 };
        self.phases.nodes_mut().try_for_each(|node| node.prepare(world, threads))
    }

    /// Runs each system once, and applies their commands. It does not call [`World::tick`].
    ///
    /// # Errors
    ///
    /// [`Error::Conflict`], [`Error::ConditionWrites`] or [`Error::InvalidPhase`], before anything runs.
    ///
    /// [`Error::MissingResource`] or [`Error::NotTracked`] for a system or a phase that could not run, and
    /// [`Error::System`] for a system that failed or spawned from an unknown pool. The others still run and
    /// all commands apply, so the result does not depend on threads. The error is that of the first such
    /// system.
    ///
    /// # Panics
    ///
    /// If a system or a queued closure does. The world then has all its data, and the queued commands are
    /// dropped. Which of the other systems of its stage have run depends on the number of threads.
    pub fn run(&mut self, world: &mut World) -> Result<(), Error> {
        self.check()?;
        self.skipped = 0;
        if world.logs_systems() {
            world.log_system(None, None);
        }
        let mut guard = Finally::new((&mut *self, world), |(schedule, world)| {
            visit_all(schedule.phases.nodes_mut(), |node| {
                node.error = None;
                node.return_queue(world);
            });
        });
        let (Self { phases, parallelism, timed, skipped, .. }, world) = &mut *guard;
        let mut first_error = None;
        phases.for_each_in_order(|phase| {
            if phase.start(world, &mut first_error) {
                phase.systems.run(world, *parallelism, *timed, skipped, &mut first_error);
            }
        });
        guard.cancel();
        first_error.map_or(Ok(()), Err)
    }

    /// How many commands the last run skipped: their entity was gone, their pool refused, they would
    /// have made a loop in the hierarchy, or a later system or a closure loaded or restored the world.
    #[must_use]
    pub fn skipped_commands(&self) -> usize {
        self.skipped
    }

    /// The name and time of each system that ran last time, phase by phase and in order of adding. It is
    /// empty unless [timing](Self::set_timing) is on and the target has a clock.
    pub fn timings(&self) -> impl Iterator<Item = (&str, Duration)> {
        let phases = self.phases.in_order().filter(|phase| self.timed && phase.has_run);
        phases
            .flat_map(|phase| phase.systems.nodes())
            .filter_map(|node| Some((&*node.system.name, node.time?)))
    }

    /// Every system, stage by stage, with its phase and its last time: for a profiler or an inspector. Phases take
    /// their places when the schedule is prepared or run, so the order is final only after that.
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// fn heal(_: Query<&mut u32>) {}
    /// fn draw(_: Query<&u32>) {}
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.add(heal).add(draw).run(&mut World::new())?;
    /// assert!(schedule.systems().map(|it| (it.stage, it.name)).eq([(1, "heal"), (2, "draw")]));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn systems(&self) -> impl Iterator<Item = ScheduledSystem<'_>> {
        let stages =
            self.phases.in_order().flat_map(|phase| phase.systems.stages().map(move |nodes| (phase, nodes)));
        stages.zip(1..).flat_map(move |((phase, nodes), stage)| {
            nodes.iter().map(move |node| ScheduledSystem {
                name: &node.system.name,
                phase: phase.name.as_deref(),
                stage,
                time: node.time.filter(|_| self.timed && phase.has_run),
                peak: node.peak.filter(|_| self.timed),
            })
        })
    }

    /// A text for people that shows which systems run together, and which type keeps two apart. It
    /// also shows each phase with its conditions, and last those that have no place in the order.
    ///
    /// ```text
    /// stage 1
    ///   fly
    ///   age
    /// stage 2
    ///   cull (after fly: Pos)
    /// flush
    /// phase draw (if is_visible)
    ///   stage 3
    ///     sprites
    ///   flush
    /// ```
    #[must_use]
    pub fn plan(&self) -> String {
        self.phases.plan()
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes = self.phases.in_order().flat_map(|phase| phase.systems.nodes());
        f.debug_list().entries(nodes.map(|node| &node.system.name)).finish()
    }
}

/// One of the [systems of a schedule](crate::Schedule::systems).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScheduledSystem<'a> {
    /// Its name.
    pub name: &'a str,
    /// The [phase](crate::Schedule::add_phase) that it was added to, if any.
    pub phase: Option<&'a str>,
    /// Its stage, counted from 1 through the whole schedule, as in the [plan](crate::Schedule::plan). The systems of
    /// one stage can run side by side.
    pub stage: usize,
    /// How long it took in the last run. `None` if it did not run, or has no [timing](crate::Schedule::set_timing).
    pub time: Option<Duration>,
    /// Its longest time since timing was turned on.
    pub peak: Option<Duration>,
}
