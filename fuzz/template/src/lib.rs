//! The link between the fuzz targets and the game. This is the one file to change for your own game.

mod dungeon;

use arbitrary::Arbitrary;
use slotworld::{Difference, Error, Pick, prelude::*};

/// What a player can do in one step. A `Pick` stands for an entity, since a made-up handle is nearly always dead.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Input {
    Wait,
    Summon { health: u8 },
    Hunt { hunter: Pick, prey: Pick },
    Banish(Pick),
}

/// A short game that uses every saved type. `examples/seed.rs` saves its result.
pub const SAMPLE_GAME: &[Input] = &[
    Input::Summon { health: 90 },
    Input::Summon { health: 50 },
    Input::Summon { health: 30 },
    Input::Hunt { hunter: Pick(0), prey: Pick(1) },
    Input::Banish(Pick(2)),
];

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
        let found = found.expect("the step runs");
        // One desync can change thousands of entities, so this shows a few of them, and then the causes.
        let is_a_cause = |it: &Difference| matches!(it, Difference::System(_) | Difference::Rerun(_));
        let shown = found.iter().enumerate().filter(|(at, it)| *at < 10 || is_a_cause(it));
        let lines: Vec<String> = shown.map(|(_, it)| it.to_string()).collect();
        assert!(lines.is_empty(), "the game desyncs:\n{}", lines.join("\n"));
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
