//! Rollbacks and loads against the straight run, and parallel schedules against serial ones.
#![no_main]

use slotworld_fuzz::{calls::Op, rollback, schedules, script};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, data)) = data.split_first() else { return };
    if kind % 2 == 0 {
        rollback::check(&script(data, rollback::Step::decode, 64));
    } else if let Some((entries, setup)) = data.split_at_checked(usize::from(kind / 2 % 12 + 1) * 4) {
        schedules::check(&script(setup, Op::decode, 16), &script(entries, schedules::Entry::decode, 12));
    }
});
