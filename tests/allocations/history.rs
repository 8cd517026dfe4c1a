//! Rings with a budget, paged resources, kept events and crowded edges.

use crate::counter::assert_no_allocation;
use slotworld::{PagedVec, prelude::*};

fn schema() -> Schema {
    let schema = Schema::new().component::<u32>("age").paged_resource::<u8>("map").event::<u16>("hit");
    schema.relation::<()>("knows").resource::<u64>("score")
}

fn world() -> (World, Vec<Entity>) {
    let mut world = World::new();
    world.reserve::<(u32,)>(6000);
    let all = world.spawn_batch((0..5000).map(|_| (0_u32,))).collect();
    world.insert_resource(PagedVec::from(vec![0_u8; 100_000]));
    world.insert_resource(0_u64);
    world.keep_events::<u16>(50);
    world.reserve_events::<u16>(20);
    world.reserve_relations::<()>(2000);
    world.track_writes();
    (world, all)
}

/// Every 60th frame writes everything.
fn step(world: &mut World, all: &[Entity]) {
    let tick = world.ticks() as usize;
    (0..20).for_each(|n| *world.get_mut::<u32>(all[(tick * 97 + n * 251) % 5000]).unwrap() += 1);
    (0..20).for_each(|n| world.send(n as u16));
    (0..10).for_each(|n| world.relate(all[(tick + n) % 40], (), all[(tick / 3 + n * 7) % 40]).unwrap());
    world.unrelate::<()>(all[tick * 3 % 40], all[tick * 11 % 40]);
    world.resource_mut::<PagedVec<u8>>().unwrap()[tick * 997 % 100_000] += 1;
    *world.resource_mut::<u64>().unwrap() += 1;
    world.spawn((0_u32,));
    if tick % 60 == 59 {
        world.query_mut::<&mut u32>().for_each(|age| *age += 1);
        world.resource_mut::<PagedVec<u8>>().unwrap().iter_mut().for_each(|cell| *cell ^= 1);
    }
    world.tick();
}

fn play(mut ring: CheckpointRing, bytes: Option<usize>) -> usize {
    let (schema, (mut world, all)) = (schema(), world());
    match bytes {
        Some(bytes) => ring.reserve_bytes(&schema, &world, bytes).unwrap(),
        None => ring.reserve(&schema, &world).unwrap(),
    }
    schema.digest(&mut world).unwrap();
    assert_no_allocation(|| {
        for round in 0..600 {
            ring.capture(&schema, &world, world.ticks()).unwrap();
            if round % 50 == 49 {
                let (now, digest) = (world.ticks(), schema.digest(&mut world).unwrap());
                let oldest = ring.frames().next().unwrap();
                ring.restore(&schema, &mut world, oldest).unwrap();
                for frame in oldest + 1..=now {
                    step(&mut world, &all);
                    ring.capture(&schema, &world, frame).unwrap();
                }
                assert_eq!(schema.digest(&mut world).unwrap(), digest);
            }
            step(&mut world, &all);
        }
    });
    ring.frames().count()
}

pub fn a_ring_that_is_reserved_for_the_worst_case() {
    assert_eq!(play(CheckpointRing::new(9), None), 9);
}

pub fn a_ring_with_a_budget_drops_frames_instead() {
    let held = [0, 1 << 20, 64 << 20].map(|bytes| play(CheckpointRing::new(500), Some(bytes)));
    assert!(held[0] == 1 && held[1] < 100 && held[2] == 500, "{held:?}");
}

pub fn values_that_reuse_their_buffers_whatever_their_lengths() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Path(Vec<u8>);
    impl Clone for Path {
        fn clone(&self) -> Self {
            Self(self.0.clone())
        }
        fn clone_from(&mut self, source: &Self) {
            self.0.clone_from(&source.0);
        }
    }
    let (schema, mut world, mut ring) =
        (Schema::new().component::<Path>("path"), World::new(), CheckpointRing::new(4));
    let all: Vec<Entity> = world.spawn_batch((1..200).map(|len| (Path(vec![0; len]),))).collect();
    world.track_writes();
    ring.reserve(&schema, &world).unwrap();
    assert_no_allocation(|| {
        for frame in 0..100 {
            world.get_mut::<Path>(all[frame * 37 % 199]).unwrap().0[0] += 1;
            ring.capture(&schema, &world, frame as u64).unwrap();
        }
        ring.restore(&schema, &mut world, 96).unwrap();
    });
    assert_eq!(world.query::<&Path>().iter().filter(|path| path.0[0] == 1).count(), 97);
}

pub fn a_budget_has_room_for_a_large_resource() {
    let (schema, (mut world, _)) = (schema().resource::<Vec<u8>>("fog"), world());
    world.insert_resource(vec![0_u8; 1 << 20]);
    let mut ring = CheckpointRing::new(100);
    ring.reserve_bytes(&schema, &world, 3 << 20).unwrap();
    assert_no_allocation(|| {
        for frame in 0..20 {
            ring.capture(&schema, &world, frame).unwrap();
            if frame == 10 {
                world.resource_mut::<Vec<u8>>().unwrap()[0] = 1;
            }
        }
    });
    assert_eq!(ring.frames().count(), 20);
}

pub fn edges_that_are_reserved_after_others_have_come_and_gone() {
    let mut world = World::new();
    let all: Vec<Entity> = (0..50).map(|_| world.spawn(())).collect();
    let pairs = |count| all[..count].iter().flat_map(|&a| all.iter().map(move |&b| (a, b)));
    pairs(10).for_each(|(a, b)| world.relate(a, (), b).unwrap());
    pairs(10).for_each(|(a, b)| world.unrelate::<()>(a, b).unwrap());
    world.reserve_relations::<()>(2500);
    assert_no_allocation(|| pairs(50).for_each(|(a, b)| world.relate(a, (), b).unwrap()));
}
