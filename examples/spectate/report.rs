//! What the server prints at the end.

use crate::control::Summary;
use crate::link::Traffic;
use std::io::{self, Write};

/// The saves and deltas that the server has sent. Each repeat of the last delta counts.
#[derive(Default)]
pub struct Sent {
    pub joining_save_bytes: usize,
    pub new_saves: usize,
    pub new_save_bytes: usize,
    pub deltas: usize,
    pub delta_bytes: usize,
}

pub struct Report {
    pub frames: usize,
    pub join: usize,
    pub server_digest: u64,
    pub sent: Sent,
    pub traffic: Traffic,
    pub client: Summary,
}

impl Report {
    pub fn print(&self) -> io::Result<()> {
        let Self { frames, join, server_digest, sent, traffic, client } = self;
        // This is what it costs to keep the client up to date, so lost packets and new saves count.
        let bytes_after_joining = traffic.bytes + sent.new_save_bytes;
        let mut out = io::stdout().lock();
        for (name, count) in [
            ("frames", *frames),
            ("joined_at", *join),
            ("joining_save_bytes", sent.joining_save_bytes),
            ("bytes_per_frame", bytes_after_joining.checked_div(frames - join).unwrap_or(0)),
            ("bytes_per_delta", sent.delta_bytes.checked_div(sent.deltas).unwrap_or(0)),
            ("deltas_sent", sent.deltas),
            ("deltas_applied", client.applied),
            ("bases_restored", client.restores),
            ("new_saves", sent.new_saves),
        ] {
            writeln!(out, "{name}: {count}")?;
        }
        // These count both directions.
        writeln!(out, "packets_sent: {}", traffic.packets + client.traffic.packets)?;
        writeln!(out, "packets_lost: {}", traffic.lost + client.traffic.lost)?;
        writeln!(out, "packets_reordered: {}", traffic.reordered + client.traffic.reordered)?;
        writeln!(out, "server_digest: {server_digest:016x}")?;
        writeln!(out, "client_digest: {:016x}", client.digest)
    }
}
