//! A long game: a million frames in a release build.

use crate::counter::{THREAD_POOLS, bytes_in_use};
use crate::game::{self, Frame};
use slotworld::prelude::*;

const FRAMES: u64 = if cfg!(debug_assertions) { 5_000 } else { 1_000_000 };

pub fn memory_stays_flat_through_churn_rollbacks_and_saves() {
    let (schema, mut world, mut schedule) = (game::schema(), game::new_world(true), game::new_schedule());
    let (mut ring, mut buffer) = (CheckpointRing::new(4), Vec::new());
    let mut observer = world.observer::<()>();
    game::add_guns(&mut world, 4);

    // The most bytes in use in each fifth of the run.
    let mut highs = [0; 5];
    THREAD_POOLS[0].install(|| {
        for frame in 0..FRAMES {
            ring.capture(&schema, &world, frame).unwrap();
            if frame % 7 == 6 {
                let expected = schema.checksum(&world).unwrap();
                ring.restore(&schema, &mut world, frame - 2).unwrap();
                (0..2).for_each(|_| game::step(&mut world, &mut schedule));
                assert_eq!(schema.checksum(&world).unwrap(), expected);
            }
            if frame % 30 == 29 {
                schema.save_into(&world, &mut buffer).unwrap();
                schema.load(&mut world, &buffer).unwrap();
            }
            game::step(&mut world, &mut schedule);
            observer.update(&world, |_| ());
            let high = &mut highs[(frame * 5 / FRAMES) as usize];
            *high = bytes_in_use().max(*high);
        }
    });
    world.check_invariants().unwrap();
    assert_eq!(u64::from(world.resource::<Frame>().unwrap().0), FRAMES);
    // The first fifth warms up. After it, one leaked byte a frame would be past this margin.
    assert!(highs[2..].iter().all(|&high| high <= highs[1] + 2048), "bytes in use: {highs:?}");
}
