//! Forgetting empty tables.

use crate::support::*;
use slotworld::{MemoryKind, prelude::*};

fn tables(world: &World) -> Vec<(String, usize)> {
    let report = world.memory_report();
    let held = report.entries().iter().filter(|entry| entry.kind == MemoryKind::Table && entry.capacity > 0);
    held.map(|entry| (entry.name.clone(), entry.capacity)).collect()
}

/// The tables of `(Pos, Frozen)` and `(Vel,)` are empty, and each comes before one that is not.
fn with_gaps() -> (World, [Entity; 3]) {
    let mut world = World::new();
    let gone = [world.spawn((Pos(0), Frozen)), world.spawn((Vel(0),))];
    let kept = [world.spawn((Pos(1),)), world.spawn((Pos(2), Vel(2))), world.spawn((Pos(3),))];
    world.disable(kept[0]).unwrap();
    world.despawn_batch(gone);
    (world, kept)
}

#[test]
fn entities_and_their_order_stay_and_a_forgotten_mix_goes_last() {
    let ((mut world, kept), (mut plain, _)) = (with_gaps(), with_gaps());
    world.compact();
    world.check_invariants().unwrap();
    assert_eq!(tables(&world), [("(Pos)".into(), 4), ("(Pos, Vel)".into(), 4)]);
    assert_eq!(kept.map(|entity| world.get::<Pos>(entity).unwrap().0), [1, 2, 3]);
    assert!(!world.is_enabled(kept[0]) && positions(&world) == positions(&plain));
    assert_eq!(world.spawn((Pos(9), Frozen)), plain.spawn((Pos(9), Frozen)));
    assert_eq!((positions(&world), positions(&plain)), (vec![3, 2, 9], vec![9, 3, 2]));
}

#[test]
fn it_is_checksummed_saved_and_rolled_back() {
    let ((mut world, _), schema, mut before) = (with_gaps(), schema(), Checkpoint::new());
    let (checksum, save) = (schema.checksum(&world).unwrap(), schema.save(&world).unwrap());
    schema.capture(&world, &mut before).unwrap();
    world.compact();
    let (compacted, mut loaded) = (schema.save(&world).unwrap(), with_gaps().0);
    assert!(schema.checksum(&world).unwrap() != checksum && compacted.len() < save.len());
    schema.load(&mut loaded, &compacted).unwrap();
    assert_eq!(schema.diff(&world, &loaded).unwrap(), []);
    schema.restore(&mut world, &before).unwrap();
    world.check_invariants().unwrap();
    assert_eq!(schema.save(&world).unwrap(), save);
}

#[test]
fn reserved_room_stays_and_changes_no_result() {
    let ((mut reserved, _), (mut plain, _)) = (with_gaps(), with_gaps());
    reserved.reserve::<(Pos, Frozen)>(50);
    reserved.reserve::<(Hits,)>(20);
    for world in [&mut reserved, &mut plain] {
        let pools = [EntityPool::new("some", 30).with(Vel(0)), EntityPool::new("none", 0).with(Frozen)];
        let [some, none] = pools.map(|pool| world.add_pool(pool.overflow(Overflow::Grow)).unwrap());
        world.compact();
        assert!(tables(world).contains(&("(Vel)".into(), 30)));
        [none, some].into_iter().for_each(|pool| _ = world.spawn_from(pool, ()).unwrap());
        world.spawn((Pos(7), Frozen));
        world.check_invariants().unwrap();
    }
    assert!(
        [("(Pos, Frozen)".into(), 50), ("(Hits)".into(), 20)].iter().all(|it| tables(&reserved).contains(it))
    );
    assert_eq!(schema().save(&reserved).unwrap(), schema().save(&plain).unwrap());
}

#[test]
fn tracked_changes_keep_their_order_across_it() {
    let (mut world, [a, b, c]) = with_gaps();
    world.track::<Pos>();
    world.tick();
    world.despawn_batch([b, a, c]);
    world.compact();
    let new = [world.spawn((Pos(0), Vel(0))), world.spawn((Pos(0),))];
    world.tick();
    let changes = world.changes::<Pos>().unwrap();
    assert_eq!((changes.removed(), changes.added()), (&[c, a, b][..], &new[..]));
}

#[test]
fn a_budget_still_covers_the_tables_that_were_forgotten() {
    let (mut tested, _) = with_gaps();
    tested.compact();
    let mut world = World::new();
    schema().apply_budget(&mut world, &schema().budget(&tested, 0.0).unwrap()).unwrap();
    world.spawn((Pos(0), Frozen));
    assert_eq!(world.memory_report().grown().count(), 0);
}

#[test]
fn a_system_writes_to_the_tables_that_moved_up() {
    let ((mut world, _), mut schedule) = (with_gaps(), Schedule::new());
    schedule.add(|mut all: Query<&mut Pos>| all.for_each(|pos| pos.0 *= 10));
    schedule.add(|world: &mut World| world.compact());
    (0..2).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(positions(&world), [300, 200]);
}
