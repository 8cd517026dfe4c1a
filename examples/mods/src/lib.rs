//! A small game that a Lua script can extend with components of its own.
//!
//! [`village`] is the game as it ships, [`lua`] is the binding, and [`Game`] puts the two together.
#![forbid(unsafe_code)]

mod game;
pub mod lua;
pub mod village;

pub use game::{Game, ModValue};

/// The errors of slotworld and of Lua are only ever shown, so one type does for both.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
