//! The checks behind the fuzz targets. Most are those of the property tests.

#[path = "../../tests/model/arena.rs"]
pub mod arena;
#[path = "../../tests/model/batches.rs"]
pub mod batches;
#[path = "../../tests/model/budgets.rs"]
pub mod budgets;
#[path = "../../tests/model/calls.rs"]
pub mod calls;
#[path = "../../tests/model/deltas.rs"]
pub mod deltas;
#[path = "../../tests/model/diffs.rs"]
pub mod diffs;
#[path = "../../tests/model/files.rs"]
pub mod files;
#[path = "../../tests/model/game.rs"]
pub mod game;
#[path = "../../tests/model/lifecycle.rs"]
pub mod lifecycle;
#[path = "../../tests/model/mods.rs"]
pub mod mods;
#[path = "../../tests/model/pages.rs"]
pub mod pages;
#[path = "../../tests/model/policy.rs"]
pub mod policy;
#[path = "../../tests/model/pool.rs"]
pub mod pool;
#[path = "../../tests/model/report.rs"]
pub mod report;
#[path = "../../tests/model/ring.rs"]
pub mod ring;
#[path = "../../tests/model/rollback.rs"]
pub mod rollback;
#[path = "../../tests/model/scenes.rs"]
pub mod scenes;
#[path = "../../tests/model/schedules.rs"]
pub mod schedules;
#[path = "../../tests/model/shapes.rs"]
pub mod shapes;
#[path = "../../tests/model/slots.rs"]
pub mod slots;
#[path = "../../tests/model/steps.rs"]
pub mod steps;
#[path = "../../tests/model/tracking.rs"]
pub mod tracking;
#[path = "../../tests/model/world.rs"]
pub mod world;
#[path = "../../tests/model/writes.rs"]
pub mod writes;

pub mod saves;
pub mod tagged;

/// Decodes up to `longest` operations of four bytes each.
pub fn script<Op>(bytes: &[u8], decode: fn([u8; 4]) -> Op, longest: usize) -> Vec<Op> {
    bytes.as_chunks().0.iter().take(longest).copied().map(decode).collect()
}
