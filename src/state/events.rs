//! Events: sent in one tick, read in the next, then dropped or kept for cursors.

#[cfg(feature = "serde")]
mod delta;
#[cfg(feature = "serde")]
mod digest;
pub(super) mod kept;
#[cfg(feature = "serde")]
pub(super) mod saved;

use super::kind::{Ends, MemoryKind, State};
use crate::paged::EachStamps;
use crate::support::name::Short;
use crate::support::reserve::{BufferUsage, reserve_total};
use crate::tables::{Component, Storage};
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};
use core::{any::Any, fmt, slice};
use kept::{EventCursor, Kept};

/// What the channel of a lifecycle event has beyond any other.
pub(super) struct Reporting<T> {
    /// Makes the event for a value that comes or goes.
    pub(super) make: fn(Ends, &dyn Any) -> T,
    /// A further channel for each of the type's two sets, which a system that writes the set reports to. Others may
    /// read this one meanwhile.
    pub(super) stages: [Option<Box<Channel<T>>>; 2],
    #[cfg(feature = "serde")]
    /// The operations that snapshots need, as a `&'static dyn Saved`.
    pub(super) saved: &'static (dyn Any + Send + Sync),
}

pub(crate) struct Channel<T> {
    /// Sent in the last whole tick.
    ready: Vec<T>,
    /// Sent so far in this tick.
    pending: Vec<T>,
    kept: Kept<T>,
    pub(super) reporting: Option<Box<Reporting<T>>>,
    /// How many events a tick it has been asked to make room for.
    reserved: usize,
    /// How many events the last tick dropped, if they are not counted. It is not game state.
    expired: usize,
    peak: usize,
    growths: u64,
}

impl<T> Default for Channel<T> {
    fn default() -> Self {
        Self {
            ready: Vec::new(),
            pending: Vec::new(),
            kept: Kept::new(),
            reporting: None,
            reserved: 0,
            expired: 0,
            peak: 0,
            growths: 0,
        }
    }
}

impl<T> Channel<T> {
    /// Makes room for this many events a tick.
    pub(crate) fn reserve(&mut self, events: usize) -> Result<(), TryReserveError> {
        reserve_total(&mut self.ready, events)?;
        reserve_total(&mut self.pending, events)?;
        self.reserved = self.reserved.max(events);
        self.kept.reserve(self.reserved)?;
        let reserved = self.reserved;
        self.stages().try_for_each(|stage| reserve_total(&mut stage.pending, reserved))
    }

    /// How many events a tick it has been asked to make room for.
    #[cfg(feature = "serde")]
    pub(crate) fn reserved(&self) -> usize {
        self.reserved
    }

    fn stages(&mut self) -> impl Iterator<Item = &mut Self> {
        self.reporting.iter_mut().flat_map(|it| &mut it.stages).flat_map(Option::as_deref_mut)
    }

    /// Makes it the channel of a lifecycle event, unless it is.
    pub(super) fn start_reporting(&mut self, reporting: fn() -> Reporting<T>) {
        if self.reporting.is_none() {
            let stages = [(); 2].map(|()| {
                let pending = Vec::with_capacity(self.reserved);
                Some(Box::new(Self { reporting: Some(Box::new(reporting())), pending, ..Self::default() }))
            });
            self.reporting = Some(Box::new(Reporting { stages, ..reporting() }));
        }
    }

    /// Keeps events readable for this many ticks.
    pub(crate) fn keep_for(&mut self, ticks: u32) -> Result<(), TryReserveError> {
        self.kept.window = ticks;
        self.reserve(0)
    }

    /// Adds events to those of the last whole tick, if any are kept or counted.
    pub(super) fn make_ready(&mut self, events: impl Iterator<Item = T>) {
        let room = self.ready.capacity();
        self.ready.extend(events.take(if self.kept.is_counting() { usize::MAX } else { 0 }));
        self.growths += u64::from(self.ready.capacity() > room);
        self.peak = self.peak.max(self.ready.len());
    }

    fn capacity(&self) -> usize {
        self.ready.capacity().min(self.pending.capacity())
    }
}

impl<T: Component> State for Channel<T> {
    fn memory_kind(&self) -> MemoryKind {
        MemoryKind::Events
    }

    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    #[cfg(feature = "serde")]
    fn advice(&self) -> &'static str {
        match self.reporting {
            Some(_) => "declare the type that it reports, which covers its lifecycle events",
            None => "declare it with `event`",
        }
    }

    #[cfg(feature = "serde")]
    fn own_operations(&self) -> Option<&'static dyn Any> {
        Some(self.reporting.as_ref()?.saved)
    }

    fn report(&mut self, ends: Ends, value: &dyn Any) {
        if let Some(make) = self.reporting.as_ref().map(|it| it.make) {
            EventWriter(self).send(make(ends, value));
        }
    }

    fn swap_stage(&mut self, set: usize, lent: &mut Option<Box<dyn State>>) {
        let Some(reporting) = &mut self.reporting else { return };
        match lent.take().and_then(|stage| (stage as Box<dyn Any>).downcast::<Self>().ok()) {
            None => *lent = reporting.stages[set].take().map(|stage| stage as _),
            Some(mut stage) => {
                self.growths += core::mem::take(&mut stage.growths);
                stage.pending.drain(..).for_each(|event| EventWriter(self).send(event));
                self.reporting.as_mut().expect("it has lent the stage").stages[set] = Some(stage);
            }
        }
    }

    fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.pending.is_empty() && self.kept.ticks.is_empty()
    }

    fn clear(&mut self) {
        self.expired = 0;
        self.kept.clear();
        self.ready.clear();
        self.pending.clear();
    }

    fn tick(&mut self, _: &Storage) {
        // The swap comes first, so that a panic in an event's `Drop` cannot hold the new ones back.
        core::mem::swap(&mut self.ready, &mut self.pending);
        if self.kept.is_counting() {
            let bytes = self.kept.bytes();
            self.kept.tick(&mut self.pending);
            self.growths += u64::from(self.kept.bytes() != bytes);
        }
        self.expired = self.pending.len();
        self.pending.clear();
    }

    fn shrink_to_fit(&mut self) {
        self.ready.shrink_to_fit();
        self.pending.shrink_to_fit();
        self.kept.shrink_to_fit();
        self.reserved = 0;
        self.stages().for_each(Self::shrink_to_fit);
    }

    fn usage(&self) -> BufferUsage {
        let (len, peak) = (self.pending.len(), self.peak.max(self.ready.len()).max(self.pending.len()));
        let (capacity, bytes) = match size_of::<T>() {
            0 => (peak, 0),
            size => (self.capacity(), (self.ready.capacity() + self.pending.capacity()) * size),
        };
        let reporting = self.reporting.as_ref().map_or(0, |it| {
            size_of_val(&**it)
                + it.stages
                    .iter()
                    .flatten()
                    .map(|stage| size_of::<Self>() + stage.usage().bytes)
                    .sum::<usize>()
        });
        BufferUsage {
            len,
            peak,
            capacity,
            bytes: bytes + self.kept.bytes() + reporting,
            growths: self.growths,
        }
    }

    fn reset_usage(&mut self) {
        (self.peak, self.growths) = (0, 0);
    }

    fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.kept.ticks.sent.each_stamps(visit);
        self.kept.events.each_stamps(visit);
    }
}

/// Reads the events of one type: a system's parameter, or from [`World::events`](crate::World::events).
///
/// A system that runs once a tick and calls [`iter`](Self::iter) sees each event once, a tick after it was
/// sent, wherever it stands in the schedule. A system that is skipped in some ticks, as by `run_if`, calls
/// [`since`](Self::since) instead.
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
pub struct EventReader<'a, T> {
    ready: &'a [T],
    pending: &'a [T],
    kept: &'a Kept<T>,
    expired: usize,
    /// The world's ticks.
    ticks: u64,
}

impl<T: fmt::Debug> fmt::Debug for EventReader<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventReader").field("ready", &self.ready).field("pending", &self.pending).finish()
    }
}

impl<'a, T: 'static> EventReader<'a, T> {
    #[inline]
    pub(crate) fn new(channel: Option<&'a Channel<T>>, ticks: u64) -> Self {
        match channel {
            Some(Channel { ready, pending, kept, expired, .. }) => {
                Self { ready, pending, kept, expired: *expired, ticks }
            }
            None => Self { ready: &[], pending: &[], kept: Kept::EMPTY, expired: 0, ticks },
        }
    }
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

    /// The events that a cursor has not seen, oldest first. The cursor moves past each one that is taken.
    ///
    /// They end with those of [`iter`](Self::iter), and reach as far back as
    /// [`World::keep_events`](crate::World::keep_events) allows. Without that call, they are the events of the last
    /// whole tick only.
    ///
    /// ```
    /// use slotworld::prelude::*;
    /// struct Died;
    /// #[derive(Default)]
    /// struct Funerals { cursor: EventCursor, held: usize }
    ///
    /// fn mourn(deaths: EventReader<Died>, mut funerals: ResMut<Funerals>) {
    ///     funerals.held += deaths.since(&mut funerals.cursor).count();
    /// }
    ///
    /// let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// world.keep_events::<Died>(10);
    /// world.insert_resource(Funerals::default());
    /// schedule.add(mourn.run_if(|world: &World| world.ticks() % 10 == 0));
    /// for _ in 0..30 {
    ///     world.send(Died);
    ///     world.tick();
    ///     schedule.run(&mut world)?;
    /// }
    /// assert_eq!(world.resource::<Funerals>().unwrap().held, 30);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn since<'c>(
        &self,
        cursor: &'c mut EventCursor,
    ) -> impl ExactSizeIterator<Item = &'a T> + use<'a, 'c, T> {
        let ready = self.ready;
        self.unseen(ready.len(), cursor).map(move |at| at.unwrap_or_else(|at| &ready[at]))
    }

    /// What a cursor has not seen: each kept event, and then the position of each of this many ready ones.
    pub(super) fn unseen<'c>(
        &self,
        ready: usize,
        cursor: &'c mut EventCursor,
    ) -> impl ExactSizeIterator<Item = Result<&'a T, usize>> + use<'a, 'c, T> {
        let (kept, older) = (self.kept, self.kept.events.len());
        let next = if kept.is_counting() || cursor.tick == self.ticks { cursor.next } else { 0 };
        // A cursor from outside the game's state is past the end after a rollback.
        let seen = next.saturating_sub(kept.ticks.dropped).min((older + ready) as u64);
        *cursor = EventCursor { next: kept.ticks.dropped.wrapping_add(seen), tick: self.ticks };
        (seen as usize..older + ready).map(move |at| {
            cursor.next = cursor.next.wrapping_add(1);
            kept.events.get(at).ok_or_else(|| at - older)
        })
    }

    /// How many events were dropped before a cursor saw them. Ask before [`since`](Self::since), which moves
    /// the cursor past them. Events are counted from the call of [`World::keep_events`](crate::World::keep_events) on.
    ///
    /// # Panics
    ///
    /// If that has not been called, and the cursor has fallen behind: it has skipped a tick, or this world has dropped
    /// events that it left unread.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let (mut world, mut cursor) = (World::new(), EventCursor::default());
    /// world.keep_events::<u32>(2);
    /// for number in 0..5_u32 {
    ///     world.send(number);
    ///     world.tick();
    /// }
    /// assert_eq!(world.events::<u32>().missed(&cursor), 3);
    /// assert!(world.events::<u32>().since(&mut cursor).eq(&[3, 4]));
    /// assert_eq!(world.events::<u32>().missed(&cursor), 0);
    /// ```
    #[must_use]
    #[track_caller]
    pub fn missed(&self, cursor: &EventCursor) -> u64 {
        let name = Short(core::any::type_name::<T>());
        let has_kept_up = match self.ticks.saturating_sub(cursor.tick) {
            0 => true,
            1 => cursor.next >= self.expired as u64,
            _ => false,
        };
        assert!(
            has_kept_up || self.is_kept(),
            "the `{name}` events that a cursor has missed were not counted; call `World::keep_events::<{name}>` in set-up"
        );
        self.kept.ticks.dropped.saturating_sub(cursor.next)
    }

    /// Whether events are kept or counted beyond their tick.
    pub(super) fn is_kept(&self) -> bool {
        self.kept.is_counting()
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

impl<T> fmt::Debug for EventWriter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventWriter").field("pending", &self.0.pending.len()).finish()
    }
}
