//! A headless colony, in which 2,000 units work and fight among up to millions of things that stand
//! still. It can roll back in every frame, at a cost that follows what changed, and allocates nothing
//! from the first frame on.
//!
//! `cargo run --release --example colony -- --help` lists the flags.

mod combat;
#[path = "../common/mod.rs"]
mod common;
mod components;
mod game;
mod grid;
mod jobs;
mod land;
mod options;
mod rollback;

use common::cli::{self, Failure, Options, file_error};
use common::meter::Meter;
use common::progress::Progress;
use components::*;
use game::Game;
use options::Colony;
use rollback::Rollback;
use slotworld::{Autosave, Error};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

const AUTOSAVE_INTERVAL: usize = 300;

fn main() -> ExitCode {
    cli::run(play)
}

fn play(options: &Options<Colony>) -> Result<(), Failure> {
    let mut game = start(options)?;
    // No frame can go back further than the game is long, so a deeper ring would only waste memory.
    let [depth, rewind] = [options.game.rollback, options.game.rewind].map(|it| it.min(options.frames));
    let mut rollback = Rollback::new(&mut game, depth, rewind)?;
    let mut saver = options.save.as_deref().map(|path| Saver::new(&game, path)).transpose()?;

    let mut meter = Meter::new(options.frames);
    let mut progress = Progress::new(options.frames);
    for frame in 1..=options.frames {
        meter.measure(|| {
            rollback.frame(&mut game)?;
            match &mut saver {
                Some(saver) if frame.is_multiple_of(AUTOSAVE_INTERVAL) => saver.begin(&game),
                _ => Ok(()),
            }
        })?;
        progress.show(frame, game.world.len(), "entities");
    }
    drop(progress);
    let rewound = rollback.replay(&mut game, rewind as u64)?;

    if let Some(saver) = &mut saver {
        saver.save_and_wait(&game)?;
    }
    report(&mut game, options.frames, (rewound, rollback.bytes()), meter)
}

fn start(options: &Options<Colony>) -> Result<Game, Failure> {
    let Some(path) = &options.load else {
        return Ok(Game::new(options.game.tiles.unwrap_or(options::DEFAULT_TILES))?);
    };
    let game = Game::load(path)?;
    let saved = game.land.tiles;
    match options.game.tiles {
        Some(asked) if asked != saved => {
            Err(format!("{path:?} is a game of {saved} tiles, not {asked}; leave out --tiles").into())
        }
        _ => Ok(game),
    }
}

/// An autosave whose errors name its file.
struct Saver<'a> {
    /// `None` on WebAssembly, which has no thread to give it, so there the frame waits for the file.
    autosave: Option<Autosave>,
    path: &'a Path,
}

impl<'a> Saver<'a> {
    /// It saves at once, so that a bad path is found before the game is played.
    fn new(game: &Game, path: &'a Path) -> Result<Self, Failure> {
        let autosave = cfg!(not(target_family = "wasm")).then(|| Autosave::new(&game.schema, path));
        let mut saver = Self { autosave: autosave.transpose()?, path };
        saver.save_and_wait(game)?;
        Ok(saver)
    }

    /// The frame pays only for a capture, even if the last save is still being written.
    fn begin(&mut self, game: &Game) -> Result<(), Failure> {
        let begun = match &mut self.autosave {
            Some(autosave) => autosave.save(&game.world).map(drop),
            None => game.schema.save_file(&game.world, self.path),
        };
        begun.map_err(|error| self.explain(error))
    }

    fn save_and_wait(&mut self, game: &Game) -> Result<(), Failure> {
        self.begin(game)?;
        self.wait()
    }

    fn wait(&mut self) -> Result<(), Failure> {
        self.autosave.as_mut().map_or(Ok(()), Autosave::wait).map_err(|error| self.explain(error))
    }

    fn explain(&self, error: Error) -> Failure {
        file_error("save", self.path, &error)
    }
}

fn report(
    game: &mut Game,
    frames: usize,
    (rewound, ring_bytes): (u64, usize),
    meter: Meter,
) -> Result<(), Failure> {
    let digest = game.schema.digest(&mut game.world)?;
    let world = &game.world;
    let tally = world.resource::<Tally>().ok_or("the game has no tally")?;
    let mut out = io::stdout().lock();
    writeln!(out, "frames: {frames}")?;
    writeln!(out, "tick: {}", world.ticks())?;
    writeln!(out, "threads: {}", rayon::current_num_threads())?;
    for (name, count) in [
        ("entities", world.len()),
        ("trees", world.query::<&Tree>().count()),
        ("walls", world.query::<&Wall>().count()),
        ("logs", world.query::<(&Log, &Pos)>().count()),
        ("units", world.query::<&Unit>().count()),
        ("arrows", world.query::<&Arrow>().count()),
        ("carried", world.relations::<InBag>().len()),
        ("burning", world.sparse::<Burning>().len()),
        ("tired", world.sparse::<Tired>().len()),
    ] {
        writeln!(out, "{name}: {count}")?;
    }
    for (name, count) in [
        ("planted", tally.planted),
        ("felled", tally.felled),
        ("built", tally.built),
        ("smashed", tally.smashed),
        ("hits", tally.hits),
        ("deaths", tally.deaths),
    ] {
        writeln!(out, "{name}: {count}")?;
    }
    writeln!(out, "rewound: {rewound}")?;
    writeln!(
        out,
        "world_bytes: {}",
        world.memory_report().entries().iter().map(|it| it.bytes).sum::<usize>()
    )?;
    writeln!(out, "ring_bytes: {ring_bytes}")?;
    writeln!(out, "digest: {digest:016x}")?;
    writeln!(out, "checksum: {:016x}", game.schema.checksum(world)?)?;
    Ok(meter.report(&mut out)?)
}
