//! Files of an old version of a game, opened through every kind of rename and migration.

use crate::budgets::budget_in;
use crate::formats::*;
use crate::game::{Burn, Chat, Hp, Likes, Pos, Score, Stun, entity};
use crate::pinned::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::prelude::*;

/// A migration by name cannot read compact MessagePack, which has no names.
const WORLDS: [Golden; 6] = [
    golden!("old.sav"),
    golden!("old.json"),
    golden!("old.ron"),
    golden!("old.toml"),
    golden!("old.cbor"),
    golden!("old.named-msgpack"),
];
const SCENE: Golden = golden!("old-scene.sav");
const BUDGET: Golden = golden!("old-budget.json");
const SHOTS: PoolId = PoolId::new("shots");

#[derive(Clone, Serialize, Deserialize)]
struct OldLoot {
    weight: u8,
    gold: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Loot {
    #[serde(default)]
    gems: u16,
    #[serde(alias = "gold")]
    coins: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct OldStats(u16, i8);

fn old_schema() -> Schema {
    let mut schema = Schema::new()
        .component::<OldLoot>("loot")
        .component::<OldStats>("stats")
        .component::<PoolId>("fires")
        .component::<u8>("junk")
        .resource::<u16>("points")
        .event::<Chat>("talk")
        .sparse::<Burn>("fire")
        .sparse::<Stun>("daze")
        .relation::<u32>("likes");
    schema.define("mod.bite", 1, "{damage:u8}").unwrap();
    schema
}

fn old_world() -> World {
    let mut world = World::new();
    let bullets = world.add_pool(EntityPool::new("bullets", 3)).unwrap();
    let sparks = world.add_pool(EntityPool::new("sparks", 1)).unwrap();
    world.add_relation(Relation::<u32>::new()).unwrap();
    world.track::<PoolId>();
    let a = world.spawn((OldLoot { weight: 1, gold: 7 }, OldStats(30, -4), bullets, 0_u8));
    let [b, _] = [bullets, sparks].map(|pool| world.spawn_from(pool, ()).unwrap().handle);
    old_schema().set(&mut world, b, "mod.bite", json!({ "damage": 3 })).unwrap();
    world.sparse_mut().insert(b, Burn(2, a)).unwrap();
    world.sparse_mut().insert(a, Stun).unwrap();
    world.relate(a, 5_u32, b).unwrap();
    world.insert_resource(12_u16);
    world.send(Chat(1));
    world.tick();
    world
}

fn new_schema() -> Schema {
    let mut schema = Schema::new();
    schema.define("mod.bite", 2, "{harm/damage:u32,ticks:u16}").unwrap();
    schema
        .migration_by_name("mod.bite", 1)
        .component::<Loot>("loot")
        .version("loot", 2)
        .migration_by_name("loot", 1)
        .dropped_field("loot", "weight") // The release did not ask for this line. The changelog says to add it.
        .component::<Hp>("hp")
        .component::<Pos>("pos")
        .split("stats", 1, |OldStats(hp, x)| (Hp(hp), Pos(x, 0)))
        .component::<PoolId>("fires")
        .dropped("junk")
        .dropped("daze")
        .resource::<Score>("score")
        .renamed("points", "score")
        .version("score", 3)
        .migration("score", 1, |points: u16| u32::from(points) + 1)
        .migration("score", 2, |points: u32| Score(100 * points))
        .resource_or("weather", || 4_u8)
        .event::<Chat>("chat")
        .renamed("talk", "chat")
        .sparse::<Burn>("burn")
        .renamed("fire", "burn")
        .relation::<Likes>("likes")
        .version("likes", 2)
        .migration("likes", 1, |old: u32| Likes(-(old as i8)))
        .renamed_pool("bullets", "shots")
        .dropped_pool("sparks")
}

fn new_world() -> World {
    let mut world = World::new();
    world.add_pool(EntityPool::new("shots", 8)).unwrap();
    world.add_relation(Relation::<Likes>::new()).unwrap();
    world.track::<PoolId>();
    world
}

#[track_caller]
fn assert_migrated(world: &World, [a, b, c]: [Entity; 3]) {
    assert_eq!(world.get(a), Some(&Loot { gems: 0, coins: 7 }));
    assert_eq!((world.get(a), world.get(a), world.get(a)), (Some(&Hp(30)), Some(&Pos(-4, 0)), Some(&SHOTS)));
    assert_eq!((world.len(), world.pool_of(b), world.pool_of(c)), (3, Some(SHOTS), None));
    assert_eq!(world.sparse::<Burn>().get(b).map(|it| (it.0, it.1)), Some((2, a)));
    assert_eq!(world.relations::<Likes>().get(a, b).map(|it| it.0), Some(-5));
    let bite = serde_json::to_string(&new_schema().get(world, b, "mod.bite").unwrap()).unwrap();
    assert_eq!(bite, r#"{"harm":3,"ticks":0}"#);
}

#[test]
fn the_old_world_gives_what_the_released_files_hold() {
    let (schema, world) = (old_schema(), old_world());
    let save = schema.save(&world).unwrap();
    WORLDS[0].assert_upgrades_to(&save);
    assert_spell(&schema, &save, &WORLDS[1..]);
    assert_json(&schema, &save, &WORLDS[1], &["daze"]);
    SCENE.assert_upgrades_to(&schema.save_entities(&world, [1, 2, 3].map(|index| entity(index, 1))).unwrap());
    BUDGET.assert_is(&write_like(&BUDGET, &schema.budget(&world, 0.0).unwrap()));
}

#[test]
fn the_old_save_and_its_texts_migrate() {
    for file in WORLDS {
        let (schema, mut world) = (new_schema(), new_world());
        schema.apply_budget(&mut world, &budget_in(&BUDGET)).unwrap();
        schema.load(&mut world, &save_in(&schema, &file)).unwrap();
        assert_migrated(&world, [1, 2, 3].map(|index| entity(index, 1)));
        assert_eq!((world.resource::<Score>().unwrap().0, world.resource()), (1300, Some(&4_u8)));
        assert!(world.events::<Chat>().iter().map(|it| it.0).eq([1]));
        assert_eq!(world.changes::<PoolId>().unwrap().added(), [entity(1, 1)]);
        assert_eq!(world.pool_usage(SHOTS).unwrap().limit, 3);
        assert_digest(&schema, &mut world, 0x8efa_f227_2d21_3cba);
    }
}

#[test]
fn the_old_scene_migrates() {
    let (schema, mut world) = (new_schema(), new_world());
    let map = schema.merge(&mut world, SCENE.bytes).unwrap();
    assert_migrated(&world, [1, 2, 3].map(|index| map.get(entity(index, 1)).unwrap()));
    assert_digest(&schema, &mut world, 0xcaad_138f_eaf9_742a);
}
