//! A tiny game that stands in for yours. Delete it once `lib.rs` calls your own crate.

use serde::{Deserialize, Serialize};
use slotworld::prelude::*;

/// Version 1 was a bare `u8`.
#[derive(Clone, Serialize, Deserialize)]
struct Health {
    now: u16,
    max: u16,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Hunts(pub Entity);

#[derive(Clone, Serialize, Deserialize)]
struct Kills(u32);

fn unhurt(health: u8) -> Health {
    Health { now: health.into(), max: health.into() }
}

pub fn schema() -> Schema {
    Schema::new()
        .component::<Health>("health")
        .version("health", 2)
        .migration("health", 1, unhurt)
        .component::<Hunts>("hunts")
        .resource_or("kills", || Kills(0))
}

pub fn new_world() -> World {
    let mut world = World::new();
    world.insert_resource(Kills(0));
    world
}

pub fn summon(world: &mut World, health: u8) {
    world.spawn((unhurt(health),));
}

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(heal).add(bite).add(bury);
    schedule
}

/// A loaded value can be any number, so all arithmetic saturates.
fn heal(mut monsters: Query<&mut Health>) {
    monsters.par_for_each(|health| health.now = health.now.saturating_add(1).min(health.max));
}

fn bite(hunters: Query<&Hunts>, mut monsters: Query<&mut Health>) {
    for &Hunts(prey) in hunters {
        if let Some(health) = monsters.get_mut(prey) {
            health.now = health.now.saturating_sub(20);
        }
    }
}

fn bury(monsters: Query<(Entity, &Health)>, mut kills: ResMut<Kills>, mut commands: Commands) {
    for (monster, _) in monsters.iter().filter(|(_, health)| health.now == 0) {
        commands.despawn(monster);
        kills.0 = kills.0.saturating_add(1);
    }
}
