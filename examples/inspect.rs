//! Lists what a save file holds, without the types of the game that wrote it.
//!
//! `cargo run --example inspect -- PATH`. With no path it inspects a small save of its own.

use slotworld::prelude::*;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

fn inspect_file(path: &Path) -> Result<(), Box<dyn Error>> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {path:?}: {error}"))?;
    println!("{}", slotworld::inspect(&bytes)?);
    Ok(())
}

fn inspect_demo() -> Result<(), Box<dyn Error>> {
    let schema = Schema::new()
        .component::<[f32; 2]>("position")
        .component::<String>("name")
        .version("name", 2)
        .resource::<u64>("score");
    let mut world = World::new();
    world.spawn_batch((0..100).map(|x| ([x as f32, 0.0],)));
    world.spawn(([0.0_f32, 5.0], String::from("flagship")));
    world.insert_resource(1200_u64);

    let info = slotworld::inspect(&schema.save(&world)?)?;
    println!("{info}");
    let manifest: Vec<_> =
        info.types.iter().map(|saved| (&*saved.name, saved.version, saved.count)).collect();
    assert_eq!(manifest, [("name", 2, 1), ("position", 1, 101), ("score", 1, 1)]);
    assert_eq!(info.entities, world.len());
    Ok(())
}

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let result = match &args[..] {
        [] => inspect_demo(),
        [path] => inspect_file(path.as_ref()),
        _ => Err("usage: inspect [PATH]".into()),
    };
    result.map_or_else(
        |error| {
            eprintln!("inspect: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
