//! The command line.

use crate::common::cli::{GameFlags, number};
use crate::land::MAX_TILES;

pub const DEFAULT_TILES: usize = 200_000;
const MAX_ROLLBACK: usize = 10_000;

/// A headless colony simulation on slotworld, with rollback in a world that mostly stands still.
#[derive(clap::Args)]
pub struct Colony {
    /// Trees, walls and logs at the start [default: 200000; a save keeps its own]
    #[arg(long, value_name = "N", value_parser = number(0..=MAX_TILES))]
    pub tiles: Option<usize>,
    /// In every frame, go back K frames and replay them
    #[arg(long, value_name = "K", default_value_t = 0, value_parser = number(0..=MAX_ROLLBACK))]
    pub rollback: usize,
    /// At the end, go back K frames and replay them. 600 frames are ten seconds
    #[arg(long, value_name = "K", default_value_t = 0, value_parser = number(0..=MAX_ROLLBACK))]
    pub rewind: usize,
}

impl GameFlags for Colony {
    const NAME: &str = "colony";
    const SAVE_HELP: Option<&str> = Some("Autosave at the start, every 300 frames and at the end");
}
