//! A text that has one key twice.

use crate::game::*;
use crate::text_formats::{Cell, FORMATS, Format::*, Saved, Side};
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use std::collections::{BTreeMap, HashMap};

/// A schema with the Rust type, and one with a run-time type of its shape.
fn schemas<T: Saved>() -> [Schema; 2] {
    let (typed, mut defined) = (Schema::new().component::<T>("it"), Schema::new());
    defined.define("it", 1, typed.types().next().unwrap().shape).unwrap();
    [typed, defined]
}

fn json_with(components: &str) -> String {
    format!(r#"{{"entities": [{{"id": "1v1", "components": {{{components}}}}}]}}"#)
}

/// Neither a text nor `set` takes the value.
#[track_caller]
fn assert_refused<T: Saved>(value: &str, key: &str) {
    for schema in schemas::<T>() {
        let mut world = World::new();
        let unit = world.spawn(());
        let set = schema.set(&mut world, unit, "it", &mut serde_json::Deserializer::from_str(value));
        assert_says(set.unwrap_err(), &["`it`", "twice", key]);
        assert!(schema.get(&world, unit, "it").unwrap().is_none());
        let read = Json.read(schema, json_with(&format!(r#""it": {value}"#)));
        assert_says(read.unwrap_err(), &["1v1", "`it`", "twice", key]);
    }
}

#[test]
fn a_key_of_any_type_is_refused_the_second_time() {
    assert_refused::<BTreeMap<String, u8>>(r#"{"fog": 1, "ice": 2, "f\u006fg": 3}"#, "`fog`");
    assert_refused::<HashMap<i32, u8>>(r#"{"-7": 1, "-7": 1}"#, "`-7`");
    assert_refused::<BTreeMap<bool, u8>>(r#"{"true": 1, "false": 2, "true": 3}"#, "`true`");
    assert_refused::<BTreeMap<char, u8>>(r#"{"a": 1, "a": 2}"#, "`a`");
    assert_refused::<BTreeMap<Side, u8>>(r#"{"Top": 1, "Top": 3}"#, "`Top`");
    assert_refused::<BTreeMap<Entity, u8>>(r#"{"7v1": 1, "07v1": 2}"#, "`7v1`");
    let many: String = (0..100).map(|n| format!(r#""{n}": 0, "#)).collect();
    assert_refused::<BTreeMap<u8, u8>>(&format!(r#"{{{many} "3": 1}}"#), "`3`");
    assert_refused::<BTreeMap<u8, u8>>(&format!(r#"{{{many} "93": 1}}"#), "`93`");
}

#[test]
fn it_is_refused_at_any_depth_and_beside_a_default() {
    fn starter() -> BTreeMap<String, u8> {
        BTreeMap::from([("bread".into(), 1)])
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Bag {
        worn: BTreeMap<String, u8>,
        #[serde(default = "starter")]
        carried: BTreeMap<String, u8>,
    }
    assert_refused::<Bag>(r#"{"worn": {"hat": 1, "hat": 2}}"#, "`hat`");
    assert_refused::<Vec<Option<BTreeMap<u8, BTreeMap<u8, u8>>>>>(
        r#"[null, {"1": {"1": 0, "2": 0}, "2": {"5": 0, "5": 1}}]"#,
        "`5`",
    );
}

#[test]
fn keys_with_parts_are_equal_only_if_all_their_parts_are() {
    fn read<K: Saved + Ord>(keys: &[&str]) -> [Result<Vec<u8>, String>; 2] {
        let text = json_with(&format!(r#""it@pairs": [{}, 0]"#, keys.join(", 0, ")));
        schemas::<BTreeMap<K, u8>>().map(|schema| Json.read(schema, &text))
    }
    #[track_caller]
    fn check<K: Saved + Ord>(distinct: &[&str], again: &str) {
        read::<K>(distinct).into_iter().for_each(|read| _ = read.unwrap());
        let repeated = read::<K>(&[distinct, &[again]].concat());
        repeated.into_iter().for_each(|read| assert_says(read.unwrap_err(), &["twice"]));
    }
    check::<(u8, u8)>(&["[1, 2]", "[2, 1]", "[1, 12]", "[11, 2]"], "[2, 1]");
    check::<Cell>(&[r#"{"x": 1, "y": 2}"#, r#"{"x": 2, "y": 1}"#], r#"{"y": 2, "x": 1}"#);
    check::<Side>(&[r#""Top""#, r#"{"Door": 1}"#, r#"{"Door": 2}"#], r#"{"Door": 1}"#);
    check::<Vec<Vec<u8>>>(&["[[1], []]", "[[], [1]]", "[]", "[[]]"], "[]");
    check::<Option<u8>>(&["null", "0"], "null");
}

#[test]
fn it_is_refused_in_every_format() {
    type Stock = BTreeMap<String, u8>;
    let mut world = World::new();
    world.spawn((Stock::from([("key_a".into(), 1), ("key_b".into(), 2)]),));
    for schema in schemas::<Stock>() {
        let save = schemas::<Stock>()[0].save(&world).unwrap();
        for format in FORMATS {
            let mut text = format.write(&schema, &save).unwrap();
            assert_eq!(format.read(schema.clone(), &text).unwrap(), save);
            let at = text.windows(5).position(|it| it == b"key_b").unwrap();
            text[at + 4] = b'a';
            let error = format.read(schema.clone(), text).unwrap_err();
            assert_says(error, &["key_a", if format == Toml { "duplicate" } else { "twice" }]);
        }
    }
}

#[test]
fn strings_that_only_look_like_one_handle_are_two_keys() {
    for schema in schemas::<BTreeMap<String, u8>>() {
        assert!(Json.read(schema, json_with(r#""it": {"07v1": 1, "7v1": 2}"#)).is_ok());
    }
}

#[test]
fn it_is_refused_in_a_value_that_is_migrated_and_in_what_is_dropped() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Unit {
        bag: BTreeMap<u8, u8>,
    }
    let schema = Schema::new().component::<Unit>("it").version("it", 2).migration_by_name("it", 1);
    for (components, key) in [
        (r#""it": {"bag": {"4": 1, "4": 2}}"#, "`4`"),
        (r#""it": {"bag": {}, "old": 1, "old": 2}"#, "`old`"),
        (r#""gone": 1, "gone": 2"#, "`gone`"),
    ] {
        let read = Json.read(schema.clone().dropped("gone"), json_with(components));
        assert_says(read.unwrap_err(), &[key, "twice"]);
    }
}

#[test]
fn a_sparse_value_an_edge_and_a_change_record_cannot_be_listed_twice() {
    let schema = schema().sparse::<u8>("heat").relation::<u16>("likes");
    for (list, entry) in [
        ("sparse", r#"{"id": "1v1", "components": {"heat": 1}}"#),
        ("relations", r#"{"source": "1v1", "target": "1v1", "relation": {"likes": 1}}"#),
        ("changes", r#"{"component": "health"}"#),
    ] {
        let read = |entries: &str| {
            let text = format!(r#"{{"slots": {{}}, "entities": [{{"id": "1v1"}}], "{list}": [{entries}]}}"#);
            Json.read(schema.clone(), text)
        };
        read(entry).unwrap();
        assert!(read(&format!("{entry}, {entry}")).is_err(), "{list}");
    }
}
