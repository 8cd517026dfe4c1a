//! Operations on an arena and on pools, against plain models.
#![no_main]

use slotworld_fuzz::{arena, policy::POLICIES, pool, script};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, data)) = data.split_first() else { return };
    match usize::from(kind % 10) {
        policy @ 0..5 => pool::check(POLICIES[policy], &script(data, pool::Op::decode, 200)),
        policy @ 5..8 => pool::check_shared(POLICIES[policy - 5], &script(data, pool::Op::decode, 200)),
        worn => arena::check(worn == 9, &script(data, arena::Op::decode, 200)),
    }
});
