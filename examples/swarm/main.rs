//! A headless bullet-hell that is stepped in parallel, allocates nothing, and resumes exactly.
//!
//! `cargo run --release --example swarm -- --help` lists the flags.

mod components;
mod game;
mod grid;
mod math;
mod meter;
mod options;
mod progress;
mod systems;

use components::Score;
use game::Game;
use meter::Meter;
use options::{Options, Request};
use progress::Progress;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

type Failure = Box<dyn std::error::Error + Send + Sync>;

fn main() -> ExitCode {
    match obey_flags() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("swarm: {error}");
            ExitCode::FAILURE
        }
    }
}

fn obey_flags() -> Result<(), Failure> {
    match options::parse(std::env::args_os().skip(1))? {
        Request::Help => Ok(io::stdout().write_all(options::HELP.as_bytes())?),
        Request::Play(options) => {
            let threads = rayon::ThreadPoolBuilder::new().num_threads(options.threads).build()?;
            // Entering a rayon pool allocates now and then, so the whole game runs inside it.
            threads.install(|| play(&options))
        }
    }
}

fn play(options: &Options) -> Result<(), Failure> {
    let mut game = start(options)?;
    let budget = Game::play_test(game.bullet_limit())?;
    game.reserve(&budget)?;

    let mut meter = Meter::new(options.frames);
    let mut progress = Progress::new(options.frames);
    for frame in 0..options.frames {
        meter.measure(|| game.step())?;
        progress.show(frame + 1, game.live_bullets());
    }
    drop(progress);

    if let Some(path) = &options.save {
        game.save(path).map_err(|error| file_error("save", path, &error))?;
    }
    report(&game, meter)
}

fn start(options: &Options) -> Result<Game, Failure> {
    let Some(path) = &options.load else {
        return Ok(Game::new(options.bullets.unwrap_or(options::DEFAULT_BULLETS))?);
    };
    let game = Game::load(path).map_err(|error| file_error("load", path, &error))?;
    let saved = game.bullet_limit();
    match options.bullets {
        Some(asked) if asked != saved => {
            Err(format!("{path:?} is a game of {saved} bullets, not {asked}; leave out --bullets").into())
        }
        _ => Ok(game),
    }
}

fn file_error(action: &str, path: &Path, error: &slotworld::Error) -> String {
    match error {
        // Its own message would repeat the path.
        slotworld::Error::Io { source, .. } => format!("cannot {action} {path:?}: {source}"),
        _ => format!("cannot {action} {path:?}: {error}"),
    }
}

fn report(game: &Game, meter: Meter) -> Result<(), Failure> {
    let world = game.world();
    let score = world.resource::<Score>().ok_or("the game has no score")?;
    let summary = meter.finish();
    let mut out = io::stdout().lock();
    writeln!(out, "frames: {}", summary.frames)?;
    writeln!(out, "tick: {}", world.ticks())?;
    writeln!(out, "threads: {}", rayon::current_num_threads())?;
    writeln!(out, "entities: {}", world.len())?;
    writeln!(out, "bullets: {}", game.live_bullets())?;
    writeln!(out, "bullet_hits: {}", score.bullet_hits)?;
    writeln!(out, "missile_hits: {}", score.missile_hits)?;
    writeln!(out, "kills: {}", score.kills)?;
    writeln!(out, "checksum: {:016x}", game.checksum()?)?;
    writeln!(out, "allocations: {}", summary.allocations)?;
    for (name, time) in [("median", summary.median), ("p99", summary.p99), ("worst", summary.worst)] {
        writeln!(out, "frame_{name}_ms: {:.3}", time.as_secs_f64() * 1e3)?;
    }
    Ok(())
}
