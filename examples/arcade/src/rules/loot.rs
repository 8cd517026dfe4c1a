//! The coins that enemies drop.

use crate::state::*;
use glam::Vec2;
use slotworld::{Removed, prelude::*};
use std::f32::consts::TAU;

pub const COIN_LIMIT: usize = 96;
const REACH: f32 = 26.0;
const FALL: Vec2 = Vec2::new(0.0, 2.4);

/// An enemy's position is gone by the time that its loot is dropped, so the loot keeps its own.
pub fn follow(enemies: Query<(&Pos, &mut Loot)>) {
    for (pos, loot) in enemies {
        loot.at = pos.0;
    }
}

/// It does not matter how the enemy went: a turret may have been shot, or have gone with its boss.
pub fn drop_coins(gone: EventReader<Removed<Loot>>, mut rng: ResMut<Rng>, mut commands: Commands) {
    let coins = gone.iter().flat_map(|removed| (0..removed.value.coins).map(|_| removed.value.at));
    for at in coins.take(COIN_LIMIT) {
        let vel = FALL + Vec2::from_angle(rng.unit() * TAU) * rng.unit();
        commands.spawn_from(COINS, (Pos(at), Vel(vel)));
    }
}

pub fn collect(
    coins: Query<(Entity, &Pos), With<Coin>>,
    players: Query<&Pos, With<Player>>,
    mut progress: ResMut<Progress>,
    mut commands: Commands,
) {
    let Ok(player) = players.single() else { return };
    for (coin, _) in coins.iter().filter(|(_, pos)| pos.0.distance(player.0) < REACH) {
        commands.despawn(coin);
        progress.score = progress.score.saturating_add(250);
    }
}

/// For enemies that are about to go without having been beaten.
pub fn forfeit(world: &mut World) {
    world.query_mut::<&mut Loot>().for_each(|loot| loot.coins = 0);
}
