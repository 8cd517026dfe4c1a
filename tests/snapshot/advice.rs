//! The mistakes that a game's second version makes, and the way out that each error names.

use serde::{Deserialize, Serialize};
use slotworld::{Error, prelude::*};

#[derive(Clone, Serialize, Deserialize)]
struct Loot {
    gold: u32,
}

fn old_save() -> Vec<u8> {
    let mut world = World::new();
    world.spawn((Loot { gold: 7 },));
    Schema::new().component::<Loot>("loot").save(&world).unwrap()
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

fn load(schema: Schema) -> Result<(), Error> {
    schema.load(&mut World::new(), &old_save())
}

#[test]
fn each_error_for_a_renamed_field_leads_to_an_alias() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Renamed {
        coins: u32,
    }
    let schema = Schema::new().component::<Renamed>("loot");
    assert_says(
        load(schema.clone()),
        &[r#"`#[serde(alias = "gold")]`"#, r#"`.version("loot", 2).migration_by_name("loot", 1)`"#],
    );
    let by_name = schema.version("loot", 2).migration_by_name("loot", 1);
    assert_says(load(by_name), &["`coins` has no value", "saved as {gold:u32}", r#"alias = "gold""#]);
}

#[test]
fn a_name_that_the_schema_lacks_is_told_from_one_of_another_kind() {
    assert_says(load(Schema::new()), &["`renamed`", "`split`", "`adopt`"]);
    assert_says(load(Schema::new().resource::<Loot>("loot")), &["has it as another kind"]);
}

#[test]
fn a_value_in_the_wrong_storage_is_not_called_undeclared() {
    let (mut in_table, mut in_set) = (World::new(), World::new());
    in_table.spawn((Loot { gold: 1 },));
    let entity = in_set.spawn(());
    in_set.sparse_mut().insert(entity, Loot { gold: 1 }).unwrap();
    assert_says(
        Schema::new().sparse::<Loot>("loot").save(&in_table),
        &["declared as sparse", "`sparse_mut`"],
    );
    assert_says(Schema::new().component::<Loot>("loot").save(&in_set), &["declared as a table component"]);
}

#[test]
fn a_split_with_the_wrong_version_says_which_it_takes() {
    let (schema, split) = (Schema::new().component::<u32>("gold"), |loot: Loot| (loot.gold,));
    assert_says(
        load(schema.clone().split("loot", 2, split)),
        &["takes the version that it reads", r#"`.migration_by_name("loot", 1)`"#],
    );
    assert_says(
        load(schema.component::<Loot>("loot").split("loot", 1, split)),
        &["a later one with `version`"],
    );
}

#[test]
fn a_shape_that_is_typed_like_json_or_rust_is_refused_with_the_right_form() {
    let define = |shape| Schema::new().define("curse", 1, shape);
    for shape in [r#"{"power": u8}"#, "{ by: entity, 'power': u8 }", "{“power”: u8}"] {
        assert_says(define(shape), &["without quotes"]);
    }
    assert_says(define("<Weak|Strong>"), &["`Idle:()`"]);
    define(r#"{\"power\": u8, it's: u8}"#).unwrap();
}

#[test]
fn a_delta_for_another_base_says_what_to_do() {
    let (schema, mut world, mut base, mut delta) =
        (Schema::new(), World::new(), Checkpoint::new(), Vec::new());
    schema.capture(&world, &mut base).unwrap();
    world.tick();
    schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
    assert_says(schema.apply_delta(&mut world, &delta), &["applied already"]);
    world.tick();
    assert_says(schema.apply_delta(&mut world, &delta), &["load a save of that state"]);
}

#[test]
fn an_edge_in_a_bundle_is_pointed_to_relate() {
    let mut world = World::new();
    world.spawn((7_u8,));
    assert_says(Schema::new().relation::<u8>("owes").save(&world), &["declared as a relation", "`relate`"]);
}
