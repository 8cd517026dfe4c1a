//! The boss, its turrets and their patterns of fire.

use crate::state::*;
use glam::Vec2;
use slotworld::{Error, prelude::*};
use std::f32::consts::TAU;

pub const MOST_BULLETS_PER_STEP: usize = RING_BULLETS * MOST_PARTS;
const RING_BULLETS: usize = 44;
/// How long a boss takes to fly in. It holds its fire until then.
const ENTRY_STEPS: u32 = 70;

/// Begins the next wave. After the last, they come round again with tougher hulls.
pub fn arrive(world: &mut World) -> Result<(), Error> {
    let Some(progress) = world.resource_mut::<Progress>() else { return Ok(()) };
    let beaten = progress.wave as usize;
    *progress = Progress { wave: progress.wave + 1, clock: 0, ..*progress };
    let Some(Waves(waves)) = world.resource() else { return Ok(()) };
    let (wave, round) = (waves[beaten % waves.len()].clone(), 1 + beaten / waves.len());

    world.spawn_prefab(&wave, ())?;
    for hull in world.query_mut::<&mut Hull>() {
        hull.full = hull.full.saturating_mul(round as u32);
        hull.left = hull.full;
    }
    Ok(())
}

pub fn sway(bosses: Query<&mut Pos, With<Boss>>, mut progress: ResMut<Progress>) {
    progress.clock += 1;
    let time = progress.clock as f32;
    let to_come = 1.0 - (time / ENTRY_STEPS as f32).min(1.0);
    for pos in bosses {
        pos.0.x = FIELD.x / 2.0 + (time * 0.008).sin() * 130.0;
        pos.0.y = 120.0 + (time * 0.021).sin() * 14.0 - to_come * to_come * 220.0;
    }
}

pub fn carry_turrets(
    tree: &Hierarchy,
    bosses: Query<&Pos, Without<Mount>>,
    mut turrets: Query<(&Mount, &mut Pos)>,
) {
    for (parent, child) in tree.links() {
        if let (Some(boss), Some((mount, pos))) = (bosses.get(parent), turrets.get_mut(child)) {
            pos.0 = boss.0 + mount.0;
        }
    }
}

pub fn fire(
    guns: Query<(&Gun, &Pos, &Hull, &Hue)>,
    players: Query<&Pos, With<Player>>,
    progress: Res<Progress>,
    mut commands: Commands,
) {
    let (Ok(player), Some(clock)) = (players.single(), progress.clock.checked_sub(ENTRY_STEPS)) else {
        return;
    };
    let pace = 1.0 + (progress.wave.min(10) as f32 - 1.0) * 0.12;
    for (gun, pos, hull, &hue) in guns {
        let mut volley = |count: usize, first: f32, apart: f32, speed: f32| {
            for index in 0..count {
                let aim = Vec2::from_angle(first + index as f32 * apart);
                commands.spawn_from(BULLETS, (Pos(pos.0 + aim * hull.radius), Vel(aim * speed * pace), hue));
            }
        };
        match *gun {
            Gun::Rings if clock.is_multiple_of(64) => {
                volley(RING_BULLETS, clock as f32, TAU / RING_BULLETS as f32, 1.5);
            }
            Gun::Spiral(turn) if clock.is_multiple_of(9) => volley(4, clock as f32 * turn, TAU / 4.0, 1.7),
            Gun::AimedFan if matches!(clock % 110, 60 | 66 | 72) => {
                volley(3, (player.0 - pos.0).to_angle() - 0.25, 0.25, 2.8);
            }
            _ => {}
        }
    }
}
