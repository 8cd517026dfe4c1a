//! Plays any inputs, and looks for panics and desyncs.
#![no_main]

use game_fuzz::{Game, Input};

/// Longer games find little more, and slow the fuzzer down.
const MAX_STEPS: usize = 32;

libfuzzer_sys::fuzz_target!(|inputs: Vec<Input>| {
    let mut game = Game::start();
    inputs.into_iter().take(MAX_STEPS).for_each(|input| game.checked_step(input));
});
