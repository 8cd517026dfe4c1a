//! Checkpoints and the ring.

use crate::game::*;
use slotworld::Error;
use slotworld::prelude::*;

/// A frame that depends on a generator, on pending events and on the order of rows.
fn step(world: &mut World) -> (Vec<Entity>, Vec<Entity>) {
    let seed = world.resource_mut::<u64>().unwrap();
    *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
    let roll = (*seed >> 40) as usize;
    let order = order_of(world);
    world.spawn((Health(world.events::<Hit>().pending().len() as u32), Burning));
    world.spawn_from(BULLETS, (pos(roll as f32),)).unwrap();
    world.despawn(order[roll % order.len()]);
    world.send(Hit(order[0], roll as u8));
    world.resource_mut::<Pool<Vec<u8>>>().unwrap().acquire_with(|voice| voice.push(roll as u8)).unwrap();
    world.tick();
    (order, world.changes::<Health>().unwrap().removed().to_vec())
}

#[test]
fn a_replay_repeats_handles_order_notices_and_checksum() {
    let (schema, mut world, mut checkpoint) = (schema().resource::<u64>("seed"), played(), Checkpoint::new());
    world.insert_resource(1_u64);
    let before = schema.save(&world).unwrap();
    schema.capture(&world, &mut checkpoint).unwrap();
    let play = |world: &mut World| {
        (0..8).map(|_| (step(world), schema.checksum(world).unwrap())).collect::<Vec<_>>()
    };
    let first = play(&mut world);
    for _ in 0..10 {
        schema.restore(&mut world, &checkpoint).unwrap();
        world.check_invariants().unwrap();
        assert_eq!(schema.save(&world).unwrap(), before);
        assert_eq!(play(&mut world), first);
    }
}

#[test]
fn resources_come_and_go_with_a_restore_but_local_ones_stay() {
    let (schema, mut world, mut checkpoint) = (schema().resource::<u64>("seed"), played(), Checkpoint::new());
    world.insert_resource(Volume(1));
    schema.capture(&world, &mut checkpoint).unwrap();
    world.insert_resource(5_u64);
    world.insert_resource(Volume(2));
    world.remove_resource::<Player>();
    schema.restore(&mut world, &checkpoint).unwrap();
    assert_eq!((world.resource::<u64>(), world.resource()), (None, Some(&Volume(2))));
    assert_eq!((world.get(entity(1, 1)), world.resource()), (Some(&Sprite(0)), Some(&Cache(0))));
    assert_eq!(checkpoint.world().unwrap().resource::<Volume>(), None);
    assert_same(&world, &played());
}

#[test]
fn a_checkpoint_serves_other_worlds() {
    let (schema, mut checkpoint, mut other) = (schema(), Checkpoint::new(), set_up());
    assert!(matches!(schema.restore(&mut other, &checkpoint), Err(Error::EmptyCheckpoint)));
    other.spawn((Order::Idle, Burning));
    schema.capture(&played(), &mut checkpoint).unwrap();
    assert_says(schema.restore(&mut World::new(), &checkpoint).unwrap_err(), &["no pool `bullets`"]);
    schema.restore(&mut other, &checkpoint).unwrap();
    assert_same(&other, &played());
    schema.capture(&World::new(), &mut checkpoint).unwrap();
    assert_same(checkpoint.world().unwrap(), &World::new());
}

#[test]
fn the_ring_holds_the_last_frames_only() {
    let (schema, mut world, mut ring) = (schema(), set_up(), CheckpointRing::new(3));
    ring.reserve(&schema, &world).unwrap();
    assert!(ring.get(0).is_none() && ring.capacity() == 3);
    for frame in 0..7 {
        ring.capture(&schema, &world, frame).unwrap();
        world.tick();
    }
    for frame in [6, 4, 5] {
        ring.restore(&schema, &mut world, frame).unwrap();
        assert_eq!(world.ticks(), frame);
    }
    for missing in [3, 7] {
        assert!(
            matches!(ring.restore(&schema, &mut world, missing), Err(Error::MissingFrame { frame, .. }) if frame == missing)
        );
    }
    ring.clear();
    assert!(ring.get(6).is_none());
}

#[test]
fn a_capture_forgets_the_frames_of_an_abandoned_future() {
    let (schema, mut world, mut ring) = (Schema::new(), World::new(), CheckpointRing::new(8));
    let held = |ring: &CheckpointRing| ring.frames().collect::<Vec<_>>();
    (0..6).for_each(|frame| ring.capture(&schema, &world, frame).unwrap());
    ring.restore(&schema, &mut world, 2).unwrap();
    assert_eq!(held(&ring), [0, 1, 2, 3, 4, 5]);
    ring.capture(&schema, &world, 3).unwrap();
    assert_eq!(held(&ring), [0, 1, 2, 3]);
}

#[test]
fn a_ring_lists_exactly_the_frames_that_it_holds() {
    let (schema, world, mut ring) = (Schema::new(), World::new(), CheckpointRing::new(4));
    let held = |ring: &CheckpointRing| ring.frames().collect::<Vec<_>>();
    ring.reserve(&schema, &world).unwrap();
    assert_eq!(ring.frames().count(), 0);
    (0..7).for_each(|frame| ring.capture(&schema, &world, frame).unwrap());
    assert_eq!(held(&ring), [3, 4, 5, 6]);
    ring.capture(&schema, &world, 4).unwrap();
    assert_eq!(held(&ring), [3, 4]);
    ring.clear();
    assert_eq!(ring.frames().count(), 0);
}
