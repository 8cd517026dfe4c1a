//! Stepping, rewinding, saving and loading.

use crate::rules;
use crate::state::{self, Input, Model};
use slotworld::{Error, prelude::*};
use std::path::Path;

pub const STEPS_PER_SECOND: u32 = 60;
/// How many steps can be rewound.
pub const HISTORY: usize = 8 * STEPS_PER_SECOND as usize;

pub struct Game {
    world: World,
    schedule: Schedule,
    schema: Schema,
    /// The state before each recent step.
    history: CheckpointRing,
    /// Numbers the history. Unlike the world's ticks it runs on through a load, so a rewind can
    /// undo that too.
    frame: u64,
    rewindable: usize,
}

impl Game {
    /// A new game, and an observer of its crafts for whoever draws them.
    pub fn new() -> Result<(Self, Observer<With<Model>>), Error> {
        let (mut world, mut schedule, schema) = (rules::world()?, rules::schedule(), state::schema());
        schedule.prepare(&mut world)?;
        let observer = world.observer();
        let mut history = CheckpointRing::new(HISTORY);
        history.reserve(&schema, &world)?;
        Ok((Self { world, schedule, schema, history, frame: 0, rewindable: 0 }, observer))
    }

    pub fn step(&mut self, input: Input) -> Result<(), Error> {
        self.history.capture(&self.schema, &self.world, self.frame)?;
        self.frame += 1;
        self.rewindable = HISTORY.min(self.rewindable + 1);

        self.world.insert_resource(input);
        self.schedule.run(&mut self.world)?;
        self.world.tick();
        Ok(())
    }

    /// Undoes the last step. It does nothing once the history is used up.
    pub fn rewind(&mut self) -> Result<(), Error> {
        if self.rewindable > 0 {
            self.history.restore(&self.schema, &mut self.world, self.frame - 1)?;
            self.frame -= 1;
            self.rewindable -= 1;
        }
        Ok(())
    }

    /// How many steps can be undone now.
    pub fn rewindable(&self) -> usize {
        self.rewindable
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        self.schema.save_file(&self.world, path)
    }

    /// After an error the game goes on as it was.
    pub fn load(&mut self, path: &Path) -> Result<(), Error> {
        self.schema.load_file(&mut self.world, path)
    }

    pub fn checksum(&self) -> Result<u64, Error> {
        self.schema.checksum(&self.world)
    }

    pub fn world(&self) -> &World {
        &self.world
    }
}
