//! A small world that has something of everything that the inspector shows.

use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use std::collections::BTreeMap;

pub const HOSTILE_NAME: &str = "<img src=x onerror=alert(1)>\u{1b}[2J\u{9b}\u{202e}\n";

#[derive(Clone, Serialize, Deserialize)]
pub struct Pos {
    pub x: f32,
    pub y: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Idle,
    Anchor,
    Follow { leader: Entity },
}

/// What JavaScript's numbers, or JSON, cannot hold.
#[derive(Clone, Serialize, Deserialize)]
pub struct Exact {
    pub seed: u64,
    pub wide: u128,
    pub debt: i64,
    pub ratio: f64,
    pub range: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tows(pub u8);

#[derive(Clone, Serialize, Deserialize)]
pub struct Leak(pub u8);

#[derive(Clone, Serialize, Deserialize)]
pub struct Weather {
    pub wind: u8,
    pub warnings: BTreeMap<String, u8>,
}

pub fn schema() -> Schema {
    Schema::new()
        .component::<String>("name")
        .component::<Pos>("pos")
        .component::<u8>("hp")
        .component::<Order>("order")
        .component::<Exact>("exact")
        .component::<u32>("crate")
        .component::<Vec<u8>>("log")
        .sparse::<Leak>("leak")
        .relation::<Tows>("tows")
        .resource::<Weather>("weather")
}

pub fn entity(handle: &str) -> Entity {
    handle.parse().unwrap()
}

/// | Entity | Is |
/// |---|---|
/// | `1v1` | a ship that sails, tows `2v1`, and has the child `3v1` |
/// | `2v1` | a barge with a hostile name and a leak, which follows `4v1` |
/// | `3v1` | a mast, with the exact numbers |
/// | `4v1` | dead |
/// | from `5v1` | 120 crates |
pub fn world() -> World {
    let mut world = World::new();
    let ship = world.spawn(("Aurora".to_string(), Pos { x: 0.0, y: 0.1 }, 100_u8, Order::Idle));
    let barge = world.spawn((HOSTILE_NAME.to_string(), 40_u8, Order::Follow { leader: entity("4v1") }));
    let exact =
        Exact { seed: u64::MAX, wide: u128::MAX, debt: i64::MIN, ratio: f64::NAN, range: f32::INFINITY };
    let (mast, wreck) = (world.spawn((exact,)), world.spawn(()));
    world.reserve::<(u32,)>(200);
    world.spawn_batch((0..120_u32).map(|number| (number,)));
    world.despawn(wreck);
    world.set_parent(mast, ship).unwrap();
    world.relate(ship, Tows(30), barge).unwrap();
    world.sparse_mut().insert(barge, Leak(2)).unwrap();
    world.add_pool(EntityPool::new("buoys", 16).with(0_u32)).unwrap();
    world.insert_resource(Weather { wind: 3, warnings: [("fog".into(), 1)].into() });
    world
}

/// The same world on a peer that has diverged.
pub fn diverged_world() -> World {
    let mut world = world();
    world.get_mut::<Pos>(entity("1v1")).unwrap().y = 0.25;
    world.insert(entity("2v1"), (Order::Anchor,)).unwrap();
    world.get_mut::<Exact>(entity("3v1")).unwrap().seed -= 1;
    world.despawn(entity("5v1"));
    world.sparse_mut::<Leak>().remove(entity("2v1"));
    world.relate(entity("1v1"), Tows(31), entity("2v1")).unwrap();
    world.resource_mut::<Weather>().unwrap().warnings.insert("cold".into(), 2);
    world
}

/// After it and a tick, the ship's `x` is the world's number of ticks.
pub fn sail(mut ships: Query<&mut Pos>) {
    ships.for_each(|pos| pos.x += 1.0);
}
