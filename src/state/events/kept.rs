//! Events that stay for more than one tick, and the cursors that read them.

use crate::paged::Queue;
use crate::support::reserve::MAX_RESERVE;
use crate::support::unwind::{Finally, visit_all};
use alloc::collections::TryReserveError;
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

/// The ticks that had the events which are kept.
#[derive(Default)]
pub(crate) struct KeptTicks {
    /// How many events have been dropped, which is also the number of the oldest one that is kept.
    pub(crate) dropped: u64,
    /// Oldest first: the clock when a tick's events were sent, and their number.
    pub(super) sent: Queue<(u64, usize)>,
    /// It counts ticks. Only its distance from the times in `sent` is game state.
    pub(super) clock: u64,
}

impl KeptTicks {
    /// Whether it holds no game state.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.dropped == 0 && self.sent.is_empty()
    }
}

/// The events of a channel that are older than the ready ones.
pub(super) struct Kept<T> {
    /// For how many ticks an event can be read, or 0 if the game has not said. This is set-up.
    pub(super) window: u32,
    /// Oldest first.
    pub(super) events: Queue<T>,
    pub(super) ticks: KeptTicks,
}

impl<T: 'static> Kept<T> {
    /// What a world that has never met the type shows.
    pub(super) const EMPTY: &'static Self = &Self::new();
}

impl<T> Kept<T> {
    pub(super) const fn new() -> Self {
        let ticks = KeptTicks { dropped: 0, sent: Queue::new(), clock: 0 };
        Self { window: 0, events: Queue::new(), ticks }
    }

    /// Whether events are numbered across ticks. A count that a save has brought goes on in any world.
    #[inline]
    pub(super) fn is_counting(&self) -> bool {
        self.window > 0 || !self.ticks.is_empty()
    }

    /// Counts a tick: it drops what has become too old, and takes the events that were ready.
    pub(super) fn tick(&mut self, ready: &mut Vec<T>) {
        self.ticks.clock = self.ticks.clock.wrapping_add(1);
        let (clock, window) = (self.ticks.clock, u64::from(self.window));
        let stale = self.ticks.sent.iter().take_while(|tick| clock.wrapping_sub(tick.0) > window).count();
        let expired: usize = (0..stale).filter_map(|_| self.ticks.sent.pop_front()).map(|tick| tick.1).sum();
        self.ticks.dropped = self.ticks.dropped.wrapping_add(expired as u64);
        // The old events go first to make room, and the others follow even if a `Drop` panics.
        let mut kept = Finally::new(self, |kept| {
            if window < 2 {
                kept.ticks.dropped = kept.ticks.dropped.wrapping_add(ready.len() as u64);
                ready.clear();
            } else if !ready.is_empty() {
                kept.ticks.sent.push_back((clock.wrapping_sub(2), ready.len()));
                ready.drain(..).for_each(|event| kept.events.push_back(event));
            }
        });
        visit_all((0..expired).filter_map(|_| kept.events.pop_front()), drop);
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
        self.ticks.sent.reserve_total(ticks)?;
        self.events.reserve_total(events)
    }

    pub(super) fn clear(&mut self) {
        self.ticks.dropped = 0;
        self.ticks.sent.clear();
        self.events.clear();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.ticks.sent.shrink_to_fit();
        self.events.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        self.ticks.sent.bytes() + self.events.bytes()
    }
}
