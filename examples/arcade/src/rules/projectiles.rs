//! Bullets and shots: flying and hitting.

use super::player::SHIELD_STEPS;
use crate::state::*;
use slotworld::prelude::*;

/// Only the cockpit can be hit.
const PLAYER_RADIUS: f32 = 6.0;
/// A lost life clears the bullets this near.
const MERCY_RADIUS: f32 = 110.0;
const OFF_SCREEN: f32 = 20.0;

pub fn fly(projectiles: Query<(Entity, &mut Pos, &Vel)>, mut commands: Commands) {
    for (projectile, pos, vel) in projectiles {
        pos.0 += vel.0;
        if pos.0.min_element() < -OFF_SCREEN || (pos.0 - FIELD).max_element() > OFF_SCREEN {
            commands.despawn(projectile);
        }
    }
}

pub fn hit_enemies(
    shots: Query<(Entity, &Pos), With<Shot>>,
    mut enemies: Query<(Entity, &Pos, &Hue, &mut Hull)>,
    mut progress: ResMut<Progress>,
    mut blasts: EventWriter<Blast>,
    mut commands: Commands,
) {
    for (shot, &Pos(at)) in shots {
        let struck =
            enemies.iter_mut().find(|(_, pos, _, hull)| hull.left > 0 && pos.0.distance(at) < hull.radius);
        let Some((enemy, pos, &hue, hull)) = struck else { continue };
        commands.despawn(shot);
        blasts.send(Blast { at, hue: Hue(0.1), particles: 3 });
        progress.score = progress.score.saturating_add(10);
        hull.left -= 1;
        if hull.left == 0 {
            commands.despawn(enemy);
            blasts.send(Blast { at: pos.0, hue, particles: hull.radius.min(100.0) as u32 * 7 });
            progress.score = progress.score.saturating_add(hull.full.saturating_mul(20));
        }
    }
}

pub fn hit_player(
    bullets: Query<(Entity, &Pos), With<Bullet>>,
    players: Query<(Entity, &Pos, &Hue, &mut Player)>,
    mut blasts: EventWriter<Blast>,
    mut commands: Commands,
) {
    for (entity, &Pos(at), &hue, player) in players {
        let within = |radius: f32| bullets.iter().filter(move |(_, pos)| pos.0.distance(at) < radius);
        if player.shield > 0 || within(PLAYER_RADIUS).next().is_none() {
            continue;
        }
        within(MERCY_RADIUS).for_each(|(bullet, _)| commands.despawn(bullet));
        blasts.send(Blast { at, hue, particles: 120 });
        *player = Player { lives: player.lives.saturating_sub(1), shield: SHIELD_STEPS };
        if player.lives == 0 {
            commands.despawn(entity);
        }
    }
}
