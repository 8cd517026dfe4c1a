//! A world of many small tables.

use harness::data::mover;
use slotworld::prelude::*;

pub struct Marker<const N: usize>;

/// Movers in up to 16,384 tables. Each has the markers of the bits of its table's number.
pub fn many_mixes(tables: u32, rows: u32) -> World {
    let mut world = World::new();
    for id in 0..tables * rows {
        let entity = world.spawn(mover(id));
        harness::repeat!(BIT [0 1 2 3 4 5 6 7 8 9 10 11 12 13] {
            if (id / rows) >> BIT & 1 == 1 {
                world.insert(entity, (Marker::<BIT>,)).expect("it is alive");
            }
        });
    }
    world
}
