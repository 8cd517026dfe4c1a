//! Components and helpers that several topics use.

use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pos(pub i32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vel(pub i32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frozen;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hits(pub Vec<u32>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score(pub i32);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit(pub i32);

/// Spawns `Pos(0)` to `Pos(N - 1)`.
pub fn spawn_row<const N: usize>(world: &mut World) -> [Entity; N] {
    std::array::from_fn(|at| world.spawn((Pos(at as i32),)))
}

/// The enabled entities' positions, in visiting order.
pub fn positions(world: &World) -> Vec<i32> {
    world.query::<&Pos>().iter().map(|pos| pos.0).collect()
}

/// The message of the panic that `action` must end in.
#[track_caller]
pub fn panic_message<R>(action: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(action)) else { panic!("it did not panic") };
    match payload.downcast::<String>() {
        Ok(text) => *text,
        Err(payload) => payload.downcast_ref::<&str>().expect("a message").to_string(),
    }
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, words: &[&str]) {
    let text = text.to_string();
    for word in words {
        assert!(text.contains(word), "`{word}` is not in: {text}");
    }
}

pub fn schema() -> Schema {
    Schema::new()
        .component::<Pos>("pos")
        .component::<Vel>("vel")
        .component::<Frozen>("frozen")
        .component::<Hits>("hits")
        .resource::<Score>("score")
        .event::<Hit>("hit")
}
