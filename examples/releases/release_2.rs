//! A patch whose changes can lose nothing, and so need no declaration.

pub use crate::release_1::{ARROWS, Arrow, Burning, Chest, Fuse, Owner, Purse, Stats};
use serde::{Deserialize, Serialize};
use slotworld::{Error, prelude::*};

/// Its fields are in another order. One is renamed, one is now optional, an array has become a `Vec`, and one is new.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hero {
    pub belt: Vec<u16>,
    #[serde(alias = "name")]
    pub title: String,
    pub home: Option<Entity>,
    pub morale: f32,
    pub xp: u8,
    #[serde(default)]
    pub quests: u32,
}

/// It has a new variant at the front, the others are in another order, and two are merged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Gait {
    Swim,
    Dead,
    #[serde(alias = "Jog")]
    Run,
    Idle,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Weather {
    Clear,
    Rain,
}

/// The pool has grown, and there is a new resource. An old save undoes neither.
pub fn set_up(world: &mut World) -> Result<(), Error> {
    world.add_pool(EntityPool::new("arrows", 16).with(Arrow))?;
    world.insert_resource(Weather::Clear);
    Ok(())
}

pub fn schema() -> Schema {
    Schema::new()
        .component::<Hero>("hero")
        .component::<Gait>("gait")
        .component::<Stats>("stats")
        .component::<Chest>("chest")
        .component::<Fuse>("fuse")
        .sparse::<Burning>("burning") // It was in the tables.
        .component::<Purse>("purse")
        .component::<Owner>("owner")
        .component::<Arrow>("arrow")
        .resource::<Weather>("weather")
        .set_up(set_up)
}

pub fn play(world: &mut World) -> Result<(), Error> {
    let home = Some(world.spawn((Chest { lock: 2, keys: 3 },)));
    let hero = Hero { belt: vec![4, 5, 6], title: "Ada".into(), home, morale: 0.5, xp: 200, quests: 1 };
    let hero = world.spawn((hero, Gait::Run, Stats { health: 9, speed: 1.5 }, Purse(30)));
    world.spawn((Gait::Dead, Purse(12)));
    let bomb = world.spawn((Fuse { seconds: 2 }, Owner(hero)));
    world.sparse_mut().insert(bomb, Burning(7))?;
    world.spawn_from(ARROWS, ())?;
    world.insert_resource(Weather::Rain);
    Ok(())
}
