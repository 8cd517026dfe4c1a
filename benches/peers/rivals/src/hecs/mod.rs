//! hecs, with prepared queries, views and column batches.

mod batch;
mod snapshot;

use batch::{batch_of, fill};
use harness::data::*;
use harness::drive::snapshot::{Ring, bullets, read as read_back, rollback, write};
use harness::drive::still::{self, Game, StillEcs};
use harness::drive::world::{self, Ecs, TOGGLED, movers};
use harness::{Contender, Job, Loop, Role, Trial, repeat};
use hecs::{Entity, PreparedQuery, World};
use rayon::prelude::*;
use std::ops::Range;

pub const CONTENDERS: &[Contender] = &[
    Contender { name: "hecs", role: Role::Peer, enter },
    Contender { name: "hecs-unprepared", role: Role::Peer, enter: unprepared },
    Contender { name: "hecs-new-world", role: Role::Peer, enter: new_world },
];

#[derive(Default)]
struct Hecs {
    world: World,
    movers: PreparedQuery<(&'static mut Pos, &'static Vel)>,
}

impl Ecs for Hecs {
    type Entity = Entity;

    fn new() -> Self {
        Self::default()
    }

    fn clear(&mut self) {
        self.world.clear();
    }

    #[inline]
    fn spawn_body(&mut self, body: Body) {
        self.world.spawn(body);
    }

    #[inline]
    fn spawn_mover(&mut self, mover: Mover) -> Entity {
        self.world.spawn(mover)
    }

    fn spawn_bodies(&mut self, ids: Range<u32>) {
        self.world.spawn_batch(ids.map(body));
    }

    fn spawn_bullets(&mut self, ids: Range<u32>) {
        self.world.spawn_batch(ids.map(bullet));
    }

    fn spawn_movers(&mut self, ids: Range<u32>, handles: &mut Vec<Entity>) {
        let batch = batch_of::<Mover>(&ids);
        fill(&batch, ids.clone().map(pos));
        fill(&batch, ids.map(vel));
        handles.extend(self.world.spawn_column_batch(batch.build().expect("the columns are full")));
    }

    #[inline]
    fn despawn(&mut self, entity: Entity) {
        _ = self.world.despawn(entity);
    }

    fn step(&mut self) {
        self.movers.query_mut(&mut self.world).for_each(|(pos, vel)| advance(pos, vel));
    }

    fn digest(&mut self) -> u64 {
        let mut digest = Digest::default();
        for (pos, vel, rot, life) in self.world.query_mut::<(&Pos, &Vel, Option<&Rot>, Option<&Life>)>() {
            digest.row(pos, vel, rot, life);
        }
        digest.0
    }
}

impl StillEcs for Hecs {
    #[inline]
    fn spawn_still(&mut self, still: Still) -> Entity {
        self.world.spawn(still)
    }

    fn wound_all(&mut self, entities: &[Entity]) {
        let mut view = self.world.view_mut::<&mut Hp>();
        entities.iter().for_each(|&entity| wound(view.get_mut(entity).expect("it is alive")));
    }

    fn digest_still(&mut self) -> u64 {
        let mut digest = Digest::default();
        self.world.query_mut::<(&Pos, &Hp)>().into_iter().for_each(|(pos, hp)| digest.still(pos, hp));
        digest.0
    }
}

fn enter(job: Job, size: u32) -> Option<Trial> {
    let files = || {
        Ring::new(
            |hecs: &mut Hecs, bytes| snapshot::save(&hecs.world, bytes),
            |hecs, bytes| hecs.world = snapshot::load(bytes),
        )
    };
    Some(match job {
        Job::SpawnColumns => world::spawn(size, spawn_columns),
        Job::ForLoop => world::iterate(size, |hecs: &mut Hecs| {
            for (pos, vel) in hecs.movers.query_mut(&mut hecs.world) {
                advance(pos, vel);
            }
        }),
        Job::Loop(Loop::Scaled) => world::iterate(size, |hecs: &mut Hecs| {
            let dt = time_step();
            hecs.movers.query_mut(&mut hecs.world).for_each(|(pos, vel)| advance_by(pos, vel, dt));
        }),
        Job::Slices => world::iterate(size, |hecs: &mut Hecs| with_slices(&hecs.world, advance_flat)),
        Job::Fragmented => {
            let mut lives = PreparedQuery::<&mut Life>::new();
            let pass = move |hecs: &mut Hecs| lives.query_mut(&mut hecs.world).for_each(|life| life.0 += 1);
            Trial::new(fragmented(size), pass, Hecs::digest)
        }
        Job::WorldGet => world::look_up(movers::<Hecs>(size), |hecs, entities| {
            entities
                .iter()
                .filter_map(|&entity| hecs.world.query_one_mut::<&Pos>(entity).ok().map(read))
                .sum()
        }),
        Job::QueryGet => world::look_up(movers::<Hecs>(size), |hecs, entities| {
            let view = hecs.world.view_mut::<&Pos>();
            entities.iter().filter_map(|&entity| view.get(entity)).map(read).sum()
        }),
        Job::Toggle | Job::ToggleBatch => world::toggle(
            movers::<Hecs>(size),
            |hecs, entities| {
                entities.iter().for_each(|&entity| _ = hecs.world.insert_one(entity, Life(TOGGLED)))
            },
            |hecs, entities| entities.iter().for_each(|&entity| _ = hecs.world.remove_one::<Life>(entity)),
        ),
        Job::Heavy => world::iterate(size, |hecs: &mut Hecs| {
            with_slices(&hecs.world, |pos, vel| {
                pos.par_iter_mut().zip(vel).for_each(|(pos, vel)| steer(pos, vel))
            });
        }),
        Job::Save => write(size, files()),
        Job::Load => read_back(size, files()),
        Job::Capture | Job::Restore | Job::Rollback | Job::StillRollback => {
            return copying::<false>(job, size);
        }
        Job::StillSteps => still::steps(Game::<Hecs>::new(size)),
        _ => return world::common::<Hecs>(job, size),
    })
}

/// A plain query compiles to a different loop from a prepared one, and either may be the faster.
fn unprepared(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::ForEach => world::iterate(size, |hecs: &mut Hecs| {
            hecs.world.query_mut::<(&mut Pos, &Vel)>().into_iter().for_each(|(pos, vel)| advance(pos, vel));
        }),
        Job::ForLoop => world::iterate(size, |hecs: &mut Hecs| {
            for (pos, vel) in hecs.world.query_mut::<(&mut Pos, &Vel)>() {
                advance(pos, vel);
            }
        }),
        _ => return None,
    })
}

/// A new world adopts a column batch, where a cleared one copies it.
fn new_world(job: Job, size: u32) -> Option<Trial> {
    match job {
        Job::SpawnColumns => Some(world::spawn_fresh(size, spawn_columns)),
        _ => copying::<true>(job, size),
    }
}

fn copying<const NEW_WORLD: bool>(job: Job, size: u32) -> Option<Trial> {
    let copies = || {
        Ring::new(
            |hecs: &mut Hecs, copy| snapshot::copy::<NEW_WORLD>(&hecs.world, copy),
            |hecs, copy| snapshot::copy::<NEW_WORLD>(copy, &mut hecs.world),
        )
    };
    let hash = |hecs: &mut Hecs| snapshot::hash(&hecs.world);
    Some(match job {
        Job::Capture => write(size, copies()),
        Job::Restore => read_back(size, copies()),
        Job::Rollback => rollback(bullets(size), copies(), hash),
        Job::StillRollback => still::rollback(Game::new(size), copies(), hash),
        _ => return None,
    })
}

fn spawn_columns(hecs: &mut Hecs, ids: Range<u32>) {
    let batch = batch_of::<Body>(&ids);
    fill(&batch, ids.clone().map(pos));
    fill(&batch, ids.clone().map(vel));
    fill(&batch, ids.clone().map(rot));
    fill(&batch, ids.map(Life));
    hecs.world.spawn_column_batch(batch.build().expect("the columns are full"));
}

fn with_slices(world: &World, visit: impl Fn(&mut [Pos], &[Vel])) {
    for table in world.archetypes() {
        if let (Some(mut pos), Some(vel)) = (table.get::<&mut Pos>(), table.get::<&Vel>()) {
            visit(&mut pos, &vel);
        }
    }
}

fn fragmented(size: u32) -> Hecs {
    let mut hecs = Hecs::new();
    repeat!(N < 26, {
        hecs.world.spawn_batch((0..size / 26).map(|id| (pos(id), vel(id), Life(id), Counter::<N>(0))));
    });
    hecs
}
