//! The events that wait for the next update of each [`Effects`](crate::Effects).
//!
//! A frame can play many ticks, and an event lasts for one. So before a world leaves a state, it copies that state's
//! events to an inbox for each reader. Inboxes are no part of the game's state, and a restore leaves them alone.

use crate::state::{Channel, EventReader, States};
use crate::support::reserve::{BufferUsage, heap_bytes, reserve_total};
use crate::tables::Component;
use alloc::{boxed::Box, collections::TryReserveError, sync::Arc, vec::Vec};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::{any::Any, ops::Range};

/// What a reader shares with its inbox: whether it has read all that is there. A reader has only `&World`, so it
/// leaves the emptying to the world.
pub(super) type Receipt = Arc<AtomicBool>;

/// One thing that the world has gone through.
pub(super) enum Note {
    /// It has been at this tick, with the events at these positions.
    Tick(u64, Range<usize>),
    /// It has loaded a save that was made at this tick.
    Load(u64),
}

pub(super) struct Inbox<T> {
    /// That of the events' channel.
    pub(super) key: u64,
    receipt: Receipt,
    pub(super) notes: Vec<Note>,
    pub(super) events: Vec<T>,
    /// How many ticks it has been asked to make room for.
    pub(super) ticks: usize,
    /// How many events a tick it has room for.
    pub(super) per_tick: usize,
    peak: usize,
    growths: u64,
}

impl<T: Component + Clone> Inbox<T> {
    /// The events of the last whole tick.
    pub(super) fn ready<'a>(&self, states: &'a States) -> &'a [T] {
        EventReader::new(states.get_as(self.key), 0).iter().as_slice()
    }

    /// Makes room for this many ticks, each with the events that have been reserved for.
    pub(super) fn reserve(&mut self, states: &States, ticks: usize) -> Result<(), TryReserveError> {
        let per_tick = states.get_as(self.key).map_or(0, Channel::<T>::reserved);
        reserve_total(&mut self.notes, ticks)?;
        reserve_total(&mut self.events, ticks.saturating_mul(per_tick))?;
        (self.ticks, self.per_tick) = (self.ticks.max(ticks), per_tick);
        Ok(())
    }

    /// Adds a note, after dropping those that have been read.
    fn add(&mut self, note: impl FnOnce(&mut Vec<T>) -> Note) {
        if self.receipt.swap(false, Relaxed) {
            self.notes.clear();
            self.events.clear();
        }
        let room = (self.notes.capacity(), self.events.capacity());
        let note = note(&mut self.events);
        self.notes.push(note);
        self.growths += u64::from(room != (self.notes.capacity(), self.events.capacity()));
        self.peak = self.peak.max(self.events.len());
    }
}

/// An inbox of any type.
trait AnyInbox: Any + Send + Sync {
    fn receipt(&self) -> &Receipt;
    fn note_tick(&mut self, states: &States, tick: u64);
    fn note_load(&mut self, tick: u64);
    fn fit(&mut self, states: &States) -> Result<(), TryReserveError>;
    fn shrink_to_fit(&mut self);
    /// The key of its channel, and its figures.
    fn usage(&self) -> (u64, BufferUsage);
    fn reset_usage(&mut self);
}

impl<T: Component + Clone> AnyInbox for Inbox<T> {
    fn receipt(&self) -> &Receipt {
        &self.receipt
    }

    fn note_tick(&mut self, states: &States, tick: u64) {
        let ready = self.ready(states);
        self.add(|events| {
            let start = events.len();
            events.extend_from_slice(ready);
            Note::Tick(tick, start..events.len())
        });
    }

    fn note_load(&mut self, tick: u64) {
        self.add(|_| Note::Load(tick));
    }

    fn fit(&mut self, states: &States) -> Result<(), TryReserveError> {
        self.reserve(states, self.ticks)
    }

    fn shrink_to_fit(&mut self) {
        self.notes.shrink_to_fit();
        self.events.shrink_to_fit();
    }

    fn usage(&self) -> (u64, BufferUsage) {
        let (len, peak, growths) = (self.events.len(), self.peak, self.growths);
        let capacity = if size_of::<T>() == 0 { peak } else { self.events.capacity() };
        let bytes = size_of::<Self>() + heap_bytes(&self.notes) + heap_bytes(&self.events);
        (self.key, BufferUsage { len, peak, capacity, bytes, growths })
    }

    fn reset_usage(&mut self) {
        (self.peak, self.growths) = (0, 0);
    }
}

/// The inboxes of one world.
#[derive(Default)]
pub(crate) struct Inboxes {
    list: Vec<Box<dyn AnyInbox>>,
    /// Whether they take no notes, since a step check is running its step again.
    pub(crate) is_muted: bool,
}

impl Inboxes {
    /// Adds one for the channel of this key. It goes once the receipt has been dropped.
    pub(super) fn open<T: Component + Clone>(&mut self, key: u64) -> Receipt {
        let (receipt, notes, events) = (Receipt::default(), Vec::new(), Vec::<T>::new());
        let own = Arc::clone(&receipt);
        self.list.push(Box::new(Inbox {
            key,
            receipt: own,
            notes,
            events,
            ticks: 0,
            per_tick: 0,
            peak: 0,
            growths: 0,
        }));
        receipt
    }

    fn position(&self, receipt: &Receipt) -> Option<usize> {
        self.list.iter().position(|inbox| Arc::ptr_eq(inbox.receipt(), receipt))
    }

    /// The inbox that a receipt is for, if it is one of these.
    pub(super) fn get<T: Component>(&self, receipt: &Receipt) -> Option<&Inbox<T>> {
        (&*self.list[self.position(receipt)?] as &dyn Any).downcast_ref()
    }

    pub(super) fn get_mut<T: Component>(&mut self, receipt: &Receipt) -> Option<&mut Inbox<T>> {
        let at = self.position(receipt)?;
        (&mut *self.list[at] as &mut dyn Any).downcast_mut()
    }

    /// The inboxes whose readers still exist.
    fn in_use(&mut self) -> impl Iterator<Item = &mut Box<dyn AnyInbox>> {
        self.list.retain(|inbox| Arc::strong_count(inbox.receipt()) > 1);
        self.list.iter_mut()
    }

    /// Notes the state that a tick, a delta, a restore or a load is about to replace.
    pub(crate) fn note_tick(&mut self, states: &States, tick: u64) {
        if !self.is_muted {
            self.in_use().for_each(|inbox| inbox.note_tick(states, tick));
        }
    }

    /// Notes that a load has brought the world to this tick.
    pub(crate) fn note_load(&mut self, tick: u64) {
        if !self.is_muted {
            self.in_use().for_each(|inbox| inbox.note_load(tick));
        }
    }

    /// Gives each the room that has been reserved for its events.
    pub(crate) fn fit(&mut self, states: &States) -> Result<(), TryReserveError> {
        self.in_use().try_for_each(|inbox| inbox.fit(states))
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.in_use().for_each(|inbox| inbox.shrink_to_fit());
    }

    pub(super) fn usage(&self) -> impl Iterator<Item = (u64, BufferUsage)> {
        self.list.iter().map(|inbox| inbox.usage())
    }

    pub(super) fn reset_usage(&mut self) {
        self.in_use().for_each(|inbox| inbox.reset_usage());
    }
}
