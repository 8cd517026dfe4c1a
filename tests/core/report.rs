//! The memory report.

use crate::support::*;
use slotworld::{MemoryKind, prelude::*};

fn burst(mut commands: Commands) {
    for n in 0..10 {
        commands.spawn((Pos(n), Vel(n)));
        commands.spawn_from(PoolId::new("sparks"), ());
        commands.send(Hit(n));
    }
}

fn grown(world: &World) -> Vec<(MemoryKind, String)> {
    world.memory_report().grown().map(|entry| (entry.kind, entry.name.clone())).collect()
}

#[test]
fn it_names_each_table_channel_queue_and_pool_that_had_to_grow() {
    let mut world = World::new();
    world.add_pool(EntityPool::new("sparks", 4).with(Frozen).overflow(Overflow::Grow)).unwrap();
    Schedule::new().add(burst).run(&mut world).unwrap();
    let expected = [
        (MemoryKind::Table, "(Pos, Vel)"),
        (MemoryKind::Table, "(Frozen)"),
        (MemoryKind::Events, "Hit"),
        (MemoryKind::Commands, "burst"),
        (MemoryKind::Pool, "sparks"),
    ];
    assert_eq!(grown(&world), expected.map(|(kind, name)| (kind, name.to_string())));
    assert_mentions(world.memory_report(), &["burst  <- grew once", "sparks  <- grew 2 times"]);
    world.reset_usage();
    assert_eq!(grown(&world), []);
}

#[test]
fn nothing_grows_when_enough_was_reserved() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.add_pool(EntityPool::new("sparks", 10).with(Frozen)).unwrap();
    world.reserve::<(Pos, Vel)>(10);
    world.reserve_events::<Hit>(10);
    schedule.add(
        burst.reserve_commands::<(Pos, Vel)>(10).reserve_commands::<()>(10).reserve_commands::<(Hit,)>(10),
    );
    schedule.prepare(&mut world).unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!((world.len(), grown(&world)), (20, vec![]));
}

#[test]
fn every_way_to_fill_a_table_shows_in_its_peak_and_growths() {
    let routes: [fn(&mut World, [Entity; 20]); 7] = [
        |world, _| (0..20).for_each(|n| _ = world.spawn((Vel(n),))),
        |world, _| _ = world.spawn_batch((0..20).map(|n| (Vel(n),))),
        |world, _| _ = world.spawn_batch((0..20).filter(|_| true).map(|n| (Vel(n),))),
        |world, _| _ = world.spawn_columns((vec![Vel(0); 20],)),
        |world, _| {
            let mut spawner = world.spawner();
            (0..20).for_each(|n| _ = spawner.spawn((Vel(n),)));
        },
        |world, bare| bare.into_iter().for_each(|entity| world.insert(entity, (Vel(0),)).unwrap()),
        |world, bare| _ = world.insert_batch(bare.map(|entity| (entity, (Vel(0),)))),
    ];
    for fill in routes {
        let mut world = World::new();
        let bare = [0; 20].map(|_| world.spawn(()));
        world.reserve::<(Vel,)>(5);
        fill(&mut world, bare);
        world.clear();
        let report = world.memory_report();
        let table = report.grown().find(|entry| entry.name == "(Vel)").unwrap();
        assert!((table.len, table.peak) == (0, 20) && table.capacity >= 20 && table.bytes >= 20 * 12);
    }
}

#[test]
fn a_budget_that_gives_one_name_twice_is_refused() {
    for text in
        [r#"{"values": {"hit": 9, "hit": 1}}"#, r#"{"commands": {"fire": {"values": {"hit": 9, "hit": 1}}}}"#]
    {
        assert_mentions(
            serde_json::from_str::<slotworld::Budget>(text).unwrap_err(),
            &["`hit` is given twice"],
        );
    }
}
