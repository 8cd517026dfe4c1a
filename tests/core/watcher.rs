//! `Watcher`, with and without `track_writes`.

use crate::support::*;
use slotworld::prelude::*;

type Report = (Entity, Option<i32>, Option<i32>);

fn news(watcher: &mut Watcher<Pos>, world: &World) -> Vec<Report> {
    let mut news = Vec::new();
    watcher.update(world, |entity, old, new| news.push((entity, old.map(|it| it.0), new.map(|it| it.0))));
    news
}

fn worlds() -> [World; 2] {
    let mut worlds = [World::new(), World::new()];
    worlds[1].track_writes();
    worlds
}

#[test]
fn it_reports_removals_and_then_additions_and_changes_with_both_values() {
    for mut world in worlds() {
        let ([despawned, stripped, written, same], mut watcher) = (spawn_row(&mut world), Watcher::new());
        let added = [(despawned, 0), (stripped, 1), (written, 2), (same, 3)];
        assert_eq!(news(&mut watcher, &world), added.map(|(entity, new)| (entity, None, Some(new))));

        world.despawn(despawned);
        let heir = world.spawn((Pos(0),));
        world.remove::<Pos>(stripped);
        world.insert(written, (Pos(9), Frozen)).unwrap();
        world.get_mut::<Pos>(same).unwrap().0 = 3;
        let fleeting = world.spawn((Pos(5),));
        world.despawn(fleeting);
        let expected = [
            (despawned, Some(0), None),
            (stripped, Some(1), None),
            (heir, None, Some(0)),
            (written, Some(2), Some(9)),
        ];
        assert_eq!(news(&mut watcher, &world), expected);
        assert_eq!(news(&mut watcher, &world), []);
    }
}

#[test]
fn moving_between_tables_disabling_and_compacting_are_no_change() {
    for mut world in worlds() {
        let ([first, second], mut watcher) = (spawn_row(&mut world), Watcher::new());
        news(&mut watcher, &world);
        world.insert(first, (Frozen,)).unwrap();
        world.insert(second, (Vel(1),)).unwrap();
        world.disable(second).unwrap();
        world.compact();
        assert_eq!(news(&mut watcher, &world), []);
        world.get_mut::<Pos>(second).unwrap().0 = 7;
        assert_eq!(news(&mut watcher, &world), [(second, Some(1), Some(7))]);
    }
}

#[test]
fn it_follows_restores_and_loads_and_is_no_state() {
    for mut world in worlds() {
        let ([moved, killed, _still], mut watcher) = (spawn_row(&mut world), Watcher::new());
        let (mut checkpoint, save) = (Checkpoint::new(), schema().save(&world).unwrap());
        news(&mut watcher, &world);
        assert_eq!(schema().save(&world).unwrap(), save);
        schema().capture(&world, &mut checkpoint).unwrap();
        for is_load in [false, true] {
            world.get_mut::<Pos>(moved).unwrap().0 = 8;
            let born = world.spawn((Pos(4),));
            world.despawn(killed);
            assert_eq!(news(&mut watcher, &world).len(), 3);
            if is_load {
                schema().load(&mut world, &save)
            } else {
                schema().restore(&mut world, &checkpoint)
            }
            .unwrap();
            let expected = [(born, Some(4), None), (moved, Some(8), Some(0)), (killed, None, Some(1))];
            assert_eq!(news(&mut watcher, &world), expected);
        }
    }
}

#[test]
fn a_nan_has_changed_at_every_update_and_tick_though_nothing_writes_it() {
    for mut world in worlds() {
        world.track::<f32>();
        let lost = world.spawn_batch((0..100).map(|n| (if n == 70 { f32::NAN } else { 0.0 },)))[70];
        let mut watcher = Watcher::<f32>::new();
        watcher.update(&world, |_, _, _| {});
        world.tick();
        for _ in 0..3 {
            let mut reported = Vec::new();
            watcher.update(&world, |entity, _, _| reported.push(entity));
            world.tick();
            assert_eq!(
                (&reported[..], world.changes::<f32>().unwrap().changed()),
                (&[lost][..], &[lost][..])
            );
        }
    }
}

#[test]
fn after_a_panic_in_the_report_it_reports_the_same_again() {
    for mut world in worlds() {
        let ([entity], mut watcher) = (spawn_row(&mut world), Watcher::new());
        news(&mut watcher, &world);
        world.get_mut::<Pos>(entity).unwrap().0 = 1;
        assert_eq!(panic_message(|| watcher.update(&world, |_, _, _| panic!("engine"))), "engine");
        assert_eq!(news(&mut watcher, &world), [(entity, Some(0), Some(1))]);
    }
}
