//! The library's colony example, played at 30 frames a second with the inspector on it.
//!
//! `cargo run --release --manifest-path inspector/Cargo.toml --example colony`

#![allow(dead_code, reason = "the colony's own program uses the rest of its modules")]

#[path = "../../examples/colony/combat.rs"]
mod combat;
#[path = "../../examples/common"]
mod common {
    pub mod cli;
    pub mod rng;
}
#[path = "../../examples/colony/components.rs"]
mod components;
#[path = "../../examples/colony/game.rs"]
mod game;
#[path = "../../examples/colony/grid.rs"]
mod grid;
#[path = "../../examples/colony/jobs.rs"]
mod jobs;
#[path = "../../examples/colony/land.rs"]
mod land;

use clap::Parser;
use clap::builder::RangedU64ValueParser;
use common::cli::Failure;
use game::Game;
use slotworld::CheckpointRing;
use slotworld_inspector::{Extras, Inspector, Options};
use std::time::{Duration, Instant};

const FRAME_TIME: Duration = Duration::from_micros(33_333);

/// The ring reserves room for frames that change everything, so a larger colony keeps fewer.
const KEPT_ENTITIES: usize = 15_000_000;

/// Plays the colony with the inspector on it, until Ctrl+C.
#[derive(Parser)]
struct Flags {
    /// Trees, walls and logs at the start
    #[arg(long, default_value_t = 200_000, value_parser = tiles_parser())]
    tiles: usize,
}

fn tiles_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(..=land::MAX_TILES as u64)
}

fn main() -> Result<(), Failure> {
    let mut game = Game::new(Flags::parse().tiles)?;
    game.schedule.set_timing(true);
    let mut ring = CheckpointRing::new((KEPT_ENTITIES / game.land.max_entities()).clamp(2, 60));
    ring.reserve(&game.schema, &game.world)?;

    let mut inspector = Inspector::start_with(Options::new().editing(true).pausing(true))?;
    loop {
        let start = Instant::now();
        let extras = Extras::new().schedule(&game.schedule).ring(&ring);
        if inspector.poll_with(&game.schema, &mut game.world, extras) {
            game.step()?;
            ring.capture(&game.schema, &game.world, game.world.ticks())?;
        }
        std::thread::sleep(FRAME_TIME.saturating_sub(start.elapsed()));
    }
}
