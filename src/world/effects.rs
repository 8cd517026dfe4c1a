//! [`Effects`]: telling code outside the snapshot of each event once, however often its tick is replayed.

use super::definition::World;
use super::inboxes::{Inbox, Note, Receipt};
use crate::state::{Channel, State};
use crate::support::name::Short;
use crate::support::reserve::{expect_room, reserve_total};
use crate::tables::Component;
use crate::value::tagged;
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};
use core::sync::atomic::Ordering::Relaxed;
use core::{any::type_name, fmt};
use serde::Serialize;

/// What has become of an event. Each is `Happened` once, and later either `Cancelled` or `Confirmed`.
///
/// `id` is the same both times. Each reader counts them from 0. `tick` is [`World::ticks`] at the time when the event
/// could be read, so it is 1 for an event of the first step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are the same in each variant")]
pub enum Effect<T> {
    /// It has been sent, perhaps on a wrong guess. Start its sound or its particles now.
    Happened { event: T, id: u64, tick: u64 },
    /// A rollback has taken it back. Stop what it started.
    Cancelled { event: T, id: u64, tick: u64 },
    /// No rollback can cancel it any more. Do what cannot be undone, such as granting an achievement.
    Confirmed { event: T, id: u64, tick: u64 },
}

impl<T> Effect<T> {
    /// The same with another form of the event, such as a clone.
    #[must_use]
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Effect<U> {
        match self {
            Self::Happened { event, id, tick } => Effect::Happened { event: convert(event), id, tick },
            Self::Cancelled { event, id, tick } => Effect::Cancelled { event: convert(event), id, tick },
            Self::Confirmed { event, id, tick } => Effect::Confirmed { event: convert(event), id, tick },
        }
    }
}

/// An event that is not yet confirmed.
struct Entry<T> {
    event: T,
    tick: u64,
    /// Its place among the events of its tick.
    position: usize,
    /// The hash of what identifies it.
    identity: u64,
    /// It has one once it has been reported.
    id: Option<u64>,
    /// Whether the latest playing of its tick lacked it.
    is_gone: bool,
}

/// Reports each event of one type once, however often rollbacks replay its tick. Sounds, particles and achievements use
/// it. It comes from [`World::effects`], and is no part of the game's state.
///
/// ```
/// use slotworld::{Effect, prelude::*};
///
/// let (schema, mut world) = (Schema::new().event::<char>("sound"), World::new());
/// let (mut sounds, mut start) = (world.effects::<char>(), Checkpoint::new());
/// schema.capture(&world, &mut start)?;
/// let mut listen = |world: &World, confirmed| {
///     let mut heard = Vec::new();
///     sounds.update(world, confirmed, |effect| match effect {
///         Effect::Happened { event, .. } => heard.push(format!("play {event}")),
///         Effect::Cancelled { event, .. } => heard.push(format!("stop {event}")),
///         Effect::Confirmed { .. } => {}
///     });
///     heard
/// };
///
/// world.send('a');
/// world.send('b');
/// world.tick();
/// assert_eq!(listen(&world, 0), ["play a", "play b"]);
///
/// schema.restore(&mut world, &start)?; // `b` was a wrong guess
/// world.send('a');
/// world.tick();
/// assert_eq!(listen(&world, 1), ["stop b"]);
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct Effects<T> {
    receipt: Receipt,
    identify: Box<dyn Fn(&T) -> u64 + Send + Sync>,
    /// In order of tick and of position. All their ticks are after `confirmed`.
    entries: Vec<Entry<T>>,
    /// The old and the new entries of one tick, while they are matched.
    matching: Vec<Entry<T>>,
    confirmed: u64,
    /// The tick at which the world was last seen. Later entries wait for their ticks to be replayed.
    present: u64,
    next_id: u64,
}

type Report<'a, T> = &'a mut dyn FnMut(Effect<&T>);

impl<T: Component + Clone> Effects<T> {
    /// A reader of the channel of this key. Two events of one tick are the same if `identify` gives them one number.
    pub(crate) fn new(
        world: &mut World,
        key: u64,
        identify: impl Fn(&T) -> u64 + Send + Sync + 'static,
    ) -> Self {
        Self {
            receipt: world.inboxes.open::<T>(key),
            identify: Box::new(identify),
            entries: Vec::new(),
            matching: Vec::new(),
            confirmed: world.ticks,
            present: world.ticks,
            next_id: 0,
        }
    }

    /// Reports what has become of the events since the last update. Call it once in each frame, or more often.
    ///
    /// `confirmed` is the [tick](World::ticks) up to which no guess can prove wrong, such as that of the oldest frame of a
    /// ring. Events up to it are never reported again, nor corrected. A game with no rollback gives `u64::MAX`.
    ///
    /// A load ends the history: it confirms what has been played, and the ticks after it are new ones. So does a restore
    /// that leaves the world before the confirmed tick, as for a retry. After any other restore, an event is cancelled
    /// once its tick has been replayed without it, or skipped.
    ///
    /// Events wait in the world until an update, so drop a reader that you no longer update.
    ///
    /// # Panics
    ///
    /// If another world has made it. After a panic in `report`, some reports can be lost, but none is repeated.
    #[track_caller]
    pub fn update(&mut self, world: &World, confirmed: u64, mut report: impl FnMut(Effect<&T>)) {
        let Some(inbox) = world.inboxes.get(&self.receipt) else { another_world::<T>() };
        expect_room(self.fit(inbox));
        let unread = if self.receipt.swap(true, Relaxed) { &[] } else { &inbox.notes[..] };
        let mut history = unread.split(|note| matches!(note, Note::Load(_))).peekable();
        let mut loads =
            unread.iter().filter_map(|note| if let Note::Load(tick) = *note { Some(tick) } else { None });
        while let Some(notes) = history.next() {
            let noted = notes.iter().filter_map(|note| match note {
                Note::Tick(tick, events) => Some((*tick, &inbox.events[events.clone()])),
                Note::Load(_) => None,
            });
            let now = history.peek().is_none().then(|| (world.ticks, inbox.ready(&world.states)));
            self.follow(noted.chain(now), confirmed == u64::MAX, &mut report);
            loads.next().into_iter().for_each(|tick| self.start_over(tick, &mut report));
        }
        self.settle(confirmed, &mut report);
    }

    /// Ends a reader whose world is over. It confirms what the last update has found, so make one first if you can.
    pub fn finish(mut self, mut report: impl FnMut(Effect<&T>)) {
        self.start_over(0, &mut report);
    }

    /// Makes room for this many ticks, both to be unconfirmed and to be played between two updates. Each can have as
    /// many events as [`World::reserve_events`] or a budget has made room for. If that is raised later, the next update
    /// allocates once.
    ///
    /// # Panics
    ///
    /// If another world has made it, or that much memory cannot be had.
    #[track_caller]
    pub fn reserve(&mut self, world: &mut World, ticks: usize) {
        expect_room(self.try_reserve(world, ticks));
    }

    /// The same, with an error if the memory cannot be had.
    #[track_caller]
    pub(crate) fn try_reserve(&mut self, world: &mut World, ticks: usize) -> Result<(), TryReserveError> {
        let Some(inbox) = world.inboxes.get_mut::<T>(&self.receipt) else { another_world::<T>() };
        // An update also finds the tick that it has already seen.
        inbox.reserve(&world.states, ticks.saturating_add(1))?;
        self.fit(inbox)
    }

    /// Makes the room that follows from that of its inbox.
    fn fit(&mut self, inbox: &Inbox<T>) -> Result<(), TryReserveError> {
        // Each tick can have as many events that are gone as it has now. New ticks join before old ones are confirmed.
        reserve_total(&mut self.entries, inbox.ticks.saturating_mul(inbox.per_tick).saturating_mul(3))?;
        reserve_total(&mut self.matching, inbox.per_tick.saturating_mul(3 * inbox.ticks.min(1)))
    }

    /// Takes in the ticks that the world has been at since an update or a load, each with its events.
    fn follow<'a>(
        &mut self,
        ticks: impl DoubleEndedIterator<Item = (u64, &'a [T])> + Clone,
        has_no_rollback: bool,
        report: Report<'_, T>,
    ) {
        let last = ticks.clone().next_back().map_or(0, |(tick, _)| tick);
        for (tick, events) in ticks {
            // Netcode may replay confirmed ticks, but it then comes back. A world that stays behind has started over.
            let settled = if has_no_rollback { self.present } else { self.confirmed };
            if tick < self.present && tick.max(last) < settled {
                self.start_over(tick, report);
            }
            self.see(tick, events);
        }
    }

    /// Takes in that the world has been at a tick, with these events.
    fn see(&mut self, tick: u64, events: &[T]) {
        // What a restore has undone does not come back if its tick is skipped, as by a delta.
        let undone = self.entries.partition_point(|entry| entry.tick <= self.present);
        self.entries[undone..]
            .iter_mut()
            .take_while(|entry| entry.tick < tick)
            .for_each(|entry| entry.is_gone = true);
        self.present = tick;
        if tick <= self.confirmed {
            return;
        }
        self.matching.clear();
        self.matching.extend(events.iter().enumerate().map(|(position, event)| {
            let identity = (self.identify)(event);
            Entry { event: event.clone(), tick, position, identity, id: None, is_gone: false }
        }));
        let start = self.entries.partition_point(|entry| entry.tick < tick);
        let old = start..self.entries.partition_point(|entry| entry.tick <= tick);
        let reported = self.entries.drain(old).filter(|entry| entry.id.is_some());
        self.matching.extend(reported.map(|entry| Entry { is_gone: true, ..entry }));

        // Among equal events, the first new one takes the id of the first old one, and so on.
        self.matching.sort_unstable_by_key(|entry| (entry.identity, entry.is_gone, entry.id, entry.position));
        for equal in self.matching.chunk_by_mut(|a, b| a.identity == b.identity) {
            let (new, old) = equal.split_at_mut(equal.partition_point(|entry| !entry.is_gone));
            new.iter_mut().zip(old).for_each(|(new, old)| new.id = old.id.take());
        }
        self.matching.retain(|entry| !entry.is_gone || entry.id.is_some());
        self.matching.sort_unstable_by_key(|entry| (entry.position, entry.id));
        self.entries.splice(start..start, self.matching.drain(..));
    }

    /// Reports what is gone, then what is new, and then what this tick confirms.
    fn settle(&mut self, confirmed: u64, report: Report<'_, T>) {
        for Entry { event, id, tick, .. } in self.entries.extract_if(.., |entry| entry.is_gone) {
            id.into_iter().for_each(|id| report(Effect::Cancelled { event: &event, id, tick }));
        }
        let played = self.entries.iter_mut().take_while(|entry| entry.tick <= self.present);
        for entry in played.filter(|entry| entry.id.is_none()) {
            let id = *entry.id.insert(self.next_id);
            self.next_id += 1;
            report(Effect::Happened { event: &entry.event, id, tick: entry.tick });
        }
        self.confirmed = confirmed.min(self.present).max(self.confirmed);
        let end = self.entries.partition_point(|entry| entry.tick <= self.confirmed);
        for Entry { event, id, tick, .. } in self.entries.drain(..end) {
            id.into_iter().for_each(|id| report(Effect::Confirmed { event: &event, id, tick }));
        }
    }

    /// Closes the history at the present, and starts a new one at this tick.
    fn start_over(&mut self, tick: u64, report: Report<'_, T>) {
        self.entries.iter_mut().for_each(|entry| entry.is_gone |= entry.tick > self.present);
        self.settle(u64::MAX, report);
        (self.confirmed, self.present) = (tick, tick);
    }
}

impl<T> fmt::Debug for Effects<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (confirmed, waiting) = (self.confirmed, self.entries.len());
        f.debug_struct("Effects").field("confirmed", &confirmed).field("waiting", &waiting).finish()
    }
}

#[cold]
#[track_caller]
fn another_world<T>() -> ! {
    let name = Short(type_name::<T>());
    panic!("these effects of `{name}` follow another world; call `World::effects` on each new world")
}

/// A value that cannot be serialized could not be rolled back either. All such values count as equal.
fn identity(value: &impl Serialize) -> u64 {
    tagged::hash(value).unwrap_or(0)
}

impl World {
    /// A reader that reports each event of this type once, from the next tick on. An event of a replayed tick is the
    /// same as before if a save would hold the same for it.
    ///
    /// # Panics
    ///
    /// As [`events`](Self::events).
    #[must_use]
    #[track_caller]
    pub fn effects<T: Component + Clone + Serialize>(&mut self) -> Effects<T> {
        let _ = self.events::<T>();
        Effects::new(self, Channel::<T>::key(), identity)
    }

    /// Does what [`effects`](Self::effects) does, but takes two events of one tick for the same if they have equal
    /// keys. A collision that is replayed with a slightly different force then makes no second sound.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// #[derive(Clone)]
    /// struct Bump { pair: [Entity; 2], force: f32 }
    ///
    /// let bumps = World::new().effects_by(|bump: &Bump| bump.pair);
    /// ```
    ///
    /// # Panics
    ///
    /// As [`events`](Self::events).
    #[must_use]
    #[track_caller]
    pub fn effects_by<T: Component + Clone, K: Serialize>(
        &mut self,
        key: impl Fn(&T) -> K + Send + Sync + 'static,
    ) -> Effects<T> {
        let _ = self.events::<T>();
        Effects::new(self, Channel::<T>::key(), move |event| identity(&key(event)))
    }
}
