//! Loading and merging any JSON as the text form of a save.
#![no_main]

use slotworld_fuzz::saves;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(bytes) = saves::SCHEMA.from_text(&mut serde_json::Deserializer::from_slice(data)) {
        saves::check(&bytes);
    }
});
