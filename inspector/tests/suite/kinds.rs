//! Tagged types, paged resources, prefabs and a C host's types, on a running game's page.

use crate::client::{Game, rows_of};
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::{HostLayout, Origin, PagedVec, SavedKind, prelude::*};
use slotworld_inspector::Options;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Order {
    Follow { leader: Entity, gap: f32 },
}

#[test]
fn each_is_shown_and_can_be_edited() {
    let mut game = Game::new(Options::new().editing(true));
    let schema = Schema::new().component::<Order>("order").component::<u8>("hp").paged_resource::<u16>("map");
    (game.schema, game.world) = (schema.game_version(2).upgrade(1, |_| Ok(())), World::new());
    let layout = HostLayout::structure(8, 4).field("lit", 0, HostLayout::primitive("bool")).field(
        "heat",
        4,
        HostLayout::primitive("f32"),
    );
    let fuse = game.schema.define_with_layout(SavedKind::Component, "fuse", 1, &layout).unwrap();
    let bomb = game.world.run_time().spawn(Origin::Nothing, &[fuse.bytes(&[0; 8]).unwrap()]).unwrap();
    game.world.insert(bomb, (Order::Follow { leader: bomb, gap: 0.5 },)).unwrap();
    game.world.insert_resource(PagedVec::from(vec![0_u16; 5000]));
    let text = json!({ "game_version": 2, "entities": [{ "components": { "hp": 3 }, "children": ["b"] }, { "id": "b" }] });
    let prefab = game.schema.prefab(&game.schema.from_text(text).unwrap()).unwrap();
    let pool = game.world.add_pool(EntityPool::new("imps", 4).prefab(&prefab)).unwrap();
    game.world.spawn_from(pool, ()).unwrap();

    for (entity, name, path, text) in [
        (json!("1v1"), "order", json!([r#""gap""#]), "0.25"),
        (json!("1v1"), "order", json!([r#""leader""#]), "2v1"),
        (json!("1v1"), "fuse", json!(["heat"]), "0.1"),
        (json!("2v1"), "hp", json!([]), "4"),
        (json!(null), "map", json!(["1"]), "9"),
    ] {
        game.call(json!({ "edit": { "entity": entity, "name": name, "path": path, "text": text } }))
            .expect(name);
    }
    assert_eq!(
        rows_of(&game.section("1v1", "order")),
        [r#""kind"="Follow""#, r#""leader"=2v1"#, r#""gap"=0.25"#]
    );
    assert_eq!(rows_of(&game.section("1v1", "fuse")), ["lit=false", "heat=0.1"]);
    assert_eq!(
        [rows_of(&game.section("2v1", "hp")), rows_of(&game.section("2v1", "children"))],
        [["=4"], ["0=3v1"]]
    );
    let map = game.read(json!({ "resource": { "name": "map", "rows": 2 } }));
    assert_eq!(rows_of(&map["sections"][0]), ["0=0", "1=9"]);
    assert_eq!(game.call(json!("status")).unwrap()["game_version"], 2);

    let sizes = game.call(json!("saved_sizes")).unwrap();
    assert!(
        sizes[0]["lines"][0]["name"] == "map" && sizes[0]["lines"][0]["bytes"].as_u64() >= Some(10_000),
        "{sizes}"
    );
}
