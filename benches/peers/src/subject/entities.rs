//! Spawning, iterating, looking up and changing entities.

use harness::data::*;
use harness::drive::world::{self, Ecs, TOGGLED, movers};
use harness::{Job, Trial, repeat};
use slotworld::prelude::*;
use std::ops::Range;

pub struct Slotworld(pub World);

impl Slotworld {
    #[inline]
    pub fn movers(&mut self) -> Query<'_, (&'static mut Pos, &'static Vel)> {
        self.0.query_mut()
    }

    pub fn get_each(&mut self, entities: &[Entity]) -> u64 {
        entities.iter().filter_map(|&entity| self.0.get::<Pos>(entity)).map(read).sum()
    }

    pub fn insert_each(&mut self, entities: &[Entity]) {
        entities.iter().for_each(|&entity| _ = self.0.insert(entity, (Life(TOGGLED),)));
    }

    pub fn remove_each(&mut self, entities: &[Entity]) {
        entities.iter().for_each(|&entity| _ = self.0.remove::<Life>(entity));
    }
}

impl Ecs for Slotworld {
    type Entity = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    fn spawn_body(&mut self, body: Body) {
        self.0.spawn(body);
    }

    #[inline]
    fn spawn_mover(&mut self, mover: Mover) -> Entity {
        self.0.spawn(mover)
    }

    fn spawn_bodies(&mut self, ids: Range<u32>) {
        self.0.spawn_batch(ids.map(body));
    }

    fn spawn_bullets(&mut self, ids: Range<u32>) {
        self.0.spawn_batch(ids.map(bullet));
    }

    fn spawn_movers(&mut self, ids: Range<u32>, handles: &mut Vec<Entity>) {
        let spawned = self.0.spawn_columns((ids.clone().map(pos), ids.map(vel)));
        handles.extend_from_slice(&spawned.expect("the columns are equally long"));
    }

    #[inline]
    fn despawn(&mut self, entity: Entity) {
        self.0.despawn(entity);
    }

    fn despawn_all(&mut self, entities: &[Entity]) {
        self.0.despawn_batch(entities.iter().copied());
    }

    fn step(&mut self) {
        self.movers().for_each(|(pos, vel)| advance(pos, vel));
    }

    fn digest(&mut self) -> u64 {
        let mut digest = Digest::default();
        for (entity, pos, vel, rot) in self.0.query::<(Entity, &Pos, &Vel, Option<&Rot>)>() {
            // This finds a sparse `Life` too.
            digest.row(pos, vel, rot, self.0.get::<Life>(entity));
        }
        digest.0
    }
}

pub fn enter(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::Spawner => world::spawn(size, |Slotworld(world), ids| {
            let mut spawner = world.spawner::<Body>();
            ids.for_each(|id| _ = spawner.spawn(body(id)));
        }),
        Job::SpawnColumns => world::spawn(size, |Slotworld(world), ids| {
            let columns = (ids.clone().map(pos), ids.clone().map(vel), ids.clone().map(rot), ids.map(Life));
            world.spawn_columns(columns).expect("the columns are equally long");
        }),
        Job::ForLoop => world::iterate(size, |world: &mut Slotworld| {
            for (pos, vel) in world.movers() {
                advance(pos, vel);
            }
        }),
        Job::Slices => world::iterate(size, |world: &mut Slotworld| {
            world.movers().slices_mut().for_each(|(pos, vel)| advance_flat(pos, vel));
        }),
        Job::Fragmented => fragmented(size),
        Job::WorldGet => world::look_up(movers(size), Slotworld::get_each),
        Job::QueryGet => world::look_up(movers(size), |Slotworld(world), entities| {
            let query = world.query::<&Pos>();
            entities.iter().filter_map(|&entity| query.get(entity)).map(read).sum()
        }),
        Job::Toggle => world::toggle(movers(size), Slotworld::insert_each, Slotworld::remove_each),
        Job::ToggleBatch => world::toggle(
            movers(size),
            |Slotworld(world), entities| {
                _ = world.insert_batch(entities.iter().map(|&entity| (entity, (Life(TOGGLED),))))
            },
            |Slotworld(world), entities| _ = world.remove_batch::<Life>(entities.iter().copied()),
        ),
        _ => return world::common::<Slotworld>(job, size),
    })
}

fn fragmented(size: u32) -> Trial {
    let mut world = World::new();
    repeat!(N < 26, {
        world.spawn_batch((0..size / 26).map(|id| (pos(id), vel(id), Life(id), Counter::<N>(0))));
    });
    Trial::new(
        Slotworld(world),
        |Slotworld(world)| world.query_mut::<&mut Life>().for_each(|life| life.0 += 1),
        Slotworld::digest,
    )
}
