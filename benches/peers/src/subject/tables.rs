//! A fixed number of entities, spread over up to 1,000 tables that use 200 component types.

use super::entities::Slotworld;
use harness::data::*;
use harness::drive::world::{self, Ecs};
use harness::drive::{FRAMES, SPREAD_ENTITIES};
use harness::{Job, Trial, repeat};
use slotworld::prelude::*;
use std::hint::black_box;

const TYPES: usize = 200;

pub fn enter(job: Job, tables: u32) -> Option<Trial> {
    Some(match job {
        Job::TablesSpawn => {
            let tags = tags();
            world::spawn(SPREAD_ENTITIES, move |world, ids| {
                ids.for_each(|id| _ = spawn(world, &tags, id, tables));
            })
        }
        Job::TablesIterate => Trial::new(spread(tables).0, Slotworld::step, Slotworld::digest),
        Job::TablesNarrow => narrow(tables),
        Job::TablesGet => world::look_up(spread(tables), Slotworld::get_each),
        Job::TablesToggle => world::toggle(spread(tables), Slotworld::insert_each, Slotworld::remove_each),
        _ => return None,
    })
}

/// Inserts a component of one of the types.
type Tag = fn(&mut World, Entity);

fn tag<const N: usize>(world: &mut World, entity: Entity) {
    world.insert(entity, (Counter::<N>(0),)).expect("it is alive");
}

fn tags() -> Vec<Tag> {
    let mut tags = Vec::<Tag>::with_capacity(TYPES);
    repeat!(TENS < 20, {
        repeat!(UNITS < 10, {
            tags.push(tag::<{ TENS * 10 + UNITS }>);
        });
    });
    tags
}

/// Spawns a mover and inserts its table's own pair of tags. The tables fill one after another.
fn spawn(world: &mut Slotworld, tags: &[Tag], id: u32, tables: u32) -> Entity {
    let table = (id / (SPREAD_ENTITIES / tables)) as usize;
    let entity = world.spawn_mover(mover(id));
    tags[table % TYPES](&mut world.0, entity);
    tags[(table + 1 + table / TYPES) % TYPES](&mut world.0, entity);
    entity
}

fn spread(tables: u32) -> (Slotworld, Vec<Entity>) {
    let (mut world, tags) = (Slotworld::new(), tags());
    let entities = (0..SPREAD_ENTITIES).map(|id| spawn(&mut world, &tags, id, tables)).collect();
    (world, entities)
}

/// A query that one small table matches, so that its cost is that of passing over the others.
fn narrow(tables: u32) -> Trial {
    let (mut world, _) = spread(tables);
    world.spawn_bodies(0..10);
    let queries = |Slotworld(world): &mut Slotworld| {
        for _ in 0..FRAMES {
            let mut query = black_box(&mut *world).query_mut::<(&mut Pos, &Vel, &Rot)>();
            query.for_each(|(pos, vel, _)| advance(pos, vel));
        }
    };
    Trial::new(world, queries, Slotworld::digest)
}
