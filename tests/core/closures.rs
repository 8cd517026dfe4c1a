//! Commands that run closures, and children that are spawned by command.

use crate::support::*;
use crate::threads::{Crowd, same_on_any_threads};
use slotworld::{Target, prelude::*};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Runs one system that queues commands, and gives the number that were skipped.
fn issue(world: &mut World, queue: impl Fn(&mut Commands) + Send + 'static) -> usize {
    let mut schedule = Schedule::new();
    schedule.add(move |mut commands: Commands| queue(&mut commands)).run(world).unwrap();
    world.check_invariants().unwrap();
    schedule.skipped_commands()
}

fn hits(world: &World) -> Vec<i32> {
    world.events::<Hit>().pending().iter().map(|hit| hit.0).collect()
}

#[test]
fn closures_run_in_their_place_among_the_other_commands() {
    let mut world = World::new();
    let skipped = issue(&mut world, |commands| {
        for round in [0, 10] {
            commands.send(Hit(round));
            (1..3).for_each(|n| commands.queue(move |world| world.send(Hit(round + n))));
            commands.spawn(());
            commands.queue(|world| world.send(Hit(-(world.len() as i32))));
        }
    });
    assert_eq!((skipped, hits(&world)), (0, vec![0, 1, 2, -1, 10, 11, 12, -2]));
}

#[test]
fn a_closure_gets_the_handles_of_any_number_of_tokens_and_entities() {
    let mut world = World::new();
    let [old] = spawn_row(&mut world);
    issue(&mut world, move |commands| {
        let tokens: [Target; 40] = std::array::from_fn(|n| commands.spawn((Pos(n as i32 + 1),)));
        commands.queue_with(tokens, |world, all| {
            assert!(all.iter().map(|&it| world.get::<Pos>(it).unwrap().0).eq(1..=40));
            world.send(Hit(40));
        });
        commands.queue_with([tokens[4], old.into(), tokens[4]], |world, three| {
            three.into_iter().for_each(|it| world.send(Hit(world.get::<Pos>(it).unwrap().0)));
        });
        commands.queue_with([old], |world, [old]| assert!(world.despawn(old)));
        commands.queue_with([old; 0], |world, []| world.send(Hit(-1)));
        commands.despawn(tokens[0]);
    });
    assert_eq!((hits(&world), world.len()), (vec![40, 5, 0, 5, -1], 39));
}

#[test]
fn a_closure_whose_entity_is_gone_or_was_refused_is_dropped_and_counted() {
    let (mut world, witness) = (World::new(), Arc::new(()));
    let full = world.add_pool(EntityPool::new("full", 0)).unwrap();
    let ([first, second], held) = (spawn_row(&mut world), witness.clone());
    let skipped = issue(&mut world, move |commands| {
        let refused = commands.spawn_from(full, ());
        for (n, target) in [refused, first.into(), first.into(), second.into()].into_iter().enumerate() {
            let held = held.clone();
            commands.queue_with([second.into(), target], move |world, [_, target]| {
                world.despawn(target);
                world.send(Hit(n as i32));
                drop(held);
            });
        }
    });
    assert_eq!((skipped, hits(&world), Arc::strong_count(&witness)), (3, vec![1, 3], 1));
}

#[test]
fn a_child_is_spawned_only_under_a_parent_that_lives() {
    let mut world = World::new();
    let [ship, wreck] = spawn_row(&mut world);
    let skipped = issue(&mut world, move |commands| {
        commands.despawn(wreck);
        let lost = commands.spawn_child(wreck, (Pos(2),));
        let turret = commands.spawn_child(ship, (Pos(3),));
        commands.spawn_child(lost, (Pos(4),));
        let barrel = commands.spawn_child(turret, (Pos(5),));
        commands.spawn_child(ship, (Pos(6),));
        commands.insert(lost, (Vel(1),));
        commands.insert(barrel, (Pos(7),));
    });
    let pos = |entity| world.get::<Pos>(entity).unwrap().0;
    assert!(world.hierarchy().descendants(ship).map(pos).eq([3, 7, 6]));
    assert_eq!((skipped, world.len()), (3, 4));
    // A skipped child takes no slot, so the first real one has the wreck's.
    let mut direct = World::new();
    let [_, wreck] = spawn_row(&mut direct);
    direct.despawn(wreck);
    assert_eq!(world.hierarchy().children(ship).next(), Some(direct.spawn(())));
}

#[test]
fn closures_and_children_from_a_parallel_loop_equal_the_serial_run() {
    fn fire(mut guns: Query<(Entity, &Vel)>, mut commands: Commands) {
        let (root, crowd) = (commands.spawn(()), Crowd::for_rows(900));
        guns.par_for_each_with(&mut commands, |commands, (gun, &Vel(n))| {
            crowd.join();
            commands.queue(move |world| world.send(Hit(2 * n)));
            let shot = commands.spawn_child(root, (Pos(n),));
            commands.queue_with([shot, root, gun.into()], move |world, [shot, root, gun]| {
                assert_eq!(world.hierarchy().parent(shot), Some(root));
                assert_eq!((world.get(shot), world.get(gun)), (Some(&Pos(n)), Some(&Vel(n))));
                world.send(Hit(2 * n + 1));
            });
        });
    }
    same_on_any_threads(|| {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        world.spawn_batch((0..900).map(|n| (Vel(n),)));
        schedule.add(fire);
        for _ in 0..3 {
            schedule.run(&mut world).unwrap();
            assert!(hits(&world).into_iter().eq(0..1800));
            world.tick();
        }
        schema().checksum(&world).unwrap()
    });
}

#[test]
fn a_caught_panic_in_a_parallel_loop_keeps_the_closures_of_the_rows_before_it() {
    fn fire(mut guns: Query<&Vel>, mut commands: Commands) {
        let crowd = Crowd::for_rows(300);
        let send = |commands: &mut Commands, n| commands.queue(move |world| world.send(Hit(n)));
        let _ = catch_unwind(AssertUnwindSafe(|| {
            guns.par_for_each_with(&mut commands, |commands, gun| {
                crowd.join();
                assert!(gun.0 != 100, "jammed");
                send(commands, gun.0);
            });
        }));
        send(&mut commands, 100);
    }
    same_on_any_threads(|| {
        let mut world = World::new();
        world.spawn_batch((0..300).map(|n| (Vel(n),)));
        Schedule::new().add(fire).run(&mut world).unwrap();
        assert!(hits(&world).into_iter().eq(0..=100));
    });
}

#[test]
fn evictions_see_the_importance_that_a_closure_gave() {
    let mut world = World::new();
    let pool = EntityPool::new("sounds", 4).with(Pos(0)).overflow(Overflow::EvictLeastImportant);
    let pool = world.add_pool(pool.importance(|pos: &Pos| pos.0)).unwrap();
    let [.., third, fourth] = [1, 2, 7, 8].map(|n| world.spawn_from(pool, (Pos(n),)).unwrap().handle);
    issue(&mut world, move |commands| {
        commands.spawn_from(pool, (Pos(10),));
        commands.queue(move |world| {
            world.get_mut::<Pos>(third).unwrap().0 = 0;
            assert_eq!(world.spawn_from(pool, (Pos(11),)).unwrap().evicted, Some(third));
            world.get_mut::<Pos>(fourth).unwrap().0 = 0;
        });
        commands.spawn_from(pool, (Pos(12),));
    });
    assert!(world.pool_members(pool).map(|it| world.get::<Pos>(it).unwrap().0).eq([2, 10, 11, 12]));
}

#[test]
fn a_closure_that_replaces_the_state_drops_the_commands_after_it() {
    let replacements: [fn(&mut World, World); 3] = [
        |world, level| schema().load(world, &schema().save(&level).unwrap()).unwrap(),
        |world, level| {
            let mut past = Checkpoint::new();
            schema().capture(&level, &mut past).and_then(|()| schema().restore(world, &past)).unwrap();
        },
        |world, level| *world = level,
    ];
    for replace in replacements {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        let [bullet] = spawn_row(&mut world);
        schedule.add(move |mut commands: Commands| {
            commands.spawn((Pos(1),));
            for n in [7, 70] {
                commands.queue(move |world| {
                    let mut level = World::new();
                    assert_eq!(level.spawn((Pos(n),)), bullet);
                    replace(world, level);
                });
            }
            commands.despawn(bullet);
            commands.spawn((Pos(2),));
        });
        schedule.add(move |mut commands: Commands| commands.despawn(bullet)).flush();
        schedule.add(|mut commands: Commands| _ = commands.spawn((Pos(8),)));
        for _ in 0..2 {
            schedule.run(&mut world).unwrap();
            assert_eq!((positions(&world), schedule.skipped_commands()), (vec![7, 8], 4));
            world.check_invariants().unwrap();
        }
    }
}

#[test]
fn a_load_that_fails_in_a_closure_leaves_the_other_commands() {
    let mut world = World::new();
    let skipped = issue(&mut world, |commands| {
        commands.queue(|world| assert!(schema().load(world, b"junk").is_err()));
        commands.spawn(());
    });
    assert_eq!((skipped, world.len()), (0, 1));
}

#[test]
fn a_closure_can_run_a_schedule_that_has_its_own_system() {
    fn descend(all: Query<&Pos>, mut commands: Commands) {
        let depth = all.count() as i32;
        let entity = commands.spawn((Pos(depth),));
        if depth < 3 {
            commands.queue(|world| Schedule::new().add(descend).run(world).unwrap());
        }
        commands.queue_with([entity], |world, [it]| world.send(Hit(world.get::<Pos>(it).unwrap().0)));
    }
    let mut world = World::new();
    Schedule::new().add(descend).run(&mut world).unwrap();
    assert_eq!(hits(&world), [3, 2, 1, 0]);
}

#[test]
fn a_panic_in_a_closure_drops_the_rest_and_leaves_the_schedule_usable() {
    let (mut world, mut schedule, witness) = (World::new(), Schedule::new(), Arc::new(()));
    let held = Arc::downgrade(&witness);
    schedule.add(move |jammed: Res<Score>, mut commands: Commands| {
        for n in 0..3 {
            let (held, jammed) = (held.upgrade(), jammed.0);
            commands.queue(move |world| {
                assert!(n != jammed && held.is_some(), "jammed");
                world.send(Hit(n));
            });
        }
        commands.spawn(());
    });
    world.insert_resource(Score(1));
    assert_eq!(panic_message(|| schedule.run(&mut world)), "jammed");
    assert_eq!((hits(&world), world.len(), Arc::strong_count(&witness)), (vec![0], 0, 1));
    world.insert_resource(Score(-1));
    schedule.run(&mut world).unwrap();
    assert_eq!((hits(&world), world.len()), (vec![0, 0, 1, 2], 1));
}

#[test]
fn no_closure_outlives_a_panic_in_the_drop_of_a_discarded_command() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("in a drop");
        }
    }
    let (mut world, mut schedule, mut run) = (World::new(), Schedule::new(), 0);
    schedule.add(move |mut commands: Commands| {
        run += 1;
        if run == 1 {
            commands.queue(|world| *world = World::new());
            commands.spawn((Bomb,));
        }
        commands.queue(move |world| world.send(Hit(run)));
    });
    assert_eq!(panic_message(|| schedule.run(&mut world)), "in a drop");
    schedule.run(&mut world).unwrap();
    assert_eq!(hits(&world), [2]);
}
