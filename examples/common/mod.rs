//! What the `swarm` and `colony` examples share.

pub mod cli;
pub mod meter;
pub mod progress;
pub mod rng;
