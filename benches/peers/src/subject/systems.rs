//! Running schedules.

use super::entities::Slotworld;
use harness::data::*;
use harness::drive::world::{Ecs, movers};
use harness::drive::{FRAMES, SYSTEM_ROWS};
use harness::{Job, Trial, repeat};
use slotworld::prelude::*;

pub fn enter(job: Job, size: u32) -> Option<Trial> {
    match job {
        Job::Systems => Some(small_systems(size)),
        Job::AfterPeak => Some(after_peak(size)),
        _ => None,
    }
}

/// The world of `AfterPeak` without the peak.
pub fn fresh(job: Job, _: u32) -> Option<Trial> {
    (job == Job::AfterPeak).then(|| after_peak(SYSTEM_ROWS))
}

fn frames(mut schedule: Schedule) -> impl FnMut(&mut Slotworld) {
    move |Slotworld(world)| {
        for _ in 0..FRAMES {
            schedule.run(world).expect("the systems run");
        }
    }
}

fn count_up<const N: usize>(mut counters: Query<&mut Counter<N>>) {
    counters.for_each(|counter| counter.0 += 1);
}

/// Twenty systems with a component type each, added again until there are `count`.
fn small_systems(count: u32) -> Trial {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    repeat!(N < 20, {
        world.spawn_batch((0..SYSTEM_ROWS).map(|id| (Counter::<N>(id),)));
    });
    for _ in 0..count / 20 {
        repeat!(N < 20, {
            schedule.add(count_up::<N>);
        });
    }
    Trial::new(Slotworld(world), frames(schedule), |Slotworld(world)| {
        let mut digest = Digest::default();
        repeat!(N < 20, {
            world.query::<&Counter<N>>().for_each(|counter| digest.counter(counter));
        });
        digest.0
    })
}

fn fly(mut movers: Query<(&mut Pos, &Vel)>) {
    movers.par_for_each(|(pos, vel)| advance(pos, vel));
}

fn bounce(mut movers: Query<(&Pos, &mut Vel)>) {
    movers.for_each(|(pos, vel)| vel.0[0] = if pos.0[0] > 100.0 { -1.0 } else { 1.0 });
}

fn cull(movers: Query<(Entity, &Pos)>, mut commands: Commands) {
    for (entity, _) in movers.iter().filter(|(_, pos)| pos.0[1] < 0.0) {
        commands.despawn(entity);
    }
}

/// The schedule runs at the peak too, so that whatever it learns there is carried over.
fn after_peak(peak: u32) -> Trial {
    let (mut world, entities) = movers::<Slotworld>(peak);
    let mut schedule = Schedule::new();
    schedule.add(fly).add(bounce).add(cull);
    for _ in 0..10 {
        schedule.run(&mut world.0).expect("the systems run");
    }
    world.despawn_all(&entities[SYSTEM_ROWS as usize..]);
    Trial::new(world, frames(schedule), Slotworld::digest)
}
