//! What snapshots do to sparse components and relations.

use super::codec::{Fault, Fingerprint, Output, encode, encode_all, encode_slice};
use super::coder::Item;
use super::column::{Values, unpack};
use super::editing::Editing;
use super::global_ops::{Chosen, GlobalOps, Saved, SetOps, incoming, typed, typed_mut};
use super::limits::Limits;
use super::manifest::{GlobalHeader, Section};
use super::summer::{List, Summer, in_order, sum_items};
use crate::error::{Error, checked_reserve};
use crate::handle::Entity;
use crate::storage::{Component, EdgeSet, End, Global, Globals, Lists, SparseSet, Stacks, Storage, Store};
use crate::support::reserve::expect_room;
use crate::support::stamps::{Allowance, Stamps};
use crate::world::not_exclusive;
use alloc::vec::Vec;
use core::{any::Any, ops::Range};
use serde::Serialize;

impl<T: Component + Clone + Serialize> GlobalOps for Saved<SparseSet<T>> {
    fn key(&self) -> u64 {
        self.id.key
    }

    fn swap_sums(&self, a: &mut dyn Global, b: &mut dyn Global) {
        typed_mut::<SparseSet<T>>(a).stamps_mut().swap_sums(typed_mut::<SparseSet<T>>(b).stamps_mut());
    }

    fn editing(&self) -> Editing<'_> {
        Editing::Sparse(self)
    }

    fn stack<'a>(&self, stacks: &'a mut Stacks) -> &'a mut dyn Store {
        stacks.of::<T>()
    }

    fn section(&self, _: &dyn Global) -> Section {
        Section::Sparse
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        let set = typed::<SparseSet<T>>(from);
        encode(&set.entities()[..], output)?;
        encode_slice(set.values(), output)
    }

    fn restore(&self, from: &dyn Global, storage: &Storage, to: &mut Globals) {
        let (set, marker) = to.set_mut_as::<SparseSet<T>>(&self.id, storage);
        set.copy_from(typed(from), |entity| marker.mark(entity));
    }

    fn digest(&self, global: &mut dyn Global, summer: &mut Summer) -> Result<u64, Fault> {
        Stamps::with_sums(
            typed_mut::<SparseSet<T>>(global),
            |set| Some(set.stamps_mut()),
            |set, sums| {
                let (entities, values) = (set.entities(), set.values());
                let list = List { version: entities.version(), len: entities.len() };
                let mut hash =
                    in_order(|hasher, rows| hasher.put_all(entities[rows.clone()].iter().zip(&values[rows])));
                summer.audited_sum(sums, list, &|rows, most| self.fingerprint(set, rows, most), &mut hash)
            },
        )
    }

    fn audited_rows<'a>(&self, from: &'a dyn Global) -> Option<(&'a Stamps, usize)> {
        let entities = typed::<SparseSet<T>>(from).entities();
        Some((entities.stamps(), entities.len()))
    }

    fn fingerprint(&self, from: &dyn Global, rows: Range<usize>, most: Allowance) -> Fingerprint {
        Fingerprint::of(&typed::<SparseSet<T>>(from).values()[rows], most)
    }

    fn capture(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        let (set, copy) = (typed::<SparseSet<T>>(from), self.make(to));
        expect_room(copy.reserve_like(set));
        copy.copy_from(set, |_| {});
    }

    fn install(&self, header: GlobalHeader, values: Values, storage: &Storage, to: &mut Globals) {
        if let GlobalHeader::Sparse(entities) = header {
            let (set, marker) = to.set_mut_as::<SparseSet<T>>(&self.id, storage);
            for (entity, value) in entities.into_iter().zip(unpack(values)) {
                marker.mark(entity);
                set.insert(entity, value);
            }
        }
    }

    fn reserve(&self, globals: &mut Globals, items: u64) -> Result<(), Error> {
        checked_reserve(items, |items| self.make(globals).reserve(items))
    }

    fn as_set(&self) -> Option<&dyn SetOps> {
        Some(self)
    }
}

impl<T: Component + Serialize> SetOps for Saved<SparseSet<T>> {
    fn list(
        &self,
        from: &dyn Global,
        chosen: Chosen<'_>,
        bytes: &mut Vec<u8>,
    ) -> Result<GlobalHeader, Fault> {
        let set = typed::<SparseSet<T>>(from);
        let mut rows: Vec<usize> = chosen.entities.iter().filter_map(|&entity| set.row(entity)).collect();
        rows.sort_unstable();
        encode_all(rows.iter().map(|&row| &set.values()[row]), bytes)?;
        Ok(GlobalHeader::Sparse(rows.iter().map(|&row| set.entities()[row]).collect()))
    }

    fn describe(
        &self,
        from: &dyn Global,
        entity: Entity,
        _: &mut Vec<Entity>,
        bytes: &mut Vec<u8>,
    ) -> Result<usize, Fault> {
        let value = typed::<SparseSet<T>>(from).get(entity);
        encode_all(value, bytes).map(|()| value.iter().len())
    }

    fn each_item<'a>(
        &self,
        from: &'a dyn Global,
        entity: Entity,
        visit: &mut dyn FnMut(Option<(Entity, Entity)>, &'a dyn Item),
    ) {
        typed::<SparseSet<T>>(from).get(entity).into_iter().for_each(|value| visit(None, value));
    }

    fn put(&self, value: &mut dyn Any, entity: Entity, storage: &Storage, to: &mut Globals) {
        let (set, marker) = to.set_mut_as::<SparseSet<T>>(&self.id, storage);
        marker.mark(entity);
        incoming(value).take().into_iter().for_each(|value| set.insert(entity, value));
    }
}

fn is_exclusive<T: Component>(globals: &Globals) -> bool {
    globals.get::<EdgeSet<T>>().is_some_and(EdgeSet::is_exclusive)
}

impl<T: Component + Clone + Serialize> GlobalOps for Saved<EdgeSet<T>> {
    fn key(&self) -> u64 {
        self.id.key
    }

    fn swap_sums(&self, a: &mut dyn Global, b: &mut dyn Global) {
        typed_mut::<EdgeSet<T>>(a).stamps_mut().swap_sums(typed_mut::<EdgeSet<T>>(b).stamps_mut());
    }

    fn editing(&self) -> Editing<'_> {
        Editing::Relation(self)
    }

    fn stack<'a>(&self, stacks: &'a mut Stacks) -> &'a mut dyn Store {
        stacks.of::<T>()
    }

    fn section(&self, _: &dyn Global) -> Section {
        Section::Relation
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        let set = typed::<EdgeSet<T>>(from);
        encode(&set.len(), output)?;
        encode_all(set.iter(End::Source).map(|(source, target, _)| (source, target)), output)?;
        encode(&set.len(), output)?;
        encode_all(set.iter(End::Target).map(|(source, ..)| source), output)?;
        encode_all(set.iter(End::Source).map(|(.., value)| value), output)
    }

    fn check_restore(&self, from: &dyn Global, globals: &Globals) -> Result<(), Error> {
        let from = typed::<EdgeSet<T>>(from);
        let may_break = is_exclusive::<T>(globals) && !from.is_exclusive();
        let several = may_break.then(|| from.source_of_several()).flatten();
        several.map_or(Ok(()), |source| Err(not_exclusive::<T>(source, "the checkpoint")))
    }

    fn restore(&self, from: &dyn Global, storage: &Storage, to: &mut Globals) {
        let (set, marker) = to.set_mut_as::<EdgeSet<T>>(&self.id, storage);
        set.copy_from(typed(from), |entity| marker.mark(entity));
        // If this fails, a despawn takes its room when it needs to.
        let _ = to.fit_doomed();
    }

    fn digest(&self, global: &mut dyn Global, summer: &mut Summer) -> Result<u64, Fault> {
        Stamps::with_sums(
            typed_mut::<EdgeSet<T>>(global),
            |set| Some(set.stamps_mut()),
            |set, sums| {
                let (version, len) = set.version();
                let weigh = |rows, most| self.fingerprint(set, rows, most);
                summer.audited_sum(sums, List { version, len }, &weigh, &mut |hasher, rows| {
                    sum_items(hasher, set.words_in(rows), |hasher, edge| hasher.put_all([edge]))
                })
            },
        )
    }

    fn audited_rows<'a>(&self, from: &'a dyn Global) -> Option<(&'a Stamps, usize)> {
        let (stamps, values) = typed::<EdgeSet<T>>(from).stamped_values();
        Some((stamps, values.len()))
    }

    fn fingerprint(&self, from: &dyn Global, rows: Range<usize>, most: Allowance) -> Fingerprint {
        Fingerprint::of(&typed::<EdgeSet<T>>(from).stamped_values().1[rows], most)
    }

    fn capture(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        let (set, copy) = (typed::<EdgeSet<T>>(from), self.make(to));
        copy.rules = set.rules;
        expect_room(copy.reserve_like(set));
        copy.copy_from(set, |_| {});
    }

    fn check(&self, header: &GlobalHeader, _: &Values, globals: &Globals, _: &Limits) -> Result<(), Error> {
        let (GlobalHeader::Relation(lists), true) = (header, is_exclusive::<T>(globals)) else {
            return Ok(());
        };
        let mut sources: Vec<Entity> = lists.edges.iter().map(|edge| edge.0).collect();
        sources.sort_unstable();
        let several = sources.windows(2).find(|pair| pair[0] == pair[1]);
        several.map_or(Ok(()), |pair| Err(not_exclusive::<T>(pair[0], "the save")))
    }

    fn install(&self, header: GlobalHeader, values: Values, storage: &Storage, to: &mut Globals) {
        if let GlobalHeader::Relation(lists) = header {
            let (set, marker) = to.set_mut_as::<EdgeSet<T>>(&self.id, storage);
            lists
                .edges
                .iter()
                .flat_map(|&(source, target)| [source, target])
                .for_each(|end| marker.mark(end));
            set.extend(&lists, unpack(values));
            // If this fails, a despawn takes its room when it needs to.
            let _ = to.fit_doomed();
        }
    }

    fn reserve(&self, globals: &mut Globals, items: u64) -> Result<(), Error> {
        checked_reserve(items, |items| self.make(globals).reserve(items))
    }

    fn as_set(&self) -> Option<&dyn SetOps> {
        Some(self)
    }
}

impl<T: Component + Serialize> SetOps for Saved<EdgeSet<T>> {
    fn list(
        &self,
        from: &dyn Global,
        chosen: Chosen<'_>,
        bytes: &mut Vec<u8>,
    ) -> Result<GlobalHeader, Fault> {
        let sources = chosen.entities.iter().copied();
        let (lists, values) = typed::<EdgeSet<T>>(from).list(sources, |target| chosen.keeps_link_to(target));
        encode_all(values, bytes).map(|()| GlobalHeader::Relation(lists))
    }

    fn describe(
        &self,
        from: &dyn Global,
        entity: Entity,
        neighbours: &mut Vec<Entity>,
        bytes: &mut Vec<u8>,
    ) -> Result<usize, Fault> {
        let set = typed::<EdgeSet<T>>(from);
        let [outgoing, incoming] = [End::Source, End::Target].map(|end| set.neighbours(entity, end));
        neighbours.extend(outgoing.clone().chain(incoming).map(|(other, _)| other));
        encode_all(outgoing.clone().map(|(_, value)| value), bytes).map(|()| outgoing.count())
    }

    fn each_item<'a>(
        &self,
        from: &'a dyn Global,
        entity: Entity,
        visit: &mut dyn FnMut(Option<(Entity, Entity)>, &'a dyn Item),
    ) {
        let set = typed::<EdgeSet<T>>(from);
        set.neighbours(entity, End::Source).for_each(|(target, value)| visit(Some((entity, target)), value));
        let others = set.neighbours(entity, End::Target).filter(|&(source, _)| source != entity);
        others.for_each(|(source, value)| visit(Some((source, entity)), value));
    }
}
