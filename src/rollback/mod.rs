//! Copies of a world's state in memory, for going back to it, and its digest.

mod checkpoint;
mod digest;
mod ring;
mod verify;

pub use checkpoint::Checkpoint;
pub use ring::CheckpointRing;
