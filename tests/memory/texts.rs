//! The memory that reading a text takes.

use crate::heap::peak;
use serde::{Deserialize, Serialize};
use slotworld::{Limits, Schema};

#[derive(Clone, Serialize, Deserialize)]
struct Marker<const N: u8>;

/// Besides a few ordinary types, it has the markers `A` to `N`.
fn schema(set: impl FnOnce(&mut Limits)) -> Schema {
    let mut limits = Limits::default();
    set(&mut limits);
    let mut schema = Schema::new().component::<u8>("a").component::<Vec<u64>>("v").component::<String>("s");
    macro_rules! markers {
        ($($n:literal)*) => {$(schema = schema.component::<Marker<$n>>(&char::from(b'A' + $n).to_string());)*};
    }
    markers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13);
    schema.event::<u8>("e").dropped("gone").limits(limits)
}

/// Reads JSON, and gives the outcome and the most bytes that were held meanwhile.
fn read(schema: &Schema, json: &str) -> (Result<(), String>, usize) {
    let (save, most) = peak(|| schema.from_text(&mut serde_json::Deserializer::from_str(json)));
    (save.map(drop).map_err(|error| error.to_string()), most)
}

/// A text in which the `*` of `frame` is `count` items. A `#` in an item is its number, from 1.
fn repeated(frame: &str, item: &str, count: usize) -> String {
    let items: Vec<_> = (1..=count).map(|n| item.replace('#', &n.to_string())).collect();
    format!("{{{}}}", frame.replace('*', &items.join(",")))
}

fn in_world(frame: &str) -> String {
    format!(r#""entities":[],"slots":{{}},{frame}"#)
}

/// A text with every mix of the markers in `tables`.
fn all_mixes() -> String {
    let names = |mix: u32| (0..14).filter(move |n| mix >> n & 1 == 1).map(|n| char::from(b'A' + n));
    let tables: Vec<Vec<char>> = (0..1 << 14).map(|mix| names(mix).collect()).collect();
    serde_json::json!({"entities": [], "tables": tables}).to_string()
}

#[test]
fn every_list_is_refused_as_it_passes_the_limit_on_bytes() {
    let schema = schema(|limits| limits.bytes = 1 << 14);
    let lists = [
        (r#""entities":[*]"#.into(), "{}"),
        (r#""entities":[*]"#.into(), r##"{"id":"#v1","disabled":true}"##),
        (r#""entities":[{"children":[*]}]"#.into(), r#""1v1""#),
        (r#""entities":[{"components":{"v":[*]}}]"#.into(), "0"),
        (r#""entities":[{"components":{"s":"*"}}]"#.into(), "word"),
        (r#""entities":[{"components":{"s@hex":"*"}}]"#.into(), "000"),
        (r#""entities":[],"slots":{"free":[*]}"#.into(), r#""1v1""#),
        (in_world(r#""events":[*]"#), r#"{"e":1}"#),
        (in_world(r#""pending_events":[*]"#), r#"{"e":1}"#),
        (in_world(r#""pools":[*]"#), r#"["",0]"#),
        (in_world(r#""pools":[{"members":[*]}]"#), r#""1v1""#),
        (in_world(r#""changes":[{"added":[*]}]"#), r#""1v1""#),
        (in_world(r#""changes":[{"changed":[*]}]"#), r#""1v1""#),
        (in_world(r#""changes":[{"removed":[*]}]"#), r#""1v1""#),
        (in_world(r#""last_tick":[*]"#), r#"{"id":"1v1","components":{"A":null}}"#),
    ];
    let texts = lists.iter().map(|(frame, item): &(String, _)| repeated(frame, item, 200_000));
    for text in texts.chain([all_mixes()]) {
        let (outcome, peak) = read(&schema, &text);
        assert!(
            outcome.is_err_and(|error| error.contains("Limits::bytes")) && peak < 300_000,
            "{peak}: {text:.80}"
        );
    }
}

#[test]
fn the_other_limits_stop_a_text_as_early() {
    let schema = schema(|limits| (limits.tables, limits.entities, limits.elements) = (16, 100, 100));
    let many = |frame: &str, item| repeated(frame, item, 100_000);
    for (limit, text) in [
        ("tables", many(&in_world(r#""tables":[*]"#), r#"["a"]"#)),
        ("tables", all_mixes()),
        ("entities", many(r#""entities":[*]"#, "{}")),
        ("entities", many(r#""entities":[*]"#, r#"{"children":["1v1","1v1"]}"#)),
        ("entities", many(r#""entities":[],"slots":{"free":[*]}"#, r#""1v1""#)),
        ("elements", many(r#""entities":[{"components":{"v":[*]}}]"#, "0")),
    ] {
        let (outcome, peak) = read(&schema, &text);
        assert!(
            outcome.is_err_and(|error| error.contains(&format!("Limits::{limit}"))) && peak < 20_000,
            "{peak}: {text:.80}"
        );
    }
}

#[test]
fn what_adds_nothing_to_the_save_takes_no_memory() {
    for (frame, item) in [
        (r#""events":[*]"#, "{}"),
        (r#""events":[*]"#, r#"{"gone":1}"#),
        (r#""tables":[[*]]"#, r#""a""#),
        (r#""changes":[*]"#, r#"["gone"]"#),
        (r#""last_tick":[*]"#, r#"{"id":"1v1"}"#),
    ] {
        let (outcome, peak) = read(&schema(|_| ()), &repeated(&in_world(frame), item, 50_000));
        assert!(outcome.is_ok() && peak < 20_000, "{outcome:?}, {peak}: {frame}");
    }
}

/// Run with `--nocapture` to see the multiples.
#[test]
fn the_densest_texts_take_a_small_multiple_of_their_size() {
    // One more than a power of two leaves a growing list with the most spare room.
    let count = (1 << 17) + 1;
    for text in [
        repeated(r#""slots":{},"entities":[*]"#, "{}", count),
        repeated(r#""entities":[*]"#, "{}", count),
        repeated(&format!(r#""slots":{{"count":{count}}},"entities":[*]"#), "{}", count),
        repeated(r#""slots":{},"entities":[*]"#, r#"{"components":{"a":1}}"#, count),
        repeated(r#""entities":[{"components":{"v":[*]}}]"#, "0", count),
        repeated(&in_world(r#""pools":[*]"#), r#"["",0]"#, count),
        repeated(&in_world(r#""events":[*]"#), r#"{"e":1}"#, count),
        all_mixes(),
    ] {
        let (outcome, peak) = read(&schema(|_| ()), &text);
        println!("{:.1} times {} bytes: {text:.60}", peak as f64 / text.len() as f64, text.len());
        assert!(outcome.is_ok() && peak <= 40 * text.len(), "{outcome:?}, {peak}: {text:.80}");
    }
}

#[test]
fn writing_a_tile_map_holds_a_few_times_its_size() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Cell {
        kind: u8,
        item: Option<u8>,
    }
    fn check<T: Clone + Serialize + serde::de::DeserializeOwned + Send + Sync + 'static>(map: T) {
        let (schema, mut world) = (Schema::new().resource::<T>("map"), slotworld::World::new());
        world.insert_resource(map);
        let save = schema.save(&world).unwrap();
        let held =
            peak(|| serde_json::to_writer(std::io::sink(), &schema.to_text(&save).unwrap()).unwrap()).1;
        assert!(held < 8 * save.len(), "a save of {} bytes took {held}", save.len());
    }
    const SIZE: usize = 1 << 18;
    check(vec![200_u8; SIZE]);
    check(vec![Cell { kind: 200, item: None }; SIZE / 2]);
    check([Some(200_u8), None].repeat(SIZE / 3));
}
