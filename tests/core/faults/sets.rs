//! Panics in the values of sparse components, edges and kept events.

use super::fuse::{Bomb, at_each_point};
use slotworld::prelude::*;

fn schema() -> Schema {
    Schema::new()
        .component::<Bomb>("part")
        .sparse::<Bomb>("held")
        .relation::<Bomb>("edge")
        .event::<Bomb>("event")
}

/// Three entities that all follow the first, and events in each tick of their window.
fn entangled() -> (World, [Entity; 3]) {
    let mut world = World::new();
    world.add_relation(Relation::<Bomb>::new().despawn_sources()).unwrap();
    world.keep_events::<Bomb>(3);
    let all = [0, 1, 2].map(|value| world.spawn((Bomb::new(value),)));
    for entity in all {
        world.sparse_mut().insert(entity, Bomb::new(0)).unwrap();
        all.into_iter().for_each(|target| world.relate(entity, Bomb::new(0), target).unwrap());
        (0..2).for_each(|value| world.send(Bomb::new(value)));
        world.tick();
    }
    (world, all)
}

fn assert_sound(world: &World) {
    world.check_invariants().unwrap();
    schema().save(world).unwrap();
}

#[test]
fn a_despawn_leaves_no_value_or_edge_on_a_dead_entity() {
    at_each_point(
        entangled,
        |(world, all)| _ = world.despawn(all[0]),
        |(mut world, all), point| {
            assert_sound(&world);
            assert!(!world.contains(all[0]) && (point.is_some() || world.is_empty()));
            let (left, bystander) = (world.len(), world.spawn(()));
            world.sparse_mut().insert(bystander, 0_u8).unwrap();
            world.despawn(bystander);
            assert_eq!(world.len(), left, "an entity still waited to be despawned");
        },
    );
}

#[test]
fn a_tick_is_completed_when_an_old_event_panics() {
    at_each_point(
        entangled,
        |(world, _)| world.tick(),
        |(world, _), _| {
            assert_sound(&world);
            let (events, mut cursor) = (world.events::<Bomb>(), EventCursor::default());
            assert_eq!((events.missed(&cursor), events.since(&mut cursor).len()), (2, 4));
        },
    );
}

#[test]
fn a_restore_or_a_load_that_panics_leaves_a_sound_world() {
    let schema = schema();
    let make = || {
        let ((mut world, all), mut checkpoint) = (entangled(), Checkpoint::new());
        schema.capture(&world, &mut checkpoint).unwrap();
        let save = schema.save(&world).unwrap();
        world.unrelate::<Bomb>(all[1], all[0]);
        world.sparse_mut::<Bomb>().remove(all[0]);
        world.tick();
        (world, checkpoint, save)
    };
    let check = |(mut world, checkpoint, _): (World, Checkpoint, Vec<u8>), _| {
        assert_sound(&world);
        schema.restore(&mut world, &checkpoint).unwrap();
        assert_eq!(schema.diff(&world, checkpoint.world().unwrap()).unwrap(), []);
    };
    at_each_point(make, |(world, checkpoint, _)| schema.restore(world, checkpoint).unwrap(), check);
    at_each_point(make, |(world, _, save)| schema.load(world, save).unwrap(), check);
}
