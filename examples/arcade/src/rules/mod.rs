//! What happens in one step, and the memory that it can need.

mod boss;
mod particles;
mod player;
mod projectiles;

use crate::state::*;
use boss::{BossParts, TURRETS, TurretParts};
use player::PlayerParts;
use slotworld::{Error, prelude::*};

const BULLET_LIMIT: usize = 1200;
const SHOT_LIMIT: usize = 64;
const PARTICLE_LIMIT: usize = 600;
/// One for each shot that lands, each part of the boss that bursts, and the player.
const MOST_BLASTS: usize = SHOT_LIMIT + TURRETS + 2;

/// A world at the start of a game, with room for anything that can happen in it.
pub fn world() -> Result<World, Error> {
    let projectiles = |name, limit| EntityPool::new(name, limit).with(Pos::default()).with(Vel::default());
    let mut world = World::new();
    world.add_pool(projectiles("bullets", BULLET_LIMIT).with(Bullet).with(Hue::default()))?;
    world.add_pool(projectiles("shots", SHOT_LIMIT).with(Shot))?;
    let particles = Pool::builder(PARTICLE_LIMIT, Particle::default, |old| *old = Particle::default());
    world.insert_resource(particles.overflow(Overflow::EvictOldest).build()?);
    world.insert_resource(Input::default());
    world.insert_resource(Rng(1));

    world.reserve::<PlayerParts>(1);
    world.reserve::<BossParts>(1);
    world.reserve::<TurretParts>(TURRETS);
    world.reserve_hierarchy();
    world.reserve_events::<Blast>(MOST_BLASTS);
    start(&mut world);
    Ok(world)
}

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule
        .add(start.run_if(|input: Res<Input>, players: Query<&Player>| input.restart && players.is_empty()))
        .add(boss::arrive.run_if(|bosses: Query<&Boss>| bosses.is_empty()))
        .add(boss::sway)
        .add(boss::carry_turrets)
        .add(boss::fire.reserve_commands::<(Pos, Vel, Hue)>(boss::MOST_BULLETS_PER_STEP))
        .add(player::steer)
        .add(player::fire.reserve_commands::<(Pos, Vel)>(player::BARRELS.len()))
        .add(projectiles::fly.reserve_commands::<()>(BULLET_LIMIT + SHOT_LIMIT))
        .add(projectiles::hit_enemies.reserve_commands::<()>(SHOT_LIMIT + TURRETS + 1))
        .add(projectiles::hit_player.reserve_commands::<()>(BULLET_LIMIT + 1))
        .add(particles::emit)
        .add(particles::fade);
    schedule
}

fn start(world: &mut World) {
    world.clear();
    world.insert_resource(Progress::default());
    world.spawn(player::parts());
}
