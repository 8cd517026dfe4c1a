//! The command line.

use crate::common::cli::{Failure, Flag, GameFlags};
use crate::land::MAX_TILES;

pub const DEFAULT_TILES: usize = 200_000;
const MAX_ROLLBACK: usize = 10_000;

const HELP: &str = "\
A headless colony simulation on slotworld, with rollback in a world that mostly stands still.

Usage: colony [FLAGS]

  --frames N     frames to play (default 600)
  --tiles N      trees, walls and logs at the start (default 200000; a save keeps its own)
  --rollback K   in every frame, go back K frames and replay them (default 0)
  --threads N    worker threads (default: one per core)
  --save PATH    autosave at the start, every 300 frames and at the end
  --load PATH    go on from a save
  --help         print this text
";

#[derive(Default)]
pub struct Colony {
    pub tiles: Option<usize>,
    pub rollback: usize,
}

impl GameFlags for Colony {
    const NAME: &str = "colony";
    const HELP: &str = HELP;

    fn read(&mut self, flag: Flag) -> Result<(), Failure> {
        match flag.name {
            "--tiles" => self.tiles = Some(flag.number(0..=MAX_TILES)?),
            "--rollback" => self.rollback = flag.number(0..=MAX_ROLLBACK)?,
            _ => return Err(flag.unknown()),
        }
        Ok(())
    }
}
