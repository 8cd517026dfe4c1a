//! The golden files of format 1. They are never regenerated, and tests/golden/SHA256SUMS holds them to that.

use crate::game::*;
use crate::raw::{Raw, handle, upgraded, without_set_up};
use slotworld::prelude::*;
use slotworld::{Budget, SavedKind};

const WORLD: &[u8] = include_bytes!("../golden/v1-world.sav");
const SCENE: &[u8] = include_bytes!("../golden/v1-scene.sav");
const RETIRED: &[u8] = include_bytes!("../golden/v1-retired.sav");
const POOL_ID: &[u8] = include_bytes!("../golden/v1-pool-id.sav");
const JSON: &str = include_str!("../golden/v1-world.json");
const RON: &str = include_str!("../golden/v1-world.ron");
const BUDGET: &str = include_str!("../golden/v1-budget.json");
const DIGEST: u64 = 0xb285_9ad4_4878_5902;

pub fn loaded(save: &[u8]) -> World {
    let mut world = set_up();
    schema().load(&mut world, save).unwrap();
    world.check_invariants().unwrap();
    world
}

#[test]
fn the_golden_world_opens_whole() {
    let mut world = loaded(WORLD);
    assert_same(&world, &played());
    assert_eq!(schema().checksum(&world).unwrap(), DIGEST);
    assert_eq!(without_set_up(&schema().save(&world).unwrap()), upgraded(WORLD));

    let [ship, turret, sleeper, scout] = [1, 3, 4, 6].map(|index| entity(index, 1));
    assert_eq!((world.len(), world.ticks()), (8, 2));
    assert_eq!(world.resource(), Some(&Player(ship)));
    assert_eq!(world.get(ship), Some(&Pos { x: 1.5, y: -1.5 }));
    assert_eq!((world.get(ship), world.resource()), (Some(&Sprite(0)), Some(&Cache(0))));
    assert_eq!(world.get(scout), Some(&Order::Go { to: pos(0.1), within: 0.1 + 0.2 }));
    assert_eq!(world.get::<Links>(scout).unwrap().squad, [turret, ship]);
    assert!(world.contains(sleeper) && !world.is_enabled(sleeper));
    assert!(world.hierarchy().children(ship).eq([scout, turret]));
    assert!(world.pool_members(BULLETS).eq([entity(10, 1), entity(9, 2)]));
    assert_eq!((world.pool_usage(BULLETS).unwrap().limit, world.lifetime(entity(9, 2))), (3, Some(7)));
    assert_eq!(
        (world.events().iter().as_slice(), world.events().pending()),
        (&[Hit(ship, 1)][..], &[Hit(turret, 2)][..])
    );
    let changes = world.changes::<Health>().unwrap();
    assert_eq!((changes.added(), changes.changed(), changes.removed().len()), (&[scout][..], &[ship][..], 2));
    assert_eq!(world.resource::<Arena<String>>().unwrap().as_slice(), ["c", "b"]);
    assert_eq!(world.resource::<Pool<Vec<u8>>>().unwrap().as_slice(), [[2], [3]]);
    world.tick();
    assert_eq!(world.changes::<Health>().unwrap().changed(), [turret]);
    assert_eq!([(); 3].map(|()| world.spawn(())), [entity(2, 2), entity(5, 2), entity(11, 1)]);
}

#[test]
fn the_golden_texts_open_whole() {
    let json = schema().from_text(&mut serde_json::Deserializer::from_str(JSON)).unwrap();
    let ron = schema().from_text(&mut ron::Deserializer::from_str(RON).unwrap()).unwrap();
    assert_same(&loaded(&json), &played());
    assert_same(&loaded(&ron), &played());
}

#[test]
fn the_golden_scene_merges() {
    let mut world = set_up();
    let map = schema().merge(&mut world, SCENE).unwrap();
    let [ship, turret, scout, bullet] = [1, 3, 6, 10].map(|index| map.get(entity(index, 1)).unwrap());
    assert_eq!((world.len(), world.get(ship)), (4, Some(&Health(9))));
    assert_eq!(world.get::<Links>(scout).unwrap().squad, [turret, ship]);
    assert!(world.hierarchy().children(ship).eq([scout, turret]));
    assert_eq!((world.pool_of(bullet), world.lifetime(bullet)), (Some(BULLETS), Some(7)));
}

#[test]
fn a_golden_retired_slot_stays_retired() {
    let mut world = loaded(RETIRED);
    assert_eq!([(); 2].map(|()| world.spawn(())), [entity(2, 1 << 31), entity(3, 1)]);
}

#[test]
fn golden_pool_ids_open_and_follow_a_renamed_pool() {
    let schema = || Schema::new().component::<PoolId>("fires").resource::<Vec<PoolId>>("armoury");
    for (schema, name) in [(schema(), "bullets"), (schema().renamed_pool("bullets", "shots"), "shots")] {
        let mut world = World::new();
        let pool = world.add_pool(EntityPool::new(name, 2)).unwrap();
        schema.load(&mut world, POOL_ID).unwrap();
        assert_eq!((world.get(entity(1, 1)), world.pool_of(entity(2, 1))), (Some(&pool), Some(pool)));
        assert_eq!(world.resource(), Some(&vec![PoolId::new("rockets"), pool]));
        assert_eq!(without_set_up(&schema.save(&world).unwrap()) == upgraded(POOL_ID), name == "bullets");
    }
}

#[test]
fn the_golden_budget_applies() {
    let mut world = set_up();
    schema().apply_budget(&mut world, &serde_json::from_str::<Budget>(BUDGET).unwrap()).unwrap();
    schema().load(&mut world, WORLD).unwrap();
    assert_eq!(world.memory_report().grown().count(), 0, "{}", world.memory_report());
}

#[test]
fn the_bytes_are_as_documented() {
    const PLAIN: u8 = 0;
    let mut world = World::new();
    let [a, b, c] = [1, 2, 3].map(|n| world.spawn((Health(n),)));
    world.despawn(b);
    world.set_parent(c, a).unwrap();
    world.set_lifetime(c, 5).unwrap();
    world.insert_resource(Player(a));
    world.send(Hit(c, 7));
    world.keep_events::<Hit>(9);
    let (a, c) = (handle(1, 1), handle(3, 1));
    let settings = [("hit", "keep_events", 9_u32), ("player", "resource", 0)];
    let raw = Raw::new(&[("health", 0, 3, "u32"), ("hit", 2, 1, "(entity,u8)"), ("player", 1, 1, "entity")])
        .section("GAME", 4_u32)
        .section("SETU", &settings[..])
        .world(&[handle(2, 2)], &[])
        .table(&[a, c])
        .section("COLM", ("health", PLAIN, 1_u32, 3_u32))
        .section("EVNT", ("hit", PLAIN, 0_u64, 1_u64, c, 7_u8))
        .section("RSRC", ("player", PLAIN, a))
        .ending(&[(a, c)], &[(c, 5)]);
    let schema = Schema::new().component::<Health>("health").event::<Hit>("hit").resource::<Player>("player");
    assert_eq!(schema.version("health", 3).game_version(4).save(&world).unwrap(), raw.needing(3, &[]));
}

#[test]
fn inspect_needs_no_schema() {
    let info = slotworld::inspect(WORLD).unwrap();
    assert_eq!((info.format_version, info.bytes, info.ticks, info.entities), (1, WORLD.len(), Some(2), 8));
    assert_eq!(
        info.pools.iter().map(|it| (&*it.name, it.live, it.limit)).collect::<Vec<_>>(),
        [("bullets", 2, 3)]
    );
    let of = |name| info.types.iter().find(|it| it.name == name).unwrap();
    assert_eq!((of("pos").count, of("pos").bytes, &*of("pos").shape), (6, 48, "{x:f32,y:f32}"));
    assert_eq!((of("health").version, of("health").count, of("health").bytes), (3, 4, 32));
    assert_eq!((of("hit").kind, of("hit").count), (SavedKind::Event, 2));
    assert_eq!((of("sprite").kind, of("sprite").bytes), (SavedKind::TransientComponent, 0));
    assert_says(&info, &["8 entities", "{x:f32,y:f32}", "pool bullets: 2 of 3"]);
    assert_eq!(slotworld::inspect(SCENE).unwrap().ticks, None);
}
