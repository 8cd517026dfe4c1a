//! Copies of a world's state in memory, for going back to it.

mod checkpoint;
mod ring;

pub use checkpoint::Checkpoint;
pub use ring::CheckpointRing;
