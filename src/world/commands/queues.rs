//! The queues of all systems, by name.

use super::queue::Queue;
use super::sizes::QueueSizes;
use super::waiting::Waiting;
use crate::storage::IdMap;
use crate::support::name;
use crate::support::reserve::{BufferUsage, heap_bytes};
use crate::world::timeline::Era;
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};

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
