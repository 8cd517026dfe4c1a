//! One system's commands, from the time it runs until they apply.

use super::buffer::{Args, Batch, CommandBuffer, Replay, Waiting};
use super::sizes::QueueSizes;
#[cfg(feature = "parallel")]
use super::staging::Staging;
use crate::handle::{Entity, PoolId};
use crate::support::name;
use crate::support::reserve::{BufferUsage, heap_bytes, reserve_total};
use crate::support::unwind::Finally;
use crate::tables::IdMap;
use crate::world::timeline::Era;
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};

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

struct NamedQueue<W> {
    sizes: QueueSizes,
    /// `None` before it is first needed, and while a running schedule holds it.
    queue: Option<Box<Queue<W>>>,
    /// Whether the sizes have risen since a queue was given them.
    is_outgrown: bool,
}

impl<W> NamedQueue<W> {
    fn fit(&mut self) -> Result<(), TryReserveError> {
        self.queue.get_or_insert_default().fit(&self.sizes)
    }
}

pub(crate) struct Queues<W> {
    /// Positions by the hash of a name.
    ids: IdMap,
    list: Vec<NamedQueue<W>>,
    /// What the queues whose commands wait hold a clone of, and the era of the latest. It is made with the first queue.
    waiting: Option<(Waiting, Option<Era>)>,
}

impl<W> Default for Queues<W> {
    fn default() -> Self {
        Self { ids: IdMap::default(), list: Vec::new(), waiting: None }
    }
}

impl<W> Queues<W> {
    /// `key` is the hash of `name`.
    #[inline]
    fn entry(&mut self, key: u64, name: &str) -> &mut NamedQueue<W> {
        let at = self.ids.get(key).unwrap_or_else(|| self.add(key, name));
        &mut self.list[at]
    }

    #[cold]
    fn add(&mut self, key: u64, name: &str) -> usize {
        self.waiting.get_or_insert_default();
        self.ids.set(key, self.list.len());
        self.list.push(NamedQueue { sizes: QueueSizes::new(name), queue: None, is_outgrown: false });
        self.list.len() - 1
    }

    /// Takes a system's queue out for one run.
    #[inline]
    pub(crate) fn lend(&mut self, key: u64, name: &str) -> Box<Queue<W>> {
        let entry = self.entry(key, name);
        entry.sizes.is_claimed = true;
        entry.queue.take().unwrap_or_default()
    }

    /// Makes saves and captures fail until the result is dropped or the era ends.
    #[inline]
    pub(crate) fn start_waiting(&mut self, era: Era) -> Waiting {
        let (waiting, latest) = self.waiting.get_or_insert_default();
        *latest = Some(era);
        waiting.clone()
    }

    /// Whether a running schedule holds commands that will apply in this era.
    #[cfg(feature = "serde")]
    pub(crate) fn has_waiting(&self, era: Era) -> bool {
        self.waiting.as_ref().is_some_and(|(waiting, latest)| *latest == Some(era) && waiting.is_held())
    }

    /// Notes what a run has queued, before it applies.
    #[inline]
    pub(crate) fn measure(&mut self, key: u64, name: &str, queue: &Queue<W>) {
        let NamedQueue { sizes, is_outgrown, .. } = self.entry(key, name);
        let grew = sizes.measure(&queue.buffer) | (queue.threads() > sizes.threads);
        sizes.threads = sizes.threads.max(queue.threads());
        sizes.growths += u64::from(grew);
        // Nothing can be reserved for a closure's type, so its first use does not count as a growth.
        *is_outgrown |= grew | sizes.learn_closures(&queue.buffer);
    }

    /// Takes back a queue that holds no commands.
    #[inline]
    pub(crate) fn give_back(&mut self, key: u64, name: &str, queue: Box<Queue<W>>) {
        let entry = self.entry(key, name);
        entry.sizes.parallel |= queue.has_parallel_loop;
        // Another queue is here if a system has reserved for this one meanwhile.
        let was_replaced = entry.queue.replace(queue).is_some();
        if core::mem::take(&mut entry.is_outgrown) || was_replaced {
            // If this fails, the queue grows as it is filled.
            let _ = entry.fit();
        }
    }

    /// Lets `raise` change a system's sizes, and makes that room.
    pub(crate) fn reserve(
        &mut self,
        name: &str,
        raise: impl FnOnce(&mut QueueSizes),
    ) -> Result<(), TryReserveError> {
        let entry = self.entry(name::hash(name), name);
        raise(&mut entry.sizes);
        entry.fit()
    }

    pub(crate) fn usage(&self) -> impl Iterator<Item = (&QueueSizes, BufferUsage)> {
        self.list.iter().map(|NamedQueue { sizes, queue, .. }| {
            let (peak, capacity) = (sizes.commands.peak, sizes.commands.capacity);
            let bytes = sizes.bytes() + queue.as_ref().map_or(0, |queue| queue.bytes());
            (sizes, BufferUsage { len: 0, peak, capacity, bytes, growths: sizes.growths })
        })
    }

    /// The size of the list of queues.
    pub(crate) fn own_bytes(&self) -> usize {
        self.ids.bytes() + heap_bytes(&self.list) + self.waiting.iter().len() * 2 * size_of::<usize>()
    }

    pub(crate) fn reset_usage(&mut self) {
        for NamedQueue { sizes, .. } in &mut self.list {
            sizes.all_mut().for_each(|size| size.peak = 0);
            sizes.growths = 0;
        }
    }

    /// Frees the queues, and keeps their peaks.
    pub(crate) fn shrink_to_fit(&mut self) {
        for entry in &mut self.list {
            entry.sizes.all_mut().for_each(|size| size.capacity = 0);
            (entry.sizes.threads, entry.queue) = (0, None);
        }
    }
}
