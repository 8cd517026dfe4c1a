//! Making and applying deltas.

use crate::counter::{THREAD_POOLS, assert_no_allocation, bytes_in_use};
use crate::game::{self, Pos, Vel};
use slotworld::{MemoryKind, prelude::*};

pub fn from_any_frame_of_a_ring_once_the_buffers_have_room() {
    // A `Pool` owns heap memory, so sending one allocates.
    let schema = game::schema_without_sounds().local_resource::<Pool<u32>>();
    let mut tested = game::new_world(false);
    game::add_guns(&mut tested, 100);
    let mut schedule = game::new_schedule();
    THREAD_POOLS[0].install(|| {
        (0..120).for_each(|_| game::step(&mut tested, &mut schedule));
        let budget = schema.budget(&tested, 0.1).unwrap();
        for tracks_writes in [true, false] {
            let [mut world, mut replica] = [(); 2].map(|()| {
                let mut world = game::new_world(false);
                schema.apply_budget(&mut world, &budget).unwrap();
                game::add_guns(&mut world, 100);
                tracks_writes.then(|| world.track_writes());
                world
            });
            let (mut schedule, mut ring) = (game::new_schedule(), CheckpointRing::new(64));
            let (mut delta, mut acknowledged) = (Vec::with_capacity(1 << 20), 0);
            schedule.prepare(&mut world).unwrap();
            ring.reserve(&schema, &world).unwrap();
            let mut play = |frame: u64| {
                ring.capture(&schema, &world, frame).unwrap();
                game::step(&mut world, &mut schedule);
                schema.delta_into(ring.get_mut(acknowledged).unwrap(), &mut world, &mut delta).unwrap();
                if frame % 5 < 3 {
                    schema.apply_delta(&mut replica, &delta).unwrap();
                    assert!(schema.apply_delta(&mut replica, &delta).is_err());
                    acknowledged = frame + 1;
                }
            };
            (0..40).for_each(&mut play);
            assert_no_allocation(|| (40..118).for_each(&mut play));
            assert_eq!(schema.checksum(&replica).unwrap(), schema.checksum(&world).unwrap());
        }
    });
}

pub fn for_sets_run_time_types_and_transient_values() {
    let mut schema = Schema::new().sparse::<u8>("wet").relation::<u16>("aims").event::<u32>("hit");
    schema = schema.transient_component("cache", || 0_u64).component::<Pos>("pos");
    schema.define("poison", 1, "option<u32>").unwrap();
    let [mut world, mut replica] = [(); 2].map(|()| {
        let mut world = World::new();
        world.keep_events::<u32>(3);
        world.track::<Pos>();
        world.track_writes();
        world
    });
    let mut units: Vec<_> = world.spawn_batch((0..50).map(|_| (Pos(0),))).collect();
    schema.load(&mut replica, &schema.save(&world).unwrap()).unwrap();
    let (mut base, mut delta) = (Checkpoint::new(), Vec::with_capacity(1 << 16));
    for frame in 0..600 {
        schema.capture(&world, &mut base).unwrap();
        let at = frame * 7 % 50;
        world.despawn(units[at]);
        units[at] = world.spawn((Pos(1), 0_u64));
        schema.set(&mut world, units[at], "poison", serde_json::json!(frame)).unwrap();
        world.sparse_mut().insert(units[at], 1_u8).unwrap();
        world.relate(units[at], 1_u16, units[(at + 1) % 50]).unwrap();
        world.send(1_u32);
        world.tick();
        let mut send = || {
            schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
            schema.apply_delta(&mut replica, &delta).unwrap();
        };
        if frame < 100 { send() } else { assert_no_allocation(send) }
    }
}

pub fn their_buffers_are_in_the_report_and_a_shrink_frees_them() {
    let reported = |worlds: [&World; 2]| {
        let entries =
            worlds.map(World::memory_report).into_iter().flat_map(|report| report.entries().to_vec());
        entries.filter(|it| it.kind == MemoryKind::Deltas).map(|it| it.bytes).sum::<usize>()
    };
    let (schema, mut world, mut replica) = (game::schema(), World::new(), World::new());
    for world in [&mut world, &mut replica] {
        world.spawn_batch((0..100_000).map(|_| (Pos(0), Vel(0))));
    }
    let (mut base, mut delta) = (Checkpoint::new(), Vec::with_capacity(1 << 22));
    schema.capture(&world, &mut base).unwrap();
    world.query_mut::<&mut Pos>().for_each(|pos| pos.0 += 1);
    let before = bytes_in_use();
    schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
    schema.apply_delta(&mut replica, &delta).unwrap();
    let (held, listed) = (bytes_in_use() - before, reported([&world, &replica]));
    assert!(held.abs_diff(listed) < 1000, "{held} bytes are held, and {listed} reported");
    [&mut world, &mut replica].into_iter().for_each(World::shrink_to_fit);
    assert!(reported([&world, &replica]) == 0 && bytes_in_use() <= before);
}
