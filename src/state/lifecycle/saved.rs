//! Lifecycle events in snapshots. Each channel has an entry of its own in the schema, such as `hp@removed`.
//!
//! A section has each event's entities, and its values are those of the events: a `T` for a `Removed<T>`, and `()` for
//! an `Added<T>`. So they are read and migrated by the code that `T` has anyway.
//!
//! Most types never report, and compiling the rest for each of them would more than double the time that a schema
//! takes to build. So `report_lifecycle` leaves the typed operations in the channel, and the schema's only forward to
//! them.

use super::{Event, Removed};
use crate::error::{Error, checked_reserve};
use crate::handle::Entity;
use crate::paged::{Allowance, Copier, Hashed, Unweighed};
use crate::state::difference::Difference;
use crate::state::events::{Channel, saved::EventCounts};
use crate::state::kind::{Ends, State, StateId};
use crate::state::registry::States;
use crate::state::saved::{Advice, Declaration, Ops, Saved, TypedKind};
use crate::state::section::{Loaded, SavedKind, Section};
use crate::state::set_up::{SetUp, Setting};
use crate::state::spelling::{DeltaSpelling, Note, Receiving, Sending};
use crate::tables::{Stacks, Storage, Store, TableId};
use crate::value::{
    DeltaWriter, EncodeRows, Encodings, Fault, Fingerprint, Form, Hasher, Raw, SectionReader, Sections,
    Summer, Tag, ValueWriter, encode_all, invalid,
};
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::{marker::PhantomData, mem::needs_drop, ops::Range};

const TAG: Tag = b"LFCY";

pub(crate) static LIFECYCLE: TypedKind = TypedKind {
    declared_as: SavedKind::LifecycleEvent,
    noun: "a lifecycle event",
    advice: Advice {
        by_name: "; it is a lifecycle event, which this call does not take",
        in_text: "; it is a lifecycle event, and goes under the key `lifecycle` at the top",
        ..Advice::NONE
    },
    is_set: false,
    tags: &[(TAG, Some("lifecycle-events"))],
    read: read_section,
    run_time: |typed_kind, id| {
        Declaration::new::<Raw>(typed_kind, id.key, Events::<Removed<Raw>>(Some(id), PhantomData))
    },
    difference: |name, _| Difference::Events(name),
};

/// The events of one channel, oldest first, as a save holds them.
#[derive(Default)]
pub(crate) struct LifecycleEvents {
    pub(crate) counts: EventCounts,
    pub(crate) ends: Vec<Ends>,
}

fn write_ends(ends: impl Iterator<Item = Ends>, out: &mut ValueWriter<'_>) -> Result<(), Fault> {
    encode_all(ends.map(|(entity, target)| (entity.to_bits(), target.map_or(0, Entity::to_bits))), out)
}

impl Section for LifecycleEvents {
    fn count(&self) -> usize {
        self.ends.len()
    }

    fn write(&self, section: Sections<'_>) -> Result<(), Fault> {
        section(TAG, &|out| {
            self.counts.encode(true, out).and_then(|()| write_ends(self.ends.iter().copied(), out))
        })
    }
}

fn read_section(_: Tag, name: &str, from: &mut SectionReader<'_>) -> Result<Box<dyn Section>, Error> {
    let counts = EventCounts::read(true, name, from)?;
    let mut read = |_| {
        let entity = from.entity()?;
        Ok((
            entity,
            if from.0.starts_with(&[0; 8]) { from.array::<8>().map(|_| None)? } else { Some(from.entity()?) },
        ))
    };
    let ends = (0..counts.total()).map(&mut read).collect::<Result<_, Error>>()?;
    Ok(Box::new(LifecycleEvents { counts, ends }))
}

/// The operations on a channel of `E`. Only that of an adopted type needs an id.
pub(super) struct Events<E>(Option<StateId>, PhantomData<fn() -> E>);

impl<E: Event> Events<E> {
    pub(super) const TYPED: &'static &'static dyn Saved = &(&Self(None, PhantomData) as _);

    fn ops(&self) -> Ops<Channel<E>> {
        Ops::new(self.0.clone().unwrap_or_else(StateId::of::<Channel<E>>))
    }
}

impl<E: Event> Saved for Events<E> {
    fn set_up(&self, states: &States) -> SetUp {
        let channel = self.ops().find(states);
        channel
            .map(Channel::set_up)
            .unwrap_or_default()
            .with_flag(Setting::ReportLifecycle, channel.is_some())
    }

    fn take_set_up(&self, set_up: SetUp, states: &mut States) {
        self.ops().take_window(set_up, states);
    }

    /// As with tracking, a world that restores a checkpoint goes on reporting what the checkpoint's did.
    fn restore(&self, from: &States, to: &mut States, _: &Storage) {
        if self.0.is_none() {
            to.report_lifecycle::<E::Of>();
        }
        self.ops().make(to).restore(self.ops().of(from), &Unweighed);
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        let (channel, copy) = self.ops().pair(from, to);
        copy.reporting.get_or_insert_with(|| Box::new(E::reporting()));
        copy.capture(channel, &Unweighed, copier);
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        let channel = self.ops().of(states);
        section(TAG, &|out| {
            channel.counts().encode(true, out)?;
            write_ends(channel.events().map(E::ends), out)?;
            channel.events().try_for_each(|event| out.any(event.value()))
        })
    }

    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        let write = |channel: &Channel<E>, events: Range<usize>, to: &mut Hasher<'_>| {
            to.put_payload(&|out| {
                write_ends(channel.events_at(events.clone()).map(E::ends), out)?;
                channel.events_at(events.clone()).try_for_each(|event| out.any(event.value()))
            })
        };
        // A value that owns more can be of any size, so only an audit of everything looks at it.
        let weigh = |slots: &[Option<E>], most: Allowance| {
            let weight = Fingerprint::weight_of(slots.len(), size_of::<E>(), most);
            let may_be_larger = needs_drop::<E>() && most.largest < usize::MAX;
            Fingerprint { is_partial: weight.is_partial || may_be_larger, ..weight }
        };
        match self.ops().digest_by_pages(states, summer, (&write, &weigh))? {
            Some(hash) => Ok(hash),
            None => self.hash_section(states, summer),
        }
    }

    fn swap_sums(&self, states: [&mut States; 2]) {
        self.ops().swap_page_sums(states);
    }

    fn install(&self, mut loaded: Loaded<'_>, to: &mut States, _: &Storage) {
        let LifecycleEvents { counts, ends } = loaded.section();
        let events = ends.iter().zip(loaded.values()).map(|(&ends, value)| E::new(ends, value));
        self.ops().make(to).install(counts, events);
    }

    fn spelling(&self) -> Option<&dyn DeltaSpelling> {
        Some(self)
    }

    fn reserve(&self, states: &mut States, items: u64) -> Result<(), Error> {
        checked_reserve(items, |items| self.ops().make(states).reserve(items))
    }
}

/// The values of a channel's events.
struct Values<'a, E>(&'a Channel<E>);

impl<E: Event> EncodeRows for Values<'_, E> {
    fn encode_rows(&self, form: &Form, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault> {
        to.encode_any(form, &mut rows.filter_map(|at| Some(self.0.event_at(at)?.value() as _)))
    }
}

/// It is that of any events, with each new one's entities after its value.
impl<E: Event> DeltaSpelling for Events<E> {
    fn write_delta(&self, to: Sending<'_, '_>) -> Result<(), Fault> {
        let none = Channel::default();
        let channels = to.states.map(|states| self.ops().find(states).unwrap_or(&none));
        let ends = |side: usize, at| channels[side].event_at(at).map(E::ends);
        let write_ends = |at, out: &mut DeltaWriter<'_>| {
            let (entity, target) = ends(1, at).expect("the event is in the channel");
            out.entity(entity);
            out.size(target.iter().len());
            target.into_iter().for_each(|target| out.entity(target));
        };
        let ([old, new], has_same_ends) = (channels.map(Values), |old, new| ends(0, old) == ends(1, new));
        Channel::write_delta(channels, [&old, &new], Some((&has_same_ends, &write_ends)), to)
    }

    fn read_delta(&self, from: Receiving<'_, '_>) -> Result<(), Error> {
        self.ops().read_events(from, &|from, count| {
            (0..count).try_for_each(|_| {
                from.input.spend(1, 2 * size_of::<E>())?;
                from.read_values(1)?;
                let (value, reader) = (from.stacks.take(), &mut from.input.reader);
                let ends = (reader.entity()?, reader.presence()?.then(|| reader.entity()).transpose()?);
                from.stacks.of::<E>().typed_mut().column_mut(TableId::ONLY).push(E::new(ends, value));
                Ok(())
            })
        })
    }

    fn undo(&self, note: Note, states: [&mut States; 2], stacks: &mut Stacks) {
        self.ops().undo_events(note, states, stacks);
    }
}

/// What a schema has for the channel of this key. In a world whose type does not report, there is nothing to do.
struct Forward(u64);

impl Forward {
    fn to(&self, states: &States) -> Option<&'static dyn Saved> {
        states.by_key(self.0)?.own_operations()?.downcast_ref().copied()
    }

    fn spelling_in(&self, states: &States) -> Option<&'static dyn DeltaSpelling> {
        self.to(states)?.spelling()
    }
}

impl Declaration {
    /// For the channel of this key, whose values a delta decodes to `stack`.
    pub(crate) fn lifecycle(key: u64, stack: fn(&mut Stacks) -> &mut dyn Store) -> Self {
        Self { key, typed_kind: &LIFECYCLE, stack, saved: Arc::new(Forward(key)) }
    }
}

const NOT_REPORTED: &str = "this world does not report it; call `report_lifecycle` for its type in set-up";

impl Saved for Forward {
    fn set_up(&self, states: &States) -> SetUp {
        self.to(states).map(|saved| saved.set_up(states)).unwrap_or_default()
    }

    fn take_set_up(&self, set_up: SetUp, states: &mut States) {
        self.to(states).into_iter().for_each(|saved| saved.take_set_up(set_up, states));
    }

    fn missing_call(&self, set_up: SetUp, states: &States) -> Option<&'static str> {
        (set_up.has(Setting::ReportLifecycle) && self.to(states).is_none()).then_some("report_lifecycle")
    }

    fn restore(&self, from: &States, to: &mut States, storage: &Storage) {
        match self.to(from) {
            Some(saved) => saved.restore(from, to, storage),
            None => to.by_key_mut(self.0).into_iter().for_each(State::clear),
        }
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        self.to(from.unwrap_or(to)).into_iter().for_each(|saved| saved.capture(from, to, copier));
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        self.to(states).ok_or_else(|| Fault::new(NOT_REPORTED))?.write(states, section)
    }

    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        self.to(states).ok_or_else(|| Fault::new(NOT_REPORTED))?.digest(states, summer)
    }

    fn swap_sums(&self, states: [&mut States; 2]) {
        if let Some(saved) = self.to(states[0]) {
            saved.swap_sums(states);
        }
    }

    /// A game that has stopped reporting a type has no use for its events.
    fn install(&self, loaded: Loaded<'_>, to: &mut States, storage: &Storage) {
        if let Some(saved) = self.to(to) {
            saved.install(loaded, to, storage);
        }
    }

    fn spelling(&self) -> Option<&dyn DeltaSpelling> {
        Some(self)
    }

    fn reserve(&self, states: &mut States, items: u64) -> Result<(), Error> {
        self.to(states).map_or(Ok(()), |saved| saved.reserve(states, items))
    }
}

impl DeltaSpelling for Forward {
    fn write_delta(&self, to: Sending<'_, '_>) -> Result<(), Fault> {
        let spelling = to.states.into_iter().find_map(|states| self.spelling_in(states));
        spelling.ok_or_else(|| Fault::new(NOT_REPORTED))?.write_delta(to)
    }

    fn read_delta(&self, from: Receiving<'_, '_>) -> Result<(), Error> {
        match self.spelling_in(from.states) {
            Some(spelling) => spelling.read_delta(from),
            None => Err(invalid((from.explain)(Fault::new(NOT_REPORTED)))),
        }
    }

    fn undo(&self, note: Note, states: [&mut States; 2], stacks: &mut Stacks) {
        self.spelling_in(states[0]).expect("it has made the note").undo(note, states, stacks);
    }
}
