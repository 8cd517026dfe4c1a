//! Events in snapshots. A channel's values are all its events, oldest first: the kept, the ready and the pending ones.

use super::Channel;
use super::kept::KeptTicks;
use crate::error::{Error, checked_reserve};
use crate::paged::{Allowance, Copied, Copier, Hashed, Queue, Stamps};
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
    Cloned, DeltaReader, DeltaWriter, EncodeRows, Fault, Fingerprint, Payload, Raw, SectionReader, Sections,
    Summer, Tag, ValueWriter, encode, require,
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

    /// Makes at least the room that `source` has.
    fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        reserve_total(&mut self.ready, source.capacity())?;
        reserve_total(&mut self.pending, source.capacity())?;
        self.kept.ticks.sent.reserve_like(&source.kept.ticks.sent)?;
        self.kept.events.reserve_like(&source.kept.events)
    }

    fn swap_all_but_kept_events(&mut self, other: &mut Self) {
        swap(&mut self.kept.ticks, &mut other.kept.ticks);
        swap(&mut self.ready, &mut other.ready);
        swap(&mut self.pending, &mut other.pending);
    }

    /// Fills a channel that has no events. Those that are neither kept nor ready are pending.
    fn fill(&mut self, kept: usize, ready: usize, mut events: impl Iterator<Item = T>) {
        events.by_ref().take(kept).for_each(|event| self.kept.events.push_back(event));
        self.ready.extend(events.by_ref().take(ready));
        self.pending.extend(events);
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
        (Stamps::off(), self.kept.events.len() + self.ready.len() + self.pending.len())
    }

    fn value_at(&self, at: usize) -> Option<&T> {
        let recent = || self.ready.iter().chain(&self.pending).nth(at - self.kept.events.len());
        self.kept.events.get(at).or_else(recent)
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
        kept.events.follow(Some(&source.kept.events), &Cloned, &mut Copier::plain());
        kept.cancel();
        channel.kept.ticks.follow(Some(&source.kept.ticks), &mut Copier::plain());
        channel.ready.clone_from(&source.ready);
        channel.pending.clone_from(&source.pending);
        channel.expired = source.expired;
        channel.fit_encoded();
        channel.growths += u64::from(channel.usage().bytes != bytes);
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        let (channel, copy) = self.pair(from, to);
        channel.into_iter().for_each(|channel| expect_room(copy.reserve_like(channel)));
        copier.number(&mut copy.kept.window, channel.map(|it| it.kept.window));
        copier.number(&mut copy.expired, channel.map(|it| it.expired));
        copy.kept.events.follow(channel.map(|it| &it.kept.events), &Cloned, copier);
        copy.kept.ticks.follow(channel.map(|it| &it.kept.ticks), copier);
        // A tick exchanges these two, so each needs the room of the larger.
        let room = channel.map_or(0, |it| it.ready.capacity().max(it.pending.capacity()));
        for (list, source) in [
            (&mut copy.ready, channel.map(|it| &it.ready)),
            (&mut copy.pending, channel.map(|it| &it.pending)),
        ] {
            expect_room(reserve_total(list, room));
            copier.unstamped(list, source, &Cloned);
        }
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        let channel = self.of(states);
        channel.counts().write_with(section, &|out| out.values(channel.events()))
    }

    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        let cached = states.cached().and_then(|states| self.find_mut(states));
        let is_cached = cached.map_or(Ok(false), |it| it.encoded.update(&it.kept.events, summer))?;
        let channel @ Channel { kept, encoded, ready, pending, .. } = self.of(states);
        let events = |out: &mut ValueWriter<'_>| match is_cached && out.is_plain() {
            true => encoded.write(&kept.events, out).and_then(|()| out.values(ready.iter().chain(pending))),
            false => out.values(channel.events()),
        };
        summer.hasher.hash(|hasher| {
            channel.counts().write_with(&mut |_, payload| hasher.put_payload(payload), &events)
        })
    }

    fn install(&self, mut loaded: Loaded<'_>, to: &mut States, _: &Storage) {
        let (counts, channel) = (loaded.section::<EventCounts>(), self.make(to));
        channel.kept.ticks.dropped = counts.kept.dropped;
        counts.kept.ages().for_each(|tick| channel.kept.ticks.push(tick));
        channel.fill(counts.kept.events(), counts.ready, loaded.values());
        channel.fit_encoded();
    }

    /// A base's digest then encodes only the events in which it differs from the world.
    fn swap_sums(&self, states: [&mut States; 2]) {
        self.in_both(states).into_iter().for_each(|(a, b)| swap(&mut a.encoded, &mut b.encoded));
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
        let [old, new] = channels.map(|it| &it.kept.events);
        let is_same = |events, old_start| new.has_same_items(events, old, old_start);
        write_change(channels.map(|it| (it.counts(), it as &dyn EncodeRows)), &is_same, to)
    }

    /// The kept events that stay are not touched. All else is built aside.
    fn read_delta(&self, mut from: Receiving<'_, '_>) -> Result<(), Error> {
        let (channel, next) = (self.make(from.states), self.make(from.aside));
        next.clear();
        if channel.kept.ticks.sent.slots().stamps().is_on() {
            next.kept.ticks.sent.each_stamps(&mut Stamps::start);
        }
        expect_room(next.reserve_like(channel));
        let (new, shared) =
            read_change(&mut from.input.reader, channel.counts(), from.ticks, &mut next.kept.ticks)?;
        let (new_kept, ready, more) = (new.kept.events(), new.ready, new.total() - shared.len());
        let old_kept = channel.kept.events.len();
        let staying =
            shared.start.min(old_kept)..shared.end.min(old_kept).min(shared.start.saturating_add(new_kept));
        from.read_values(more)?;
        let (channel, next) = (self.make(from.states), self.make(from.aside));
        let moving =
            (shared.start + staying.len()..shared.end).filter_map(|at| channel.value_at(at)).cloned();
        next.fill(new_kept - staying.len(), ready, moving.chain(from.stacks.take_many(more)));

        let (events, arrived) = (&mut channel.kept.events, next.kept.events.len());
        (0..staying.start).filter_map(|_| events.pop_front()).for_each(|event| from.stacks.put(event));
        (from.note)([DROPPED_OLDEST, staying.start as u64]);
        (staying.end..old_kept).filter_map(|_| events.pop_back()).for_each(|event| from.stacks.put(event));
        (from.note)([DROPPED_YOUNGEST, (old_kept - staying.end) as u64]);
        (0..arrived).filter_map(|_| next.kept.events.pop_front()).for_each(|event| events.push_back(event));
        channel.swap_all_but_kept_events(next);
        channel.fit_encoded();
        (from.note)([EXCHANGED, arrived as u64]);
        Ok(())
    }

    fn undo(&self, [edit, count]: Note, states: [&mut States; 2], stacks: &mut Stacks) {
        let [channel, aside] = states.map(|states| self.make(states));
        let events = &mut channel.kept.events;
        match edit {
            DROPPED_OLDEST => (0..count).for_each(|_| events.push_front(stacks.take())),
            DROPPED_YOUNGEST => (0..count).for_each(|_| events.push_back(stacks.take())),
            _ => {
                (0..count).filter_map(|_| events.pop_back()).for_each(|event| stacks.put(event));
                channel.swap_all_but_kept_events(aside);
            }
        }
    }
}

// The edits that notes name.
const DROPPED_OLDEST: u64 = 0;
const DROPPED_YOUNGEST: u64 = 1;
const EXCHANGED: u64 = 2;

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
    is_same: &dyn Fn(Range<usize>, usize) -> bool,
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
        if is_same(rows.clone(), first + rows.start) {
            shared = rows.end;
            continue;
        }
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
