//! The memory of a ring, and of a world with many types and tables.

use crate::heap::{owned_by, peak};
use crate::parts;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::{Limits, PagedVec, prelude::*};

#[derive(Clone, Serialize, Deserialize)]
struct Pos(f32, f32);
#[derive(Clone, Serialize, Deserialize)]
struct Vel(f32, f32);
#[derive(Clone, Serialize, Deserialize)]
struct Hp(u32);

fn schema() -> Schema {
    let schema = Schema::new().component::<Pos>("pos").component::<Vel>("vel").component::<Hp>("hp");
    schema.transient_component("sprite", || 0_u64).paged_resource::<u8>("map").event::<u32>("hit")
}

/// Half a million entities stand still, and 1,500 move.
fn large_world() -> World {
    let mut world = World::new();
    world.spawn_batch((0..500_000).map(|_| (Pos(0.0, 0.0), Hp(9), 0_u64)));
    world.spawn_batch((0..1500).map(|_| (Pos(0.0, 0.0), Vel(1.0, 2.0))));
    world.track_writes();
    world
}

fn step(world: &mut World) {
    world.query_mut::<(&mut Pos, &Vel)>().for_each(|(pos, vel)| *pos = Pos(pos.0 + vel.0, pos.1 + vel.1));
    world.tick();
}

fn play(ring: &mut CheckpointRing, world: &mut World, frames: u64) {
    let schema = schema();
    for _ in 0..frames {
        ring.capture(&schema, world, world.ticks()).unwrap();
        step(world);
    }
}

#[test]
fn a_ring_costs_one_world_and_what_has_changed() {
    let one_world = owned_by(large_world());
    for (frames, most) in [(9, 1.02), (240, 1.2)] {
        let (mut world, mut ring) = (large_world(), CheckpointRing::new(frames));
        let ((), held) = peak(|| play(&mut ring, &mut world, 500));
        assert!(
            (held as f64) < most * one_world as f64,
            "{frames} frames take {held} B, and the world {one_world} B"
        );
        assert_eq!(ring.frames().count(), frames);
        let reported = ring.bytes();
        assert!(reported.abs_diff(owned_by(ring)) < 10_000, "it reports {reported} B");
    }
}

#[test]
fn looks_at_the_past_and_rollbacks_do_not_make_the_frames_grow() {
    let (schema, mut world, mut ring, mut delta) =
        (schema(), large_world(), CheckpointRing::new(30), Vec::new());
    let still = Vec::from_iter(world.query::<Entity>().filtered::<With<Hp>>().iter().step_by(100));
    let mut sizes = Vec::new();
    for (frame, hit) in (0..).zip(still.chunks(20).take(150)) {
        hit.iter().for_each(|&entity| world.get_mut::<Hp>(entity).unwrap().0 -= 1);
        ring.capture(&schema, &world, frame).unwrap();
        if frame >= 10 {
            schema.delta_into(ring.get_mut(frame - 10).unwrap(), &mut world, &mut delta).unwrap();
        }
        if frame % 25 == 24 {
            ring.restore(&schema, &mut world, frame - 1).unwrap();
            ring.capture(&schema, &world, frame).unwrap();
        }
        sizes.push(ring.bytes());
    }
    assert!(sizes[149] < sizes[60] + 20_000, "{} B, and then {} B", sizes[60], sizes[149]);
}

#[test]
fn a_ring_gives_back_what_a_load_took_once_that_frame_has_left() {
    let (schema, mut world, mut ring) = (schema(), large_world(), CheckpointRing::new(9));
    play(&mut ring, &mut world, 20);
    let (before, save) = (ring.bytes(), schema.save(&world).unwrap());
    schema.load(&mut world, &save).unwrap();
    play(&mut ring, &mut world, 1);
    assert!(ring.bytes() > before * 3 / 2);
    play(&mut ring, &mut world, 50);
    assert!(ring.bytes() < before * 102 / 100, "{before} B, and then {} B", ring.bytes());
}

#[test]
fn a_budget_holds_and_goes_further_after_some_play() {
    const BUDGET: usize = 4 << 20;
    let (schema, mut world, mut ring) = (schema(), large_world(), CheckpointRing::new(100_000));
    let one_world = owned_by(large_world());
    let [guessed, learnt] = [(); 2].map(|()| {
        ring.reserve_bytes(&schema, &world, BUDGET).unwrap();
        assert!(ring.bytes() < one_world + BUDGET, "it has {} B beside {one_world} B", ring.bytes());
        play(&mut ring, &mut world, 500);
        ring.frames().count()
    });
    // A frame changes 12,000 bytes.
    let ideal = BUDGET / 12_000;
    assert!(
        guessed > ideal / 8 && learnt > ideal * 2 / 3 && learnt < ideal,
        "{guessed} and {learnt} of {ideal}"
    );
    let oldest = ring.frames().next().unwrap();
    ring.restore(&schema, &mut world, oldest).unwrap();
    assert!(world.query::<(&Pos, &Vel)>().iter().all(|(pos, _)| pos.0 == oldest as f32));
}

#[test]
fn a_type_that_comes_after_the_budget_takes_its_share() {
    let (schema, mut world, mut ring) = (schema(), large_world(), CheckpointRing::new(100_000));
    ring.reserve_bytes(&schema, &world, 4 << 20).unwrap();
    let before = ring.bytes();
    for frame in 0..300 {
        (0..100).for_each(|hit: u32| world.send(hit));
        step(&mut world);
        ring.capture(&schema, &world, frame).unwrap();
    }
    assert!(ring.frames().count() > 40, "it has {} frames", ring.frames().count());
    assert!(ring.bytes() < before + 50_000, "{before} B, and then {} B", ring.bytes());
}

#[test]
fn a_ring_forgets_the_tables_that_a_game_has_compacted() {
    let (schema, mut world, mut ring) = (parts::schema(), World::new(), CheckpointRing::new(4));
    world.track_writes();
    let mut entity = world.spawn(());
    for frame in 1..2000 {
        world.despawn(entity);
        entity = parts::spawn_mix(&mut world, frame);
        world.compact();
        ring.capture(&schema, &world, frame as u64).unwrap();
    }
    let held = owned_by(ring);
    assert!(held < 300_000, "it holds {held} B");
}

#[test]
fn one_cell_of_a_large_map_costs_a_page() {
    let (schema, mut world, mut ring, mut delta) =
        (schema(), World::new(), CheckpointRing::new(100), Vec::new());
    world.insert_resource(PagedVec::from(vec![0_u8; 1 << 22]));
    ring.capture(&schema, &world, 0).unwrap();
    let before = ring.bytes();
    for frame in 1..100 {
        world.resource_mut::<PagedVec<u8>>().unwrap()[frame * 40_000] = 1;
        schema.delta_into(ring.get_mut(frame as u64 - 1).unwrap(), &mut world, &mut delta).unwrap();
        assert!(delta.len() < 100, "the delta has {} B", delta.len());
        ring.capture(&schema, &world, frame as u64).unwrap();
    }
    assert!(ring.bytes() < before + 200_000, "{before} B, and then {} B", ring.bytes());
}

fn defined(types: usize) -> Schema {
    let mut schema = Schema::new();
    (0..types).for_each(|n| schema.define(&format!("mod.{n}"), 1, "u32").unwrap());
    schema
}

fn one_table_for_each(schema: &Schema, types: usize) -> World {
    let mut world = World::new();
    for n in 0..types {
        let entity = world.spawn(());
        schema.set(&mut world, entity, &format!("mod.{n}"), json!(1)).unwrap();
    }
    world
}

#[test]
fn memory_is_not_types_times_tables() {
    let [few, many] = [200, 2000].map(|types| {
        let schema = defined(types);
        peak(|| one_table_for_each(&schema, types)).1
    });
    assert!(many < 15 * few, "{few} B, and then {many} B");
}

#[test]
fn the_strict_limits_take_a_save_and_a_delta_of_many_types_and_tables() {
    let (schema, mut empty, mut delta) =
        (defined(2000).limits(Limits::untrusted()), Checkpoint::new(), Vec::new());
    let mut world = one_table_for_each(&schema, 2000);
    schema.load(&mut World::new(), &schema.save(&world).unwrap()).unwrap();
    schema.capture(&World::new(), &mut empty).unwrap();
    schema.delta_into(&mut empty, &mut world, &mut delta).unwrap();
    schema.apply_delta(&mut World::new(), &delta).unwrap();
}

#[test]
fn tracking_small_tables_takes_less_than_twice_the_world() {
    let mut world = World::new();
    let plain = peak(|| (0..2000).for_each(|n| _ = parts::spawn_mix(&mut world, 65_535 - n))).1;
    let stamps = peak(|| world.track_writes()).1;
    assert!(stamps < 2 * plain, "the world takes {plain} B, and its stamps {stamps} B");
}

#[test]
fn the_stamps_of_a_large_table_take_less_than_its_entities() {
    let mut world = World::new();
    world.spawn_batch((0..100_000).map(|_| (Pos(0.0, 0.0), Vel(0.0, 0.0), Hp(1), String::new())));
    let stamps = peak(|| world.track_writes()).1;
    assert!(stamps < 100_000 * 20 * 2 / 3, "they take {stamps} B");
}

#[test]
fn a_server_and_a_replica_give_back_the_buffers_of_one_huge_delta() {
    let (schema, mut world, mut empty, mut delta) = (schema(), large_world(), Checkpoint::new(), Vec::new());
    let (mut joined, mut loaded) = (World::new(), World::new());
    schema.capture(&joined, &mut empty).unwrap();
    schema.delta_into(&mut empty, &mut world, &mut delta).unwrap();
    schema.apply_delta(&mut joined, &delta).unwrap();
    schema.load(&mut loaded, &schema.save(&world).unwrap()).unwrap();
    let [joined, loaded, server, fresh] = [joined, loaded, world, large_world()].map(owned_by);
    assert!(joined < loaded * 3 / 2 && server < fresh + 10_000, "{joined}, {loaded}, {server} and {fresh} B");
}
