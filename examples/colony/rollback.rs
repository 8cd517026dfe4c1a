//! The work of a network game at its worst, where a late input arrives in every frame, and one long rewind.

use crate::common::cli::Failure;
use crate::game::Game;
use slotworld::prelude::*;

/// Room for the worst case is a whole world for each frame. This many entities in all take about three gigabytes.
const MAX_KEPT_ENTITIES: usize = 80_000_000;

/// How many frames a play test has.
const TEST_FRAMES: usize = 120;

pub struct Rollback {
    ring: CheckpointRing,
    /// The digest of each frame in the ring, which a peer would be sent.
    digests: Vec<u64>,
    depth: u64,
}

impl Rollback {
    /// Makes room to go back `depth` frames in each frame and `rewind` frames once, and records the present one.
    pub fn new(game: &mut Game, depth: usize, rewind: usize) -> Result<Self, Failure> {
        let most = MAX_KEPT_ENTITIES / game.land.max_entities();
        if depth > most {
            let tiles = game.land.tiles;
            return Err(
                format!("--rollback can be at most {most} with {tiles} tiles, to fit in memory").into()
            );
        }
        let frames = depth.max(rewind) + 1;
        let mut rollback =
            Self { ring: CheckpointRing::new(frames), digests: vec![0; frames], depth: depth as u64 };
        if rewind > depth {
            // The ring shares its bytes out by what the test has written. Half as much again allows for busier frames.
            let bytes = rollback.play_test(game)? * frames * 3 / 2;
            rollback.ring.reserve_bytes(&game.schema, &game.world, bytes.max(1 << 20))?;
        } else {
            rollback.ring.reserve(&game.schema, &game.world)?;
        }
        rollback.record(game)?;
        Ok(rollback)
    }

    /// Plays a few frames as the game will, with their rollbacks, and takes them back. It gives the memory that each
    /// has taken.
    fn play_test(&mut self, game: &mut Game) -> Result<usize, Failure> {
        let (mut start, frames) = (Checkpoint::new(), TEST_FRAMES.min(self.ring.capacity() - 1));
        game.schema.capture(&game.world, &mut start)?;
        self.record(game)?;
        let before = self.bytes();
        (0..frames).try_for_each(|_| self.frame(game))?;
        game.schema.restore(&mut game.world, &start)?;
        Ok((self.bytes() - before) / frames)
    }

    /// Goes back, replays up to the present, and plays one new step.
    pub fn frame(&mut self, game: &mut Game) -> Result<(), Failure> {
        self.replay(game, self.depth)?;
        game.step()?;
        self.record(game)?;
        Ok(())
    }

    /// Goes back this many frames, or as far as the ring reaches, and replays them. It gives their number.
    pub fn replay(&mut self, game: &mut Game, frames: u64) -> Result<u64, Failure> {
        let now = game.world.ticks();
        let from = now.saturating_sub(frames).max(self.ring.frames().next().unwrap_or(now));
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
        Ok(now - from)
    }

    pub fn bytes(&self) -> usize {
        self.ring.bytes()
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
        (tick % self.digests.len() as u64) as usize
    }
}
