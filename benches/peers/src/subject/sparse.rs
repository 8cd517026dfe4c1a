//! Inserting and removing a sparse component.

use super::entities::Slotworld;
use harness::data::Life;
use harness::drive::world::{TOGGLED, movers, toggle};
use harness::{Job, Trial};

/// Finds the set in every call. This matches sparsey, which can insert and remove only through its world.
pub fn through_the_world(job: Job, size: u32) -> Option<Trial> {
    (job == Job::Toggle).then(|| {
        toggle(
            movers(size),
            |Slotworld(world), entities| {
                entities.iter().for_each(|&entity| _ = world.sparse_mut().insert(entity, Life(TOGGLED)));
            },
            |Slotworld(world), entities| {
                entities.iter().for_each(|&entity| _ = world.sparse_mut::<Life>().remove(entity));
            },
        )
    })
}

/// Finds the set once for each loop, as a system does. This matches shipyard, which borrows its view once.
pub fn borrowed_once(job: Job, size: u32) -> Option<Trial> {
    (job == Job::Toggle).then(|| {
        toggle(
            movers(size),
            |Slotworld(world), entities| {
                let mut lives = world.sparse_mut();
                entities.iter().for_each(|&entity| _ = lives.insert(entity, Life(TOGGLED)));
            },
            |Slotworld(world), entities| {
                let mut lives = world.sparse_mut::<Life>();
                entities.iter().for_each(|&entity| _ = lives.remove(entity));
            },
        )
    })
}
