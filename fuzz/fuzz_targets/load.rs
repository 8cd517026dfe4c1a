//! Loading and merging any bytes. They are resealed first, so that the parser is reached.
#![no_main]

use slotworld_fuzz::saves;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut save = data.to_vec();
    slotworld::reseal(&mut save);
    saves::check(&save);
});
