//! The command line.

use crate::common::cli::{Failure, Flag, GameFlags, Options};
use crate::land::{Land, MAX_TILES};

const MAX_RING: usize = 1_000;
/// Each checkpoint is a whole world. This many entities in all take about three gigabytes.
const MAX_KEPT_ENTITIES: usize = 80_000_000;

const HELP: &str = "\
A server plays the colony, and a client in a second process follows it by deltas over a bad network.

Usage: spectate [FLAGS]

  --frames N     frames to play (default 600)
  --tiles N      trees, walls and logs at the start (default 200000)
  --join N       the frame at which the client joins (default: a quarter of --frames)
  --loss P       percent of packets that are lost, each way, at most 99 (default 2)
  --reorder P    percent of packets that are held back, each way (default 5)
  --seed N       decides which packets those are (default 1)
  --ring N       frames that each side keeps; a client further behind gets a new save (default 32)
  --threads N    the server's worker threads (default: one per core)
  --server PORT  be the client of the server at this loopback port; the server passes this itself
  --help         print this text
";

pub struct Spectate {
    pub tiles: usize,
    pub join: Option<usize>,
    pub loss: u32,
    pub reorder: u32,
    pub seed: u64,
    pub ring: usize,
    /// Only the client has this.
    pub server: Option<u16>,
}

impl Default for Spectate {
    fn default() -> Self {
        Self { tiles: 200_000, join: None, loss: 2, reorder: 5, seed: 1, ring: 32, server: None }
    }
}

impl GameFlags for Spectate {
    const NAME: &str = "spectate";
    const HELP: &str = HELP;

    fn read(&mut self, flag: Flag) -> Result<(), Failure> {
        match flag.name {
            "--tiles" => self.tiles = flag.number(0..=MAX_TILES)?,
            "--join" => self.join = Some(flag.number(0..=u32::MAX as usize)?),
            // If every packet were lost, the last delta would be repeated for ever.
            "--loss" => self.loss = flag.number(0..=99)? as u32,
            "--reorder" => self.reorder = flag.number(0..=100)? as u32,
            "--seed" => self.seed = flag.number(0..=u32::MAX as usize)? as u64,
            "--ring" => self.ring = flag.number(1..=MAX_RING)?,
            "--server" => self.server = Some(flag.number(1..=u16::MAX.into())? as u16),
            _ => return Err(flag.unknown()),
        }
        Ok(())
    }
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
