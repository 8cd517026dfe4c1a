//! Commands: when they apply, in what order, and on any number of threads.

use crate::support::*;
use crate::threads::{Crowd, on_threads, same_on_any_threads};
use slotworld::{Error, Parallelism, prelude::*};
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

/// Runs one system that queues commands, and gives the number that were skipped.
fn issue(world: &mut World, queue: impl Fn(&mut Commands) + Send + 'static) -> usize {
    let mut schedule = Schedule::new();
    schedule.add(move |mut commands: Commands| queue(&mut commands)).run(world).unwrap();
    world.check_invariants().unwrap();
    schedule.skipped_commands()
}

fn rows(world: &World) -> Vec<(Entity, i32)> {
    world.query::<(Entity, &Pos)>().iter().map(|(entity, pos)| (entity, pos.0)).collect()
}

#[test]
fn commands_apply_at_a_flush_and_at_the_end() {
    let spawn = |mut commands: Commands| _ = commands.spawn((Pos(0),));
    let expect = |count: usize| move |all: Query<&Pos>| assert_eq!(all.count(), count);
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(spawn).add(expect(0)).flush().add(expect(1)).add(spawn);
    schedule.add(|world: &mut World| assert_eq!(world.len(), 1)).run(&mut world).unwrap();
    assert_eq!(world.len(), 2);
}

#[test]
fn commands_apply_in_the_order_of_systems_even_if_a_later_one_ran_first() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(|_: Query<&mut Vel>| ());
    schedule.add(|_: Query<&Vel>, mut commands: Commands| _ = commands.spawn((Pos(1),)));
    schedule.add(|mut commands: Commands| _ = commands.spawn((Pos(2),)));
    schedule.run(&mut world).unwrap();
    assert_eq!(positions(&world), [1, 2]);
}

#[test]
fn a_token_serves_every_later_command() {
    let mut world = World::new();
    let skipped = issue(&mut world, |commands| {
        let [ship, turret, wreck] = [0, 1, 2].map(|n| commands.spawn((Pos(n), Frozen)));
        commands.insert(ship, (Vel(1),));
        commands.insert(ship, (Vel(2),));
        commands.remove::<Frozen>(ship);
        commands.set_parent(turret, ship);
        commands.set_parent(wreck, ship);
        commands.set_parent(turret, wreck);
        commands.remove_parent(turret);
        commands.despawn(wreck);
        commands.set_parent(turret, ship);
        for (target, ticks) in [(ship, 5), (turret, 6)] {
            commands.set_lifetime(target, ticks);
            commands.disable(target);
        }
        commands.remove_lifetime(ship);
        commands.enable(ship);
    });
    let (ship, vel, frozen) = world.query::<(Entity, &Vel, Option<&Frozen>)>().single().unwrap();
    let turret = world.query::<Entity>().filtered::<OnlyDisabled>().single().unwrap();
    assert_eq!((skipped, world.len(), vel, frozen), (0, 2, &Vel(2), None));
    assert_eq!((world.lifetime(ship), world.lifetime(turret)), (None, Some(6)));
    assert!(world.hierarchy().links().eq([(ship, turret)]));
}

#[test]
fn a_command_whose_entity_is_gone_is_skipped_and_counted() {
    let mut world = World::new();
    let [gone, alive] = spawn_row(&mut world);
    let skipped = issue(&mut world, move |commands| {
        commands.despawn(gone);
        commands.spawn((Pos(2),));
        commands.despawn(gone);
        commands.insert(gone, (Vel(1),));
        commands.insert(alive, (Vel(2),));
        commands.remove::<Pos>(gone);
        commands.remove::<Frozen>(alive);
        commands.enable(gone);
        commands.disable(gone);
        commands.set_parent(alive, gone);
        commands.set_parent(alive, alive);
        commands.remove_parent(gone);
        commands.set_lifetime(gone, 1);
        commands.remove_lifetime(gone);
    });
    assert_eq!((skipped, positions(&world), world.get(alive)), (10, vec![2, 1], Some(&Vel(2))));
}

#[test]
fn a_refused_spawn_takes_the_commands_on_its_token_along() {
    let mut world = World::new();
    world.add_pool(EntityPool::new("one", 1)).unwrap();
    let skipped = issue(&mut world, |commands| {
        for (name, n) in [("one", 1), ("one", 2), ("one", 3)] {
            let spawned = commands.spawn_from(PoolId::new(name), ());
            commands.insert(spawned, (Pos(n),));
        }
    });
    assert_eq!((skipped, positions(&world)), (4, vec![1]));
}

#[test]
fn an_absurd_reservation_for_commands_is_an_error() {
    let system = (|_: Commands| ()).reserve_commands::<(Pos,)>(usize::MAX).reserve_commands::<()>(usize::MAX);
    assert!(matches!(Schedule::new().add(system).prepare(&mut World::new()), Err(Error::TooLarge { .. })));
}

#[test]
fn spawning_and_despawning_with_random_delays_equals_the_serial_run() {
    fn dawdle() {
        std::thread::sleep(Duration::from_micros(RandomState::new().hash_one(()) % 300));
    }
    fn spawn(all: Query<&Pos>, mut commands: Commands) {
        dawdle();
        (0..3).for_each(|n| _ = commands.spawn((Pos(all.count() as i32 + n),)));
    }
    fn despawn(all: Query<Entity, With<Pos>>, mut commands: Commands) {
        dawdle();
        all.iter().step_by(4).for_each(|entity| commands.despawn(entity));
    }
    fn unrelated(mut score: ResMut<Score>) {
        dawdle();
        score.0 += 1;
    }
    let play = |parallelism: Parallelism| {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        world.insert_resource(Score(0));
        schedule.set_parallelism(parallelism).add(spawn).add(despawn).add(unrelated);
        (0..40).map(|_| schedule.run(&mut world).map(|()| rows(&world)).unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(same_on_any_threads(|| play(Parallelism::Always)), play(Parallelism::Never));
}

#[test]
fn a_thousand_emitters_get_the_same_half_of_their_shots_on_any_thread_count() {
    const SHOTS: PoolId = PoolId::new("shots");
    fn fire(mut emitters: Query<&Vel>, mut commands: Commands) {
        let crowd = Crowd::for_rows(1000);
        emitters.par_for_each_with(&mut commands, |commands, emitter| {
            crowd.join();
            commands.spawn_from(SHOTS, (Pos(emitter.0),));
        });
    }
    let (shots, skipped) = same_on_any_threads(|| {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        world.add_pool(EntityPool::new("shots", 500).with(Pos(0))).unwrap();
        world.spawn_batch((0..1000).map(|n| (Vel(n),)));
        schedule.add(fire).run(&mut world).unwrap();
        (rows(&world), schedule.skipped_commands())
    });
    assert!(skipped == 500 && shots.iter().map(|shot| shot.1).eq(0..500));
}

#[test]
fn commands_before_inside_between_and_after_parallel_loops_keep_their_order_and_tokens() {
    fn volleys(mut guns: Query<&Vel>, mut commands: Commands) {
        for volley in [0, 1000] {
            let (root, crowd) = (commands.spawn((Pos(volley),)), Crowd::for_rows(300));
            guns.par_for_each_with(&mut commands, |commands, gun| {
                crowd.join();
                let shot = commands.spawn(());
                commands.set_parent(shot, root);
                commands.insert(shot, (Pos(volley + gun.0),));
                commands.send(Hit(volley + gun.0));
            });
        }
        commands.spawn((Pos(2000),));
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.spawn_batch((1..=300).map(|n| (Vel(n),)));
    schedule.add(volleys);
    // One world and one schedule move from pool to pool.
    for threads in [2, 1, 8, 2] {
        on_threads(threads, || schedule.run(&mut world).unwrap());
        assert!(positions(&world).into_iter().eq((0..=300).chain(1000..=1300).chain([2000])));
        assert!(world.events::<Hit>().pending().iter().map(|hit| hit.0).eq((1..=300).chain(1001..=1300)));
        let volley_of = |entity: Entity| world.get::<Pos>(entity).unwrap().0 / 1000;
        assert_eq!(world.hierarchy().links().filter(|&(a, b)| volley_of(a) == volley_of(b)).count(), 600);
        world.despawn_batch(rows(&world).into_iter().map(|(entity, _)| entity));
        world.tick();
    }
}

#[test]
fn a_world_that_first_ran_on_one_thread_still_spreads_its_commands_later() {
    fn fire(mut guns: Query<&Vel>, mut commands: Commands) {
        let crowd = Crowd::for_rows(300);
        guns.par_for_each_with(&mut commands, |commands, gun| {
            crowd.join();
            commands.spawn((Pos(gun.0),));
        });
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.spawn_batch((0..300).map(|n| (Vel(n),)));
    schedule.add(fire);
    [1, 2].into_iter().for_each(|threads| on_threads(threads, || schedule.run(&mut world).unwrap()));
    assert!(positions(&world).into_iter().eq((0..300).chain(0..300)));
}

#[test]
fn a_parallel_loop_inside_another_keeps_row_order() {
    fn pairs(mut outer: Query<&Vel>, inner: Query<&Vel>, mut commands: Commands) {
        let crowd = Crowd::for_rows(30);
        outer.par_for_each_with(&mut commands, |commands, a| {
            crowd.join();
            inner
                .as_read_only()
                .par_for_each_with(commands, |commands, b| commands.send(Hit(a.0 * 30 + b.0)));
        });
    }
    same_on_any_threads(|| {
        let mut world = World::new();
        world.spawn_batch((0..30).map(|n| (Vel(n),)));
        Schedule::new().add(pairs).run(&mut world).unwrap();
        assert!(world.events::<Hit>().pending().iter().map(|hit| hit.0).eq(0..900));
    });
}

#[test]
fn a_panic_in_a_parallel_loop_drops_the_commands_of_every_thread() {
    fn fire(mut guns: Query<&mut Vel>, jammed: Res<Score>, mut commands: Commands) {
        let crowd = Crowd::for_rows(300);
        guns.par_for_each_with(&mut commands, |commands, gun| {
            crowd.join();
            commands.spawn((Pos(gun.0),));
            assert!(gun.0 != jammed.0, "jammed");
        });
    }
    same_on_any_threads(|| {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        world.spawn_batch((0..300).map(|n| (Vel(n),)));
        world.insert_resource(Score(250));
        assert_eq!(panic_message(|| schedule.add(fire).run(&mut world)), "jammed");
        world.check_invariants().unwrap();
        world.insert_resource(Score(-1));
        schedule.run(&mut world).unwrap();
        assert!(positions(&world).into_iter().eq(0..300));
    });
}

#[test]
fn commands_insert_and_remove_resources_in_order() {
    let mut world = World::new();
    world.insert_resource('x');
    let system = |mut commands: Commands| {
        commands.insert_resource(1_u32);
        commands.insert_resource(2_u32);
        commands.remove_resource::<char>();
        commands.remove_resource::<u8>();
        commands.insert_resource(3_u8);
    };
    Schedule::new().add(system).run(&mut world).unwrap();
    assert_eq!(
        (world.resource(), world.resource::<char>(), world.resource()),
        (Some(&2_u32), None, Some(&3_u8))
    );
}

#[test]
fn spawning_from_an_unknown_pool_fails_the_run_after_the_other_commands() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let fire = |mut commands: Commands| {
        commands.spawn_from(PoolId::new("a"), ());
        commands.spawn(());
    };
    let error = schedule.add(fire.named("fire")).run(&mut world).unwrap_err().to_string();
    assert!(error.contains("`fire`") && error.contains("no pool `#af63dc4c8601ec8c`"), "{error}");
    assert_eq!((world.len(), schedule.skipped_commands()), (1, 1));
    world.add_pool(EntityPool::new("a", 0)).unwrap();
    schedule.run(&mut world).unwrap();
}
