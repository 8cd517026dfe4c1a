//! The player's fighter.

use crate::state::*;
use glam::Vec2;
use slotworld::prelude::*;

pub type PlayerParts = (Player, Pos, Model, Hue);

/// The side of the fighter that each barrel is on.
pub const BARRELS: [f32; 3] = [-1.0, 0.0, 1.0];
pub const SHIELD_STEPS: u32 = 120;
const RELOAD_STEPS: u32 = 6;
const MARGIN: Vec2 = Vec2::splat(20.0);

pub fn parts() -> PlayerParts {
    let pos = Pos(Vec2::new(FIELD.x / 2.0, FIELD.y - 70.0));
    (Player { lives: 3, shield: SHIELD_STEPS }, pos, Model::Fighter, Hue(0.52))
}

pub fn steer(players: Query<(&mut Player, &mut Pos)>, input: Res<Input>) {
    let speed = if input.slow { 2.0 } else { 4.5 };
    for (player, pos) in players {
        player.shield = player.shield.saturating_sub(1);
        pos.0 = (pos.0 + input.direction.normalize_or_zero() * speed).clamp(MARGIN, FIELD - MARGIN);
    }
}

pub fn fire(
    players: Query<&Pos, With<Player>>,
    input: Res<Input>,
    progress: Res<Progress>,
    mut commands: Commands,
) {
    if !input.fire || !progress.clock.is_multiple_of(RELOAD_STEPS) {
        return;
    }
    let spread = if input.slow { 0.0 } else { 0.9 };
    for pos in players {
        for side in BARRELS {
            let muzzle = pos.0 + Vec2::new(side * 12.0, -14.0);
            commands.spawn_from(SHOTS, (Pos(muzzle), Vel(Vec2::new(side * spread, -13.0))));
        }
    }
}
