//! Saving, hashing and loading values that are tagged, against MessagePack in the same run, and reading old values by
//! name, against a migration. Run it with
//! `cargo bench --bench values`, and add a word to run only the rows that have it.
//!
//! There are two peers. The first does the same job: a world whose component goes through rmp-serde, with names. The
//! second does less: it writes the values as one list, hashes those bytes with the same XXH3, and has no entities and
//! no integrity check. Both reuse their buffers.

use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use slotworld::prelude::*;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::marker::PhantomData;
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

/// A value that is stored as the bytes which rmp-serde gives for it.
#[derive(Clone)]
struct Packed<T>(T);

impl<T: Serialize> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        thread_local!(static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        BUFFER.with_borrow_mut(|bytes| {
            bytes.clear();
            rmp_serde::encode::write_named(bytes, &self.0).map_err(ser::Error::custom)?;
            serializer.serialize_bytes(bytes)
        })
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Packed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Packed(PhantomData))
    }
}

impl<T: DeserializeOwned> Visitor<'_> for Packed<PhantomData<T>> {
    type Value = Packed<T>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("MessagePack")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Packed<T>, E> {
        rmp_serde::from_slice(bytes).map(Packed).map_err(E::custom)
    }
}

/// Our time and its ratio to each peer's. They are the shortest of each, taken in turns so that all meet the same
/// noise.
fn race<const N: usize>(mut runs: [&mut dyn FnMut(); N]) -> String {
    let mut best = [Duration::MAX; N];
    for _ in 0..ROUNDS {
        for (best, run) in best.iter_mut().zip(&mut runs) {
            let start = Instant::now();
            run();
            *best = start.elapsed().min(*best);
        }
    }
    let times = best.map(|time| time.as_secs_f64() * 1e9 / f64::from(VALUES));
    times[1..]
        .iter()
        .fold(format!("{:.0} ns", times[0]), |row, peer| format!("{row}, {:.2}×", times[0] / peer))
}

trait Value: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Value for T {}

/// Saving, hashing and loading a world that has these values.
fn jobs<T: Value>(values: impl Iterator<Item = T>) -> [Box<dyn FnMut()>; 3] {
    let (schema, mut world) = (Schema::new().component::<T>("it"), World::new());
    world.spawn_batch(values.map(|value| (value,)));
    let (mut buffer, mut save) = (Vec::new(), Vec::new());
    schema.save_into(&world, &mut save).unwrap();
    let (schema, world) = &*Box::leak(Box::new((schema, world)));
    [
        Box::new(move || schema.save_into(black_box(world), &mut buffer).unwrap()),
        Box::new(move || _ = black_box(schema.checksum(black_box(world)).unwrap())),
        Box::new(move || schema.load(black_box(&mut World::new()), &save).unwrap()),
    ]
}

fn is_left_out(name: &str) -> bool {
    std::env::args().nth(1).is_some_and(|word| word != "--bench" && !name.contains(&word))
}

fn row<T: Value>(name: &str, make: impl Fn(u32) -> T) {
    if is_left_out(name) {
        return;
    }
    let values: Vec<T> = (0..VALUES).map(make).collect();
    let [mut save, mut hash, mut load] = jobs(values.iter().cloned());
    let [mut save_packed, mut hash_packed, mut load_packed] = jobs(values.iter().cloned().map(Packed));
    let mut list = Vec::new();
    let pack = |to: &mut Vec<u8>| {
        to.clear();
        rmp_serde::encode::write_named(to, black_box(&values)).unwrap();
    };
    let saving = race([&mut save, &mut save_packed, &mut || pack(&mut list)]);
    let mut hash_list = || {
        pack(&mut list);
        black_box(xxh3_64(&list));
    };
    let hashing = race([&mut hash, &mut hash_packed, &mut hash_list]);
    let mut load_list = || drop(black_box(rmp_serde::from_slice::<Vec<T>>(&list).unwrap()));
    let loading = race([&mut load, &mut load_packed, &mut load_list]);
    println!("| {name} | {saving} | {hashing} | {loading} |");
}

/// Loads an old save of `Old` into `New`, by name and by a migration that is written by hand.
fn migration_row<Old: Value, New: Value>(name: &str, make: impl Fn(u32) -> Old, convert: fn(Old) -> New) {
    if is_left_out(name) {
        return;
    }
    let mut world = World::new();
    world.spawn_batch((0..VALUES).map(|n| (make(n),)));
    let save = Schema::new().component::<Old>("it").save(&world).unwrap();
    let schema = Schema::new().component::<New>("it").version("it", 2);
    let by_name = schema
        .clone()
        .migration_by_name("it", 1)
        .dropped_field("it", "morale")
        .dropped_field("it", "squad.morale");
    let [mut by_name, mut typed] = [by_name, schema.migration("it", 1, convert)]
        .map(|schema| (schema, &save))
        .map(|(schema, save)| move || schema.load(black_box(&mut World::new()), save).unwrap());
    println!("| {name} | {} |", race([&mut by_name, &mut typed]));
}

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Clone, Serialize, Deserialize)] $item)* };
}

types! {
    struct OldUnit { hp: u16, morale: f32, speed: f32, team: u8 }
    struct Unit { team: u8, hp: u32, speed: f32, #[serde(default)] armour: u16 }
    struct OldWide { a: u32, b: u32, c: u32, d: u32, e: f32, f: f32, g: f32, h: f32, i: u8, j: u8, k: bool, morale: u64 }
    struct Wide { k: bool, a: u64, b: u32, c: u32, d: u32, e: f32, f: f32, g: f32, h: f32, i: u8, j: u8 }
    enum Job { Idle, Walk(Place), Mine { ore: u8 } }
    struct Hero<U> { name: String, place: Place, job: Job, boss: Option<Entity>, squad: Vec<U> }
}

fn migration_rows() {
    println!("\n| Per value, and against a `migration` | Load by name |\n|---|---|");
    let old = |n: u32| OldUnit { hp: n as u16, morale: 0.5, speed: 1.5, team: 2 };
    fn unit(OldUnit { hp, speed, team, .. }: OldUnit) -> Unit {
        Unit { team, hp: hp.into(), speed, armour: 0 }
    }
    migration_row("4 fields", old, unit);
    migration_row(
        "12 fields",
        |a| OldWide { a, b: 1, c: 2, d: 3, e: 0.5, f: 1.5, g: 2.5, h: 3.5, i: 4, j: 5, k: true, morale: 6 },
        |OldWide { a, b, c, d, e, f, g, h, i, j, k, .. }| Wide { k, a: a.into(), b, c, d, e, f, g, h, i, j },
    );
    let job =
        |n| [Job::Idle, Job::Walk(Place { x: 1.0, y: 2.0 }), Job::Mine { ore: 3 }][n as usize % 3].clone();
    migration_row(
        "nested fields, with a string and a list",
        |n| Hero {
            name: format!("hero {n}"),
            place: Place { x: 0.5, y: 1.5 },
            job: job(n),
            boss: None,
            squad: vec![old(n); 3],
        },
        |Hero { name, place, job, boss, squad }| Hero {
            name,
            place,
            job,
            boss,
            squad: squad.into_iter().map(unit).collect(),
        },
    );
}

fn main() {
    println!(
        "| Per value, against the world, and against the list | Save | Hash | Load |\n|---|---|---|---|"
    );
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
    migration_rows();
}
