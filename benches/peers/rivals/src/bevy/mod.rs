//! bevy_ecs, with contiguous iteration and no change detection.

mod relations;
mod world;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{MultiThreadedExecutor, SingleThreadedExecutor, SystemExecutor};
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use harness::data::*;
use harness::drive::world::{Ecs, TOGGLED, common, iterate, look_up, movers, toggle};
use harness::drive::{FRAMES, SYSTEM_ROWS, THREADS};
use harness::{Contender, Job, Role, Trial, repeat};
use world::{Bevy, SparseLife};

pub const CONTENDERS: &[Contender] = &[
    Contender { name: "bevy_ecs", role: Role::Peer, enter },
    Contender { name: "bevy_ecs-sparse", role: Role::Peer, enter: sparse },
    Contender { name: "bevy_ecs-batch", role: Role::Peer, enter: relations::batch },
    Contender { name: "bevy_ecs-serial", role: Role::Peer, enter: serial },
];

fn enter(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::ForLoop => iterate(size, |bevy: &mut Bevy| {
            for (mut pos, vel) in bevy.movers.iter_mut(&mut bevy.world) {
                advance(pos.bypass_change_detection(), vel);
            }
        }),
        Job::Slices => iterate(size, |bevy: &mut Bevy| bevy.with_slices(advance_flat)),
        Job::Fragmented => fragmented(size),
        Job::WorldGet => look_up(movers::<Bevy>(size), |bevy, entities| {
            entities.iter().filter_map(|&entity| bevy.world.get::<Pos>(entity)).map(read).sum()
        }),
        Job::QueryGet => {
            let (mut bevy, entities) = movers::<Bevy>(size);
            let mut state = bevy.world.query::<&Pos>();
            look_up((bevy, entities), move |bevy, entities| {
                let query = state.query(&bevy.world);
                entities.iter().filter_map(|&entity| query.get(entity).ok()).map(read).sum()
            })
        }
        Job::Toggle => toggle(movers(size), insert_each::<Life>, remove_each::<Life>),
        Job::ToggleBatch => toggle(movers(size), insert_batch::<Life>, remove_each::<Life>),
        Job::Retarget | Job::DespawnTargets => return relations::plain(job, size),
        Job::Heavy => {
            start_threads();
            iterate(size, |bevy: &mut Bevy| {
                let rows = bevy.movers.par_iter_mut(&mut bevy.world);
                rows.for_each(|(mut pos, vel)| steer(pos.bypass_change_detection(), vel));
            })
        }
        Job::Systems => systems(MultiThreadedExecutor::new()),
        _ => return common::<Bevy>(job, size),
    })
}

fn sparse(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::Toggle => toggle(movers(size), insert_each::<SparseLife>, remove_each::<SparseLife>),
        Job::ToggleBatch => toggle(movers(size), insert_batch::<SparseLife>, remove_each::<SparseLife>),
        _ => return relations::sparse(job, size),
    })
}

fn serial(job: Job, _: u32) -> Option<Trial> {
    (job == Job::Systems).then(|| systems(SingleThreadedExecutor::new()))
}

fn start_threads() {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
}

fn insert_each<T: Component + From<Life>>(bevy: &mut Bevy, entities: &[Entity]) {
    for &entity in entities {
        bevy.world.entity_mut(entity).insert(T::from(Life(TOGGLED)));
    }
}

fn insert_batch<T: Component + From<Life>>(bevy: &mut Bevy, entities: &[Entity]) {
    bevy.world.insert_batch(entities.iter().map(|&entity| (entity, T::from(Life(TOGGLED)))));
}

fn remove_each<T: Component>(bevy: &mut Bevy, entities: &[Entity]) {
    for &entity in entities {
        bevy.world.entity_mut(entity).remove::<T>();
    }
}

fn fragmented(size: u32) -> Trial {
    let mut bevy = Bevy::new();
    repeat!(N < 26, {
        bevy.world.spawn_batch((0..size / 26).map(|id| (pos(id), vel(id), Life(id), Counter::<N>(0))));
    });
    let mut lives = bevy.world.query::<&mut Life>();
    let pass = move |bevy: &mut Bevy| {
        for mut lives in lives.contiguous_iter_mut(&mut bevy.world).expect("it is in tables") {
            lives.bypass_change_detection().iter_mut().for_each(|life| life.0 += 1);
        }
    };
    Trial::new(bevy, pass, Bevy::digest)
}

fn count_up<const N: usize>(mut counters: Query<&mut Counter<N>>) {
    counters.iter_mut().for_each(|mut counter| counter.bypass_change_detection().0 += 1);
}

fn systems(executor: impl SystemExecutor + 'static) -> Trial {
    start_threads();
    let (mut world, mut schedule) = (World::new(), Schedule::default());
    schedule.set_executor(executor);
    repeat!(N < 20, {
        world.spawn_batch((0..SYSTEM_ROWS).map(Counter::<N>));
        schedule.add_systems(count_up::<N>);
    });
    Trial::new(
        world,
        move |world| (0..FRAMES).for_each(|_| schedule.run(world)),
        |world| {
            let mut digest = Digest::default();
            repeat!(N < 20, {
                world.query::<&Counter<N>>().iter(world).for_each(|counter| digest.counter(counter));
            });
            digest.0
        },
    )
}
