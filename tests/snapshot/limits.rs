//! Load limits, and memory in proportion to the input.

use crate::game::*;
use crate::raw::{Raw, bytes, handle, sealed};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use slotworld::prelude::*;
use slotworld::{Error, Limits};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;
use std::collections::BTreeMap;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The allocator counts all threads, so a test that measures runs again alone in a child process.
/// Returns whether this is that process.
fn alone() -> bool {
    if std::env::var_os("SLOTWORLD_ALONE").is_some() {
        return true;
    }
    let output = crate::files::child(std::thread::current().name().unwrap())
        .env("SLOTWORLD_ALONE", "1")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && report.contains("1 passed"),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    false
}

fn allocated<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let region = Region::new(ALLOCATOR);
    (work(), region.change().bytes_allocated)
}

#[track_caller]
fn refused_cheaply(schema: &Schema, file: &[u8]) -> Error {
    let (result, bytes) = allocated(|| schema.load(&mut World::new(), file));
    assert!(bytes < 1 << 20, "{bytes} bytes allocated");
    result.unwrap_err()
}

/// A file whose one value is `payload`, declared as a `T`.
fn resource_file<T: Clone + Default + Send + Sync + Serialize + DeserializeOwned + 'static>(
    payload: &[u8],
) -> (Schema, Vec<u8>) {
    let (schema, mut world) = (Schema::new().resource::<T>("x"), World::new());
    world.insert_resource(T::default());
    let shape = slotworld::inspect(&schema.save(&world).unwrap()).unwrap().types.remove(0).shape;
    let mut raw = Raw::new(&[("x", 1, 1, &shape)]).world(&[], &[]);
    raw.0.push(("RSRC", [&bytes("x"), payload].concat()));
    (schema, raw.end())
}

#[test]
fn huge_claims_are_refused_with_little_memory() {
    if !alone() {
        return;
    }
    let (schema, billions) = (schema(), 4_000_000_000_u64);
    let tiny = sealed([&b"SLOTWRLD\x01\0\0\0TYPE"[..], &bytes((8_u64, billions))].concat());
    assert_eq!(tiny.len(), 40);
    refused_cheaply(&schema, &tiny);
    let empty = || Raw::new(&[]).world(&[], &[]);
    assert_says(refused_cheaply(&schema, &empty().section("TABL", (0_u64, billions)).end()), &["4000000000"]);
    assert_says(
        refused_cheaply(&schema, &empty().table(&[handle(billions as u32, 1)]).end()),
        &["4000000000v1"],
    );
    refused_cheaply(&schema, &Raw::new(&[]).section("WRLD", (0_u64, billions)).end());
    let good = schema.save(&played()).unwrap();
    for at in 0..good.len() - 8 {
        refused_cheaply(&schema, &sealed(good[..at].to_vec()));
    }

    let schema = Schema::new().event::<Burning>("burn").event::<u64>("big");
    for (name, shape) in [("burn", "()"), ("big", "u64")] {
        let file = Raw::new(&[(name, 2, 1, shape)])
            .world(&[], &[])
            .section("EVNT", (name, billions, u64::MAX))
            .end();
        refused_cheaply(&schema, &file);
    }
    let text = r#"{"entities": [{"id": "4000000000v1"}], "slots": {}}"#;
    let (result, bytes) = allocated(|| schema.from_text(&mut serde_json::Deserializer::from_str(text)));
    assert!(result.is_err() && bytes < 1 << 20);
}

#[test]
fn endless_empty_or_deep_values_are_refused_with_little_memory() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Skipped {
        #[serde(skip)]
        _bulk: [u64; 32],
    }
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Tree(Vec<Tree>);
    if !alone() {
        return;
    }
    let many = bytes(4_000_000_000_u64);
    let cases = [
        (resource_file::<Vec<()>>(&many), "empty_elements"),
        (resource_file::<Vec<Skipped>>(&many), "empty_elements"),
        (resource_file::<BTreeMap<(), ()>>(&many), "empty_elements"),
        (resource_file::<Vec<u64>>(&bytes(u64::MAX)), "`Limits::elements`"),
        (resource_file::<Vec<u64>>(&many), "end early"),
        (resource_file::<String>(&many), "end early"),
        (resource_file::<Chain>(&[1; 500_000]), "depth"),
        (resource_file::<Tree>(&bytes(1_000_000_u64).repeat(50_000)), "depth"),
    ];
    for ((schema, file), why) in cases {
        assert_says(refused_cheaply(&schema, &file), &[why]);
    }
}

#[test]
fn ten_times_the_entities_take_ten_times_the_memory() {
    if !alone() {
        return;
    }
    let schema = schema();
    let [small, large] = [5_000, 50_000].map(|count| {
        let mut world = World::new();
        world.spawn_batch((0..count).map(|n| (pos(1.0), Health(n))));
        allocated(|| schema.load(&mut World::new(), &schema.save(&world).unwrap()).unwrap()).1 as f64
    });
    assert!((7.0..13.0).contains(&(large / small)), "{small} and {large} bytes");
}

#[test]
fn each_limit_is_exact_and_adjustable() {
    let mut world = World::new();
    world.spawn((vec![Some(1_u8), None, None],));
    world.spawn((vec![(); 100_000],));
    let gone = world.spawn(());
    world.despawn(gone);
    let schema =
        |limits| Schema::new().component::<Vec<Option<u8>>>("a").component::<Vec<()>>("b").limits(limits);
    let save = schema(Limits::default()).save(&world).unwrap();
    let size = save.len() as u64;
    let needs: [(&str, u64, fn(&mut Limits, u64)); 6] = [
        ("bytes", size, |limits, n| limits.bytes = n),
        ("entities", 3, |limits, n| limits.entities = n),
        ("tables", 3, |limits, n| limits.tables = n),
        ("elements", 100_003, |limits, n| limits.elements = n),
        ("empty_elements", 100_000 - 16 * size, |limits, n| limits.empty_elements = n),
        ("depth", 2, |limits, n| limits.depth = n as u32),
    ];
    for (name, needed, set) in needs {
        let mut limits = Limits::default();
        set(&mut limits, needed);
        schema(limits).load_from(&mut World::new(), &save[..]).unwrap();
        set(&mut limits, needed - 1);
        assert_eq!(schema(limits).save(&world).unwrap(), save);
        for result in [
            schema(limits).load_from(&mut World::new(), &save[..]),
            schema(limits).check_step(&mut world, |_| ()).map(drop),
        ] {
            assert!(
                matches!(result, Err(Error::LimitExceeded { limit, max, .. }) if limit == name && max == needed - 1)
            );
        }
    }
    assert!(Limits::default().entities > 10_000_000);
}

#[test]
fn an_endless_reader_is_cut_off() {
    let mut limits = Limits::default();
    limits.bytes = 1000;
    let endless = std::io::Read::chain(&b"SLOTWRLD\x01\0\0\0"[..], std::io::repeat(0));
    assert_says(
        schema().limits(limits).load_from(&mut World::new(), endless).unwrap_err(),
        &["`Limits::bytes`"],
    );
    assert!(matches!(schema().load_from(&mut World::new(), std::io::repeat(0)), Err(Error::NotASave)));
}

#[test]
fn rows_of_a_large_type_cannot_claim_memory_that_the_file_lacks() {
    if !alone() {
        return;
    }
    type Large = [[u64; 32]; 32];
    let (schema, mut world) = (Schema::new().component::<Large>("x"), World::new());
    world.spawn((Large::default(),));
    let shape = slotworld::inspect(&schema.save(&world).unwrap()).unwrap().types.remove(0).shape;
    let rows: Vec<_> = (1..=1000).map(|index| handle(index, 1)).collect();
    let mut raw = Raw::new(&[("x", 0, 1, &shape)]).world(&[], &[]).table(&rows);
    raw.0.push(("COLM", [bytes("x"), vec![0; 100]].concat()));
    assert_says(refused_cheaply(&schema, &raw.end()), &["`x`", "end early"]);
}

#[test]
fn lists_side_by_side_do_not_count_as_nesting() {
    let (schema, mut world) = (Schema::new().resource::<Vec<Vec<u8>>>("x"), World::new());
    world.insert_resource(vec![vec![1_u8]; 5000]);
    schema.load(&mut World::new(), &schema.save(&world).unwrap()).unwrap();
}

#[test]
fn every_mix_of_many_markers_saves_by_default() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Flag<const N: u8>;
    let (mut schema, mut world) = (Schema::new(), World::new());
    let (unit, mut flips) = (world.spawn(()), Vec::<fn(&mut World, Entity)>::new());
    macro_rules! flags {
        ($($n:literal)*) => {$(
            schema = schema.component::<Flag<$n>>(stringify!($n));
            flips.push(|world, unit| match world.remove::<Flag<$n>>(unit) {
                Some(_) => (),
                None => world.insert(unit, (Flag::<$n>,)).unwrap(),
            });
        )*};
    }
    flags!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14);
    // A Gray code comes to each mix once.
    (1..1_u32 << 15).for_each(|step| flips[step.trailing_zeros() as usize](&mut world, unit));
    let save = schema.save(&world).unwrap();
    assert_eq!(slotworld::inspect(&save).unwrap().tables, 1 << 15);
    schema.load(&mut world, &save).unwrap();
    world.compact();
    assert!(schema.save(&world).unwrap().len() < 1000);
}

#[test]
fn a_flood_of_events_with_no_bytes_loads_up_to_its_own_limit() {
    let (schema, mut world) = (|limits| Schema::new().event::<Burning>("burn").limits(limits), World::new());
    (0..400_000).for_each(|_| world.send(Burning));
    let save = schema(Limits::default()).save(&world).unwrap();
    let mut limits = Limits::untrusted();
    schema(limits).load(&mut world, &save).unwrap();
    assert_eq!(world.events::<Burning>().pending().len(), 400_000);
    limits.empty_events = 1000;
    assert_says(schema(limits).load(&mut world, &save).unwrap_err(), &["`Limits::empty_events`"]);
}

#[test]
fn an_untrusted_save_cannot_raise_a_pool_s_limit_far() {
    let schema = |limits| Schema::new().pool_resource::<u8>("voices").limits(limits);
    let world = |[entities, objects]: [usize; 2]| {
        let mut world = World::new();
        world.add_pool(EntityPool::new("sparks", entities)).unwrap();
        world.insert_resource(Pool::builder(objects, || 0_u8, |_| ()).build().unwrap());
        world
    };
    let save = |[entities, objects]: [usize; 2]| {
        let mut world = world([4, 4]);
        world.set_pool_limit(PoolId::new("sparks"), entities).unwrap();
        world.resource_mut::<Pool<u8>>().unwrap().set_limit(objects).unwrap();
        schema(Limits::default()).save(&world).unwrap()
    };
    let untrusted = schema(Limits::untrusted());
    untrusted.load(&mut world([4, 4]), &save([1 << 16; 2])).unwrap();
    for high in [[70_000, 4], [4, 70_000]] {
        assert_says(untrusted.load(&mut world([4, 4]), &save(high)).unwrap_err(), &["`Limits::pool_limit`"]);
        untrusted.load(&mut world(high), &save(high)).unwrap();
    }
}

#[test]
fn an_ordinary_game_passes_the_untrusted_limits() {
    let (schema, mut world) = (schema().limits(Limits::untrusted()), played());
    world.spawn_batch((0..100_000).map(|n| (Health(n), Burning, Order::Idle, Sprite(0))));
    let save = schema.save(&world).unwrap();
    let json = serde_json::to_string(&schema.to_text(&save).unwrap()).unwrap();
    let again = schema.from_text(&mut serde_json::Deserializer::from_str(&json)).unwrap();
    schema.load(&mut world, &again).unwrap();
    schema.merge(&mut world, &save).unwrap();
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Chain(Option<Box<Chain>>);

fn chain(links: usize) -> Chain {
    (0..links).fold(Chain(None), |inner, _| Chain(Some(inner.into())))
}

#[test]
fn no_limit_stops_a_save_a_scene_a_delta_or_a_copy() {
    type Cargo = (Vec<()>, Vec<Option<Box<Page>>>, BTreeMap<uuid::Uuid, u8>);
    type Page = [[u64; 32]; 4];
    let schema = || Schema::new().component::<Cargo>("cargo").component::<Chain>("chain").event::<()>("ping");
    let mut none = Limits::default();
    (none.bytes, none.entities, none.tables, none.elements, none.depth) = (0, 0, 0, 0, 0);
    (none.empty_elements, none.empty_events, none.memory, none.pool_limit) = (0, 0, 0, 0);
    let (strict, mut world, mut base) = (schema().limits(none), World::new(), Checkpoint::new());
    strict.capture(&world, &mut base).unwrap();
    let cargo: Cargo = (vec![(); 1_000_000], vec![None; 100], [(uuid::Uuid::nil(), 1)].into());
    let ship = world.spawn((cargo.clone(), chain(200)));
    (0..100_000).for_each(|_| world.send(()));

    let save = strict.save(&world).unwrap();
    assert_eq!(save, schema().save(&world).unwrap());
    assert_eq!(
        strict.save_entities(&world, [ship]).unwrap(),
        schema().save_entities(&world, [ship]).unwrap()
    );
    strict.delta_into(&mut base, &mut world, &mut Vec::new()).unwrap();
    if cfg!(not(target_family = "wasm")) {
        let folder = tempfile::tempdir().unwrap();
        let mut autosave = slotworld::Autosave::new(&strict, folder.path().join("auto.sav")).unwrap();
        autosave.save(&world).and_then(|_| autosave.wait()).unwrap();
        assert_eq!(std::fs::read(folder.path().join("auto.sav")).unwrap(), save);
    }
    let copy = strict.duplicate(&mut world, [ship]).unwrap().get(ship).unwrap();
    assert!(world.get(copy) == Some(&cargo) && world.get(copy) == Some(&chain(200)));

    assert_says(schema().load(&mut world, &save).unwrap_err(), &["`Limits::", "`Schema::limits`"]);
    let mut raised = Limits::default();
    (raised.depth, raised.empty_elements) = (200, 1 << 20);
    schema().limits(raised).load(&mut world, &save).unwrap();
    assert_eq!(world.get(ship), Some(&chain(200)));
}

#[test]
fn a_type_that_misreads_a_length_still_fails_to_save() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Uneven {
        #[serde(skip_deserializing)]
        id: u64,
        list: Vec<u32>,
    }
    let (schema, mut world) = (Schema::new().component::<Uneven>("uneven"), World::new());
    let unit = world.spawn((Uneven { id: 0, list: vec![1] },));
    for id in [1 << 40, u64::MAX] {
        world.get_mut::<Uneven>(unit).unwrap().id = id;
        assert!(matches!(schema.save(&world), Err(Error::Value { name, .. }) if name == "uneven"));
    }
}

#[test]
fn a_step_check_reports_the_step_that_takes_a_world_past_a_limit() {
    let (schema, mut world) = (Schema::new().resource::<Chain>("chain"), World::new());
    world.insert_resource(chain(127));
    let lengthen = |world: &mut World| {
        let end = world.resource_mut::<Chain>().unwrap();
        *end = Chain(Some(end.clone().into()));
    };
    assert_eq!(schema.check_step(&mut world, lengthen).unwrap(), []);
    assert_says(schema.check_step(&mut world, lengthen).unwrap_err(), &["`Limits::depth`"]);
    assert_eq!(world.resource(), Some(&chain(128)));
}
