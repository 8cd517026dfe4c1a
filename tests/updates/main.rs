//! Saves that outlive a game's updates: changed types, upgrades, set-up, adoption and the release check.

#![cfg(all(feature = "serde", feature = "std"))]

#[macro_use]
mod support;

mod adopting;
mod kinds;
mod patches;
mod random;
mod releases;
mod set_up;
mod types;
mod upgrades;
