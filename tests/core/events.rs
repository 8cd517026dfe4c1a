//! Events, in the world and in systems.

use crate::support::*;
use crate::threads::same_on_any_threads;
use slotworld::{Parallelism, prelude::*};

#[derive(Default)]
struct Heard<const READER: u8>(Vec<i32>);

fn listen<const READER: u8>(hits: EventReader<Hit>, mut heard: ResMut<Heard<READER>>) {
    heard.0.extend(hits.iter().map(|hit| hit.0));
}

#[test]
fn readers_before_and_after_the_writers_see_each_event_once_in_order() {
    let heard = same_on_any_threads(|| {
        let mut world = World::new();
        world.insert_resource(Score(0));
        world.insert_resource(Heard::<0>::default());
        world.insert_resource(Heard::<1>::default());
        let mut schedule = Schedule::new();
        schedule.set_parallelism(Parallelism::Always).add(listen::<0>);
        schedule.add(|mut commands: Commands, frame: Res<Score>| commands.send(Hit(frame.0 + 3)));
        schedule.add(|mut hits: EventWriter<Hit>, frame: Res<Score>| hits.send(Hit(frame.0 + 1)));
        schedule.add(|mut hits: EventWriter<Hit>, frame: Res<Score>| hits.send(Hit(frame.0 + 2)));
        schedule.add(listen::<1>);
        for frame in 1..=3 {
            world.insert_resource(Score(frame * 10));
            schedule.run(&mut world).unwrap();
            world.tick();
        }
        [world.remove_resource::<Heard<0>>().unwrap().0, world.remove_resource::<Heard<1>>().unwrap().0]
    });
    assert_eq!(heard, [[11, 12, 13, 21, 22, 23]; 2]);
}

#[test]
fn a_reader_can_look_at_what_has_been_sent_so_far_in_this_tick() {
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.add(|hits: EventReader<Hit>| assert!(hits.pending().is_empty()));
    schedule.add(|mut hits: EventWriter<Hit>| hits.send(Hit(1)));
    schedule.add(|hits: EventReader<Hit>| assert_eq!((hits.pending(), hits.len()), (&[Hit(1)][..], 0)));
    schedule.run(&mut world).unwrap();
    world.tick();
    assert!(world.events::<Hit>().iter().eq(&[Hit(1)]) && world.events::<Hit>().pending().is_empty());
}

#[test]
fn memory_stays_bounded_when_nobody_reads() {
    let mut world = World::new();
    let mut bytes_after = |ticks: u32| {
        for _ in 0..ticks {
            (0..10).for_each(|n| world.send(Hit(n)));
            world.tick();
        }
        world.memory_report().entries().iter().map(|entry| entry.bytes).sum::<usize>()
    };
    assert_eq!(bytes_after(2), bytes_after(1000));
}
