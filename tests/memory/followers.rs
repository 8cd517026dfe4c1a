//! Whatever follows a game that compacts stays as small as the game.

use crate::heap::{owned_by, peak};
use crate::parts::{self, Part};
use slotworld::prelude::*;

fn set_up() -> World {
    let mut world = World::new();
    world.track::<Part<0>>();
    world.track_writes();
    world
}

/// Lets something follow a game that has one entity, gives it a new mix in each frame, and compacts. `follow` also gets
/// the frame before.
#[track_caller]
fn assert_stays_small<F>(new: fn() -> F, follow: impl Fn(&Schema, &mut Checkpoint, &mut World, &mut F)) {
    let (schema, mut game, mut last, mut follower) = (parts::schema(), set_up(), Checkpoint::new(), new());
    for frame in 0..1000 {
        schema.capture(&game, &mut last).unwrap();
        game.clear();
        parts::spawn_mix(&mut game, 2 * frame + 1);
        game.compact();
        game.tick();
        follow(&schema, &mut last, &mut game, &mut follower);
    }
    let (game, follower) = (owned_by(game), owned_by(follower));
    assert!(follower < game + 200_000, "the game has {game} bytes, and its follower {follower}");
}

#[test]
fn a_replica_drops_the_tables_that_the_server_compacted() {
    assert_stays_small(set_up, |schema, base, game, replica| {
        let mut delta = Vec::new();
        schema.delta_into(base, game, &mut delta).unwrap();
        schema.apply_delta(replica, &delta).unwrap();
    });
}

#[test]
fn a_render_world_and_its_watchers_drop_them_too() {
    let new = || {
        let mut view = set_up();
        (view.observer::<With<Part<0>>>(), Watcher::<Part<0>>::new(), view)
    };
    assert_stays_small(new, |schema, frame, _, (observer, watcher, view)| {
        schema.restore(view, frame).unwrap();
        observer.update(view, |_| ());
        watcher.update(view, |_, _, _| ());
        assert_eq!(schema.digest(view).unwrap(), schema.digest(&mut copy_of(schema, frame)).unwrap());
    });
}

fn copy_of(schema: &Schema, frame: &Checkpoint) -> World {
    let mut world = World::new();
    schema.restore(&mut world, frame).unwrap();
    world
}

#[test]
fn a_world_that_is_loaded_again_and_again_drops_them_too() {
    assert_stays_small(set_up, |schema, _, game, world| {
        schema.load(world, &schema.save(game).unwrap()).unwrap()
    });
}

#[test]
fn a_ring_drops_them_too() {
    assert_stays_small(
        || CheckpointRing::new(3),
        |schema, _, game, ring| ring.capture(schema, game, game.ticks()).unwrap(),
    );
}

#[test]
fn a_follower_keeps_the_room_that_it_has_reserved() {
    let (schema, mut game, mut follower) = (parts::schema(), World::new(), World::new());
    let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    parts::spawn_mix(&mut game, 1);
    schema.load(&mut follower, &schema.save(&game).unwrap()).unwrap();
    follower.reserve::<(Part<0>,)>(100);
    schema.capture(&game, &mut base).unwrap();
    game.clear();
    parts::spawn_mix(&mut game, 2);
    game.compact();

    schema.delta_into(&mut base, &mut game, &mut delta).unwrap();
    schema.apply_delta(&mut follower, &delta).unwrap();
    schema.capture(&game, &mut base).unwrap();
    schema.restore(&mut follower, &base).unwrap();
    schema.load(&mut follower, &schema.save(&game).unwrap()).unwrap();
    assert_eq!(peak(|| (0..100).for_each(|n| _ = follower.spawn((Part::<0>(n),)))).1, 0);
}

#[test]
fn a_rollback_keeps_even_the_room_that_was_not_reserved() {
    let (schema, mut game, mut start) = (parts::schema(), World::new(), Checkpoint::new());
    schema.capture(&game, &mut start).unwrap();
    let mut play = || {
        (0..100).for_each(|n| _ = game.spawn((Part::<0>(n),)));
        schema.restore(&mut game, &start).unwrap();
    };
    play();
    assert_eq!(peak(play).1, 0);
}
