//! Setting a game up, and sizing its memory.

use crate::common::cli::{Failure, file_error};
use crate::components::*;
use crate::grid::Grid;
use crate::land::{BAG, Land, MAX_ARROWS, MAX_TILES, UNITS};
use crate::{combat, jobs};
use slotworld::{Error, prelude::*};
use std::path::Path;

pub struct Game {
    pub world: World,
    pub schema: Schema,
    pub land: Land,
    pub schedule: Schedule,
}

impl Game {
    pub fn new(tiles: usize) -> Result<Self, Error> {
        let (mut world, land) = (empty_world()?, Land { tiles });
        land.populate(&mut world);
        Self::prepare(world, schema(), land)
    }

    pub fn load(path: &Path) -> Result<Self, Failure> {
        let (mut world, schema) = (empty_world()?, schema());
        schema.load_file(&mut world, path).map_err(|error| file_error("load", path, &error))?;
        match world.resource::<Land>() {
            Some(&land) if land.tiles <= MAX_TILES => Ok(Self::prepare(world, schema, land)?),
            _ => Err(format!("cannot load {path:?}: it is not a colony").into()),
        }
    }

    /// Makes every allocation that a step will need.
    fn prepare(mut world: World, schema: Schema, land: Land) -> Result<Self, Error> {
        reserve(&mut world, land);
        // From here on, a capture, a restore, a digest and the grid's watcher skip what was not written.
        world.track_writes();
        world.insert_resource(Grid::new(land));
        Grid::update(&mut world);
        let mut schedule = schedule();
        schedule.prepare(&mut world)?;
        Ok(Self { world, schema, land, schedule })
    }

    pub fn step(&mut self) -> Result<(), Error> {
        self.schedule.run(&mut self.world)?;
        self.world.tick();
        Ok(())
    }
}

/// The set-up that a save does not hold.
fn empty_world() -> Result<World, Error> {
    let mut world = World::new();
    world.add_pool(EntityPool::new("arrows", MAX_ARROWS).with(Arrow::default()))?;
    world.add_relation(Relation::<InBag>::new().exclusive().despawn_sources())?;
    Ok(world)
}

/// The grid catches up first, with the last step or with a rollback. Only `decide` reads it, before
/// anything has moved again.
fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add_phase("survey").add_phase("decide").add_phase("act").add_phase("settle");
    schedule.add_to("survey", Grid::update);
    jobs::add_to(&mut schedule);
    combat::add_to(&mut schedule);
    schedule
}

/// Each call makes room beyond what is there already, which after a load can be any amount.
fn reserve(world: &mut World, land: Land) {
    let trees = world.query::<&Tree>().count();
    let walls = world.query::<&Wall>().count();
    let logs = world.query::<(&Log, &Pos)>().count();
    world.reserve::<(Tree, Pos, Hp)>(land.max_trees().saturating_sub(trees));
    world.reserve::<(Wall, Pos, Hp)>(land.max_walls().saturating_sub(walls));
    world.reserve::<(Log, Pos)>(land.max_logs().saturating_sub(logs));
    world.reserve::<(Log,)>(UNITS * BAG);
    world.reserve_relations::<InBag>(UNITS * BAG);
    world.reserve_sparse::<Burning>(UNITS);
    world.reserve_sparse::<Tired>(UNITS);
    world.reserve_events::<Hit>(MAX_ARROWS);
}
