//! [`Receiver`]: what the parts of a delta need while they are applied.

use super::buffers::Buffers;
use super::loops::LoopFinder;
use super::undo::{Undo, UndoLog};
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Content, Entry, Schema};
use crate::support::scratch::ScratchVec;
use crate::tables::{Journal, Stacks, Store, TableEditor, TableId};
use crate::value::{Decoder, Input};
use crate::world::World;
use core::ops::Range;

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
    /// The buffer of [`Input::tagged`].
    pub(super) tagged: ScratchVec<u64>,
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
}

impl Buffers for ReceiverBuffers {
    const PLACE: usize = 1;

    fn reset(&mut self) -> usize {
        self.changed_rows = 0..0;
        let lists =
            self.manifest.reset() + self.placements.reset() + self.types.reset() + self.enabled.reset();
        lists
            + self.tagged.reset()
            + self.journal.reset()
            + self.log.reset()
            + self.loops.reset()
            + self.stacks.reset()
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
        let World { storage, states, .. } = self.world;
        let ReceiverBuffers { journal, stacks, .. } = self.buffers;
        TableEditor { storage, follower: states, journal, stacks }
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

impl Entry {
    /// Appends some values from a delta to an incoming stack. Those of a transient type are made, and not read.
    pub(super) fn read_values(
        &self,
        input: &mut Input<'_>,
        count: usize,
        stack: &mut dyn Store,
    ) -> Result<(), Error> {
        // A value counts twice: once in the world, and once on the stack of new values or that of old ones.
        input.spend(count, 2 * self.size)?;
        match &self.content {
            Content::Saved(codec) => {
                let (bytes, is_tagged) = (input.reader.bytes, input.tagged.binary_search(&self.key).is_ok());
                let left =
                    codec.coder.decode_onto(Decoder::new(bytes, is_tagged, &mut input.quota), count, stack);
                input.reader.bytes = &bytes[bytes.len() - left.map_err(|fault| self.error(fault))?..];
            }
            Content::Made(make) => (0..count).for_each(|_| (make.call)(stack, TableId::ONLY)),
        }
        Ok(())
    }

    /// The same for values of its state. It gives their stack.
    pub(super) fn read_state_values<'s>(
        &self,
        input: &mut Input<'_>,
        count: usize,
        stacks: &'s mut Stacks,
    ) -> Result<&'s mut dyn Store, Error> {
        let without_bytes = count.saturating_sub(input.reader.bytes.len());
        input.quota.spend_empty_events(without_bytes, self.size).map_err(|fault| self.error(fault))?;
        let stack = (self.state.as_ref().expect("only a state's values are asked for").stack)(stacks);
        self.read_values(input, count, stack).map(|()| stack)
    }
}
