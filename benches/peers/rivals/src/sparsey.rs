//! sparsey, with `Pos` and `Vel` grouped for iteration and ungrouped for spawning.

use harness::data::*;
use harness::drive::world::{self, Ecs, TOGGLED, movers};
use harness::{Contender, Job, Role, Trial, repeat};
use sparsey::{Entity, World};
use std::ops::Range;

pub const CONTENDERS: &[Contender] = &[
    Contender { name: "sparsey", role: Role::Peer, enter },
    Contender { name: "sparsey-ungrouped", role: Role::Peer, enter: ungrouped_churn },
];

struct Sparsey<const GROUPED: bool>(World);
type Grouped = Sparsey<true>;
type Ungrouped = Sparsey<false>;

impl<const GROUPED: bool> Ecs for Sparsey<GROUPED> {
    type Entity = Entity;

    fn new() -> Self {
        let mut builder = World::builder();
        if GROUPED {
            builder.add_group::<Mover>();
        }
        Self(builder.register::<Pos>().register::<Vel>().register::<Rot>().register::<Life>().build())
    }

    fn clear(&mut self) {
        self.0.reset();
    }

    #[inline]
    fn spawn_body(&mut self, body: Body) {
        self.0.create(body);
    }

    #[inline]
    fn spawn_mover(&mut self, mover: Mover) -> Entity {
        self.0.create(mover)
    }

    fn spawn_bodies(&mut self, ids: Range<u32>) {
        self.0.extend(ids.map(body));
    }

    fn spawn_bullets(&mut self, ids: Range<u32>) {
        self.0.extend(ids.map(bullet));
    }

    fn spawn_movers(&mut self, ids: Range<u32>, handles: &mut Vec<Entity>) {
        handles.extend(self.0.extend(ids.map(mover)));
    }

    #[inline]
    fn despawn(&mut self, entity: Entity) {
        self.0.destroy(entity);
    }

    fn step(&mut self) {
        self.0.for_each::<(&mut Pos, &Vel)>(|(pos, vel)| advance(pos, vel));
    }

    fn digest(&mut self) -> u64 {
        let mut digest = Digest::default();
        self.0.for_each::<(&Pos, &Vel, Option<&Rot>, Option<&Life>)>(|(pos, vel, rot, life)| {
            digest.row(pos, vel, rot, life);
        });
        digest.0
    }
}

fn enter(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::ForEach | Job::ChurnBulk | Job::ChurnSingly => return world::common::<Grouped>(job, size),
        Job::ForLoop => world::iterate(size, |Sparsey(world): &mut Grouped| {
            for (pos, vel) in world.query_all::<(&mut Pos, &Vel)>().iter() {
                advance(pos, vel);
            }
        }),
        Job::Slices => world::iterate(size, |Sparsey(world): &mut Grouped| {
            let mut query = world.query_all::<(&mut Pos, &Vel)>();
            let (pos, vel) = query.slice().expect("the two are grouped");
            advance_flat(pos, vel);
        }),
        Job::Fragmented => fragmented(size),
        Job::WorldGet => world::look_up(movers::<Grouped>(size), |Sparsey(world), entities| {
            entities.iter().filter_map(|&entity| world.borrow::<Pos>().get(entity).map(read)).sum()
        }),
        Job::QueryGet => world::look_up(movers::<Grouped>(size), |Sparsey(world), entities| {
            let view = world.borrow::<Pos>();
            entities.iter().filter_map(|&entity| view.get(entity)).map(read).sum()
        }),
        Job::Toggle | Job::ToggleBatch => world::toggle(
            movers::<Ungrouped>(size),
            |Sparsey(world), entities| {
                entities.iter().for_each(|&entity| _ = world.insert(entity, (Life(TOGGLED),)))
            },
            |Sparsey(world), entities| entities.iter().for_each(|&entity| world.delete::<(Life,)>(entity)),
        ),
        Job::Heavy => world::iterate(size, |Sparsey(world): &mut Grouped| {
            world.par_for_each::<(&mut Pos, &Vel)>(|(pos, vel)| steer(pos, vel));
        }),
        _ => return world::common::<Ungrouped>(job, size),
    })
}

/// A churn frame both spawns and iterates, so either layout may be the faster.
fn ungrouped_churn(job: Job, size: u32) -> Option<Trial> {
    matches!(job, Job::ChurnBulk | Job::ChurnSingly).then(|| world::common::<Ungrouped>(job, size))?
}

fn fragmented(size: u32) -> Trial {
    let mut sparsey = Ungrouped::new();
    repeat!(N < 26, {
        sparsey.0.register::<Counter<N>>();
        sparsey.0.extend((0..size / 26).map(|id| (pos(id), vel(id), Life(id), Counter::<N>(0))));
    });
    Trial::new(
        sparsey,
        |Sparsey(world)| world.borrow_mut::<Life>().as_mut_slice().iter_mut().for_each(|life| life.0 += 1),
        Ungrouped::digest,
    )
}
