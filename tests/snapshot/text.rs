//! The text form, in JSON and RON.

use crate::game::*;
use serde_json::{Value, json};
use slotworld::prelude::*;

fn to_json(schema: &Schema, world: &World) -> String {
    serde_json::to_string_pretty(&schema.to_text(&schema.save(world).unwrap()).unwrap()).unwrap()
}

fn to_ron(schema: &Schema, world: &World) -> String {
    ron::ser::to_string_pretty(&schema.to_text(&schema.save(world).unwrap()).unwrap(), Default::default())
        .unwrap()
}

fn from_json(schema: &Schema, text: &str) -> serde_json::Result<Vec<u8>> {
    schema.from_text(&mut serde_json::Deserializer::from_str(text))
}

fn from_ron(schema: &Schema, text: &str) -> Result<Vec<u8>, ron::error::SpannedError> {
    let mut reader = ron::Deserializer::from_str(text)?;
    schema.from_text(&mut reader).map_err(|error| reader.span_error(error))
}

fn loaded(save: Vec<u8>) -> World {
    let mut world = set_up();
    schema().load(&mut world, &save).unwrap();
    world.check_invariants().unwrap();
    world
}

/// JSON with the keys of every object in reverse order of name.
fn reversed(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(reversed).collect::<Vec<_>>().join(",")),
        Value::Object(map) => {
            format!(
                "{{{}}}",
                map.iter()
                    .rev()
                    .map(|(key, it)| format!("{key:?}:{}", reversed(it)))
                    .collect::<Vec<_>>()
                    .join(",")
            )
        }
        other => other.to_string(),
    }
}

#[test]
fn a_world_goes_through_text_exactly_however_it_is_laid_out() {
    let (schema, world) = (schema(), played());
    let json = to_json(&schema, &world);
    let value: Value = serde_json::from_str(&json).unwrap();
    for text in [
        json.clone(),
        json.replace('\n', "\r\n"),
        json.replace("  ", "\t"),
        value.to_string(),
        reversed(&value),
    ] {
        assert_same(&loaded(from_json(&schema, &text).unwrap()), &world);
    }
    assert_same(&loaded(schema.from_text(value).unwrap()), &world);
    let ron = to_ron(&schema, &world);
    for text in [ron.clone(), format!("// a comment\r\n{}", ron.replace('\n', "\r\n"))] {
        assert_same(&loaded(from_ron(&schema, &text).unwrap()), &world);
    }
}

#[test]
fn the_text_shows_entities_with_named_components() {
    let value: Value = serde_json::from_str(&to_json(&schema(), &played())).unwrap();
    let components = json!({"health@3": 9, "pos": {"x": 1.5, "y": -1.5}, "sprite": {}});
    assert_eq!(
        value["entities"][0],
        json!({"id": "1v1", "components": components, "children": ["6v1", "3v1"]})
    );
    assert_eq!(value["resources"]["player"], "1v1");
}

#[test]
fn values_that_json_cannot_hold_survive() {
    type Odd = (Option<Option<u8>>, Option<()>, Option<f64>, Option<(Option<u8>, u8)>);
    let schema = Schema::new().component::<Odd>("odd");
    let values: [(Odd, &str); 5] = [
        ((Some(None), None, None, None), "$some"),
        ((None, Some(()), None, None), "$some"),
        ((None, None, Some(f64::NAN), None), "$hex:"),
        ((None, None, Some(f64::NEG_INFINITY), None), "$-inf"),
        ((Some(Some(1)), None, Some(-0.0), Some((None, 1))), "-0.0"),
    ];
    for (value, spelt) in values {
        let mut world = World::new();
        world.spawn((value,));
        let json = to_json(&schema, &world);
        assert_says(&json, &["odd@data", spelt]);
        assert_eq!(from_json(&schema, &json).unwrap(), schema.save(&world).unwrap());
    }
}

#[test]
fn a_deleted_entity_stays_dead_and_an_added_one_needs_no_id() {
    let mut world = set_up();
    let [kept, deleted] = [1, 2].map(|n| world.spawn((Health(n),)));
    let mut value: Value = serde_json::from_str(&to_json(&schema(), &world)).unwrap();
    value["entities"][1] = json!({"components": {"burning": null, "pos": {"x": 1, "y": -1}}, "lifetime": 3});
    let mut world = loaded(schema().from_text(value).unwrap());
    assert_eq!((order_of(&world), world.get(entity(3, 1))), (vec![kept, entity(3, 1)], Some(&pos(1.0))));
    world.spawn_batch((0..10).map(|_| ()));
    assert!(!world.contains(deleted));
}

#[test]
fn a_hand_written_prefab_merges() {
    let text = r#"(entities: [
        (id: "900v1", components: {"health@3": (50)}, children: ["7v1"]),
        (id: "7v1", components: {"links": (leader: "900v1", target: None, squad: [])}),
    ])"#;
    let (scene, mut world) = (from_ron(&schema(), text).unwrap(), World::new());
    let map = schema().merge(&mut world, &scene).unwrap();
    let boss = map.get(entity(900, 1)).unwrap();
    assert_eq!(
        (world.query::<&Links>().single().unwrap().leader, world.get(boss)),
        (boss, Some(&Health(50)))
    );
    let again = serde_json::to_string(&schema().to_text(&scene).unwrap()).unwrap();
    assert_eq!(from_json(&schema(), &again).unwrap(), scene);
}

#[test]
fn an_old_text_migrates() {
    let schema = Schema::new()
        .component::<Pos>("place")
        .renamed("x", "place")
        .version("place", 2)
        .migration("place", 1, pos);
    let text = r#"{"entities": [{"components": {"x@1": 4.0, "gone": [1, {}]}}], "tables": [["gone"], []], "slots": {}}"#;
    let (schema, mut world) = (schema.dropped("gone"), World::new());
    schema.load(&mut world, &from_json(&schema, text).unwrap()).unwrap();
    assert_eq!(world.query::<&Pos>().single().unwrap(), &pos(4.0));
}

#[test]
fn a_name_with_several_versions_needs_one_unless_the_library_wrote_it() {
    let (old, mut world) = (Schema::new().component::<u8>("fuse"), World::new());
    let bomb = world.spawn((2_u8,));
    let bare = Schema::new().component::<u32>("fuse").version("fuse", 2);
    let new = bare.clone().migration("fuse", 1, |seconds: u8| 60 * u32::from(seconds));
    let mut read = |text: Value| {
        let save = new.from_text(text).map_err(|error| error.to_string())?;
        new.load(&mut world, &save).unwrap();
        Ok::<_, String>(*world.get::<u32>(bomb).unwrap())
    };
    let typed = |key: &str| json!({"entities": [{"components": {key: 2}}], "slots": {}});
    assert_eq!((read(typed("fuse@1")), read(typed("fuse@2"))), (Ok(120), Ok(2)));
    assert_says(read(typed("fuse")).unwrap_err(), &["entities[0]", "`fuse@2`", "`fuse@1`"]);
    assert_says(bare.from_text(typed("fuse")).unwrap_err(), &["write `fuse@2`"]);

    // A `Value` sorts the keys, so the entities come before what says how to read them.
    let mut written = json!(old.to_text(&old.from_text(typed("fuse")).unwrap()).unwrap());
    assert_eq!(read(written.clone()), Ok(120));
    written["version_1"] = json!([]);
    assert_says(read(written.clone()).unwrap_err(), &["several versions"]);
    written["format"] = json!(1);
    assert_eq!(read(written), Ok(120));
}

#[test]
fn a_handle_that_names_no_entity_must_be_listed_as_dead() {
    let (schema, mut world) = (Schema::new().component::<[Entity; 2]>("aims"), World::new());
    let gone = world.spawn(());
    world.spawn(([gone, Entity::DANGLING],));
    world.despawn(gone);
    let save = schema.save(&world).unwrap();
    let mut text = json!(schema.to_text(&save).unwrap());
    assert_eq!((&text["dead"], schema.from_text(&text).unwrap()), (&json!(["1v1"]), save.clone()));
    text["dead"] = json!(["1v1", "2v1"]);
    assert_says(schema.from_text(&text).unwrap_err(), &["2v1 is listed as `dead`"]);
    text["dead"] = json!([]);
    assert_says(schema.from_text(&text).unwrap_err(), &["`aims` holds 1v1", "`dead`"]);
    text["format"] = json!(1);
    assert_eq!(schema.from_text(&text).unwrap(), save);
}

#[test]
fn a_mistake_gives_its_place_and_the_known_names() {
    let error =
        |entity: &str| from_json(&schema(), &format!("{{\"entities\": [{{}},\n\n{entity}]}}")).unwrap_err();
    let mistakes: [(&str, &[&str]); 11] = [
        (r#"{"components": {"poss": {}}}"#, &["`poss`", "[burning, health, links, order, pos, sprite]"]),
        (r#"{"components": {"pos": {"x": "far", "y": 0}}}"#, &["`pos`", "\"far\"", "expected f32"]),
        (r#"{"components": {"pos": {"x": 0}}}"#, &["`pos`", "missing field `y`"]),
        (
            r#"{"components": {"links": {"leader": "1v1", "taget": "1v1", "squad": []}}}"#,
            &["`taget`", "target:"],
        ),
        (r#"{"components": {"order": "Idel"}}"#, &["`Idel`", "`Idle`"]),
        (r#"{"components": {"health": 1}}"#, &["`health`", "version 1", "version 3"]),
        (r#"{"components": {"burning": null, "burning": null}}"#, &["`burning` is given twice"]),
        (r#"{"components": {"pos@hex": "0011"}}"#, &["`pos@hex`", "end early"]),
        (r#"{"component": {}}"#, &["`component`", "`components`"]),
        (r#"{"id": "1v1", "id": "2v1"}"#, &["duplicate field `id`"]),
        (r#"{"id": "1v0"}"#, &["\"1v0\"", "7v2"]),
    ];
    for (entity, parts) in mistakes {
        assert_says(error(entity), parts);
        assert_says(error(entity), &["entities[1]", "line 3"]);
    }
    let ron = from_ron(&schema(), "(entities: [\n(components: {\"poss\": ()})])").unwrap_err();
    assert_says(ron, &["2:", "entities[0]", "`poss`", "pos, sprite"]);
    let ron = from_ron(&schema(), "(entities: [(components: {\"pos\": (x: 1, y: 2, z: 3)})])").unwrap_err();
    assert_says(ron, &["`z`", "{x:f32,y:f32}"]);
}

#[test]
fn an_impossible_text_is_an_error() {
    let texts = [
        ("{}", "missing field `entities`"),
        ("[]", "a world"),
        (r#"{"format": 3, "entities": []}"#, "format version 3"),
        (r#"{"entities": [{"id": "1v1"}, {"id": "1v2"}]}"#, "listed twice"),
        (r#"{"entities": [{"id": "1v1", "children": ["1v1"]}]}"#, "loop"),
        (r#"{"entities": [{"id": "1v1"}], "slots": {"free": ["1v2"]}}"#, "both live and free"),
        (r#"{"entities": [], "tables": [["poss"]]}"#, "`poss`"),
        (r#"{"entities": [], "resources": {"pos": {}}}"#, "[cache, names, player, voices]"),
    ];
    for (text, why) in texts {
        assert_says(from_json(&schema(), text).unwrap_err(), &[why]);
    }
}

#[test]
fn an_entity_with_no_id_never_answers_to_a_dead_handle() {
    let hunter =
        json!({"id": "1v1", "components": {"links": {"leader": "2v1", "target": "3v1", "squad": []}}});
    let scene = schema().from_text(json!({"entities": [hunter, {}, {}], "dead": ["2v1", "3v1"]})).unwrap();
    let mut merged = World::new();
    schema().merge(&mut merged, &scene).unwrap();
    let from = |text| loaded(schema().from_text(text).unwrap());
    for mut world in [
        merged,
        from(json!({"entities": [hunter, {}, {}], "slots": {"count": 1}, "format": 1})),
        from(json!({"entities": [hunter], "slots": {}, "dead": ["3v1", "2v1"]})),
    ] {
        world.spawn_batch((0..10).map(|_| ()));
        let links = world.query::<&Links>().single().unwrap();
        assert!(!world.contains(links.leader) && !world.contains(links.target.unwrap()));
    }
    let world = from(json!({"entities": [{}], "resources": {"player": "1v1"}, "dead": ["1v1"], "slots": {}}));
    assert_eq!(order_of(&world), [entity(2, 1)]);
    let orphan = json!({"entities": [{"id": "1v1", "children": ["2v1"]}, {}]});
    assert_says(schema().from_text(orphan).unwrap_err(), &["2v1", "not alive"]);
}

#[test]
fn a_made_up_handle_in_a_written_text_changes_no_slot() {
    let mut world = set_up();
    world.insert_resource(Player(entity(5, 1)));
    assert_same(&loaded(from_json(&schema(), &to_json(&schema(), &world)).unwrap()), &world);
}

#[test]
fn a_scene_refuses_what_a_merge_would_ignore() {
    for (key, value) in [
        ("events", json!([{"hit": ["1v1", 1]}])),
        ("pending_events", json!([{"hit": ["1v1", 1]}])),
        ("changes", json!([{"component": "pos"}])),
        ("last_tick", json!([{"id": "1v1"}])),
        ("ticks", json!(1)),
    ] {
        let error = schema().from_text(json!({"entities": [], key: value})).unwrap_err();
        assert_says(error, &[&format!("cannot have `{key}`"), "`slots`"]);
    }
}

#[test]
fn a_value_in_the_current_form_under_a_bare_key_is_told_its_key() {
    let schema = Schema::new().component::<Pos>("pos").version("pos", 2).migration("pos", 1, pos);
    let text = json!({"entities": [{"components": {"pos": {"x": 1, "y": 2}}}]});
    assert_says(schema.from_text(text).unwrap_err(), &["version 1", "`pos@2`"]);
}

#[test]
fn a_pool_id_is_written_as_digits_and_read_from_those_or_a_name() {
    let (schema, mut world) = (Schema::new().component::<PoolId>("ammo"), World::new());
    world.spawn((PoolId::new("a"),));
    let (save, json) = (schema.save(&world).unwrap(), to_json(&schema, &world));
    assert!(save.windows(8).any(|bytes| bytes == 0xaf63_dc4c_8601_ec8c_u64.to_le_bytes()));
    assert_eq!(slotworld::inspect(&save).unwrap().types[0].shape, "u64");
    assert!(json.contains(r##""ammo": "#af63dc4c8601ec8c""##), "{json}");
    assert_eq!(from_json(&schema, &json).unwrap(), save);
    assert_eq!(from_json(&schema, &json.replace("#af63dc4c8601ec8c", "a")).unwrap(), save);
    assert!(from_json(&schema, &json.replace("af63dc4c8601ec8c", "0000000000000000")).is_err());
}

#[test]
fn the_text_of_a_scene_keeps_the_place_of_a_table_that_has_only_disabled_entities() {
    let mut world = set_up();
    let (hidden, shown) = (world.spawn((pos(1.0),)), world.spawn(()));
    world.disable(hidden).unwrap();
    let other = world.spawn((pos(2.0), Links { leader: shown, target: None, squad: vec![] }));
    let scene = schema().save_entities(&world, [hidden, shown, other]).unwrap();
    let text = serde_json::to_string(&schema().to_text(&scene).unwrap()).unwrap();
    let [direct, through_text] = [scene, from_json(&schema(), &text).unwrap()].map(|scene| {
        let mut world = set_up();
        schema().merge(&mut world, &scene).unwrap();
        world
    });
    assert_same(&through_text, &direct);
}
