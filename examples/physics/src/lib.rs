//! Two players push crates around a table, with rapier2d for the physics and ggrs for rollback.
//!
//! `physics.rs` is all that joins rapier to a world. `game.rs` has the rules, `speaker.rs` plays each collision's sound
//! once, and `online.rs` plays a match over loopback UDP.

pub mod game;
pub mod online;
pub mod physics;
#[path = "../../duel/slow_socket.rs"]
mod slow_socket;
pub mod speaker;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/physics.md")]
struct Manual;
