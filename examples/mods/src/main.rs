//! Takes a Lua mod through a rollback, and through a game in which it is not installed.
//!
//! It runs `poison.lua`, or the script whose path is its argument.
#![forbid(unsafe_code)]

use mods::{Game, Result};
use std::{env, fs, process::ExitCode};

fn main() -> ExitCode {
    match read_script().and_then(|(name, source)| run(&name, &source)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn read_script() -> Result<(String, String)> {
    let Some(path) = env::args_os().nth(1) else {
        return Ok(("poison.lua".into(), include_str!("../poison.lua").into()));
    };
    let name = path.display().to_string();
    let source = fs::read_to_string(&path).map_err(|error| format!("cannot read {name}: {error}"))?;
    Ok((name, source))
}

fn run(name: &str, source: &str) -> Result<()> {
    let mut modded = Game::with_mod(name, source)?;
    modded.play(20)?;
    let digest = modded.play_twice(30)?;
    println!("rollback:     30 steps with {name}, played twice, both end on digest {digest:016x}");

    let (values, save) = (modded.mod_values()?, modded.save()?);
    check(!values.is_empty(), "the mod has no values in the world, so there is nothing to keep")?;
    println!("with the mod: saved at step {}, with {} of its values", modded.world.ticks(), values.len());

    let mut plain = Game::new();
    plain.load(&save)?;
    plain.play(25)?;
    let save = plain.save()?;
    println!("without it:   loaded, played on, and saved at step {}", plain.world.ticks());

    let mut again = Game::with_mod(name, source)?;
    again.load(&save)?;
    check(again.mod_values()? == values, "the mod's values changed while it was away")?;
    println!("with it back: all {} values are intact", values.len());

    let digest = again.play_twice(30)?;
    println!("rollback:     30 more steps, played twice, both end on digest {digest:016x}");
    Ok(())
}

fn check(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
