//! Loading and merging any bytes. The input is a save without its integrity check, which is added
//! here so that the parser is reached.
#![no_main]

use slotworld_fuzz::saves;

libfuzzer_sys::fuzz_target!(|data: &[u8]| saves::check(&saves::sealed(data)));
