//! The game as it ships: villagers walk round a ring of fields, past snakes that do them no harm.

use serde::{Deserialize, Serialize};
use slotworld::prelude::*;

const FIELDS: u32 = 20;

/// A place on the ring.
#[derive(Clone, Serialize, Deserialize)]
pub struct Field(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub now: u32,
    pub max: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Snake {
    pub venom: u32,
}

/// Marks a villager who has stopped for one step, to heal.
#[derive(Clone, Serialize, Deserialize)]
pub struct Resting;

/// Saves and scripts both know the components by these names.
pub fn schema() -> Schema {
    Schema::new()
        .component::<Field>("field")
        .component::<Health>("health")
        .component::<Snake>("snake")
        .component::<Resting>("resting")
}

pub fn populate(world: &mut World) {
    for (field, venom) in [(3, 1), (14, 3)] {
        world.spawn((Field(field), Health { now: 10, max: 200 }, Snake { venom }));
    }
}

pub fn step(world: &mut World) -> Result<(), slotworld::Error> {
    let dead = world.query::<(Entity, &Health)>().iter().filter(|(_, health)| health.now == 0);
    let dead: Vec<Entity> = dead.map(|(entity, _)| entity).collect();
    world.despawn_batch(dead);

    if world.ticks().is_multiple_of(4) {
        world.spawn((Field(0), Health { now: 40, max: 40 }));
    }

    let villagers = world.query::<(Entity, &Field)>().filtered::<Without<Snake>>().iter();
    let villagers: Vec<_> = villagers.map(|(entity, field)| (entity, field.0)).collect();
    for (villager, field) in villagers {
        if world.remove::<Resting>(villager).is_none() && field.is_multiple_of(5) {
            world.insert(villager, (Resting,))?;
            if let Some(health) = world.get_mut::<Health>(villager) {
                health.now = health.now.saturating_add(1).min(health.max);
            }
        } else {
            world.insert(villager, (Field((field % FIELDS + 1) % FIELDS),))?;
        }
    }
    world.tick();
    Ok(())
}
