//! legion, with kept queries and chunk slices.

use harness::data::*;
use harness::drive::world::{self, Ecs, TOGGLED, movers};
use harness::drive::{FRAMES, SYSTEM_ROWS};
use harness::{Contender, Job, Role, Trial, repeat};
use legion::{Entity, EntityStore, IntoQuery, IntoSoa, Query, Resources, Schedule, SystemBuilder, World};
use rayon::prelude::*;
use std::ops::Range;

pub const CONTENDERS: &[Contender] = &[Contender { name: "legion", role: Role::Peer, enter }];

struct Legion {
    world: World,
    movers: Query<(&'static mut Pos, &'static Vel)>,
}

impl Legion {
    #[inline]
    fn with_slices(&mut self, visit: impl Fn(&mut [Pos], &[Vel])) {
        for chunk in self.movers.iter_chunks_mut(&mut self.world) {
            let (pos, vel) = chunk.into_components();
            visit(pos, vel);
        }
    }
}

impl Ecs for Legion {
    type Entity = Entity;

    fn new() -> Self {
        Self { world: World::default(), movers: Query::new() }
    }

    fn clear(&mut self) {
        self.world.clear();
    }

    #[inline]
    fn spawn_body(&mut self, body: Body) {
        self.world.push(body);
    }

    #[inline]
    fn spawn_mover(&mut self, mover: Mover) -> Entity {
        self.world.push(mover)
    }

    fn spawn_bodies(&mut self, ids: Range<u32>) {
        self.world.extend(ids.map(body));
    }

    fn spawn_bullets(&mut self, ids: Range<u32>) {
        self.world.extend(ids.map(bullet));
    }

    fn spawn_movers(&mut self, ids: Range<u32>, handles: &mut Vec<Entity>) {
        handles.extend(self.world.extend((column(&ids, pos), column(&ids, vel)).into_soa()));
    }

    #[inline]
    fn despawn(&mut self, entity: Entity) {
        self.world.remove(entity);
    }

    fn step(&mut self) {
        self.movers.for_each_mut(&mut self.world, |(pos, vel)| advance(pos, vel));
    }

    fn digest(&mut self) -> u64 {
        let mut digest = Digest::default();
        for (pos, vel, rot, life) in <(&Pos, &Vel, Option<&Rot>, Option<&Life>)>::query().iter(&self.world) {
            digest.row(pos, vel, rot, life);
        }
        digest.0
    }
}

fn enter(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::SpawnColumns => world::spawn(size, |legion: &mut Legion, ids| {
            let columns = (column(&ids, pos), column(&ids, vel), column(&ids, rot), column(&ids, Life));
            legion.world.extend(columns.into_soa());
        }),
        Job::ForLoop => world::iterate(size, |legion: &mut Legion| {
            for (pos, vel) in legion.movers.iter_mut(&mut legion.world) {
                advance(pos, vel);
            }
        }),
        Job::Slices => world::iterate(size, |legion: &mut Legion| legion.with_slices(advance_flat)),
        Job::Fragmented => fragmented(size),
        // `Query::get` makes the same lookup and then matches the filter, so this serves for both.
        Job::WorldGet | Job::QueryGet => world::look_up(movers::<Legion>(size), |legion, entities| {
            let get = |&entity| legion.world.entry_ref(entity).ok()?.into_component::<Pos>().ok();
            entities.iter().filter_map(get).map(read).sum()
        }),
        Job::Toggle | Job::ToggleBatch => world::toggle(movers(size), insert_each, remove_each),
        // `par_for_each_mut` would give a whole table to one thread.
        Job::Heavy => world::iterate(size, |legion: &mut Legion| {
            legion.with_slices(|pos, vel| pos.par_iter_mut().zip(vel).for_each(|(pos, vel)| steer(pos, vel)));
        }),
        Job::Systems => systems(),
        _ => return world::common::<Legion>(job, size),
    })
}

#[inline]
fn column<T>(ids: &Range<u32>, value: impl Fn(u32) -> T) -> Vec<T> {
    ids.clone().map(value).collect()
}

fn insert_each(legion: &mut Legion, entities: &[Entity]) {
    for &entity in entities {
        legion.world.entry(entity).expect("it is alive").add_component(Life(TOGGLED));
    }
}

fn remove_each(legion: &mut Legion, entities: &[Entity]) {
    for &entity in entities {
        legion.world.entry(entity).expect("it is alive").remove_component::<Life>();
    }
}

fn fragmented(size: u32) -> Trial {
    let mut legion = Legion::new();
    repeat!(N < 26, {
        legion.world.extend((0..size / 26).map(|id| (pos(id), vel(id), Life(id), Counter::<N>(0))));
    });
    let mut lives = <&mut Life>::query();
    Trial::new(
        legion,
        move |legion| lives.for_each_mut(&mut legion.world, |life| life.0 += 1),
        Legion::digest,
    )
}

fn systems() -> Trial {
    let (mut world, mut schedule) = (World::default(), Schedule::builder());
    repeat!(N < 20, {
        world.extend((0..SYSTEM_ROWS).map(|id| (Counter::<N>(id),)));
        let system = SystemBuilder::new("count up").with_query(<&mut Counter<N>>::query());
        schedule.add_system(
            system.build(|_, world, _, query| query.for_each_mut(world, |counter| counter.0 += 1)),
        );
    });
    let (mut schedule, mut resources) = (schedule.build(), Resources::default());
    Trial::new(
        world,
        move |world| (0..FRAMES).for_each(|_| schedule.execute(world, &mut resources)),
        |world| {
            let mut digest = Digest::default();
            repeat!(N < 20, {
                <&Counter<N>>::query().for_each(world, |counter| digest.counter(counter));
            });
            digest.0
        },
    )
}
