//! The part of each job that is the same for every contender: inputs, set-up and checksum.

pub mod arena;
pub mod pool;
pub mod relations;
pub mod snapshot;
pub mod still;
pub mod world;

/// The frames in one call of a job whose single frame is too short to time.
pub const FRAMES: u32 = 100;

/// The entities in a world that is spread over many tables.
pub const SPREAD_ENTITIES: u32 = 100_000;

/// The rows that each of the small systems visits.
pub const SYSTEM_ROWS: u32 = 10;

/// The threads that every parallel contender gets.
pub const THREADS: usize = 2;
