//! The command line.

use crate::common::cli::{Failure, Flag, GameFlags};

pub const DEFAULT_BULLETS: usize = 100_000;
const MAX_BULLETS: usize = 10_000_000;

const HELP: &str = "\
A headless bullet-hell on slotworld.

Usage: swarm [FLAGS]

  --frames N    frames to play (default 600)
  --bullets N   most bullets alive at once (default 100000; a save keeps its own)
  --threads N   worker threads (default: one per core)
  --save PATH   save the game after the last frame
  --load PATH   go on from a save
  --help        print this text
";

#[derive(Default)]
pub struct Swarm {
    pub bullets: Option<usize>,
}

impl GameFlags for Swarm {
    const NAME: &str = "swarm";
    const HELP: &str = HELP;

    fn read(&mut self, flag: Flag) -> Result<(), Failure> {
        match flag.name {
            "--bullets" => self.bullets = Some(flag.number(0..=MAX_BULLETS)?),
            _ => return Err(flag.unknown()),
        }
        Ok(())
    }
}
