//! Loads changed saves, and plays on from those that are accepted. It starts from the saves in `corpus/load`.
#![no_main]

use game_fuzz::{Game, Input};
use slotworld::Limits;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut save = bytes.to_vec();
    // Without this, every change would stop at the integrity check.
    slotworld::reseal(&mut save);

    let mut game = Game::start();
    let strict = game.schema.clone().limits(Limits::untrusted());
    if strict.load(&mut game.world, &save).is_ok() {
        game.checked_step(Input::Wait);
    }
});
