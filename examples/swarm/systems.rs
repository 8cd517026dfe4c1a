//! The rules: what happens in one frame.

use crate::common::rng::Rng;
use crate::components::*;
use crate::grid::Grid;
use slotworld::prelude::*;

pub const DRONE_COUNT: usize = 256;
pub const MISSILE_LIMIT: usize = 512;
/// Frames between two missiles of one launcher.
pub const RELOAD: u32 = 8;

const BULLET_SPEED: f32 = 3.0;
const MISSILE_SPEED: f32 = 9.0;
const DRONE_RADIUS: f32 = 8.0;
const MISSILE_DAMAGE: u32 = 25;

/// Guns fire at a steady rate, so a short play-test finds what their commands need. Hits and
/// deaths come in bursts that it may miss, so those systems reserve for the worst case.
pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule
        .add(
            take_damage
                .reserve_commands::<()>(DRONE_COUNT)
                .reserve_commands::<(Drone, Pos, Vel)>(DRONE_COUNT),
        )
        .flush()
        .add(fire)
        .add(launch)
        .add(steer)
        .add(fly)
        .add(fill_grid)
        .add(detonate.reserve_commands::<()>(MISSILE_LIMIT).reserve_commands::<(Hit,)>(MISSILE_LIMIT))
        .add(collide.reserve_commands::<()>(DRONE_COUNT).reserve_commands::<(Hit,)>(DRONE_COUNT));
    schedule
}

fn take_damage(
    hits: EventReader<Hit>,
    mut drones: Query<&mut Drone>,
    mut score: ResMut<Score>,
    mut rng: ResMut<Rng>,
    mut commands: Commands,
) {
    for hit in hits {
        let Some(drone) = drones.get_mut(hit.drone).filter(|drone| drone.hull > 0) else { continue };
        let (damage, tally) = match hit.weapon {
            Weapon::Bullet => (1, &mut score.bullet_hits),
            Weapon::Missile => (MISSILE_DAMAGE, &mut score.missile_hits),
        };
        *tally += 1;
        drone.hull = drone.hull.saturating_sub(damage);
        if drone.hull == 0 {
            score.kills += 1;
            commands.despawn(hit.drone);
            commands.spawn(Drone::random(&mut rng));
        }
    }
}

/// When the pool is full it refuses, and the same shots are lost on any number of threads.
fn fire(mut emitters: Query<(&mut Emitter, &Pos)>, mut commands: Commands) {
    emitters.par_for_each_with(&mut commands, |commands, (emitter, pos)| {
        for _ in 0..emitter.shots_per_frame {
            commands.spawn_from(BULLETS, (*pos, Vel(emitter.aim * BULLET_SPEED)));
            emitter.aim = emitter.aim.rotated(emitter.turn).unit();
        }
    });
}

fn launch(launchers: Query<(&mut Launcher, &Pos)>, mut rng: ResMut<Rng>, mut commands: Commands) {
    for (launcher, pos) in launchers {
        if launcher.countdown == 0 {
            launcher.countdown = RELOAD;
            commands.spawn_from(MISSILES, (*pos, Vel(rng.direction() * MISSILE_SPEED)));
        }
        launcher.countdown -= 1;
    }
}

/// A missile whose target is gone locks on to the nearest drone.
fn steer(mut missiles: Query<(&mut Missile, &Pos, &mut Vel)>, drones: Query<(Entity, &Pos), With<Drone>>) {
    missiles.par_for_each(|(missile, pos, vel)| {
        let distance = |to: &Pos| (to.0 - pos.0).length_squared();
        let nearest = || drones.iter().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        if let Some((target, at)) = drones.get(missile.target).or_else(nearest) {
            missile.target = target;
            vel.0 = (vel.0 + (at.0 - pos.0).unit() * 3.0).unit() * MISSILE_SPEED;
        }
    });
}

/// Moves everything. The field wraps around.
fn fly(mut movers: Query<(&mut Pos, &Vel)>) {
    let wrap = |x: f32| x + if x < 0.0 { FIELD } else { 0.0 } - if x >= FIELD { FIELD } else { 0.0 };
    movers.par_for_each(|(pos, vel)| {
        pos.0.x = wrap(pos.0.x + vel.0.x);
        pos.0.y = wrap(pos.0.y + vel.0.y);
    });
}

fn fill_grid(mut bullets: Query<(Entity, &Pos), With<Bullet>>, mut grid: ResMut<Grid>) {
    grid.clear();
    bullets.for_each(|(bullet, pos)| grid.insert(bullet, pos.0));
}

fn detonate(missiles: Query<(Entity, &Missile, &Pos)>, drones: Query<&Pos>, mut commands: Commands) {
    for (entity, missile, pos) in missiles {
        let touches = |drone: &Pos| (drone.0 - pos.0).length_squared() <= DRONE_RADIUS * DRONE_RADIUS;
        if drones.get(missile.target).is_some_and(touches) {
            commands.despawn(entity);
            commands.send(Hit { drone: missile.target, weapon: Weapon::Missile });
        }
    }
}

/// Each drone stops at most one bullet a frame: the nearest that touches it.
fn collide(mut drones: Query<(Entity, &Pos), With<Drone>>, grid: Res<Grid>, mut commands: Commands) {
    drones.par_for_each_with(&mut commands, |commands, (drone, pos)| {
        if let Some(bullet) = grid.nearest(pos.0, DRONE_RADIUS) {
            commands.despawn(bullet);
            commands.send(Hit { drone, weapon: Weapon::Bullet });
        }
    });
}
