//! An event channel. Its events, oldest first, are a stretch of the old ones and then some new ones. So are the ticks
//! that have kept events.

use super::compare::stretches;
use super::receiver::Receiver;
use super::sender::{Sender, SenderBuffers};
use super::undo::{GlobalUndo, Undo};
use super::wire::{Reader, Writer, require};
use crate::error::Error;
use crate::schema::codec::Fault;
use crate::schema::{EventOps, GlobalOps};
use crate::storage::Global;
use core::ops::Range;

/// A tick that has kept events, as it is some ticks later.
fn aged((age, events): (u32, usize), ticks: u64) -> (u32, usize) {
    (age.wrapping_add(ticks as u32), events)
}

fn write_stretch(out: &mut Writer<'_>, stretch: Range<usize>) {
    out.size(stretch.start);
    out.size(stretch.len());
}

/// Reads a stretch of a list of this length.
fn read_stretch(reader: &mut Reader<'_>, len: usize) -> Result<Range<usize>, Error> {
    let start = reader.size()?;
    let end = start.saturating_add(reader.size()?);
    require(end <= len, "it keeps events that do not exist").map(|()| start..end)
}

impl Sender<'_> {
    pub(super) fn write_events(
        &mut self,
        ops: &dyn EventOps,
        globals: [Option<&dyn Global>; 2],
    ) -> Result<(), Fault> {
        let SenderBuffers { event_counts: [old, new], comparer, .. } = self.buffers;
        let (old_events, events) = (ops.open(globals[0], old), ops.open(globals[1], new));
        let ticks = self.world.ticks.wrapping_sub(self.base.ticks);
        self.out.change(old.kept.dropped, new.kept.dropped);

        let old_ticks = old.kept.ticks.iter().map(|&tick| aged(tick, ticks));
        let first = old_ticks.clone().position(|tick| Some(&tick) == new.kept.ticks.first()).unwrap_or(0);
        let shared = old_ticks.skip(first).zip(&new.kept.ticks).take_while(|(old, new)| old == *new).count();
        write_stretch(&mut self.out, first..first + shared);
        self.out.size(new.kept.ticks.len() - shared);
        for &(age, events) in &new.kept.ticks[shared..] {
            self.out.number(age.into());
            self.out.size(events);
        }
        self.out.size(new.ready);
        self.out.size(new.pending);

        let first = match new.kept.is_empty() {
            true if ticks == 0 => 0,
            true => old.total() - old.pending,
            false => new.kept.dropped.wrapping_sub(old.kept.dropped).min(old.total() as u64) as usize,
        };
        let mut shared = 0;
        for rows in stretches(0..new.total().min(old.total() - first)) {
            old_events.encode_rows(first + rows.start..first + rows.end, &mut comparer.old)?;
            events.encode_rows(rows.clone(), &mut comparer.new)?;
            shared += (0..rows.len()).take_while(|&at| comparer.old[at] == comparer.new[at]).count();
            if shared < rows.end {
                break;
            }
        }
        write_stretch(&mut self.out, first..first + shared);
        for rows in stretches(shared..new.total()) {
            events.encode_rows(rows.clone(), &mut comparer.new)?;
            (0..rows.len()).for_each(|at| self.out.raw(&comparer.new[at]));
        }
        Ok(())
    }
}

impl Receiver<'_> {
    /// `ticks` is how far the delta goes forward.
    pub(super) fn read_events(
        &mut self,
        at: usize,
        (global_ops, ops): (&dyn GlobalOps, &dyn EventOps),
        ticks: u64,
    ) -> Result<(), Error> {
        let (entry, reader, [old, new]) =
            (&self.schema.entries[at], &mut self.input.reader, &mut self.buffers.event_counts);
        ops.open(self.world.globals.by_key(global_ops.key()), old);
        new.kept.dropped = reader.change(old.kept.dropped)?;
        new.kept.ticks.clear();
        let shared = read_stretch(reader, old.kept.ticks.len())?;
        new.kept.ticks.extend(old.kept.ticks[shared].iter().map(|&tick| aged(tick, ticks)));
        for _ in 0..reader.count()? {
            new.kept.ticks.push((reader.small()?, reader.size()?));
        }
        require(
            new.kept.is_possible(),
            "its kept events must come oldest first, and have an age of 2 or more",
        )?;
        (new.ready, new.pending) = (reader.size()?, reader.size()?);

        let shared = read_stretch(reader, old.total())?;
        require(shared.len() <= new.total(), "it keeps more events than it has")?;
        let count = new.total() - shared.len();
        let without_bytes = count.saturating_sub(reader.bytes.len());
        self.input.quota.spend_empty_events(without_bytes, entry.size).map_err(|fault| entry.error(fault))?;
        self.input.values(entry, count, global_ops.stack(&mut self.buffers.stacks))?;
        let (globals, spares) = (&mut self.world.globals, &mut self.buffers.log.spares);
        ops.build([globals, spares], new, shared, &mut self.buffers.stacks);
        ops.exchange([globals, spares]);
        self.log(Undo::Global(at, GlobalUndo::Exchange));
        Ok(())
    }
}
