//! A headless bullet-hell that is stepped in parallel, allocates nothing, and resumes exactly.
//!
//! `cargo run --release --example swarm -- --help` lists the flags.

#[path = "../common/mod.rs"]
mod common;
mod components;
mod game;
mod grid;
mod math;
mod options;
mod systems;

use common::cli::{self, Failure, Options, file_error};
use common::meter::Meter;
use common::progress::Progress;
use components::Score;
use game::Game;
use options::Swarm;
use std::io::{self, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run(play)
}

fn play(options: &Options<Swarm>) -> Result<(), Failure> {
    let mut game = start(options)?;
    let budget = Game::play_test(game.bullet_limit())?;
    game.reserve(&budget)?;

    let mut meter = Meter::new(options.frames);
    let mut progress = Progress::new(options.frames);
    for frame in 0..options.frames {
        meter.measure(|| game.step())?;
        progress.show(frame + 1, game.live_bullets(), "bullets");
    }
    drop(progress);

    if let Some(path) = &options.save {
        game.save(path).map_err(|error| file_error("save", path, &error))?;
    }
    report(&mut game, options.frames, meter)
}

fn start(options: &Options<Swarm>) -> Result<Game, Failure> {
    let Some(path) = &options.load else {
        return Ok(Game::new(options.game.bullets.unwrap_or(options::DEFAULT_BULLETS))?);
    };
    let game = Game::load(path).map_err(|error| file_error("load", path, &error))?;
    let saved = game.bullet_limit();
    match options.game.bullets {
        Some(asked) if asked != saved => {
            Err(format!("{path:?} is a game of {saved} bullets, not {asked}; leave out --bullets").into())
        }
        _ => Ok(game),
    }
}

fn report(game: &mut Game, frames: usize, meter: Meter) -> Result<(), Failure> {
    let digest = game.digest()?;
    let world = game.world();
    let score = world.resource::<Score>().ok_or("the game has no score")?;
    let mut out = io::stdout().lock();
    writeln!(out, "frames: {frames}")?;
    writeln!(out, "tick: {}", world.ticks())?;
    writeln!(out, "threads: {}", rayon::current_num_threads())?;
    writeln!(out, "entities: {}", world.len())?;
    writeln!(out, "bullets: {}", game.live_bullets())?;
    writeln!(out, "bullet_hits: {}", score.bullet_hits)?;
    writeln!(out, "missile_hits: {}", score.missile_hits)?;
    writeln!(out, "kills: {}", score.kills)?;
    writeln!(out, "digest: {digest:016x}")?;
    writeln!(out, "checksum: {:016x}", game.checksum()?)?;
    Ok(meter.report(&mut out)?)
}
