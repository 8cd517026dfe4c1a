//! Setting a game up, sizing its memory, and saving it.

use crate::common::rng::Rng;
use crate::components::*;
use crate::grid::Grid;
use crate::systems::{self, DRONE_COUNT, MISSILE_LIMIT, RELOAD};
use slotworld::{Budget, Error, PoolUsage, prelude::*};
use std::path::Path;

const SEED: u64 = 2024;
const EMITTER_COUNT: usize = 64;
const LAUNCHER_COUNT: u32 = 32;
const BULLET_LIFETIME: u32 = 120;
const MISSILE_LIFETIME: u32 = 90;
const PLAY_TEST_FRAMES: u32 = 2 * RELOAD;
const HEADROOM: f64 = 0.25;

pub struct Game {
    world: World,
    schedule: Schedule,
    schema: Schema,
}

impl Game {
    /// A game at its first frame, with room for `bullets` at once.
    pub fn new(bullets: usize) -> Result<Self, Error> {
        let mut game = Self::empty()?;
        game.make_room(bullets)?;
        populate(&mut game.world, bullets);
        Ok(game)
    }

    /// A saved game. The limit of its bullet pool comes with it.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let mut game = Self::empty()?;
        game.schema.load_file(&mut game.world, path)?;
        // A load sets the pool's limit, but makes room only for the bullets in the file.
        game.make_room(game.bullet_limit())?;
        Ok(game)
    }

    /// The number of bullets is the player's choice. It is set after the pool is built, so that a save keeps it.
    fn make_room(&mut self, bullets: usize) -> Result<(), Error> {
        self.world.set_pool_limit(BULLETS, bullets)?;
        self.world.insert_resource(Grid::with_capacity(bullets));
        Ok(())
    }

    /// The set-up that a save does not hold.
    fn empty() -> Result<Self, Error> {
        let moving = |name, limit| EntityPool::new(name, limit).with(Pos::default()).with(Vel::default());
        let mut world = World::new();
        world.add_pool(moving("bullets", 0).with(Bullet).lifetime(BULLET_LIFETIME))?;
        world.add_pool(
            moving("missiles", MISSILE_LIMIT)
                .with(Missile { target: Entity::DANGLING })
                .lifetime(MISSILE_LIFETIME)
                .overflow(Overflow::EvictOldest),
        )?;
        world.reserve_events::<Hit>(DRONE_COUNT + MISSILE_LIMIT);
        Ok(Self { world, schedule: systems::schedule(), schema: schema() })
    }

    /// Plays a few frames of a throwaway game, and notes how large everything got. A shipped game
    /// would do this once and keep the budget in a file.
    pub fn play_test(bullets: usize) -> Result<Budget, Error> {
        let mut game = Self::new(bullets)?;
        for _ in 0..PLAY_TEST_FRAMES {
            game.step()?;
        }
        game.schema.budget(&game.world, HEADROOM)
    }

    /// Makes every allocation that the game will need.
    pub fn reserve(&mut self, budget: &Budget) -> Result<(), Error> {
        self.schema.apply_budget(&mut self.world, budget)?;
        self.schedule.prepare(&mut self.world)
    }

    pub fn step(&mut self) -> Result<(), Error> {
        self.schedule.run(&mut self.world)?;
        self.world.tick();
        Ok(())
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        self.schema.save_file(&self.world, path)
    }

    pub fn checksum(&self) -> Result<u64, Error> {
        self.schema.checksum(&self.world)
    }

    pub fn digest(&mut self) -> Result<u64, Error> {
        self.schema.digest(&mut self.world)
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn live_bullets(&self) -> usize {
        self.bullet_pool().live
    }

    pub fn bullet_limit(&self) -> usize {
        self.bullet_pool().limit
    }

    fn bullet_pool(&self) -> PoolUsage {
        self.world.pool_usage(BULLETS).expect("the pool is made with the world")
    }
}

fn populate(world: &mut World, bullets: usize) {
    let mut rng = Rng(SEED);
    // An eighth more than would fill the pool, to make up for the bullets that hit something.
    let shots_per_frame = (bullets + bullets / 8).div_ceil(EMITTER_COUNT * BULLET_LIFETIME as usize);
    world.spawn_batch((0..EMITTER_COUNT).map(|_| {
        let emitter = Emitter { aim: rng.direction(), turn: rng.direction(), shots_per_frame };
        (emitter, Pos(rng.point(FIELD)), Vel(rng.direction() * 0.5))
    }));
    world.spawn_batch(
        (0..LAUNCHER_COUNT).map(|i| (Launcher { countdown: i % RELOAD }, Pos(rng.point(FIELD)))),
    );
    world.spawn_batch((0..DRONE_COUNT).map(|_| Drone::random(&mut rng)));
    world.insert_resource(rng);
    world.insert_resource(Score::default());
}
