//! The bytes of kept events, so that a digest encodes each event once.
//!
//! The digest of a channel is one hash over all its events, and that is fixed. So the hash itself cannot be kept in
//! parts, but what goes into it can.

use crate::paged::{Changed, Queue, StampedVec, Stamps, Taken};
use crate::support::reserve::heap_bytes;
use crate::tables::Component;
use crate::value::{Fault, Form, Mode, Output, Pass, Summer, ValueWriter};
use alloc::vec::Vec;
use core::ops::Range;
use serde::Serialize;

/// How many slots of the queue are encoded together.
const BLOCK_SLOTS: usize = 32;

/// It is a cache, and empty in a world that does not track writes.
#[derive(Default)]
pub(super) struct Encoded {
    /// The stamps of the slots that were encoded.
    seen: Stamps,
    /// The blocks, each with the same room, and then room for one more to compare them with.
    bytes: Vec<u8>,
    /// By block. `None` for one that does not fit its room, or has a tagged value.
    lens: Vec<Option<usize>>,
}

/// The room for one block. An event can write more than its size, as an enum or a short string does.
fn room<T>() -> usize {
    BLOCK_SLOTS * (2 * size_of::<T>() + 8)
}

/// Takes bytes until it is full, and counts them all.
struct Block<'a>(&'a mut [u8], usize);

impl Output for Block<'_> {
    fn write(&mut self, bytes: &[u8]) {
        if let Some(room) = self.0.get_mut(self.1..self.1 + bytes.len()) {
            room.copy_from_slice(bytes);
        }
        self.1 += bytes.len();
    }
}

/// Encodes the events of one block, and gives their length if they can be kept.
fn encode<T: Component + Serialize>(
    form: Option<&Form>,
    slots: &[Option<T>],
    block: usize,
    to: &mut [u8],
) -> Option<usize> {
    let (mut pass, mut to) = (Pass::new(form, Mode::Plain), Block(to, 0));
    let events = || slots[block * BLOCK_SLOTS..].iter().take(BLOCK_SLOTS).flatten();
    pass.run(&mut to, &|out| out.values(events())).ok()?;
    (!pass.has_failed && to.1 <= to.0.len()).then_some(to.1)
}

impl Encoded {
    pub(super) fn fit<T>(&mut self, slots: &StampedVec<Option<T>>) {
        let blocks = slots.capacity().div_ceil(BLOCK_SLOTS);
        if slots.stamps().is_on() && blocks > self.lens.len() {
            self.seen.reserve_like(slots.stamps());
            self.bytes.resize((blocks + 1) * room::<T>(), 0);
            self.lens.resize(blocks, None);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.seen.bytes() + heap_bytes(&self.bytes) + heap_bytes(&self.lens)
    }

    /// Encodes the blocks that have changed, and audits the next few of the others. Says whether `write` can be used.
    pub(super) fn update<T: Component + Serialize>(
        &mut self,
        events: &Queue<T>,
        summer: &mut Summer,
    ) -> Result<bool, Fault> {
        let (slots, form) = (events.slots(), summer.hasher.form());
        let version = slots.version();
        if events.is_empty() || version[0].is_none() || slots.len() > self.lens.len() * BLOCK_SLOTS {
            return Ok(false);
        }
        let (blocks, spare) = self.bytes.split_at_mut(self.lens.len() * room::<T>());
        // If a `Serialize` panics, no block is trusted again.
        let (mut seen, mut done) = (core::mem::take(&mut self.seen), 0);
        for changed in Changed::new([seen.tree(); 2], version, slots.len()) {
            let first = done.max(changed.start / BLOCK_SLOTS);
            done = changed.end.div_ceil(BLOCK_SLOTS);
            for block in first..done {
                self.lens[block] =
                    encode(form, slots, block, &mut blocks[block * room::<T>()..][..room::<T>()]);
            }
        }
        seen.reserve_like(slots.stamps());
        seen.copy_from(version[0]);
        self.seen = seen;
        if summer.audit.takes_next_list() {
            let audited = summer.audit.walk(slots.len(), BLOCK_SLOTS, |rows, _| {
                let block = rows.start / BLOCK_SLOTS;
                let Some(len) = self.lens[block] else { return Ok(Taken::nothing_of(&rows)) };
                let is_same = encode(form, slots, block, spare) == Some(len)
                    && blocks[block * room::<T>()..].starts_with(&spare[..len]);
                if is_same {
                    Ok(Taken { rows: rows.len(), bytes: 2 * len })
                } else {
                    Err(Fault::untracked_write())
                }
            });
            // The next digest must not trust the same block.
            audited.inspect_err(|_| self.seen.copy_from(None))?;
        }
        Ok(true)
    }

    /// Writes the events to a plain list, oldest first.
    pub(super) fn write<T: Component + Serialize>(
        &self,
        events: &Queue<T>,
        out: &mut ValueWriter<'_>,
    ) -> Result<(), Fault> {
        // The block of the oldest event can hold the youngest too.
        let mixed = events.stretches()[0].start / BLOCK_SLOTS;
        for Range { start, end } in events.stretches() {
            for block in start / BLOCK_SLOTS..end.div_ceil(BLOCK_SLOTS) {
                let slots = start.max(block * BLOCK_SLOTS)..end.min((block + 1) * BLOCK_SLOTS);
                match self.lens[block].filter(|_| block != mixed) {
                    Some(len) => out.write(&self.bytes[block * room::<T>()..][..len]),
                    None => out.values(events.slots()[slots].iter().flatten())?,
                }
            }
        }
        Ok(())
    }
}
