//! Diffs, budgets, the memory report and the step check, against what a game can see of its world.
#![no_main]

use slotworld_fuzz::{budgets, calls::Op, diffs, report, script, steps};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, data)) = data.split_first() else { return };
    let checks = [diffs::check, budgets::check, report::check, steps::check];
    checks[usize::from(kind % 4)](&script(data, Op::decode, 64));
});
