//! Events in snapshots. A channel's values are all its events, oldest first: the kept, the ready and the pending ones.

use super::Channel;
use super::kept::KeptTicks;
use crate::error::{Error, checked_reserve};
use crate::paged::Stamps;
use crate::state::difference::Difference;
use crate::state::kind::State;
use crate::state::registry::States;
use crate::state::saved::{Declaration, Ops, Saved, TypedKind};
use crate::state::section::{Loaded, SavedKind, Section};
use crate::state::set_up::{SetUp, Setting};
use crate::state::spelling::{DeltaSpelling, Note, Receiving, Sending};
use crate::state::views::{TypedValues, ValueList};
use crate::support::reserve::{expect_room, reserve_total};
use crate::support::sequence::Sequence;
use crate::support::unwind::Finally;
use crate::tables::{Component, Stacks, Storage, stretches};
use crate::value::{
    DeltaReader, DeltaWriter, EncodeRows, Fault, Payload, Raw, SectionReader, Sections, Tag, encode, require,
};
use alloc::{boxed::Box, collections::TryReserveError};
use core::{borrow::Borrow, mem::swap, ops::Range};
use serde::Serialize;

const PLAIN: Tag = b"EVNT";
/// For events of which some are kept, or have been.
const KEPT: Tag = b"KEPT";

pub(crate) static EVENTS: TypedKind = TypedKind {
    declared_as: SavedKind::Event,
    noun: "an event",
    not_taken: "; it is an event, which this call does not take",
    is_set: false,
    tags: &[(PLAIN, None), (KEPT, Some("kept-events"))],
    read: read_section,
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
    fn is_possible(&self) -> bool {
        self.ages().is_sorted_by(|a, b| a.0 > b.0) && self.ages().all(|(age, events)| age >= 2 && events > 0)
    }

    fn events(&self) -> usize {
        self.sent.iter().fold(0, |sum, tick| sum.saturating_add(tick.1))
    }

    fn copy_from(&mut self, source: &Self) {
        self.sent.clone_from(&source.sent);
        (self.dropped, self.clock) = (source.dropped, source.clock);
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
    fn total(&self) -> usize {
        self.kept.borrow().events().saturating_add(self.ready).saturating_add(self.pending)
    }

    fn write_with(&self, section: Sections<'_>, values: Payload<'_>) -> Result<(), Fault> {
        let kept = self.kept.borrow();
        section(if kept.is_empty() { PLAIN } else { KEPT }, &|out| {
            if !kept.is_empty() {
                encode(&(kept.dropped, Sequence(|| kept.ages())), out)?;
            }
            encode(&(self.ready, self.pending), out).and_then(|()| values(out))
        })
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

fn read_section(tag: Tag, name: &str, from: &mut SectionReader<'_>) -> Result<Box<dyn Section>, Error> {
    let mut kept = KeptTicks::default();
    if tag == KEPT {
        kept.dropped = u64::from_le_bytes(from.array()?);
        from.list(12, |it| Ok((it.u32()?, it.size()?)))?.into_iter().for_each(|tick| kept.push(tick));
    }
    if !kept.is_possible() {
        return Err(Error::corrupt(format_args!(
            "the kept `{name}` events must come oldest first, and have an age of 2 or more"
        )));
    }
    Ok(Box::new(EventCounts { kept, ready: from.size()?, pending: from.size()? }))
}

impl<T> Channel<T> {
    fn counts(&self) -> EventCounts<&KeptTicks> {
        EventCounts { kept: &self.kept.ticks, ready: self.ready.len(), pending: self.pending.len() }
    }

    fn events(&self) -> impl Iterator<Item = &T> {
        self.kept.events.iter().chain(&self.ready).chain(&self.pending)
    }

    /// Gives a copy the set-up of `source`, and at least its room.
    fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        reserve_total(&mut self.ready, source.capacity())?;
        reserve_total(&mut self.pending, source.capacity())?;
        self.kept.window = source.kept.window;
        self.kept.reserve_total(source.kept.ticks.sent.capacity(), source.kept.events.capacity())
    }

    /// Fills a channel that has only its kept ticks. The events that are neither kept nor ready are pending.
    fn fill(&mut self, ready: usize, mut events: impl Iterator<Item = T>) {
        self.kept.events.extend(events.by_ref().take(self.kept.ticks.events()));
        self.ready.extend(events.by_ref().take(ready));
        self.pending.extend(events);
    }
}

/// Events have no stamps, and are always copied and hashed whole.
impl<T: Component + Serialize> TypedValues for Channel<T> {
    type Value = T;

    fn positions(&self) -> (&Stamps, usize) {
        (Stamps::off(), self.kept.events.len() + self.ready.len() + self.pending.len())
    }

    fn value_at(&self, at: usize) -> Option<&T> {
        self.events().nth(at)
    }
}

impl<T: Component + Clone + Serialize> Saved for Ops<Channel<T>> {
    fn values<'a>(&self, states: &'a States) -> Option<&'a dyn ValueList> {
        Some(self.find(states)?)
    }

    fn set_up(&self, states: &States) -> SetUp {
        SetUp::default()
            .with(Setting::KeepEvents, self.find(states).map(|it| it.kept.window).filter(|&ticks| ticks > 0))
    }

    /// It reserves nothing, since the number can come from anyone.
    fn take_set_up(&self, set_up: SetUp, states: &mut States) {
        if set_up != self.set_up(states) {
            self.make(states).kept.window = set_up.get(Setting::KeepEvents).unwrap_or(0);
        }
    }

    fn restore(&self, from: &States, to: &mut States, _: &Storage) {
        let (source, channel) = (self.of(from), self.make(to));
        let bytes = channel.usage().bytes;
        // If a `Clone` panics, no events are better than some that the ticks miscount.
        let mut kept = Finally::new(&mut channel.kept, |kept| kept.clear());
        kept.events.clone_from(&source.kept.events);
        kept.cancel();
        channel.kept.ticks.copy_from(&source.kept.ticks);
        channel.ready.clone_from(&source.ready);
        channel.pending.clone_from(&source.pending);
        channel.expired = source.expired;
        channel.growths += u64::from(channel.usage().bytes != bytes);
    }

    fn capture(&self, from: &States, to: &mut States, storage: &Storage) {
        expect_room(self.make(to).reserve_like(self.of(from)));
        self.restore(from, to, storage);
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        let channel = self.of(states);
        channel.counts().write_with(section, &|out| out.values(channel.events()))
    }

    fn install(&self, mut loaded: Loaded<'_>, to: &mut States, _: &Storage) {
        let (counts, channel) = (loaded.section::<EventCounts>(), self.make(to));
        channel.kept.ticks.copy_from(&counts.kept);
        channel.fill(counts.ready, loaded.values());
    }

    fn exchange(&self, states: [&mut States; 2]) {
        let [a, b] = states.map(|states| self.make(states));
        swap(&mut a.kept, &mut b.kept);
        swap(&mut a.ready, &mut b.ready);
        swap(&mut a.pending, &mut b.pending);
    }

    fn spelling(&self) -> Option<&dyn DeltaSpelling> {
        Some(self)
    }

    fn reserve(&self, states: &mut States, items: u64) -> Result<(), Error> {
        checked_reserve(items, |items| self.make(states).reserve(items))
    }
}

/// The new events are a stretch of the old ones and then some more. So are the ticks that have kept events.
impl<T: Component + Clone + Serialize> DeltaSpelling for Ops<Channel<T>> {
    fn write_delta(&self, to: Sending<'_, '_>) -> Result<(), Fault> {
        let none = Channel::default();
        let channels = to.states.map(|states| self.find(states).unwrap_or(&none));
        write_change(channels.map(|it| (it.counts(), it as &dyn EncodeRows)), to)
    }

    fn read_delta(&self, mut from: Receiving<'_, '_>) -> Result<(), Error> {
        let (channel, next) = (self.make(from.states), self.make(from.aside));
        next.clear();
        expect_room(next.reserve_like(channel));
        let (new, shared) =
            read_change(&mut from.input.reader, channel.counts(), from.ticks, &mut next.kept.ticks)?;
        let (ready, more) = (new.ready, new.total() - shared.len());
        from.read_values(more)?;
        let old = self.of(from.states).events().skip(shared.start).take(shared.len()).cloned();
        self.make(from.aside).fill(ready, old.chain(from.stacks.take_many(more)));
        self.exchange([from.states, from.aside]);
        (from.note)(Note::default());
        Ok(())
    }

    fn undo(&self, _: Note, states: [&mut States; 2], _: &mut Stacks) {
        self.exchange(states);
    }
}

// What follows is not generic, so that it is compiled once and not for each type of event.

/// A tick that has kept events, as it is some ticks later.
fn aged((age, events): (u32, usize), ticks: u64) -> (u32, usize) {
    (age.wrapping_add(ticks as u32), events)
}

fn write_stretch(out: &mut DeltaWriter<'_>, stretch: Range<usize>) {
    out.size(stretch.start);
    out.size(stretch.len());
}

/// Reads a stretch of a list of this length.
fn read_stretch(reader: &mut DeltaReader<'_>, len: usize) -> Result<Range<usize>, Error> {
    let start = reader.size()?;
    let end = start.saturating_add(reader.size()?);
    require(end <= len, "it keeps events that do not exist").map(|()| start..end)
}

fn write_change(
    [(old, old_events), (new, events)]: [(EventCounts<&KeptTicks>, &dyn EncodeRows); 2],
    Sending { ticks, out, comparer, .. }: Sending<'_, '_>,
) -> Result<(), Fault> {
    let (ticks, form) = (ticks[1].wrapping_sub(ticks[0]), out.pass.form());
    out.change(old.kept.dropped, new.kept.dropped);

    let (old_ticks, new_ticks) = (old.kept.ages().map(|tick| aged(tick, ticks)), new.kept.ages());
    let first = old_ticks.clone().position(|tick| Some(tick) == new.kept.ages().next()).unwrap_or(0);
    let shared = old_ticks.skip(first).zip(new.kept.ages()).take_while(|(old, new)| old == new).count();
    write_stretch(out, first..first + shared);
    out.size(new_ticks.len() - shared);
    for (age, events) in new_ticks.skip(shared) {
        out.number(age.into());
        out.size(events);
    }
    out.size(new.ready);
    out.size(new.pending);

    let first = match new.kept.is_empty() {
        true if ticks == 0 => 0,
        true => old.total() - old.pending,
        false => new.kept.dropped.wrapping_sub(old.kept.dropped).min(old.total() as u64) as usize,
    };
    let mut shared = 0;
    for rows in stretches(0..new.total().min(old.total() - first)) {
        old_events.encode_rows(form, first + rows.start..first + rows.end, &mut comparer.old)?;
        events.encode_rows(form, rows.clone(), &mut comparer.new)?;
        shared += (0..rows.len()).take_while(|&at| comparer.old.get(at) == comparer.new.get(at)).count();
        if shared < rows.end {
            break;
        }
    }
    write_stretch(out, first..first + shared);
    for rows in stretches(shared..new.total()) {
        events.encode_rows(form, rows.clone(), &mut comparer.new)?;
        comparer.new.span(0..rows.len()).write(&mut out.pass, out.bytes);
    }
    Ok(())
}

/// Reads the new counts, of which the ticks go to the empty `kept`, and the stretch of the old events that stays.
fn read_change<'k>(
    reader: &mut DeltaReader<'_>,
    old: EventCounts<&KeptTicks>,
    ticks: u64,
    kept: &'k mut KeptTicks,
) -> Result<(EventCounts<&'k KeptTicks>, Range<usize>), Error> {
    kept.dropped = reader.change(old.kept.dropped)?;
    let shared = read_stretch(reader, old.kept.sent.len())?;
    old.kept.ages().skip(shared.start).take(shared.len()).for_each(|tick| kept.push(aged(tick, ticks)));
    for _ in 0..reader.count()? {
        kept.push((reader.small()?, reader.size()?));
    }
    require(kept.is_possible(), "its kept events must come oldest first, and have an age of 2 or more")?;
    let new = EventCounts { kept: &*kept, ready: reader.size()?, pending: reader.size()? };
    let shared = read_stretch(reader, old.total())?;
    require(shared.len() <= new.total(), "it keeps more events than it has").map(|()| (new, shared))
}
