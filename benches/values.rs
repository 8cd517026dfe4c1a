//! Saving, hashing and loading values that are tagged, against MessagePack in the same run. Run it with
//! `cargo bench --bench values`.
//!
//! The peer writes the same values as one list, with names, into a buffer that it reuses. It hashes those bytes with the
//! same XXH3. Our figures also have the entities, the integrity check and the world that a load builds.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use slotworld::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::time::{Duration, Instant};
use xxhash_rust::xxh3::xxh3_64;

const VALUES: u32 = 20_000;
const ROUNDS: usize = 31;

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Layer {
    Empty,
    Tiles { width: u32, opacity: f32, data: Vec<u16> },
    Image { path: String, repeat: bool },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Aim {
    At { target: Entity },
    Angle(f32),
}

#[derive(Clone, Serialize, Deserialize)]
struct Place {
    x: f32,
    y: f32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Object {
    id: u32,
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    rest: BTreeMap<String, u32>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tile {
    id: u16,
    height: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tint: Option<u32>,
}

/// The shortest time of each, taken in turns so that both meet the same noise.
fn race(mut ours: impl FnMut(), mut theirs: impl FnMut()) -> String {
    let mut best = [Duration::MAX; 2];
    for _ in 0..ROUNDS {
        for (best, run) in best.iter_mut().zip([&mut ours as &mut dyn FnMut(), &mut theirs]) {
            let start = Instant::now();
            run();
            *best = start.elapsed().min(*best);
        }
    }
    let [ours, theirs] = best.map(|time| time.as_secs_f64() * 1e9 / f64::from(VALUES));
    format!("{ours:.0} ns, {:.2}×", ours / theirs)
}

fn row<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static>(name: &str, make: impl Fn(u32) -> T) {
    let values: Vec<T> = (0..VALUES).map(make).collect();
    let (schema, mut world) = (Schema::new().component::<T>("it"), World::new());
    world.spawn_batch(values.iter().map(|value| (value.clone(),)));
    let (mut save, mut packed) = (Vec::new(), Vec::new());
    let pack = |to: &mut Vec<u8>| {
        to.clear();
        rmp_serde::encode::write_named(to, black_box(&values)).unwrap();
    };
    let saving = race(|| schema.save_into(black_box(&world), &mut save).unwrap(), || pack(&mut packed));
    let hash_packed = || {
        pack(&mut packed);
        black_box(xxh3_64(&packed));
    };
    let hashing = race(|| _ = black_box(schema.checksum(black_box(&world)).unwrap()), hash_packed);
    let loading = race(
        || schema.load(black_box(&mut World::new()), &save).unwrap(),
        || drop(black_box(rmp_serde::from_slice::<Vec<T>>(&packed).unwrap())),
    );
    println!("| {name} | {saving} | {hashing} | {loading} |");
}

fn main() {
    println!("| Per value, and as a share of rmp-serde's time | Save | Hash | Load |\n|---|---|---|---|");
    let target = World::new().spawn(());
    row("`tag`", |n| match n % 3 {
        0 => Layer::Empty,
        1 => Layer::Tiles { width: n, opacity: 0.7, data: (0..16).map(|at| at * 40).collect() },
        _ => Layer::Image { path: format!("art/{n}.png"), repeat: true },
    });
    row("`untagged`, with entities", |n| if n % 2 == 0 { Aim::At { target } } else { Aim::Angle(n as f32) });
    row("`flatten`", |id| Object {
        id,
        place: Place { x: 0.5, y: id as f32 },
        rest: [("lock".into(), id)].into(),
    });
    row("`skip_serializing_if`", |n| Tile { id: n as u16, height: 1.5, tint: (n % 4 == 0).then_some(n) });
    row("`serde_json::Value`", |n| serde_json::json!({ "loot": ["key", n, -1, 0.1, null], "locked": true }));
    row("`HashMap` of 8", |n| (0..8).map(|at| (format!("item {at}"), n)).collect::<HashMap<_, _>>());
}
