//! Panics in the values that joined bundles and builders replace or drop.

use super::fuse::{Bomb, at_each_point, callback};
use crate::support::Pos;
use slotworld::{EntityBuilder, prelude::*};

struct Second(#[expect(dead_code, reason = "it is there to be dropped")] Bomb);

fn bombs() -> (Bomb, Second) {
    (Bomb::new(1), Second(Bomb::new(2)))
}

#[test]
fn the_world_and_the_builder_survive_a_panic_in_any_drop() {
    let operations: [fn(&mut World, &mut EntityBuilder, Entity); 7] = [
        |world, builder, entity| world.insert_built(entity, builder).unwrap(),
        |world, builder, entity| world.insert_built(entity, builder.add(Pos(1))).unwrap(),
        |world, builder, _| _ = world.insert_built(Entity::DANGLING, builder),
        |_, builder, _| builder.add_bundle((Pos(1),).and(bombs())).clear(),
        |world, _, entity| world.insert(entity, bombs().and((Pos(1),))).unwrap(),
        |world, _, _| _ = world.spawn_batch((0..3).map(|n| (callback(Pos(n)),).and(bombs()))),
        |world, _, entity| {
            let remove = move |mut commands: Commands| commands.remove_bundle::<(Bomb, Second)>(entity);
            Schedule::new().add(remove).run(world).unwrap();
        },
    ];
    for operation in operations {
        let make = || {
            let (mut world, mut builder) = (World::new(), EntityBuilder::new());
            let [entity, _] = [(); 2].map(|()| world.spawn(bombs()));
            builder.add_bundle(bombs());
            (world, builder, entity)
        };
        at_each_point(
            make,
            |(world, builder, entity)| operation(world, builder, *entity),
            |(mut world, mut builder, _), _| {
                world.check_invariants().unwrap();
                let held = (builder.get::<Pos>().is_some(), builder.get::<Second>().is_some());
                let last = world.spawn_built(&mut builder);
                assert_eq!((world.get::<Pos>(last).is_some(), world.get::<Second>(last).is_some()), held);
                world.check_invariants().unwrap();
            },
        );
    }
}
