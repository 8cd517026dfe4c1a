//! The buffers that a tick or an eviction works in have their room before they are needed.

use crate::counter::assert_no_allocation;
use slotworld::prelude::*;

pub fn lifetimes_from_set_up_or_a_load_end_without_allocating() {
    let (schema, mut world, mut loaded) = (Schema::new(), World::new(), World::new());
    let sparks: Vec<Entity> = world.spawn_batch((0..100).map(|_| ())).collect();
    sparks.into_iter().for_each(|spark| world.set_lifetime(spark, 1).unwrap());
    schema.load(&mut loaded, &schema.save(&world).unwrap()).unwrap();
    for world in [&mut world, &mut loaded] {
        assert_no_allocation(|| world.tick());
        assert!(world.is_empty());
    }
}
