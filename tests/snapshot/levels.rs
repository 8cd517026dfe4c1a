//! Texts that people write: names as ids, instances of prefabs, and resources.

use serde::{Deserialize, Serialize};
use slotworld::{Limits, PagedVec, prelude::*};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Gun {
    Rings,
    Spiral(f32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stats {
    hp: u32,
    gold: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Unit {
    label: String,
    gun: Gun,
    stats: Stats,
    guards: Option<Entity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "on")]
enum Trigger {
    Touch { opens: Entity, says: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Hint {
    At(Entity),
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Weather {
    rain: u8,
    eye: Option<Entity>,
}

fn schema() -> Schema {
    let schema =
        Schema::new().component::<Unit>("unit").component::<Trigger>("trigger").component::<Hint>("hint");
    let schema =
        schema.component::<BTreeMap<Entity, u8>>("likes").component::<u8>("n").sparse::<i8>("cursed");
    schema.relation::<()>("wields").resource::<Weather>("weather").paged_resource::<u8>("map")
}

fn from_ron(schema: &Schema, prefabs: &[(&str, &[u8])], text: &str) -> Result<Vec<u8>, String> {
    let mut reader = ron::Deserializer::from_str(text).unwrap();
    schema.from_text_with(prefabs, &mut reader).map_err(|error| reader.span_error(error).to_string())
}

fn merged(schema: &Schema, scene: &[u8]) -> World {
    let mut world = World::new();
    schema.merge(&mut world, scene).unwrap();
    world.check_invariants().unwrap();
    world
}

fn open(text: &str) -> World {
    merged(&schema(), &from_ron(&schema(), &[], text).unwrap())
}

#[track_caller]
fn assert_refused(text: &str, parts: &[&str]) {
    let error = from_ron(&schema(), &[], text).map(drop).unwrap_err();
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
}

fn numbered(world: &World, n: u8) -> Entity {
    world.query::<(Entity, &u8)>().iter().find(|it| *it.1 == n).unwrap().0
}

const GOBLINS: &str = r#"
    "goblin": (
        entities: [
            (id: "club", components: {"n": 100, "likes": {"body": 1}}, lifetime: 9),
            (id: "body", children: ["club"], components: {
                "unit": (label: "club", gun: Rings, stats: (hp: 10, gold: 1), guards: Some("club")),
                "cursed": -1,
            }),
        ],
        relations: [(source: "body", target: "club", relation: {"wields": ()})],
    ),
    "chief": (entities: [
        (prefab: "goblin", fields: {"unit": {"stats.hp": 30, "gun": Spiral(0.5)}}, children: ["club"]),
        (id: "club", prefab: "goblin", fields: {"unit": (label: "guard")}),
    ]),
"#;

#[test]
fn a_name_stands_for_its_entity_wherever_a_handle_can() {
    let world = open(
        r#"(
        resources: {"weather": (rain: 3, eye: Some("door"))},
        relations: [(source: "lever", target: "1v1", relation: {"wields": ()})],
        sparse: [(id: "door", components: {"cursed": 2})],
        entities: [
            (id: "lever", children: ["door"], components: {
                "n": 0,
                "trigger": (on: "Touch", opens: "door", says: "door"),
                "likes": {"1v1": 1, "door": 2, "lever": 3},
                "hint": "no such name",
            }),
            (id: "1v1", components: {"n": 1}),
            (components: {"n": 3}),
            (id: "door", components: {"n": 2}),
        ])"#,
    );
    let [lever, first, door] = [0, 1, 2].map(|n| numbered(&world, n));
    assert_eq!(world.get(lever), Some(&Trigger::Touch { opens: door, says: "door".into() }));
    assert_eq!(world.get(lever), Some(&BTreeMap::from([(first, 1_u8), (door, 2), (lever, 3)])));
    assert_eq!(world.get(lever), Some(&Hint::Text("no such name".into())));
    assert_eq!((world.hierarchy().parent(door), world.get(door), world.len()), (Some(lever), Some(&2_i8), 4));
    assert!(world.relations::<()>().targets(lever).eq([first]));
    assert_eq!(world.resource(), Some(&Weather { rain: 3, eye: Some(door) }));
}

#[test]
fn a_name_is_no_handle_outside_a_text() {
    open(r#"(entities: [(id: "door")])"#);
    assert!(serde_json::from_str::<Entity>(r#""door""#).is_err());
}

#[test]
fn a_whole_world_can_have_names_and_instances() {
    let text = format!(
        r#"(slots: (), entities: [(id: "boss", prefab: "chief"), (id: "3v2")], prefabs: {{{GOBLINS}}})"#
    );
    let mut world = World::new();
    schema().load(&mut world, &from_ron(&schema(), &[], &text).unwrap()).unwrap();
    world.check_invariants().unwrap();
    assert!(world.len() == 5 && world.contains("3v2".parse().unwrap()));
}

#[track_caller]
fn assert_is_the_camp(world: &World) {
    let [boss, door] = [1, 2].map(|n| numbered(world, n));
    let [club, guard] = Vec::from_iter(world.hierarchy().children(boss))[..] else { panic!("{world:?}") };
    let guards_club = world.hierarchy().children(guard).next();
    let unit = |label: &str, gun, hp, gold, guards| Unit {
        label: label.into(),
        gun,
        stats: Stats { hp, gold },
        guards,
    };
    assert_eq!(world.get(boss), Some(&unit("club", Gun::Spiral(0.5), 30, 99, Some(door))));
    assert_eq!(world.get(guard), Some(&unit("guard", Gun::Rings, 10, 1, guards_club)));
    assert_eq!((world.get(club), world.lifetime(club)), (Some(&BTreeMap::from([(boss, 1_u8)])), Some(9)));
    assert!(
        world.relations::<()>().targets(boss).eq([club])
            && world.relations::<()>().targets(guard).eq(guards_club)
    );
    assert_eq!((world.len(), world.sparse::<i8>().len(), world.get(door)), (5, 3, Some(&5_i8)));
}

const CAMP: &str = r#"
    entities: [
        (prefab: "chief", components: {"n": 1}, fields: {"unit": {"stats.gold": 99, "guards": Some("club")}}),
        (id: "club", components: {"n": 2}),
    ],
    sparse: [(id: "club", components: {"cursed": 5})],
"#;

#[test]
fn an_instance_overrides_single_fields_of_a_prefab_that_extends_another() {
    assert_is_the_camp(&open(&format!("({CAMP} prefabs: {{{GOBLINS}}})")));
    assert_is_the_camp(&open(&format!("(prefabs: {{{GOBLINS}}}, {CAMP})")));
}

#[test]
fn a_prefab_can_come_from_another_file() {
    let schema = schema();
    let chief =
        from_ron(&schema, &[], &format!(r#"(entities: [(prefab: "chief")], prefabs: {{{GOBLINS}}})"#))
            .unwrap();
    assert_is_the_camp(&merged(
        &schema,
        &from_ron(&schema, &[("chief", &chief)], &format!("({CAMP})")).unwrap(),
    ));

    let twice = from_ron(&schema, &[("chief", &chief)], &format!("({CAMP} prefabs: {{{GOBLINS}}})"));
    assert!(twice.unwrap_err().contains("`chief` is given twice"));
    let damaged = from_ron(&schema, &[("chief", &chief[..30])], &format!("({CAMP})"));
    assert!(damaged.unwrap_err().contains("entities[0]: the prefab `chief`: damaged"));
}

#[test]
fn json_and_toml_read_the_same_level() {
    let level = serde_json::json!({
        "entities": [
            {"id": "door", "components": {"n": 2}},
            {"prefab": "lever", "components": {"n": 1}, "fields": {"trigger": {"opens": "door"}, "unit": {"gun": {"Spiral": 2.0}}}},
        ],
        "prefabs": {"lever": {"entities": [{"id": "me", "components": {
            "trigger": {"on": "Touch", "opens": "me", "says": "me"},
            "unit": {"label": "", "gun": "Rings", "stats": {"hp": 1, "gold": 2}},
        }}]}},
    });
    let (schema, toml) = (schema(), toml::to_string(&level).unwrap());
    let scene = schema.from_text(&level).unwrap();
    assert!(schema.from_text(toml::Deserializer::parse(&toml).unwrap()).unwrap() == scene);
    let world = merged(&schema, &scene);
    let [lever, door] = [1, 2].map(|n| numbered(&world, n));
    assert_eq!(world.get(lever), Some(&Trigger::Touch { opens: door, says: "me".into() }));
    assert_eq!(world.get::<Unit>(lever).unwrap().gun, Gun::Spiral(2.0));
}

#[test]
fn a_level_of_an_old_version_is_expanded_and_then_migrated() {
    let schema = Schema::new().component::<u32>("stats").version("stats", 2);
    let schema = schema.migration("stats", 1, |old: Stats| old.hp + old.gold);
    let text = r#"(
        prefabs: {"a": (entities: [(components: {"stats@1": (hp: 1, gold: 2)})])},
        entities: [(prefab: "a", fields: {"stats@1": (gold: 40)})],
    )"#;
    assert!(merged(&schema, &from_ron(&schema, &[], text).unwrap()).query::<&u32>().iter().eq(&[41]));
}

#[test]
fn a_run_time_type_has_fields_and_names_too() {
    let mut schema = Schema::new();
    schema.define("mod.link", 1, "{to: entity, cost: u8}").unwrap();
    let level = serde_json::json!({
        "prefabs": {"a": {"entities": [{"id": "me", "components": {"mod.link": {"to": "me", "cost": 1}}}]}},
        "entities": [{"prefab": "a", "fields": {"mod.link": {"cost": 5}}}],
    });
    let world = merged(&schema, &schema.from_text(&level).unwrap());
    let entity = world.query::<Entity>().single().unwrap();
    let link = serde_json::to_value(schema.get(&world, entity, "mod.link").unwrap()).unwrap();
    assert_eq!(link, serde_json::json!({"to": entity, "cost": 5}));
}

#[test]
fn a_mistyped_or_repeated_name_says_where() {
    let door = r#"(id: "door")"#;
    assert_refused(
        &format!(r#"(entities: [{door}, (children: ["dor"])])"#),
        &["entities[1], `children`", "`dor`", "[door]"],
    );
    assert_refused(
        &format!("(entities: [{door},\n{door}])"),
        &["2:", "entities[1]", "`door` is given twice"],
    );
    let trigger = r#"(components: {"trigger": (on: "Touch", opens: "dor", says: "")})"#;
    assert_refused(&format!("(entities: [{door}, {trigger}])"), &["entities[1]", "`dor`"]);
    assert_refused(
        &format!(r#"(entities: [{door}], prefabs: {{"a": (entities: [(children: ["door"])])}})"#),
        &["in the prefab `a`, entities[0]", "no entity has the id `door`"],
    );
    assert_refused(
        r#"(entities: [(id: "a", children: ["b"]), (id: "b", children: ["a"])])"#,
        &["`b` go in a loop"],
    );
    assert_refused(r#"(entities: [], prefabs: {"a": (entities: [(id: "1v1")])})"#, &["must be a name"]);
}

#[test]
fn a_mistake_in_an_instance_says_where() {
    let with = |entity: &str| format!("(prefabs: {{{GOBLINS}}}, entities: [(), {entity}])");
    let fields = |fields: &str| with(&format!(r#"(prefab: "goblin", fields: {fields})"#));
    assert_refused(
        &with(r#"(prefab: "gobling")"#),
        &["entities[1]: unknown prefab `gobling`", "[goblin, chief]"],
    );
    assert_refused(&with(r#"(fields: {"unit": {}})"#), &["entities[1]: `fields` needs a `prefab`"]);
    assert_refused(&fields(r#"{"unit": (lable: "x")}"#), &["entities[1]", "unknown field `lable`"]);
    assert_refused(
        &fields(r#"{"unit": {"stats.hq": 1}}"#),
        &["entities[1]", "at `stats.hq`", "unknown field `hq`"],
    );
    assert_refused(&fields(r#"{"unit": {"stats.hp": -1}}"#), &["entities[1]", "at `stats.hp`"]);
    assert_refused(&fields(r#"{"unit": {"gun": Ring}}"#), &["entities[1]", "Ring"]);
    assert_refused(&fields(r#"{"unit": {"guards": Some("nobody")}}"#), &["entities[1]", "`nobody`"]);
    assert_refused(
        &fields(r#"{"unit": {"stats.hp": 1, "stats": (hp: 1, gold: 1)}}"#),
        &["`stats` is given twice"],
    );
    assert_refused(&fields(r#"{"trigger": (says: "")}"#), &["entities[1]: the prefab has no `trigger`"]);
    assert_refused(&fields(r#"{"cursed": 3}"#), &["entities[1]", "a whole value goes under `components`"]);
    let lever =
        r#""a": (entities: [(id: "a", components: {"trigger": (on: "Touch", opens: "a", says: "")})])"#;
    assert_refused(
        &format!(r#"(prefabs: {{{lever}}}, entities: [(prefab: "a", fields: {{"trigger": (sais: "")}})])"#),
        &["entities[0]", "`sais`"],
    );
}

#[test]
fn prefabs_need_one_root_one_name_and_no_circle() {
    let of = |prefabs: &str| format!("(entities: [], prefabs: {{{prefabs}}})");
    let extends = |name: &str, base: &str| format!(r#""{name}": (entities: [(prefab: "{base}")]),"#);
    assert_refused(
        &of(&(extends("a", "b") + &extends("b", "a"))),
        &["in the prefab `b`, entities[0]", "`a` > `b` > `a`"],
    );
    assert_refused(&of(&(extends("a", "b") + &extends("a", "b"))), &["`a` is given twice"]);
    assert_refused(&of(r#""a": (entities: [(), ()])"#), &["`a` needs one root, but 2"]);
}

/// Prefab number `n` has this many instances of the one before it as its children.
fn nested(depth: usize, width: usize) -> String {
    let mut prefabs = String::from(r#""p1": (entities: [()]),"#);
    for n in 2..=depth {
        let ids = Vec::from_iter((0..width).map(|child| format!(r#""c{child}""#)));
        let children = ids.iter().map(|id| format!(r#"(id: {id}, prefab: "p{}"),"#, n - 1));
        prefabs += &format!(
            r#""p{n}": (entities: [(children: [{}]), {}]),"#,
            ids.join(","),
            String::from_iter(children)
        );
    }
    format!(r#"(entities: [(prefab: "p{depth}")], prefabs: {{{prefabs}}})"#)
}

#[test]
fn nesting_and_expansion_have_limits() {
    assert_eq!((open(&nested(32, 1)).len(), open(&nested(5, 10)).len()), (32, 11_111));
    assert_refused(&nested(33, 1), &["32 deep at most"]);
    assert_refused(&nested(5000, 1), &["32 deep at most"]);
    assert_refused(&nested(30, 10), &["entities[0]", "more than 4194304 entities"]);
    let strict = schema().limits(Limits::untrusted());
    assert!(from_ron(&strict, &[], &nested(7, 10)).unwrap_err().contains("limit"));
}

#[test]
fn a_scenes_resources_replace_the_worlds() {
    let (schema, mut world) = (schema(), World::new());
    world.insert_resource(Weather { rain: 0, eye: None });
    let level = from_ron(&schema, &[], r#"(entities: [], resources: {"weather": (rain: 7), "map": [1, 2]})"#)
        .unwrap();
    let upgraded = schema.clone().game_version(2).upgrade(1, |world| {
        world.resource_mut::<Weather>().into_iter().for_each(|weather| weather.rain += 1);
        Ok(())
    });
    for (schema, rain) in [(&schema, 7), (&upgraded, 8)] {
        assert_eq!(schema.merge(&mut world, &level).unwrap().unmerged_resources().len(), 0);
        assert_eq!(world.resource(), Some(&Weather { rain, eye: None }));
        assert!(world.resource::<PagedVec<u8>>().unwrap().iter().eq(&[1, 2]));
    }
    let text = ron::to_string(&schema.to_text(&level).unwrap()).unwrap();
    assert!(from_ron(&schema, &[], &text).unwrap() == level);
}

#[test]
fn a_whole_worlds_resources_come_along_or_are_named() {
    let (schema, mut level, mut world) = (schema(), World::new(), World::new());
    let eye = level.spawn(());
    level.insert_resource(Weather { rain: 7, eye: Some(eye) });
    let save = schema.save(&level).unwrap();
    world.spawn(());
    let first = schema.merge(&mut world, &save).unwrap();
    let weather = Weather { rain: 7, eye: first.get(eye) };
    assert_eq!((world.resource(), first.unmerged_resources().len()), (Some(&weather), 0));
    assert!(schema.merge(&mut world, &save).unwrap().unmerged_resources().eq(["weather"]));
    assert_eq!(world.resource(), Some(&weather));
}

#[test]
fn a_mistyped_number_never_means_an_entity_that_has_a_name_or_is_an_instance() {
    for other in [r#"(id: "door")"#, r#"(prefab: "goblin")"#] {
        let text = format!(
            r#"(entities: [(components: {{"likes": {{"1v1": 1}}}}), {other}], prefabs: {{{GOBLINS}}})"#
        );
        assert_refused(&text, &["holds 1v1, which no entity has as its `id`"]);
    }
}

#[test]
fn a_slip_in_an_instance_is_told_where_it_belongs() {
    for (keys, parts) in [
        (r#"fields: {"unit": Rings}"#, ["`unit`", "under `components`"]),
        (r#"fields: {"n": (x: 1)}"#, ["`n`", "under `components`"]),
        (r#"fields: {"unit": {"stats.hp": 2.5}}"#, ["(`boss`)", "`unit`, at `stats.hp`"]),
        (r#"fields: {"unit.label": ""}"#, ["`unit.label`", "inside its type"]),
        (r#"components: {"wields": ()}"#, ["`wields`", "under the key `relations`"]),
        (r#"components: {"weather": ()}"#, ["`weather`", "under the key `resources`"]),
        (r#"children: ["clbu"]"#, ["(`boss`)", "`clbu`"]),
    ] {
        assert_refused(
            &format!(r#"(entities: [(id: "boss", prefab: "goblin", {keys})], prefabs: {{{GOBLINS}}})"#),
            &parts,
        );
    }
}

#[test]
fn an_instance_can_enable_a_disabled_prefab() {
    let prefabs = r#"prefabs: {"trap": (entities: [(disabled: true)])}"#;
    let world =
        open(&format!(r#"({prefabs}, entities: [(prefab: "trap"), (prefab: "trap", disabled: false)])"#));
    assert_eq!((world.len(), world.query::<Entity>().iter().count()), (2, 1));
}

#[test]
fn a_mistyped_child_in_a_prefab_is_named() {
    let prefab = r#""wolf": (entities: [(children: ["fng"]), (id: "fang")])"#;
    assert_refused(
        &format!(r#"(prefabs: {{{prefab}}}, entities: [(prefab: "wolf")])"#),
        &["`fng`", "[fang]"],
    );
}

#[test]
fn a_typed_value_of_a_transient_type_is_refused_and_not_ignored() {
    let schema = schema().transient_component("path", || 0_u16).transient_resource("cache", || 0_u32);
    let read = |top: &str, value: &str| {
        [
            format!(r#"entities: [(components: {{"path": {value}}})]"#),
            format!(r#"entities: [], resources: {{"cache": {value}}}"#),
        ]
        .map(|key| from_ron(&schema, &[], &format!("({key}, {top})")))
    };
    for value in ["7", "-0.5", "true", r#""up""#, "[1, 2]", "(goal: 7, by: [1])", "Some(1)"] {
        for refusal in read("", value) {
            assert!(refusal.as_ref().is_err_and(|it| it.contains("is transient")), "{value}: {refusal:?}");
        }
        // A text that the library wrote may be from before the type became transient.
        assert_eq!(read("format: 2", value), read("", "{}"));
    }
    assert!(["{}", "()", "None"].into_iter().flat_map(|value| read("", value)).all(|it| it.is_ok()));
}
