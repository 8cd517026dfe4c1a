//! The game that the browser tests look at. It runs until it is killed.
//!
//! `harbour` allows everything, and `harbour plain` nothing. `harbour no-ring` keeps no frames, and `harbour gaps` every
//! tenth. Each line of its input is one of the [`obey`] commands. `harbour saves FOLDER` only writes two saves.

#[path = "../suite/harbour.rs"]
mod harbour;

use slotworld::prelude::*;
use slotworld_inspector::{Extras, Inspector, Options};
use std::{path::Path, sync::mpsc, thread, time::Duration};

fn watch(_: Query<&harbour::Pos>) {}

/// Does something that the page does not know of.
fn obey(
    command: &str,
    schema: &Schema,
    world: &mut World,
    ring: &mut CheckpointRing,
) -> Result<(), slotworld::Error> {
    let ship = harbour::entity("1v1");
    match command {
        "anchor" => world.insert(harbour::entity("2v1"), (harbour::Order::Anchor,))?,
        "follow" => world.insert(harbour::entity("2v1"), (harbour::Order::Follow { leader: ship },))?,
        // Each crate becomes the child of the one before.
        "stack" => (6..60).try_for_each(|at| {
            let [child, parent] = [at, at - 1].map(|at| harbour::entity(&format!("{at}v1")));
            world.set_parent(child, parent)
        })?,
        "roll back" => {
            let frame = world.ticks() - 3;
            ring.restore(schema, world, frame)?;
            world.get_mut::<harbour::Pos>(ship).expect("the ship has one").x = -1.0;
            ring.capture(schema, world, frame)?;
        }
        _ => panic!("there is no command `{command}`"),
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (schema, mut world) = (harbour::schema(), harbour::world());
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [_, folder] = &arguments[..] {
        schema.save_file(&world, Path::new(folder).join("host.sav"))?;
        return Ok(schema.save_file(&harbour::diverged_world(), Path::new(folder).join("guest.sav"))?);
    }

    let is = |mode: &str| arguments.first().is_some_and(|it| it == mode);
    let (mut schedule, mut ring) = (Schedule::new(), CheckpointRing::new(20));
    schedule.add_phase("move").add_to("move", harbour::sail).add(watch).set_timing(true);
    let step = |world: &mut World, schedule: &mut Schedule, ring: &mut CheckpointRing| {
        schedule.run(world)?;
        world.tick();
        if is("gaps") && !world.ticks().is_multiple_of(10) {
            Ok(())
        } else {
            ring.capture(&schema, world, world.ticks())
        }
    };
    // The ring is full before any test can look at it.
    (0..ring.capacity() * if is("gaps") { 10 } else { 1 })
        .try_for_each(|_| step(&mut world, &mut schedule, &mut ring))?;

    let (sender, commands) = mpsc::channel();
    thread::spawn(move || {
        std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    let allows = !is("plain");
    let mut inspector = Inspector::start_with(Options::new().editing(allows).pausing(allows))?;
    loop {
        commands.try_iter().try_for_each(|command| obey(&command, &schema, &mut world, &mut ring))?;
        let extras = if allows { Extras::new().schedule(&schedule) } else { Extras::new() };
        let extras = if allows && !is("no-ring") { extras.ring(&ring) } else { extras };
        if inspector.poll_with(&schema, &mut world, extras) {
            step(&mut world, &mut schedule, &mut ring)?;
        }
        thread::sleep(Duration::from_millis(10));
    }
}
