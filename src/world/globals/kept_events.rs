//! Events that stay for more than one tick, and the cursors that read them.

use crate::support::reserve::MAX_RESERVE;
use crate::support::unwind::Finally;
use alloc::collections::{TryReserveError, VecDeque};
use alloc::vec::Vec;

/// Remembers which events of one type a reader has seen. See
/// [`EventReader::since`](crate::EventReader::since).
///
/// Keep it in a resource or a component. It is then saved and rolled back with the events, so that each is
/// seen once. A new cursor starts at the oldest event that is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EventCursor {
    /// The number of the next event to read. Users' saves hold these fields, so they are fixed.
    pub(super) next: u64,
    /// The world's ticks at the last reading. Events that are not kept are numbered anew in each tick.
    pub(super) tick: u64,
}

/// What a save holds of kept events, before their values.
#[cfg(feature = "serde")]
#[derive(Clone, Default)]
pub(crate) struct KeptTicks {
    /// How many events have been dropped.
    pub(crate) dropped: u64,
    /// For each tick that had events, oldest first: its age and their number. The ready events have age 1.
    pub(crate) ticks: Vec<(u32, usize)>,
}

#[cfg(feature = "serde")]
impl KeptTicks {
    pub(crate) fn is_empty(&self) -> bool {
        self.dropped == 0 && self.ticks.is_empty()
    }

    /// Whether the ticks come oldest first, are older than the ready events, and have events.
    pub(crate) fn is_possible(&self) -> bool {
        self.ticks.is_sorted_by(|a, b| a.0 > b.0)
            && self.ticks.iter().all(|&(age, events)| age >= 2 && events > 0)
    }

    pub(crate) fn events(&self) -> usize {
        self.ticks.iter().fold(0, |sum, tick| sum.saturating_add(tick.1))
    }
}

/// The events of a channel that are older than the ready ones.
pub(crate) struct Kept<T> {
    /// For how many ticks an event can be read, or 0 if the game has not said. This is set-up.
    pub(crate) window: u32,
    /// How many events have been dropped, which is also the number of the oldest one here.
    pub(crate) dropped: u64,
    /// Oldest first.
    pub(crate) events: VecDeque<T>,
    /// For each tick that had any of them: the clock when they were sent, and their number.
    ticks: VecDeque<(u64, usize)>,
    /// It counts ticks. Only its distance from the times in `ticks` is game state.
    clock: u64,
}

impl<T: 'static> Kept<T> {
    /// What a world that has never met the type shows.
    pub(super) const EMPTY: &'static Self = &Self::new();
}

impl<T> Kept<T> {
    pub(super) const fn new() -> Self {
        Self { window: 0, dropped: 0, events: VecDeque::new(), ticks: VecDeque::new(), clock: 0 }
    }

    /// Whether it holds no game state.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.dropped == 0 && self.ticks.is_empty()
    }

    /// Whether events are numbered across ticks. A count that a save has brought goes on in any world.
    #[inline]
    pub(super) fn is_counting(&self) -> bool {
        self.window > 0 || !self.is_empty()
    }

    /// Counts a tick: it drops what has become too old, and takes the events that were ready.
    pub(super) fn tick(&mut self, ready: &mut Vec<T>) {
        self.clock = self.clock.wrapping_add(1);
        let (clock, window) = (self.clock, u64::from(self.window));
        let stale = self.ticks.iter().take_while(|tick| clock.wrapping_sub(tick.0) > window).count();
        let expired: usize = self.ticks.drain(..stale).map(|tick| tick.1).sum();
        self.dropped = self.dropped.wrapping_add(expired as u64);
        // The old events go first to make room, and the others follow even if a `Drop` panics.
        let mut kept = Finally::new(self, |kept| {
            if window < 2 {
                kept.dropped = kept.dropped.wrapping_add(ready.len() as u64);
                ready.clear();
            } else if !ready.is_empty() {
                kept.ticks.push_back((clock.wrapping_sub(2), ready.len()));
                kept.events.extend(ready.drain(..));
            }
        });
        kept.events.drain(..expired);
    }

    /// Makes room for a whole window in which each tick has this many events.
    pub(super) fn reserve(&mut self, per_tick: usize) -> Result<(), TryReserveError> {
        let ticks = if per_tick == 0 { 0 } else { self.window.saturating_sub(1) as usize };
        // A window too long to reserve for is one that is meant never to end, and it grows as it must.
        match ticks.saturating_mul(per_tick) {
            events @ ..=MAX_RESERVE => self.reserve_total(ticks, events),
            _ => Ok(()),
        }
    }

    fn reserve_total(&mut self, ticks: usize, events: usize) -> Result<(), TryReserveError> {
        self.ticks.try_reserve_exact(ticks.saturating_sub(self.ticks.len()))?;
        self.events.try_reserve_exact(events.saturating_sub(self.events.len()))
    }

    pub(super) fn clear(&mut self) {
        self.dropped = 0;
        self.ticks.clear();
        self.events.clear();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.ticks.shrink_to_fit();
        self.events.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        self.ticks.capacity() * size_of::<(u64, usize)>() + self.events.capacity() * size_of::<T>()
    }
}

#[cfg(feature = "serde")]
impl<T: Clone> Kept<T> {
    /// As in [`KeptTicks::ticks`].
    pub(crate) fn ages(&self) -> impl ExactSizeIterator<Item = (u32, usize)> {
        self.ticks.iter().map(|&(sent, events)| (self.clock.wrapping_sub(sent) as u32, events))
    }

    /// Gives a checkpoint the window of `source`, and at least its room.
    pub(crate) fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        self.window = source.window;
        self.reserve_total(source.ticks.capacity(), source.events.capacity())
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        // If a `Clone` panics, no events are better than some that `ticks` miscounts.
        let mut kept = Finally::new(&mut *self, |kept| kept.clear());
        kept.events.clone_from(&source.events);
        kept.cancel();
        self.ticks.clone_from(&source.ticks);
        (self.dropped, self.clock) = (source.dropped, source.clock);
    }

    /// Fills an empty one from a save, and takes its events from the front of `events`.
    pub(crate) fn load(&mut self, saved: &KeptTicks, events: &mut impl Iterator<Item = T>) {
        let clock = self.clock;
        self.dropped = saved.dropped;
        self.ticks.extend(saved.ticks.iter().map(|&(age, events)| (clock.wrapping_sub(age.into()), events)));
        self.events.extend(events.take(saved.events()));
    }
}
