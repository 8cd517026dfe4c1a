//! `Observer`, and a side table that follows it.

use crate::support::*;
use Observed::*;
use slotworld::{QueryFilter, prelude::*};

fn news<F: QueryFilter>(observer: &mut Observer<F>, world: &World) -> Vec<Observed> {
    let mut news = Vec::new();
    observer.update(world, |observed| news.push(observed));
    news
}

#[test]
fn it_reports_what_left_its_filter_and_then_what_entered() {
    let mut world = World::new();
    let [despawned, stripped, disabled, moved] = spawn_row(&mut world);
    let mut observer = world.observer::<With<Pos>>();
    assert_eq!(news(&mut observer, &world), [despawned, stripped, disabled, moved].map(Appeared));
    world.despawn(despawned);
    let [heir] = spawn_row(&mut world);
    world.remove::<Pos>(stripped);
    world.disable(disabled).unwrap();
    world.insert(moved, (Frozen,)).unwrap();
    let expected = [Vanished(despawned), Vanished(stripped), Vanished(disabled), Appeared(heir)];
    assert_eq!(news(&mut observer, &world), expected);
    assert_eq!(news(&mut observer, &world), []);
}

#[test]
fn after_a_rollback_it_tells_a_revived_enemy_from_a_reissued_handle() {
    let (schema, mut world, mut checkpoint) = (schema(), World::new(), Checkpoint::new());
    let mut observer = world.observer::<()>();
    let [_bystander, enemy] = spawn_row(&mut world);
    schema.capture(&world, &mut checkpoint).unwrap();
    let mispredicted = world.spawn((Pos(7),));
    world.despawn(enemy);
    news(&mut observer, &world);

    schema.restore(&mut world, &checkpoint).unwrap();
    assert_eq!(world.spawn((Pos(8),)), mispredicted);
    assert_eq!(news(&mut observer, &world), [Appeared(enemy), Reissued(mispredicted)]);

    schema.capture(&world, &mut checkpoint).unwrap();
    for _ in 0..10 {
        schema.restore(&mut world, &checkpoint).unwrap();
        assert_eq!(news(&mut observer, &world), []);
    }
}

#[test]
fn a_side_table_follows_a_load_back_to_an_older_generation() {
    let (schema, mut world, mut sprites) = (schema(), World::new(), SideTable::new());
    let mut observer = world.observer::<With<Pos>>();
    let mut draw = |world: &World| {
        observer.update(world, |observed| match observed {
            Appeared(entity) | Reissued(entity) => {
                _ = sprites.insert(entity, world.get::<Pos>(entity).unwrap().0)
            }
            Vanished(entity) => _ = sprites.remove(entity),
        });
        sprites.iter().map(|(entity, sprite)| (entity, *sprite)).collect::<Vec<_>>()
    };
    let [old, kept] = spawn_row(&mut world);
    let bytes = schema.save(&world).unwrap();
    world.despawn(old);
    let new = world.spawn((Pos(5),));
    world.insert(kept, (Pos(6),)).unwrap();
    assert_eq!(draw(&world), [(new, 5), (kept, 6)]);
    schema.load(&mut world, &bytes).unwrap();
    assert_eq!(draw(&world), [(old, 0), (kept, 1)]);
}

/// Shows a ship and a bullet, and then three times rolls the bullet back and shows a rock in its place. `show` gives
/// what an observer reports.
fn assert_only_the_bullet_is_reissued(
    tracks_writes: bool,
    mut show: impl FnMut(&mut World) -> Vec<Observed>,
) {
    let (schema, mut game, mut before) = (schema(), World::new(), Checkpoint::new());
    if tracks_writes {
        game.track_writes();
    }
    let ship = game.spawn((Pos(100),));
    schema.capture(&game, &mut before).unwrap();
    for _ in 0..3 {
        schema.restore(&mut game, &before).unwrap();
    }
    let bullet = game.spawn((Pos(1),));
    assert_eq!(show(&mut game), [Appeared(ship), Appeared(bullet)]);
    assert_eq!(show(&mut game), []);
    for _ in 0..3 {
        schema.restore(&mut game, &before).unwrap();
        assert_eq!(game.spawn((Pos(2),)), bullet);
        assert_eq!(show(&mut game), [Reissued(bullet)]);
    }
}

#[test]
fn a_render_world_reports_only_the_reissued_handles_whenever_its_observer_is_made() {
    for (tracks_writes, is_late) in [(false, false), (false, true), (true, false), (true, true)] {
        let (schema, mut view, mut frame) = (schema(), World::new(), Checkpoint::new());
        let mut observer = (!is_late).then(|| view.observer::<()>());
        assert_only_the_bullet_is_reissued(tracks_writes, |game| {
            schema.capture(game, &mut frame).unwrap();
            schema.restore(&mut view, &frame).unwrap();
            news(observer.get_or_insert_with(|| view.observer()), &view)
        });
    }
}

#[test]
fn so_does_an_observer_that_is_made_after_captures_and_restores() {
    for tracks_writes in [false, true] {
        let mut observer = None;
        assert_only_the_bullet_is_reissued(tracks_writes, |game| {
            news(observer.get_or_insert_with(|| game.observer::<()>()), game)
        });
    }
}

#[test]
fn a_late_observer_does_not_take_an_entity_of_an_abandoned_future_for_todays() {
    let (schema, mut world) = (schema(), World::new());
    let [mut before, mut abandoned] = [Checkpoint::new(), Checkpoint::new()];
    schema.capture(&world, &mut before).unwrap();
    let bullet = world.spawn((Pos(1),));
    schema.capture(&world, &mut abandoned).unwrap();
    schema.restore(&mut world, &before).unwrap();
    world.spawn((Pos(2),));

    let mut observer = world.observer::<()>();
    news(&mut observer, &world);
    schema.restore(&mut world, &abandoned).unwrap();
    assert_eq!(news(&mut observer, &world), [Reissued(bullet)]);
}
