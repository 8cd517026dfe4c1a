//! Access by name.

use crate::game::*;
use serde_json::json;
use slotworld::{Data, EntityBuilder, Error, SavedKind, prelude::*};
use std::collections::BTreeMap;

fn with_sets() -> Schema {
    schema().sparse::<u8>("heat").relation::<u16>("likes").renamed("hit_points", "health")
}

#[test]
fn the_types_are_listed_with_kind_version_and_shape() {
    let mut schema = with_sets().split("stats", 1, |old: u32| (Health(old),));
    schema.define("poison", 4, "{ dmg: i32 }").unwrap();
    let types: BTreeMap<_, _> =
        schema.types().map(|it| (it.name, (it.kind, it.version, it.shape, it.is_run_time))).collect();
    assert_eq!(types["health"], (SavedKind::Component, 3, "u32", false));
    assert_eq!(types["poison"], (SavedKind::Component, 4, "{dmg:i32}", true));
    assert_eq!(types["sprite"], (SavedKind::TransientComponent, 1, "", false));
    assert_eq!(types["likes"], (SavedKind::Relation, 1, "u16", false));
    assert!(types.len() == 14 && schema.types().is_sorted_by_key(|it| it.name));
}

#[test]
fn an_entity_lists_its_components_sparse_values_and_edges_both_ways() {
    let (schema, mut world) = (with_sets(), World::new());
    let [unit, friend] = [(); 2].map(|()| world.spawn((pos(1.0), Health(9), Sprite(1), 'x')));
    world.sparse_mut().insert(unit, 3_u8).unwrap();
    for (source, value, target) in [(friend, 1_u16, unit), (unit, 2, friend), (unit, 3, unit)] {
        world.relate(source, value, target).unwrap();
    }
    let listed =
        schema.values(&world, unit).unwrap().into_iter().map(|it| json!([it.name, it.edge, it.value]));
    let expected = json!([
        ["health", null, 9], ["pos", null, { "x": 1.0, "y": -1.0 }], ["sprite", null, null], ["heat", null, 3],
        ["likes", [unit, friend], 2], ["likes", [unit, unit], 3], ["likes", [friend, unit], 1],
    ]);
    assert_eq!(json!(Vec::from_iter(listed)), expected);
    world.despawn(unit);
    assert!(matches!(schema.values(&world, unit), Err(Error::NoSuchEntity(_))));
}

#[test]
fn setting_and_removing_equal_the_typed_calls() {
    let (schema, mut named, mut typed) = (with_sets(), played(), played());
    let [ship, sleeper] = [entity(1, 1), entity(4, 1)];
    for it in [ship, sleeper] {
        schema.set(&mut named, it, "hit_points", json!(7)).unwrap();
        schema.set(&mut named, it, "order", json!({ "Say": "hi" })).unwrap();
        schema.set(&mut named, it, "sprite", json!(null)).unwrap();
        schema.set(&mut named, it, "heat", json!(2)).unwrap();
        typed.insert(it, (Health(7),)).unwrap();
        typed.insert(it, (Order::Say("hi".into()),)).unwrap();
        typed.insert(it, (Sprite(0),)).unwrap();
        typed.sparse_mut().insert(it, 2_u8).unwrap();
    }
    assert_eq!(json!(schema.get(&named, sleeper, "heat").unwrap()), json!(2));
    assert_eq!(
        ["pos", "pos", "heat", "heat"].map(|it| schema.remove(&mut named, ship, it).unwrap()),
        [true, false, true, false]
    );
    typed.remove::<Pos>(ship);
    typed.sparse_mut::<u8>().remove(ship);
    named.check_invariants().unwrap();
    assert_eq!(schema.save(&named).unwrap(), schema.save(&typed).unwrap());
    assert!(["pos", "heat", "links"].iter().all(|name| schema.get(&named, ship, name).unwrap().is_none()));
}

#[test]
fn resources_have_twins_and_a_pool_keeps_its_hooks() {
    let (schema, mut world) = (schema(), played());
    schema.set_resource(&mut world, "player", json!("3v1")).unwrap();
    assert_eq!(world.resource(), Some(&Player(entity(3, 1))));
    assert_eq!(json!(schema.get_resource(&world, "player").unwrap()), json!("3v1"));
    assert_eq!([(); 2].map(|()| schema.remove_resource(&mut world, "player").unwrap()), [true, false]);
    assert!(schema.get_resource(&world, "player").unwrap().is_none());
    schema.set_resource(&mut world, "cache", json!(null)).unwrap();
    assert_eq!(world.resource(), Some(&Cache(0)));

    let (voices, mut fresh) = (json!(schema.get_resource(&world, "voices").unwrap()), set_up());
    schema.set_resource(&mut fresh, "voices", &voices).unwrap();
    assert_eq!(fresh.resource::<Pool<Vec<u8>>>().unwrap().as_slice(), [[2], [3]]);
    assert_says(
        schema.set_resource(&mut World::new(), "voices", &voices).unwrap_err(),
        &["no pool `voices`"],
    );
}

#[test]
fn a_bad_value_name_or_entity_is_named_and_changes_nothing() {
    let (schema, mut world) = (with_sets(), played());
    let (ship, before) = (entity(1, 1), schema.save(&world).unwrap());
    let deep = (0..500).fold(json!(0), |inner, _| json!([inner]));
    for (name, value, words) in [
        ("health", json!(-1), &["`health`", "-1", "u32"][..]),
        ("heat", json!(256), &["`heat`", "256"]),
        ("pos", json!({ "x": 1e300, "y": 0 }), &["at `x`", "does not fit `f32`"]),
        ("pos", json!({ "x": 1 }), &["missing field `y`"]),
        ("pos", json!({ "x": 1, "y": 2, "z": 3 }), &["unknown field `z`"]),
        ("links", json!({ "leader": "1v1", "squad": ["2v1", 5] }), &["at `squad[1]`"]),
        ("order", json!({ "Go": deep }), &["`order`"]),
        ("helth", json!(1), &["`helth`", "health"]),
        ("\u{1b}[2J", json!(1), &["`\\u{1b}[2J`"]),
        ("player", json!(1), &["unknown name `player`"]),
        ("likes", json!(1), &["unknown name `likes`", "it is a relation"]),
    ] {
        assert_says(schema.set(&mut world, ship, name, value).unwrap_err(), words);
    }
    assert_says(schema.set_resource(&mut world, "player", json!(7)).unwrap_err(), &["`player`"]);
    assert_says(schema.get_resource(&world, "pos").unwrap_err(), &["unknown name `pos`"]);
    let dead = entity(2, 1);
    assert!(matches!(schema.set(&mut world, dead, "heat", json!(1)), Err(Error::NoSuchEntity(_))));
    assert!(
        schema.get(&world, dead, "pos").unwrap().is_none()
            && !schema.remove(&mut world, dead, "pos").unwrap()
    );
    assert_eq!(schema.save(&world).unwrap(), before);
    assert!(matches!(
        schema.component::<u8>("pos").get(&world, ship, "pos"),
        Err(Error::InvalidSchema { .. })
    ));
}

#[test]
fn a_builder_spawns_named_values_with_no_table_on_the_way() {
    let (schema, mut builder, mut named, mut typed) =
        (schema(), EntityBuilder::new(), World::new(), World::new());
    schema.add_to(&mut builder, "pos", json!({ "x": 1, "y": -1 })).unwrap();
    schema.add_to(&mut builder, "health", json!(1)).unwrap();
    schema.add_to(&mut builder, "health", json!(2)).unwrap();
    schema.add_to(&mut builder, "burning", json!(7)).unwrap_err();
    schema.add_to(&mut builder, "sprite", json!(null)).unwrap();
    named.spawn_built(&mut builder);
    typed.spawn((pos(1.0), Health(2), Sprite(0)));
    assert_same(&named, &typed);
}

#[test]
fn a_selection_has_the_order_of_a_query_and_looks_into_sets() {
    let (schema, mut world) = (with_sets(), played());
    let select = |world: &World, with: &[&str], without: &[&str]| {
        Vec::from_iter(schema.select(world, with.iter().copied(), without.iter().copied()).unwrap())
    };
    let query = world.query::<Entity>().filtered::<(With<Pos>, Without<Sprite>)>();
    assert_eq!(select(&world, &["pos"], &["sprite", "heat"]), Vec::from_iter(query.iter()));
    assert_eq!(Vec::from_iter(schema.select(&world, [], []).unwrap().include_disabled()), order_of(&world));
    assert_eq!(select(&world, &["pos", "heat"], &[]), []);

    let [ship, turret] = [entity(1, 1), entity(3, 1)];
    [ship, turret].into_iter().for_each(|it| world.sparse_mut().insert(it, 1_u8).unwrap());
    world.relate(ship, 1_u16, turret).unwrap();
    assert_eq!(select(&world, &["heat"], &["likes"]), [turret]);
    assert_eq!(select(&world, &["likes", "health"], &[]), [ship]);
    for hot in schema.select(&world, ["heat"], []).unwrap().collect::<Vec<_>>() {
        assert!(schema.remove(&mut world, hot, "heat").unwrap());
    }
    assert_says(schema.select(&world, ["pos"], ["plyer"]).unwrap_err(), &["`plyer`"]);
}

#[test]
fn data_keeps_entities_apart_from_strings_and_numbers_both_ways() {
    type Odd = (Entity, String, u64, Option<Option<()>>, uuid::Uuid, Order, u128);
    let (schema, mut world) = (Schema::new().component::<Odd>("odd"), World::new());
    let [first, second] = [(); 2].map(|()| world.spawn(()));
    let odd: Odd =
        (first, first.to_string(), first.to_bits(), Some(None), uuid::Uuid::max(), Order::Idle, u128::MAX);
    world.insert(first, (odd.clone(),)).unwrap();
    let Data::List(mut parts) = schema.get(&world, first, "odd").unwrap().unwrap().to_data().unwrap() else {
        panic!()
    };
    let expected = [Data::Entity(first), Data::Text("1v1".into()), Data::Integer(1 << 32 | 1)];
    assert_eq!(parts[..3], expected);
    schema.set(&mut world, second, "odd", &Data::List(parts.clone())).unwrap();
    assert_eq!(world.get(second), Some(&odd));

    for (at, wrong) in [(0, &expected[2]), (2, &expected[0]), (2, &Data::Float(0.5)), (6, &Data::Integer(-1))]
    {
        let right = std::mem::replace(&mut parts[at], wrong.clone());
        assert_says(
            schema.set(&mut world, second, "odd", &Data::List(parts.clone())).unwrap_err(),
            &[&format!("[{at}]")],
        );
        parts[at] = right;
    }
}

#[test]
fn data_has_the_names_that_a_rust_type_writes_and_not_their_aliases() {
    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Stance {
        #[serde(alias = "Idle")]
        Rest(()),
    }
    let (schema, mut world) = (Schema::new().component::<Stance>("stance"), World::new());
    let [unit, other] = [world.spawn((Stance::Rest(()),)), world.spawn(())];
    let data = schema.get(&world, unit, "stance").unwrap().unwrap().to_data().unwrap();
    assert_eq!(data, Data::Map(vec![(Data::Text("Rest".into()), Data::Null)]));
    schema.set(&mut world, other, "stance", &data).unwrap();
    assert_eq!(world.get(other), Some(&Stance::Rest(())));
}

#[test]
fn counting_skipping_and_folding_a_selection_agree_with_walking_it() {
    let schema = Schema::new().component::<u8>("a").component::<u16>("b").sparse::<u32>("s");
    let mut world = World::new();
    for n in 0..20_u8 {
        let entity = match n % 3 {
            0 => world.spawn((n,)),
            1 => world.spawn((0_u16,)),
            _ => world.spawn((n, 0_u16)),
        };
        if n % 2 == 0 {
            world.sparse_mut().insert(entity, 0_u32).unwrap();
        }
        if n % 5 == 0 {
            world.disable(entity).unwrap();
        }
    }
    for with in [&[][..], &["a"], &["a", "b"], &["b", "s"]] {
        let enabled = schema.select(&world, with.iter().copied(), []).unwrap();
        for selection in [enabled.clone().include_disabled(), enabled] {
            let mut walk = selection.clone();
            let all: Vec<Entity> = std::iter::from_fn(|| walk.next()).collect();
            assert!(!all.is_empty());
            for n in 0..all.len() + 2 {
                let mut rest = selection.clone();
                assert_eq!(rest.nth(n), all.get(n).copied());
                assert_eq!(rest.clone().count(), all.len().saturating_sub(n + 1));
                let mut folded = Vec::new();
                rest.clone().for_each(|entity| folded.push(entity));
                assert_eq!(folded, all.get(n + 1..).unwrap_or_default());
                assert_eq!(rest.next(), all.get(n + 1).copied());
            }
        }
    }
}
