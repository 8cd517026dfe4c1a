//! [`Sender`]: what the parts of a delta need while they are written.

use super::buffers::Buffers;
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::Schema;
use crate::state::{End, Pair};
use crate::support::scratch::ScratchVec;
use crate::tables::{Comparer, TableId};
use crate::value::{DeltaWriter, Encodings, Fault, Mode, Pass};
use crate::world::World;
use core::ops::Range;

/// A pair that is new in a list, or that has come to be behind one which it was ahead of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Misplaced {
    pub(super) end: End,
    pub(super) owner: Entity,
    pub(super) order: u64,
    pub(super) position: usize,
    pub(super) is_new: bool,
}

#[derive(Default)]
pub(super) struct SenderBuffers {
    /// The positions of the schema's entries that the delta names, in the order of their first use.
    pub(super) manifest: ScratchVec<usize>,
    /// By entry: its number in the manifest.
    pub(super) numbers: ScratchVec<Option<usize>>,
    /// By entry: the hash of its state in the base and in the world, unless that is empty.
    pub(super) hashes: ScratchVec<[Option<u64>; 2]>,
    /// By entry: whether its values are sent as tagged lists.
    pub(super) is_tagged: ScratchVec<bool>,
    pub(super) comparer: Comparer,
    /// For one value at a time.
    pub(super) single: Encodings,
    /// The rows of one list that have other entities, each with the row that its entity had there.
    pub(super) placements: ScratchVec<(usize, Option<usize>)>,
    /// The rows of the entities that are new in their tables.
    pub(super) arrivals: ScratchVec<(TableId, usize)>,
    /// The runs of rows of one list whose values have changed, the same for the list before it, and those values.
    pub(super) changed_rows: [ScratchVec<Range<usize>>; 2],
    pub(super) changed_values: ScratchVec<u8>,
    pub(super) entities: ScratchVec<Entity>,
    /// Pairs with their positions: the removed ones, and those whose values have changed.
    pub(super) pairs: [ScratchVec<(Pair, usize)>; 2],
    pub(super) misplaced: ScratchVec<Misplaced>,
    /// The positions of the pairs that move in their lists, each with whether it goes to the end.
    pub(super) moves: ScratchVec<(usize, bool)>,
}

impl Buffers for SenderBuffers {
    const PLACE: usize = 0;

    fn reset(&mut self) -> usize {
        let types =
            self.manifest.reset() + self.numbers.reset() + self.hashes.reset() + self.is_tagged.reset();
        let values = self.comparer.reset() + self.single.reset() + self.changed_values.reset();
        let rows = self.placements.reset() + self.arrivals.reset() + self.entities.reset();
        let twins = (0..2).map(|at| self.changed_rows[at].reset() + self.pairs[at].reset());
        types + values + rows + twins.sum::<usize>() + self.misplaced.reset() + self.moves.reset()
    }
}

pub(super) struct Sender<'a> {
    pub(super) schema: &'a Schema,
    pub(super) base: &'a World,
    pub(super) world: &'a World,
    pub(super) out: DeltaWriter<'a>,
    pub(super) buffers: &'a mut SenderBuffers,
    /// Whether a tagged value has turned up in a plain list, so that the parts must be written again.
    pub(super) must_restart: bool,
}

impl Sender<'_> {
    /// Lets `write` deal with values of the type at this position in the schema.
    #[inline]
    pub(super) fn with_type<T>(
        &mut self,
        at: usize,
        write: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        let entry = &self.schema.entries[at];
        self.out.pass =
            Pass::new(entry.form(), if self.buffers.is_tagged[at] { Mode::Tagged } else { Mode::Plain });
        let written = write(self);
        if self.out.pass.has_failed {
            (self.buffers.is_tagged[at], self.must_restart) = (true, true);
        }
        written.map_err(|fault| entry.error(fault))
    }
}
