//! Jobs on a world of entities.

use crate::contender::Trial;
use crate::data::{Body, Mover, body, mover};
use crate::job::Job;
use crate::random::{Random, shuffled};
use std::ops::Range;

/// The calls that every ECS has, each on that library's best path.
pub trait Ecs: 'static {
    type Entity: Copy + 'static;

    fn new() -> Self;
    /// Removes every entity and keeps the memory.
    fn clear(&mut self);
    fn spawn_body(&mut self, body: Body);
    fn spawn_mover(&mut self, mover: Mover) -> Self::Entity;
    /// Spawns [`body`] of each id, in one call.
    fn spawn_bodies(&mut self, ids: Range<u32>);
    /// Spawns [`bullet`](crate::data::bullet) of each id, in one call.
    fn spawn_bullets(&mut self, ids: Range<u32>);
    /// Spawns [`mover`] of each id, in one call, and appends the handles.
    fn spawn_movers(&mut self, ids: Range<u32>, handles: &mut Vec<Self::Entity>);
    fn despawn(&mut self, entity: Self::Entity);
    fn despawn_all(&mut self, entities: &[Self::Entity]) {
        entities.iter().for_each(|&entity| self.despawn(entity));
    }
    /// `pos += vel` for every entity.
    fn step(&mut self);
    /// A [`Digest`](crate::data::Digest) of every entity.
    fn digest(&mut self) -> u64;
}

/// The jobs that need no more than [`Ecs`]. Without a typed spawner, a library uses its plain `spawn`.
pub fn common<W: Ecs>(job: Job, size: u32) -> Option<Trial> {
    let one_by_one = |world: &mut W, ids: Range<u32>| ids.for_each(|id| world.spawn_body(body(id)));
    Some(match job {
        Job::Spawn | Job::Spawner => spawn(size, one_by_one),
        Job::SpawnFresh => spawn_fresh(size, one_by_one),
        Job::SpawnBatch => spawn(size, W::spawn_bodies),
        Job::Despawn => despawn::<W>(size),
        Job::ForEach => iterate(size, W::step),
        Job::ChurnBulk => churn(size, |world: &mut W, victims, ids, live| {
            world.despawn_all(victims);
            world.spawn_movers(ids, live);
        }),
        Job::ChurnSingly => churn(size, |world: &mut W, victims, ids, live| {
            victims.iter().for_each(|&victim| world.despawn(victim));
            live.extend(ids.map(|id| world.spawn_mover(mover(id))));
        }),
        Job::Memory => spawn_fresh(size, |world: &mut W, ids| {
            for id in ids {
                world.spawn_mover(mover(id));
            }
        }),
        Job::MemoryBatch => spawn_fresh(size, |world: &mut W, ids| world.spawn_movers(ids, &mut Vec::new())),
        _ => return None,
    })
}

/// A world of movers, and their handles.
pub fn movers<W: Ecs>(size: u32) -> (W, Vec<W::Entity>) {
    let (mut world, mut handles) = (W::new(), Vec::new());
    world.spawn_movers(0..size, &mut handles);
    (world, handles)
}

/// Times `fill` on a world that was as full before and has been cleared.
pub fn spawn<W: Ecs>(size: u32, mut fill: impl FnMut(&mut W, Range<u32>) + 'static) -> Trial {
    Trial::prepared(W::new(), W::clear, move |world| fill(world, 0..size), W::digest)
}

/// Times `fill` on a new world.
pub fn spawn_fresh<W: Ecs>(size: u32, mut fill: impl FnMut(&mut W, Range<u32>) + 'static) -> Trial {
    Trial::prepared(W::new(), |world| *world = W::new(), move |world| fill(world, 0..size), W::digest)
}

/// Times the despawn of each entity of a world of movers.
fn despawn<W: Ecs>(size: u32) -> Trial {
    Trial::prepared(
        (W::new(), Vec::new()),
        move |(world, handles)| {
            let mut spawned = Vec::new();
            world.spawn_movers(0..size, &mut spawned);
            *handles = shuffled(spawned);
        },
        |(world, handles)| handles.iter().for_each(|&entity| world.despawn(entity)),
        |(world, _)| world.digest(),
    )
}

/// Times `pass` on a world of movers.
pub fn iterate<W: Ecs>(size: u32, pass: impl FnMut(&mut W) + 'static) -> Trial {
    Trial::new(movers::<W>(size).0, pass, W::digest)
}

/// Times `sum`, which adds up [`read`](crate::data::read) of each entity, in a random order.
pub fn look_up<W: Ecs>(
    (world, handles): (W, Vec<W::Entity>),
    mut sum: impl FnMut(&mut W, &[W::Entity]) -> u64 + 'static,
) -> Trial {
    let handles = shuffled(handles);
    Trial::new(
        (world, 0_u64),
        move |(world, total)| *total = total.wrapping_add(sum(world, &handles)),
        |(_, total)| *total,
    )
}

/// The value that [`toggle`] inserts as a `Life`.
pub const TOGGLED: u32 = 7;

/// Times `insert` and then `remove`, each over all the entities.
pub fn toggle<W: Ecs>(
    start: (W, Vec<W::Entity>),
    insert: fn(&mut W, &[W::Entity]),
    remove: fn(&mut W, &[W::Entity]),
) -> Trial {
    Trial::new(
        start,
        move |(world, handles)| {
            insert(world, handles);
            remove(world, handles);
        },
        move |(world, handles)| {
            let without = world.digest();
            insert(world, handles);
            without ^ world.digest().rotate_left(1)
        },
    )
}

struct Churn<W: Ecs> {
    world: W,
    live: Vec<W::Entity>,
    victims: Vec<W::Entity>,
    newcomers: Range<u32>,
    random: Random,
}

/// Times `replace` and a step. Choosing the victims is not timed.
fn churn<W: Ecs>(
    size: u32,
    replace: impl Fn(&mut W, &[W::Entity], Range<u32>, &mut Vec<W::Entity>) + 'static,
) -> Trial {
    let (world, live) = movers::<W>(size);
    let turnover = size / 50;
    Trial::prepared(
        Churn { world, live, victims: Vec::new(), newcomers: 0..size, random: Random::default() },
        move |Churn { live, victims, newcomers, random, .. }| {
            victims.clear();
            victims.extend((0..turnover).map(|_| live.swap_remove(random.below(live.len()))));
            *newcomers = newcomers.end..newcomers.end + turnover;
        },
        move |Churn { world, live, victims, newcomers, .. }| {
            replace(world, victims, newcomers.clone(), live);
            world.step();
        },
        |churn| churn.world.digest(),
    )
}
