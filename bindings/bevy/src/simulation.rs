//! The simulation as a Bevy resource, and its place in Bevy's frame.

use bevy_app::{App, FixedLast, FixedUpdate, Plugin, RunFixedMainLoop, RunFixedMainLoopSystems};
use bevy_ecs::prelude::*;
use bevy_ecs::system::ScheduleSystem;

/// How many ticks a game that never calls [`Simulation::confirm`] is taken to roll back at most.
const LONGEST_ROLLBACK: u64 = 120;

/// The game's state and rules. Insert it to start a game, and remove or replace it at any time.
#[derive(Resource, Debug)]
pub struct Simulation {
    /// Its state. The plug-ins follow whatever you do to it, such as a restore or a load.
    pub world: slotworld::World,
    /// The systems of one step.
    pub schedule: slotworld::Schedule,
    /// The tick that the game has confirmed. It holds only in the scene for which it was given.
    confirmed: Option<(Scene, u64)>,
}

impl Simulation {
    /// A simulation of this world.
    #[must_use]
    pub fn new(world: slotworld::World, schedule: slotworld::Schedule) -> Self {
        Self { world, schedule, confirmed: None }
    }

    /// Runs the schedule, and ends the tick.
    ///
    /// # Errors
    ///
    /// That of the schedule. The tick is then not ended.
    pub fn step(&mut self) -> Result<(), slotworld::Error> {
        self.schedule.run(&mut self.world).map(|()| self.world.tick())
    }

    /// Says that no guess can prove wrong up to this [tick](slotworld::World::ticks), which confirms the effects up to it.
    /// A game with no rollback can give `u64::MAX`. It holds until the next call, or the next load.
    ///
    /// In a game that never says so, an effect is confirmed after 120 ticks, or when a restore leaves the world at an
    /// earlier tick than it was.
    pub fn confirm(&mut self, tick: u64) {
        self.confirmed = Some((self.scene(), tick));
    }

    /// The confirmed tick, given that at which the world was last seen.
    pub(crate) fn confirmed(&self, last_seen: u64) -> u64 {
        match self.confirmed {
            Some((scene, tick)) if scene == self.scene() => tick,
            // A rollback comes back to the present within its step, so this is a retry.
            _ if self.world.ticks() < last_seen => u64::MAX,
            _ => self.world.ticks().saturating_sub(LONGEST_ROLLBACK),
        }
    }

    pub(crate) fn scene(&self) -> Scene {
        (self.world.id(), self.world.loads())
    }
}

/// A world, and how often it has been loaded. When either changes, all that was shown is gone.
pub(crate) type Scene = (slotworld::WorldId, u64);

/// The step itself, within [`SimulationSystems::Step`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stepping;

/// The plug-ins' systems, for yours to run before or after.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SimulationSystems {
    /// In `FixedUpdate`: the step of [`StepPlugin`]. Give the simulation its inputs before it.
    Step,
    /// Before a frame's fixed steps, and in `FixedLast` of each: shown entities come and go, and effects become messages.
    Follow,
    /// Before `Update`: the shown entities get their transforms for this frame.
    Interpolate,
}

/// Steps the [`Simulation`] in `FixedUpdate`, at the rate of Bevy's `Time<Fixed>`. Leave it out if your netcode says
/// when to step, and call [`Simulation::step`] from a system of your own in `FixedUpdate`.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepPlugin;

impl Plugin for StepPlugin {
    fn build(&self, app: &mut App) {
        let step = |mut simulation: ResMut<Simulation>| -> Result { Ok(simulation.step()?) };
        app.add_systems(
            FixedUpdate,
            step.run_if(resource_exists::<Simulation>).in_set(Stepping).in_set(SimulationSystems::Step),
        );
    }
}

/// Adds a system that follows the simulation. It runs after each fixed step. It also runs before a frame's steps, to meet
/// a new world before that ticks, and to see what has been done to a paused game.
pub(crate) fn add_follower<M>(app: &mut App, follow: impl IntoScheduleConfigs<ScheduleSystem, M> + Copy) {
    let before_steps = RunFixedMainLoopSystems::BeforeFixedMainLoop;
    app.add_systems(RunFixedMainLoop, follow.in_set(SimulationSystems::Follow).in_set(before_steps));
    app.add_systems(FixedLast, follow.in_set(SimulationSystems::Follow));
}
