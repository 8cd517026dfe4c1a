//! A level as text that a person can edit.
//!
//! With no argument it takes a world to JSON and RON and back, and prints the JSON. With the path
//! of such a file, `.json` or `.ron`, it loads that and prints its checksum:
//!
//! ```text
//! cargo run --example level > level.json
//! cargo run --example level -- level.json
//! ```

use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

#[derive(Clone, Serialize, Deserialize)]
struct Pos {
    x: f32,
    y: f32,
}

#[derive(Clone, Serialize, Deserialize)]
enum Door {
    Open,
    Locked { key: Entity },
}

#[derive(Clone, Serialize, Deserialize)]
struct Item(String);

#[derive(Clone, Serialize, Deserialize)]
struct Title(String);

fn schema() -> Schema {
    Schema::new()
        .component::<Pos>("pos")
        .component::<Door>("door")
        .component::<Item>("item")
        .resource::<Title>("title")
}

fn cellar() -> Result<World, slotworld::Error> {
    let mut world = World::new();
    world.insert_resource(Title("The cellar".into()));
    let chest = world.spawn((Item("chest".into()), Pos { x: 4.5, y: 0.1 }));
    let key = world.spawn((Item("brass key".into()),));
    world.set_parent(key, chest)?;
    world.spawn((Door::Open, Pos { x: 0.0, y: 2.0 }));
    world.spawn((Door::Locked { key }, Pos { x: 9.0, y: 2.0 }));
    Ok(world)
}

fn load(schema: &Schema, save: &[u8]) -> Result<World, slotworld::Error> {
    let mut world = World::new();
    schema.load(&mut world, save)?;
    Ok(world)
}

/// Some editors start a file with a byte-order mark, which the parsers refuse.
fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

fn from_json(schema: &Schema, json: &str) -> Result<World, Box<dyn Error>> {
    let mut reader = serde_json::Deserializer::from_str(without_mark(json));
    let save = schema.from_text(&mut reader)?;
    reader.end()?;
    Ok(load(schema, &save)?)
}

fn from_ron(schema: &Schema, ron: &str) -> Result<World, Box<dyn Error>> {
    let mut reader = ron::Deserializer::from_str(without_mark(ron))?;
    let save = schema.from_text(&mut reader).map_err(|error| reader.span_error(error))?;
    reader.end()?;
    Ok(load(schema, &save)?)
}

fn round_trip(schema: &Schema) -> Result<(), Box<dyn Error>> {
    let world = cellar()?;
    let (save, checksum) = (schema.save(&world)?, schema.checksum(&world)?);
    let text = schema.to_text(&save)?;
    let json = serde_json::to_string_pretty(&text)?;
    let ron = ron::ser::to_string_pretty(&text, ron::ser::PrettyConfig::new())?;
    println!("{json}");

    for (format, copy) in [("JSON", from_json(schema, &json)?), ("RON", from_ron(schema, &ron)?)] {
        assert_eq!(schema.checksum(&copy)?, checksum, "the world came back from {format} exactly");
        eprintln!("checksum through {format}: {checksum:016x}");
    }

    let edited = from_json(schema, &format!("\u{feff}{}", json.replace("brass key", "iron key")))?;
    assert_eq!(schema.diff(&world, &edited)?.len(), 1, "an edit changes that value and no other");
    Ok(())
}

fn check_file(schema: &Schema, path: &Path) -> Result<(), Box<dyn Error>> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("cannot read {path:?}: {error}"))?;
    let is_ron = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"));
    let world = if is_ron { from_ron(schema, &text) } else { from_json(schema, &text) }?;
    println!("entities: {}", world.len());
    println!("checksum: {:016x}", schema.checksum(&world)?);
    Ok(())
}

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let result = match &args[..] {
        [] => round_trip(&schema()),
        [path] => check_file(&schema(), path.as_ref()),
        _ => Err("usage: level [PATH.json | PATH.ron]".into()),
    };
    result.map_or_else(
        |error| {
            eprintln!("level: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
