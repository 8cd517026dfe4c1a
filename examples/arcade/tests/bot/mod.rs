//! A player for the tests.

use arcade::state::{Boss, Bullet, FIELD, Input, Model, Player, Pos, Vel};
use arcade::{Assets, Game};
use glam::Vec2;
use slotworld::prelude::*;

/// A new game with the waves that come with the arcade.
pub fn game() -> (Game, Observer<With<Model>>) {
    Game::new(&Assets::read(Assets::FOLDER.as_ref()).unwrap()).unwrap()
}

/// Plays on: it fires, dodges, keeps under the boss, and starts again when the game is over.
pub fn play(game: &mut Game, steps: usize) {
    for _ in 0..steps {
        let direction = best_direction(game.world()).unwrap_or_default();
        game.step(Input { direction, fire: true, slow: true, restart: true }).unwrap();
    }
}

fn best_direction(world: &World) -> Option<Vec2> {
    const SLOW_SPEED: f32 = 2.0;
    let player = world.query::<&Pos>().filtered::<With<Player>>().single().ok()?.0;
    let boss = world.query::<&Pos>().filtered::<With<Boss>>().single().ok()?.0;
    let bullets = world.query::<(&Pos, &Vel)>().filtered::<With<Bullet>>();
    let cost = |direction: Vec2| {
        let travel = direction.normalize_or_zero() * SLOW_SPEED;
        let near = bullets.iter().filter(|(pos, _)| pos.0.distance_squared(player) < 60.0 * 60.0);
        let gaps = near.flat_map(|(pos, vel)| {
            [1.0, 3.0, 5.0, 8.0].map(|steps| pos.0 - player + (vel.0 - travel) * steps)
        });
        let danger: f32 = gaps.map(|gap| (14.0 - gap.length()).max(0.0).powi(2)).sum();
        danger + (player + travel).distance(Vec2::new(boss.x, FIELD.y - 90.0))
    };
    let directions = (0..9).map(|index| Vec2::new((index % 3 - 1) as f32, (index / 3 - 1) as f32));
    directions
        .map(|direction| (cost(direction), direction))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|best| best.1)
}
