//! A two-player duel that uses every kind of state a world can hold: spawns and despawns, both
//! kinds of pool, lifetimes, a hierarchy, events and change tracking.
//!
//! The `netplay` example, the ggrs tests and the WebAssembly check all play it.

pub mod state;
mod systems;

use slotworld::{Error, Parallelism, prelude::*};
use state::*;

pub struct Duel {
    pub world: World,
    pub schema: Schema,
    pub schedule: Schedule,
}

impl Duel {
    pub fn new() -> Result<Self, Error> {
        let mut world = World::new();
        let shots = EntityPool::new("shots", 160).with(Shot::default()).with(Pos::default());
        world.add_pool(shots.with(Vel::default()).lifetime(36).overflow(Overflow::EvictOldest))?;
        let sparks = Pool::builder(16, Spark::default, |spark| spark.heat = 0.0);
        world.insert_resource(sparks.overflow(Overflow::EvictOldest).build()?);
        world.insert_resource(Tally::default());
        world.insert_resource(Rng(7));
        world.track::<Health>();

        let mut schedule = systems::schedule();
        // These systems are too small to go to other threads unless they are told to.
        schedule.set_parallelism(Parallelism::Always);
        Ok(Self { world, schema: schema(), schedule })
    }

    pub fn step(&mut self, inputs: [Input; 2]) -> Result<(), Error> {
        self.world.insert_resource(Inputs(inputs));
        self.schedule.run(&mut self.world)?;
        self.world.tick();
        Ok(())
    }

    pub fn checksum(&self) -> Result<u64, Error> {
        self.schema.checksum(&self.world)
    }

    /// The checksum after `frames` more frames of [`scripted_input`], with no rollback.
    pub fn play_script(&mut self, frames: u32) -> Result<u64, Error> {
        for _ in 0..frames {
            let frame = self.world.ticks();
            self.step([0, 1].map(|player| scripted_input(player, frame)))?;
        }
        self.checksum()
    }
}

/// Stands in for a person. It changes every few frames, so that predictions fail.
pub fn scripted_input(player: usize, frame: u64) -> Input {
    let noise = (frame / 5 * 2 + player as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
    Input { steer: (noise % 3) as i8 - 1, fire: !noise.is_multiple_of(5) }
}
