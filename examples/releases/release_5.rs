//! A patch that moves data out of components: into a resource, and onto edges. That needs an upgrade of the whole
//! world.

pub use crate::release_3::{Hero, cast, lasting};
pub use crate::release_4::{Fuse, Health as HealthV1, Owner, Purse, Speed, with_migrations};
use serde::{Deserialize, Serialize};
use slotworld::{Error, prelude::*};

/// It counts tenths now. The split of `stats` still gives a `HealthV1`, and so leads into this type's migration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bank(pub u32);

#[derive(Clone, Serialize, Deserialize)]
pub struct OwnedBy;

fn set_up(world: &mut World) -> Result<(), Error> {
    world.insert_resource(Bank(0));
    world.add_relation(Relation::<OwnedBy>::new().exclusive().despawn_sources())
}

/// `Purse` and `Owner` stay declared, so that this can read them.
fn upgrade_from_1(world: &mut World) -> Result<(), Error> {
    let (entities, mut gold) =
        (Vec::from_iter(world.query::<Entity>().filtered::<IncludeDisabled>().iter()), 0);
    for entity in entities {
        gold += world.remove(entity).map_or(0, |Purse(coins)| coins);
        if let Some(Owner(owner)) = world.remove(entity).filter(|Owner(owner)| world.contains(*owner)) {
            world.relate(entity, OwnedBy, owner)?;
        }
    }
    world.insert_resource(Bank(gold));
    Ok(())
}

pub fn schema() -> Schema {
    with_migrations(lasting())
        .component::<Health>("health")
        .version("health", 2)
        .migration("health", 1, |old: HealthV1| Health(10 * old.0))
        .resource::<Bank>("bank")
        .relation::<OwnedBy>("owned_by")
        .set_up(set_up)
        .game_version(2)
        .upgrade(1, upgrade_from_1)
}

pub fn play(world: &mut World) -> Result<(), Error> {
    let [hero, _, bomb] = cast(world)?;
    world.insert(hero, (Health(90), Speed(1.5)))?;
    world.insert(bomb, (Fuse { ticks: 120 },))?;
    world.insert_resource(Bank(42));
    world.relate(bomb, OwnedBy, hero)
}
