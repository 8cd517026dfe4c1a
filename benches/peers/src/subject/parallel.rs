//! Parallel loops, beside the serial loop and beside rayon on a `Vec`.

use super::entities::Slotworld;
use super::mixes::many_mixes;
use harness::data::*;
use harness::drive::world::{Ecs, iterate};
use harness::{Job, Trial, Uneven};
use rayon::prelude::*;
use slotworld::prelude::*;

pub fn enter(job: Job, size: u32) -> Option<Trial> {
    let light = |world: &mut Slotworld| world.movers().par_for_each(|(pos, vel)| advance(pos, vel));
    Some(match job {
        Job::Heavy => {
            iterate(size, |world: &mut Slotworld| world.movers().par_for_each(|(pos, vel)| steer(pos, vel)))
        }
        Job::ParallelLight => iterate(size, light),
        Job::TinyTables => Trial::new(Slotworld(many_mixes(size / 2, 2)), light, Slotworld::digest),
        Job::Uneven(Uneven::AllRowsNoCommands) => {
            uneven(job, size, |mut tasks: Query<&mut Task>| tasks.par_for_each(Task::work))?
        }
        _ => uneven(job, size, |mut tasks: Query<(Entity, &mut Task)>, mut commands: Commands| {
            tasks.par_for_each_with(&mut commands, |commands, (entity, task)| {
                task.work();
                commands.enable(entity);
            });
        })?,
    })
}

pub fn serial(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::Heavy => {
            iterate(size, |world: &mut Slotworld| world.movers().for_each(|(pos, vel)| steer(pos, vel)))
        }
        Job::ParallelLight => iterate(size, Slotworld::step),
        Job::TinyTables => Trial::new(Slotworld(many_mixes(size / 2, 2)), Slotworld::step, Slotworld::digest),
        _ => uneven(job, size, |mut tasks: Query<&mut Task>| tasks.for_each(Task::work))?,
    })
}

/// It issues no commands, so it has less to do than slotworld has.
pub fn on_a_vec(job: Job, size: u32) -> Option<Trial> {
    let tasks: Vec<Task> = tasks(job, size)?.collect();
    Some(Trial::new(tasks, |tasks| tasks.par_iter_mut().for_each(Task::work), |tasks| sum(tasks.iter())))
}

/// A row that costs this many calls of `steer`.
struct Task {
    rounds: u32,
    pos: Pos,
}

impl Task {
    fn work(&mut self) {
        (0..self.rounds).for_each(|round| steer(&mut self.pos, &vel(round)));
    }
}

fn tasks(job: Job, size: u32) -> Option<impl Iterator<Item = Task>> {
    let Job::Uneven(kind) = job else { return None };
    let (first_costly, rounds) = match kind {
        Uneven::LastQuarter => (size / 4 * 3, 8),
        Uneven::CheapStart => (size / 50, 2),
        Uneven::AllRows | Uneven::AllRowsNoCommands => (0, 5_000),
    };
    Some((0..size).map(move |id| Task { rounds: if id < first_costly { 0 } else { rounds }, pos: pos(id) }))
}

fn sum<'a>(tasks: impl Iterator<Item = &'a Task>) -> u64 {
    tasks.map(|task| read(&task.pos)).sum()
}

fn uneven<Marker>(job: Job, size: u32, system: impl IntoSystem<Marker>) -> Option<Trial> {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.spawn_batch(tasks(job, size)?.map(|task| (task,)));
    schedule.add(system);
    let run = move |world: &mut World| schedule.run(world).expect("the system runs");
    Some(Trial::new(world, run, |world| sum(world.query::<&Task>().iter())))
}
