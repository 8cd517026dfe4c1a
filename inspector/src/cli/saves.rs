//! Opening saves with no game code.

use super::files::{in_file, read_save};
use crate::advice;
use crate::failure::Failure;
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use slotworld::{Entity, Error, SaveInfo, Schema, World};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

/// A scene is opened in a world that has every slot up to its highest one.
const MAX_SCENE_INDEX: u32 = 1 << 24;

/// Reads a save, and adds its types to a schema that has those of the `first` one.
pub(super) fn adopt(schema: &mut Schema, path: &Path, first: &Path) -> Result<Vec<u8>, Failure> {
    let bytes = read_save(path)?;
    schema
        .adopt(&bytes)
        .map_err(|error| in_file(path)(advice::of_saves(&error, &first.display().to_string())))?;
    Ok(bytes)
}

/// Some saves, each in a world of its own, under one schema that has the types of all.
pub(super) struct Opened {
    pub(super) schema: Schema,
    pub(super) worlds: Vec<World>,
    pub(super) infos: Vec<SaveInfo>,
}

pub(super) fn open(paths: &[PathBuf]) -> Result<Opened, Failure> {
    let mut opened = Opened { schema: Schema::new(), worlds: Vec::new(), infos: Vec::new() };
    for path in paths {
        let bytes = adopt(&mut opened.schema, path, &paths[0])?;
        let info = slotworld::inspect(&bytes).map_err(in_file(path))?;
        let explained = |error: Failure| match error.downcast_ref() {
            Some(error) => in_file(path)(advice::of_saves(error, &paths[0].display().to_string())),
            None => in_file(path)(error.to_string()),
        };
        // Adopting would take the version of the last save, and then compare the two as if they had the same.
        if let Some(first) = opened.infos.first().filter(|first| first.game_version != info.game_version) {
            return Err(in_file(path)(format!(
                "it is of game version {}, and {} of version {}; load and save both with one version of the game",
                info.game_version,
                paths[0].display(),
                first.game_version
            )));
        }
        opened.worlds.push(load(&opened.schema, &bytes).map_err(explained)?);
        opened.infos.push(info);
    }
    Ok(opened)
}

fn load(schema: &Schema, bytes: &[u8]) -> Result<World, Failure> {
    let mut world = World::new();
    match schema.load(&mut world, bytes) {
        Err(Error::NotAWorld) => schema.load(&mut world, &scene_as_world(schema, bytes)?)?,
        result => result?,
    }
    Ok(world)
}

/// A merge would give a scene's entities new handles, which are not those that `json` shows and that pair them with
/// another scene's. A text with a `slots` key is a whole world, and keeps them.
fn scene_as_world(schema: &Schema, scene: &[u8]) -> Result<Vec<u8>, Failure> {
    #[derive(Deserialize)]
    struct Listed {
        id: Entity,
    }
    let text = serde_json::to_string(&schema.to_text(scene)?)?;
    let mut keys: BTreeMap<&str, &RawValue> = serde_json::from_str(&text)?;
    let listed: Vec<Listed> = serde_json::from_str(keys["entities"].get())?;
    let used: HashSet<u32> = listed.iter().map(|it| it.id.index()).collect();
    let count = used.iter().copied().max().unwrap_or(0);
    if count > MAX_SCENE_INDEX {
        return Err(format!("the scene has the index {count}, and the limit is {MAX_SCENE_INDEX}").into());
    }
    let free: Vec<_> =
        (1..=count).filter(|it| !used.contains(it)).map(|index| format!("{index}v2")).collect();
    let slots = to_raw_value(&serde_json::json!({ "count": count, "free": free }))?;
    keys.insert("slots", &slots);
    Ok(schema.from_text(&mut serde_json::Deserializer::from_slice(&serde_json::to_vec(&keys)?))?)
}
