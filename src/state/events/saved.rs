//! Events in snapshots. A channel's values are all its events, oldest first: the kept, the ready and the pending ones.

use super::Channel;
use super::kept::KeptTicks;
use crate::error::{Error, checked_reserve};
use crate::paged::{Allowance, Cloner, Copied, Copier, Hashed, Queue, Stamps};
use crate::state::difference::Difference;
use crate::state::kind::State;
use crate::state::registry::States;
use crate::state::saved::{Advice, Declaration, Ops, Saved, TypedKind};
use crate::state::section::{Loaded, SavedKind, Section};
use crate::state::set_up::{SetUp, Setting};
use crate::state::spelling::{DeltaSpelling, Note, Receiving, Sending};
use crate::state::views::{TypedValues, ValueList};
use crate::support::reserve::{expect_room, reserve_total};
use crate::support::sequence::Sequence;
use crate::support::unwind::Finally;
use crate::tables::{Component, Stacks, Storage};
use crate::value::{
    Cloned, Fault, Fingerprint, Hasher, Payload, Raw, SectionReader, Sections, Summer, Tag, ValueWriter,
    encode,
};
use alloc::{boxed::Box, collections::TryReserveError};
use core::{borrow::Borrow, ops::Range};
use serde::Serialize;

const PLAIN: Tag = b"EVNT";
/// For events of which some are kept, or have been.
const KEPT: Tag = b"KEPT";

pub(crate) static EVENTS: TypedKind = TypedKind {
    declared_as: SavedKind::Event,
    noun: "an event",
    advice: Advice {
        by_name: "; it is an event, which this call does not take",
        in_text: "; it is an event, and goes under the key `events` at the top",
        ..Advice::NONE
    },
    is_set: false,
    tags: &[(PLAIN, None), (KEPT, Some("kept-events"))],
    read: |tag, name, from| Ok(Box::new(EventCounts::read(tag == KEPT, name, from)?)),
    run_time: Declaration::of::<Raw, Channel<Raw>>,
    difference: |name, _| Difference::Events(name),
};

impl KeptTicks {
    /// For each tick, oldest first: its age and the number of its events. The ready events have age 1.
    pub(crate) fn ages(&self) -> impl ExactSizeIterator<Item = (u32, usize)> + DoubleEndedIterator + Clone {
        self.sent.iter().map(|&(sent, events)| (self.clock.wrapping_sub(sent) as u32, events))
    }

    pub(crate) fn push(&mut self, (age, events): (u32, usize)) {
        self.sent.push_back((self.clock.wrapping_sub(age.into()), events));
    }

    /// Counts one more event for the youngest tick, if that has this age. Says whether it has.
    pub(crate) fn add_to_youngest(&mut self, age: u32) -> bool {
        let sent = self.clock.wrapping_sub(age.into());
        self.sent.back_mut().filter(|tick| tick.0 == sent).map(|tick| tick.1 += 1).is_some()
    }

    /// Whether the ticks come oldest first, are older than the ready events, and have events.
    pub(super) fn is_possible(&self) -> bool {
        self.ages().is_sorted_by(|a, b| a.0 > b.0) && self.ages().all(|(age, events)| age >= 2 && events > 0)
    }

    pub(super) fn events(&self) -> usize {
        self.sent.iter().fold(0, |sum, tick| sum.saturating_add(tick.1))
    }

    fn follow(&mut self, source: Option<&Self>, copier: &mut Copier<'_>) {
        self.sent.follow(source.map(|it| &it.sent), &Copied, copier);
        copier.number(&mut self.dropped, source.map(|it| it.dropped));
        copier.number(&mut self.clock, source.map(|it| it.clock));
    }
}

/// How many events a channel has of each age. A save owns its `KeptTicks`, and a channel lends them.
#[derive(Clone, Copy, Default)]
pub(crate) struct EventCounts<K = KeptTicks> {
    pub(crate) kept: K,
    pub(crate) ready: usize,
    pub(crate) pending: usize,
}

impl<K: Borrow<KeptTicks>> EventCounts<K> {
    pub(in crate::state) fn total(&self) -> usize {
        self.kept.borrow().events().saturating_add(self.ready).saturating_add(self.pending)
    }

    pub(in crate::state) fn encode(&self, with_kept: bool, out: &mut ValueWriter<'_>) -> Result<(), Fault> {
        let kept = self.kept.borrow();
        if with_kept {
            encode(&(kept.dropped, Sequence(|| kept.ages())), out)?;
        }
        encode(&(self.ready, self.pending), out)
    }

    fn write_with(&self, section: Sections<'_>, values: Payload<'_>) -> Result<(), Fault> {
        let with_kept = !self.kept.borrow().is_empty();
        section(if with_kept { KEPT } else { PLAIN }, &|out| {
            self.encode(with_kept, out).and_then(|()| values(out))
        })
    }
}

impl EventCounts {
    pub(in crate::state) fn read(
        with_kept: bool,
        name: &str,
        from: &mut SectionReader<'_>,
    ) -> Result<Self, Error> {
        let mut kept = KeptTicks::default();
        if with_kept {
            kept.dropped = u64::from_le_bytes(from.array()?);
            from.list(12, |it| Ok((it.u32()?, it.size()?)))?.into_iter().for_each(|tick| kept.push(tick));
        }
        if !kept.is_possible() {
            return Err(Error::corrupt(format_args!(
                "the kept `{name}` events must come oldest first, and have an age of 2 or more"
            )));
        }
        Ok(Self { kept, ready: from.size()?, pending: from.size()? })
    }
}

impl Section for EventCounts {
    fn count(&self) -> usize {
        self.total()
    }

    fn write(&self, section: Sections<'_>) -> Result<(), Fault> {
        self.write_with(section, &|_| Ok(()))
    }
}

impl<T> Channel<T> {
    pub(in crate::state) fn counts(&self) -> EventCounts<&KeptTicks> {
        EventCounts { kept: &self.kept.ticks, ready: self.ready.len(), pending: self.pending.len() }
    }

    pub(in crate::state) fn events(&self) -> impl Iterator<Item = &T> {
        self.kept.events.iter().chain(&self.ready).chain(&self.pending)
    }

    #[inline]
    pub(in crate::state) fn event_at(&self, at: usize) -> Option<&T> {
        let recent = || self.ready.iter().chain(&self.pending).nth(at - self.kept.events.len());
        self.kept.events.get(at).or_else(recent)
    }

    pub(in crate::state) fn events_at(&self, positions: Range<usize>) -> impl Iterator<Item = &T> {
        positions.filter_map(|at| self.event_at(at))
    }

    pub(super) fn len(&self) -> usize {
        self.kept.events.len() + self.ready.len() + self.pending.len()
    }

    pub(in crate::state) fn set_up(&self) -> SetUp {
        SetUp::default().with(Setting::KeepEvents, Some(self.kept.window).filter(|&ticks| ticks > 0))
    }

    /// Makes at least the room that `source` has.
    pub(super) fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        reserve_total(&mut self.ready, source.capacity())?;
        reserve_total(&mut self.pending, source.capacity())?;
        self.kept.ticks.sent.reserve_like(&source.kept.ticks.sent)?;
        self.kept.events.reserve_like(&source.kept.events)
    }

    /// Fills a channel that has no events. Those that are neither kept nor ready are pending.
    pub(super) fn fill(&mut self, kept: usize, ready: usize, mut events: impl Iterator<Item = T>) {
        events.by_ref().take(kept).for_each(|event| self.kept.events.push_back(event));
        self.ready.extend(events.by_ref().take(ready));
        self.pending.extend(events);
    }

    pub(in crate::state) fn install(&mut self, counts: &EventCounts, events: impl Iterator<Item = T>) {
        self.kept.ticks.dropped = counts.kept.dropped;
        counts.kept.ages().for_each(|tick| self.kept.ticks.push(tick));
        self.fill(counts.kept.events(), counts.ready, events);
    }
}

impl<T: Component + Clone> Channel<T> {
    pub(in crate::state) fn restore(&mut self, source: &Self, cloner: &(impl Cloner<T> + Cloner<Option<T>>)) {
        let bytes = self.usage().bytes;
        // If a `Clone` panics, no events are better than some that the ticks miscount.
        let mut kept = Finally::new(&mut self.kept, |kept| kept.clear());
        kept.events.follow(Some(&source.kept.events), cloner, &mut Copier::plain());
        kept.cancel();
        self.kept.ticks.follow(Some(&source.kept.ticks), &mut Copier::plain());
        self.ready.clone_from(&source.ready);
        self.pending.clone_from(&source.pending);
        self.expired = source.expired;
        self.growths += u64::from(self.usage().bytes != bytes);
    }

    pub(in crate::state) fn capture(
        &mut self,
        source: Option<&Self>,
        cloner: &(impl Cloner<T> + Cloner<Option<T>>),
        copier: &mut Copier<'_>,
    ) {
        source.into_iter().for_each(|source| expect_room(self.reserve_like(source)));
        copier.number(&mut self.kept.window, source.map(|it| it.kept.window));
        copier.number(&mut self.expired, source.map(|it| it.expired));
        self.kept.events.follow(source.map(|it| &it.kept.events), cloner, copier);
        self.kept.ticks.follow(source.map(|it| &it.kept.ticks), copier);
        // A tick exchanges these two, so each needs the room of the larger.
        let room = source.map_or(0, |it| it.ready.capacity().max(it.pending.capacity()));
        for (list, from) in
            [(&mut self.ready, source.map(|it| &it.ready)), (&mut self.pending, source.map(|it| &it.pending))]
        {
            expect_room(reserve_total(list, room));
            copier.unstamped(list, from, cloner);
        }
    }
}

impl<T: Component> Ops<Channel<T>> {
    /// Takes another world's `keep_events`. It reserves nothing, since the number can come from anyone.
    pub(in crate::state) fn take_window(&self, set_up: SetUp, states: &mut States) {
        let window = set_up.get(Setting::KeepEvents).unwrap_or(0);
        if window != self.find(states).map_or(0, |channel| channel.kept.window) {
            self.make(states).kept.window = window;
        }
    }
}

impl<T: Component + Serialize> TypedValues for Queue<T> {
    type Value = T;

    fn positions(&self) -> (&Stamps, usize) {
        (self.slots().stamps(), self.slots().len())
    }

    fn value_at(&self, at: usize) -> Option<&T> {
        self.slots().get(at)?.as_ref()
    }

    fn fingerprint_of(&self, positions: Range<usize>, most: Allowance) -> Fingerprint {
        Fingerprint::of(&self.slots()[positions], most)
    }
}

/// An event's position among all changes with each tick, so these have no stamps.
impl<T: Component + Serialize> TypedValues for Channel<T> {
    type Value = T;

    fn positions(&self) -> (&Stamps, usize) {
        (Stamps::off(), self.len())
    }

    fn value_at(&self, at: usize) -> Option<&T> {
        self.event_at(at)
    }
}

impl<T: Component + Clone + Serialize> Saved for Ops<Channel<T>> {
    fn values<'a>(&self, states: &'a States) -> Option<&'a dyn ValueList> {
        Some(self.find(states)?)
    }

    fn paged_values<'a>(&self, states: &'a States) -> Option<&'a dyn ValueList> {
        Some(&self.find(states)?.kept.events)
    }

    fn set_up(&self, states: &States) -> SetUp {
        self.find(states).map(Channel::set_up).unwrap_or_default()
    }

    fn take_set_up(&self, set_up: SetUp, states: &mut States) {
        self.take_window(set_up, states);
    }

    fn restore(&self, from: &States, to: &mut States, _: &Storage) {
        self.make(to).restore(self.of(from), &Cloned);
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        let (channel, copy) = self.pair(from, to);
        copy.capture(channel, &Cloned, copier);
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        let channel = self.of(states);
        channel.counts().write_with(section, &|out| out.values(channel.events()))
    }

    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        let write = |channel: &Channel<T>, events, to: &mut Hasher<'_>| {
            to.put_rows(channel.events_at(events).map(|it| ((), it)))
        };
        match self.digest_by_pages(states, summer, (&write, &|slots, most| Fingerprint::of(slots, most)))? {
            Some(hash) => Ok(hash),
            None => self.hash_section(states, summer),
        }
    }

    fn install(&self, mut loaded: Loaded<'_>, to: &mut States, _: &Storage) {
        self.make(to).install(loaded.section(), loaded.values());
    }

    fn swap_sums(&self, states: [&mut States; 2]) {
        self.swap_page_sums(states);
    }

    fn spelling(&self) -> Option<&dyn DeltaSpelling> {
        Some(self)
    }

    fn reserve(&self, states: &mut States, items: u64) -> Result<(), Error> {
        checked_reserve(items, |items| self.make(states).reserve(items))
    }
}

impl<T: Component + Clone + Serialize> DeltaSpelling for Ops<Channel<T>> {
    fn write_delta(&self, to: Sending<'_, '_>) -> Result<(), Fault> {
        let none = Channel::default();
        let channels = to.states.map(|states| self.find(states).unwrap_or(&none));
        Channel::write_delta(channels, channels.map(|it| it as _), None, to)
    }

    fn read_delta(&self, from: Receiving<'_, '_>) -> Result<(), Error> {
        self.read_events(from, &|from, count| from.read_values(count))
    }

    fn undo(&self, note: Note, states: [&mut States; 2], stacks: &mut Stacks) {
        self.undo_events(note, states, stacks);
    }
}
