//! Calls of the C interface, right and wrong, against the typed API.
#![no_main]

#[path = "../../bindings/c/tests/model/calls.rs"]
mod calls;
#[path = "../../bindings/c/tests/model/game.rs"]
mod game;
#[path = "../../bindings/c/tests/model/loops.rs"]
mod loops;
#[path = "../../bindings/c/tests/model/play.rs"]
mod play;
#[path = "../../bindings/c/tests/model/snapshots.rs"]
mod snapshots;
#[path = "../../bindings/c/tests/model/systems.rs"]
mod systems;
#[path = "../../bindings/c/tests/model/types.rs"]
mod types;

libfuzzer_sys::fuzz_target!(|data: &[u8]| play::check(&slotworld_fuzz::script(data, play::Step::decode, 96)));
