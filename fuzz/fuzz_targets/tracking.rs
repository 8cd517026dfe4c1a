//! Two games with and without `track_writes`, and one with Rust types and with run-time types.
#![no_main]

use slotworld_fuzz::{mods, pages, script, tracking};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, data)) = data.split_first() else { return };
    match kind % 4 {
        0 => mods::check(kind > 127, &script(data, mods::Step::decode, 24)),
        1 => pages::check(&script(data, pages::Step::decode, 16)),
        _ => tracking::check(&script(data, tracking::Step::decode, 32)),
    }
});
