//! The command line.

use crate::common::cli::{Failure, GameFlags, Options, number};
use crate::land::{Land, MAX_TILES};

const MAX_RING: usize = 1_000;
/// Each checkpoint is a whole world. This many entities in all take about three gigabytes.
const MAX_KEPT_ENTITIES: usize = 80_000_000;

/// A server plays the colony, and a client in a second process follows it by deltas over a bad network.
#[derive(clap::Args)]
pub struct Spectate {
    /// Trees, walls and logs at the start
    #[arg(long, value_name = "N", default_value_t = 200_000, value_parser = number(0..=MAX_TILES))]
    pub tiles: usize,
    /// The frame at which the client joins [default: a quarter of --frames]
    #[arg(long, value_name = "N", value_parser = number(0..=u32::MAX as usize))]
    pub join: Option<usize>,
    /// Percent of packets that are lost, each way, at most 99
    // If every packet were lost, the last delta would be repeated for ever.
    #[arg(long, value_name = "P", default_value_t = 2, value_parser = number(0..=99_u32))]
    pub loss: u32,
    /// Percent of packets that are held back, each way
    #[arg(long, value_name = "P", default_value_t = 5, value_parser = number(0..=100_u32))]
    pub reorder: u32,
    /// Decides which packets those are
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = number(0..=u64::from(u32::MAX)))]
    pub seed: u64,
    /// Frames that each side keeps; a client further behind gets a new save
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = number(1..=MAX_RING))]
    pub ring: usize,
    /// Be the client of the server at this loopback port; the server passes this itself
    #[arg(long, value_name = "PORT", value_parser = number(1..=u16::MAX))]
    pub server: Option<u16>,
}

impl GameFlags for Spectate {
    const NAME: &str = "spectate";
    const SAVE_HELP: Option<&str> = None;
}

impl Spectate {
    /// The flags that start a client which agrees with this server.
    pub fn client_flags(&self, port: u16) -> Vec<String> {
        let Self { tiles, loss, reorder, seed, ring, .. } = self;
        let flags = format!(
            "--server {port} --tiles {tiles} --loss {loss} --reorder {reorder} --seed {seed} --ring {ring} --threads 1"
        );
        flags.split(' ').map(String::from).collect()
    }
}

/// Refuses what is wrong only in combination, and the shared flags that mean nothing here.
pub fn check(options: &Options<Spectate>) -> Result<(), Failure> {
    let Spectate { tiles, join, ring, .. } = options.game;
    if options.save.is_some() || options.load.is_some() {
        return Err("--save and --load are not flags of this example; try --help".into());
    }
    if join.is_some_and(|join| join > options.frames) {
        return Err(format!("--join can be at most {}, the last frame", options.frames).into());
    }
    // The server and the client each have a ring.
    let most = MAX_KEPT_ENTITIES / (2 * Land { tiles }.max_entities());
    if ring > most {
        return Err(format!("--ring can be at most {most} with {tiles} tiles, to fit in memory").into());
    }
    Ok(())
}
