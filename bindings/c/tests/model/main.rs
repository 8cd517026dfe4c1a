//! Plays scripts through the C interface and through the typed Rust API, and checks that the two agree.
//!
//! The fuzz target `c_calls` includes the same modules.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each block is a call that keeps the header's contract"
)]

mod calls;
mod game;
mod loops;
mod play;
mod snapshots;
mod systems;
mod types;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same cases on every run, unless `PROPTEST_RNG_SEED` picks others. `PROPTEST_CASES` sets how many.
fn seeded(cases: u32) -> ProptestConfig {
    let usual = ProptestConfig::default();
    let is_set = |name: &str| std::env::var_os(name).is_some();
    ProptestConfig {
        cases: if is_set("PROPTEST_CASES") { usual.cases } else { cases },
        rng_seed: if is_set("PROPTEST_RNG_SEED") { usual.rng_seed } else { RngSeed::Fixed(1) },
        failure_persistence: None,
        ..usual
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_c_calls_agree_with_the_typed_api(
        steps in prop::collection::vec(any::<[u8; 4]>().prop_map(play::Step::decode), 0..120),
    ) {
        play::check(&steps);
    }
}
