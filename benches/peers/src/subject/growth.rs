//! Operations whose time should follow their own job, and not the size of the world around them.

use super::mixes::{Marker, many_mixes};
use harness::data::*;
use harness::{Job, Trial, repeat};
use slotworld::prelude::*;
use std::hint::black_box;

pub fn enter(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::Scene => scene(size),
        Job::AddSystems => Trial::new((), move |()| drop(black_box(schedule_of(size))), |()| 0),
        Job::ApplyBudget => apply_budget(size),
        Job::DiffTypes => {
            let (schema, worlds) = (
                with_unused(Schema::new(), size - 1).component::<Pos>("pos"),
                [places(100_000), places(100_000)],
            );
            Trial::new(worlds, move |[a, b]| assert!(schema.diff(a, b).expect("declared").is_empty()), |_| 0)
        }
        Job::ChecksumTypes => {
            let (schema, mut bytes) = (with_unused(schema(), size), Vec::new());
            let run = move |world: &mut World| {
                schema.save_into(world, &mut bytes).expect("declared");
                black_box(schema.checksum(world).expect("declared"));
            };
            Trial::new(many_mixes(4_096, 1), run, |_| 0)
        }
        Job::ChecksumOneLink => {
            let mut world = places(size - 2);
            let [parent, child] = [0, 1].map(|id| world.spawn((pos(id),)));
            world.set_parent(child, parent).expect("both are alive");
            world.set_lifetime(child, 9).expect("it is alive");
            checksum(world)
        }
        Job::Evictions => evictions(size),
        Job::Lifetimes => lifetimes(size),
        Job::Tracking => tracking(size),
        _ => return None,
    })
}

/// The world of `ChecksumOneLink` without the link and the lifetime.
pub fn fresh(job: Job, size: u32) -> Option<Trial> {
    (job == Job::ChecksumOneLink).then(|| checksum(places(size)))
}

fn schema() -> Schema {
    let mut schema = Schema::new().component::<Pos>("pos").component::<Vel>("vel");
    repeat!(N [0 1 2 3 4 5 6 7 8 9 10 11 12 13] {
        schema = schema.transient_component(&format!("marker{N}"), || Marker::<N>);
    });
    schema
}

/// Declares up to 110 types that no entity has.
fn with_unused(mut schema: Schema, count: u32) -> Schema {
    repeat!(TENS [0 1 2 3 4 5 6 7 8 9 10] {
        repeat!(UNITS < 10, {
            const N: usize = TENS * 10 + UNITS;
            if (0..count as usize).contains(&N) {
                schema = schema.transient_component(&format!("unused{N}"), || Counter::<N>(0));
            }
        });
    });
    schema
}

fn places(size: u32) -> World {
    let mut world = World::new();
    world.spawn_batch((0..size).map(|id| (pos(id),)));
    world
}

fn checksum(world: World) -> Trial {
    let schema = schema();
    Trial::new(world, move |world| _ = black_box(schema.checksum(world).expect("declared")), |_| 0)
}

/// The chosen entities are the parent of all the pool's members, and nine of them.
fn scene(size: u32) -> Trial {
    let (schema, mut world) = (schema(), World::new());
    let pool = world.add_pool(EntityPool::new("all", size as usize).with(pos(0))).expect("a valid pool");
    let parent = world.spawn(());
    for _ in 0..size {
        let member = world.spawn_from(pool, ()).expect("there is room").handle;
        world.set_parent(member, parent).expect("both are alive");
    }
    let chosen: Vec<Entity> =
        world.pool_members(pool).step_by(size as usize / 8).take(9).chain([parent]).collect();
    let run = move |world: &mut World| drop(black_box(schema.save_entities(world, chosen.iter().copied())));
    Trial::new(world, run, |_| 0)
}

fn schedule_of(systems: u32) -> Schedule {
    let mut schedule = Schedule::new();
    for _ in 0..systems / 2 {
        schedule.add(|_: Query<(&mut Pos, &Vel)>| ()).add(|_: Query<&Life>| ());
    }
    schedule
}

fn apply_budget(tables: u32) -> Trial {
    let schema = schema();
    let budget = schema.budget(&many_mixes(tables, 1), 0.25).expect("declared");
    let run = move |world: &mut World| schema.apply_budget(world, &budget).expect("a valid budget");
    Trial::prepared(World::new(), |world| *world = World::new(), run, |_| 0)
}

fn evictions(commands: u32) -> Trial {
    let (mut world, mut schedule, mut next) = (World::new(), Schedule::new(), 0);
    let pool = EntityPool::new("sounds", 100_000).with(Life(0)).overflow(Overflow::EvictLeastImportant);
    let pool = world.add_pool(pool.importance(|life: &Life| life.0)).expect("a valid pool");
    (0..100_000).for_each(|id| drop(world.spawn_from(pool, (Life(id * 7919 % 100_000),))));
    schedule.add(move |mut queue: Commands| {
        next += commands;
        (next..next + commands).for_each(|id| _ = queue.spawn_from(pool, (Life(100_000 + id),)));
    });
    Trial::new(world, move |world| schedule.run(world).expect("the system runs"), |world| world.len() as u64)
}

fn lifetimes(size: u32) -> Trial {
    let mut world = places(size);
    for (entity, ticks) in world.query::<Entity>().iter().zip(1_000_000_000..).collect::<Vec<_>>() {
        world.set_lifetime(entity, ticks).expect("it is alive");
    }
    let frame = |world: &mut World| {
        for id in 0..100 {
            let spark = world.spawn((vel(id),));
            world.set_lifetime(spark, 1).expect("it is alive");
        }
        world.tick();
    };
    Trial::new(world, frame, |world| world.len() as u64)
}

fn tracking(size: u32) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..size).map(|id| (id,)));
    world.track::<u32>();
    let frame = |world: &mut World| {
        world
            .query_mut::<&mut u32>()
            .slices_mut()
            .for_each(|all| all.iter_mut().step_by(50).for_each(|it| *it += 1));
        world.tick();
    };
    Trial::new(world, frame, |world| world.len() as u64)
}
