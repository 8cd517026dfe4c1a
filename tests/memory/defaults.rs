//! The default limits bound memory, and refuse no honest input for its size.

use crate::heap::peak;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use slotworld::{Limits, prelude::*};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

type Chunk = [[u64; 32]; 32];

trait Value: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Value for T {}

fn schema<T: Value>() -> Schema {
    Schema::new().component::<T>("it")
}

#[track_caller]
fn assert_refused_early<T, E: ToString>(work: impl FnOnce() -> Result<T, E>) {
    let (result, most) = peak(work);
    let message = result.err().expect("it is refused").to_string();
    assert!(message.contains("`Limits::memory`") && message.contains("`Schema::limits`"), "{message}");
    assert!(most < 64 << 20, "it took {most} bytes");
}

#[test]
fn half_a_megabyte_cannot_take_four_gigabytes() {
    // serde does not see a `Box`, so this is a value of the large type too, and is cheap to make.
    let (slim, large) = (schema::<Vec<Option<Box<Chunk>>>>(), schema::<Vec<Option<Chunk>>>());
    let (mut world, mut base, mut delta) = (World::new(), Checkpoint::new(), Vec::new());
    slim.capture(&world, &mut base).unwrap();
    world.spawn((vec![None::<Box<Chunk>>; 500_000],));
    slim.delta_into(&mut base, &mut world, &mut delta).unwrap();
    let save = slim.save(&world).unwrap();
    assert_refused_early(|| large.load(&mut World::new(), &save));
    assert_refused_early(|| large.merge(&mut World::new(), &save));
    assert_refused_early(|| large.to_text(&save));
    assert_refused_early(|| large.apply_delta(&mut World::new(), &delta));

    let rows = vec![r#"{"components":{"it":null}}"#; 150_000];
    let text = format!(r#"{{"entities":[{}]}}"#, rows.join(","));
    assert_refused_early(|| {
        schema::<Option<Chunk>>().from_text(&mut serde_json::Deserializer::from_str(&text))
    });
}

/// With no `memory` but what the input earns and a little more, this passes only if an input of any size would.
#[track_caller]
fn assert_pays_its_way<T: Value>(value: T, entities: usize) {
    let mut limits = Limits::default();
    limits.memory = 1 << 14;
    let (schema, mut world) = (schema::<T>().limits(limits), World::new());
    let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    schema.capture(&world, &mut base).unwrap();
    world.spawn_batch((0..entities).map(|_| (value.clone(),)));
    let save = schema.save(&world).unwrap();
    schema.load(&mut World::new(), &save).unwrap();
    schema.clone().version("it", 2).migration_by_name("it", 1).load(&mut World::new(), &save).unwrap();
    let text = serde_json::to_string(&schema.to_text(&save).unwrap()).unwrap();
    schema.from_text(&mut serde_json::Deserializer::from_str(&text)).unwrap();
    schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
    schema.apply_delta(&mut World::new(), &delta).unwrap();
}

#[test]
fn ordinary_values_earn_the_memory_that_they_take() {
    assert_pays_its_way(1_u8, 2000);
    assert_pays_its_way(Vec::<u64>::new(), 2000);
    assert_pays_its_way(vec![String::from("ore")], 2000);
    assert_pays_its_way(vec![None::<u32>; 20], 2000);
    assert_pays_its_way(BTreeMap::from([(String::from("wood"), 3_u32)]), 2000);
    assert_pays_its_way(vec![7_u8; 20_000], 1);
    assert_pays_its_way(vec![0.5_f64; 20_000], 1);
    assert_pays_its_way(vec![String::from("a"); 20_000], 1);
    assert_pays_its_way(VecDeque::from(vec![(1_u16, 2_u16); 20_000]), 1);
    assert_pays_its_way(BTreeSet::from_iter(0..20_000_u32), 1);
    assert_pays_its_way(HashMap::<u32, u32>::from_iter((0..20_000).zip(0..)), 1);
}

#[test]
fn small_elements_do_not_count_as_the_large_ones_beside_them() {
    #[derive(Clone, Serialize, Deserialize)]
    enum Tile {
        Grass,
        Ore(u8),
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Level {
        tiles: Vec<Option<Tile>>,
        rooms: Vec<Option<[[u64; 32]; 4]>>,
    }
    let tiles = [Some(Tile::Grass), None, Some(Tile::Ore(1))].into_iter().cycle().take(20_000).collect();
    assert_pays_its_way(Level { tiles, rooms: vec![None] }, 1);
}

#[test]
fn a_loaded_list_has_made_its_room_at_once() {
    let (schema, mut world) = (schema::<Vec<u64>>(), World::new());
    let unit = world.spawn((vec![0_u64; 1000],));
    for schema in [schema.clone(), schema.limits(Limits::untrusted())] {
        let mut loaded = World::new();
        schema.load(&mut loaded, &schema.save(&world).unwrap()).unwrap();
        assert_eq!(loaded.get::<Vec<u64>>(unit).unwrap().capacity(), 1000);
    }
}
