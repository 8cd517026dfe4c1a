//! Sixteen small components, which make up 65,536 mixes.

use serde::{Deserialize, Serialize};
use slotworld::{EntityBuilder, prelude::*};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Part<const N: usize>(pub u32);

macro_rules! parts {
    ($($n:literal)*) => {
        pub fn schema() -> Schema {
            Schema::new()$(.component::<Part<$n>>(stringify!($n)))*
        }

        pub fn track_all(world: &mut World) {
            $(world.track::<Part<$n>>();)*
        }

        /// Spawns an entity that has a part for each bit.
        pub fn spawn_mix(world: &mut World, bits: usize) -> Entity {
            let mut builder = EntityBuilder::new();
            $(if bits >> $n & 1 == 1 {
                builder.add(Part::<$n>(1));
            })*
            world.spawn_built(&mut builder)
        }
    };
}

parts!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
