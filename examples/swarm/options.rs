//! The command line.

use crate::common::cli::{GameFlags, number};

pub const DEFAULT_BULLETS: usize = 100_000;
const MAX_BULLETS: usize = 10_000_000;

/// A headless bullet-hell on slotworld.
#[derive(clap::Args)]
pub struct Swarm {
    /// Most bullets alive at once [default: 100000; a save keeps its own]
    #[arg(long, value_name = "N", value_parser = number(0..=MAX_BULLETS))]
    pub bullets: Option<usize>,
}

impl GameFlags for Swarm {
    const NAME: &str = "swarm";
    const SAVE_HELP: Option<&str> = Some("Save the game after the last frame");
}
