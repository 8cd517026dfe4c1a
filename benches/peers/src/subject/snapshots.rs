//! Checkpoints, saves and checksums.

use super::entities::Slotworld;
use harness::data::{Hp, Life, Pos, Vel};
use harness::drive::snapshot::{self, DEPTH, History, Ring};
use harness::{Job, Trial};
use slotworld::prelude::*;
use std::sync::LazyLock;

pub static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::new()
        .component::<Pos>("pos")
        .component::<Vel>("vel")
        .component::<Life>("life")
        .component::<Hp>("hp")
});

pub fn enter(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::Capture => snapshot::write(size, checkpoints()),
        Job::Restore => snapshot::read(size, checkpoints()),
        Job::Save => snapshot::write(size, files()),
        Job::Load => snapshot::read(size, files()),
        Job::Checksum => snapshot::hash(size, checksum),
        Job::Rollback => snapshot::rollback(snapshot::bullets(size), Recent::new(), checksum),
        _ => return None,
    })
}

/// Saving, as the yardstick for the checksum.
pub fn save_as_checksum(job: Job, size: u32) -> Option<Trial> {
    (job == Job::Checksum).then(|| snapshot::write(size, files()))
}

/// The rollback frame with `track_writes` and the digest. Every step writes every position, so this shows their cost.
pub fn tracked_rollback(job: Job, size: u32) -> Option<Trial> {
    (job == Job::Rollback).then(|| {
        let mut bullets = snapshot::bullets::<Slotworld>(size);
        bullets.0.track_writes();
        snapshot::rollback(bullets, Recent::new(), digest)
    })
}

fn checkpoints() -> Ring<Slotworld, Checkpoint> {
    Ring::new(
        |Slotworld(world), checkpoint| SCHEMA.capture(world, checkpoint).expect("the schema is complete"),
        |Slotworld(world), checkpoint| SCHEMA.restore(world, checkpoint).expect("it was captured"),
    )
}

fn files() -> Ring<Slotworld, Vec<u8>> {
    Ring::new(
        |Slotworld(world), bytes| SCHEMA.save_into(world, bytes).expect("the schema is complete"),
        |Slotworld(world), bytes| SCHEMA.load(world, bytes).expect("the file is good"),
    )
}

pub fn checksum(Slotworld(world): &mut Slotworld) -> u64 {
    SCHEMA.checksum(world).expect("the schema is complete")
}

pub fn digest(Slotworld(world): &mut Slotworld) -> u64 {
    SCHEMA.digest(world).expect("the schema is complete")
}

pub struct Recent(CheckpointRing);

impl Recent {
    pub fn new() -> Self {
        Self(CheckpointRing::new(DEPTH))
    }
}

impl History<Slotworld> for Recent {
    fn write(&mut self, Slotworld(world): &mut Slotworld, frame: usize) {
        self.0.capture(&SCHEMA, world, frame as u64).expect("the schema is complete");
    }

    fn read(&mut self, Slotworld(world): &mut Slotworld, frame: usize) {
        self.0.restore(&SCHEMA, world, frame as u64).expect("the frame is recent");
    }
}
