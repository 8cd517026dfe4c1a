//! Stepping, rewinding, saving and loading.

use crate::assets::{Assets, Mistake};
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
    pub fn new(assets: &Assets) -> Result<(Self, Observer<With<Model>>), Mistake> {
        let (mut world, schedule, schema) = (rules::world()?, rules::schedule(), state::schema());
        let observer = world.observer();
        let history = CheckpointRing::new(HISTORY);
        let mut game = Self { world, schedule, schema, history, frame: 0, rewindable: 0 };
        game.reload(assets)?;
        Ok((game, observer))
    }

    /// Takes its waves from these files, and forgets its history. After a mistake in them the game goes on as it was.
    pub fn reload(&mut self, assets: &Assets) -> Result<(), Mistake> {
        rules::set_waves(&mut self.world, assets.waves(&self.schema)?);
        // The waves may have brought new tables, for which the schedule and the history need room.
        self.schedule.prepare(&mut self.world)?;
        self.rewindable = 0;
        Ok(self.history.reserve(&self.schema, &self.world)?)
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
