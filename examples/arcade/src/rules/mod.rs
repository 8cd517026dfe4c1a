//! What happens in one step, and the memory that it can need.

mod boss;
mod loot;
mod particles;
mod player;
mod projectiles;

use crate::state::*;
use loot::COIN_LIMIT;
use player::PlayerParts;
use slotworld::{Added, Error, Removed, prelude::*};

const BULLET_LIMIT: usize = 1200;
const SHOT_LIMIT: usize = 64;
const PARTICLE_LIMIT: usize = 600;
/// One for each shot that lands, each part of the boss that bursts, and the player.
const MOST_BLASTS: usize = SHOT_LIMIT + MOST_PARTS + 1;

/// A world at the start of a game, with room for anything that can happen in it.
pub fn world() -> Result<World, Error> {
    let projectiles = |name, limit| EntityPool::new(name, limit).with(Pos::default()).with(Vel::default());
    let mut world = World::new();
    world.add_pool(projectiles("bullets", BULLET_LIMIT).with(Bullet).with(Hue::default()))?;
    world.add_pool(projectiles("shots", SHOT_LIMIT).with(Shot))?;
    world.add_pool(projectiles("coins", COIN_LIMIT).with(Coin).overflow(Overflow::EvictOldest))?;
    let particles = Pool::builder(PARTICLE_LIMIT, Particle::default, |old| *old = Particle::default());
    world.insert_resource(particles.overflow(Overflow::EvictOldest).build()?);
    world.insert_resource(Input::default());
    world.insert_resource(Rng(1));

    world.reserve::<PlayerParts>(1);
    world.report_lifecycle::<Loot>();
    world.reserve_events::<Added<Loot>>(MOST_PARTS);
    world.reserve_events::<Removed<Loot>>(MOST_PARTS);
    world.reserve_events::<Blast>(MOST_BLASTS);
    start(&mut world);
    Ok(world)
}

/// Puts new waves in place of the old. The one that is under way starts again, so that an edit shows at once.
pub fn set_waves(world: &mut World, waves: Waves) {
    waves.0.iter().for_each(|wave| world.reserve_prefab(wave, 1));
    world.insert_resource(waves);

    let bosses = Vec::from_iter(world.query::<Entity>().filtered::<With<Boss>>());
    if let Some(progress) = world.resource_mut::<Progress>().filter(|_| !bosses.is_empty()) {
        progress.wave = progress.wave.saturating_sub(1);
    }
    loot::forfeit(world);
    world.despawn_batch(bosses);
}

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule
        .add(start.run_if(|input: Res<Input>, players: Query<&Player>| input.restart && players.is_empty()))
        .add(boss::arrive.run_if(|bosses: Query<&Boss>| bosses.is_empty()))
        .add(boss::sway)
        .add(boss::carry_turrets)
        .add(loot::follow)
        .add(boss::fire.reserve_commands::<(Pos, Vel, Hue)>(boss::MOST_BULLETS_PER_STEP))
        .add(player::steer)
        .add(player::fire.reserve_commands::<(Pos, Vel)>(player::BARRELS.len()))
        .add(projectiles::fly.reserve_commands::<()>(BULLET_LIMIT + SHOT_LIMIT + COIN_LIMIT))
        .add(projectiles::hit_enemies.reserve_commands::<()>(SHOT_LIMIT + MOST_PARTS))
        .add(projectiles::hit_player.reserve_commands::<()>(BULLET_LIMIT + 1))
        .add(loot::drop_coins.reserve_commands::<(Pos, Vel)>(COIN_LIMIT))
        .add(loot::collect.reserve_commands::<()>(COIN_LIMIT))
        .add(particles::emit)
        .add(particles::fade);
    schedule
}

fn start(world: &mut World) {
    loot::forfeit(world);
    world.clear();
    world.insert_resource(Progress::default());
    world.spawn(player::parts());
}
