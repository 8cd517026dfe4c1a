//! The inspector inside a game.
//!
//! ```text
//! browser <-- http --> server threads -- jobs --> queue --> Inspector::poll, on the game's thread
//! ```
//!
//! Only the game's thread can reach the world, so a request becomes a short job that `poll` runs. The server's threads
//! do all the waiting, and compare past frames on copies of their own.

mod backend;
mod extras;
mod inspector;
mod options;
mod past;
mod queue;

pub use extras::Extras;
pub use inspector::Inspector;
pub use options::Options;
