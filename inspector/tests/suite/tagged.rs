//! The commands on saves whose types have no fixed layout. They have none of the game's code.

use crate::harbour::entity;
use crate::tool::Folder;
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Order {
    Wait,
    Follow { leader: Entity, gap: f32 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Target {
    Ship(Entity),
    Spot { x: i16, y: i16 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Papers {
    owner: Entity,
    tons: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Charter {
    port: String,
    #[serde(flatten)]
    papers: Papers,
}

fn schema() -> Schema {
    Schema::new().component::<Order>("order").component::<Target>("target").resource::<Charter>("charter")
}

/// Each of its three types names `ship`.
fn world(ship: Entity) -> World {
    let mut world = World::new();
    world.spawn((Order::Wait, Target::Spot { x: -3, y: 4 }));
    world.spawn(());
    world.spawn((Order::Follow { leader: ship, gap: 0.1 }, Target::Ship(ship)));
    world.insert_resource(Charter { port: "Bergen".into(), papers: Papers { owner: ship, tons: 70 } });
    world
}

fn folder() -> Folder {
    let folder = Folder::new();
    for (name, ship) in [("a.sav", "1v1"), ("b.sav", "2v1"), ("dead.sav", "9v4")] {
        folder.write(name, schema().save(&world(entity(ship))).unwrap());
    }
    folder
}

#[test]
fn info_counts_the_values() {
    let out = folder().output("info a.sav");
    let lines: Vec<Vec<&str>> = out.lines().map(|line| line.split_whitespace().collect()).collect();
    let rows = lines[4..7].iter().map(|line| [line[0], line[1], line[3], line[5]]);
    assert_eq!(
        Vec::from_iter(rows),
        [
            ["order", "component", "2", "any"],
            ["charter", "resource", "1", "map<any,any>"],
            ["target", "component", "2", "any"]
        ]
    );
    assert!(out.contains("format 3") && out.contains("entities: 3"), "{out}");
}

#[test]
fn json_and_then_pack_gives_the_same_bytes() {
    let folder = folder();
    for name in ["a.sav", "dead.sav"] {
        let text = folder.output(&format!("json {name}"));
        assert!(["Follow", "leader", "Bergen", "tons"].iter().all(|word| text.contains(word)), "{text}");
        folder.write("text.json", &text);
        folder.output(&format!("pack text.json --like {name} -o out.sav"));
        assert!(folder.read("out.sav") == folder.read(name), "{text}");
    }
}

#[test]
fn an_entity_that_is_edited_in_the_text_is_an_entity_for_the_game() {
    let folder = folder();
    let text = folder.output("json b.sav").replace(r#""id": "2v1""#, "KEPT");
    folder.write("text.json", text.replace("2v1", "1v1").replace("KEPT", r#""id": "2v1""#));
    folder.output("pack text.json --like b.sav -o out.sav");
    assert!(folder.read("out.sav") == folder.read("a.sav"));
}

#[test]
fn diff_finds_the_entities_inside() {
    let folder = folder();
    assert_eq!(folder.output("diff a.sav a.sav"), "");
    let outcome = folder.run("diff a.sav b.sav");
    assert_eq!(outcome.status, 1);
    assert_eq!(
        Vec::from_iter(outcome.out.lines()),
        [
            r#"3v1 order["leader"]: 1v1 -> 2v1"#,
            "3v1 target: 1v1 -> 2v1",
            r#"resource charter["owner"]: 1v1 -> 2v1"#
        ]
    );
}
