//! shipyard, with untracked components, and views borrowed once for each loop.

use bytemuck::{Pod, cast_slice};
use harness::data::*;
use harness::drive::snapshot::{self, Ring};
use harness::drive::still::{self, Game, StillEcs};
use harness::drive::world::{self, Ecs, TOGGLED, movers};
use harness::drive::{FRAMES, SYSTEM_ROWS};
use harness::{Contender, Job, Role, Trial, repeat};
use rayon::prelude::*;
use shipyard::scheduler::ScheduledWorkload;
use shipyard::sparse_set::SparseSet;
use shipyard::{
    Component, EntitiesView, EntitiesViewMut, EntityId, Get, IntoIter, Remove, View, ViewMut, Workload, World,
};
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub const CONTENDERS: &[Contender] = &[
    Contender { name: "shipyard", role: Role::Peer, enter },
    Contender { name: "shipyard-in-pool", role: Role::Peer, enter: in_pool },
];

struct Shipyard(World);

impl Ecs for Shipyard {
    type Entity = EntityId;

    fn new() -> Self {
        Self(World::new())
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    fn spawn_body(&mut self, body: Body) {
        self.0.add_entity(body);
    }

    #[inline]
    fn spawn_mover(&mut self, mover: Mover) -> EntityId {
        self.0.add_entity(mover)
    }

    fn spawn_bodies(&mut self, ids: Range<u32>) {
        self.0.bulk_add_entity(ids.map(body));
    }

    fn spawn_bullets(&mut self, ids: Range<u32>) {
        self.0.bulk_add_entity(ids.map(bullet));
        make_cloneable::<Life>(&mut self.0);
    }

    fn spawn_movers(&mut self, ids: Range<u32>, handles: &mut Vec<EntityId>) {
        handles.extend(self.0.bulk_add_entity(ids.map(mover)));
    }

    #[inline]
    fn despawn(&mut self, entity: EntityId) {
        self.0.delete_entity(entity);
    }

    fn step(&mut self) {
        self.0.run(|mut pos: ViewMut<Pos>, vel: View<Vel>| {
            (&mut pos, &vel).iter().for_each(|(pos, vel)| advance(pos, vel));
        });
    }

    fn digest(&mut self) -> u64 {
        let mut digest = Digest::default();
        self.0.run(|pos: View<Pos>, vel: View<Vel>, rot: View<Rot>, life: View<Life>| {
            for (entity, (pos, vel)) in (&pos, &vel).iter().with_id() {
                digest.row(pos, vel, rot.get(entity).ok(), life.get(entity).ok());
            }
        });
        digest.0
    }
}

impl StillEcs for Shipyard {
    #[inline]
    fn spawn_still(&mut self, still: Still) -> EntityId {
        self.0.add_entity(still)
    }

    fn wound_all(&mut self, entities: &[EntityId]) {
        self.0.run(|mut hp: ViewMut<Hp>| {
            entities.iter().for_each(|&entity| wound(&mut (&mut hp).get(entity).expect("it is alive")));
        });
    }

    fn digest_still(&mut self) -> u64 {
        let mut digest = Digest::default();
        self.0.run(|pos: View<Pos>, hp: View<Hp>| {
            (&pos, &hp).iter().for_each(|(pos, hp)| digest.still(pos, hp))
        });
        digest.0
    }
}

fn enter(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::Spawn | Job::Spawner => world::spawn(size, spawn_through_views),
        Job::SpawnFresh => world::spawn_fresh(size, spawn_through_views),
        // Bulk spawning never reuses a slot, so a cleared world would grow with every sample.
        Job::SpawnBatch => world::spawn_fresh(size, Shipyard::spawn_bodies),
        Job::ForLoop => world::iterate(size, |Shipyard(world)| {
            world.run(|mut pos: ViewMut<Pos>, vel: View<Vel>| {
                for (pos, vel) in (&mut pos, &vel).iter() {
                    advance(pos, vel);
                }
            });
        }),
        Job::Fragmented => fragmented(size),
        Job::WorldGet => world::look_up(movers(size), |Shipyard(world), entities| {
            entities.iter().filter_map(|&entity| world.get::<&Pos>(entity).ok()).map(|pos| read(&pos)).sum()
        }),
        Job::QueryGet => world::look_up(movers(size), |Shipyard(world), entities| {
            world.run(|pos: View<Pos>| {
                entities.iter().filter_map(|&entity| pos.get(entity).ok()).map(read).sum()
            })
        }),
        Job::Toggle | Job::ToggleBatch => world::toggle(movers(size), insert_each, remove_each),
        Job::Heavy => world::iterate(size, |Shipyard(world)| {
            world.run(|mut pos: ViewMut<Pos>, vel: View<Vel>| {
                (&mut pos, &vel).par_iter().for_each(|(pos, vel)| steer(pos, vel));
            });
        }),
        Job::Systems => systems(run_frames),
        Job::Capture => snapshot::write(size, copies::<Life>()),
        Job::Restore => snapshot::read(size, copies::<Life>()),
        Job::Rollback => snapshot::rollback(snapshot::bullets(size), copies::<Life>(), hash::<Life>),
        Job::StillRollback => still_rollback(size),
        Job::StillSteps => still::steps(Game::<Shipyard>::new(size)),
        _ => return world::common::<Shipyard>(job, size),
    })
}

/// A game loop that runs on one of rayon's threads does not pay to enter the pool each frame.
fn in_pool(job: Job, _: u32) -> Option<Trial> {
    (job == Job::Systems).then(|| systems(|workload, world| rayon::scope(|_| run_frames(workload, world))))
}

fn still_rollback(size: u32) -> Trial {
    let mut game = Game::<Shipyard>::new(size);
    make_cloneable::<Hp>(&mut game.world.0);
    still::rollback(game, copies::<Hp>(), hash::<Hp>)
}

/// The component that a copied world has besides `Pos` and `Vel`.
trait Third: Component + Pod + Send + Sync {}

impl Third for Life {}
impl Third for Hp {}

fn copies<T: Third>() -> Ring<Shipyard, World> {
    Ring::new(
        |Shipyard(world), copy| *copy = duplicate::<T>(world),
        |Shipyard(world), copy| *world = duplicate::<T>(copy),
    )
}

fn make_cloneable<T: Third>(world: &mut World) {
    world.register_clone::<(SparseSet<Pos>, SparseSet<Vel>, SparseSet<T>)>();
}

/// A clone does not inherit the registrations, and without them its own clone would be empty.
fn duplicate<T: Third>(world: &World) -> World {
    let mut copy = world.clone();
    make_cloneable::<T>(&mut copy);
    copy
}

fn spawn_through_views(Shipyard(world): &mut Shipyard, ids: Range<u32>) {
    let (mut entities, mut pos, mut vel, mut rot, mut life) = world
        .borrow::<(EntitiesViewMut, ViewMut<Pos>, ViewMut<Vel>, ViewMut<Rot>, ViewMut<Life>)>()
        .expect("nothing else is borrowed");
    for id in ids {
        entities.add_entity((&mut pos, &mut vel, &mut rot, &mut life), body(id));
    }
}

fn insert_each(Shipyard(world): &mut Shipyard, targets: &[EntityId]) {
    world.run(|entities: EntitiesView, mut life: ViewMut<Life>| {
        targets.iter().for_each(|&entity| entities.add_component(entity, &mut life, Life(TOGGLED)));
    });
}

fn remove_each(Shipyard(world): &mut Shipyard, targets: &[EntityId]) {
    world.run(|mut life: ViewMut<Life>| targets.iter().for_each(|&entity| _ = life.remove(entity)));
}

/// shipyard has no checksum. This hashes the raw columns, which is the least that one could cost.
fn hash<T: Third>(Shipyard(world): &mut Shipyard) -> u64 {
    world.run(|pos: View<Pos>, vel: View<Vel>, third: View<T>| {
        let columns = [cast_slice(pos.as_slice()), cast_slice(vel.as_slice()), cast_slice(third.as_slice())];
        columns.iter().fold(0, |hash, bytes| xxh3_64_with_seed(bytes, hash))
    })
}

fn fragmented(size: u32) -> Trial {
    let mut world = World::new();
    repeat!(N < 26, {
        world.bulk_add_entity((0..size / 26).map(|id| (pos(id), vel(id), Life(id), Counter::<N>(0))));
    });
    Trial::new(
        Shipyard(world),
        |Shipyard(world)| {
            world.run(|mut life: ViewMut<Life>| (&mut life).iter().for_each(|life| life.0 += 1))
        },
        Shipyard::digest,
    )
}

fn count_up<const N: usize>(mut counters: ViewMut<Counter<N>>) {
    (&mut counters).iter().for_each(|counter| counter.0 += 1);
}

fn run_frames(workload: &ScheduledWorkload, world: &World) {
    (0..FRAMES).for_each(|_| workload.run_with_world(world).expect("the systems run"));
}

fn systems(run: fn(&ScheduledWorkload, &World)) -> Trial {
    let (mut world, mut workload) = (World::new(), Workload::new("frame"));
    repeat!(N < 20, {
        world.bulk_add_entity((0..SYSTEM_ROWS).map(|id| (Counter::<N>(id),)));
        workload = workload.with_system(count_up::<N>);
    });
    let (workload, _) = workload.build().expect("the systems are valid");
    Trial::new(
        world,
        move |world| run(&workload, world),
        |world| {
            let mut digest = Digest::default();
            repeat!(N < 20, {
                world.run(|counters: View<Counter<N>>| {
                    counters.iter().for_each(|counter| digest.counter(counter))
                });
            });
            digest.0
        },
    )
}
