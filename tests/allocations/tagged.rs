//! Values that are tagged.

use crate::counter::assert_no_allocation;
use serde::{Deserialize, Serialize};
use slotworld::prelude::*;
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Order {
    Guard {
        whom: Entity,
        id: uuid::Uuid,
        stock: HashMap<String, u32>,
        #[serde(flatten)]
        rest: BTreeMap<String, u8>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
enum Tile {
    Plain,
    Tinted {
        #[serde(skip_serializing_if = "Option::is_none")]
        tint: Option<u8>,
    },
}

pub fn hashing_from_the_first_call_and_saving_into_a_used_buffer() {
    let schema = Schema::new().component::<Order>("order").sparse::<Tile>("tile");
    let (mut world, mut save) = (World::new(), Vec::new());
    for n in 0..100 {
        let (whom, names) = (world.spawn(()), (0..200).map(|n| n.to_string()));
        let (stock, rest) = (names.clone().zip(0..).collect(), names.zip(0..).collect());
        world.insert(whom, (Order::Guard { whom, id: uuid::Uuid::max(), stock, rest },)).unwrap();
        let tile = if n < 50 { Tile::Plain } else { Tile::Tinted { tint: (n % 2 == 0).then_some(n) } };
        world.sparse_mut().insert(whom, tile).unwrap();
    }
    assert_no_allocation(|| _ = schema.digest(&mut world).unwrap());
    schema.save_into(&world, &mut save).unwrap();
    assert_no_allocation(|| schema.save_into(&world, &mut save).unwrap());
}
