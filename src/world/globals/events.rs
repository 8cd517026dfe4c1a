//! Events: sent in one tick, read in the next, then dropped.

use crate::storage::{Component, Global, GlobalKind, Storage};
use crate::support::reserve::{BufferUsage, expect_room};
use crate::world::state::World;
use alloc::{collections::TryReserveError, vec::Vec};
use core::slice;

pub(crate) struct Channel<T> {
    /// Sent in the last whole tick.
    pub(crate) ready: Vec<T>,
    /// Sent so far in this tick.
    pub(crate) pending: Vec<T>,
    peak: usize,
    growths: u64,
}

impl<T> Default for Channel<T> {
    fn default() -> Self {
        Self { ready: Vec::new(), pending: Vec::new(), peak: 0, growths: 0 }
    }
}

impl<T> Channel<T> {
    /// Makes room for this many events a tick.
    pub(crate) fn reserve(&mut self, events: usize) -> Result<(), TryReserveError> {
        for buffer in [&mut self.ready, &mut self.pending] {
            buffer.try_reserve_exact(events.saturating_sub(buffer.len()))?;
        }
        Ok(())
    }

    /// Lets `fill` replace the ready and the pending events, and counts a growth if that allocates.
    #[cfg(feature = "serde")]
    pub(crate) fn refill(&mut self, fill: impl FnOnce(&mut Vec<T>, &mut Vec<T>)) {
        let capacities = (self.ready.capacity(), self.pending.capacity());
        fill(&mut self.ready, &mut self.pending);
        self.growths += u64::from(capacities != (self.ready.capacity(), self.pending.capacity()));
    }

    pub(crate) fn capacity(&self) -> usize {
        self.ready.capacity().min(self.pending.capacity())
    }
}

impl<T: Component> Global for Channel<T> {
    fn kind(&self) -> GlobalKind {
        GlobalKind::Events
    }

    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.pending.is_empty()
    }

    fn clear(&mut self) {
        self.ready.clear();
        self.pending.clear();
    }

    fn tick(&mut self, _: &Storage) {
        // The swap comes first, so that a panic in an event's `Drop` cannot hold the new ones back.
        core::mem::swap(&mut self.ready, &mut self.pending);
        self.pending.clear();
    }

    fn shrink_to_fit(&mut self) {
        self.ready.shrink_to_fit();
        self.pending.shrink_to_fit();
    }

    fn usage(&self) -> BufferUsage {
        let (len, peak) = (self.pending.len(), self.peak.max(self.ready.len()).max(self.pending.len()));
        let (capacity, bytes) = match size_of::<T>() {
            0 => (peak, 0),
            size => (self.capacity(), (self.ready.capacity() + self.pending.capacity()) * size),
        };
        BufferUsage { len, peak, capacity, bytes, growths: self.growths }
    }

    fn reset_usage(&mut self) {
        (self.peak, self.growths) = (0, 0);
    }
}

/// Reads the events of one type: a system's parameter, or from [`World::events`].
///
/// It keeps no cursor. A system that runs once a tick and calls [`iter`](Self::iter) sees each
/// event once, a tick after it was sent, wherever it stands in the schedule. A system that is skipped
/// in some tick, as by `run_if`, misses that tick's events.
///
/// ```
/// use slotworld::prelude::*;
/// struct Hit(u32);
///
/// let mut world = World::new();
/// world.send(Hit(3));
/// assert_eq!(world.events::<Hit>().pending().len(), 1);
/// world.tick();
/// assert_eq!(world.events::<Hit>().iter().map(|hit| hit.0).sum::<u32>(), 3);
/// world.tick();
/// assert!(world.events::<Hit>().is_empty());
/// ```
#[derive(Debug)]
pub struct EventReader<'a, T> {
    ready: &'a [T],
    pending: &'a [T],
}

impl<'a, T> EventReader<'a, T> {
    /// The events of the last whole tick, in the order they were sent.
    pub fn iter(&self) -> slice::Iter<'a, T> {
        self.ready.iter()
    }

    /// How many events the last whole tick had.
    #[must_use]
    pub fn len(&self) -> usize {
        self.ready.len()
    }

    /// Whether the last whole tick had no events.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.ready.is_empty()
    }

    /// The events sent so far in this tick. `iter` gives them after the next tick.
    #[must_use]
    pub fn pending(&self) -> &'a [T] {
        self.pending
    }
}

impl<'a, T> IntoIterator for EventReader<'a, T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &EventReader<'a, T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// A system's parameter that sends events of one type. From a parallel loop, use
/// [`Commands::send`](crate::Commands::send).
pub struct EventWriter<'a, T>(pub(crate) &'a mut Channel<T>);

impl<T> EventWriter<'_, T> {
    /// Sends an event.
    #[inline]
    pub fn send(&mut self, event: T) {
        let Channel { pending, peak, growths, .. } = &mut *self.0;
        *growths += u64::from(pending.len() == pending.capacity());
        pending.push(event);
        *peak = pending.len().max(*peak);
    }
}

impl<T> core::fmt::Debug for EventWriter<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("EventWriter").field("pending", &self.0.pending.len()).finish()
    }
}

impl World {
    /// Sends an event. It is dropped at the second [`tick`](Self::tick) from now, read or not.
    #[inline]
    pub fn send<T: Component>(&mut self, event: T) {
        EventWriter(self.globals.make()).send(event);
    }

    /// The events of this type.
    #[inline]
    #[must_use]
    pub fn events<T: Component>(&self) -> EventReader<'_, T> {
        match self.globals.get::<Channel<T>>() {
            Some(channel) => EventReader { ready: &channel.ready, pending: &channel.pending },
            None => EventReader { ready: &[], pending: &[] },
        }
    }

    /// Makes room for this many events of a type per tick.
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_events<T: Component>(&mut self, per_tick: usize) {
        expect_room(self.globals.make::<Channel<T>>().reserve(per_tick));
    }
}
