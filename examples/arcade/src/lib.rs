//! The arcade's simulation. It knows nothing of windows, keys or clocks.

mod assets;
mod game;
mod rules;
pub mod state;

pub use assets::{Assets, Mistake};
pub use game::{Game, HISTORY, STEPS_PER_SECOND};
