//! A user's code panics at each point of each operation, and the container survives it.

mod bundles;
mod containers;
mod fuse;
mod sets;
mod snapshots;
mod world;
