//! Sparse components in snapshots. They are rows by entity.

use super::set::{SparseSet, indexed};
use crate::error::{Error, checked_reserve};
use crate::handle::Entity;
use crate::paged::{Copier, Hashed, Stamps, Version};
use crate::state::difference::Difference;
use crate::state::kind::Ends;
use crate::state::registry::States;
use crate::state::saved::{Advice, Declaration, Ops, Owner, Saved, TypedKind, incoming};
use crate::state::section::{Chosen, LiveEntities, Loaded, SavedKind, Section, listed_twice};
use crate::state::views::{RowView, TypedValues, ValueList, View, ViewMut};
use crate::tables::{Component, Stacks, Storage};
use crate::value::{Cloned, Fault, Hasher, Limits, List, Raw, Sections, Summer, Tag, ValueWriter, encode};
use alloc::{boxed::Box, format, vec::Vec};
use core::any::Any;
use core::ops::Range;
use serde::Serialize;

const TAG: Tag = b"SPRS";

pub(crate) static SPARSE: TypedKind = TypedKind {
    declared_as: SavedKind::Sparse,
    noun: "a sparse component",
    advice: Advice {
        by_name: "; it is a sparse component, which this call does not take",
        at_run_time: "; set it on an entity by itself",
        in_text: "; it is a component, and goes in an entity's `components`",
        in_table: "it is declared as sparse, but was put in a table: add it with `sparse_mut` or \
                   `Commands::insert_sparse`, and not in a bundle. Remove those values, and call `World::compact`",
    },
    is_set: true,
    tags: &[(TAG, Some("sparse"))],
    read: |_, _, from| Ok(Box::new(SparseEntities(from.entities()?))),
    run_time: Declaration::of::<Raw, SparseSet<Raw>>,
    difference: |name, entity| match entity {
        Some(entity) => Difference::Sparse(entity, name),
        None => Difference::SparseOrder(name),
    },
};

/// The entities that have the values, as a save holds them.
#[derive(Default)]
pub(crate) struct SparseEntities(pub(crate) Vec<Entity>);

impl Section for SparseEntities {
    fn owners(&self) -> Vec<(usize, Ends)> {
        self.0.iter().map(|&entity| (entity, None)).enumerate().collect()
    }

    fn count(&self) -> usize {
        self.0.len()
    }

    fn write(&self, section: Sections<'_>) -> Result<(), Fault> {
        section(TAG, &|out| encode(&self.0, out))
    }

    /// Its time follows the set, since a small file can hold many sets beside many entities.
    fn check(&self, entities: LiveEntities<'_>, name: &str) -> Result<(), Error> {
        let (role, mut sorted) = (format!("having the sparse `{name}`"), self.0.clone());
        self.0.iter().try_for_each(|&entity| entities.live(entity, &role).map(drop))?;
        sorted.sort_unstable();
        let twice = sorted.windows(2).find(|pair| pair[0] == pair[1]);
        twice.map_or(Ok(()), |pair| Err(listed_twice(pair[0], &role)))
    }
}

impl<T: Clone> SparseSet<T> {
    /// `joined` is told each entity that may not have been here before. If a `Clone` panics, the caller must clear
    /// the set.
    fn copy_from(&mut self, source: &Self, joined: impl Fn(Entity)) {
        let bytes = self.bytes();
        self.peak = self.peak.max(self.entities.len());
        self.index.copy_from(&source.index);
        self.entities.changed_from(&source.entities).copy(&source.values, &mut self.values, |_| {});
        self.entities
            .copy_noting(&source.entities, |rows| source.entities[rows].iter().copied().for_each(&joined));
        self.growths += u64::from(self.bytes() != bytes);
    }
}

impl<T: Component + Clone + Serialize> Saved for Ops<SparseSet<T>> {
    fn view<'a>(&self, states: &'a States) -> View<'a> {
        View::Rows(self.find(states).unwrap_or(SparseSet::EMPTY))
    }

    fn view_mut<'a>(&self, states: &'a mut States, storage: &'a Storage) -> ViewMut<'a> {
        let (set, marker) = self.open(states, storage);
        ViewMut::Rows(set, marker)
    }

    fn values<'a>(&self, states: &'a States) -> Option<&'a dyn ValueList> {
        Some(self.find(states).unwrap_or(SparseSet::EMPTY))
    }

    fn restore(&self, from: &States, to: &mut States, storage: &Storage) {
        let (set, marker) = self.open(to, storage);
        set.copy_from(self.of(from), |entity| marker.mark(entity));
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        let (set, copy) = self.pair(from, to);
        copy.index.capture(set.map(|set| &set.index), copier);
        copy.entities.capture_with(
            (&mut copy.values, &Cloned),
            set.map(|set| (&set.entities, &set.values[..])),
            copier,
        );
        copy.peak = copy.peak.max(copy.entities.len());
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        let set = self.of(states);
        section(TAG, &|out| encode(&set.entities[..], out).and_then(|()| out.slice(&set.values)))
    }

    fn list(
        &self,
        states: &States,
        chosen: Chosen<'_>,
        values: &mut ValueWriter<'_>,
    ) -> Result<Box<dyn Section>, Fault> {
        let set = self.of(states);
        let mut rows: Vec<usize> = chosen.entities.iter().filter_map(|&entity| set.row(entity)).collect();
        rows.sort_unstable();
        values.values(rows.iter().map(|&row| &set.values[row]))?;
        Ok(Box::new(SparseEntities(rows.iter().map(|&row| set.entities[row]).collect())))
    }

    fn install(&self, mut loaded: Loaded<'_>, to: &mut States, storage: &Storage) {
        let (set, marker) = self.open(to, storage);
        let entities = loaded.section::<SparseEntities>().0.iter().copied().map(loaded.map);
        for (entity, value) in entities.zip(loaded.values()) {
            marker.mark(entity);
            set.insert(entity, value);
        }
    }

    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        states.with_sums(
            |states| Some(self.find_mut(states)?.entities.stamps_mut()),
            |states, sums| {
                let set @ SparseSet { entities, values, .. } = self.of(states);
                let list = List { version: entities.version(), len: entities.len() };
                let put = |hasher: &mut Hasher<'_>, rows: Range<usize>| {
                    hasher.put_rows(entities[rows.clone()].iter().zip(&values[rows]))
                };
                summer.audited_sum(
                    sums,
                    list,
                    &|rows, most| set.fingerprint_of(rows, most),
                    &mut |hasher, rows| hasher.hash_page(rows, put),
                )
            },
        )
    }

    fn swap_sums(&self, states: [&mut States; 2]) {
        if let Some((a, b)) = self.in_both(states) {
            a.entities.stamps_mut().swap_sums(b.entities.stamps_mut());
        }
    }

    fn reserve(&self, states: &mut States, items: u64) -> Result<(), Error> {
        checked_reserve(items, |items| self.make(states).reserve(items))
    }

    fn put(
        &self,
        value: &mut dyn Any,
        owner: Owner<'_>,
        states: &mut States,
        _: &Limits,
    ) -> Result<(), Error> {
        if let Some((((entity, _), storage), value)) = owner.zip(incoming(value).take()) {
            let (set, marker, sinks) = states.set_mut_as::<SparseSet<T>>(&self.id, storage);
            marker.mark(entity);
            sinks.into_iter().for_each(|sinks| set.report_insert(entity, sinks));
            set.insert(entity, value);
        }
        Ok(())
    }
}

impl<T: Component + Serialize> TypedValues for SparseSet<T> {
    type Value = T;

    fn positions(&self) -> (&Stamps, usize) {
        (self.entities.stamps(), self.entities.len())
    }

    fn value_at(&self, row: usize) -> Option<&T> {
        self.values.get(row)
    }
}

impl<T: Component> RowView for SparseSet<T> {
    fn members(&self) -> &[Entity] {
        &self.entities
    }

    fn version(&self) -> Version<'_> {
        self.entities.version()
    }

    fn row_of(&self, entity: Entity) -> Option<usize> {
        self.row(entity)
    }

    fn push_row(&mut self, entity: Entity, stacks: &mut Stacks) {
        self.insert(entity, stacks.take());
    }

    fn pop_row(&mut self, stacks: &mut Stacks) -> Entity {
        let last = *self.entities.last().expect("the set has a row");
        self.remove(last).into_iter().for_each(|value| stacks.put(value));
        last
    }

    fn swap_rows(&mut self, a: usize, b: usize) {
        self.entities.swap(a, b);
        self.values.swap(a, b);
        for row in [a, b] {
            self.index.set(self.entities[row].0, indexed(row));
        }
    }

    fn replace_value(&mut self, row: usize, stacks: &mut Stacks) {
        self.entities.stamps().mark(row);
        let old = core::mem::replace(&mut self.values[row], stacks.take());
        stacks.put(old);
    }
}
