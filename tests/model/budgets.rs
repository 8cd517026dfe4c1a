//! A play under the budget of its own play-test.

use super::batches::play_batched;
use super::calls::{Action, Call, Op};
use super::game::*;
use slotworld::{Budget, MemoryEntry, MemoryKind, prelude::*};
use std::sync::{Arc, Mutex};

/// The operations take turns at being single calls, batches and commands. Those that reserve or free
/// memory are left out, so that the budget alone decides the room.
fn play(world: &mut World, ops: &[Op]) {
    let (inbox, mut schedule) = (Arc::new(Mutex::new(Vec::<Call>::new())), Schedule::new());
    let outbox = inbox.clone();
    let system = move |mut commands: Commands| {
        inbox.lock().unwrap().iter().for_each(|call| call.queue(&mut commands));
    };
    schedule.add(system.named("queue"));
    schedule.prepare(world).unwrap();
    world.reset_usage();

    let ops = ops.iter().filter(|op| !matches!(op.action, Action::Reserve(_) | Action::Shrink));
    for (number, &op) in ops.enumerate() {
        let calls = op.calls(world);
        match number % 3 {
            0 if calls.iter().all(|call| call.can_be_queued()) => {
                *outbox.lock().unwrap() = calls;
                schedule.run(world).unwrap();
            }
            1 => drop(play_batched(op, world)),
            _ => drop(op.play(world)),
        }
    }
}

pub fn check(ops: &[Op]) {
    let (schema, mut test, mut world) = (schema(), new_world(), new_world());
    play(&mut test, ops);
    let budget = schema.budget(&test, 0.0).unwrap();
    let shipped: Budget = serde_json::from_str(&serde_json::to_string(&budget).unwrap()).unwrap();

    schema.apply_budget(&mut world, &shipped).unwrap();
    assert_same(&schema, &world, &new_world());
    play(&mut world, ops);
    let report = world.memory_report();
    // A pool's limit is game state, so a pool whose policy raises it does so under any budget.
    let raises_its_limit =
        |entry: &MemoryEntry| entry.kind == MemoryKind::Pool && ["grow", "grow_to"].contains(&&*entry.name);
    assert!(report.grown().all(raises_its_limit), "\n{report}");
    assert!(report.entries().iter().all(|entry| !entry.is_unclaimed), "\n{report}");
    assert_same(&schema, &world, &test);
}
