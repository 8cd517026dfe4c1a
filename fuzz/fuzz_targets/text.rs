//! Loading and merging any JSON as the text form of a save.
#![no_main]

use slotworld_fuzz::saves;

libfuzzer_sys::fuzz_target!(|data: &[u8]| saves::check_text(data));
