//! The only test in its process, so that the allocator counts nothing else.

mod bot;

use arcade::{Game, state::Progress};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn allocations_in_play(game: &mut Game) -> usize {
    let heap = Region::new(ALLOCATOR);
    for _ in 0..15 {
        bot::play(game, 400);
        (0..150).try_for_each(|_| game.rewind()).unwrap();
    }
    heap.change().allocations + heap.change().reallocations
}

#[test]
fn steps_and_rewinds_do_not_allocate_even_after_a_load() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("quick.sav");
    let (mut game, _observer) = bot::game();
    assert_eq!(allocations_in_play(&mut game), 0);
    assert!(game.world().resource::<Progress>().unwrap().wave > 1, "bosses came and went");

    game.save(&path).unwrap();
    let (mut game, _observer) = bot::game();
    game.load(&path).unwrap();
    assert_eq!(allocations_in_play(&mut game), 0);
}
