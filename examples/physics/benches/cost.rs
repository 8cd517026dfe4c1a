//! What rapier's state costs in a rollback frame, which is one restore and then eight steps, each with a capture and a
//! digest. It prints a table for the manual.

use physics::game::Game;
use physics::physics::Physics;
use slotworld::{Error, prelude::*};
use std::hint::black_box;
use std::time::{Duration, Instant};

const DEPTH: u64 = 8;
const ROUNDS: usize = 30;

/// The tick to go back to. By then the pucks have pushed crates into each other.
const START: u64 = 60;

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> Result<T, Error>) -> Result<(), Error> {
    let start = Instant::now();
    black_box(work()?);
    *total += start.elapsed();
    Ok(())
}

/// The times of the steps, of the restore with the captures, and of the digests.
fn frame(game: &mut Game, ring: &mut CheckpointRing) -> Result<[Duration; 3], Error> {
    let [mut steps, mut copies, mut digests] = [Duration::ZERO; 3];
    timed(&mut copies, || ring.restore(&game.schema, &mut game.world, START))?;
    for tick in START + 1..=START + DEPTH {
        timed(&mut steps, || game.step_by_script())?;
        timed(&mut copies, || ring.capture(&game.schema, &game.world, tick))?;
        timed(&mut digests, || game.digest())?;
    }
    Ok([steps, copies, digests])
}

fn main() -> Result<(), Error> {
    println!("| Bodies | Save | Steps | Restore and captures | Digests | Frame, against its steps |");
    println!("|---|---|---|---|---|---|");
    for side in [3, 10, 32] {
        let (mut game, mut ring) = (Game::new(side)?, CheckpointRing::new(DEPTH as usize + 1));
        (0..START).try_for_each(|_| game.step_by_script())?;
        ring.capture(&game.schema, &game.world, START)?;
        let bodies = game.world.resource::<Physics>().map_or(0, |physics| physics.bodies.len());
        let saved = game.schema.save(&game.world)?.len() / 1000;

        let mut best = [Duration::MAX; 3];
        for _ in 0..ROUNDS {
            let times = frame(&mut game, &mut ring)?;
            best = std::array::from_fn(|part| best[part].min(times[part]));
        }
        let [steps, copies, digests] = best.map(|time| time.as_secs_f64() * 1e3);
        let ratio = (steps + copies + digests) / steps;
        println!(
            "| {bodies} | {saved} KB | {steps:.2} ms | {copies:.2} ms | {digests:.2} ms | {ratio:.1}× |"
        );
    }
    Ok(())
}
