//! The text formats, and the checks that a save and its texts share.

use crate::conversions::{downgraded_json, without_set_up};
use crate::pinned::Golden;
use serde::{Deserialize, Deserializer, Serialize};
use slotworld::prelude::*;
use std::cell::RefCell;

/// A golden text in each format.
macro_rules! texts {
    ($stem:literal) => {
        [
            golden!($stem, ".json"),
            golden!($stem, ".ron"),
            golden!($stem, ".toml"),
            golden!($stem, ".cbor"),
            golden!($stem, ".msgpack"),
            golden!($stem, ".named-msgpack"),
        ]
    };
}

pub(crate) use texts;

pub fn extension(file: &Golden) -> &'static str {
    file.name.rsplit('.').next().unwrap()
}

/// Writes a value in the format of a file.
pub fn write_like(file: &Golden, value: &impl Serialize) -> Vec<u8> {
    match extension(file) {
        "json" => serde_json::to_vec(value).unwrap(),
        "ron" => ron::to_string(value).unwrap().into_bytes(),
        "named-ron" => {
            // The default line break depends on the platform.
            let style = ron::ser::PrettyConfig::new().struct_names(true).depth_limit(4).new_line("\n");
            ron::ser::to_string_pretty(value, style).unwrap().into_bytes()
        }
        "toml" => toml::to_string(value).unwrap().into_bytes(),
        "msgpack" => rmp_serde::to_vec(value).unwrap(),
        "named-msgpack" => rmp_serde::to_vec_named(value).unwrap(),
        "cbor" => {
            let mut bytes = Vec::new();
            ciborium::into_writer(value, &mut bytes).unwrap();
            bytes
        }
        other => panic!("no format has the extension {other}"),
    }
}

thread_local!(static CBOR_SCHEMA: RefCell<Schema> = RefCell::new(Schema::new()));

/// ciborium keeps its deserializer private, so a text is read through a type.
struct CborSave(Vec<u8>);

impl<'de> Deserialize<'de> for CborSave {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        CBOR_SCHEMA.with_borrow(|schema| schema.from_text(deserializer).map(Self))
    }
}

/// The save that a file holds or spells.
pub fn save_in(schema: &Schema, file: &Golden) -> Vec<u8> {
    read_like(schema, file, file.bytes)
}

fn read_like(schema: &Schema, file: &Golden, bytes: &[u8]) -> Vec<u8> {
    let text = || str::from_utf8(bytes).unwrap();
    let save = match extension(file) {
        "sav" => Ok(bytes.to_vec()),
        "json" => {
            schema.from_text(&mut serde_json::Deserializer::from_str(text())).map_err(|it| it.to_string())
        }
        "ron" | "named-ron" => {
            schema.from_text(&mut ron::Deserializer::from_str(text()).unwrap()).map_err(|it| it.to_string())
        }
        "toml" => schema.from_text(toml::Deserializer::parse(text()).unwrap()).map_err(|it| it.to_string()),
        "msgpack" | "named-msgpack" => {
            schema.from_text(&mut rmp_serde::Deserializer::from_read_ref(bytes)).map_err(|it| it.to_string())
        }
        "cbor" => {
            CBOR_SCHEMA.set(schema.clone());
            ciborium::from_reader(bytes).map(|CborSave(save)| save).map_err(|it| it.to_string())
        }
        other => panic!("no format has the extension {other}"),
    };
    save.unwrap_or_else(|error| panic!("{} does not open: {error}", file.name))
}

/// Checks that each golden text spells the same save as today's text of this save does in its format.
#[track_caller]
pub fn assert_spell(schema: &Schema, save: &[u8], texts: &[Golden]) {
    for file in texts {
        let today = write_like(file, &schema.to_text(save).unwrap());
        assert!(
            without_set_up(&read_like(schema, file, &today)) == save_in(schema, file),
            "{} spells another save",
            file.name
        );
    }
}

/// Checks that the JSON of a save differs from a golden one only as their formats do.
#[track_caller]
pub fn assert_json(schema: &Schema, save: &[u8], file: &Golden, markers: &[&str]) {
    let json = serde_json::to_string(&schema.to_text(save).unwrap()).unwrap();
    file.assert_is(downgraded_json(&json, markers).as_bytes());
}

/// The delta that turns the state of `base` into that of `world`.
pub fn delta(schema: &Schema, base: &mut Checkpoint, world: &mut World) -> Vec<u8> {
    let mut delta = Vec::new();
    schema.delta_into(base, world, &mut delta).unwrap();
    delta
}

pub fn captured(schema: &Schema, world: &World) -> Checkpoint {
    let mut checkpoint = Checkpoint::new();
    schema.capture(world, &mut checkpoint).unwrap();
    checkpoint
}
