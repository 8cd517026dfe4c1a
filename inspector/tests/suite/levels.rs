//! `pack` on texts that people have typed, against the library with the game's own types.

use crate::tool::Folder;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::prelude::*;
use std::collections::BTreeMap;

fn seven() -> Option<u8> {
    Some(7)
}

#[derive(Clone, Serialize, Deserialize)]
struct Stats {
    hp: u32,
    #[serde(default = "seven")]
    luck: Option<u8>,
    #[serde(default)]
    speed: f32,
}

#[derive(Clone, Serialize, Deserialize)]
enum Duty {
    Idle,
    Guard {
        post: Entity,
        #[serde(default)]
        shifts: Vec<Stats>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
struct Bestiary {
    kinds: BTreeMap<u8, Stats>,
    boss: Option<Stats>,
}

fn schema() -> Schema {
    Schema::new().component::<Stats>("stats").component::<Duty>("duty").resource::<Bestiary>("bestiary")
}

fn folder() -> Folder {
    let (folder, mut world) = (Folder::new(), World::new());
    world.spawn((Stats { hp: 1, luck: None, speed: 1.0 }, Duty::Idle));
    world.insert_resource(Bestiary { kinds: BTreeMap::new(), boss: None });
    folder.write("game.sav", schema().save(&world).unwrap());
    folder
}

const RON: &str = r#"(
    prefabs: {
        "goblin": (entities: [(components: {"stats": (hp: 10), "duty": Idle})]),
    },
    resources: {"bestiary": (kinds: {3: (hp: 3)}, boss: Some((hp: 99, speed: 2.0)))},
    entities: [
        (id: "door"),
        (id: "chief", prefab: "goblin", fields: {"stats": (speed: 0.5)}),
        (components: {"duty": Guard(post: "door", shifts: [(hp: 4)])}, children: ["chief"]),
    ],
)"#;

fn level() -> serde_json::Value {
    json!({
        "prefabs": { "goblin": { "entities": [{ "components": { "stats": { "hp": 10 }, "duty": "Idle" } }] } },
        "resources": { "bestiary": { "kinds": { "3": { "hp": 3 } }, "boss": { "hp": 99, "speed": 2.0 } } },
        "entities": [
            { "id": "door" },
            { "id": "chief", "prefab": "goblin", "fields": { "stats": { "speed": 0.5 } } },
            { "components": { "duty": { "Guard": { "post": "door", "shifts": [{ "hp": 4 }] } } }, "children": ["chief"] },
        ],
    })
}

fn merged(scene: &[u8]) -> Vec<u8> {
    let mut world = World::new();
    schema().merge(&mut world, scene).unwrap();
    schema().save(&world).unwrap()
}

#[test]
fn a_level_with_names_prefabs_and_omitted_defaults_gives_what_the_game_would_make_of_it() {
    let (folder, wanted) = (folder(), merged(&schema().from_text(level()).unwrap()));
    for (file, text) in [("level.json", level().to_string()), ("level.RON", RON.into())] {
        folder.write(file, text);
        let outcome = folder.run(&format!("pack {file} --like game.sav -o out.sav"));
        assert!(
            outcome.status == 0 && outcome.error.contains("`stats` leaves out `luck`"),
            "{}",
            outcome.error
        );
        assert!(merged(&folder.read("out.sav")) == wanted, "{file}");
    }
}

#[test]
fn each_format_of_the_librarys_texts_is_packed_and_is_in_the_help() {
    let (folder, schema) = (Folder::new(), crate::harbour::schema());
    let save = folder.read("host.sav");
    let (text, mut cbor) = (schema.to_text(&save).unwrap(), Vec::new());
    ciborium::into_writer(&text, &mut cbor).unwrap();
    for (arguments, bytes) in [
        ("a.ron", ron::to_string(&text).unwrap().into_bytes()),
        (
            "b.ron",
            ron::ser::to_string_pretty(&text, ron::ser::PrettyConfig::new().struct_names(true))
                .unwrap()
                .into(),
        ),
        ("a.toml", toml::to_string(&text).unwrap().into_bytes()),
        ("a.msgpack", rmp_serde::to_vec_named(&text).unwrap()),
        ("a.bin --format msgpack", rmp_serde::to_vec(&text).unwrap()),
        ("a.cbor", cbor),
    ] {
        folder.write(arguments.split(' ').next().unwrap(), bytes);
        folder.output(&format!("pack {arguments} --like host.sav -o out.sav"));
        assert_eq!(folder.output("diff host.sav out.sav"), "", "{arguments}");
    }
    assert!(folder.output("pack --help").contains("JSON, RON, TOML, MessagePack or CBOR"));
}

#[test]
fn each_typo_gets_its_line_and_no_advice_about_rust() {
    let (folder, json) = (folder(), serde_json::to_string_pretty(&level()).unwrap());
    let mut wrong = Vec::new();
    for (file, text) in [("level.json", &*json), ("level.ron", RON)] {
        for (right, typo) in [
            ("post", "pots"),
            (r#"post": "door"#, r#"post": "dor"#),
            (r#"post: "door"#, r#"post: "dor"#),
            (r#"post": "door"#, r#"post": "9v1"#),
            (r#"prefab": "goblin"#, r#"prefab": "gobiln"#),
            (r#"prefab: "goblin"#, r#"prefab: "gobiln"#),
            (r#"["chief"]"#, r#"["cheif"]"#),
            ("bestiary", "bestairy"),
            ("Idle", "Idel"),
            ("0.5", "true"),
            ("99", "-99"),
            (r#""duty""#, r#""duty@2""#),
            ("resources", "resuorces"),
        ] {
            let Some(at) = text.find(right) else { continue };
            folder.write(file, text.replacen(right, typo, 1));
            let (line, outcome) = (
                text[..at].split('\n').count(),
                folder.run(&format!("pack {file} --like game.sav -o out.sav")),
            );
            let has_line = outcome.error.split([' ', '\n', ',']).any(|word| word == line.to_string());
            let has_rust =
                ["Schema", "declare", "migration", "renamed"].iter().any(|it| outcome.error.contains(it));
            wrong.extend(
                (outcome.status != 2 || !has_line || has_rust)
                    .then(|| format!("{typo} {line}: {}", outcome.error)),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.concat());
}
