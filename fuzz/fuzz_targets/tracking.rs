//! One game with and without `track_writes`.
#![no_main]

use slotworld_fuzz::{script, tracking};

libfuzzer_sys::fuzz_target!(|data: &[u8]| tracking::check(&script(data, tracking::Step::decode, 64)));
