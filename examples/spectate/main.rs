//! A server plays the colony, and a client in a second process joins late over loopback, loses and
//! reorders some packets, and ends with the server's digest. It prints the bytes per frame.
//!
//! The client never plays a step. It loads one save, and from then on applies deltas. Start reading at
//! `server.rs` and `client.rs`, since the other files only carry their bytes.
//!
//! `cargo run --release --example spectate -- --help` lists the flags.

mod client;
mod control;
mod link;
mod options;
mod pieces;
mod process;
mod report;
mod server;

#[path = "../colony/combat.rs"]
mod combat;
#[path = "../colony/components.rs"]
mod components;
#[expect(dead_code, reason = "only the colony loads a game from a file")]
#[path = "../colony/game.rs"]
mod game;
#[path = "../colony/grid.rs"]
mod grid;
#[path = "../colony/jobs.rs"]
mod jobs;
#[path = "../colony/land.rs"]
mod land;

#[path = "../common"]
mod common {
    pub mod cli;
    pub mod progress;
    pub mod rng;
}

use common::cli::{self, Failure, Options};
use options::Spectate;
use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run(play)
}

fn play(options: &Options<Spectate>) -> Result<(), Failure> {
    options::check(options)?;
    if let Some(port) = options.game.server {
        return client::watch(port, &options.game);
    }
    let report = server::serve(options.frames, &options.game)?;
    report.print()?;
    if report.server_digest != report.client.digest {
        return Err("the digests differ".into());
    }
    Ok(())
}
