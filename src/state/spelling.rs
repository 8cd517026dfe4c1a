//! [`DeltaSpelling`]: for a kind that deltas spell in a way of its own. docs/file-format.md specifies each.

use super::registry::States;
use crate::error::Error;
use crate::handle::Entity;
use crate::tables::Storage;
use crate::tables::{Codec, Comparer, Stacks};
use crate::value::{DeltaWriter, Encodings, Fault, Input};
use alloc::vec::Vec;

/// What a kind needs in order to undo one of its edits. Only that kind knows what the numbers mean.
pub(crate) type Note = [u64; 2];

pub(crate) trait DeltaSpelling {
    fn write_delta(&self, to: Sending<'_, '_>) -> Result<(), Fault>;

    /// Believes nothing that it reads. Each edit must keep the world sound, and be noted.
    fn read_delta(&self, from: Receiving<'_, '_>) -> Result<(), Error>;

    /// Undoes the last edit that was noted. The second states are those aside, and the stacks have been reversed.
    fn undo(&self, note: Note, states: [&mut States; 2], stacks: &mut Stacks);
}

/// A delta that is being written. Of two things, the first is the base's and the second the result's.
pub(crate) struct Sending<'a, 'b> {
    pub(crate) states: [&'a States; 2],
    pub(crate) ticks: [u64; 2],
    /// The result's.
    pub(crate) storage: &'a Storage,
    /// That of the state's type, if it has one.
    pub(crate) codec: Option<&'a Codec>,
    pub(crate) out: &'a mut DeltaWriter<'b>,
    // What follows are buffers to work in.
    pub(crate) comparer: &'a mut Comparer,
    pub(crate) single: &'a mut Encodings,
    pub(crate) entities: &'a mut Vec<Entity>,
}

/// Reads some values of a state's type on to the stacks.
pub(crate) type Decode<'a> = &'a dyn Fn(&mut Input<'_>, usize, &mut Stacks) -> Result<(), Error>;

/// A delta that is being applied. The slots and tables are the result's already.
pub(crate) struct Receiving<'a, 'b> {
    pub(crate) states: &'a mut States,
    /// A new state can be built here and then exchanged, so that the old one is kept until the delta is accepted.
    pub(crate) aside: &'a mut States,
    pub(crate) storage: &'a Storage,
    /// How many ticks the delta goes forward. It wraps for one that goes back.
    pub(crate) ticks: u64,
    /// The entities that it has despawned.
    pub(crate) despawned: &'a [Entity],
    /// That of the state's type, if it has one.
    pub(crate) codec: Option<&'a Codec>,
    pub(crate) input: &'a mut Input<'b>,
    pub(crate) stacks: &'a mut Stacks,
    pub(crate) decode: Decode<'a>,
    /// Gives the error for a fault in one of the state's values.
    pub(crate) explain: &'a dyn Fn(Fault) -> Error,
    pub(crate) note: &'a mut dyn FnMut(Note),
}

impl Receiving<'_, '_> {
    pub(super) fn read_values(&mut self, count: usize) -> Result<(), Error> {
        (self.decode)(self.input, count, self.stacks)
    }
}
