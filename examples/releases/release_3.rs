//! A patch that removes fields and changes a number's type. Each needs a version and a migration by name.

pub use crate::release_2::{ARROWS, Arrow, Burning, Fuse, Gait, Owner, Purse, Stats, Weather, set_up};
use serde::{Deserialize, Serialize};
use slotworld::{Error, prelude::*};

/// `morale` is gone, and `xp` is wider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hero {
    pub belt: Vec<u16>,
    #[serde(alias = "name")]
    pub title: String,
    pub home: Option<Entity>,
    pub xp: u32,
    #[serde(default)]
    pub quests: u32,
}

/// `keys` is gone and `traps` is new, which would look the same if it had been renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chest {
    pub lock: u8,
    #[serde(default)]
    pub traps: u32,
}

/// The declarations that no later release changes.
pub fn lasting() -> Schema {
    Schema::new()
        .component::<Hero>("hero")
        .version("hero", 2)
        .migration_by_name("hero", 1)
        .dropped_field("hero", "morale") // A save of the first release lacks `quests` too.
        .component::<Chest>("chest")
        .version("chest", 2)
        .migration_by_name("chest", 1)
        .dropped_field("chest", "keys")
        .component::<Gait>("gait")
        .sparse::<Burning>("burning")
        .component::<Purse>("purse")
        .component::<Owner>("owner")
        .component::<Arrow>("arrow")
        .resource::<Weather>("weather")
        .set_up(set_up)
}

pub fn schema() -> Schema {
    lasting().component::<Stats>("stats").component::<Fuse>("fuse")
}

/// The part of the scene that no later release changes. It gives the hero, a fallen foe and a bomb.
pub fn cast(world: &mut World) -> Result<[Entity; 3], Error> {
    let home = Some(world.spawn((Chest { lock: 2, traps: 1 },)));
    let hero =
        world.spawn((Hero { belt: vec![4, 5, 6], title: "Ada".into(), home, xp: 200, quests: 1 }, Gait::Run));
    let (foe, bomb) = (world.spawn((Gait::Dead,)), world.spawn(()));
    world.sparse_mut().insert(bomb, Burning(7))?;
    world.spawn_from(ARROWS, ())?;
    world.insert_resource(Weather::Rain);
    Ok([hero, foe, bomb])
}

pub fn play(world: &mut World) -> Result<(), Error> {
    let [hero, foe, bomb] = cast(world)?;
    world.insert(hero, (Stats { health: 9, speed: 1.5 }, Purse(30)))?;
    world.insert(foe, (Purse(12),))?;
    world.insert(bomb, (Fuse { seconds: 2 }, Owner(hero)))
}
