//! The bytes and the hashes of tagged values, which are the same on every platform.

use crate::game::entity;
use crate::odd::{Year, holding, schema_of};
use crate::text_formats::Format;
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use std::collections::{BTreeMap, HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Order {
    Wait,
    Guard { whom: Entity, angle: f32, range: f64, debt: i64, seed: u64, maybe: Option<Option<u8>> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Shop {
    stock: HashMap<String, u32>,
    seen: HashSet<i16>,
    ledger: BTreeMap<Year, (u128, i128)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tile {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tint: Option<u8>,
}

const SAVE: &[u8] = include_bytes!("../golden/v3-tagged.sav");
const TEXT: &[u8] = include_bytes!("../golden/v3-tagged.json");
const DELTA: &[u8] = include_bytes!("../golden/delta-v2-tagged.bin");
const DIGEST: u64 = 0x41c9_4a99_5aff_d735;

fn schema() -> Schema {
    Schema::new().component::<Order>("order").resource::<Shop>("shop").sparse::<Tile>("tile")
}

fn world() -> World {
    let mut world = holding(Shop {
        stock: (0..9).map(|n| ("ore".repeat(3 * n as usize), 1 << (3 * n))).collect(),
        seen: [-300, -1, 0, 200].into(),
        ledger: [(Year(1999), (u128::MAX, i128::MIN))].into(),
    });
    let (whom, maybe) = (entity(9, 2), Some(None));
    let guard = Order::Guard { whom, angle: 0.1, range: 0.1, debt: i64::MIN, seed: u64::MAX, maybe };
    for (order, tint) in [(Order::Wait, Some(1)), (guard, None)] {
        let unit = world.spawn((order,));
        world.sparse_mut().insert(unit, Tile { tint }).unwrap();
    }
    world
}

#[test]
fn the_golden_files_are_written_and_open() {
    let (mut empty, mut delta, mut replica) = (Checkpoint::new(), Vec::new(), World::new());
    schema().capture(&World::new(), &mut empty).unwrap();
    schema().delta_into(&mut empty, &mut world(), &mut delta).unwrap();
    let save = schema().save(&world()).unwrap();
    assert!(save == SAVE && delta == DELTA && Format::Json.write(&schema(), SAVE).unwrap() == TEXT);
    assert_eq!(Format::Json.read(schema(), TEXT).unwrap(), SAVE);

    let (mut adopted, mut loaded) = (Schema::new(), World::new());
    adopted.adopt(SAVE).unwrap();
    adopted.load(&mut loaded, SAVE).unwrap();
    schema().apply_delta(&mut replica, DELTA).unwrap();
    assert_eq!(replica.resource::<Shop>(), world().resource());
    assert_eq!([adopted.digest(&mut loaded).unwrap(), schema().digest(&mut replica).unwrap()], [DIGEST; 2]);
}

/// It follows docs/values.md and docs/file-format.md, and shares no code with the library.
#[test]
fn the_hash_is_as_documented() {
    let add = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word ^ 0x9e37_79b9_7f4a_7c15) * 0xd6e8_feb8_6659_fd93;
        (product >> 64) as u64 ^ product as u64
    };
    let all = |words: &[u64]| words.iter().copied().fold(0, add);
    let entries =
        [all(&[0x08, xxh3_64(b"a"), 0x10, 7]), all(&[0x08, xxh3_64(b"b"), 0x0a, 0x18, u64::MAX, 0])];
    let value = all(&[0x0d, entries[0].wrapping_add(entries[1])]);
    let state = !xxh3_64(&[&[1], &value.to_le_bytes()[..]].concat());

    // No ticks, free slots or tables come before the one state, and no pools, members, tree or lifetimes after it.
    let words = |words: &[u64]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let summary = [words(&[0, 0, 0, 0, 1, 2]), b"it".to_vec(), words(&[state, 0, 0, 0, 0])].concat();
    let world = holding(serde_json::json!({ "a": 7, "b": [-1] }));
    assert_eq!(schema_of::<serde_json::Value>().checksum(&world).unwrap(), xxh3_64(&summary));
}
