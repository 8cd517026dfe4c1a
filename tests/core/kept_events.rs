//! Kept events and their cursors.

use crate::support::*;
use slotworld::prelude::*;

fn read(world: &World, cursor: &mut EventCursor) -> Vec<i32> {
    world.events::<Hit>().since(cursor).map(|hit| hit.0).collect()
}

/// Sends each value in a tick of its own.
fn play(world: &mut World, values: impl IntoIterator<Item = i32>) {
    for value in values {
        world.send(Hit(value));
        world.tick();
    }
}

fn keeping(ticks: u32) -> World {
    let mut world = World::new();
    world.keep_events::<Hit>(ticks);
    world
}

#[test]
fn an_event_is_readable_for_exactly_its_window() {
    for (asked, window) in [(0, 1), (1, 1), (2, 2), (10, 10)] {
        let mut world = keeping(asked);
        world.send(Hit(7));
        for tick in 0..15 {
            let (mut cursor, events) = (EventCursor::default(), world.events::<Hit>());
            assert_eq!(events.missed(&cursor), u64::from(tick > window));
            assert_eq!(events.since(&mut cursor).len(), usize::from((1..=window).contains(&tick)), "{tick}");
            assert_eq!((events.len(), events.missed(&cursor)), (usize::from(tick == 1), 0));
            world.tick();
        }
    }
}

#[test]
fn cursors_are_independent_and_move_only_past_what_is_taken() {
    let (mut world, [mut eager, mut slow]) = (keeping(u32::MAX), <[EventCursor; 2]>::default());
    world.reserve_events::<Hit>(100);
    play(&mut world, 0..4);
    world.send(Hit(4));
    assert_eq!((read(&world, &mut eager), read(&world, &mut eager)), (vec![0, 1, 2, 3], vec![]));
    assert_eq!(world.events().since(&mut slow).nth(1), Some(&Hit(1)));
    world.tick();
    assert_eq!((read(&world, &mut eager), read(&world, &mut slow)), (vec![4], vec![2, 3, 4]));
}

#[test]
fn without_keeping_a_cursor_reads_the_last_tick_once_and_the_save_needs_no_feature() {
    let (mut world, mut cursor) = (World::new(), EventCursor::default());
    assert!(read(&world, &mut cursor).is_empty());
    for value in [1, 3] {
        play(&mut world, [value - 1, value]);
        assert_eq!((read(&world, &mut cursor), read(&world, &mut cursor)), (vec![value], vec![]));
    }
    // The first section follows the header. It has 8 bytes, which are the count of an empty list.
    assert_eq!(schema().save(&world).unwrap()[12..32], *b"NEED\x08\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0");
}

#[test]
fn a_cursor_in_the_state_sees_each_event_once_across_a_save_and_a_rollback() {
    let (schema, mut world, mut earlier) =
        (schema().resource::<EventCursor>("cursor"), keeping(4), Checkpoint::new());
    let listen = |world: &mut World| world.resource_scope(|world, cursor| read(world, cursor)).unwrap();
    world.insert_resource(EventCursor::default());
    play(&mut world, 0..4);
    assert_eq!(listen(&mut world), [0, 1, 2, 3]);
    play(&mut world, 4..7);
    schema.capture(&world, &mut earlier).unwrap();
    let (save, mut loaded) = (schema.save(&world).unwrap(), keeping(4));
    play(&mut world, 100..103);
    listen(&mut world);

    schema.restore(&mut world, &earlier).unwrap();
    schema.load(&mut loaded, &save).unwrap();
    assert_eq!(read(earlier.world().unwrap(), &mut EventCursor::default()), [3, 4, 5, 6]);
    for world in [&mut world, &mut loaded] {
        play(world, 7..9);
        assert_eq!(world.events::<Hit>().missed(world.resource().unwrap()), 1);
        assert_eq!(listen(world), [5, 6, 7, 8]);
    }
}

#[test]
fn a_cursor_that_is_ahead_after_a_rollback_goes_on_with_the_next_event() {
    let (mut world, mut start, mut cursor) = (keeping(5), Checkpoint::new(), EventCursor::default());
    schema().capture(&world, &mut start).unwrap();
    play(&mut world, 0..3);
    read(&world, &mut cursor);
    schema().restore(&mut world, &start).unwrap();
    assert!(read(&world, &mut cursor).is_empty());
    play(&mut world, [9]);
    assert_eq!(read(&world, &mut cursor), [9]);
}

#[test]
fn a_world_with_a_shorter_window_loads_all_and_drops_the_rest_at_its_next_tick() {
    let (mut world, mut cursor) = (keeping(10), EventCursor::default());
    play(&mut world, 0..5);
    for (mut shorter, left) in [(keeping(2), vec![4, 5]), (schema().new_world().unwrap(), vec![5])] {
        schema().load(&mut shorter, &schema().save(&world).unwrap()).unwrap();
        assert_eq!(schema().diff(&shorter, &world).unwrap(), [slotworld::Difference::SetUp("hit".into())]);
        play(&mut shorter, [5]);
        assert_eq!(shorter.events::<Hit>().missed(&cursor), 6 - left.len() as u64);
        assert_eq!(read(&shorter, &mut cursor), left);
        cursor = EventCursor::default();
    }
}
