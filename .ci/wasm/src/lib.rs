//! The fixed simulation, and the functions through which Node runs it.

#[path = "../../../examples/duel/mod.rs"]
mod duel;

use duel::Duel;
use duel::state::{Burning, Health, Hit, Pos, Ship, Turret, Vel};
use slotworld::Error;
use std::sync::LazyLock;

const FRAMES: u32 = 400;

/// The checksums of a game that is saved and then played on.
pub struct Outcome {
    pub at_save: u64,
    pub at_end: u64,
    pub save: Vec<u8>,
}

/// Plays from the start. With `reserve`, the tables get their memory first, in an order in which
/// the game does not use them, and so does a table that it never uses.
pub fn simulate(reserve: bool) -> Result<Outcome, Error> {
    let mut duel = Duel::new()?;
    if reserve {
        duel.world.reserve::<(Burning, Pos)>(3);
        duel.world.reserve::<(Turret, Health, Pos, Burning)>(1000);
        duel.world.reserve::<(Ship, Health, Pos, Vel)>(77);
        duel.world.reserve_events::<Hit>(500);
        duel.world.reserve_hierarchy();
        duel.schedule.prepare(&mut duel.world)?;
    }
    duel.play_script(FRAMES)?;
    save_and_play_on(duel)
}

/// Plays the second half of [`simulate`] from its save.
pub fn resume(save: &[u8]) -> Result<Outcome, Error> {
    let mut duel = Duel::new()?;
    duel.schema.load(&mut duel.world, save)?;
    save_and_play_on(duel)
}

fn save_and_play_on(mut duel: Duel) -> Result<Outcome, Error> {
    let (at_save, save) = (duel.checksum()?, duel.schema.save(&duel.world)?);
    Ok(Outcome { at_save, save, at_end: duel.play_script(FRAMES)? })
}

static OUTCOME: LazyLock<Outcome> = LazyLock::new(|| simulate(false).expect("the simulation runs"));

#[unsafe(no_mangle)]
extern "C" fn checksum_at_save() -> u64 {
    OUTCOME.at_save
}

#[unsafe(no_mangle)]
extern "C" fn checksum_at_end() -> u64 {
    OUTCOME.at_end
}

#[unsafe(no_mangle)]
extern "C" fn save_start() -> *const u8 {
    OUTCOME.save.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn save_len() -> usize {
    OUTCOME.save.len()
}
