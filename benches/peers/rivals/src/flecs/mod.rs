//! flecs, through its C API, with tables that are looked up once and loops over whole columns.

mod by_name;
mod common;
mod heap;
mod relations;
mod systems;
mod types;
mod world;

use flecs_ecs_sys::{EcsDontFragment, ecs_add_id, ecs_ref_get_id, ecs_ref_init_id};
use harness::data::*;
use harness::drive::still::{self, Game};
use harness::drive::world::{Ecs, TOGGLED, common, iterate, look_up, movers, spawn, toggle};
use harness::{Contender, Job, Loop, Role, Trial, repeat};
use world::{Entity, Flecs};

pub const CONTENDERS: &[Contender] = &[
    Contender { name: "flecs", role: Role::Peer, enter },
    Contender { name: "flecs-sparse", role: Role::Peer, enter: sparse },
    Contender { name: "flecs-ref", role: Role::Peer, enter: refs },
];

fn enter(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::SpawnColumns => spawn(size, |flecs: &mut Flecs, ids| _ = flecs.spawn_columns(ids, body)),
        // flecs hands out columns, so a loop has only one form.
        Job::ForLoop => iterate(size, Flecs::step),
        Job::Slices => iterate(size, |flecs: &mut Flecs| flecs.with_slices(advance_flat)),
        Job::Loop(Loop::Scaled) => iterate(size, |flecs: &mut Flecs| {
            let dt = time_step();
            flecs.with_slices(|pos, vel| {
                pos.iter_mut().zip(vel).for_each(|(pos, vel)| advance_by(pos, vel, dt))
            });
        }),
        Job::Fragmented => fragmented(size),
        // To test one entity against a query costs far more than a get.
        Job::WorldGet | Job::QueryGet => look_up(movers::<Flecs>(size), |flecs, entities| {
            // SAFETY: the harness passes only live entities.
            entities.iter().filter_map(|&entity| unsafe { flecs.get(entity) }.map(|pos| read(pos))).sum()
        }),
        Job::GetByName | Job::SetByName => by_name::enter(job, size),
        Job::Toggle => toggle(movers(size), insert_each, remove_each),
        Job::ToggleBatch => toggle(movers(size), insert_each, |flecs, _| flecs.remove_all::<Life>()),
        Job::Retarget | Job::DespawnTargets => return relations::enter::<false>(job, size),
        Job::Heavy => systems::heavy(size),
        Job::Systems => systems::small(),
        Job::StillSteps => still::steps(Game::<Flecs>::new(size)),
        _ => return common::<Flecs>(job, size),
    })
}

/// A `DontFragment` component lies in a sparse set, and its entity stays in its table.
fn sparse(job: Job, size: u32) -> Option<Trial> {
    if !matches!(job, Job::Toggle | Job::ToggleBatch) {
        return relations::enter::<true>(job, size);
    }
    let (mut flecs, entities) = movers::<Flecs>(size);
    // SAFETY: nothing has used `Life` yet.
    unsafe { ecs_add_id(flecs.raw(), flecs.id::<Life>(), EcsDontFragment) };
    Some(toggle((flecs, entities), insert_each, remove_each))
}

/// A program that returns to the same entities can hold a ref in each handle's place, which caches the address.
fn refs(job: Job, size: u32) -> Option<Trial> {
    let mut refs = Vec::new();
    (job == Job::QueryGet).then(|| {
        look_up(movers::<Flecs>(size), move |flecs, entities| {
            let (world, id) = (flecs.raw(), flecs.id::<Pos>());
            // SAFETY: the entities are alive and the refs are to their `Pos`. Every call has the same entities,
            // and the first is part of the set-up.
            unsafe {
                if refs.is_empty() {
                    refs.extend(entities.iter().map(|&entity| ecs_ref_init_id(world, entity, id)));
                }
                refs.iter_mut()
                    .filter_map(|it| ecs_ref_get_id(world, it, id).cast::<Pos>().as_ref())
                    .map(read)
                    .sum()
            }
        })
    })
}

fn insert_each(flecs: &mut Flecs, entities: &[Entity]) {
    // SAFETY: the harness passes only live entities, and inserts only where there is no `Life`.
    entities.iter().for_each(|&entity| unsafe { flecs.insert(entity, Life(TOGGLED)) });
}

fn remove_each(flecs: &mut Flecs, entities: &[Entity]) {
    // SAFETY: the harness passes only live entities.
    entities.iter().for_each(|&entity| unsafe { flecs.remove::<Life>(entity) });
}

fn fragmented(size: u32) -> Trial {
    let mut flecs = Flecs::new();
    repeat!(N < 26, {
        for id in 0..size / 26 {
            let entity = flecs.spawn(mover(id));
            // SAFETY: the entity is new. `Life` comes last, so that no table with it is left empty.
            unsafe {
                flecs.insert(entity, Counter::<N>(0));
                flecs.insert(entity, Life(id));
            }
        }
    });
    let pass =
        |flecs: &mut Flecs| flecs.each::<Life>(|_, lives| lives.iter_mut().for_each(|life| life.0 += 1));
    Trial::new(flecs, pass, Flecs::digest)
}
