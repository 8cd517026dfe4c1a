//! slotworld's entries, and the yardsticks that it is held against on its own.

mod containers;
mod entities;
#[cfg(feature = "snapshots")]
mod snapshots;
mod systems;
#[cfg(feature = "full")]
mod tables;

use entities::Slotworld;
use harness::data::{advance, steer};
use harness::drive::world::{Ecs, iterate};
use harness::{Contender, Job, Role, Trial};

pub const CONTENDERS: &[Contender] = &[
    Contender { name: "slotworld", role: Role::Subject, enter },
    Contender { name: "slotworld-serial", role: Role::Reference, enter: serial },
    Contender { name: "slotworld-fresh", role: Role::Reference, enter: systems::fresh },
    #[cfg(feature = "snapshots")]
    Contender { name: "slotworld-save", role: Role::Reference, enter: snapshots::save_as_checksum },
];

fn enter(job: Job, size: u32) -> Option<Trial> {
    let groups = [
        parallel,
        entities::enter,
        systems::enter,
        #[cfg(feature = "snapshots")]
        snapshots::enter,
        containers::enter,
        #[cfg(feature = "full")]
        tables::enter,
    ];
    groups.iter().find_map(|enter| enter(job, size))
}

fn parallel(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::Heavy => {
            iterate(size, |world: &mut Slotworld| world.movers().par_for_each(|(pos, vel)| steer(pos, vel)))
        }
        Job::ParallelLight => {
            iterate(size, |world: &mut Slotworld| world.movers().par_for_each(|(pos, vel)| advance(pos, vel)))
        }
        _ => return None,
    })
}

fn serial(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::Heavy => {
            iterate(size, |world: &mut Slotworld| world.movers().for_each(|(pos, vel)| steer(pos, vel)))
        }
        Job::ParallelLight => iterate(size, Slotworld::step),
        _ => return None,
    })
}
