//! Reserving, freeing and reporting a world's memory. Nothing here changes game state.

mod capacity;
mod report;

pub use report::{MemoryEntry, MemoryKind, MemoryReport};
