//! A small game that uses every kind of state. The golden files hold it, so its types are fixed.

use serde::{Deserialize, Serialize};
use slotworld::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pos {
    pub x: f32,
    pub y: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Burning;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Links {
    pub leader: Entity,
    pub target: Option<Entity>,
    pub squad: Vec<Entity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Idle,
    Say(String),
    Go { to: Pos, within: f64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Player(pub Entity);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit(pub Entity, pub u8);

#[derive(Debug, Default, PartialEq)]
pub struct Sprite(pub u32);

#[derive(Debug, Default, PartialEq)]
pub struct Cache(pub u32);

#[derive(Debug, PartialEq)]
pub struct Volume(pub u32);

pub const BULLETS: PoolId = PoolId::new("bullets");

pub fn pos(x: f32) -> Pos {
    Pos { x, y: -x }
}

pub fn schema() -> Schema {
    Schema::new()
        .component::<Pos>("pos")
        .component::<Health>("health")
        .version("health", 3)
        .component::<Burning>("burning")
        .component::<Links>("links")
        .component::<Order>("order")
        .transient_component("sprite", Sprite::default)
        .resource::<Player>("player")
        .resource::<Arena<String>>("names")
        .pool_resource::<Vec<u8>>("voices")
        .transient_resource("cache", Cache::default)
        .local_resource::<Volume>()
        .event::<Hit>("hit")
}

/// A world with its set-up and no state.
pub fn set_up() -> World {
    let mut world = World::new();
    let bullets = EntityPool::new("bullets", 2).with(pos(0.0)).overflow(Overflow::EvictOldest).lifetime(9);
    world.add_pool(bullets).unwrap();
    world.track::<Health>();
    let voices = Pool::builder(2, Vec::<u8>::new, Vec::clear).overflow(Overflow::EvictOldest);
    world.insert_resource(voices.build().unwrap());
    world
}

pub fn played() -> World {
    let mut world = set_up();
    let ship = world.spawn((pos(1.5), Health(10), Sprite(7)));
    let [wreck, turret, sleeper, doomed] = [2, 3, 4, 5].map(|n| world.spawn((pos(n as f32), Health(n))));
    let order = Order::Go { to: pos(0.1), within: 0.1 + 0.2 };
    let scout = world.spawn((Links { leader: ship, target: Some(wreck), squad: vec![turret, ship] }, order));
    world.spawn((Order::Say("grüß \"dich\"".into()),));
    world.spawn((Order::Idle, Pos { x: f32::INFINITY, y: -0.0 }));
    world.insert(turret, (Burning,)).unwrap();
    world.remove::<Burning>(turret);
    world.set_parent(scout, ship).unwrap();
    world.set_parent(turret, ship).unwrap();
    world.disable(sleeper).unwrap();
    for x in [6.0, 7.0, 8.0] {
        world.spawn_from(BULLETS, (pos(x),)).unwrap();
    }
    world.set_pool_limit(BULLETS, 3).unwrap();
    world.tick();
    world.get_mut::<Health>(ship).unwrap().0 = 9;
    world.insert(scout, (Health(1),)).unwrap();
    world.despawn(doomed);
    world.despawn(wreck);
    world.send(Hit(ship, 1));
    world.tick();
    world.send(Hit(turret, 2));
    world.get_mut::<Health>(turret).unwrap().0 = 30;

    let mut names: Arena<String> = ["a", "b", "c"].map(String::from).into_iter().collect();
    names.remove(names.handles()[0]);
    world.insert_resource(names);
    world.insert_resource(Player(ship));
    world.insert_resource(Cache(5));
    let voices = world.resource_mut::<Pool<Vec<u8>>>().unwrap();
    for note in 1..=3 {
        voices.acquire_with(|voice| voice.push(note)).unwrap();
    }
    world
}

pub fn entity(index: u32, generation: u32) -> Entity {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).unwrap()
}

pub fn order_of(world: &World) -> Vec<Entity> {
    world.query::<Entity>().filtered::<IncludeDisabled>().into_iter().collect()
}

/// Saves, and loads into a world that has only been set up.
pub fn reloaded(world: &World) -> World {
    let mut copy = set_up();
    schema().load(&mut copy, &schema().save(world).unwrap()).unwrap();
    copy.check_invariants().unwrap();
    copy
}

#[track_caller]
pub fn assert_same(a: &World, b: &World) {
    assert_eq!(schema().diff(a, b).unwrap(), []);
    assert_eq!(schema().checksum(a).unwrap(), schema().checksum(b).unwrap());
    assert_eq!(schema().save(a).unwrap(), schema().save(b).unwrap());
}

#[track_caller]
pub fn assert_says(error: impl std::fmt::Display, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
