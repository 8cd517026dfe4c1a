//! A patch that changes what a number means, and splits a component. Each needs code, and the old type to read with.

pub use crate::release_3::{Fuse as FuseV1, Owner, Purse, Stats as StatsV1, cast, lasting};
use serde::{Deserialize, Serialize};
use slotworld::{Error, prelude::*};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fuse {
    pub ticks: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Health(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speed(pub f32);

/// Adds the declarations that the next release keeps.
pub fn with_migrations(schema: Schema) -> Schema {
    schema
        .component::<Fuse>("fuse")
        .version("fuse", 2)
        .migration("fuse", 1, |old: FuseV1| Fuse { ticks: 60 * u32::from(old.seconds) })
        .component::<Speed>("speed")
        .split("stats", 1, |old: StatsV1| (Health(old.health), Speed(old.speed)))
}

pub fn schema() -> Schema {
    with_migrations(lasting()).component::<Health>("health")
}

pub fn play(world: &mut World) -> Result<(), Error> {
    let [hero, foe, bomb] = cast(world)?;
    world.insert(hero, (Health(9), Speed(1.5), Purse(30)))?;
    world.insert(foe, (Purse(12),))?;
    world.insert(bomb, (Fuse { ticks: 120 }, Owner(hero)))
}
