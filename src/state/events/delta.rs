//! Events in a delta. The new events are a stretch of the old ones and then some more. So are the ticks that have kept
//! events.

use super::Channel;
use super::kept::KeptTicks;
use super::saved::EventCounts;
use crate::error::Error;
use crate::paged::Stamps;
use crate::state::kind::State;
use crate::state::registry::States;
use crate::state::saved::Ops;
use crate::state::spelling::{Note, Receiving, Sending};
use crate::support::reserve::expect_room;
use crate::tables::{Component, Stacks, stretches};
use crate::value::{DeltaReader, DeltaWriter, EncodeRows, Fault, require};
use core::{mem::swap, ops::Range};

/// For events that are more than their values: whether the rest of an old and a new one is equal, and how to write that
/// of a new one.
type Extras<'a> = Option<(&'a dyn Fn(usize, usize) -> bool, &'a dyn Fn(usize, &mut DeltaWriter<'_>))>;

impl<T> Channel<T> {
    /// Of two things, the first is the base's and the second the result's.
    pub(in crate::state) fn write_delta(
        channels: [&Self; 2],
        values: [&dyn EncodeRows; 2],
        extras: Extras<'_>,
        to: Sending<'_, '_>,
    ) -> Result<(), Fault> {
        let [old, new] = channels.map(|it| &it.kept.events);
        let is_same = |events, old_start| new.has_same_items(events, old, old_start);
        write_change([0, 1].map(|side| (channels[side].counts(), values[side])), &is_same, extras, to)
    }

    fn swap_all_but_kept_events(&mut self, other: &mut Self) {
        swap(&mut self.kept.ticks, &mut other.kept.ticks);
        swap(&mut self.ready, &mut other.ready);
        swap(&mut self.pending, &mut other.pending);
    }
}

impl<T: Component + Clone> Ops<Channel<T>> {
    /// The kept events that stay are not touched. All else is built aside. `read_new` puts this many events on the
    /// incoming stack.
    pub(in crate::state) fn read_events(
        &self,
        mut from: Receiving<'_, '_>,
        read_new: &dyn Fn(&mut Receiving<'_, '_>, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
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
        read_new(&mut from, more)?;
        let (channel, next) = (self.make(from.states), self.make(from.aside));
        let moving =
            (shared.start + staying.len()..shared.end).filter_map(|at| channel.event_at(at)).cloned();
        next.fill(new_kept - staying.len(), ready, moving.chain(from.stacks.take_many(more)));

        let (events, arrived) = (&mut channel.kept.events, next.kept.events.len());
        (0..staying.start).filter_map(|_| events.pop_front()).for_each(|event| from.stacks.put(event));
        (from.note)([DROPPED_OLDEST, staying.start as u64]);
        (staying.end..old_kept).filter_map(|_| events.pop_back()).for_each(|event| from.stacks.put(event));
        (from.note)([DROPPED_YOUNGEST, (old_kept - staying.end) as u64]);
        (0..arrived).filter_map(|_| next.kept.events.pop_front()).for_each(|event| events.push_back(event));
        channel.swap_all_but_kept_events(next);
        (from.note)([EXCHANGED, arrived as u64]);
        Ok(())
    }

    pub(in crate::state) fn undo_events(
        &self,
        [edit, count]: Note,
        states: [&mut States; 2],
        stacks: &mut Stacks,
    ) {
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
    extras: Extras<'_>,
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
        let has_same_extras = |at| extras.is_none_or(|(are_equal, _)| are_equal(first + at, at));
        let is_equal =
            |&at: &usize| comparer.old.get(at) == comparer.new.get(at) && has_same_extras(rows.start + at);
        shared += (0..rows.len()).take_while(is_equal).count();
        if shared < rows.end {
            break;
        }
    }
    write_stretch(out, first..first + shared);
    for rows in stretches(shared..new.total()) {
        events.encode_rows(form, rows.clone(), &mut comparer.new)?;
        let Some((_, write_extras)) = extras else {
            comparer.new.span(0..rows.len()).write(&mut out.pass, out.bytes);
            continue;
        };
        for (at, event) in rows.enumerate() {
            out.value(comparer.new.get(at));
            write_extras(event, out);
        }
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
