//! slotworld's entries, and the yardsticks that it is held against on its own.

#[cfg(feature = "snapshots")]
mod by_name;
#[cfg(feature = "snapshots")]
mod c_api;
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
#[cfg(feature = "snapshots")]
mod still;
mod systems;
#[cfg(feature = "full")]
mod tables;

#[cfg(feature = "snapshots")]
use harness::data::{Hp, Pos};
use harness::{Contender, Job, Role, Trial};

pub const CONTENDERS: &[Contender] = &[
    Contender { name: "slotworld", role: Role::Subject, enter },
    Contender { name: "slotworld-serial", role: Role::Reference, enter: parallel::serial },
    Contender { name: "slotworld-iterator", role: Role::Reference, enter: loops::enter::<true> },
    Contender { name: "slotworld-sparse", role: Role::Reference, enter: sparse::through_the_world },
    Contender { name: "slotworld-sparse-mut", role: Role::Reference, enter: sparse::borrowed_once },
    Contender { name: "slotworld-fresh", role: Role::Reference, enter: fresh },
    #[cfg(feature = "snapshots")]
    Contender { name: "slotworld-save", role: Role::Reference, enter: by_saving },
    #[cfg(feature = "snapshots")]
    Contender { name: "slotworld-tracked", role: Role::Reference, enter: snapshots::tracked_rollback },
    #[cfg(feature = "snapshots")]
    Contender { name: "slotworld-untracked", role: Role::Reference, enter: still::enter::<false> },
    #[cfg(feature = "snapshots")]
    Contender { name: "slotworld-watch-hp", role: Role::Reference, enter: still::watch::<Hp> },
    #[cfg(feature = "snapshots")]
    Contender { name: "slotworld-watch-pos", role: Role::Reference, enter: still::watch::<Pos> },
    #[cfg(feature = "snapshots")]
    Contender { name: "slotworld-run-time", role: Role::Reference, enter: by_name::enter::<true> },
    #[cfg(feature = "snapshots")]
    Contender { name: "slotworld-typed", role: Role::Reference, enter: by_name::typed },
    #[cfg(feature = "snapshots")]
    Contender { name: "slotworld-c", role: Role::Reference, enter: c_api::enter },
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
        still::enter::<true>,
        #[cfg(feature = "snapshots")]
        growth::enter,
        #[cfg(feature = "snapshots")]
        by_name::enter::<false>,
        containers::enter,
        #[cfg(feature = "full")]
        tables::enter,
    ];
    groups.iter().find_map(|enter| enter(job, size))
}

#[cfg(feature = "snapshots")]
fn by_saving(job: Job, size: u32) -> Option<Trial> {
    snapshots::save_as_checksum(job, size).or_else(|| still::send_saves(job, size))
}

fn fresh(job: Job, size: u32) -> Option<Trial> {
    let groups = [
        systems::fresh,
        #[cfg(feature = "snapshots")]
        growth::fresh,
    ];
    groups.iter().find_map(|enter| enter(job, size))
}
