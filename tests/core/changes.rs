//! Change tracking.

use crate::support::*;
use slotworld::{Error, prelude::*};

/// Ticks, and gives what was added, changed and removed.
fn tick(world: &mut World) -> [Vec<Entity>; 3] {
    world.tick();
    let changes = world.changes::<Pos>().unwrap();
    [changes.added(), changes.changed(), changes.removed()].map(<[Entity]>::to_vec)
}

#[test]
fn each_change_is_reported_for_one_tick() {
    let mut world = World::new();
    let [written, stripped, despawned] = spawn_row(&mut world);
    let late = world.spawn((Vel(0),));
    world.track::<Pos>();
    assert_eq!(tick(&mut world), [vec![written, stripped, despawned], vec![], vec![]]);
    world.query_mut::<&mut Pos>().for_each(|pos| pos.0 = pos.0.max(1));
    world.remove::<Pos>(stripped);
    world.despawn(despawned);
    world.insert(late, (Pos(0),)).unwrap();
    assert_eq!(tick(&mut world), [vec![late], vec![written], vec![stripped, despawned]]);
    assert_eq!(tick(&mut world), [[]; 3]);
}

#[test]
fn moving_disabling_and_what_is_undone_within_a_tick_are_no_changes() {
    let mut world = World::new();
    world.track::<Pos>();
    let [moved, disabled, restored] = spawn_row(&mut world);
    world.tick();
    world.insert(moved, (Frozen,)).unwrap();
    world.disable(disabled).unwrap();
    let pos = world.remove::<Pos>(restored).unwrap();
    world.insert(restored, (pos,)).unwrap();
    let [fleeting] = spawn_row(&mut world);
    world.despawn(fleeting);
    assert_eq!(tick(&mut world), [[]; 3]);
}

#[test]
fn a_reused_slot_is_a_removal_and_an_addition_even_with_an_equal_value() {
    let mut world = World::new();
    world.track::<Pos>();
    let [old] = spawn_row(&mut world);
    world.tick();
    world.despawn(old);
    let [new] = spawn_row(&mut world);
    world.set_lifetime(new, 2).unwrap();
    assert_eq!(tick(&mut world), [vec![new], vec![], vec![old]]);
    assert_eq!(tick(&mut world), [vec![], vec![], vec![new]], "an expiry shows in its own tick");
}

#[test]
fn a_system_reads_changes_beside_writing_and_is_refused_for_an_untracked_type() {
    fn nudge_newcomers(changes: Changes<Pos>, mut all: Query<&mut Pos>) {
        changes.added().iter().for_each(|&entity| all.get_mut(entity).unwrap().0 += 10);
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    spawn_row::<2>(&mut world);
    let error = schedule.add(nudge_newcomers).run(&mut world).unwrap_err();
    assert!(matches!(error, Error::NotTracked { .. }) && world.changes::<Pos>().is_none());
    assert_mentions(error, &["nudge_newcomers", "Pos", "track"]);
    world.track::<Pos>();
    for _ in 0..3 {
        world.tick();
        schedule.run(&mut world).unwrap();
    }
    assert_eq!(positions(&world), [10, 11]);
}
