//! `Schema::check_step` on a sound game, against a world that plays it unchecked.

use super::calls::Op;
use super::game::*;
use slotworld::{Pick, prelude::*};

/// Adds and removes entities from a parallel loop, which the check's threads visit from the back.
fn breed(mut all: Query<(Entity, &Health)>, mut commands: Commands) {
    all.par_for_each_with(&mut commands, |commands, (entity, &Health(health))| match health % 16 {
        3 => commands.despawn(entity),
        7 => {
            commands.insert(entity, (Health(health + 1),));
            commands.spawn_child(entity, (Health(health / 2), Link(entity)));
        }
        _ => {}
    });
}

fn step(world: &mut World, schedule: &mut Schedule, ops: &[Op]) {
    for op in ops {
        op.play(world);
        if let Some(entity) = Pick(op.value.into()).entity(world).filter(|_| op.value % 4 == 0) {
            world.insert(entity, (Health(op.value | 3),)).unwrap();
        }
    }
    schedule.run(world).unwrap();
    world.tick();
}

/// The check finds nothing, and changes nothing that the step itself does not.
pub fn check(ops: &[Op]) {
    let (schema, mut checked, mut plain, mut schedule) =
        (schema(), new_world(), new_world(), Schedule::new());
    schedule.add(breed);
    if ops.len() % 2 == 1 {
        checked.track_writes();
    }
    for ops in ops.chunks(12) {
        assert_eq!(schema.check_step(&mut checked, |world| step(world, &mut schedule, ops)).unwrap(), []);
        step(&mut plain, &mut schedule, ops);
        assert_same(&schema, &checked, &plain);
    }
}
