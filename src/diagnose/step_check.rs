//! Running one step of a game in every way that must give the same world.

use crate::error::Error;
use crate::rollback::Checkpoint;
use crate::schedule::{Failure, SystemOutput};
use crate::schema::Schema;
use crate::state::SavedKind;
use crate::state::{Difference, Rerun};
use crate::support::threads;
use crate::support::unwind::Finally;
use crate::world::{LogEntry, SystemLog, World};
use alloc::{boxed::Box, collections::BTreeSet, format, string::String, string::ToString, vec::Vec};

/// More than two, so that a result which goes by halves of the work differs too.
const SEVERAL_THREADS: usize = 4;

/// Each rerun, and whether it logs its systems. A log makes them run one by one, so one rerun has none.
///
/// The plainest comes first, because state outside the world tends to make every rerun differ, and must not be put
/// down to saves or threads.
const RERUNS: &[(Rerun, bool)] = if threads::HAS_TEST_POOLS {
    &[
        (Rerun::AfterRestore, true),
        (Rerun::AfterLoad, true),
        (Rerun::OnOneThread, true),
        (Rerun::OnSeveralThreads, true),
        (Rerun::OnSeveralThreads, false),
    ]
} else {
    &[(Rerun::AfterRestore, true), (Rerun::AfterLoad, true)]
};

impl Schema {
    /// Tests that one step of a game is deterministic, and leaves the world one step on.
    ///
    /// The step runs once on the calling thread, and the world ends as that run left it. In between, the step runs
    /// again from the same state in each way that [`Rerun`] lists: after a restore, after a save and a load, on one
    /// thread and on several. The list is empty if every run gave the same world. Otherwise each rerun that finds a
    /// difference which is not yet listed adds, in this order:
    ///
    /// 1. what differs, as [`diff`](Self::diff) gives it with the first run's world first;
    /// 2. a [`Difference::System`], if the first thing to differ was a system of a schedule that the step ran;
    /// 3. a [`Difference::Rerun`], which says how the step was run.
    ///
    /// `step` returns nothing or a `Result`, as a system does. It is called six times, or three where there are no
    /// threads, and more often after a finding, so it must not use up its input. Whatever it does outside the world's
    /// state happens that often, and that includes writing to local resources and adding set-up. The check allocates,
    /// starts threads and hashes the world after each system, so it is for tests and fuzzers.
    ///
    /// No system is named if the difference arose outside a schedule, or shows only in the last rerun, which lets
    /// systems run side by side. If a load or threads seem to be the cause, that rerun is tried again. Should it then
    /// pass, the finding says "now and then", which usually means a counter that acts only in every so many calls. A
    /// very small hash map can pass by chance, and so can a clock that is read in whole seconds.
    ///
    /// ```
    /// use slotworld::prelude::*;
    ///
    /// let (schema, mut world) = (Schema::new().component::<u32>("health"), World::new());
    /// world.spawn((10_u32,));
    ///
    /// // The counter is game state, but a rollback does not reach into a closure.
    /// let mut dose = 0;
    /// let poison = move |mut units: Query<&mut u32>| {
    ///     dose += 1;
    ///     units.for_each(|health| *health -= dose);
    /// };
    /// let mut schedule = Schedule::new();
    /// schedule.add(poison.named("poison"));
    ///
    /// let found = schema.check_step(&mut world, |world| schedule.run(world))?;
    /// assert_eq!(Vec::from_iter(found.iter().map(|it| it.to_string())), [
    ///     "entity 1v1 differs in `health`",
    ///     "the first system whose result differs is `poison`",
    ///     "the step gives another result after a restore; \
    ///      look for a value that a restore does not bring back, as in a closure, a `static` or a transient type, \
    ///      and for the order of a hash map",
    /// ]);
    /// assert_eq!(world.query::<&u32>().single()?, &9);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`save`](Self::save), [`load`](Self::load) and [`restore`](Self::restore), and the step's own.
    /// [`Error::LimitExceeded`] if the world is past one of the schema's [limits](crate::Limits) before or after the
    /// step, so that its save would not load. If the step's error is of another type, or comes only in a rerun, it is
    /// wrapped in [`Error::System`]. The world is then restored to where it started, unless the step has given it a
    /// resource or an event that the schema lacks.
    ///
    /// # Panics
    ///
    /// If the step does. The world is then as that run left it.
    #[inline]
    pub fn check_step<Out: SystemOutput>(
        &self,
        world: &mut World,
        mut step: impl FnMut(&mut World) -> Out + Send,
    ) -> Result<Vec<Difference>, Error> {
        let (save, mut start) = (self.save(world)?, Checkpoint::new());
        self.capture(world, &mut start)?;
        let mut check = StepCheck { schema: self, save, start, step: &mut |world| step(world).into_result() };
        check.compare_runs(world).inspect_err(|_| _ = self.restore(world, &check.start))
    }
}

struct StepCheck<'a> {
    schema: &'a Schema,
    /// The state before the step, in both forms.
    save: Vec<u8>,
    start: Checkpoint,
    step: &'a mut (dyn FnMut(&mut World) -> Result<(), Failure> + Send),
}

impl StepCheck<'_> {
    #[inline]
    fn compare_runs(&mut self, world: &mut World) -> Result<Vec<Difference>, Error> {
        let (schema, mut expected) = (self.schema, Checkpoint::new());
        let expected_log = self.run(world, None, true)?;
        schema.capture(world, &mut expected)?;
        // A rerun loads the state before the step, but none loads this one.
        schema.check_limits(world)?;
        // The reruns make transient values anew, so the first run's wait in the checkpoint.
        self.swap_transient_values(world, expected.world_mut()?);

        // Whatever follows the world is to see one step, and no load.
        let loads = world.loads();
        world.inboxes.is_muted = true;
        let mut world =
            Finally::new(world, |world| (world.inboxes.is_muted, world.timeline.loads) = (false, loads));
        let world = &mut **world;

        let (mut found, mut listed) = (Vec::new(), BTreeSet::new());
        for &(rerun, is_logged) in RERUNS {
            let (mut differences, log) = self.rerun(world, rerun, is_logged, &expected)?;
            differences.retain(|difference| listed.insert(difference.to_string()));
            if differences.is_empty() {
                continue;
            }
            // A counter in a closure can act in any one run, and is then no fault of a load or of threads.
            let is_the_cause = rerun == Rerun::AfterRestore
                || matches!(differences[0], Difference::HashOrder(_))
                || !self.rerun(world, rerun, is_logged, &expected)?.0.is_empty();
            found.append(&mut differences);
            found.extend(first_differing_system(&expected_log, log).map(Difference::System));
            found.push(Difference::Rerun(if is_the_cause { rerun } else { Rerun::NowAndThen }));
        }
        schema.restore(world, &expected)?;
        self.swap_transient_values(world, expected.world_mut()?);
        Ok(found)
    }

    /// The two worlds must have the same state.
    #[inline]
    fn swap_transient_values(&self, world: &mut World, copy: &mut World) {
        for entry in self.schema.entries.iter() {
            if entry.kind == SavedKind::TransientComponent {
                world.storage.swap_values(&mut copy.storage, entry.key);
            } else if let Some(saved) = entry.saved_in(&world.states).filter(|_| entry.codec().is_none()) {
                saved.exchange([&mut world.states, &mut copy.states]);
            }
        }
    }

    /// Goes back to the start, runs the step, and returns what differs and the log. A load that does not give the
    /// state of the start is a finding of its own.
    #[inline]
    fn rerun(
        &mut self,
        world: &mut World,
        rerun: Rerun,
        is_logged: bool,
        expected: &Checkpoint,
    ) -> Result<(Vec<Difference>, Vec<LogEntry>), Error> {
        let mut differences = Vec::new();
        if rerun == Rerun::AfterLoad {
            self.schema.load(world, &self.save)?;
            differences = self.schema.diff(self.start.world()?, world)?;
        } else {
            self.schema.restore(world, &self.start)?;
        }
        let log = self.run(world, Some(rerun), is_logged)?;
        differences.extend(self.schema.diff(expected.world()?, world)?);
        Ok((differences, log))
    }

    /// Runs the step once, and returns its log. `rerun` is `None` for the first run.
    #[inline]
    fn run(
        &mut self,
        world: &mut World,
        rerun: Option<Rerun>,
        is_logged: bool,
    ) -> Result<Vec<LogEntry>, Error> {
        let mut world = Finally::new(world, |world| world.system_log = None);
        if is_logged {
            let schema = self.schema.clone();
            let checksum = Box::new(move |world: &World| schema.checksum(world).ok());
            world.system_log = Some(Box::new(SystemLog { checksum, entries: Vec::new() }));
        }
        let (step, stepped) = (&mut *self.step, &mut **world);
        let result = match rerun {
            Some(Rerun::OnOneThread) => threads::in_test_pool(1, || step(stepped)),
            Some(Rerun::OnSeveralThreads) => threads::in_test_pool(SEVERAL_THREADS, || step(stepped)),
            // A race in these runs would be put down to the restore or the load.
            _ => threads::without_sharing(|| step(stepped)),
        };
        result.map_err(|source| match rerun {
            Some(rerun) => Error::System { system: format!("the step, {rerun}"), source },
            None => source
                .downcast()
                .map_or_else(|source| Error::System { system: "the step".to_string(), source }, |own| *own),
        })?;
        Ok(world.system_log.take().map(|log| log.entries).unwrap_or_default())
    }
}

/// No system is to blame if the states differed before it ran, or if the two runs went on to different systems.
fn first_differing_system(expected: &[LogEntry], found: Vec<LogEntry>) -> Option<String> {
    let (expected, found) = expected.iter().zip(found).find(|(expected, found)| *expected != found)?;
    found.system.filter(|system| expected.system.as_ref() == Some(system))
}
