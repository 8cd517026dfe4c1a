//! How a delta reads and edits a global whose type only the schema knows. A world may lack the global.

use super::codec::{EncodeRows, Encodings, Fault};
use super::limits::Limits;
use crate::error::Error;
use crate::handle::Entity;
use crate::storage::{Global, Globals, Lists, Marker, SparseRows, Stacks, Storage};
use crate::support::stamps::Version;
use crate::world::{KeptTicks, RecordBuilder};
use core::ops::Range;
use serde::Serialize;

#[derive(Clone, Copy)]
pub(crate) enum Editing<'a> {
    Resource(&'a dyn ResourceOps),
    Events(&'a dyn EventOps),
    Changes(&'a dyn RecordOps),
    Sparse(&'a dyn SparseOps),
    Relation(&'a dyn EdgeOps),
}

/// Entities with a value for each.
#[derive(Clone, Copy)]
pub(crate) struct Listing<'a> {
    pub(crate) entities: &'a [Entity],
    pub(crate) version: Version<'a>,
    pub(crate) values: &'a dyn EncodeRows,
}

pub(super) const NO_VALUES: &[()] = &[];

impl Listing<'_> {
    pub(crate) const EMPTY: Self = Self { entities: &[], version: [None; 2], values: &NO_VALUES };
}

impl<T: Serialize> EncodeRows for &[T] {
    fn encode_rows(&self, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault> {
        to.encode(&self[rows])
    }
}

pub(crate) trait ResourceOps {
    /// Puts the value, if there is one, on the stacks. `will_fill` says whether `fill` follows.
    fn set_aside(&self, globals: &mut Globals, stacks: &mut Stacks, will_fill: bool);

    /// Gives the resource a value from the stacks.
    fn fill(&self, globals: &mut Globals, stacks: &mut Stacks, limits: &Limits) -> Result<(), Error>;

    /// Undoes both, once the stacks have been reversed.
    fn put_back(&self, globals: &mut Globals, stacks: &mut Stacks, had_value: bool);
}

/// How many events a channel has of each age.
#[derive(Default)]
pub(crate) struct EventCounts {
    pub(crate) kept: KeptTicks,
    pub(crate) ready: usize,
    pub(crate) pending: usize,
}

impl EventCounts {
    pub(crate) fn total(&self) -> usize {
        self.kept.events().saturating_add(self.ready).saturating_add(self.pending)
    }
}

/// A channel's rows are all its events, oldest first. It is changed by building a spare and exchanging the two.
pub(crate) trait EventOps {
    /// Fills `counts`, and gives the events.
    fn open<'a>(&self, global: Option<&'a dyn Global>, counts: &mut EventCounts) -> &'a dyn EncodeRows;

    /// Gives the spare some rows of the world's channel, and after those as many from the stacks as `counts` needs.
    fn build(
        &self,
        globals: [&mut Globals; 2],
        counts: &EventCounts,
        rows: Range<usize>,
        stacks: &mut Stacks,
    );

    fn exchange(&self, globals: [&mut Globals; 2]);
}

/// A change record is changed by building a spare and exchanging the two.
pub(crate) trait RecordOps {
    /// The entities that were added, changed and removed.
    fn entity_lists<'a>(&self, global: Option<&'a dyn Global>) -> [&'a [Entity]; 3];

    /// Visits each shadow that has rows, with the signature of its table.
    fn each_shadow(
        &self,
        global: Option<&dyn Global>,
        visit: &mut dyn FnMut(u64, Listing<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault>;

    /// The spare, with the room of the world's record.
    fn builder<'a>(&self, globals: &mut Globals, spares: &'a mut Globals) -> &'a mut dyn RecordBuilder;

    fn exchange(&self, globals: [&mut Globals; 2]);
}

pub(crate) trait SparseOps {
    fn open<'a>(&self, global: Option<&'a dyn Global>) -> (&'a dyn SparseRows, &'a dyn EncodeRows);

    fn open_mut<'a>(
        &self,
        globals: &'a mut Globals,
        storage: &'a Storage,
    ) -> (&'a mut dyn SparseRows, Marker<'a>);
}

/// A relation's rows are the positions of its edges.
pub(crate) trait EdgeOps {
    fn open<'a>(&self, global: Option<&'a dyn Global>) -> (&'a dyn Lists, &'a dyn EncodeRows);

    fn open_mut<'a>(&self, globals: &'a mut Globals, storage: &'a Storage)
    -> (&'a mut dyn Lists, Marker<'a>);
}
