//! The size of the map, how much it can hold, and what is on it at the start.

use crate::common::rng::Rng;
use crate::components::*;
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;

pub const MAX_TILES: usize = 10_000_000;
pub const UNITS: usize = 2_000;
pub const MAX_ARROWS: usize = 512;
/// The logs that a bag holds, and that a wall takes.
pub const BAG: usize = 2;
/// How far a unit strays from home.
pub const VILLAGE_RADIUS: i16 = 20;

const SEED: u64 = 2024;
const VILLAGES: usize = 40;
const MIN_SIDE: usize = 384;
/// How far the number of trees, of walls and of logs can each rise above its start.
const GROWTH: usize = 4_000;
const JOBS: [Job; 10] = {
    use Job::*;
    [Forester, Woodcutter, Woodcutter, Woodcutter, Builder, Builder, Builder, Guard, Raider, Raider]
};

/// Its limits are rules of the game, so set-up can reserve for the worst case.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Land {
    /// The number of still things at the start.
    pub tiles: usize,
}

impl Land {
    /// The side of the square map, which is at most a quarter full at the start.
    pub fn side(self) -> usize {
        (2 * (self.tiles.isqrt() + 1)).max(MIN_SIDE)
    }

    /// Of every eight tiles, six are trees, one is a wall and one is a log.
    pub fn max_trees(self) -> usize {
        self.tiles.div_ceil(8) * 6 + GROWTH
    }

    pub fn max_walls(self) -> usize {
        self.tiles.div_ceil(8) + GROWTH
    }

    /// This leaves out the logs in bags.
    pub fn max_logs(self) -> usize {
        self.tiles.div_ceil(8) + GROWTH
    }

    pub fn max_entities(self) -> usize {
        self.max_trees() + self.max_walls() + self.max_logs() + UNITS * (1 + BAG) + MAX_ARROWS
    }

    pub fn populate(self, world: &mut World) {
        let mut rng = Rng(SEED);
        self.scatter_tiles(world, &mut rng);
        self.found_villages(world, &mut rng);
        world.insert_resource(self);
        world.insert_resource(Tally::default());
    }

    /// Each tile gets a stretch of squares to itself, so no two share a square. Neighbours on the map
    /// also become neighbours in their table, so a village writes to few pages.
    fn scatter_tiles(self, world: &mut World, rng: &mut Rng) {
        let (side, tiles) = (self.side() as u64, self.tiles as u64);
        for tile in 0..tiles {
            let square = tile * side * side / tiles + u64::from(rng.below((side * side / tiles) as u32));
            let pos = Pos { x: (square % side) as i16, y: (square / side) as i16 };
            match tile % 8 {
                0 => world.spawn(Wall::at(pos)),
                4 => world.spawn((Log, pos)),
                _ => world.spawn(Tree::at(pos)),
            };
        }
    }

    /// Villages keep clear of the edge, so nobody walks off the map.
    fn found_villages(self, world: &mut World, rng: &mut Rng) {
        let margin = 2 * VILLAGE_RADIUS;
        let span = self.side() as u32 - 2 * margin as u32;
        for _ in 0..VILLAGES {
            let home = Pos { x: rng.below(span) as i16, y: rng.below(span) as i16 }.offset(margin, margin);
            for job in JOBS.into_iter().cycle().take(UNITS / VILLAGES) {
                world.spawn(Unit { job, home }.recruit(Rng(rng.below(u32::MAX).into())));
            }
        }
    }
}
