//! Joined bundles, struct bundles, builders and sets of queries in a world that has its room.

use crate::counter::assert_no_allocation;
use slotworld::{EntityBuilder, Has, Joined, Named, ParamSet, prelude::*};

slotworld::bundle_struct! {
    struct Unit { small: u8, large: u64 }
}

slotworld::query_struct! {
    struct Row<'a> { entity: Entity, small: &'a mut u8, marked: Has<char> }
}

pub fn joining_and_removing_bundles_from_the_first_frame() {
    fn churn(mut set: ParamSet<(Query<Named<Row>>, Query<&u8>)>, mut commands: Commands) {
        let count = set.p1().iter().count();
        for row in set.p0() {
            *row.small = count as u8;
            if row.marked {
                commands.remove_bundle::<Unit>(row.entity);
            }
        }
        commands.spawn(Unit { small: 1, large: 2 }.and(('c',)));
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.reserve::<Joined<Unit, (char,)>>(4);
    world.reserve::<(char,)>(32);
    schedule.add(churn.reserve_commands::<Joined<Unit, (char,)>>(1).reserve_commands::<()>(4));
    schedule.prepare(&mut world).unwrap();
    assert_no_allocation(|| {
        for _ in 0..10 {
            world.spawn(('c',).and((1_u8, 2_u64)));
            schedule.run(&mut world).unwrap();
        }
    });
    assert_eq!((world.len(), world.query::<&u8>().count()), (20, 1));
}

pub fn a_builder_that_has_met_each_type_once() {
    let (mut world, mut builder) = (World::new(), EntityBuilder::new());
    world.reserve_built(builder.add_bundle((1_u8, 2_u16, 3_u32)), 10);
    builder.clear();
    builder.add_bundle((4_u64, 'c', true)).clear();
    world.reserve::<(u8, u16, u32, u64, char, bool)>(20);
    assert_no_allocation(|| {
        for _ in 0..10 {
            let entity = world.spawn_built(builder.add(1_u8).add(2_u16).add(3_u32));
            world.insert_built(entity, builder.add(1_u8).add_bundle((4_u64, 'c', true))).unwrap();
            world.spawn_built(builder.add_bundle((1_u8, 2_u16, 3_u32, 4_u64, 'c', true)));
        }
    });
}
