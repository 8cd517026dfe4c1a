//! The parser of shapes, and the codec that a shape drives.
#![no_main]

use slotworld_fuzz::shapes;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, data)) = data.split_first() else { return };
    match kind % 4 {
        1 => {
            let (shape, value) = shapes::Maker(data.iter()).make(4);
            assert!(shapes::check(&shape, &value));
        }
        _ => {
            // The shape is the first line, and the rest is its value: as bytes, and also as JSON.
            let (shape, value) = data.split_at(data.iter().position(|&byte| byte == b'\n').unwrap_or(0));
            shapes::check(&String::from_utf8_lossy(shape), value.get(1..).unwrap_or_default());
        }
    }
});
