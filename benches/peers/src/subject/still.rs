//! Rolling back and following a world that mostly stands still, with and without `track_writes`.

use super::entities::Slotworld;
use super::snapshots::{Recent, SCHEMA, checksum, digest};
use harness::data::{Digest, Hp, Pos, Still, wound};
use harness::drive::still::{self, Game, StillEcs};
use harness::{Job, Trial};
use slotworld::prelude::*;
use std::hint::black_box;

impl StillEcs for Slotworld {
    #[inline]
    fn spawn_still(&mut self, still: Still) -> Entity {
        self.0.spawn(still)
    }

    fn wound_all(&mut self, entities: &[Entity]) {
        entities.iter().for_each(|&entity| wound(self.0.get_mut(entity).expect("it is alive")));
    }

    fn digest_still(&mut self) -> u64 {
        let mut digest = Digest::default();
        self.0.query::<(&Pos, &Hp)>().for_each(|(pos, hp)| digest.still(pos, hp));
        digest.0
    }
}

/// The entries with `track_writes` if `TRACKED`, and otherwise those that walk the whole world.
pub fn enter<const TRACKED: bool>(job: Job, size: u32) -> Option<Trial> {
    let game = || game(size, TRACKED);
    Some(match job {
        Job::StillRollback => still::rollback(game(), Recent::new(), if TRACKED { digest } else { checksum }),
        Job::StillSteps => still::steps(game()),
        Job::StillTick => tick(game()),
        Job::StillObserver => observe(game()),
        Job::StillSend => send_deltas(game(), TRACKED),
        _ => return None,
    })
}

/// A watcher in the observer's place. It counts what the observer counts, so that their checksums agree.
pub fn watch<T: Clone + PartialEq + Send + Sync + 'static>(job: Job, size: u32) -> Option<Trial> {
    (job == Job::StillObserver).then(|| {
        let mut watcher = Watcher::<T>::new();
        still::follow(game(size, true), move |Slotworld(world)| {
            let mut came_or_went = 0;
            watcher.update(world, |entity, old, new| {
                came_or_went += u64::from(old.is_none() || new.is_none());
                black_box((entity, old, new));
            });
            came_or_went
        })
    })
}

fn game(size: u32, tracks_writes: bool) -> Game<Slotworld> {
    let mut game = Game::<Slotworld>::new(size);
    if tracks_writes {
        game.world.0.track_writes();
    }
    game
}

/// Each frame makes a delta, applies it, and captures the base of the next.
fn send_deltas(game: Game<Slotworld>, tracks_writes: bool) -> Trial {
    let (mut replica, mut base, mut delta) = (World::new(), Checkpoint::new(), Vec::new());
    if tracks_writes {
        replica.track_writes();
    }
    SCHEMA.capture(&replica, &mut base).expect("the schema is complete");
    still::send(game, Slotworld(replica), move |Slotworld(world), Slotworld(replica)| {
        SCHEMA.delta_into(&mut base, world, &mut delta).expect("the schema is complete");
        SCHEMA.apply_delta(replica, &delta).expect("the replica is the base");
        SCHEMA.capture(world, &mut base).expect("the schema is complete");
    })
}

/// A save and a load in each frame, as the yardstick for deltas.
pub fn send_saves(job: Job, size: u32) -> Option<Trial> {
    (job == Job::StillSend).then(|| {
        let mut save = Vec::new();
        still::send(
            game(size, false),
            Slotworld(World::new()),
            move |Slotworld(world), Slotworld(replica)| {
                SCHEMA.save_into(world, &mut save).expect("the schema is complete");
                SCHEMA.load(replica, &save).expect("the file is good");
            },
        )
    })
}

fn tick(mut game: Game<Slotworld>) -> Trial {
    game.world.0.track::<Hp>();
    still::follow(game, |Slotworld(world)| {
        world.tick();
        let changes = world.changes::<Hp>().expect("it is tracked");
        (changes.added().len() + changes.changed().len() + changes.removed().len()) as u64
    })
}

fn observe(mut game: Game<Slotworld>) -> Trial {
    let mut observer = game.world.0.observer::<()>();
    still::follow(game, move |Slotworld(world)| {
        let mut came_or_went = 0;
        observer.update(world, |observed| {
            came_or_went += 1;
            black_box(observed);
        });
        came_or_went
    })
}
