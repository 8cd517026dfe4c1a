//! The batch paths and commands against single calls.

use super::calls::{Action, Call, Mix, Op, Reply, with_bundle};
use super::game::*;
use slotworld::prelude::*;
use std::sync::{Arc, Mutex};

fn spawn_all(
    world: &mut World,
    mix: Mix,
    route: u8,
    values: impl Iterator<Item = u8> + Clone,
) -> Vec<Entity> {
    match (route % 4, mix) {
        (0, Mix::Health) => world.spawn_columns((values.map(Health).collect::<Vec<_>>(),)).unwrap().collect(),
        (0, Mix::HealthTrail) => {
            let trails = values.clone().map(|value| Trail(vec![value]));
            world.spawn_columns((trails, values.map(Health))).unwrap().collect()
        }
        (1, _) => with_bundle!(mix, |make| {
            let mut spawner = world.spawner();
            values.map(|value| spawner.spawn(make(value))).collect()
        }),
        (2, _) => with_bundle!(mix, |make| world.spawn_batch(values.filter(|_| true).map(make)).collect()),
        _ => with_bundle!(mix, |make| world.spawn_batch(values.map(make)).collect()),
    }
}

/// Plays an operation through its batch path, if it has one. Gives the new handles, and the number
/// of calls that did something.
pub fn play_batched(op: Op, world: &mut World) -> (Vec<Entity>, usize) {
    let calls = op.calls(world);
    let targets = calls.iter().map(|call| call.entity);
    let done = match op.action {
        Action::Spawn(mix) => {
            return (spawn_all(world, mix, op.value, calls.iter().map(|call| call.value)), calls.len());
        }
        Action::Despawn => world.despawn_batch(targets),
        Action::Insert(mix) => {
            with_bundle!(mix, |make| world
                .insert_batch(calls.iter().map(|call| (call.entity, make(call.value)))))
        }
        Action::RemoveHealth => world.remove_batch::<Health>(targets),
        Action::RemoveTrail => world.remove_batch::<Trail>(targets),
        Action::RemoveTag => world.remove_batch::<Tag>(targets),
        _ => return summary(&op.play(world)),
    };
    (Vec::new(), done)
}

fn summary(replies: &[Reply]) -> (Vec<Entity>, usize) {
    let done = replies.iter().filter(|reply| **reply != Reply::Not).count();
    (replies.iter().filter_map(|reply| reply.spawned()).collect(), done)
}

pub fn check_batches(ops: &[Op]) {
    let (schema, mut batched, mut single) = (schema(), new_world(), new_world());
    for &op in ops {
        assert_eq!(play_batched(op, &mut batched), summary(&op.play(&mut single)));
        assert_same(&schema, &batched, &single);
    }
}

/// Whether a schedule counts the call as skipped: taking away what is not there is no fault.
fn apply_and_judge(call: Call, world: &mut World) -> bool {
    use Action::*;
    let takes_away =
        matches!(call.action, RemoveHealth | RemoveTrail | RemoveTag | RemoveParent | RemoveLifetime | Douse)
            || matches!(call.action, Unlike | Unstow) && world.contains(call.other);
    call.apply(world) == Reply::Not && !(takes_away && world.contains(call.entity))
}

/// Queues three operations at a time, so that runs of like commands start and end in many ways.
pub fn check_commands(ops: &[Op]) {
    let (schema, mut deferred, mut single) = (schema(), new_world(), new_world());
    let (inbox, mut schedule) = (Arc::new(Mutex::new(Vec::<Call>::new())), Schedule::new());
    let outbox = inbox.clone();
    schedule.add(move |mut commands: Commands| {
        inbox.lock().unwrap().iter().for_each(|call| call.queue(&mut commands))
    });
    for group in ops.chunks(3) {
        let calls = group.iter().flat_map(|op| op.calls(&single));
        let (queued, direct): (Vec<Call>, Vec<Call>) = calls.partition(|call| call.can_be_queued());
        outbox.lock().unwrap().clone_from(&queued);
        schedule.run(&mut deferred).unwrap();
        let skipped = queued.into_iter().filter(|&call| apply_and_judge(call, &mut single)).count();
        assert_eq!(schedule.skipped_commands(), skipped);
        direct.into_iter().for_each(|call| assert_eq!(call.apply(&mut deferred), call.apply(&mut single)));
        assert_same(&schema, &deferred, &single);
    }
}
