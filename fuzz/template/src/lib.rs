//! The link between the fuzz targets and the game. This is the one file to change for your own game.

mod dungeon;

use arbitrary::Arbitrary;
use slotworld::{Error, Pick, prelude::*};

/// What a player can do in one step. A `Pick` stands for an entity, since a made-up handle is nearly always dead.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Input {
    Wait,
    Summon { health: u8 },
    Hunt { hunter: Pick, prey: Pick },
    Banish(Pick),
}

pub struct Game {
    pub schema: Schema,
    pub world: World,
    schedule: Schedule,
}

impl Game {
    /// A new game, with all the set-up that a load needs.
    pub fn start() -> Self {
        Self { schema: dungeon::schema(), world: dungeon::new_world(), schedule: dungeon::schedule() }
    }

    /// Plays one step.
    ///
    /// # Panics
    ///
    /// If the step fails or is not deterministic, which is how a fuzzer learns of it.
    pub fn checked_step(&mut self, input: Input) {
        let found = self.schema.check_step(&mut self.world, |world| step(world, &mut self.schedule, input));
        let found: Vec<String> = found.expect("the step runs").iter().map(ToString::to_string).collect();
        assert!(found.is_empty(), "the game desyncs:\n{}", found.join("\n"));
        self.world.check_invariants().expect("the world is sound");
    }
}

fn step(world: &mut World, schedule: &mut Schedule, input: Input) -> Result<(), Error> {
    match input {
        Input::Wait => {}
        Input::Summon { health } => dungeon::summon(world, health),
        Input::Hunt { hunter, prey } => {
            if let Some((hunter, prey)) = hunter.entity(world).zip(prey.entity(world)) {
                world.insert(hunter, (dungeon::Hunts(prey),))?;
            }
        }
        Input::Banish(monster) => _ = monster.entity(world).map(|monster| world.despawn(monster)),
    }
    schedule.run(world)?;
    world.tick();
    Ok(())
}
