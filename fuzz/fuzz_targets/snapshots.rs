//! Files and scenes, against the worlds that they were made from.
#![no_main]

use slotworld_fuzz::{calls::Op, files, scenes, script};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, data)) = data.split_first() else { return };
    let size = usize::from(kind / 2);
    match kind % 2 {
        0 => files::check(&script(data, Op::decode, 48)),
        _ => {
            let Some((&choice, data)) = data.split_first_chunk() else { return };
            let ops = script(data, Op::decode, 64);
            let (target, source) = ops.split_at((size % 16).min(ops.len()));
            scenes::check(u32::from_le_bytes(choice), source, target);
        }
    }
});
