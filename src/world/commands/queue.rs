//! One system's commands, from the time it runs until they apply.

use super::buffer::{Args, Batch, CommandBuffer, Replay};
use super::sizes::QueueSizes;
#[cfg(feature = "parallel")]
use super::staging::Staging;
use super::waiting::Waiting;
use crate::handle::Entity;
use crate::support::reserve::{heap_bytes, reserve_total};
use crate::support::unwind::Finally;
use crate::world::attached::PoolId;
use alloc::{collections::TryReserveError, vec::Vec};

pub(crate) struct Queue<W> {
    pub(crate) buffer: CommandBuffer<W>,
    /// What the spawns gave, while the commands apply.
    spawned: Vec<Entity>,
    /// It is held from the end of the system's stage until its last command starts.
    pub(crate) waiting: Option<Waiting>,
    /// Whether the system has called for a parallel loop.
    pub(crate) has_parallel_loop: bool,
    #[cfg(feature = "parallel")]
    pub(crate) staging: Staging<W>,
}

impl<W> Default for Queue<W> {
    fn default() -> Self {
        Self {
            buffer: CommandBuffer::default(),
            spawned: Vec::new(),
            waiting: None,
            has_parallel_loop: false,
            #[cfg(feature = "parallel")]
            staging: Staging::default(),
        }
    }
}

impl<W> Queue<W> {
    /// Applies the commands in order. Returns how many were skipped, and the first pool that one named
    /// and the world lacked. After a panic, or a closure that ends the era, the rest are dropped.
    pub(crate) fn apply(&mut self, world: &mut W) -> (usize, Option<PoolId>) {
        let mut queue = Finally::new(self, |queue| queue.discard());
        let Self {
            buffer: CommandBuffer { batches, args, payloads, closures, commands, .. },
            spawned,
            waiting,
            ..
        } = &mut **queue;
        args.reverse();
        payloads.reverse();
        closures.reverse();
        let args = Args { list: args, spawned };
        let mut replay = Replay {
            payloads,
            closures,
            args,
            unknown_pool: &mut None,
            era_ended: false,
            waiting,
            later: *commands,
        };
        let mut skipped = 0;
        for &Batch { apply, count } in &*batches {
            replay.later -= count;
            skipped += if replay.era_ended { count } else { apply(world, &mut replay, count) };
        }
        (skipped, *replay.unknown_pool)
    }

    /// Drops the commands that have not applied.
    pub(crate) fn discard(&mut self) {
        self.waiting = None;
        self.spawned.clear();
        self.buffer.clear();
    }

    pub(super) fn fit(&mut self, sizes: &QueueSizes) -> Result<(), TryReserveError> {
        sizes.fit(&mut self.buffer, usize::MAX)?;
        #[cfg(feature = "parallel")]
        self.staging.fit(sizes)?;
        reserve_total(&mut self.spawned, sizes.commands.capacity)
    }

    /// The threads that have issued commands, or have been given room to.
    pub(super) fn threads(&self) -> usize {
        #[cfg(feature = "parallel")]
        return self.staging.threads();
        #[cfg(not(feature = "parallel"))]
        0
    }

    pub(super) fn bytes(&self) -> usize {
        let bytes = size_of::<Self>() + self.buffer.bytes() + heap_bytes(&self.spawned);
        #[cfg(feature = "parallel")]
        let bytes = bytes + self.staging.bytes();
        bytes
    }
}
