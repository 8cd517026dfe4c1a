//! The game that the browser tests look at. It runs until it is killed.
//!
//! `harbour` allows everything, and `harbour plain` nothing. `harbour saves FOLDER` only writes two saves.

#[path = "../suite/harbour.rs"]
mod harbour;

use slotworld::prelude::*;
use slotworld_inspector::{Extras, Inspector, Options};
use std::{path::Path, thread, time::Duration};

fn watch(_: Query<&harbour::Pos>) {}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (schema, mut world) = (harbour::schema(), harbour::world());
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [_, folder] = &arguments[..] {
        schema.save_file(&world, Path::new(folder).join("host.sav"))?;
        return Ok(schema.save_file(&harbour::diverged_world(), Path::new(folder).join("guest.sav"))?);
    }

    let (mut schedule, mut ring) = (Schedule::new(), CheckpointRing::new(20));
    schedule.add_phase("move").add_to("move", harbour::sail).add(watch).set_timing(true);
    let step = |world: &mut World, schedule: &mut Schedule, ring: &mut CheckpointRing| {
        schedule.run(world)?;
        world.tick();
        ring.capture(&schema, world, world.ticks())
    };
    // The ring is full before any test can look at it.
    (0..ring.capacity()).try_for_each(|_| step(&mut world, &mut schedule, &mut ring))?;

    let allows = arguments.is_empty();
    let mut inspector = Inspector::start_with(Options::new().editing(allows).pausing(allows))?;
    loop {
        let extras = if allows { Extras::new().schedule(&schedule).ring(&ring) } else { Extras::new() };
        if inspector.poll_with(&schema, &mut world, extras) {
            step(&mut world, &mut schedule, &mut ring)?;
        }
        thread::sleep(Duration::from_millis(10));
    }
}
