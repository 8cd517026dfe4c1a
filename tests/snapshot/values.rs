//! Types that a binary format mishandles either work or fail to save.

use crate::game::assert_says;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use slotworld::prelude::*;
use std::collections::{BTreeMap, HashMap};

/// Checks that the value cannot be saved, and that the save before it stays.
#[track_caller]
fn refused<T: Clone + Send + Sync + Serialize + DeserializeOwned + 'static>(value: T, why: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (schema, path) = (Schema::new().component::<T>("odd"), folder.path().join("game.sav"));
    let mut world = World::new();
    schema.save_file(&world, &path).unwrap();
    let before = std::fs::read(&path).unwrap();
    world.spawn((value,));
    assert_says(schema.save(&world).unwrap_err(), &["`odd`", std::any::type_name::<T>(), why]);
    assert_says(schema.save_file(&world, &path).unwrap_err(), &["`odd`", why]);
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn attributes_that_need_a_self_describing_format_fail_to_save() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(u32),
    }
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Tagged {
        Ship { speed: u32 },
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        rest: BTreeMap<String, u8>,
    }
    refused(Untagged::Number(1), "untagged");
    refused(Tagged::Ship { speed: 1 }, "tag");
    refused(Flattened { rest: BTreeMap::new() }, "flatten");
}

#[test]
fn attributes_that_would_load_other_values_fail_to_save() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Sometimes {
        #[serde(skip_serializing_if = "Option::is_none")]
        shield: Option<u8>,
    }
    #[derive(Clone, Serialize, Deserialize)]
    #[allow(dead_code)]
    enum Shifted {
        #[serde(skip)]
        Gone,
        Idle,
        Walk,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct WriteOnly(u8, #[serde(skip_deserializing)] u8);
    #[derive(Clone, Serialize, Deserialize)]
    #[allow(dead_code)]
    struct ReadOnly(u8, #[serde(skip_serializing)] u8);
    refused(Sometimes { shield: None }, "`shield`");
    refused(Shifted::Idle, "does not read back");
    refused(WriteOnly(1, 2), "left over");
    refused(ReadOnly(1, 2), "end early");
}

#[test]
fn hash_maps_skipped_fields_aliases_and_std_types_work() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Mixed {
        #[serde(alias = "bag")]
        items: HashMap<u32, String>,
        #[serde(skip)]
        cached: u8,
        time: std::time::Duration,
        pool: PoolId,
        result: Result<std::num::NonZeroU8, std::ops::Range<usize>>,
    }
    let items = (0..50).map(|n| (n, n.to_string())).collect();
    let value = Mixed {
        items,
        cached: 0,
        time: std::time::Duration::from_millis(1500),
        pool: PoolId::new("x"),
        result: Err(1..4),
    };
    let (schema, mut world) = (Schema::new().resource::<Mixed>("mixed"), World::new());
    world.insert_resource(value.clone());
    let mut later = World::new();
    schema.load(&mut later, &schema.save(&world).unwrap()).unwrap();
    assert_eq!(later.resource(), Some(&value));
}
