//! Sparse components, relations and kept events in saves, scenes and texts. Golden files are never regenerated.

use crate::game::{assert_says, entity};
use crate::raw::{Raw, handle, sealed, upgraded, without_set_up};
use crate::text_formats::{FORMATS, Format};
use serde::{Deserialize, Serialize};
use slotworld::{Difference, Error, SavedKind, inspect, prelude::*};

const WORLD: &[u8] = include_bytes!("../golden/v2-sets.sav");
const SCENE: &[u8] = include_bytes!("../golden/v2-sets-scene.sav");
const JSON: &str = include_str!("../golden/v2-sets.json");

/// A sparse component that holds the entity which caused it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Cursed(Entity);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Aims;

pub fn schema() -> Schema {
    Schema::new()
        .sparse::<Cursed>("cursed")
        .relation::<u8>("likes")
        .relation::<Aims>("aims")
        .event::<u16>("noise")
        .resource::<EventCursor>("ear")
}

fn set_up() -> World {
    let mut world = World::new();
    world.add_relation(Relation::<Aims>::new().exclusive()).unwrap();
    world.keep_events::<u16>(4);
    world
}

pub fn played() -> (World, [Entity; 3]) {
    let (mut world, mut ear) = (set_up(), EventCursor::default());
    let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    [(c, a), (a, b)].into_iter().for_each(|(it, by)| world.sparse_mut().insert(it, Cursed(by)).unwrap());
    for (source, value, target) in [(c, 1_u8, a), (a, 2, c), (b, 3, a), (a, 4, a)] {
        world.relate(source, value, target).unwrap();
    }
    world.relate(b, Aims, c).unwrap();
    for noises in [&[1_u16][..], &[2, 3], &[], &[4], &[5]] {
        assert!(world.ticks() > 2 || world.events::<u16>().since(&mut ear).take(1).count() < 2);
        noises.iter().for_each(|&noise| world.send(noise));
        world.tick();
    }
    world.send(6_u16);
    world.insert_resource(ear);
    (world, [a, b, c])
}

fn format_2(features: &[&str], rest: Raw) -> Vec<u8> {
    rest.ending(&[], &[]).needing(2, features)
}

const A: u64 = 1 << 32 | 1;
const B: u64 = A + 1;
const C: u64 = A + 2;

fn by_hand() -> Raw {
    let types = [
        ("aims", 6, 1, "()"),
        ("cursed", 5, 1, "entity"),
        ("ear", 1, 1, "{next:u64,tick:u64}"),
        ("likes", 6, 1, "u8"),
        ("noise", 2, 1, "u16"),
    ];
    Raw::new(&types)
        .section("WRLD", (5_u64, 0_u64, 0_u64))
        .table(&[A, B, C])
        .section("RELN", ("aims", vec![(B, C)], vec![B]))
        .section("SPRS", ("cursed", vec![C, A], [A, B]))
        .section("RSRC", ("ear", 2_u64, 2_u64))
        .section("RELN", ("likes", vec![(A, C), (A, A), (B, A), (C, A)], vec![C, B, A, A], [2_u8, 4, 3, 1]))
        .section("KEPT", ("noise", 1_u64, vec![(4_u32, 2_u64), (2, 1)], 1_u64, 1_u64, [2_u16, 3, 4, 5, 6]))
}

#[test]
fn a_save_has_the_bytes_that_the_specification_gives() {
    let (world, _) = played();
    let by_hand = format_2(&["kept-events", "relations", "sparse"], by_hand());
    assert_eq!(by_hand, WORLD);
    assert_eq!(without_set_up(&schema().save(&world).unwrap()), upgraded(&by_hand));
}

#[test]
fn the_golden_files_open_whole() {
    let (expected, [a, b, c]) = played();
    for save in [WORLD, &Format::Json.read(schema(), JSON).unwrap()] {
        let mut world = set_up();
        schema().load(&mut world, save).unwrap();
        world.check_invariants().unwrap();
        assert_eq!(schema().diff(&world, &expected).unwrap(), []);
        assert!(world.relations::<u8>().incoming(a).eq([(c, &1), (b, &3), (a, &4)]));
        let mut ear = world.remove_resource().unwrap();
        assert!(world.events::<u16>().since(&mut ear).eq(&[3, 4, 5]));
    }
    assert_eq!(schema().save_entities(&expected, [a, c]).unwrap(), upgraded(SCENE));
    let listed = inspect(WORLD).unwrap().types.into_iter().map(|it| (it.kind, it.count));
    use SavedKind::*;
    assert!(listed.eq([(Relation, 1), (Sparse, 2), (Resource, 1), (Relation, 4), (Event, 5)]));
}

#[test]
fn a_scene_keeps_the_edges_among_its_entities_and_remaps_the_values() {
    let (mut world, [a, _, c]) = played();
    let map = schema().merge(&mut world, SCENE).unwrap();
    let [new_a, new_c] = [a, c].map(|old| map.get(old).unwrap());
    assert!(world.relations::<u8>().incoming(new_a).eq([(new_c, &1), (new_a, &4)]));
    assert_eq!((world.relations::<u8>().len(), world.relations::<Aims>().len()), (7, 1));
    assert_eq!(world.sparse().get(new_c), Some(&Cursed(new_a)));
    assert!(!world.contains(world.sparse::<Cursed>().get(new_a).unwrap().0));
    world.despawn(new_a);
    world.check_invariants().unwrap();
}

#[test]
fn each_text_format_gives_the_same_bytes_back() {
    for (format, save) in FORMATS.into_iter().flat_map(|format| [(format, WORLD), (format, SCENE)]) {
        assert_eq!(
            format.read(schema(), format.write(&schema(), save).unwrap()).unwrap(),
            upgraded(save),
            "{format:?}"
        );
    }
}

#[test]
fn a_world_whose_sets_are_empty_is_saved_as_if_it_had_none() {
    let (mut world, mut plain) = (set_up(), World::new());
    let (a, _) = (world.spawn(()), plain.spawn(()));
    world.sparse_mut().insert(a, 1_i8).unwrap();
    world.relate(a, Aims, a).unwrap();
    assert_says(schema().save(&world).unwrap_err(), &["i8", "`sparse`"]);
    assert_says(schema().save_entities(&world, [a]).unwrap_err(), &["i8", "`sparse`"]);
    world.sparse_mut::<i8>().remove(a);
    assert_says(Schema::new().capture(&world, &mut Checkpoint::new()).unwrap_err(), &["Aims", "`relation`"]);
    world.unrelate::<Aims>(a, a);
    assert_eq!(
        without_set_up(&schema().save(&world).unwrap()),
        without_set_up(&Schema::new().save(&plain).unwrap())
    );
}

/// Both a load and a merge refuse the file with these words, in format 3 too, and change nothing.
#[track_caller]
fn assert_refused(file: &[u8], words: &[&str]) {
    let (mut world, _) = played();
    for file in [file, &upgraded(file)] {
        assert_says(schema().load(&mut world, file).unwrap_err(), words);
        assert_says(schema().merge(&mut world, file).unwrap_err(), words);
    }
    assert_eq!(without_set_up(&schema().save(&world).unwrap()), upgraded(WORLD));
}

fn with_edges(edges: &[(u64, u64)], sources: &[u64]) -> Vec<u8> {
    let start = Raw::new(&[("aims", 6, 1, "()")]).world(&[], &[]).table(&[A, B, C]);
    format_2(&["relations"], start.section("RELN", ("aims", edges, sources)))
}

#[test]
fn impossible_edges_are_refused() {
    schema().load(&mut set_up(), &with_edges(&[(A, C), (B, C)], &[B, A])).unwrap();
    assert_refused(&with_edges(&[(A, handle(2, 2))], &[A]), &["2v2", "`aims` edge", "not alive"]);
    assert_refused(&with_edges(&[(handle(9, 1), A)], &[handle(9, 1)]), &["9v1", "not alive"]);
    assert_refused(&with_edges(&[(A, B), (A, B)], &[A, A]), &["`aims`", "1v1 to 2v1", "twice"]);
    assert_refused(&with_edges(&[(A, B), (A, C)], &[A, A]), &["Aims", "exclusive", "1v1"]);
    for sources in [&[A][..], &[A, A], &[A, C], &[A, B, B]] {
        assert_refused(&with_edges(&[(A, C), (B, C)], sources), &["two lists", "`aims`"]);
    }
    assert_refused(&with_edges(&[(A, B), (A, C), (B, C), (B, B)], &[B, A, A, B]), &["ages", "`aims`"]);
}

#[test]
fn impossible_sparse_sets_kept_events_and_features_are_refused() {
    let start = |name, kind, shape| Raw::new(&[(name, kind, 1, shape)]).world(&[], &[]).table(&[A]);
    let cursed = |entities: [u64; 2]| {
        start("cursed", 5, "entity").section("SPRS", ("cursed", &entities[..], entities))
    };
    assert_refused(&format_2(&["sparse"], cursed([A, A])), &["1v1", "twice", "`cursed`"]);
    assert_refused(&format_2(&["sparse"], cursed([A, B])), &["2v1", "not alive", "`cursed`"]);
    assert_refused(&format_2(&["relations"], by_hand()), &["features"]);
    assert_refused(&by_hand().end(), &["features"]);
    for ticks in [&[(1_u32, 1_u64)][..], &[(2, 0)], &[(2, 1), (3, 1)], &[(3, 1), (3, 1)]] {
        let kept = start("noise", 2, "u16").section("KEPT", ("noise", 0_u64, ticks, 0_u64, 0_u64));
        assert_refused(&format_2(&["kept-events"], kept), &["`noise`", "oldest first"]);
    }
    let endless =
        start("nothing", 2, "()").section("KEPT", ("nothing", 0_u64, vec![(2_u32, u64::MAX)], 1_u64, 1_u64));
    let refused =
        Schema::new().event::<()>("nothing").load(&mut World::new(), &format_2(&["kept-events"], endless));
    assert!(matches!(refused, Err(Error::LimitExceeded { .. })), "{refused:?}");
}

#[test]
fn a_changed_byte_is_an_error_or_a_sound_world() {
    let schema = schema();
    let today = upgraded(WORLD);
    let places = [WORLD, &today].into_iter().flat_map(|file| (8..file.len() - 8).map(move |at| (file, at)));
    for ((file, at), mask) in places.flat_map(|place| [1, 2, 3, 0x80].map(|mask| (place, mask))) {
        let (mut body, mut world) = (file[..file.len() - 8].to_vec(), set_up());
        body[at] ^= mask;
        if schema.load(&mut world, &sealed(body)).is_ok() {
            world.check_invariants().unwrap();
            world.tick();
            schema.save(&world).unwrap();
        }
    }
}

#[test]
fn mistakes_in_a_typed_text_are_named() {
    let read =
        |keys: &str| Format::Json.read(schema(), format!(r#"{{"entities": [{{"id": "1v1"}}], {keys}}}"#));
    let edge = r#"{"source": "1v1", "target": "1v1", "relation": {"likes": 3}}"#;
    read(&format!(r#""relations": [{edge}]"#)).unwrap();
    for (keys, words) in [
        (format!(r#""relations": [{edge}, {edge}]"#), &["`likes`", "twice"][..]),
        (format!(r#""relations": [{}]"#, edge.replacen("1v1", "2v1", 1)), &["2v1", "not alive"]),
        (format!(r#""relations": [{}]"#, edge.replace("likes", "cursed")), &["relations[0]", "aims, likes"]),
        (r#""relations": [{"source": "1v1", "relation": {}}]"#.into(), &["relations[0]", "`target`"]),
        (r#""sparse": [{"components": {"cursed": "1v1"}}]"#.into(), &["`sparse`", "no `id`"]),
        (r#""sparse": [{"id": "1v1", "lifetime": 3}]"#.into(), &["sparse[0]", "lifetime"]),
        (r#""kept_events": [{"age": 2, "event": {"noise": 1}}]"#.into(), &["scene", "`kept_events`"]),
        (r#""slots": {}, "kept_events": [{"age": 0, "event": {"noise": 1}}]"#.into(), &["`noise`", "age"]),
    ] {
        assert_says(read(&keys).unwrap_err(), words);
    }
}

#[test]
fn a_diff_names_the_entity_or_the_order() {
    let ((world, [a, b, c]), (mut other, _)) = (played(), played());
    let cursed = other.sparse_mut::<Cursed>().remove(c).unwrap();
    assert_eq!(schema().diff(&world, &other).unwrap(), [Difference::Sparse(c, "cursed".into())]);
    other.sparse_mut().insert(c, cursed).unwrap();
    other.unrelate::<u8>(b, a);
    other.relate(b, 3_u8, a).unwrap();
    let found = schema().diff(&world, &other).unwrap();
    assert_eq!(found, [Difference::SparseOrder("cursed".into()), Difference::Edges(a, "likes".into())]);
    assert_eq!(found[1].to_string(), "entity 1v1 differs in its `likes` edges");
}

#[test]
fn sets_are_renamed_migrated_and_dropped_like_components() {
    let later = Schema::new()
        .relation::<u32>("loves")
        .version("loves", 2)
        .migration("loves", 1, |old: u8| u32::from(old) * 100)
        .renamed("likes", "loves")
        .sparse::<(Entity, bool)>("cursed")
        .version("cursed", 2)
        .migration("cursed", 1, |old: Cursed| (old.0, true))
        .dropped("aims")
        .dropped("noise")
        .dropped("ear");
    for save in
        [WORLD, &serde_json::from_str(JSON).and_then(|it: serde_json::Value| later.from_text(it)).unwrap()]
    {
        let mut world = World::new();
        later.load(&mut world, save).unwrap();
        assert!(world.relations::<u32>().incoming(entity(1, 1)).map(|it| *it.1).eq([100, 300, 400]));
        assert_eq!(world.sparse().get(entity(3, 1)), Some(&(entity(1, 1), true)));
    }
}
