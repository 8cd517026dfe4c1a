//! Panics inside a world's operations and its schedules.

use super::fuse::{Bomb, Point, at_each_point, callback};
use crate::support::{Frozen, Pos};
use serde::{Deserialize, Serialize};
use slotworld::{Parallelism, prelude::*};

/// A second type of component that can panic. Pools recycle it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spare(pub Bomb);

const RING: PoolId = PoolId::new("ring");
const SOUNDS: PoolId = PoolId::new("sounds");

/// A row whose bomb matches its position, so that columns out of step show.
fn row(n: u32) -> (Bomb, Pos, Spare) {
    (Bomb::new(n), Pos(n as i32), Spare(Bomb::new(n)))
}

pub fn all(world: &World) -> Vec<Entity> {
    world.query::<Entity>().filtered::<IncludeDisabled>().iter().collect()
}

/// Three tables of bombs, one with a disabled row; a tree, lifetimes, two full pools, tracking,
/// events and a resource.
pub fn busy_world() -> World {
    let mut world = World::new();
    world.track::<Bomb>();
    for (name, overflow) in [("ring", Overflow::EvictOldest), ("sounds", Overflow::EvictLeastImportant)] {
        let pool = EntityPool::new(name, 2).overflow(overflow).with(Bomb::new(50)).with(Pos(50));
        let pool = pool.with_recycled(|| Spare(Bomb::new(callback(7))), |spare| spare.0.value = callback(0));
        let pool = world.add_pool(pool.importance(|bomb: &Bomb| callback(bomb.value))).unwrap();
        (0..2).for_each(|_| _ = world.spawn_from(pool, ()).unwrap());
    }
    let plain: Vec<Entity> = world.spawn_batch((0..8).map(row)).collect();
    world.insert_batch(plain[..2].iter().map(|&entity| (entity, (Frozen,))));
    world.disable(plain[0]).unwrap();
    world.remove::<Spare>(plain[7]);
    let oldest = world.pool_members(RING).next().unwrap();
    for (child, parent) in [(plain[1], plain[2]), (plain[2], oldest), (plain[3], oldest)] {
        world.set_parent(child, parent).unwrap();
    }
    [plain[2], plain[4], plain[5]].into_iter().for_each(|entity| world.set_lifetime(entity, 2).unwrap());
    world.insert_resource(Bomb::new(60));
    world.send(Bomb::new(61));
    world.tick();
    world.send(Bomb::new(62));
    world
}

/// Checks a world, plays on it, and checks it again.
pub fn check_and_play_on(world: &mut World) {
    for _ in 0..2 {
        world.check_invariants().unwrap();
        let rows = world.query::<(&Bomb, &Pos)>().filtered::<IncludeDisabled>();
        assert!(rows.iter().all(|(bomb, pos)| bomb.value as i32 == pos.0), "the columns are in step");
        let new = world.spawn_from(RING, ()).unwrap().handle;
        assert_eq!(world.get::<Spare>(new).unwrap().0.value, 0);
        world.spawn(row(70));
        world.tick();
    }
    world.clear();
    assert_eq!((world.len(), world.pool_usage(SOUNDS).unwrap().live), (0, 0));
}

fn survives(operations: &[fn(&mut World)]) {
    for operation in operations {
        at_each_point(busy_world, operation, |mut world, _| check_and_play_on(&mut world));
    }
}

#[test]
fn spawning_survives() {
    survives(&[
        |world| _ = world.spawn_batch((10..14).map(callback).map(row)),
        |world| _ = world.spawn_batch((10..14).map(|n| (Bomb::new(callback(n)), Pos(n as i32), 'x'))),
        |world| {
            let bombs = (10..14).map(callback).map(Bomb::new);
            _ = world.spawn_columns(((10..14).map(callback).map(Pos), bombs)).unwrap();
        },
        |world| assert!(world.spawn_columns(([0, 1].map(Bomb::new), [Spare(Bomb::new(0))])).is_err()),
        |world| {
            let mut spawner = world.spawner();
            (10..14).for_each(|n| _ = spawner.spawn(row(callback(n))));
        },
    ]);
}

#[test]
fn despawning_survives() {
    survives(&[
        |world| all(world).into_iter().for_each(|entity| _ = world.despawn(entity)),
        |world| _ = world.despawn_batch(all(world).into_iter().map(callback)),
        |world| _ = world.despawn_batch(all(world).into_iter().rev().map(callback)),
        |world| world.clear(),
    ]);
}

#[test]
fn inserting_and_removing_survive() {
    survives(&[
        |world| all(world).into_iter().for_each(|entity| world.insert(entity, row(20)).unwrap()),
        |world| assert!(world.insert(Entity::DANGLING, row(20)).is_err()),
        |world| all(world).into_iter().for_each(|entity| drop(world.remove::<Spare>(entity))),
        |world| _ = world.insert_batch(all(world).into_iter().map(|entity| (callback(entity), row(20)))),
        |world| {
            _ = world.insert_batch(all(world).into_iter().map(|it| (callback(it), (vec![Bomb::new(1)],))))
        },
        |world| _ = world.remove_batch::<Spare>(all(world).into_iter().map(callback)),
    ]);
}

#[test]
fn entity_pools_survive() {
    survives(&[
        |world| (0..3).for_each(|_| drop(world.spawn_from(RING, ()))),
        |world| [60, 40, 61].into_iter().for_each(|n| drop(world.spawn_from(SOUNDS, row(n)))),
        |world| drop(world.spawn_from(SOUNDS, (Spare(Bomb::new(1)), Frozen))),
        |world| [5, 1].into_iter().for_each(|limit| world.set_pool_limit(RING, limit).unwrap()),
        |world| {
            let pool = EntityPool::new("late", 3).with_recycled(|| Bomb::new(callback(0)), |_| callback(()));
            world.add_pool(pool).unwrap();
        },
    ]);
}

#[test]
fn a_tick_survives() {
    survives(&[|world| (0..2).for_each(|_| world.tick())]);
}

#[test]
fn a_pool_that_could_not_be_added_can_be_added_again() {
    let pool = || EntityPool::new("late", 3).with_recycled(|| Bomb::new(callback(0)), |_| ());
    let check =
        |mut world: World, point: Option<Point>| assert_eq!(world.add_pool(pool()).is_ok(), point.is_some());
    at_each_point(World::new, |world| _ = world.add_pool(pool()).unwrap(), check);
}

#[test]
fn systems_conditions_and_commands_survive_and_leave_nothing_queued() {
    fn churn(mut rows: Query<(Entity, &mut Bomb)>, _: ResMut<Bomb>, mut commands: Commands) {
        for (entity, bomb) in rows.iter_mut().take(6) {
            match callback(bomb.value) {
                50 => _ = commands.spawn_from(SOUNDS, row(55)),
                6 => commands.despawn(entity),
                _ => commands.insert(entity, row(21)),
            }
            commands.remove::<Spare>(entity);
        }
    }
    fn emit(mut events: EventWriter<Bomb>, _: Query<&mut Spare>, mut commands: Commands) {
        events.send(Bomb::new(callback(1)));
        commands.spawn(row(22));
        commands.insert(Entity::DANGLING, row(23));
        commands.send(Bomb::new(callback(2)));
    }
    struct Running;
    let make = || {
        let (mut world, mut schedule) = (busy_world(), Schedule::new());
        world.insert_resource(Running);
        let running = |running: Option<Res<Running>>| callback(running.is_some());
        // The fuse belongs to this thread.
        schedule.set_parallelism(Parallelism::Never).add(churn.run_if(running)).add(emit.run_if(running));
        schedule.add(|_: &mut World| callback(())).flush().add(emit.run_if(running));
        (world, schedule)
    };
    let check = |(mut world, mut schedule): (World, Schedule), _: Option<Point>| {
        assert!(world.resource::<Bomb>().is_some() && world.events::<Bomb>().len() == 1);
        let before = all(&world);
        world.remove_resource::<Running>();
        schedule.run(&mut world).unwrap();
        assert_eq!(all(&world), before);

        let mut idle = Schedule::new();
        for name in ["churn", "emit", "emit#2"] {
            idle.add((|mut commands: Commands| _ = commands.spawn(())).named(name));
        }
        idle.run(&mut world).unwrap();
        assert_eq!((world.len(), idle.skipped_commands()), (before.len() + 3, 0));
        check_and_play_on(&mut world);
    };
    at_each_point(make, |(world, schedule)| schedule.run(world).unwrap(), check);
}
