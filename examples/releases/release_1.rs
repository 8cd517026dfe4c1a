//! The game as it first shipped.

use serde::{Deserialize, Serialize};
use slotworld::{Error, prelude::*};

#[derive(Clone, Serialize, Deserialize)]
pub struct Hero {
    pub name: String,
    pub xp: u8,
    pub morale: f32,
    pub home: Entity,
    pub belt: [u16; 3],
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Gait {
    Idle,
    Jog,
    Run,
    Dead,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Stats {
    pub health: u32,
    pub speed: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Chest {
    pub lock: u8,
    pub keys: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fuse {
    pub seconds: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Burning(pub u8);

#[derive(Clone, Serialize, Deserialize)]
pub struct Purse(pub u32);

#[derive(Clone, Serialize, Deserialize)]
pub struct Owner(pub Entity);

#[derive(Clone, Serialize, Deserialize)]
pub struct Arrow;

pub const ARROWS: PoolId = PoolId::new("arrows");

pub fn schema() -> Schema {
    Schema::new()
        .component::<Hero>("hero")
        .component::<Gait>("gait")
        .component::<Stats>("stats")
        .component::<Chest>("chest")
        .component::<Fuse>("fuse")
        .component::<Burning>("burning")
        .component::<Purse>("purse")
        .component::<Owner>("owner")
        .component::<Arrow>("arrow")
        .set_up(|world| world.add_pool(EntityPool::new("arrows", 4).with(Arrow)).map(drop))
}

pub fn play(world: &mut World) -> Result<(), Error> {
    let home = world.spawn((Chest { lock: 2, keys: 3 },));
    let hero = Hero { name: "Ada".into(), xp: 200, morale: 0.5, home, belt: [4, 5, 6] };
    let hero = world.spawn((hero, Gait::Jog, Stats { health: 9, speed: 1.5 }, Purse(30)));
    world.spawn((Gait::Dead, Purse(12)));
    world.spawn((Fuse { seconds: 2 }, Burning(7), Owner(hero)));
    world.spawn_from(ARROWS, ())?;
    Ok(())
}
