//! Change records in snapshots. A record's values are those that its type had at the last tick.

use super::ChangeRecord;
use super::shadows::ColumnRows;
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{Copied, Copier, Hashed, PageSums, Stamps};
use crate::state::difference::Difference;
use crate::state::kind::State;
use crate::state::registry::States;
use crate::state::saved::{Advice, Declaration, Ops, Saved, TypedKind};
use crate::state::section::{Loaded, SavedKind, Section};
use crate::state::set_up::{SetUp, Setting};
use crate::state::spelling::DeltaSpelling;
use crate::support::reserve::reserve_total;
use crate::tables::{Component, Storage};
use crate::value::{
    Fault, Hasher, List, Raw, SectionReader, Sections, Summer, Tag, encode, encode_all, sum_items,
};
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};
use serde::Serialize;

const TAG: Tag = b"CHNG";

pub(crate) static CHANGES: TypedKind = TypedKind {
    declared_as: SavedKind::Component,
    noun: "a component",
    advice: Advice {
        by_name: "; it is a component, which this call does not take",
        in_text: "; it is a component, and goes in an entity's `components`",
        ..Advice::NONE
    },
    is_set: false,
    tags: &[(TAG, None)],
    read: read_section,
    run_time: Declaration::of::<Raw, ChangeRecord<Raw>>,
    difference: |name, _| Difference::Changes(name),
};

/// The entities of a change record, as a save holds them.
#[derive(Default)]
pub(crate) struct ChangeLists {
    pub(crate) added: Vec<Entity>,
    pub(crate) changed: Vec<Entity>,
    pub(crate) removed: Vec<Entity>,
    /// Those that had the component at the last tick, in table and row order.
    pub(crate) seen: Vec<Entity>,
}

impl ChangeLists {
    fn all(&self) -> [&Vec<Entity>; 4] {
        [&self.added, &self.changed, &self.removed, &self.seen]
    }
}

impl Section for ChangeLists {
    fn count(&self) -> usize {
        self.seen.len()
    }

    fn write(&self, section: Sections<'_>) -> Result<(), Fault> {
        section(TAG, &|out| encode(&self.all(), out))
    }
}

fn read_section(_: Tag, _: &str, from: &mut SectionReader<'_>) -> Result<Box<dyn Section>, Error> {
    let (added, changed, removed, seen) =
        (from.entities()?, from.entities()?, from.entities()?, from.entities()?);
    if added.len() + changed.len() > seen.len() {
        return Err(Error::corrupt("a change record has more changes than entities"));
    }
    Ok(Box::new(ChangeLists { added, changed, removed, seen }))
}

impl<T: Component + Clone> ChangeRecord<T> {
    /// What was added, changed and removed, and how many entities had the component at the last tick.
    fn summary(&self) -> ([&Vec<Entity>; 3], usize) {
        (self.lists(), self.shadows.rows())
    }

    /// Makes at least the room that `source` has.
    pub(super) fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        for (list, from) in self.lists_mut().into_iter().zip(source.lists()) {
            reserve_total(list, from.capacity())?;
        }
        self.shadows.reserve_like(&source.shadows)
    }

    fn copy_from(&mut self, source: &Self) {
        (self.compare, self.is_from_a_save) = (source.compare, source.is_from_a_save);
        self.shadows.run_time_key = source.shadows.run_time_key;
        self.refill(|record| {
            record.shadows.copy_from(&source.shadows);
            record.extend_lists(source.lists());
        });
    }

    fn extend_lists<'a>(&mut self, lists: impl IntoIterator<Item = &'a Vec<Entity>>) {
        self.lists_mut().into_iter().zip(lists).for_each(|(list, from)| list.extend_from_slice(from));
    }
}

/// The sum for one shadow's rows. Where the rows are cut into shadows is not state, so each is hashed with the entity
/// before it. `last` has that of the first row, and gets that of the next shadow's.
fn sum_shadow<T: Serialize + 'static>(
    ColumnRows { entities, values, version }: ColumnRows<'_, T>,
    last: &mut u64,
    sums: &mut PageSums,
    summer: &mut Summer,
) -> Result<u64, Fault> {
    let put = |hasher: &mut Hasher<'_>, (before, entity, value): (u64, Entity, &T)| {
        hasher.put_rows([((before, entity), value)])
    };
    let first = entities.first().zip(values.first()).map(|(&entity, value)| (*last, entity, value));
    let first = sum_items(&mut summer.hasher, first.into_iter(), put)?;
    *last = entities.last().map_or(*last, |entity| entity.to_bits());
    let rest = summer.sum(sums, List { version, len: values.len() }, 1, &mut |hasher, rows| {
        let rows = rows.start + 1..values.len().min(rows.end + 1);
        sum_items(hasher, rows.map(|row| (entities[row - 1].to_bits(), entities[row], &values[row])), put)
    });
    rest.map(|rest| rest.wrapping_add(first))
}

impl<T: Component + Clone + Serialize> Saved for Ops<ChangeRecord<T>> {
    fn set_up(&self, states: &States) -> SetUp {
        let is_kept = |record: &ChangeRecord<T>| record.is_from_a_save && self.id.run_time_name.is_some();
        SetUp::default()
            .with_flag(Setting::Track, self.find(states).is_some_and(|it| it.is_tracked() || is_kept(it)))
    }

    /// Tracking needs the type's `PartialEq`, which no schema has. No game can read the changes of a run-time type.
    fn missing_call(&self, set_up: SetUp, states: &States) -> Option<&'static str> {
        let is_missing =
            set_up.has(Setting::Track) && !self.find(states).is_some_and(ChangeRecord::is_tracked);
        (is_missing && self.id.run_time_name.is_none()).then_some("track")
    }

    fn restore(&self, from: &States, to: &mut States, storage: &Storage) {
        let record = self.make(to);
        record.copy_from(self.of(from));
        record.shadows.forget_dropped_tables(storage);
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        let (record, copy) = self.pair(from, to);
        let set_up = record.map(|it| (it.compare, it.is_from_a_save));
        let mut own = (copy.compare, copy.is_from_a_save);
        let differs =
            |new: &(Option<_>, bool)| (new.0.is_some(), new.1) != (copy.is_tracked(), copy.is_from_a_save);
        copier.value(&mut own, set_up.as_ref().map(|new| (new, differs(new))), &Copied);
        (copy.compare, copy.is_from_a_save) = own;
        copy.shadows.run_time_key =
            record.and_then(|it| it.shadows.run_time_key).or(copy.shadows.run_time_key);
        for (at, list) in copy.lists_mut().into_iter().enumerate() {
            copier.unstamped(list, record.map(|record| record.lists()[at]), &Copied);
        }
        copy.shadows.capture(record.map(|record| &record.shadows), copier);
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        let record = self.of(states);
        let shadows = || record.shadows.list.iter();
        section(TAG, &|out| {
            encode(&record.summary(), out)?;
            encode_all(shadows().flat_map(|shadow| &shadow.entities[..]), out)?;
            out.values(shadows().flat_map(|shadow| &shadow.values[..shadow.entities.len()]))
        })
    }

    /// A load takes a save without a record for one that did not track the type.
    fn is_awaiting(&self, states: &States) -> bool {
        self.find(states).is_some_and(|record| record.is_tracked() || record.is_from_a_save)
    }

    /// A game that has stopped tracking a type has no use for its record. That of a run-time type is kept for the
    /// day when a Rust type takes its place, and ticks leave it as it is.
    fn install(&self, loaded: Loaded<'_>, to: &mut States, storage: &Storage) {
        let is_passed_on =
            self.id.run_time_name.is_some() && to.takes_set_up(self.id.key, self.id.is_adopted);
        if self.find(to).is_some_and(ChangeRecord::is_tracked) || is_passed_on {
            let (lists, record) = (loaded.section::<ChangeLists>(), self.make(to));
            record.is_from_a_save = true;
            record.shadows.load(storage, &lists.seen, { loaded }.values());
            record.extend_lists(lists.all());
            if storage.tracks_writes() {
                record.each_stamps(&mut Stamps::start);
            }
        }
    }

    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        let (mut sum, mut last) = (0_u64, 0);
        for at in 0..self.of(states).shadows.list.len() {
            sum = sum.wrapping_add(states.with_sums(
                |states| Some(&mut self.find_mut(states)?.shadows.list[at].value_stamps),
                |states, sums| sum_shadow(self.of(states).shadows.list[at].column(), &mut last, sums, summer),
            )?);
        }
        summer.hasher.put((self.of(states).summary(), sum));
        Ok(summer.hasher.take_hash())
    }

    fn swap_sums(&self, states: [&mut States; 2]) {
        let Some((own, other)) = self.in_both(states) else { return };
        for shadow in &mut own.shadows.list {
            if let Some(at) = other.shadows.positions.get(shadow.signature) {
                shadow.value_stamps.swap_sums(&mut other.shadows.list[at].value_stamps);
            }
        }
    }

    fn exchange(&self, states: [&mut States; 2]) {
        let [a, b] = states.map(|states| self.make(states));
        a.swap_state(b);
    }

    fn spelling(&self) -> Option<&dyn DeltaSpelling> {
        Some(self)
    }

    /// A change record follows its type's tables, which a budget covers.
    fn peak(&self, _: &dyn State) -> Option<usize> {
        None
    }
}
