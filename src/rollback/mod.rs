//! Copies of a world's state in memory, for going back to it, and its digest.

mod audit;
mod checkpoint;
mod digest;
#[cfg(all(test, loom))]
mod interleavings;
mod past;
mod ring;

pub use checkpoint::Checkpoint;
pub use ring::CheckpointRing;
