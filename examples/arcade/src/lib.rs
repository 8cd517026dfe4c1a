//! The arcade's simulation. It knows nothing of windows, keys or clocks.

mod game;
mod rules;
pub mod state;

pub use game::{Game, HISTORY, STEPS_PER_SECOND};
