//! Deltas between the states of a game. Most inputs also change a delta, and seal it again.
#![no_main]

use slotworld_fuzz::{deltas, script, tracking};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&kind, data)) = data.split_first() else { return };
    match data.split_at_checked(4 * usize::from(kind % 8)) {
        Some((changes @ [_, ..], game)) => {
            let changes = changes.as_chunks().0;
            let attempts: Vec<_> = changes.chunks(1).chain(changes.windows(2)).chain([changes]).collect();
            deltas::check_changed(&script(game, tracking::Step::decode, 32), kind > 127, &attempts);
        }
        _ => deltas::check(&script(data, deltas::Step::decode, 48)),
    }
});
