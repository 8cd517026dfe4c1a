//! Pages, filters and limits in the lists of entities and fields.

use crate::client::{Game, rows_of};
use crate::harbour::{Leak, Tows, entity};
use serde_json::{Value, json};
use slotworld_inspector::Options;

/// The total, the page's number, and its entities.
fn summary(page: &Value) -> (u64, u64, Vec<&str>) {
    let ids = page["rows"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap());
    (page["total"].as_u64().unwrap(), page["page"].as_u64().unwrap(), ids.collect())
}

#[test]
fn the_last_page_of_two_million_entities_is_as_small_as_the_first() {
    let mut game = Game::new(Options::new());
    game.world.spawn_batch((0..2_000_000_u32).map(|number| (number,)));
    let page = game.read(json!({ "entities": { "with": ["crate"], "page": usize::MAX } }));
    let (total, number, ids) = summary(&page);
    assert_eq!((total, number, ids.len(), ids[19]), (2_000_120, 40_002, 20, "2000123v1"));
}

#[test]
fn filters_take_components_sparse_components_and_relations() {
    let mut game = Game::new(Options::new());
    game.world.disable(entity("1v1")).unwrap();
    for (filter, found) in [
        (json!({ "with": ["hp"] }), &["1v1", "2v1"][..]),
        (json!({ "with": ["hp"], "without": ["leak"] }), &["1v1"]),
        (json!({ "with": ["tows"] }), &["1v1", "2v1"]),
        (json!({ "with": ["hp"], "without": ["tows"] }), &[]),
        (json!({ "with": ["exact"] }), &["3v1"]),
        (json!({ "with": ["log"], "page": 3 }), &[]),
    ] {
        assert_eq!(summary(&game.read(json!({ "entities": filter }))), (found.len() as u64, 0, found.into()));
    }
    let refusal = game.call(json!({ "read": { "query": { "entities": { "with": vec!["hp"; 33] } } } }));
    assert!(refusal.unwrap_err().contains("at most 32 filters"));
}

#[test]
fn walked_pages_of_matches_and_of_children_agree_with_skipped_ones() {
    let mut game = Game::new(Options::new());
    for index in 5..125 {
        game.world.sparse_mut().insert(entity(&format!("{index}v1")), Leak(0)).unwrap();
        game.world.set_parent(entity(&format!("{index}v1")), entity("2v1")).unwrap();
    }
    for page in [0, 1, 2, 99] {
        let skipped = game.read(json!({ "entities": { "with": ["crate"], "page": page } }));
        let walked = game.read(json!({ "entities": { "with": ["crate", "leak"], "page": page } }));
        let tree = game.read(json!({ "entities": { "open": { "2v1": page } } }));
        assert_eq!(summary(&tree), (2, 0, vec!["1v1", "2v1"]));
        assert_eq!(summary(&skipped).1, page.min(2));
        assert_eq!(
            [summary(&walked), summary(&tree["rows"][1]["children"])],
            [summary(&skipped), summary(&skipped)]
        );
    }
}

#[test]
fn edges_are_listed_in_both_directions() {
    let mut game = Game::new(Options::new());
    game.world.relate(entity("2v1"), Tows(7), entity("2v1")).unwrap();
    assert_eq!(rows_of(&game.section("2v1", "tows")), ["to.2v1=7", "from.1v1=30"]);
}

#[test]
fn a_long_value_is_cut_short_and_a_huge_one_is_refused_in_its_own_place() {
    let mut game = Game::new(Options::new());
    game.world.insert(entity("1v1"), (vec![0_u8; 1000],)).unwrap();
    let long = game.section("1v1", "log");
    assert_eq!((rows_of(&long).len(), &long["left_out"]), (200, &json!(800)));

    let nested = game.read(json!({ "resource": { "name": "weather", "rows": 1 } }));
    let weather = &nested["sections"][0];
    assert_eq!((rows_of(weather), &weather["left_out"]), (vec!["wind=3".to_string()], &json!(1)));

    game.world.insert(entity("1v1"), (vec![0_u8; 50_000_000],)).unwrap();
    assert!(game.section("1v1", "log")["error"].as_str().unwrap().contains("larger than 128 KiB"));
    assert_eq!(rows_of(&game.section("1v1", "hp")), ["=100"]);
}
