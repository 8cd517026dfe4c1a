//! How much room a system's commands have been given, and how much they have needed.

use super::buffer::{CommandBuffer, USUAL_ARGS};
use crate::support::reserve::heap_bytes;
use crate::tables::{Store, TableId, ValueBuffer};
use alloc::{collections::TryReserveError, string::String, vec::Vec};

/// The room for one kind of item, and the most that one run has needed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub(crate) peak: usize,
    pub(super) capacity: usize,
}

impl Size {
    /// Notes a need, and says whether it was beyond the capacity.
    fn need(&mut self, items: usize) -> bool {
        self.peak = self.peak.max(items);
        let grew = items > self.capacity;
        if grew {
            self.capacity = items.max(self.capacity * 2);
        }
        grew
    }
}

/// The sizes of one system's queue. They stay in the world while the queue is lent to a schedule, so a
/// system can make or apply a budget.
#[derive(Default)]
pub(crate) struct QueueSizes {
    pub(crate) name: String,
    pub(crate) commands: Size,
    /// An empty list for each type that the commands carry, and the size for each list.
    models: ValueBuffer,
    payloads: Vec<Size>,
    /// An empty list for each type of closure that the system has queued. Any command could be any of
    /// them, so each list has the capacity of `commands`.
    closures: ValueBuffer,
    /// The most arguments that one of those closures takes.
    closure_args: usize,
    /// Whether the system has been seen to run a parallel loop.
    pub(crate) parallel: bool,
    /// The threads that may issue its commands at once.
    pub(crate) threads: usize,
    /// Whether a schedule has prepared or run a system of this name.
    pub(crate) is_claimed: bool,
    pub(super) growths: u64,
}

impl QueueSizes {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(crate) fn reserve_commands(&mut self, commands: usize) {
        self.commands.capacity = self.commands.capacity.max(commands);
    }

    pub(crate) fn reserve_payloads(&mut self, model: &dyn Store, values: usize) {
        let size = self.payload_size(model);
        size.capacity = size.capacity.max(values);
    }

    fn payload_size(&mut self, model: &dyn Store) -> &mut Size {
        let at = self.models.register_like(model).index();
        if at == self.payloads.len() {
            self.payloads.push(Size::default());
        }
        &mut self.payloads[at]
    }

    /// Each type that the commands carry, with its size. Closures are not among them.
    pub(crate) fn payloads(&self) -> impl Iterator<Item = (&dyn Store, Size)> {
        self.models.lists().map(|(_, model)| model).zip(self.payloads.iter().copied())
    }

    /// Notes what a run has queued, and says whether that was beyond the capacities.
    pub(super) fn measure<W>(&mut self, buffer: &CommandBuffer<W>) -> bool {
        let lists = buffer.payloads.lists().map(|(_, list)| (list, list.len(TableId::ONLY)));
        let grew = self.commands.need(buffer.len());
        lists
            .filter(|(_, len)| *len > 0)
            .fold(grew, |grew, (list, len)| self.payload_size(list).need(len) | grew)
    }

    /// Notes the types of a buffer's closures, and says whether any of them is new.
    pub(super) fn learn_closures<W>(&mut self, buffer: &CommandBuffer<W>) -> bool {
        let known = self.closure_types();
        buffer.closures.lists().for_each(|(_, list)| _ = self.closures.register_like(list));
        self.closure_args = self.closure_args.max(buffer.closure_args);
        self.closure_types() > known
    }

    pub(super) fn closure_types(&self) -> usize {
        self.closures.lists().count()
    }

    /// The most arguments that one of the system's commands can have.
    pub(super) fn args_each(&self) -> usize {
        self.closure_args.max(USUAL_ARGS)
    }

    /// Gives a buffer the capacities, for `most` commands at most.
    pub(super) fn fit<W>(&self, buffer: &mut CommandBuffer<W>, most: usize) -> Result<(), TryReserveError> {
        let commands = self.commands.capacity.min(most);
        buffer.reserve(commands, self.args_each())?;
        self.closures.lists().try_for_each(|(_, model)| buffer.closures.reserve(model, commands))?;
        self.payloads().try_for_each(|(model, size)| buffer.payloads.reserve(model, size.capacity.min(most)))
    }

    pub(super) fn all_mut(&mut self) -> impl Iterator<Item = &mut Size> {
        self.payloads.iter_mut().chain([&mut self.commands])
    }

    pub(super) fn bytes(&self) -> usize {
        self.name.capacity() + self.models.bytes() + self.closures.bytes() + heap_bytes(&self.payloads)
    }
}
