//! [`Receiver`]: what the parts of a delta need while they are applied.

use super::buffers::Buffers;
use super::loops::LoopFinder;
use super::undo::{Undo, UndoLog};
use super::wire::Reader;
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::codec::{Decoder, Quota};
use crate::schema::{Content, Entry, EventCounts, Schema};
use crate::storage::{Journal, Stacks, Store, TableEditor, TableId};
use crate::support::reserve::heap_bytes;
use crate::support::scratch::ScratchVec;
use crate::world::World;
use core::ops::Range;

/// The memory that `Limits::memory` counts for each entity, slot, pair or row that a delta adds, beside any value.
pub(super) const BYTES_PER_ITEM: usize = 64;

/// Where the entity of a row comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Another row of the same list.
    SameList,
    OtherTable,
    /// It is new in the world, or in a sparse set.
    New,
}

/// A row that is to have another entity than it has. A sparse set counts as the first table.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub(super) table: TableId,
    pub(super) row: u32,
    pub(super) entity: Entity,
    pub(super) origin: Origin,
}

#[derive(Default)]
pub(super) struct ReceiverBuffers {
    /// The position of the schema's entry for each type of the manifest.
    pub(super) manifest: ScratchVec<usize>,
    pub(super) stacks: Stacks,
    /// For the edits to slots and tables, which come first.
    pub(super) journal: Journal,
    /// For the other edits.
    pub(super) log: UndoLog,
    pub(super) placements: ScratchVec<Placement>,
    /// The types of one table, as positions of entries.
    pub(super) types: ScratchVec<usize>,
    /// The tables whose number of enabled rows is given.
    pub(super) enabled: ScratchVec<(TableId, usize)>,
    /// Where the journal has the rows of the last list whose values were changed.
    pub(super) changed_rows: Range<usize>,
    pub(super) loops: LoopFinder,
    /// For the base and for the result.
    pub(super) event_counts: [EventCounts; 2],
}

impl Buffers for ReceiverBuffers {
    const PLACE: usize = 1;

    fn reset(&mut self) -> usize {
        self.changed_rows = 0..0;
        let lists =
            self.manifest.reset() + self.placements.reset() + self.types.reset() + self.enabled.reset();
        let ticks: usize = self.event_counts.iter().map(|counts| heap_bytes(&counts.kept.ticks)).sum();
        lists + ticks + self.journal.reset() + self.log.reset() + self.loops.reset() + self.stacks.reset()
    }
}

/// The unread part of a delta, with what is left of the limits.
pub(super) struct Input<'a> {
    pub(super) reader: Reader<'a>,
    pub(super) quota: Quota,
}

impl Input<'_> {
    /// Counts the memory of some things of one size. Call it before the memory is taken.
    #[inline(always)]
    pub(super) fn spend(&mut self, count: usize, size: usize) -> Result<(), Error> {
        match self.quota.spend_memory((count as u64).saturating_mul(size as u64)) {
            Ok(()) => Ok(()),
            Err(_) => Err(Error::LimitExceeded { limit: "memory", max: self.quota.limits.memory }),
        }
    }

    /// Appends some values to an incoming stack. Those of a transient type are made, and not read.
    pub(super) fn values(&mut self, entry: &Entry, count: usize, stack: &mut dyn Store) -> Result<(), Error> {
        // A value counts twice: once in the world, and once on the stack of new values or that of old ones.
        self.spend(count, 2 * entry.size)?;
        match &entry.content {
            Content::Saved(codec) => {
                let bytes = self.reader.bytes;
                let left = codec.coder.decode_onto(Decoder::new(bytes, &mut self.quota), count, stack);
                self.reader.bytes = &bytes[bytes.len() - left.map_err(|fault| entry.error(fault))?..];
            }
            Content::Made(make) => (0..count).for_each(|_| (make.call)(stack)),
        }
        Ok(())
    }

    /// The same, for one value of the entry's global.
    pub(super) fn item(&mut self, entry: &Entry, stacks: &mut Stacks) -> Result<(), Error> {
        entry.global.iter().try_for_each(|ops| self.values(entry, 1, ops.stack(stacks)))
    }
}

pub(super) struct Receiver<'a> {
    pub(super) schema: &'a Schema,
    pub(super) world: &'a mut World,
    pub(super) input: Input<'a>,
    pub(super) buffers: &'a mut ReceiverBuffers,
}

impl Receiver<'_> {
    pub(super) fn editor(&mut self) -> TableEditor<'_> {
        let World { storage, attached, .. } = self.world;
        let ReceiverBuffers { journal, stacks, .. } = self.buffers;
        TableEditor { storage, follower: attached, journal, stacks }
    }

    pub(super) fn log(&mut self, undo: Undo) {
        self.buffers.log.steps.push(undo);
    }

    /// Undoes all the edits so far.
    pub(super) fn undo(&mut self) {
        self.buffers.stacks.reverse();
        self.buffers.log.undo(self.schema, self.world, &mut self.buffers.stacks);
        self.editor().undo();
    }
}
