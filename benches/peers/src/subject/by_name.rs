//! Getting and setting a number by name, beside a typed get.

use super::entities::Slotworld;
use harness::data::Hp;
use harness::drive::world::look_up;
use harness::{Job, Trial};
use slotworld::prelude::*;
use std::hint::black_box;

/// The names in a schema of middling size. The one that is asked for is `hp`.
const OTHER_TYPES: &str = "ammo armour body burning cargo colour door faction frozen fuel goal heat hunger inventory \
    job level light mana mass name owner path pos rot scale sprite stamina target team vel weapon";

const HP: u32 = 100;

fn set_up(size: u32, is_run_time: bool) -> (Schema, (Slotworld, Vec<Entity>)) {
    let (mut schema, mut world) = (Schema::new(), World::new());
    OTHER_TYPES.split(' ').for_each(|name| schema.define(name, 1, "u8").expect("the name is new"));
    if is_run_time {
        schema.define("hp", 1, "u32").expect("the name is new");
    } else {
        schema = schema.component::<Hp>("hp");
    }
    let entities: Vec<Entity> = world.spawn_batch((0..size).map(|_| ())).collect();
    entities.iter().for_each(|&entity| _ = set(&schema, &mut world, entity));
    (schema, (Slotworld(world), entities))
}

fn set(schema: &Schema, world: &mut World, entity: Entity) -> u64 {
    let hp = black_box(serde_json::Value::from(HP));
    schema.set(world, entity, black_box("hp"), hp).map(|()| HP.into()).expect("the value fits")
}

fn get(schema: &Schema, world: &World, entity: Entity) -> u64 {
    let hp = schema.get(world, entity, black_box("hp")).expect("the name is known").expect("it has one");
    serde_json::to_value(hp).ok().and_then(|hp| hp.as_u64()).expect("it is a number")
}

/// The entries for a run-time type if `RUN_TIME`, and otherwise those for a Rust type.
pub fn enter<const RUN_TIME: bool>(job: Job, size: u32) -> Option<Trial> {
    let (schema, game) = matches!(job, Job::GetByName | Job::SetByName).then(|| set_up(size, RUN_TIME))?;
    Some(look_up(game, move |Slotworld(world), entities| match job {
        Job::GetByName => entities.iter().map(|&entity| get(&schema, world, entity)).sum(),
        _ => entities.iter().map(|&entity| set(&schema, world, entity)).sum(),
    }))
}

pub fn typed(job: Job, size: u32) -> Option<Trial> {
    let (_, game) = matches!(job, Job::GetByName | Job::SetByName).then(|| set_up(size, false))?;
    Some(look_up(game, |Slotworld(world), entities| {
        entities.iter().filter_map(|&entity| world.get::<Hp>(entity)).map(|hp| u64::from(hp.0)).sum()
    }))
}
