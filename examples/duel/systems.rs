//! The duel's rules.

use super::state::*;
use slotworld::prelude::*;

const HALF_WIDTH: f32 = 30.0;
const SHIP_HEALTH: u32 = 40;
const TURRET_HEALTH: u32 = 25;
const BURNS_BELOW: u32 = 6;
const HIT_RADIUS: f32 = 2.5;

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(take_hits).add(tend_wounds).flush();
    schedule.add(respawn).add(steer).add(fly).add(cool_sparks).add(mount_turrets);
    schedule.add(fire).add(collide).add(weigh_shots);
    schedule
}

/// The way that a player shoots along the y axis.
fn forward(player: usize) -> f32 {
    if player == 0 { 1.0 } else { -1.0 }
}

fn take_hits(
    hits: EventReader<Hit>,
    mut victims: Query<&mut Health>,
    mut sparks: ResMut<Pool<Spark>>,
    mut tally: ResMut<Tally>,
) -> Result<(), slotworld::Error> {
    for hit in hits {
        if let Some(health) = victims.get_mut(hit.victim) {
            health.0 = health.0.saturating_sub(1);
            tally.hits += 1;
            sparks.acquire_with(|spark| spark.heat = f64::from(health.0))?;
        }
    }
    Ok(())
}

fn tend_wounds(
    changes: Changes<Health>,
    parts: Query<&Health>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    tally.health_added += changes.added().len();
    tally.health_changed += changes.changed().len();
    tally.health_removed += changes.removed().len();
    for &part in changes.changed() {
        match parts.get(part) {
            Some(Health(0)) => {
                tally.wrecks += 1;
                commands.despawn(part);
            }
            Some(Health(1..BURNS_BELOW)) => commands.insert(part, (Burning,)),
            _ => {}
        }
    }
}

/// Gives a new ship to each player who has none, or none with a turret that can fire.
fn respawn(
    ships: Query<(Entity, &Ship)>,
    guns: Query<&Turret, Without<Burning>>,
    tree: &Hierarchy,
    mut rng: ResMut<Rng>,
    mut commands: Commands,
) {
    for player in 0..2 {
        if let Some((ship, _)) = ships.iter().find(|(_, ship)| ship.player == player) {
            if tree.children(ship).any(|turret| guns.contains(turret)) {
                continue;
            }
            commands.despawn(ship);
        }
        let pos = Pos { x: rng.signed() * HALF_WIDTH, y: -40.0 * forward(player) };
        let ship = commands.spawn((Ship { player }, Health(SHIP_HEALTH), pos, Vel::default()));
        for offset in [-8.0, -4.0, 4.0, 8.0] {
            let turret = commands.spawn((Turret { player, offset }, Health(TURRET_HEALTH), pos));
            commands.set_parent(turret, ship);
        }
    }
}

fn steer(ships: Query<(&Ship, &Pos, &mut Vel)>, inputs: Res<Inputs>) {
    for (ship, pos, vel) in ships {
        let pull_to_centre = -pos.x / HALF_WIDTH;
        vel.x = vel.x * 0.9 + (f32::from(inputs.0[ship.player].steer) + pull_to_centre) * 0.2;
    }
}

fn fly(mut movers: Query<(&mut Pos, &Vel)>) {
    movers.par_for_each(|(pos, vel)| *pos = Pos { x: pos.x + vel.x, y: pos.y + vel.y });
}

fn cool_sparks(mut sparks: ResMut<Pool<Spark>>, mut tally: ResMut<Tally>) {
    sparks.retain(|_, spark| {
        tally.spark_heat += spark.heat;
        spark.heat *= 0.9;
        spark.heat > 1.0
    });
}

fn mount_turrets(
    tree: &Hierarchy,
    ships: Query<&Pos, Without<Turret>>,
    mut turrets: Query<(&Turret, &mut Pos)>,
) {
    for (parent, child) in tree.links() {
        if let (Some(ship), Some((turret, pos))) = (ships.get(parent), turrets.get_mut(child)) {
            *pos = Pos { x: ship.x + turret.offset, y: ship.y };
        }
    }
}

fn fire(
    turrets: Query<(&Turret, &Pos), Without<Burning>>,
    inputs: Res<Inputs>,
    mut rng: ResMut<Rng>,
    mut commands: Commands,
) {
    for (&Turret { player, .. }, pos) in turrets {
        if inputs.0[player].fire {
            let vel = Vel { x: rng.signed(), y: 3.0 * forward(player) };
            let shot = commands.spawn_from(SHOTS, (Shot { player }, *pos, vel));
            if vel.x.abs() > 0.8 {
                commands.set_lifetime(shot, 5);
            }
        }
    }
}

fn collide(
    mut shots: Query<(Entity, &Shot, &Pos)>,
    parts: Query<(Entity, &Pos), With<Health>>,
    mut commands: Commands,
) {
    shots.par_for_each_with(&mut commands, |commands, (entity, shot, pos)| {
        let in_enemy_half = pos.y * forward(shot.player) > 0.0;
        let touches = |part: &Pos| (part.x - pos.x).abs().max((part.y - pos.y).abs()) < HIT_RADIUS;
        if in_enemy_half && let Some((victim, _)) = parts.iter().find(|(_, part)| touches(part)) {
            commands.send(Hit { victim });
            commands.despawn(entity);
        }
    });
}

/// A float sum, which would differ between peers if its grouping followed the thread count.
fn weigh_shots(mut shots: Query<&Vel, With<Shot>>, mut tally: ResMut<Tally>) {
    tally.shot_energy += shots.par_fold(|| 0.0, |sum, vel| sum + vel.x * vel.x, |a, b| a + b);
}
