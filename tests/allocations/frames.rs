//! Whole frames, counted from the first.

use crate::counter::{THREAD_POOLS, assert_allocation, assert_no_allocation};
use crate::game::{self, Burning, Frame, Hit, Pos, Score, Vel};
use slotworld::{Budget, Parallelism, prelude::*};

pub fn a_reserved_world_from_its_first_frame_and_after_a_load() {
    fn emit(mut hits: EventWriter<Hit>, mut commands: Commands) {
        (0..5).for_each(|n| _ = commands.spawn((Pos(n), Vel(1))));
        hits.send(Hit(1));
    }
    fn fly(mut bullets: Query<(Entity, &mut Pos, &Vel)>, mut commands: Commands) {
        bullets.par_for_each_with(&mut commands, |commands, (bullet, pos, vel)| {
            pos.0 += vel.0;
            match pos.0 {
                10 => commands.insert(bullet, (Burning(0),)),
                20 => commands.despawn(bullet),
                _ => {}
            }
        });
    }
    fn count(hits: EventReader<Hit>, mut burning: Query<&Burning>, mut score: ResMut<Score>) {
        score.0 += hits.len() as u32 + burning.par_fold(|| 0, |sum, it| sum + u32::from(it.0), |a, b| a + b);
    }
    let play = |world: &mut World, schedule: &mut Schedule| {
        for _ in 0..25 {
            for _ in 0..400 {
                world.spawn_batch((0..5).map(|n| (Pos(n), Vel(1))));
            }
            game::step(world, schedule);
        }
    };
    let start = || {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        world.insert_resource(Score(0));
        world.reserve::<(Pos, Vel)>(25_000);
        world.reserve::<(Pos, Vel, Burning)>(25_000);
        world.reserve_events::<Hit>(1);
        schedule.set_parallelism(Parallelism::Always).add(emit.reserve_commands::<(Pos, Vel)>(5));
        schedule.add(fly.reserve_commands::<(Burning,)>(2005).reserve_commands::<()>(2005)).add(count);
        schedule.prepare(&mut world).unwrap();
        (world, schedule)
    };
    for threads in &*THREAD_POOLS {
        threads.install(|| {
            let (mut world, mut schedule) = start();
            assert_no_allocation(|| play(&mut world, &mut schedule));
            assert!(world.len() > 30_000 && world.resource::<Score>().unwrap().0 == 24);

            let bytes = game::schema().save(&world).unwrap();
            let (mut world, mut schedule) = start();
            game::schema().load(&mut world, &bytes).unwrap();
            assert_no_allocation(|| play(&mut world, &mut schedule));
        });
    }
}

pub fn rolling_back_eight_frames_every_frame() {
    /// Spawns for 20 frames, and despawns for the next 20.
    fn tide(world: &mut World) {
        let frame = world.ticks() as u32;
        world.insert_resource(Frame(frame));
        if frame % 40 < 20 {
            world.spawn_batch((0..50).map(|n| (Pos(frame), Vel(n))));
        } else {
            let mut bullets = world.query::<Entity>().iter();
            let doomed = [(); 50].map(|()| bullets.next().unwrap());
            world.despawn_batch(doomed);
        }
        world.query_mut::<(&mut Pos, &Vel)>().iter_mut().take(100).for_each(|(pos, vel)| pos.0 += vel.0);
        world.send(Hit(frame));
        world.tick();
    }
    let (schema, mut world, mut ring) = (game::schema(), World::new(), CheckpointRing::new(9));
    world.insert_resource(Frame(0));
    world.reserve::<(Pos, Vel)>(20_000);
    world.reserve_events::<Hit>(1);
    world.spawn_batch((0..19_000).map(|n| (Pos(0), Vel(n))));
    let mut observer = world.observer::<()>();
    ring.reserve(&schema, &world).unwrap();
    let frames = if cfg!(debug_assertions) { 60 } else { 600 };
    assert_no_allocation(|| {
        ring.capture(&schema, &world, 0).unwrap();
        for frame in 0..frames {
            let (expected, first) = (schema.checksum(&world).unwrap(), frame.max(7) - 7);
            ring.restore(&schema, &mut world, first).unwrap();
            for replayed in first..=frame {
                assert!(replayed < frame || schema.checksum(&world).unwrap() == expected);
                tide(&mut world);
                ring.capture(&schema, &world, replayed + 1).unwrap();
            }
            observer.update(&world, |_| ());
        }
    });
    assert_eq!((world.ticks(), world.memory_report().entries()[0].peak), (frames, 20_000));
}

pub fn a_budget_from_a_play_test_covers_the_same_play() {
    let play = |world: &mut World, schedule: &mut Schedule| {
        game::add_guns(world, 400);
        (0..45).for_each(|_| game::step(world, schedule));
    };
    let (schema, mut tested) = (game::schema(), game::new_world(true));
    THREAD_POOLS[0].install(|| assert_allocation(|| play(&mut tested, &mut game::new_schedule())));
    assert!(tested.pool_usage(game::BULLETS).unwrap().growths > 5);
    let shipped = serde_json::to_string(&schema.budget(&tested, 0.0).unwrap()).unwrap();

    for threads in &*THREAD_POOLS {
        threads.install(|| {
            let (mut world, mut schedule) = (game::new_world(true), game::new_schedule());
            schema.apply_budget(&mut world, &serde_json::from_str::<Budget>(&shipped).unwrap()).unwrap();
            assert_eq!(schema.checksum(&world).unwrap(), schema.checksum(&game::new_world(true)).unwrap());
            schedule.prepare(&mut world).unwrap();
            assert_no_allocation(|| play(&mut world, &mut schedule));
            assert_eq!(schema.checksum(&world).unwrap(), schema.checksum(&tested).unwrap());
        });
    }
}

/// A budget for `frames` frames of the game with 100 guns, and the world after them.
fn play_test(bullets_own_buffers: bool, frames: u32) -> (Budget, World) {
    let (mut world, mut schedule) = (game::new_world(bullets_own_buffers), game::new_schedule());
    game::add_guns(&mut world, 100);
    THREAD_POOLS[0].install(|| (0..frames).for_each(|_| game::step(&mut world, &mut schedule)));
    (game::schema().budget(&world, 0.0).unwrap(), world)
}

fn budgeted(bullets_own_buffers: bool, budget: &Budget) -> (World, Schedule) {
    let (mut world, mut schedule) = (game::new_world(bullets_own_buffers), game::new_schedule());
    game::schema().apply_budget(&mut world, budget).unwrap();
    schedule.prepare(&mut world).unwrap();
    game::add_guns(&mut world, 100);
    (world, schedule)
}

pub fn a_budget_covers_rollbacks_with_every_feature() {
    let (schema, (budget, tested)) = (game::schema(), play_test(false, 45));
    THREAD_POOLS[1].install(|| {
        let ((mut world, mut schedule), mut ring) = (budgeted(false, &budget), CheckpointRing::new(4));
        ring.reserve(&schema, &world).unwrap();
        assert_no_allocation(|| {
            ring.capture(&schema, &world, 0).unwrap();
            for frame in 0..45 {
                let first = frame.max(3) - 3;
                ring.restore(&schema, &mut world, first).unwrap();
                for replayed in first..=frame {
                    game::step(&mut world, &mut schedule);
                    ring.capture(&schema, &world, replayed + 1).unwrap();
                }
            }
            assert_eq!(schema.checksum(&world).unwrap(), schema.checksum(&tested).unwrap());
        });
    });
}

pub fn a_budget_still_holds_after_loading_the_start_of_a_level() {
    let (schema, (budget, _)) = (game::schema(), play_test(true, 45));
    THREAD_POOLS[1].install(|| {
        let (mut world, mut schedule) = budgeted(true, &budget);
        let start = schema.save(&world).unwrap();
        let mut play = |world: &mut World| (0..40).for_each(|_| game::step(world, &mut schedule));
        play(&mut world);
        schema.load(&mut world, &start).unwrap();
        assert_no_allocation(|| play(&mut world));
    });
}

pub fn a_load_sizes_the_hierarchy_and_lifetimes_that_it_brings() {
    let (schema, mut saved, mut world) = (Schema::new(), World::new(), World::new());
    let (root, child) = (saved.spawn(()), saved.spawn(()));
    saved.set_parent(child, root).unwrap();
    saved.set_lifetime(child, 5).unwrap();
    world.reserve::<()>(200);
    schema.load(&mut world, &schema.save(&saved).unwrap()).unwrap();
    assert_no_allocation(|| {
        for _ in 0..100 {
            let child = world.spawn(());
            world.set_parent(child, root).unwrap();
            world.set_lifetime(child, 5).unwrap();
        }
    });
}
