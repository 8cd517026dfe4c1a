//! Closure commands and phases.

use crate::counter::{THREAD_POOLS, allocations_in, assert_no_allocation, bytes_in_use};
use crate::game::{self, Gun, Score, Spark};
use slotworld::Parallelism::{Always, Never};
use slotworld::{MemoryKind, prelude::*};
use std::time::Duration;

const GUNS: u32 = 600;
const COMMANDS: usize = 3 * GUNS as usize;

/// As many of the last guns as the score says queue a child and two types of closure, one with many
/// arguments. The last rows are those that other threads take.
fn fire(mut guns: Query<(Entity, &Gun)>, score: Res<Score>, mut commands: Commands) {
    guns.par_for_each_with(&mut commands, |commands, (gun, &Gun(n))| {
        if n % 100 == 0 {
            // Slow rows send the loop to other threads.
            std::thread::sleep(Duration::from_micros(200));
        }
        if n + score.0 >= GUNS {
            let (spark, load) = (commands.spawn_child(gun, (Spark,)), [n; 8]);
            commands.queue(move |world| assert_eq!(world.get::<Gun>(gun).unwrap().0, load[7]));
            commands.queue_with([spark; 9], |world, [spark, ..]| assert!(world.despawn(spark)));
        }
    });
}

fn armed_world() -> World {
    let mut world = World::new();
    world.spawn_batch((0..GUNS).map(|n| (Gun(n),)));
    world.insert_resource(Score(0));
    world
}

fn frame(world: &mut World, schedule: &mut Schedule, guns: u32) {
    world.resource_mut::<Score>().unwrap().0 = guns;
    schedule.run(world).unwrap();
    assert_eq!((world.len(), schedule.skipped_commands()), (GUNS as usize, 0));
}

fn assert_only_the_first_use_allocates(world: &mut World, schedule: &mut Schedule) {
    schedule.prepare(world).unwrap();
    world.reset_usage();
    frame(world, schedule, 1);
    assert_no_allocation(|| [GUNS, 0, GUNS / 2, GUNS].into_iter().for_each(|n| frame(world, schedule, n)));
    assert_eq!(world.memory_report().grown().count(), 0);
}

pub fn closures_fill_the_room_that_was_reserved_by_hand() {
    for threads in &*THREAD_POOLS {
        threads.install(|| {
            let (mut world, mut schedule) = (armed_world(), Schedule::new());
            world.reserve::<(Spark,)>(1);
            world.reserve_hierarchy();
            let fire = fire.reserve_commands::<(Spark,)>(COMMANDS / 3);
            schedule.add(fire.reserve_commands::<()>(COMMANDS / 3 * 2));
            assert_only_the_first_use_allocates(&mut world, &mut schedule);
        });
    }
}

pub fn closures_fill_the_room_of_a_budget_that_does_not_declare_them() {
    let (schema, mut test) = (game::schema(), armed_world());
    THREAD_POOLS[0].install(|| frame(&mut test, Schedule::new().add(fire), GUNS));
    let budget = schema.budget(&test, 0.0).unwrap();
    for threads in &*THREAD_POOLS {
        threads.install(|| {
            let mut world = armed_world();
            schema.apply_budget(&mut world, &budget).unwrap();
            assert_only_the_first_use_allocates(&mut world, Schedule::new().add(fire));
        });
    }
}

pub fn the_first_use_of_a_closure_costs_the_same_for_one_as_for_many() {
    let first_run = |count: u64| {
        let queue = move |mut commands: Commands| {
            (0..count).for_each(|n| commands.queue(move |world| assert!(world.ticks() <= n)));
        };
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        schedule.add(queue.reserve_commands::<()>(1000)).prepare(&mut world).unwrap();
        allocations_in(|| schedule.run(&mut world).unwrap())
    };
    THREAD_POOLS[0].install(|| assert_eq!(first_run(1), first_run(1000)));
}

pub fn the_report_covers_the_buffers_of_closures() {
    THREAD_POOLS[1].install(|| {
        let (mut world, mut schedule) = (armed_world(), Schedule::new());
        frame(&mut world, schedule.add(fire), GUNS);
        let report = world.memory_report();
        let commands = report.entries().iter().find(|entry| entry.kind == MemoryKind::Commands).unwrap();
        assert!(commands.bytes > COMMANDS * size_of::<[u32; 8]>());
        let reported: usize = report.entries().iter().map(|entry| entry.bytes).sum();
        let before = bytes_in_use();
        drop(world);
        let held = before - bytes_in_use();
        assert!(reported.abs_diff(held) < held / 1000, "{reported} bytes are reported, and {held} held");
    });
}

pub fn phases_from_their_first_run() {
    let count = |mut score: ResMut<Score>| score.0 += 1;
    let miss = |mut commands: Commands| commands.despawn(Entity::DANGLING);
    for threads in &*THREAD_POOLS {
        threads.install(|| {
            let (mut world, mut schedule) = (armed_world(), Schedule::new());
            schedule.add_to("some", count).add_to("some", miss.reserve_commands::<()>(1));
            schedule.add_phase_after("some", "all").add(count).add_phase("all").add_to("all", count);
            schedule
                .run_phase_if("some", |score: Res<Score>| score.0.is_multiple_of(4))
                .prepare(&mut world)
                .unwrap();
            assert_no_allocation(|| (0..3).for_each(|_| schedule.run(&mut world).unwrap()));
            assert_eq!(world.resource::<Score>().unwrap().0, 7);
        });
    }
}

pub fn one_schedule_on_worlds_of_different_sizes_with_threads_or_without() {
    THREAD_POOLS[1].install(|| {
        let (mut narrow, mut wide, mut schedule) = (World::new(), World::new(), Schedule::new());
        let (few, many) = (narrow.spawn((0_u8, 0_u16)), wide.spawn((0_u8, 0_u16, 0_u32)));
        wide.spawn((0_u8,));
        wide.spawn((0_u16,));
        schedule.add(|mut bytes: Query<&mut u8>| bytes.for_each(|byte| *byte += 1));
        schedule.add(|mut words: Query<&mut u16>| words.for_each(|word| *word += 2));
        let mut run_both = |parallelism| {
            schedule.set_parallelism(parallelism).run(&mut wide).unwrap();
            schedule.run(&mut narrow).unwrap();
        };
        run_both(Never);
        assert_no_allocation(|| [Never, Always, Never, Always].into_iter().for_each(run_both));
        for (world, entity) in [(&narrow, few), (&wide, many)] {
            assert_eq!(world.query::<(&u8, &u16)>().get(entity), Some((&5, &10)));
            world.check_invariants().unwrap();
        }
    });
}
