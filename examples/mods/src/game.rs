//! The village, with or without a mod: playing it, saving it and rolling it back.

use crate::lua::Script;
use crate::{Result, village};
use slotworld::{Data, prelude::*};

pub struct Game {
    pub schema: Schema,
    pub world: World,
    script: Option<Script>,
}

/// An entity, the name of a component that has no Rust type, and its value.
pub type ModValue = (Entity, String, Data);

impl Game {
    pub fn new() -> Self {
        let mut world = World::new();
        // A checkpoint or a digest then costs only what was written, whether by Rust or by Lua.
        world.track_writes();
        world.set_write_checks(cfg!(debug_assertions));
        village::populate(&mut world);
        Self { schema: village::schema(), world, script: None }
    }

    /// Errors in the script are reported under `name`.
    pub fn with_mod(name: &str, source: &str) -> Result<Self> {
        let mut game = Self::new();
        game.script = Some(Script::load(name, source, &mut game.schema)?);
        Ok(game)
    }

    pub fn play(&mut self, steps: u32) -> Result<()> {
        for _ in 0..steps {
            if let Some(script) = &self.script {
                script.step(&self.schema, &mut self.world)?;
            }
            village::step(&mut self.world)?;
        }
        Ok(())
    }

    pub fn digest(&mut self) -> Result<u64> {
        Ok(self.schema.digest(&mut self.world)?)
    }

    /// Plays, rolls back and plays again, and gives the digest that both runs end on.
    ///
    /// It fails if they differ after any step, as they do when a script keeps state of its own.
    pub fn play_twice(&mut self, steps: u32) -> Result<u64> {
        let mut checkpoint = Checkpoint::new();
        self.schema.capture(&self.world, &mut checkpoint)?;
        let first = self.digests(steps)?;
        self.schema.restore(&mut self.world, &checkpoint)?;
        let second = self.digests(steps)?;

        match first.iter().zip(&second).position(|(first, second)| first != second) {
            Some(at) => Err(format!("the replay differs after step {}", at + 1).into()),
            None => self.digest(),
        }
    }

    fn digests(&mut self, steps: u32) -> Result<Vec<u64>> {
        (0..steps).map(|_| self.play(1).and_then(|()| self.digest())).collect()
    }

    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(self.schema.save(&self.world)?)
    }

    pub fn load(&mut self, save: &[u8]) -> Result<()> {
        // Adopting takes in the types of mods that are not installed, so their values live on in later saves.
        self.schema.adopt(save)?;
        Ok(self.schema.load(&mut self.world, save)?)
    }

    /// The values of all components that were defined or adopted.
    pub fn mod_values(&self) -> Result<Vec<ModValue>> {
        let mut values = Vec::new();
        for declared in self.schema.types().filter(|declared| declared.is_run_time) {
            for entity in self.schema.select(&self.world, [declared.name], [])? {
                if let Some(value) = self.schema.get(&self.world, entity, declared.name)? {
                    values.push((entity, declared.name.to_owned(), value.to_data()?));
                }
            }
        }
        // Play moves entities between tables, which changes the order of a selection.
        values.sort_by_key(|(entity, ..)| *entity);
        Ok(values)
    }
}

impl Default for Game {
    fn default() -> Self {
        Self::new()
    }
}
