//! The enemies and waves, as files that can be edited while the game runs.
//!
//! Each `.ron` file is a prefab with the name of the file. Those that are called `wave-1`, `wave-2` and so on are the
//! waves.

use crate::state::{Boss, Hull, MOST_PARTS, Waves};
use slotworld::{Prefab, prelude::*};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

/// A message for whoever edits the files.
pub type Mistake = Box<dyn Error>;

/// The files of a folder as they were at one moment. The waves are last, in the order of their numbers.
#[derive(Default, PartialEq)]
pub struct Assets(Vec<(PathBuf, Vec<u8>)>);

impl Assets {
    /// The folder that comes with the game.
    pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets");

    pub fn read(folder: &Path) -> Result<Self, Mistake> {
        let mut files = Vec::new();
        for entry in fs::read_dir(folder).map_err(|error| in_file(folder, error))? {
            let path = entry?.path();
            // Editors and file managers keep their own data in hidden files.
            if path.extension().is_some_and(|it| it == "ron") && !name_of(&path).starts_with('.') {
                let bytes = fs::read(&path).map_err(|error| in_file(&path, error))?;
                files.push((path, bytes));
            }
        }
        files.sort_by_key(|(path, _)| (wave_of(path), path.clone()));
        Ok(Self(files))
    }

    pub(crate) fn waves(&self, schema: &Schema) -> Result<Waves, Mistake> {
        let (mut scenes, mut waves) = (Vec::new(), Vec::new());
        for (path, bytes) in &self.0 {
            let scene = scene_of(schema, bytes, &scenes).map_err(|error| in_file(path, error))?;
            if wave_of(path).is_some() {
                waves.push(wave_in(schema, &scene).map_err(|error| in_file(path, error))?);
            }
            scenes.push((name_of(path), scene));
        }
        if waves.is_empty() { Err("there is no wave; add `wave-1.ron`".into()) } else { Ok(Waves(waves)) }
    }
}

fn name_of(path: &Path) -> &str {
    path.file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}

fn wave_of(path: &Path) -> Option<u32> {
    name_of(path).strip_prefix("wave-")?.parse().ok()
}

/// A message can quote the file, so control characters are kept from the terminal.
fn in_file(path: &Path, error: impl Into<Mistake>) -> Mistake {
    format!("{}: {}", path.display(), error.into()).replace(char::is_control, " ").into()
}

fn scene_of(schema: &Schema, file: &[u8], earlier: &[(&str, Vec<u8>)]) -> Result<Vec<u8>, Mistake> {
    let prefabs = Vec::from_iter(earlier.iter().map(|(name, scene)| (*name, scene.as_slice())));
    let (text, ..) = encoding_rs::UTF_8.decode(file);
    let mut reader = ron::Deserializer::from_str(&text)?;
    let scene = schema.from_text_with(&prefabs, &mut reader).and_then(|scene| reader.end().map(|()| scene));
    Ok(scene.map_err(|error| reader.span_error(error))?)
}

/// Tries a wave in a world of its own, so that one that cannot be played never reaches the game.
fn wave_in(schema: &Schema, scene: &[u8]) -> Result<Prefab, Mistake> {
    let (wave, mut trial) = (schema.prefab(scene)?, World::new());
    let root = trial.spawn_prefab(&wave, ())?;
    if trial.get::<Boss>(root).is_none() || trial.get::<Hull>(root).is_none() {
        Err("the root of a wave needs `boss` and `hull`".into())
    } else if trial.query::<&Hull>().iter().any(|hull| hull.full == 0) {
        Err("a `hull` needs a `full` above 0".into())
    } else if trial.len() > MOST_PARTS {
        Err(format!("a wave can have {MOST_PARTS} entities at most").into())
    } else {
        Ok(wave)
    }
}
