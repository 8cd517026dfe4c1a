//! Relations in snapshots. They are ordered pairs, at the positions of their edges.

use super::RelationsMut;
use super::edges::{EdgeLists, EdgeSet, Rules};
use super::not_exclusive;
use super::pair_index::EdgeId;
use super::section::{self, TAG};
use crate::error::{Error, checked_reserve};
use crate::handle::Entity;
use crate::paged::{Allowance, Copier, Hashed, Stamps, Version};
use crate::state::difference::Difference;
use crate::state::kind::End::{self, Source, Target};
use crate::state::registry::States;
use crate::state::saved::{Advice, Declaration, Ops, Owner, Saved, TypedKind, incoming};
use crate::state::section::{Chosen, Loaded, SavedKind, Section};
use crate::state::set_up::{SetUp, Setting};
use crate::state::views::{Link, Pair, PairView, TypedValues, ValueList, View, ViewMut};
use crate::tables::{Component, Stacks, Storage};
use crate::value::{Fault, Fingerprint, Limits, List, Raw, Sections, Summer, ValueWriter, sum_items};
use alloc::{boxed::Box, vec::Vec};
use core::any::Any;
use core::{num::NonZeroU32, ops::Range};
use serde::Serialize;

pub(crate) static RELATIONS: TypedKind = TypedKind {
    declared_as: SavedKind::Relation,
    noun: "a relation",
    advice: Advice {
        by_name: "; it is a relation, which this call does not take",
        at_run_time: "; relate two entities with it",
        in_text: "; it is a relation, and goes under the key `relations`, beside `entities`",
        in_table: "it is declared as a relation, but was put in a table: add its edges with `relate`, and not in a \
                   bundle. Remove those values, and call `World::compact`",
    },
    is_set: true,
    tags: &[(TAG, Some("relations"))],
    read: section::read,
    run_time: Declaration::of::<Raw, EdgeSet<Raw>>,
    difference: |name, entity| match entity {
        Some(entity) => Difference::Edges(entity, name),
        // Only values that encode in another way each time can differ as a whole, and for no entity.
        None => Difference::SparseOrder(name),
    },
};

impl<T: Component> Ops<EdgeSet<T>> {
    fn is_exclusive_in(&self, states: &States) -> bool {
        self.find(states).is_some_and(EdgeSet::is_exclusive)
    }

    fn takes_rules(&self, states: &States) -> bool {
        states.takes_set_up(self.id.key, self.id.is_adopted)
    }
}

impl<T: Component + Clone + Serialize> Saved for Ops<EdgeSet<T>> {
    fn view<'a>(&self, states: &'a States) -> View<'a> {
        View::Pairs(self.find(states).unwrap_or(EdgeSet::EMPTY))
    }

    fn view_mut<'a>(&self, states: &'a mut States, storage: &'a Storage) -> ViewMut<'a> {
        let (set, marker) = self.open(states, storage);
        ViewMut::Pairs(set, Some(marker))
    }

    fn values<'a>(&self, states: &'a States) -> Option<&'a dyn ValueList> {
        Some(self.find(states).unwrap_or(EdgeSet::EMPTY))
    }

    fn set_up(&self, states: &States) -> SetUp {
        let Rules { is_exclusive, despawns_sources } = self.find(states).unwrap_or(EdgeSet::EMPTY).rules;
        SetUp::default()
            .with_flag(Setting::Exclusive, is_exclusive)
            .with_flag(Setting::DespawnSources, despawns_sources)
    }

    fn take_set_up(&self, set_up: SetUp, states: &mut States) {
        if set_up != self.set_up(states) {
            let set = self.make(states);
            // Only a forged delta can bring a rule that its own edges break.
            let is_exclusive = set_up.has(Setting::Exclusive) && set.source_of_several().is_none();
            set.rules = Rules { is_exclusive, despawns_sources: set_up.has(Setting::DespawnSources) };
        }
    }

    fn restore(&self, from: &States, to: &mut States, storage: &Storage) {
        let (set, marker) = self.open(to, storage);
        set.copy_from(self.of(from), |entity| marker.mark(entity));
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        let (set, copy) = self.pair(from, to);
        copy.capture(set, copier);
    }

    fn check_restore(&self, from: &States, to: &States) -> Result<(), Error> {
        let may_break = self.is_exclusive_in(to) && !self.takes_rules(to) && !self.is_exclusive_in(from);
        let several = may_break.then(|| self.of(from).source_of_several()).flatten();
        several.map_or(Ok(()), |source| Err(not_exclusive::<T>(source, "the checkpoint")))
    }

    fn write(&self, states: &States, to: Sections<'_>) -> Result<(), Fault> {
        section::write(self.of(states), to)
    }

    fn list(
        &self,
        states: &States,
        chosen: Chosen<'_>,
        out: &mut ValueWriter<'_>,
    ) -> Result<Box<dyn Section>, Fault> {
        let sources = chosen.entities.iter().copied();
        let (lists, values) = self.of(states).list(sources, |target| chosen.keeps_link_to(target));
        out.values(values)?;
        Ok(Box::new(lists))
    }

    fn check(&self, loaded: &Loaded<'_>, states: &States, _: &Limits) -> Result<(), Error> {
        let taken = loaded.set_up.filter(|_| self.takes_rules(states));
        if !taken.map_or(self.is_exclusive_in(states), |set_up| set_up.has(Setting::Exclusive)) {
            return Ok(());
        }
        let mut sources: Vec<Entity> =
            loaded.section::<EdgeLists>().edges.iter().map(|edge| edge.0).collect();
        sources.sort_unstable();
        let several = sources.windows(2).find(|pair| pair[0] == pair[1]);
        several.map_or(Ok(()), |pair| Err(not_exclusive::<T>(pair[0], "the save")))
    }

    fn install(&self, mut loaded: Loaded<'_>, to: &mut States, storage: &Storage) {
        let ((set, marker), map) = (self.open(to, storage), loaded.map);
        set.extend(loaded.section(), loaded.values(), |saved| {
            let entity = map(saved);
            marker.mark(entity);
            entity
        });
    }

    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        states.with_sums(
            |states| Some(self.find_mut(states)?.edges.stamps_mut()),
            |states, sums| {
                let set = self.of(states);
                let list = List { version: set.edges.version(), len: set.edges.len() };
                summer.audited_sum(
                    sums,
                    list,
                    &|rows, most| set.fingerprint_of(rows, most),
                    &mut |hasher, rows| {
                        sum_items(hasher, set.words_in(rows), |hasher, edge| hasher.put_rows([edge]))
                    },
                )
            },
        )
    }

    fn swap_sums(&self, states: [&mut States; 2]) {
        if let Some((a, b)) = self.in_both(states) {
            a.edges.stamps_mut().swap_sums(b.edges.stamps_mut());
        }
    }

    fn put(
        &self,
        value: &mut dyn Any,
        owner: Owner<'_>,
        states: &mut States,
        _: &Limits,
    ) -> Result<(), Error> {
        let Some((((source, Some(target)), storage), value)) = owner.zip(incoming::<T>(value).take()) else {
            unreachable!("an edge is given a value and both its ends");
        };
        let (set, marker, sinks) = states.set_mut_as(&self.id, storage);
        RelationsMut { set, marker, sinks }.relate(source, value, target)
    }

    fn reserve(&self, states: &mut States, items: u64) -> Result<(), Error> {
        checked_reserve(items, |items| self.make(states).reserve(items))
    }
}

impl<T: Component + Serialize> TypedValues for EdgeSet<T> {
    type Value = T;

    fn positions(&self) -> (&Stamps, usize) {
        (self.edges.stamps(), self.edges.len())
    }

    fn value_at(&self, at: usize) -> Option<&T> {
        self.values.get(at)?.as_ref()
    }

    fn fingerprint_of(&self, positions: Range<usize>, most: Allowance) -> Fingerprint {
        Fingerprint::of(&self.values[positions], most)
    }
}

fn id(at: usize) -> EdgeId {
    EdgeId(NonZeroU32::MIN.saturating_add(at as u32))
}

impl<T: Component> PairView for EdgeSet<T> {
    fn listing_ends(&self) -> &'static [End] {
        &[Target, Source]
    }

    fn version(&self) -> (Version<'_>, usize) {
        (self.edges.version(), self.edges.len())
    }

    fn pair_at(&self, at: usize) -> Option<Pair> {
        self.values.get(at)?.as_ref().map(|_| [Source, Target].map(|end| self.link(id(at), end).entity))
    }

    fn position_of(&self, [source, target]: Pair) -> Option<usize> {
        self.find(source, target).map(EdgeId::index)
    }

    fn link_at(&self, at: usize, end: End) -> Link {
        let link = self.link(id(at), end);
        let first = self.first(link.entity, end);
        Link {
            order: link.order,
            previous: (first != Some(id(at))).then_some(link.previous.index()),
            next: (first != Some(link.next)).then_some(link.next.index()),
        }
    }

    fn list_of(&self, owner: Entity, end: End) -> Option<[usize; 2]> {
        self.first(owner, end).map(|first| [first, self.link(first, end).previous].map(EdgeId::index))
    }

    fn any_pair_of(&self, entity: Entity) -> Option<usize> {
        self.first(entity, Source).or_else(|| self.first(entity, Target)).map(EdgeId::index)
    }

    /// An edge is older than the next one at each end, so a loop would be an order that no game can make.
    fn successors(&self, at: usize) -> [Option<usize>; 2] {
        [Source, Target].map(|end| self.link_at(at, end).next)
    }

    fn admits(&self, [source, target]: Pair) -> Result<(), &'static str> {
        match self.is_exclusive() {
            true if self.first(source, Source).is_some() => {
                Err("it gives an entity a second target of an exclusive relation")
            }
            false if self.find(source, target).is_some() => Err("it adds an edge twice"),
            _ => Ok(()),
        }
    }

    fn add_pair(&mut self, [source, target]: Pair, stacks: &mut Stacks) -> usize {
        let id = self.start_edge(source, stacks.take());
        self.attach(id, Target, target);
        self.index_if_deep(id);
        id.index()
    }

    fn remove_pair(&mut self, at: usize, stacks: &mut Stacks) {
        self.remove_edge(id(at)).into_iter().for_each(|value| stacks.put(value));
    }

    fn replace_value(&mut self, at: usize, stacks: &mut Stacks) {
        self.value_mut(id(at)).replace(stacks.take()).into_iter().for_each(|value| stacks.put(value));
    }

    fn move_after(&mut self, at: usize, end: End, previous: Option<usize>) {
        let (moved, owner) = (id(at), self.link(id(at), end).entity);
        self.detach(moved, end);
        let Some(previous) = previous.map(id) else {
            // In a circle, the last edge becomes the first without moving.
            self.attach(moved, end, owner);
            self.firsts[end as usize].set(owner.0, Some(moved));
            return self.index_after_move(moved, end);
        };
        let next = core::mem::replace(&mut self.link_mut(previous, end).next, moved);
        self.link_mut(next, end).previous = moved;
        let link = self.link_mut(moved, end);
        (link.previous, link.next) = (previous, next);
        self.index_after_move(moved, end);
    }

    fn set_order(&mut self, at: usize, end: End, order: u64) {
        self.link_mut(id(at), end).order = order;
    }
}
