//! Loops in blocks, and parallel loops whose rows differ in cost. Release builds take other paths here.

use crate::support::*;
use crate::threads::{Crowd, on_threads, same_on_any_threads};
use slotworld::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::time::Duration;

/// Twelve bytes, so loops that write it go in blocks.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Point([u32; 3]);

/// Tables of these sizes, up to eight of them. Entities are numbered in visiting order.
fn tables_of(sizes: &[i32]) -> World {
    let (mut world, mut next) = (World::new(), 0);
    for (table, &size) in sizes.iter().enumerate() {
        for _ in 0..size {
            let entity = world.spawn(());
            world.insert(entity, (Pos(next), Point([0; 3]))).unwrap();
            next += 1;
            for (bit, insert) in [insert::<Vel>, insert::<Frozen>, insert::<Score>].into_iter().enumerate() {
                if table >> bit & 1 == 1 {
                    insert(&mut world, entity);
                }
            }
        }
        world.compact();
    }
    world
}

fn insert<T: Default + Send + Sync + 'static>(world: &mut World, entity: Entity) {
    world.insert(entity, (T::default(),)).unwrap();
}

#[test]
fn blocks_visit_every_row_once_in_the_order_of_the_iterator() {
    type Data<'a> = (Entity, (&'a mut Point, Option<&'a mut Vel>), &'a Pos);
    for size in 0..=37 {
        let mut world = tables_of(&[size, 8, size + 3, 1, 13]);
        let sleeper = world.query::<Entity>().iter().nth(2).unwrap();
        world.disable(sleeper).unwrap();
        let mut query = world.query_mut::<Data>().filtered::<Without<Score>>();
        let expected: Vec<_> =
            query.iter_mut().map(|(entity, (_, vel), pos)| (entity, vel.is_some(), *pos)).collect();
        let mut visited = Vec::new();
        query.for_each(|(entity, (point, vel), pos)| {
            point.0[1] += 1 + pos.0 as u32;
            visited.push((entity, vel.is_some(), *pos));
        });
        assert_eq!(visited, expected);
        assert!(query.iter_mut().all(|(_, (point, _), pos)| *point == Point([0, 1 + pos.0 as u32, 0])));

        // Narrower rows go in longer blocks.
        let mut narrow = world.query_mut::<(Entity, &mut Point)>();
        let (expected, mut visited) = (Vec::from_iter(narrow.iter_mut().map(|row| row.0)), Vec::new());
        narrow.for_each(|(entity, _)| visited.push(entity));
        assert_eq!(visited, expected);
    }
}

/// Makes a loop look long, so that its next run goes to the threads from its first row.
fn dawdle(pos: &Pos) {
    if pos.0 % 97 == 0 {
        std::thread::sleep(Duration::from_micros(500));
    }
}

#[test]
fn commands_of_uneven_loops_apply_in_row_order_with_their_tokens() {
    fn breed(mut rows: Query<(Entity, &Pos)>, mut commands: Commands) {
        let root = commands.spawn((Hit(-1),));
        for _ in 0..2 {
            rows.par_for_each_with(&mut commands, |commands, (entity, pos)| {
                dawdle(pos);
                // One row issues more commands than a thread's own buffer holds.
                let count = if pos.0 == 500 { 300 } else { pos.0 % 3 };
                let young: Vec<_> = (0..count).map(|n| commands.spawn((Hit(pos.0 * 1000 + n),))).collect();
                young.iter().rev().for_each(|&child| commands.set_parent(child, root));
                young.first().into_iter().for_each(|&first| commands.insert(first, (Hits(vec![1]),)));
                commands.set_lifetime(entity, 1 + pos.0 as u32);
                commands.send(Hit(pos.0));
            });
            let late = commands.spawn((Hit(-2),));
            commands.set_parent(late, root);
        }
    }
    let (_, sent) = same_on_any_threads(|| {
        let (mut world, mut schedule) = (tables_of(&[1, 700, 2, 3, 0, 290, 4]), Schedule::new());
        schedule.add(breed);
        (0..3).for_each(|_| schedule.run(&mut world).unwrap());
        assert_eq!(schedule.skipped_commands(), 0);
        let hit = |entity| (entity, *world.get::<Hit>(entity).unwrap(), world.get::<Hits>(entity).is_some());
        let family: Vec<_> =
            world.hierarchy().links().map(|(parent, child)| (hit(parent), hit(child))).collect();
        (family, world.events::<Hit>().pending().to_vec())
    });
    assert!(sent.into_iter().eq((0..6).flat_map(|_| (0..1000).map(Hit))));
}

#[test]
fn a_loop_that_proved_long_shares_even_two_rows() {
    for with_commands in [false, true] {
        let (mut world, mut schedule, mut runs) = (tables_of(&[1, 1]), Schedule::new(), 0);
        schedule.add(move |mut rows: Query<&Pos>, mut commands: Commands| {
            let crowd = Crowd::for_systems();
            let visit =
                |_: &Pos| if runs == 0 { std::thread::sleep(Duration::from_millis(1)) } else { crowd.join() };
            match with_commands {
                true => rows.par_for_each_with(&mut commands, |_, pos| visit(pos)),
                false => rows.par_for_each(visit),
            }
            runs += 1;
        });
        on_threads(2, || (0..2).for_each(|_| schedule.run(&mut world).unwrap()));
    }
}

#[test]
fn a_loop_whose_last_rows_are_costly_shares_those_rows() {
    let mut world = tables_of(&[1000]);
    on_threads(2, || {
        for run in 0..2 {
            let crowd = Crowd::for_systems();
            world.query_mut::<&Pos>().par_for_each(|pos| match (run, pos.0) {
                (_, ..750) => {}
                (0, _) => std::thread::sleep(Duration::from_micros(10)),
                _ => crowd.join(),
            });
        }
    });
}

#[test]
fn a_loop_visits_each_row_once_however_its_rows_change_between_runs() {
    on_threads(3, || {
        let layouts: [&[i32]; 7] = [&[3], &[900, 1, 1], &[2, 2], &[], &[1, 1, 1, 500, 7], &[40; 8], &[1]];
        for mut world in layouts.map(tables_of) {
            let visited = Mutex::new(Vec::new());
            world.query_mut::<(&Pos, Option<&mut Vel>, Option<&mut Hit>)>().par_for_each(|(pos, ..)| {
                dawdle(pos);
                visited.lock().unwrap().push(pos.0);
            });
            let mut visited = visited.into_inner().unwrap();
            visited.sort_unstable();
            assert!(visited.into_iter().eq(0..world.len() as i32));
        }
    });
}

#[test]
fn a_fold_groups_alike_whether_or_not_it_has_proved_long() {
    same_on_any_threads(|| {
        [&[1, 1][..], &[300, 2, 50], &[2, 1, 400]].map(|sizes| {
            let world = tables_of(sizes);
            let fold = |text: String, pos: &Pos| (dawdle(pos), format!("{text} {}", pos.0)).1;
            let groups = [(); 3]
                .map(|()| world.query::<&Pos>().par_fold(String::new, fold, |a, b| format!("({a},{b})")));
            assert!(groups.iter().all(|it| *it == groups[0]));
            groups
        })
    });
}

#[test]
fn a_caught_panic_keeps_the_commands_up_to_its_row_on_any_threads() {
    let sent = same_on_any_threads(|| {
        let (mut world, mut schedule) = (tables_of(&[1000]), Schedule::new());
        schedule.add(|mut rows: Query<&Pos>, mut commands: Commands| {
            let caught = catch_unwind(AssertUnwindSafe(|| {
                rows.par_for_each_with(&mut commands, |commands, pos| {
                    dawdle(pos);
                    commands.spawn((Hit(pos.0),));
                    if pos.0 == 400 || pos.0 == 900 {
                        resume_unwind(Box::new(()));
                    }
                });
            }));
            assert!(caught.is_err());
            let last = commands.spawn((Hit(-1),));
            commands.disable(last);
        });
        [(); 2].map(|()| {
            schedule.run(&mut world).unwrap();
            world.query::<&Hit>().iter().map(|hit| hit.0).sum::<i32>()
        })
    });
    assert_eq!(sent, [1, 2].map(|runs| runs * (0..=400).sum::<i32>()));
}

#[test]
fn loops_nested_in_a_loop_with_commands_keep_its_order() {
    let sent = same_on_any_threads(|| {
        let (mut world, mut schedule) = (tables_of(&[200]), Schedule::new());
        schedule.add(|mut rows: Query<&Pos>, mut commands: Commands| {
            rows.par_for_each_with(&mut commands, |commands, pos| {
                commands.send(Hit(2 * pos.0));
                rayon::join(|| dawdle(pos), || dawdle(pos));
                commands.send(Hit(2 * pos.0 + 1));
            });
        });
        (0..2).for_each(|_| schedule.run(&mut world).unwrap());
        world.events::<Hit>().pending().to_vec()
    });
    assert!(sent.into_iter().eq((0..400).chain(0..400).map(Hit)));
}

#[test]
fn a_system_can_widen_its_query_to_a_table_of_disabled_rows() {
    let mut world = World::new();
    let [sleeper] = spawn_row(&mut world);
    world.disable(sleeper).unwrap();
    let mut schedule = Schedule::new();
    schedule
        .add(move |all: Query<&mut Pos>| all.filtered::<IncludeDisabled>().get_mut(sleeper).unwrap().0 += 1);
    schedule.add(|all: Query<&mut Pos>| all.filtered::<OnlyDisabled>().for_each(|pos| pos.0 += 10));
    schedule.run(&mut world).unwrap();
    assert_eq!(world.get(sleeper), Some(&Pos(11)));
}

/// Gives each of a pool's workers a task that lasts until the result is dropped.
fn occupy(pool: &rayon::ThreadPool) -> impl Drop + use<> {
    let (release, held) = std::sync::mpsc::channel::<()>();
    let (held, (started, starts)) = (std::sync::Arc::new(Mutex::new(held)), std::sync::mpsc::channel());
    for _ in 0..pool.current_num_threads() {
        let (held, started) = (held.clone(), started.clone());
        pool.spawn(move || {
            started.send(()).unwrap();
            _ = held.lock().unwrap().recv();
        });
    }
    (0..pool.current_num_threads()).for_each(|_| starts.recv().unwrap());
    Box::new(release)
}

#[test]
fn a_frame_on_a_pool_of_its_own_does_not_wait_for_background_work() {
    let background = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let _busy = occupy(&background);
    let (mut world, mut schedule) = (tables_of(&[300]), Schedule::new());
    schedule.add(|mut rows: Query<&mut Pos>| rows.par_for_each(|pos| (dawdle(pos), pos.0 = 1).1));
    on_threads(2, || schedule.prepare(&mut world).and_then(|()| schedule.run(&mut world))).unwrap();
    assert_eq!(positions(&world), [1; 300]);
}

#[test]
fn preparing_does_not_wait_for_a_busy_worker() {
    let (release, held) = std::sync::mpsc::channel::<()>();
    on_threads(2, move || {
        let (started, start) = std::sync::mpsc::channel();
        // This worker blocks, so the other one takes the task.
        rayon::spawn(move || _ = (started.send(()), held.recv()));
        start.recv().unwrap();
        Schedule::new().add(|| ()).prepare(&mut World::new()).unwrap();
        release.send(()).unwrap();
    });
}
