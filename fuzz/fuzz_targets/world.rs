//! Operations on a world, against a plain model, and as batches and commands against single calls.
#![no_main]

use slotworld_fuzz::{batches, calls::Op, script, world};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, data)) = data.split_first() else { return };
    let checks = [world::check, batches::check_batches, batches::check_commands];
    checks[usize::from(kind % 3)](&script(data, Op::decode, 64));
});
