//! The edges of one relation, each linked in a list of its source and a list of its target.
//!
//! ```text
//! first by source   a: 0    b: 2
//! edges             [ 0: a -> x | 1: a -> y | 2: b -> x ]       a's list is 0, 1; x's list is 0, 2
//! first by target   x: 0    y: 1
//! ```
//!
//! The lists are circular, so the first edge also leads to the last. Their order, oldest first, is game
//! state. An edge keeps its position for as long as it exists, and positions are not game state.

use super::pair_index::{EdgeId, PairIndex};
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::{EachStamps, PageSize, PagedIndex, StampedVec};
use crate::state::kind::{End, Ends, MemoryKind, State};
use crate::support::reserve::{BufferUsage, expect_room, heap_bytes, reserve_total};
use crate::support::unwind::visit_all;
use crate::tables::{Component, EntityTable, Storage};
#[cfg(feature = "serde")]
use crate::{paged::Copier, value::Cloned};
use alloc::{collections::TryReserveError, vec::Vec};
use core::any::Any;
use core::num::NonZeroU32;
use core::ops::Range;

use End::{Source, Target};

/// How many edges of a list are searched one by one.
const SHORT_LIST: u64 = 8;

/// What a game has set up for a relation. It is not game state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Rules {
    pub(super) is_exclusive: bool,
    pub(super) despawns_sources: bool,
}

/// An edge's entity at one end, and its neighbours in that entity's list.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub(super) entity: Entity,
    pub(super) previous: EdgeId,
    pub(super) next: EdgeId,
    /// It rises along the list, so that the ages of two edges can be compared without a walk.
    pub(super) order: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    /// By `End`.
    links: [Link; 2],
}

impl Edge {
    #[inline]
    fn ends(&self) -> (Entity, Entity) {
        (self.links[0].entity, self.links[1].entity)
    }
}

/// Edges as plain lists, which keep both orders.
#[derive(Default)]
pub(crate) struct EdgeLists {
    /// Sources with their targets. The edges of one source are oldest first.
    pub(crate) edges: Vec<(Entity, Entity)>,
    /// Each position in `edges` once, in order of target, and oldest first for one target.
    pub(crate) by_target: Vec<u32>,
}

#[derive(Debug)]
pub(crate) struct EdgeSet<T> {
    /// By `End`: the oldest edge of each entity.
    pub(super) firsts: [PagedIndex<EdgeId>; 2],
    /// Its stamps stand for the values too.
    pub(super) edges: StampedVec<Edge>,
    /// `None` where the edge has been removed.
    pub(super) values: Vec<Option<T>>,
    /// The positions of the removed edges, which wait to be reused.
    vacant: StampedVec<EdgeId>,
    /// Has at least the edges that are not among the first `SHORT_LIST` at either end.
    crowded: PairIndex,
    pub(super) rules: Rules,
    /// Whether room has been asked for. The indexes then have room for every slot.
    is_reserved: bool,
    peak: usize,
    growths: u64,
}

impl<T> Default for EdgeSet<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: 'static> EdgeSet<T> {
    /// What a world that has never used the type shows.
    pub(crate) const EMPTY: &'static Self = &Self::new();
}

impl<T> EdgeSet<T> {
    const fn new() -> Self {
        Self {
            firsts: [PagedIndex::new(), PagedIndex::new()],
            edges: StampedVec::new(),
            values: Vec::new(),
            vacant: StampedVec::new(),
            crowded: PairIndex::new(),
            rules: Rules { is_exclusive: false, despawns_sources: false },
            is_reserved: false,
            peak: 0,
            growths: 0,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.edges.len() - self.vacant.len()
    }

    #[inline]
    pub(super) fn is_exclusive(&self) -> bool {
        self.rules.is_exclusive
    }

    #[inline]
    pub(super) fn link(&self, id: EdgeId, end: End) -> &Link {
        &self.edges[id.index()].links[end as usize]
    }

    #[inline]
    pub(super) fn link_mut(&mut self, id: EdgeId, end: End) -> &mut Link {
        &mut self.edges.at_mut(id.index()).links[end as usize]
    }

    #[inline]
    fn ends(&self, id: EdgeId) -> (Entity, Entity) {
        self.edges[id.index()].ends()
    }

    #[inline]
    fn value(&self, id: EdgeId) -> &T {
        self.values[id.index()].as_ref().expect("a linked edge has a value")
    }

    #[inline]
    pub(super) fn value_mut(&mut self, id: EdgeId) -> &mut Option<T> {
        self.edges.stamps().mark(id.index());
        &mut self.values[id.index()]
    }

    /// The oldest edge that has the entity at this end. A stale handle to the same slot finds none.
    #[inline]
    pub(super) fn first(&self, entity: Entity, end: End) -> Option<EdgeId> {
        self.firsts[end as usize].get(entity.0).filter(|&id| self.link(id, end).entity == entity)
    }

    #[inline]
    fn list_from(&self, first: Option<EdgeId>, end: End) -> impl Iterator<Item = EdgeId> + Clone {
        core::iter::successors(first, move |&id| {
            Some(self.link(id, end).next).filter(|&id| Some(id) != first)
        })
    }

    /// All edges, in slot order of their entities at this end, and oldest first for each entity.
    fn ordered_by(&self, end: End) -> impl Iterator<Item = EdgeId> + Clone {
        self.firsts[end as usize].values().flat_map(move |first| self.list_from(Some(first), end))
    }

    /// The edges that have the entity at this end, oldest first: the other end and the value of each.
    #[inline]
    pub(super) fn neighbours(&self, entity: Entity, end: End) -> impl Iterator<Item = (Entity, &T)> + Clone {
        let other = if let Source = end { Target } else { Source };
        self.list_from(self.first(entity, end), end)
            .map(move |id| (self.link(id, other).entity, self.value(id)))
    }

    /// Each edge's source, target and value, in slot order of the entities at this end.
    pub(super) fn iter(&self, end: End) -> impl Iterator<Item = (Entity, Entity, &T)> + Clone {
        self.ordered_by(end)
            .map(|id| (self.link(id, Source).entity, self.link(id, Target).entity, self.value(id)))
    }

    /// The edges at these positions that are not vacant.
    fn held_in(&self, positions: Range<usize>) -> impl Iterator<Item = (&Edge, &T)> {
        let edges = self.edges[positions.clone()].iter().zip(&self.values[positions]);
        edges.filter_map(|(edge, value)| Some((edge, value.as_ref()?)))
    }

    /// The entities at both ends of those edges.
    fn ends_in(&self, positions: Range<usize>) -> impl Iterator<Item = Entity> {
        self.held_in(positions).flat_map(|(edge, _)| edge.links.map(|link| link.entity))
    }

    /// The edge is in both lists if it exists, so the search ends with the shorter one, or goes on in the index.
    #[inline]
    pub(super) fn find(&self, source: Entity, target: Entity) -> Option<EdgeId> {
        let outgoing = self.list_from(Some(self.first(source, Source)?), Source);
        for (at, (out, into)) in (0..).zip(outgoing.zip(self.list_from(self.first(target, Target), Target))) {
            if at == SHORT_LIST {
                return self.crowded.find((source, target), |id| self.ends(id));
            } else if self.link(out, Target).entity == target {
                return Some(out);
            } else if self.link(into, Source).entity == source {
                return Some(into);
            }
        }
        None
    }

    fn index(&mut self, id: EdgeId) {
        let grew = self.crowded.insert(id, |id| self.edges[id.index()].ends());
        self.growths += u64::from(grew);
    }

    /// Indexes an edge unless a short search finds it. It is for the edits of a delta, during which the order numbers
    /// tell nothing.
    #[cfg(feature = "serde")]
    pub(super) fn index_if_deep(&mut self, id: EdgeId) {
        let front =
            |end| self.list_from(self.first(self.link(id, end).entity, end), end).take(SHORT_LIST as usize);
        if !front(Source).chain(front(Target)).any(|it| it == id) {
            self.index(id);
        }
    }

    /// The same for an edge that has moved in a list, and for the one that this may have pushed out of the front.
    #[cfg(feature = "serde")]
    pub(super) fn index_after_move(&mut self, id: EdgeId, end: End) {
        let pushed = self.list_from(self.first(self.link(id, end).entity, end), end).nth(SHORT_LIST as usize);
        pushed.into_iter().chain([id]).for_each(|id| self.index_if_deep(id));
    }

    #[inline]
    fn unindex(&mut self, id: EdgeId) {
        self.crowded.remove(id, |id| self.edges[id.index()].ends());
    }

    /// Attaches an edge that has only a source to its target.
    #[inline(always)]
    pub(super) fn finish_edge(&mut self, id: EdgeId, target: Entity) {
        self.attach(id, Target, target);
        // An edge's position in a list is at most its order number there, and removals only lower it.
        if self.edges[id.index()].links.iter().all(|link| link.order >= SHORT_LIST) {
            self.index(id);
        }
    }

    #[inline]
    pub(super) fn get(&self, source: Entity, target: Entity) -> Option<&T> {
        Some(self.value(self.find(source, target)?))
    }

    #[inline]
    pub(super) fn get_mut(&mut self, source: Entity, target: Entity) -> Option<&mut T> {
        let id = self.find(source, target)?;
        self.value_mut(id).as_mut()
    }

    /// Makes an edge the youngest in a live entity's list.
    #[inline(always)]
    pub(super) fn attach(&mut self, id: EdgeId, end: End, entity: Entity) {
        let (entry, grew) = self.firsts[end as usize].entry(entity.0);
        let first = *entry.get_or_insert(id);
        let (mut last, mut order) = (id, 0);
        if first != id {
            last = core::mem::replace(&mut self.link_mut(first, end).previous, id);
            self.link_mut(last, end).next = id;
            order = self.link(last, end).order + 1;
        }
        *self.link_mut(id, end) = Link { entity, previous: last, next: first, order };
        if grew {
            self.growths += 1;
        }
    }

    /// Takes an edge out of its list at one end.
    #[inline(always)]
    pub(super) fn detach(&mut self, id: EdgeId, end: End) {
        let Link { entity, previous, next, .. } = *self.link(id, end);
        self.link_mut(previous, end).next = next;
        self.link_mut(next, end).previous = previous;
        let (first, _) = self.firsts[end as usize].entry(entity.0);
        if *first == Some(id) {
            *first = (next != id).then_some(next);
        }
    }

    /// Adds an edge to its source's list. `finish_edge` must follow.
    #[inline]
    pub(super) fn start_edge(&mut self, source: Entity, value: T) -> EdgeId {
        let id = self.vacant.pop().unwrap_or_else(|| self.push_vacant());
        *self.value_mut(id) = Some(value);
        self.attach(id, Source, source);
        self.peak = self.peak.max(self.len());
        id
    }

    fn push_vacant(&mut self) -> EdgeId {
        if self.edges.make_room(1) {
            self.growths += 1;
            self.match_capacity();
        }
        let id = u32::try_from(self.edges.len() + 1).ok().and_then(NonZeroU32::new);
        let id = EdgeId(id.expect("a relation has fewer than 2^32 edges"));
        self.edges
            .push(Edge { links: [Link { entity: Entity::DANGLING, previous: id, next: id, order: 0 }; 2] });
        self.values.push(None);
        id
    }

    /// Gives the other lists the room that `edges` has, so that removing an edge never allocates.
    fn match_capacity(&mut self) {
        self.values.reserve_exact(self.edges.capacity() - self.values.len());
        expect_room(self.vacant.reserve_total(self.edges.capacity()));
    }

    /// Relates two live entities. An edge that is there already keeps its age and gets the new value.
    #[inline]
    pub(super) fn insert(&mut self, source: Entity, target: Entity, value: T) {
        let held = if self.is_exclusive() { self.first(source, Source) } else { self.find(source, target) };
        let Some(id) = held else {
            let id = self.start_edge(source, value);
            return self.finish_edge(id, target);
        };
        if self.link(id, Target).entity != target {
            self.unindex(id);
            self.detach(id, Target);
            self.finish_edge(id, target);
        }
        *self.value_mut(id) = Some(value);
    }

    #[inline]
    pub(super) fn remove_edge(&mut self, id: EdgeId) -> Option<T> {
        self.unindex(id);
        self.detach(id, Source);
        self.detach(id, Target);
        self.vacant.push(id);
        self.value_mut(id).take()
    }

    #[inline]
    pub(crate) fn remove(&mut self, source: Entity, target: Entity) -> Option<T> {
        self.remove_edge(self.find(source, target)?)
    }

    /// A source that has more than one target.
    pub(super) fn source_of_several(&self) -> Option<Entity> {
        let several = self.firsts[Source as usize].values().find(|&id| self.link(id, Source).next != id)?;
        Some(self.link(several, Source).entity)
    }

    /// Adds edges of which none is here already. `map` gives the live entity for each that is listed.
    pub(super) fn extend(
        &mut self,
        lists: &EdgeLists,
        values: impl Iterator<Item = T>,
        map: impl Fn(Entity) -> Entity,
    ) {
        let started =
            lists.edges.iter().zip(values).map(|(&(source, _), value)| self.start_edge(map(source), value));
        let ids: Vec<EdgeId> = started.collect();
        for &at in &lists.by_target {
            self.finish_edge(ids[at as usize], map(lists.edges[at as usize].1));
        }
    }

    fn lists_of(&self, ids: &[EdgeId]) -> EdgeLists {
        let mut by_target: Vec<u32> = (0..ids.len() as u32).collect();
        by_target.sort_unstable_by_key(|&at| {
            let target = self.link(ids[at as usize], Target);
            (target.entity, target.order)
        });
        EdgeLists { edges: ids.iter().map(|&id| self.ends(id)).collect(), by_target }
    }

    /// The edges from these sources to the targets that `accept` agrees to, and their values.
    #[cfg(feature = "serde")]
    pub(super) fn list(
        &self,
        sources: impl Iterator<Item = Entity>,
        accept: impl Fn(Entity) -> bool,
    ) -> (EdgeLists, Vec<&T>) {
        let ids = sources.flat_map(|source| self.list_from(self.first(source, Source), Source));
        let ids: Vec<EdgeId> = ids.filter(|&id| accept(self.link(id, Target).entity)).collect();
        (self.lists_of(&ids), ids.into_iter().map(|id| self.value(id)).collect())
    }

    /// Makes room for this many edges in all. The caller then calls `fit`.
    pub(crate) fn reserve(&mut self, edges: usize) -> Result<(), TryReserveError> {
        self.is_reserved |= edges > 0;
        reserve_total(&mut self.values, edges)?;
        self.vacant.reserve_total(edges)?;
        self.crowded.reserve(edges)?;
        self.edges.reserve_total(edges)
    }

    fn bytes(&self) -> usize {
        let indexes = self.firsts[0].bytes() + self.firsts[1].bytes();
        indexes + self.edges.bytes() + heap_bytes(&self.values) + self.vacant.bytes() + self.crowded.bytes()
    }

    /// Whether the lists at one end are circles that agree in both directions and hold each edge once.
    fn is_linked(&self, end: End) -> bool {
        let sound = |id: EdgeId| {
            let Link { entity, next, .. } = *self.link(id, end);
            let Some(first) = self.first(entity, end) else { return false };
            let is_ordered = self.link(id, end).order < self.link(next, end).order || next == first;
            let next = self.link(next, end);
            self.values[id.index()].is_some() && next.previous == id && next.entity == entity && is_ordered
        };
        self.ordered_by(end).take(self.len() + 1).take_while(|&id| sound(id)).count() == self.len()
    }
}

#[cfg(feature = "serde")]
impl<T: Clone> EdgeSet<T> {
    pub(super) fn capture(&mut self, source: Option<&Self>, copier: &mut Copier<'_>)
    where
        T: Component + serde::Serialize,
    {
        copier.field(&mut self.rules, source.map(|it| &it.rules));
        (0..2).for_each(|end| self.firsts[end].capture(source.map(|it| &it.firsts[end]), copier));
        self.edges.capture_with(
            (&mut self.values, &Cloned),
            source.map(|it| (&it.edges, &it.values[..])),
            copier,
        );
        self.vacant.capture(source.map(|it| &it.vacant), copier);
        self.crowded.capture(source.map(|it| &it.crowded), copier);
    }

    /// What a digest has for each edge at these positions: its source and target, the source's next target or 0, the
    /// target's next source or 0, and its value. All of that changes only when the edge is written.
    pub(super) fn words_in(&self, positions: Range<usize>) -> impl Iterator<Item = ([u64; 4], &T)> {
        self.held_in(positions).map(|(edge, value)| {
            let next = |end: End, other: End| {
                let Link { entity, next, .. } = edge.links[end as usize];
                if self.first(entity, end) == Some(next) {
                    0
                } else {
                    self.link(next, other).entity.to_bits()
                }
            };
            let [source, target] = edge.links.map(|link| link.entity.to_bits());
            ([source, target, next(Source, Target), next(Target, Source)], value)
        })
    }

    /// Copies the edges, and not the rules. `joined` is told each entity that may have had none before. If a `Clone`
    /// panics, the caller must clear the set.
    pub(super) fn copy_from(&mut self, source: &Self, joined: impl Fn(Entity)) {
        let bytes = self.bytes();
        self.firsts.iter_mut().zip(&source.firsts).for_each(|(index, source)| index.copy_from(source));
        self.edges.changed_from(&source.edges).copy(&source.values, &mut self.values, |_| {});
        self.edges.copy_noting(&source.edges, |rows| source.ends_in(rows).for_each(&joined));
        self.match_capacity();
        self.vacant.copy_from(&source.vacant);
        self.crowded.copy_from(&source.crowded);
        self.peak = self.peak.max(self.len());
        self.growths += u64::from(self.bytes() != bytes);
    }
}

impl<T: Component> State for EdgeSet<T> {
    fn memory_kind(&self) -> MemoryKind {
        MemoryKind::Relation
    }

    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    #[cfg(feature = "serde")]
    fn advice(&self) -> &'static str {
        "declare it with `relation`"
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn clear(&mut self) {
        self.firsts.iter_mut().for_each(PagedIndex::clear);
        self.edges.clear();
        self.vacant.clear();
        self.crowded.clear();
        self.values.clear();
    }

    fn fit(&mut self, storage: &Storage) -> Result<(), TryReserveError> {
        let slots = if self.is_reserved { storage.slots().slot_capacity() } else { 0 };
        self.firsts.iter_mut().try_for_each(|index| index.reserve(slots))
    }

    fn shrink_to_fit(&mut self) {
        let ids: Vec<EdgeId> = self.ordered_by(Source).collect();
        let (lists, mut packed) = (self.lists_of(&ids), Self::new());
        packed.edges.make_room(ids.len());
        packed.match_capacity();
        packed.extend(&lists, ids.iter().filter_map(|id| self.values[id.index()].take()), |entity| entity);
        packed.firsts.iter_mut().for_each(PagedIndex::shrink_to_fit);
        *self = Self { rules: self.rules, peak: self.peak, growths: self.growths, ..packed };
    }

    fn usage(&self) -> BufferUsage {
        let (len, capacity) = (self.len(), self.edges.capacity());
        BufferUsage { len, peak: self.peak, capacity, bytes: self.bytes(), growths: self.growths }
    }

    fn reset_usage(&mut self) {
        (self.peak, self.growths) = (self.len(), 0);
    }

    fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.firsts.iter_mut().for_each(|index| index.each_stamps(visit));
        self.edges.each_stamps_by(PageSize::of::<T>(), visit);
        self.crowded.each_stamps(visit);
        self.vacant.each_stamps(visit);
    }

    fn is_set(&self) -> bool {
        true
    }

    fn holds(&self, entity: Entity) -> bool {
        self.first(entity, Source).is_some()
    }

    fn forget(&mut self, entity: Entity, doomed: &mut Vec<Entity>) {
        let despawns_sources = self.rules.despawns_sources;
        let removed = core::iter::from_fn(|| {
            let id = self.first(entity, Source).or_else(|| {
                let id = self.first(entity, Target)?;
                if despawns_sources {
                    doomed.push(self.link(id, Source).entity);
                }
                Some(id)
            });
            self.remove_edge(id?)
        });
        visit_all(removed, drop);
    }

    fn each_value_of(&self, entity: Entity, visit: &mut dyn FnMut(Ends, &dyn Any)) {
        self.neighbours(entity, Source).for_each(|(target, value)| visit((entity, Some(target)), value));
        let incoming = self.neighbours(entity, Target).filter(|&(source, _)| source != entity);
        incoming.for_each(|(source, value)| visit((source, Some(entity)), value));
    }

    fn each_doomed_by(&self, entity: Entity, visit: &mut dyn FnMut(Entity)) {
        if self.rules.despawns_sources {
            self.neighbours(entity, Target).for_each(|(source, _)| visit(source));
        }
    }

    fn most_doomed(&self) -> usize {
        if self.rules.despawns_sources { self.edges.capacity() } else { 0 }
    }

    fn each_member(&self, visit: &mut dyn FnMut(Entity)) {
        self.ends_in(0..self.edges.len()).for_each(visit);
    }

    fn check_invariants(&self, _: &EntityTable) -> Result<(), Error> {
        let vacant = self.vacant.iter().all(|id| self.values[id.index()].is_none());
        let filled = self.values.iter().flatten().count();
        Error::unless(vacant && filled == self.len(), "an edge is either vacant or has a value")?;
        Error::unless(self.is_linked(Source) && self.is_linked(Target), "each edge is listed at both ends")?;
        let mut pairs: Vec<_> = self.ordered_by(Source).map(|id| self.ends(id)).collect();
        pairs.sort_unstable();
        Error::unless(pairs.is_sorted_by(|a, b| a < b), "two entities have one edge of a type at most")?;
        let is_found = |id| self.find(self.ends(id).0, self.ends(id).1) == Some(id);
        Error::unless(self.ordered_by(Source).all(is_found), "each edge is found by its ends")?;
        let is_broken = self.is_exclusive() && self.source_of_several().is_some();
        Error::unless(!is_broken, "a source of an exclusive relation has one target")
    }
}
