//! A game with a checkpoint ring, against the same game with a whole copy of each frame.
#![no_main]

use slotworld_fuzz::{ring, script};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, data)) = data.split_first() else { return };
    ring::check(kind, &script(data, ring::Step::decode, 64));
});
