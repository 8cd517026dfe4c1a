//! How values are spelt, and how what is typed is read.

use crate::client::{Game, rows_of};
use crate::harbour::{Exact, HOSTILE_NAME, Order, Weather, entity};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotworld::prelude::*;
use slotworld_inspector::Options;
use std::collections::BTreeMap;

fn editable() -> Game {
    Game::new(Options::new().editing(true))
}

fn edit(game: &mut Game, entity: &str, name: &str, path: Value, text: &str) -> Result<Value, String> {
    game.call(json!({ "edit": { "entity": entity, "name": name, "path": path, "text": text } }))
}

#[test]
fn large_integers_nans_and_infinities_stay_exact() {
    let mut game = editable();
    let exact = game.section("3v1", "exact");
    let (seed, wide, debt) = (u64::MAX, u128::MAX, i64::MIN);
    assert_eq!(rows_of(&exact).join(" "), format!("seed={seed} wide={wide} debt={debt} ratio=NaN range=inf"));
    assert_eq!(exact["json"], Value::Null, "JSON would lose the NaN");

    edit(&mut game, "3v1", "exact", json!(["wide"]), &(wide - 1).to_string()).unwrap();
    edit(&mut game, "3v1", "exact", json!(["range"]), "-inf").unwrap();
    let now = game.world.get::<Exact>(entity("3v1")).unwrap();
    assert_eq!((now.seed, now.wide, now.debt, now.range), (seed, wide - 1, debt, f32::NEG_INFINITY));
    assert_eq!(now.ratio.to_bits(), f64::NAN.to_bits());
}

#[test]
fn a_bad_edit_says_why_and_changes_nothing() {
    let mut game = editable();
    let before = game.schema.checksum(&game.world).unwrap();
    for (entity, name, path, text, reason) in [
        ("1v1", "hp", json!([]), "256", "256 does not fit `u8`"),
        ("1v1", "hp", json!([]), "1.5", "expected a whole number"),
        ("1v1", "hp", json!(null), "7 8", "trailing characters"),
        ("1v1", "pos", json!(["x"]), "1e39", "expected a number"),
        ("1v1", "pos", json!(["z"]), "1", "no longer has this field"),
        ("1v1", "pos", json!(null), r#"{"x": 1}"#, "missing field `y`"),
        ("1v1", "order", json!([]), "Sink", "expected one of `Idle`, `Anchor`, `Follow`"),
        ("2v1", "order", json!(["Follow", "leader"]), "7", "expected a handle"),
        ("4v1", "hp", json!([]), "1", "`hp` is no longer there"),
        ("1v1", "speed", json!([]), "1", "unknown name `speed`"),
    ] {
        let error = edit(&mut game, entity, name, path, text).unwrap_err();
        assert!(error.contains(reason), "{name} = {text}: {error}");
    }
    assert_eq!(game.schema.checksum(&game.world).unwrap(), before);
}

#[test]
fn strings_variants_sparse_components_and_resources_can_be_edited() {
    let mut game = editable();
    let shown = rows_of(&game.section("2v1", "name"))[0][1..].to_string();
    edit(&mut game, "1v1", "name", json!([]), &shown).unwrap();
    assert_eq!(game.world.get::<String>(entity("1v1")).unwrap(), HOSTILE_NAME);
    edit(&mut game, "1v1", "name", json!([]), "No quotes").unwrap();
    assert_eq!(game.world.get::<String>(entity("1v1")).unwrap(), "No quotes");

    edit(&mut game, "1v1", "order", json!(null), r#"{"Follow": {"leader": "2v1"}}"#).unwrap();
    edit(&mut game, "1v1", "order", json!(["Follow", "leader"]), "3v1").unwrap();
    assert_eq!(game.world.get(entity("1v1")), Some(&Order::Follow { leader: entity("3v1") }));
    edit(&mut game, "2v1", "leak", json!([]), "9").unwrap();
    assert_eq!(rows_of(&game.section("2v1", "leak")), ["=9"]);
    game.call(json!({ "edit": { "name": "weather", "path": ["warnings", "\"fog\""], "text": "5" } }))
        .unwrap();
    assert_eq!(game.world.resource::<Weather>().unwrap().warnings["fog"], 5);
}

#[test]
fn a_shape_tells_floats_handles_and_options_apart_at_any_depth() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Branch {
        #[serde(rename = "a/b:c", alias = "old")]
        narrow: f32,
        wide: f64,
        sound: Handle<u8>,
        maybe: Option<Option<f32>>,
        grid: BTreeMap<(u8, u8), f32>,
        twigs: Vec<Branch>,
    }
    let (sound, grid) = (Arena::new().insert(0_u8), BTreeMap::from([((1, 2), 0.3)]));
    let twig = Branch { narrow: 0.1, wide: 0.1_f32.into(), sound, maybe: Some(None), grid, twigs: vec![] };
    let mut game = editable();
    (game.schema, game.world) = (Schema::new().component::<Branch>("branch"), World::new());
    game.world.spawn((Branch { twigs: vec![twig.clone()], ..twig },));

    edit(&mut game, "1v1", "branch", json!(["twigs", "0", "sound"]), "7v2").unwrap();
    edit(&mut game, "1v1", "branch", json!(["twigs", "0", "grid", "[1, 2]"]), "0.7").unwrap();
    let rows = rows_of(&game.section("1v1", "branch"));
    assert_eq!(
        Vec::from_iter(rows.iter().filter_map(|it| it.strip_prefix("twigs.0."))),
        [
            "a/b:c=0.1",
            "wide=0.10000000149011612",
            "sound=7v2",
            "maybe.Some=None",
            "grid.[1, 2]=0.7",
            "twigs=[]"
        ]
    );
}

#[test]
fn a_panic_in_the_games_own_deserialize_does_not_end_the_game() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(from = "u8")]
    struct Level(u8);
    impl From<u8> for Level {
        fn from(level: u8) -> Self {
            assert!(level < 10, "no such level");
            Self(level)
        }
    }
    let mut game = editable();
    (game.schema, game.world) = (Schema::new().component::<Level>("level"), World::new());
    game.world.spawn((Level(1),));
    assert!(edit(&mut game, "1v1", "level", json!([]), "11").unwrap_err().contains("panicked"));
    assert_eq!(rows_of(&game.section("1v1", "level")), ["=1"]);
}

#[test]
fn an_edit_on_a_past_frame_is_refused() {
    let mut game = editable();
    game.ring.capture(&game.schema, &game.world, 0).unwrap();
    game.call(json!({ "recall": 0 })).unwrap();
    let before = game.schema.checksum(&game.world).unwrap();
    let edit = |frame: Value, path: Value| {
        let edit = json!({ "frame": frame, "entity": "1v1", "name": "hp", "path": path, "text": "1" });
        json!({ "edit": edit })
    };
    for path in [json!([]), json!(null)] {
        let error = game.call(edit(json!(0), path)).unwrap_err();
        assert!(error.contains("frame 0 is in the past"), "{error}");
    }
    assert_eq!(game.schema.checksum(&game.world).unwrap(), before);
    game.call(edit(json!(null), json!([]))).unwrap();
    assert_eq!(game.world.get::<u8>(entity("1v1")), Some(&1));
}

#[test]
fn json_with_one_key_twice_is_refused() {
    let mut game = editable();
    let text =
        game.read(json!({ "resource": { "name": "weather", "rows": 200 } }))["sections"][0]["json"].clone();
    let text = text.as_str().unwrap().replace("\"fog\"", "\"fog\": 9, \"fog\"");
    let error = game.call(json!({ "edit": { "name": "weather", "text": text } })).unwrap_err();
    assert!(error.contains("`fog` is given twice"), "{error}");
}
