//! What travels over UDP: the pieces of deltas one way, and acknowledgements the other.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// With its headers, a piece fits the 1,280 bytes that any IPv6 route carries without fragmenting.
const PIECE_BYTES: usize = 1_150;

/// The client has this frame.
#[derive(Serialize, Deserialize)]
pub struct Ack {
    pub frame: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Piece {
    frame: u64,
    base: u64,
    index: usize,
    count: usize,
    bytes: Vec<u8>,
}

/// It turns frame `base` into `frame`.
pub struct Delta {
    pub frame: u64,
    pub base: u64,
    pub bytes: Vec<u8>,
}

pub fn cut(frame: u64, base: u64, delta: &[u8]) -> impl Iterator<Item = Piece> {
    let chunks = delta.chunks(PIECE_BYTES);
    let count = chunks.len();
    chunks.enumerate().map(move |(index, bytes)| Piece { frame, base, index, count, bytes: bytes.to_vec() })
}

/// Puts deltas together from pieces that come in any order, and any number of times.
#[derive(Default)]
pub struct Assembler {
    /// The pieces by frame and base, and then by index. The base is part of the key because the last
    /// frame can be sent from several.
    partial: BTreeMap<(u64, u64), BTreeMap<usize, Vec<u8>>>,
}

impl Assembler {
    /// Returns the delta that this piece completes, if any.
    pub fn add(&mut self, Piece { frame, base, index, count, bytes }: Piece) -> Option<Delta> {
        let pieces = self.partial.entry((frame, base)).or_default();
        pieces.insert(index, bytes);
        if pieces.len() < count {
            return None;
        }
        let bytes = self.partial.remove(&(frame, base))?.into_values().flatten().collect();
        Some(Delta { frame, base, bytes })
    }

    /// Drops the pieces that are of no use to a client at this frame.
    pub fn forget_up_to(&mut self, frame: u64) {
        self.partial.retain(|&(result, _), _| result > frame);
    }
}
