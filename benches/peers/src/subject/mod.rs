//! slotworld's entries, and the yardsticks that it is held against on its own.

mod containers;
mod entities;
#[cfg(feature = "snapshots")]
mod growth;
mod loops;
mod mixes;
mod parallel;
mod relations;
#[cfg(feature = "snapshots")]
mod snapshots;
mod sparse;
mod systems;
#[cfg(feature = "full")]
mod tables;

use harness::{Contender, Job, Role, Trial};

pub const CONTENDERS: &[Contender] = &[
    Contender { name: "slotworld", role: Role::Subject, enter },
    Contender { name: "slotworld-serial", role: Role::Reference, enter: parallel::serial },
    Contender { name: "slotworld-iterator", role: Role::Reference, enter: loops::enter::<true> },
    Contender { name: "slotworld-sparse", role: Role::Reference, enter: sparse::through_the_world },
    Contender { name: "slotworld-sparse-mut", role: Role::Reference, enter: sparse::borrowed_once },
    Contender { name: "slotworld-fresh", role: Role::Reference, enter: fresh },
    #[cfg(feature = "snapshots")]
    Contender { name: "slotworld-save", role: Role::Reference, enter: snapshots::save_as_checksum },
    Contender { name: "rayon", role: Role::Reference, enter: parallel::on_a_vec },
];

fn enter(job: Job, size: u32) -> Option<Trial> {
    let groups = [
        parallel::enter,
        entities::enter,
        loops::enter::<false>,
        relations::enter,
        systems::enter,
        #[cfg(feature = "snapshots")]
        snapshots::enter,
        #[cfg(feature = "snapshots")]
        growth::enter,
        containers::enter,
        #[cfg(feature = "full")]
        tables::enter,
    ];
    groups.iter().find_map(|enter| enter(job, size))
}

fn fresh(job: Job, size: u32) -> Option<Trial> {
    let groups = [
        systems::fresh,
        #[cfg(feature = "snapshots")]
        growth::fresh,
    ];
    groups.iter().find_map(|enter| enter(job, size))
}
