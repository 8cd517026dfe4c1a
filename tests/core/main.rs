//! The public behaviour of arenas, pools, the world and schedules, one module per topic.
#![cfg(all(feature = "parallel", feature = "serde"))]

mod arena;
mod entities;
mod handles;
mod hierarchy;
mod queries;
mod support;
mod threads;
