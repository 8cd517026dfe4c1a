//! Sparse components, relations and kept events.

use crate::counter::{THREAD_POOLS, assert_no_allocation, bytes_in_use};
use serde::{Deserialize, Serialize};
use slotworld::{MemoryKind, RelationsMut, prelude::*};

#[derive(Clone, Serialize, Deserialize)]
struct Unit(u32);

#[derive(Clone, Serialize, Deserialize)]
struct Burning(u8);

#[derive(Clone, Serialize, Deserialize)]
struct InBag;

#[derive(Clone, Serialize, Deserialize)]
struct Aims;

const UNITS: usize = 700;

fn schema() -> Schema {
    let schema = Schema::new().component::<Unit>("unit").event::<u32>("born");
    schema.sparse::<Burning>("burning").relation::<InBag>("in_bag").relation::<Aims>("aims")
}

fn set_up() -> World {
    let mut world = World::new();
    world.add_relation(Relation::<InBag>::new().despawn_sources()).unwrap();
    world.add_relation(Relation::<Aims>::new().exclusive()).unwrap();
    world.keep_events::<u32>(5);
    world
}

/// Grows a chain of bags, and despawns all of it at once when it is full.
fn breed(units: Query<Entity, With<Unit>>, mut commands: Commands) {
    let mut bag = units.iter().last().map(Into::into);
    if units.count() >= UNITS {
        return commands.despawn(units.iter().next().unwrap());
    }
    for number in 0..100 {
        let unit = commands.spawn((Unit(number),));
        commands.insert_sparse(unit, Burning(2));
        commands.send(number);
        bag.replace(unit).into_iter().for_each(|bag| commands.relate(unit, InBag, bag));
    }
}

fn aim(mut burning: SparseMut<Burning>, mut aims: RelationsMut<Aims>, units: Query<Entity>) {
    units.iter().zip(burning.iter()).for_each(|(unit, (target, _))| aims.relate(unit, Aims, target).unwrap());
    burning.retain(|_, burning| std::mem::replace(&mut burning.0, 0) > 0);
}

/// Plays with a rollback in each frame, and requires no allocation if the world has been `reserved`.
fn play(world: &mut World, schedule: &mut Schedule, reserved: bool) {
    let (schema, mut ring) = (schema(), CheckpointRing::new(2));
    schedule.prepare(world).unwrap();
    ring.reserve(&schema, world).unwrap();
    let mut frames = || {
        for frame in 0..20 {
            ring.capture(&schema, world, frame).unwrap();
            schedule.run(world).unwrap();
            ring.restore(&schema, world, frame).unwrap();
            schedule.run(world).unwrap();
            world.tick();
            schema.checksum(world).unwrap();
            schema.digest(world).unwrap();
        }
    };
    if reserved {
        assert_no_allocation(frames)
    } else {
        frames()
    }
    assert!(world.len() == 400 && world.memory_report().grown().next().is_none() == reserved);
}

pub fn reserved_sets_and_kept_events_from_the_first_frame_with_rollbacks() {
    for (threads, tracks_writes) in THREAD_POOLS.iter().flat_map(|it| [(it, false), (it, true)]) {
        let (mut world, mut schedule) = (set_up(), Schedule::new());
        if tracks_writes {
            world.track_writes();
        }
        world.reserve_sparse::<Burning>(200);
        world.reserve_relations::<InBag>(UNITS);
        world.reserve_relations::<Aims>(UNITS);
        world.reserve_events::<u32>(100);
        world.reserve::<(Unit,)>(UNITS);
        let breed = breed.reserve_commands::<(Unit, Burning, InBag, u32)>(400);
        schedule.add(breed).add(aim);
        threads.install(|| play(&mut world, &mut schedule, true));
    }
}

pub fn a_budget_covers_sets_and_kept_events() {
    let (mut test, mut world) = (set_up(), set_up());
    THREAD_POOLS[1].install(|| {
        play(&mut test, Schedule::new().add(breed).add(aim), false);
        schema().apply_budget(&mut world, &schema().budget(&test, 0.0).unwrap()).unwrap();
        play(&mut world, Schedule::new().add(breed).add(aim), true);
    });
}

pub fn a_few_values_and_edges_cost_little_among_many_entities() {
    const ENTITIES: usize = 300_000;
    let (schema, mut world, mut checkpoint) = (schema(), World::new(), Checkpoint::new());
    let last = world.spawn_batch((0..ENTITIES).map(|_| ())).next_back().unwrap();
    schema.capture(&world, &mut checkpoint).unwrap();
    let before = bytes_in_use();
    world.sparse_mut().insert(last, Burning(1)).unwrap();
    world.relate(last, InBag, last).unwrap();
    world.relate(last, Aims, last).unwrap();
    schema.capture(&world, &mut checkpoint).unwrap();
    let taken = bytes_in_use() - before;
    assert!(taken < 4 * ENTITIES + 100_000, "{taken} bytes");
}

pub fn the_report_counts_the_memory_of_sets_and_a_shrink_frees_it() {
    let total = |world: &World| world.memory_report().entries().iter().map(|it| it.bytes).sum::<usize>();
    let (before, mut world) = (bytes_in_use(), set_up());
    for number in 0..20_000_u32 {
        let unit = world.spawn(());
        world.sparse_mut().insert(unit, Burning(1)).unwrap();
        world.relate(unit, InBag, unit).unwrap();
        world.send(number);
    }
    (0..2).for_each(|_| world.tick());
    let (held, reported) = (bytes_in_use() - before, total(&world));
    assert!(held.abs_diff(reported) < 1000, "{held} bytes are held, and {reported} reported");

    world.clear();
    world.shrink_to_fit();
    let report = world.memory_report();
    let sets =
        report.entries().iter().filter(|it| matches!(it.kind, MemoryKind::Sparse | MemoryKind::Relation));
    assert!(sets.map(|it| it.bytes).sum::<usize>() < 1000, "\n{report}");
}
