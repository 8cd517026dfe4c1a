//! What must hold when any bytes are read as one tagged value.

use crate::rollback::through_text;
use serde::{Deserialize, Serialize};
use slotworld::{Limits, prelude::*};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

/// A component that is always tagged. It reaches serde's buffers, and the typed reader around them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    Wait,
    Guard(Post),
    Both(Box<Order>, Option<Option<Box<Order>>>),
    Stock { goods: HashMap<u16, f32>, seen: HashSet<Entity>, route: BTreeMap<(i8, i8), i128> },
    Note(Note),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum Post {
    Nowhere,
    Beside { whom: Entity, names: Vec<String> },
}

/// A component that is plain or tagged, as its value has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub rank: u8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Entity>,
}

static TYPED: LazyLock<Schema> =
    LazyLock::new(|| Schema::new().component::<Order>("it").limits(Limits::untrusted()));

/// It may drop the fields that it does not know.
static BY_NAME: LazyLock<Schema> =
    LazyLock::new(|| TYPED.clone().version("it", 2).migration_by_name("it", 1).dropped_field("it", "age"));

static UNTYPED: LazyLock<Schema> = LazyLock::new(|| {
    let mut schema = Schema::new().limits(Limits::untrusted());
    schema.define("it", 1, "any").unwrap();
    schema
});

/// A save of one entity, whose component has these bytes.
fn save_around(value: &[u8]) -> Vec<u8> {
    let text = serde_json::json!({ "entities": [{ "components": { "it": true } }], "slots": {} });
    let mut save = UNTYPED.from_text(text).unwrap();
    let length = save.windows(4).position(|tag| tag == b"COLM").unwrap() + 4;
    // The name with its length, and the mark of a tagged list, come before the value.
    let before = 8 + "it".len() + 1;
    save[length..][..8].copy_from_slice(&((before + value.len()) as u64).to_le_bytes());
    save.splice(length + 8 + before..=length + 8 + before, value.iter().copied());
    slotworld::reseal(&mut save);
    save
}

/// The save is refused and changes nothing, or its world survives another save, a text, a merge and an edit.
fn check_save(schema: &Schema, save: &[u8]) {
    let mut world = World::new();
    let unit = world.spawn(());
    if schema.load(&mut world, save).is_err() {
        return assert!(
            world.len() == 1 && world.contains(unit) && schema.values(&world, unit).unwrap().is_empty()
        );
    }
    let (saved, digest) = (schema.save(&world).unwrap(), schema.digest(&mut world).unwrap());
    let (mut adopted, mut copy) = (Schema::new(), World::new());
    adopted.adopt(&saved).unwrap();
    adopted.load(&mut copy, &saved).unwrap();
    assert_eq!(adopted.digest(&mut copy).unwrap(), digest);

    // Bytes from outside may spell a number in a longer way than a text gives back, so the second round is compared.
    let again = through_text(schema, &saved);
    assert_eq!(through_text(schema, &again), again);
    schema.merge(&mut world, &saved).unwrap();
    let value = schema.get(&world, unit, "it").unwrap().unwrap();
    let (data, _) = (value.to_data().unwrap(), serde_json::to_string(&value));
    let _ = schema.set(&mut world, unit, "it", &data);
    schema.save(&world).unwrap();
}

pub fn check_bytes(value: &[u8]) {
    let save = save_around(value);
    [&TYPED, &BY_NAME, &UNTYPED].into_iter().for_each(|schema| check_save(schema, &save));
}

pub fn check_json(value: &[u8]) {
    for (key, schema) in [("it@tagged", &TYPED), ("it@tagged", &UNTYPED), ("it", &TYPED)] {
        let start = format!(r#"{{"format":1,"slots":{{}},"entities":[{{"id":"1v1","components":{{"{key}":"#);
        let text = [start.as_bytes(), value, b"}}]}"].concat();
        if let Ok(save) = schema.from_text(&mut serde_json::Deserializer::from_slice(&text)) {
            // The value may have closed its map and gone on, so that the text is another one.
            if slotworld::inspect(&save).is_ok_and(|info| info.entities == 1) {
                check_save(schema, &save);
            }
        }
    }
}
