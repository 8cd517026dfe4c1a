//! A small role-playing game that goes through five releases, and still loads the save of each.
//!
//! A real game has only its latest code. Here each release is a module, so that you can see what changed and what had
//! to be declared for it. Each saved the same scene, after as many ticks as its number. `Schema::check_releases` wrote
//! the files in `saves`.
//!
//! Run it with `cargo run --example releases`.

// Only the tests play the earlier releases.
#![cfg_attr(not(test), allow(dead_code))]

mod release_1;
mod release_2;
mod release_3;
mod release_4;
mod release_5;
#[cfg(test)]
mod tests;

use release_5::{Bank, Health, Hero};
use slotworld::prelude::*;
use std::error::Error;

const SAVES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/releases/saves");

/// Each release's save as the last release loads it, oldest first.
fn load_all() -> Result<Vec<World>, Box<dyn Error>> {
    let (schema, mut worlds) = (release_5::schema(), Vec::new());
    for file in std::fs::read_dir(SAVES)? {
        let path = file?.path();
        if path.extension().is_some_and(|extension| extension == "sav") {
            let mut world = schema.new_world()?;
            schema.load_file(&mut world, path)?;
            worlds.push(world);
        }
    }
    worlds.sort_by_key(World::ticks);
    Ok(worlds)
}

fn main() -> Result<(), Box<dyn Error>> {
    for world in load_all()? {
        let (query, bank) =
            (world.query::<(&Hero, &Health)>(), world.resource::<Bank>().ok_or("the bank is missing")?);
        for (hero, health) in query.iter() {
            println!("release {}: {hero:?}, {health:?}, {bank:?}", world.ticks());
        }
    }
    Ok(())
}
