//! Run-time types whose values lie in memory as a C compiler would put them.

use crate::game::assert_says;
use crate::text_formats::{FORMATS, Format};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;
use slotworld::SavedKind::{self, Component, Event, Relation, Resource, Sparse};
use slotworld::{EntityBuilder, Error, HostLayout, Limits, RunTimeColumn, RunTimeQuery, RunTimeType};
use slotworld::{RunTimeWatcher, RunTimeWorld, Term, prelude::*};

const KINDS: [SavedKind; 5] = [Component, Sparse, Resource, Event, Relation];

fn bare(name: &str) -> HostLayout {
    HostLayout::primitive(name)
}

/// A struct whose fields are primitives, each with its name and its offset.
fn record(size: usize, align: usize, fields: &[(&str, usize, &str)]) -> HostLayout {
    let empty = HostLayout::structure(size, align);
    fields.iter().fold(empty, |layout, &(name, offset, of)| layout.field(name, offset, bare(of)))
}

/// A schema whose only type is `it`.
fn laid_out(kind: SavedKind, layout: &HostLayout) -> (Schema, RunTimeType) {
    let mut schema = Schema::new();
    let it = schema.define_with_layout(kind, "it", 1, layout).unwrap();
    (schema, it)
}

trait Saved: Clone + Send + Sync + Serialize + DeserializeOwned + 'static {}
impl<T: Clone + Send + Sync + Serialize + DeserializeOwned + 'static> Saved for T {}

/// A world of two entities, and its schema. It has one value of the type `it`, which the first entity owns if any does.
fn typed<T: Saved>(kind: SavedKind, value: T) -> (Schema, World) {
    let (schema, mut world) = (Schema::new(), World::new());
    let [first, second] = [(); 2].map(|()| world.spawn(()));
    let schema = match kind {
        Component => world.insert(first, (value,)).map(|_| schema.component::<T>("it")).unwrap(),
        Sparse => world.sparse_mut().insert(first, value).map(|_| schema.sparse::<T>("it")).unwrap(),
        Relation => world.relate(first, value, second).map(|_| schema.relation::<T>("it")).unwrap(),
        Resource => {
            world.insert_resource(value);
            schema.resource::<T>("it")
        }
        _ => {
            world.send(value);
            schema.event::<T>("it")
        }
    };
    world.tick();
    (schema, world)
}

fn typed_save<T: Saved>(kind: SavedKind, value: T) -> Vec<u8> {
    let (schema, world) = typed(kind, value);
    schema.save(&world).unwrap()
}

/// The two entities of such a world.
fn pair() -> [Entity; 2] {
    let mut world = World::new();
    [(); 2].map(|()| world.spawn(()))
}

/// The world that `typed` makes, from the bytes of a host.
fn hosted(it: &RunTimeType, bytes: &[u8]) -> World {
    let (mut world, value) = (World::new(), it.bytes(bytes).unwrap());
    let [first, second] = [(); 2].map(|()| world.spawn(()));
    match it.kind() {
        Component | Sparse => world.run_time().set(first, value),
        Relation => world.run_time().relate(first, value, second),
        Resource => world.run_time().set_resource(value),
        _ => world.run_time().send(value),
    }
    .unwrap();
    world.tick();
    world
}

/// The one value of such a world, in its layout. A merge may have exchanged the entities.
fn held(world: &World, it: &RunTimeType, size: usize) -> Vec<u8> {
    let (world, [first, second], mut bytes) = (RunTimeWorld::from(world), pair(), vec![0xcc; size]);
    let value = match it.kind() {
        Component | Sparse => world.get(first, it).unwrap().or(world.get(second, it).unwrap()),
        Relation => world.edge(first, it, second).unwrap().or(world.edge(second, it, first).unwrap()),
        Resource => world.resource(it).unwrap(),
        _ => world.events(it).unwrap().next(),
    };
    value.unwrap().copy_to(&mut bytes).unwrap();
    bytes
}

/// The delta that leads from a new world to this one.
fn delta_of(schema: &Schema, world: &mut World) -> Vec<u8> {
    let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    schema.capture(&World::new(), &mut base).unwrap();
    schema.delta_into(&mut base, world, &mut delta).unwrap();
    delta
}

#[derive(Clone, Serialize, Deserialize)]
struct Slot {
    count: u8,
    weight: f32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Unit {
    owner: Entity,
    alive: bool,
    hp: i16,
    slots: [Slot; 2],
    name: Vec<u8>,
}

/// The fields are saved in another order than they have in memory.
fn unit_layout() -> HostLayout {
    record(80, 16, &[("owner", 8, "entity"), ("alive", 0, "bool"), ("hp", 2, "i16")])
        .field("slots", 16, record(8, 4, &[("count", 0, "u8"), ("weight", 4, "f32")]).array(2))
        .field("spare", 32, HostLayout::padding(3))
        .field("name", 35, bare("u8").array(33))
}

fn unit(owner: Entity) -> Unit {
    let slots = [Slot { count: 3, weight: 0.5 }, Slot { count: 4, weight: -2.0 }];
    Unit { owner, alive: true, hp: -7, slots, name: (1..=33).collect() }
}

/// What `unit` gives, with `padding` in each byte that no field has.
fn unit_bytes(padding: u8, alive: u8, owner: u64) -> Vec<u8> {
    let mut bytes = vec![padding; 80];
    let mut put = |offset: usize, part: &[u8]| bytes[offset..][..part.len()].copy_from_slice(part);
    put(0, &[alive]);
    put(2, &(-7_i16).to_ne_bytes());
    put(8, &owner.to_ne_bytes());
    for (offset, count, weight) in [(16, 3, 0.5_f32), (24, 4, -2.0)] {
        put(offset, &[count]);
        put(offset + 4, &weight.to_ne_bytes());
    }
    put(35, &Vec::from_iter(1..=33));
    bytes
}

#[test]
fn a_bad_layout_is_refused_with_its_cause_and_the_schema_stays_usable() {
    let nested = |levels| (0..levels).fold(bare("u8"), |inner, _| inner.array(1));
    let two = |first, second| record(2, 1, &[(first, 0, "u8"), (second, 1, "u8")]);
    let mut schema = Schema::new();
    for (layout, words) in [
        (record(12, 4, &[("a", 0, "u32"), ("c", 8, "u32")]), "the 4 bytes at offset 4"),
        (record(8, 4, &[("b", 4, "u32")]), "the 4 bytes at offset 0"),
        (record(8, 4, &[("a", 0, "u32")]), "the 4 bytes at offset 4"),
        (record(1, 1, &[]), "at offset 0"),
        // These two are packed, so no alignment explains their gaps.
        (record(8, 1, &[("a", 0, "u8"), ("c", 4, "u32")]), "the 3 bytes at offset 1"),
        (record(8, 4, &[("a", 0, "u8"), ("c", 3, "u32"), ("d", 7, "u8")]), "the 2 bytes at offset 1"),
        (record(8, 4, &[("a", 0, "u32"), ("b", 3, "u32")]), "`a` and `b` overlap"),
        (record(4, 4, &[("a", 0, "u32"), ("b", 0, "f32")]), "`a` and `b` overlap"),
        (record(4, 4, &[("a", 0, "u32")]).field("pad", 2, HostLayout::padding(2)), "`a` and `pad` overlap"),
        (record(4, 4, &[("a", 0, "u64")]), "`a` ends beyond the struct's 4 bytes"),
        (record(4, 4, &[("a", usize::MAX, "u32")]), "`a` ends beyond"),
        (record(4, 0, &[("a", 0, "u32")]), "alignment of 0"),
        (record(6, 3, &[("a", 0, "u32")]), "alignment of 3"),
        (record(128, 128, &[("a", 0, "u32")]), "up to 64"),
        (record(6, 4, &[("a", 0, "u32")]), "divides its size of 6"),
        (record(8, 4, &[]).field("inner", 0, record(8, 4, &[("a", 0, "u32")])), "in `inner`, no field has"),
        (bare("u128"), "`u128` is not"),
        (bare("str"), "`str` is not"),
        (record(4, 4, &[("a", 0, "int")]), "in `a`, `int` is not"),
        (HostLayout::padding(4), "only be a field"),
        (HostLayout::padding(4).array(2), "only be a field"),
        (bare("u8").array(0), "an array has no bytes"),
        (bare("()").array(usize::MAX), "an array has no bytes"),
        (bare("u8").array((1 << 28) + 1), "268435456 bytes"),
        (bare("u64").array(usize::MAX), "268435456 bytes"),
        (nested(65), "64 levels"),
        (bare("u8").array(32).array(32).array(32).array(2), "65536 parts"),
        (two("a", "a"), "`a` is there twice"),
        (two("a", "b/a"), "`a` is there twice"),
        (two("a", ""), "expected a name"),
        (two("a", "b/"), "expected a name"),
        (two("a", "b\n"), "expected a name"),
        (two("a", " a "), "`a` is there twice"),
        (two("a", &"b".repeat(100_000)), "1024"),
    ] {
        let error = schema.define_with_layout(Component, "it", 1, &layout).expect_err(words);
        assert!(matches!(error, Error::InvalidShape { .. }) && error.to_string().len() < 400, "{error}");
        assert_says(error, &["`it`", words]);
    }
    assert_eq!(schema.types().count(), 0);
    schema.define_with_layout(Component, "it", 1, &nested(64)).unwrap();
    schema.validate().unwrap();
}

#[test]
fn a_gap_that_some_compiler_leaves_is_accepted() {
    for layout in [
        record(16, 8, &[("a", 0, "u8"), ("b", 8, "f64")]),
        record(12, 4, &[("a", 0, "u8"), ("b", 4, "f64")]),
        record(16, 16, &[("a", 0, "u8"), ("b", 4, "f64")]),
        record(10, 2, &[("a", 0, "u8"), ("b", 2, "f64")]),
        record(9, 1, &[("a", 0, "u8"), ("b", 1, "f64")]),
        record(64, 64, &[("b", 0, "f64"), ("a", 8, "u8")]),
    ] {
        laid_out(Component, &layout);
    }
}

#[test]
fn a_field_keeps_a_name_that_would_mean_something_in_a_shape() {
    for name in ["max hp", "a:u8,b", "{}<>()[]|", "back\\slash", "\"quoted\"", "größe", "^1", "0"] {
        let (schema, it) = laid_out(Component, &record(1, 1, &[(name, 0, "u8")]));
        let world = hosted(&it, &[5]);
        assert_eq!(json!(schema.get(&world, pair()[0], "it").unwrap()), json!({ name: 5 }));
        let save = schema.save(&world).unwrap();
        schema.load(&mut World::new(), &save).unwrap();
        assert_eq!(Format::Json.read(schema.clone(), Format::Json.write(&schema, &save).unwrap()), Ok(save));
    }
}

#[test]
fn a_name_takes_its_own_layout_again_and_no_other() {
    let layout = |a, b| record(2, 1, &[("a", a, "u8"), ("b", b, "u8")]);
    let (mut schema, it) = laid_out(Component, &layout(0, 1));
    let world = hosted(&it, &[1, 2]);
    let again = schema.define_with_layout(Component, "it", 1, &layout(0, 1)).unwrap();
    assert_eq!(held(&world, &again, 2), [1, 2]);
    assert_says(
        schema.define_with_layout(Component, "it", 1, &layout(1, 0)).unwrap_err(),
        &["`it`", "another layout of that size"],
    );
    assert_says(schema.define("it", 1, "{a:u8,b:u8}").unwrap_err(), &["`it`", "laid out in 2 bytes"]);

    // Another layout cannot read the world's memory, but it can read its saves.
    let (other, swapped) = laid_out(Component, &layout(1, 0));
    assert_says(other.save(&world).unwrap_err(), &["`it` is not in the schema"]);
    let mut loaded = World::new();
    other.load(&mut loaded, &schema.save(&world).unwrap()).unwrap();
    assert_eq!(held(&loaded, &swapped, 2), [2, 1]);
}

/// Holds a value in a layout against the same value of a Rust type, as each kind of type.
fn assert_alike<T: Saved>(value: T, layout: &HostLayout, bytes: &[u8]) {
    for kind in KINDS {
        let ((native, mut theirs), (schema, it)) = (typed(kind, value.clone()), laid_out(kind, layout));
        let (mut ours, save) = (hosted(&it, bytes), native.save(&theirs).unwrap());
        assert_eq!(schema.types().next().unwrap().shape, native.types().next().unwrap().shape);
        assert_eq!(schema.save(&ours).unwrap(), save, "{kind:?}");
        assert_eq!(schema.checksum(&ours).unwrap(), native.checksum(&theirs).unwrap(), "{kind:?}");
        assert_eq!(schema.digest(&mut ours).unwrap(), native.digest(&mut theirs).unwrap(), "{kind:?}");
        assert_eq!(Format::Json.write(&schema, &save), Format::Json.write(&native, &save), "{kind:?}");
        for format in FORMATS {
            let text = format.write(&schema, &save).unwrap();
            assert_eq!(format.read(schema.clone(), text), Ok(save.clone()), "{kind:?} {format:?}");
        }
        let delta = delta_of(&native, &mut theirs);
        assert_eq!(delta_of(&schema, &mut ours), delta, "{kind:?}");

        let [mut loaded, mut replica] = [World::new(), World::new()];
        schema.load(&mut loaded, &save).unwrap();
        schema.apply_delta(&mut replica, &delta).unwrap();
        for world in [loaded, replica] {
            assert_eq!(held(&world, &it, bytes.len()), bytes, "{kind:?}");
            assert!(schema.diff(&world, &ours).unwrap().is_empty());
            world.check_invariants().unwrap();
        }
    }
}

#[test]
fn each_kind_has_the_saves_digests_texts_and_deltas_of_its_rust_type() {
    let owner = pair()[1];
    assert_alike(unit(owner), &unit_layout(), &unit_bytes(0, 1, owner.to_bits()));
    assert_alike(unit(Entity::DANGLING), &unit_layout(), &unit_bytes(0, 1, 0));
    assert_alike(-2_i64, &bare("i64"), &(-2_i64).to_ne_bytes());
    assert_alike([7_u8], &bare("u8").array(1), &[7]);
    assert_alike([true; 32], &bare("bool").array(32), &[1; 32]);
    assert_alike(vec![true; 33], &bare("bool").array(33), &[1; 33]);
    assert_alike(vec![vec![9_u8; 40]; 50], &bare("u8").array(40).array(50), &[9; 2000]);
}

#[test]
fn a_type_with_no_fields_is_saved_as_its_rust_type() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Empty {}
    assert_alike((), &bare("()"), &[]);
    assert_alike(Empty {}, &record(0, 1, &[]), &[]);
    // An empty struct has one byte in C++.
    assert_alike(Empty {}, &record(1, 1, &[]).field("", 0, HostLayout::padding(1)), &[0]);
}

#[test]
fn access_by_name_gives_and_takes_what_it_does_for_the_rust_type() {
    let [first, second] = pair();
    for kind in [Component, Sparse, Resource] {
        let ((native, mut theirs), (schema, it)) = (typed(kind, unit(first)), laid_out(kind, &unit_layout()));
        let mut ours = hosted(&it, &unit_bytes(0xee, 2, first.to_bits()));
        for (schema, world) in [(&native, &mut theirs), (&schema, &mut ours)] {
            let got = if kind == Resource {
                schema.get_resource(world, "it")
            } else {
                schema.get(world, first, "it")
            };
            let got = got.unwrap().unwrap();
            assert_eq!(json!(got), json!(unit(first)));
            assert_eq!(json!(Unit::deserialize(&got.to_data().unwrap()).unwrap()), json!(unit(first)));
            let mut set = |value| match kind {
                Resource => schema.set_resource(world, "it", value),
                _ => schema.set(world, first, "it", value),
            };
            let mut bad = json!(unit(first));
            bad["slots"][1]["count"] = json!(256);
            assert_says(set(bad).unwrap_err(), &["at `slots[1].count`", "256"]);
            set(json!(unit(second))).unwrap();
        }
        assert_eq!(schema.save(&ours).unwrap(), native.save(&theirs).unwrap());
        assert_eq!(held(&ours, &it, 80), unit_bytes(0, 1, second.to_bits()));
    }
}

#[test]
fn padding_and_odd_bits_in_a_bool_or_an_entity_change_no_save_and_no_digest() {
    let no_handles = [0, 1, 1 << 32, u64::MAX].into_iter().filter(|&bits| Entity::from_bits(bits).is_none());
    let owners = Vec::from_iter(no_handles.chain([Entity::DANGLING.to_bits()]));
    assert!(owners.len() > 2);
    for kind in KINDS {
        let (native, mut theirs) = typed(kind, unit(Entity::DANGLING));
        let (schema, it) = laid_out(kind, &unit_layout());
        for (odd, &owner) in [0xff, 2, 0x80].into_iter().cycle().zip(&owners) {
            let mut ours = hosted(&it, &unit_bytes(odd, odd, owner));
            assert_eq!(schema.save(&ours).unwrap(), native.save(&theirs).unwrap(), "{kind:?}");
            assert_eq!(schema.digest(&mut ours).unwrap(), native.digest(&mut theirs).unwrap(), "{kind:?}");
            assert_eq!(delta_of(&schema, &mut ours), delta_of(&native, &mut theirs), "{kind:?}");
        }
    }
}

#[test]
fn to_write_only_such_bits_in_a_column_is_no_change_for_tracking_watchers_and_deltas() {
    for tracks_writes in [false, true] {
        let (schema, it) = laid_out(Component, &unit_layout());
        let [mut quiet, mut noisy] = [(); 2].map(|()| hosted(&it, &unit_bytes(0, 1, 0)));
        let (mut query, mut outcomes) = (RunTimeQuery::new(), Vec::new());
        query.add(&it, Term::Write).unwrap();
        for (world, bytes) in [(&mut quiet, unit_bytes(0, 1, 0)), (&mut noisy, unit_bytes(0xff, 9, 1))] {
            let (mut watcher, mut base, mut delta) =
                (RunTimeWatcher::new(&it).unwrap(), Checkpoint::new(), vec![]);
            if tracks_writes {
                world.track_writes();
            }
            world.run_time().track(&it).unwrap();
            world.tick();
            watcher.update(world, |_, _, _| {});
            schema.capture(world, &mut base).unwrap();
            let write = |_: &[Entity], columns: &mut [RunTimeColumn<'_>]| match columns {
                [RunTimeColumn::Write(column)] => column.copy_from_slice(&bytes),
                _ => unreachable!(),
            };
            world.run_time().for_each_chunk(&query, write).unwrap();
            world.tick();
            assert_eq!(world.run_time().changes(&it).unwrap().count(), 0);
            watcher.update(world, |_, old, new| panic!("{old:?} became {new:?}"));
            schema.delta_into(&mut base, world, &mut delta).unwrap();
            outcomes.push((delta, schema.digest(world).unwrap()));
        }
        assert_eq!(outcomes[0], outcomes[1]);
    }
}

type Route = Box<dyn Fn(&Schema, &mut World) -> Result<(), String>>;

/// Each way in which the value of a Rust type can come into a new world, as the type `it`.
fn routes<T: Saved>(kind: SavedKind, value: T) -> Vec<(&'static str, Route)> {
    fn route(run: impl Fn(&Schema, &mut World) -> Result<(), Error> + 'static) -> Route {
        Box::new(move |schema, world| run(schema, world).map_err(|error| error.to_string()))
    }
    let (native, mut theirs) = typed(kind, value.clone());
    let (save, delta) = (native.save(&theirs).unwrap(), delta_of(&native, &mut theirs));
    let text = Format::Json.write(&native, &save).unwrap();
    let from_text: Route = Box::new(move |schema, world| {
        schema.load(world, &Format::Json.read(schema.clone(), &text)?).map_err(|error| error.to_string())
    });
    let [loaded, merged, migrated] = [(); 3].map(|()| save.clone());
    let mut routes = vec![
        ("load", route(move |schema, world| schema.load(world, &loaded))),
        ("delta", route(move |schema, world| schema.apply_delta(world, &delta))),
        ("text", from_text),
        (
            "migration",
            route(move |schema, world| {
                schema.clone().version("it", 2).migration_by_name("it", 1).load(world, &migrated)
            }),
        ),
    ];
    if matches!(kind, Component | Sparse | Relation) {
        routes.push(("merge", route(move |schema, world| schema.merge(world, &merged).map(drop))));
    }
    if kind == Component {
        let scene = native.save_entities(&theirs, [pair()[0]]).unwrap();
        let spawn = move |schema: &Schema, world: &mut World| {
            world.spawn_prefab(&schema.prefab(&scene)?, ()).map(drop)
        };
        routes.push(("prefab", route(spawn)));
    }
    routes
}

/// Two rows of 33 numbers after a first number, so that a short list leaves a hole in the middle.
fn rows_layout() -> HostLayout {
    record(68, 1, &[("first", 0, "u8")]).field("rows", 1, bare("u8").array(33).array(2)).field(
        "last",
        67,
        bare("u8"),
    )
}

#[derive(Clone, Serialize, Deserialize)]
struct Rows {
    first: u8,
    rows: [Vec<u8>; 2],
    last: u8,
}

fn rows(lens: [usize; 2]) -> Rows {
    Rows { first: 1, rows: lens.map(|len| vec![7; len]), last: 2 }
}

#[test]
fn a_long_array_reads_a_shorter_list_by_every_route_but_a_delta_and_ends_in_zeros() {
    let expected = [&[1, 7, 7][..], &[0; 64], &[2]].concat();
    for kind in KINDS {
        let (schema, it) = laid_out(kind, &rows_layout());
        let digest = schema.digest(&mut hosted(&it, &expected)).unwrap();
        for (name, route) in routes(kind, rows([2, 0])) {
            let mut world = World::new();
            if name == "delta" {
                // The replica would have the zeros, and so another state than the sender has.
                assert_says(
                    route(&schema, &mut world).unwrap_err(),
                    &["does not read back as it was written"],
                );
                continue;
            }
            route(&schema, &mut world).unwrap_or_else(|error| panic!("{kind:?} {name}: {error}"));
            assert_eq!(held(&world, &it, 68), expected, "{kind:?} {name}");
            assert!(["merge", "prefab"].contains(&name) || schema.digest(&mut world).unwrap() == digest);
        }
        let value = it.read(json!(rows([2, 0]))).unwrap();
        assert_eq!(json!(value.as_ref().value()), json!(it.bytes(&expected).unwrap().value()));
    }
    let (schema, it) = laid_out(Component, &rows_layout());
    let mut world = hosted(&it, &[9; 68]);
    schema.set(&mut world, pair()[0], "it", json!(rows([2, 0]))).unwrap();
    assert_eq!(held(&world, &it, 68), expected);
}

#[test]
fn a_long_array_refuses_a_longer_list_by_every_route() {
    let (words, long) = (&["34 elements", "only 33"], || json!(rows([0, 34])));
    for kind in KINDS {
        let (schema, it) = laid_out(kind, &rows_layout());
        let (mut world, before) = (World::new(), schema.save(&World::new()).unwrap());
        for (name, route) in routes(kind, rows([0, 34])) {
            assert_says(route(&schema, &mut world).expect_err(name), words);
            assert_eq!(schema.save(&world).unwrap(), before, "{kind:?} {name}");
        }
        assert_says(it.read(long()).unwrap_err(), words);
        let unit = world.spawn(());
        match kind {
            Component | Sparse => assert_says(schema.set(&mut world, unit, "it", long()).unwrap_err(), words),
            Resource => assert_says(schema.set_resource(&mut world, "it", long()).unwrap_err(), words),
            _ => {}
        }
    }
    let (schema, _) = laid_out(Component, &rows_layout());
    assert_says(schema.add_to(&mut EntityBuilder::new(), "it", long()).unwrap_err(), words);
}

#[test]
fn the_memory_limit_counts_the_whole_array_of_an_empty_list() {
    let mut limits = Limits::default();
    limits.memory = 1 << 20;
    for kind in KINDS {
        let schema = laid_out(kind, &bare("u8").array(2 << 20)).0.limits(limits);
        for (name, route) in routes(kind, Vec::<u8>::new()) {
            let error = route(&schema, &mut World::new()).err();
            assert_says(error.unwrap_or_else(|| panic!("{kind:?} {name}")), &["memory"]);
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Terse {
    #[serde(default, skip_serializing_if = "is_zero")]
    a: u8,
    b: u8,
}

fn is_zero(number: &u8) -> bool {
    *number == 0
}

#[test]
fn a_tagged_value_is_refused_and_a_plain_one_of_the_same_type_is_read() {
    for kind in KINDS {
        let (schema, it) = laid_out(kind, &record(2, 1, &[("a", 0, "u8"), ("b", 1, "u8")]));
        for (name, route) in routes(kind, Terse { a: 0, b: 2 }) {
            let mut world = World::new();
            match (name, route(&schema, &mut world)) {
                ("migration", Ok(())) => assert_eq!(held(&world, &it, 2), [0, 2]),
                (_, outcome) => {
                    assert_says(outcome.expect_err(name), &["`it", "a host's layout cannot hold"])
                }
            }
        }
        let mut world = World::new();
        schema.load(&mut world, &typed_save(kind, Terse { a: 1, b: 2 })).unwrap();
        assert_eq!(held(&world, &it, 2), [1, 2]);
    }
}

#[test]
fn a_migration_by_name_moves_widens_renames_and_adds_fields_in_a_layout() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Old {
        might: u8,
        gone: f32,
        alive: bool,
    }
    let fields = [("by", 0, "entity"), ("alive", 8, "bool"), ("strength/might", 12, "u32")];
    let layout = record(56, 8, &fields).field("log", 16, bare("u8").array(40));
    let expected = [&[0; 8][..], &[1, 0, 0, 0], &200_u32.to_ne_bytes(), &[0; 40]].concat();
    for kind in KINDS {
        let (mut schema, mut world) = (Schema::new(), World::new());
        let it = schema.define_with_layout(kind, "it", 2, &layout).unwrap();
        let save = typed_save(kind, Old { might: 200, gone: 1.0, alive: true });
        assert!(schema.load(&mut world, &save).is_err());
        let schema = schema.migration_by_name("it", 1).dropped_field("it", "gone");
        schema.load(&mut world, &save).unwrap();
        assert_eq!(held(&world, &it, 56), expected, "{kind:?}");
        assert_eq!(schema.save(&world).unwrap(), schema.save(&hosted(&it, &expected)).unwrap(), "{kind:?}");
    }
}

#[test]
fn a_migration_by_name_lengthens_a_short_array_with_zeros_and_never_cuts_one() {
    for kind in KINDS {
        let (native, theirs) = typed(kind, [1_u8, 2, 3, 4]);
        let save = native.save(&theirs).unwrap();
        let text = Format::Json.write(&native, &save).unwrap();
        for (len, expected) in [(6, Some(vec![1, 2, 3, 4, 0, 0])), (3, None)] {
            let mut schema = Schema::new();
            let it = schema.define_with_layout(kind, "it", 2, &bare("u8").array(len)).unwrap();
            let schema = schema.migration_by_name("it", 1);
            for save in [Some(save.clone()), Format::Json.read(schema.clone(), &text).ok()] {
                let mut world = World::new();
                let loaded = save.and_then(|save| schema.load(&mut world, &save).ok());
                assert_eq!(loaded.map(|()| held(&world, &it, len)), expected, "{kind:?}");
            }
        }
    }
}

#[test]
fn what_an_old_save_lacks_comes_from_the_defaults() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Count {
        count: u8,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Old {
        hp: u8,
        pair: [u8; 1],
        slots: Vec<Count>,
    }
    let slot = record(2, 1, &[("count", 0, "u8"), ("is_open", 1, "bool")]).defaults(&[5, 0xff]);
    let inner = record(112, 8, &[("by", 0, "entity"), ("hp", 8, "u8"), ("speed", 9, "u8")])
        .field("pair", 10, bare("u8").defaults(&[6]).array(2))
        .field("slots", 12, slot.array(33))
        .field("log", 78, bare("u8").array(33));
    let whole = [&[0; 8][..], &[100, 3, 7, 8], &[9, 1].repeat(33), &[4; 33], &[0xcc]].concat();
    let cases = [
        (inner.clone(), [&[0; 8][..], &[1, 0, 2, 6, 3, 1], &[5, 1].repeat(32), &[0; 34]].concat()),
        (
            inner.defaults(&whole),
            [&[0; 8][..], &[1, 3, 2, 8, 3, 1], &[9, 1].repeat(32), &[4; 33], &[0]].concat(),
        ),
    ];
    for (kind, (layout, expected)) in
        KINDS.into_iter().flat_map(|kind| cases.clone().map(|case| (kind, case)))
    {
        let (native, theirs) = typed(kind, Old { hp: 1, pair: [2], slots: vec![Count { count: 3 }] });
        let (save, mut schema) = (native.save(&theirs).unwrap(), Schema::new());
        let it = schema.define_with_layout(kind, "it", 2, &layout).unwrap();
        let schema = schema.migration_by_name("it", 1);
        let text = Format::Json.write(&native, &save).unwrap();
        for save in [save, Format::Json.read(schema.clone(), &text).unwrap()] {
            let mut world = World::new();
            schema.load(&mut world, &save).unwrap();
            assert_eq!(held(&world, &it, 112), expected, "{kind:?}");
            assert_eq!(
                schema.save(&world).unwrap(),
                schema.save(&hosted(&it, &expected)).unwrap(),
                "{kind:?}"
            );
        }
    }
    let short = Schema::new().define_with_layout(Component, "it", 1, &bare("u32").defaults(&[1]));
    assert_says(short.unwrap_err(), &["has 4 bytes, but its defaults have 1"]);
}

#[test]
fn each_element_of_a_long_array_gains_a_field_from_its_own_default() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Tile {
        wear: u8,
    }
    let layout = record(2, 1, &[("wear", 0, "u8"), ("number", 1, "u8")]).array(33).array(34);
    let tiles =
        |wear: &dyn Fn(usize) -> u8| Vec::from_iter((0..33 * 34).flat_map(|at| [wear(at), (at % 251) as u8]));
    let old = vec![vec![Tile { wear: 7 }; 2], vec![Tile { wear: 7 }; 3]];
    let expected = tiles(&|at| if [0, 1, 33, 34, 35].contains(&at) { 7 } else { 0 });
    for kind in KINDS {
        let ((native, theirs), mut schema) = (typed(kind, old.clone()), Schema::new());
        let it = schema.define_with_layout(kind, "it", 2, &layout.clone().defaults(&tiles(&|_| 0))).unwrap();
        let (schema, mut world) = (schema.migration_by_name("it", 1), World::new());
        schema.load(&mut world, &native.save(&theirs).unwrap()).unwrap();
        assert_eq!(held(&world, &it, expected.len()), expected, "{kind:?}");
    }
}

#[test]
fn a_migration_in_rust_fills_a_long_array_and_cannot_overfill_it() {
    for kind in KINDS {
        let (mut schema, mut world) = (Schema::new(), World::new());
        let it = schema.define_with_layout(kind, "it", 2, &bare("u8").array(33)).unwrap();
        let schema = schema.migration_via("it", 1, |len: u8| vec![7_u8; len.into()]);
        schema.load(&mut world, &typed_save(kind, 1_u8)).unwrap();
        assert_eq!(held(&world, &it, 33), [&[7][..], &[0; 32]].concat());
        assert_says(schema.load(&mut world, &typed_save(kind, 34_u8)).unwrap_err(), &["34 elements"]);
    }
}

#[test]
fn a_merge_gives_an_entity_in_a_layout_its_new_handle() {
    let [first, second] = pair();
    let (schema, it) = laid_out(Component, &unit_layout());
    let mut world = hosted(&it, &unit_bytes(0, 1, second.to_bits()));
    let scene = schema.save_entities(&world, [first, second]).unwrap();
    let map = schema.merge(&mut world, &scene).unwrap();
    let [first, second] = [first, second].map(|old| map.get(old).unwrap());
    let expected = unit_bytes(0, 1, second.to_bits());
    assert_eq!(world.run_time().get(first, &it).unwrap().unwrap().as_bytes(), Some(&expected[..]));
}

#[test]
fn bytes_of_another_size_are_refused() {
    let ((mut schema, it), mut world) = (laid_out(Component, &bare("u16")), World::new());
    assert_says(it.bytes(&[0; 3]).unwrap_err(), &["`it` has 2 bytes, but was given 3"]);
    assert_says(it.bytes(&[0; 2]).unwrap().copy_to(&mut [0]).unwrap_err(), &["was given 1"]);
    assert_says(world.run_time().spawn_columns(2, &[(&it, &[0; 2])]).unwrap_err(), &["given 2 for 2 values"]);
    let too_many = world.run_time().spawn_columns(usize::MAX, &[]).map(drop);
    assert!(matches!(too_many, Err(Error::TooLarge { .. })));
    let shaped = schema.define_as(Component, "shaped", 1, "u16").unwrap();
    assert_says(shaped.bytes(&[0; 2]).unwrap_err(), &["`shaped` has no layout"]);
    assert_says(RunTimeQuery::new().add(&shaped, Term::Read).unwrap_err(), &["`shaped` has no layout"]);
    assert_eq!(world.len(), 0);
}

/// Each value of `it` is the low three bytes of its entity's handle.
fn stamp(entity: Entity) -> [u8; 3] {
    *entity.to_bits().to_le_bytes().first_chunk().unwrap()
}

#[track_caller]
fn assert_aligned_and_intact(world: &World, it: &RunTimeType) {
    let (mut query, mut rows) = (RunTimeQuery::new(), 0);
    query.add(it, Term::Read).unwrap().include_disabled();
    let (mut are_aligned, mut are_intact) = (true, true);
    let check = |entities: &[Entity], columns: &mut [RunTimeColumn<'_>]| {
        let [RunTimeColumn::Read(column)] = columns else { unreachable!() };
        are_aligned &= column.as_ptr().addr().is_multiple_of(64);
        are_intact &= column.iter().copied().eq(entities.iter().flat_map(|&entity| stamp(entity)));
        rows += entities.len();
    };
    RunTimeWorld::from(world).for_each_chunk(&query, check).unwrap();
    assert_eq!((are_aligned, are_intact, rows), (true, true, world.len()));
}

#[test]
fn columns_stay_aligned_to_64_bytes_through_all_that_moves_them() {
    for tracks_writes in [false, true] {
        let (mut schema, it) = laid_out(Component, &bare("u8").array(3));
        let marks =
            ["a", "b", "c"].map(|name| schema.define_with_layout(Component, name, 1, &bare("()")).unwrap());
        let new_world = || {
            let mut world = World::new();
            if tracks_writes {
                world.track_writes();
            }
            world
        };
        let (mut world, mut replica, mut ring) = (new_world(), new_world(), CheckpointRing::new(3));
        let (mut base, mut delta, mut live) = (Checkpoint::new(), Vec::new(), Vec::new());
        schema.capture(&world, &mut base).unwrap();
        for (frame, count) in (0..).zip([1, 5, 30, 2, 700, 9_000, 3]) {
            let mut script = world.run_time();
            let spawned = script.spawn_columns(count, &[(&it, &vec![0; 3 * count])]).unwrap().to_vec();
            for (at, &entity) in spawned.iter().enumerate() {
                script.set(entity, it.bytes(&stamp(entity)).unwrap()).unwrap();
                marks
                    .get(at % 4)
                    .into_iter()
                    .for_each(|mark| script.set(entity, mark.bytes(&[]).unwrap()).unwrap());
            }
            live.extend(spawned);
            assert_aligned_and_intact(&world, &it);
            world.disable(live[0]).unwrap();
            ring.capture(&schema, &world, 2 * frame).unwrap();
            let save = schema.save(&world).unwrap();

            schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
            schema.apply_delta(&mut replica, &delta).unwrap();
            assert_aligned_and_intact(&replica, &it);
            schema.capture(&world, &mut base).unwrap();

            let shrink = |world: &mut World| {
                world.despawn_batch(live[1..].iter().copied().filter(|it| it.to_bits() % 7 > 0));
                world.shrink_to_fit();
                assert_aligned_and_intact(world, &it);
            };
            shrink(&mut world);
            ring.capture(&schema, &world, 2 * frame + 1).unwrap();
            let mut copy = Checkpoint::new();
            ring.copy_frame(&schema, &mut copy, 2 * frame).unwrap();
            let sources: [&mut dyn FnMut(&mut World) -> Result<(), Error>; 4] = [
                &mut |world| ring.restore(&schema, world, 2 * frame),
                &mut |world| schema.restore(world, &base),
                &mut |world| schema.restore(world, &copy),
                &mut |world| schema.load(world, &save),
            ];
            for fill in sources {
                shrink(&mut world);
                for world in [&mut world, &mut new_world()] {
                    fill(world).unwrap();
                    assert_aligned_and_intact(world, &it);
                    assert_eq!(world.len(), live.len());
                }
            }
            assert_aligned_and_intact(base.world().unwrap(), &it);
            world.run_time().reserve(&[&it], 3 * count).unwrap();
            assert_aligned_and_intact(&world, &it);
        }
    }
}
