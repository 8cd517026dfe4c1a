//! The readers of tagged values: as the bytes of one in a save, and as its spelling in JSON.
#![no_main]

use slotworld_fuzz::tagged;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, data)) = data.split_first() else { return };
    if kind % 2 == 0 { tagged::check_bytes(data) } else { tagged::check_json(data) }
});
