//! The work of a network game at its worst, where a late input arrives in every frame.

use crate::common::cli::Failure;
use crate::game::Game;
use slotworld::prelude::*;

/// Each checkpoint is a whole world. This many entities in all take about three gigabytes.
const MAX_KEPT_ENTITIES: usize = 80_000_000;

pub struct Rollback {
    ring: CheckpointRing,
    /// The digest of each frame in the ring, which a peer would be sent.
    digests: Vec<u64>,
    /// A loaded game cannot go back beyond the tick of its save.
    first: u64,
    depth: u64,
}

impl Rollback {
    /// Makes room to go back `depth` frames, and records the present one.
    pub fn new(game: &mut Game, depth: usize) -> Result<Self, Failure> {
        let most = MAX_KEPT_ENTITIES / game.land.max_entities();
        if depth > most {
            let tiles = game.land.tiles;
            return Err(
                format!("--rollback can be at most {most} with {tiles} tiles, to fit in memory").into()
            );
        }
        let mut ring = CheckpointRing::new(depth + 1);
        ring.reserve(&game.schema, &game.world)?;
        let first = game.world.ticks();
        let mut rollback = Self { ring, digests: vec![0; depth + 1], first, depth: depth as u64 };
        rollback.record(game)?;
        Ok(rollback)
    }

    /// Goes back, replays up to the present, and plays one new step.
    pub fn frame(&mut self, game: &mut Game) -> Result<(), Failure> {
        let now = game.world.ticks();
        let from = now.saturating_sub(self.depth).max(self.first);
        if from < now {
            self.ring.restore(&game.schema, &mut game.world, from)?;
        }
        for tick in from + 1..=now {
            let expected = self.digests[self.place(tick)];
            game.step()?;
            // No input has changed, so a replay that differs has used something that was not rolled back.
            if self.record(game)? != expected {
                return Err(format!("the replay of tick {tick} differs from its first run").into());
            }
        }
        game.step()?;
        self.record(game)?;
        Ok(())
    }

    /// Captures the present tick, and returns its digest.
    fn record(&mut self, game: &mut Game) -> Result<u64, slotworld::Error> {
        let tick = game.world.ticks();
        let (digest, place) = (game.schema.digest(&mut game.world)?, self.place(tick));
        self.digests[place] = digest;
        self.ring.capture(&game.schema, &game.world, tick)?;
        Ok(digest)
    }

    fn place(&self, tick: u64) -> usize {
        (tick % (self.depth + 1)) as usize
    }
}
