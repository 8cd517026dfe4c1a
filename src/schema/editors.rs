//! The operations of `editing.rs`, for each kind of global.

use super::codec::{EncodeRows, Encodings, Fault};
use super::editing::{EdgeOps, EventCounts, EventOps, Listing, NO_VALUES, RecordOps, ResourceOps, SparseOps};
use super::global_ops::{GlobalOps, Saved, typed};
use super::limits::Limits;
use crate::error::Error;
use crate::handle::Entity;
use crate::pool::{Pool, PoolState};
use crate::storage::{
    Component, EdgeSet, Global, Globals, Lists, Marker, SparseRows, SparseSet, Stacks, Storage,
};
use crate::support::reserve::expect_room;
use crate::world::{ChangeRecord, Channel, RecordBuilder, Resource};
use core::{mem::swap, ops::Range};
use serde::Serialize;

impl<T: Component> ResourceOps for Saved<Resource<T>> {
    fn set_aside(&self, globals: &mut Globals, stacks: &mut Stacks, _: bool) {
        self.make(globals).value_mut().take().into_iter().for_each(|value| stacks.put(value));
    }

    fn fill(&self, globals: &mut Globals, stacks: &mut Stacks, _: &Limits) -> Result<(), Error> {
        *self.make(globals).value_mut() = Some(stacks.take());
        Ok(())
    }

    fn put_back(&self, globals: &mut Globals, stacks: &mut Stacks, had_value: bool) {
        self.set_aside(globals, stacks, false);
        *self.make(globals).value_mut() = had_value.then(|| stacks.take());
    }
}

/// A pool has hooks and dormant objects that no delta carries. So it is filled where it is, and a copy is set aside.
impl<T: Component + Clone + Serialize> ResourceOps for Saved<Pool<T>> {
    fn set_aside(&self, globals: &mut Globals, stacks: &mut Stacks, will_fill: bool) {
        let pool = globals.make::<Resource<Pool<T>>>().value_mut();
        let old = if will_fill { pool.as_ref().map(Pool::snapshot) } else { pool.take() };
        old.into_iter().for_each(|old| stacks.put(old));
    }

    fn fill(&self, globals: &mut Globals, stacks: &mut Stacks, limits: &Limits) -> Result<(), Error> {
        self.put(&mut Some(stacks.take::<PoolState<T>>()), globals, limits)
    }

    fn put_back(&self, globals: &mut Globals, stacks: &mut Stacks, had_value: bool) {
        match (globals.make::<Resource<Pool<T>>>().value_mut(), had_value.then(|| stacks.take())) {
            (Some(pool), Some(old)) => pool.clone_from(&old),
            (pool, old) => *pool = old,
        }
    }
}

fn events_in<T>(channel: &Channel<T>, rows: Range<usize>) -> impl Iterator<Item = &T> {
    channel.kept.events.iter().chain(&channel.ready).chain(&channel.pending).skip(rows.start).take(rows.len())
}

impl<T: Serialize> EncodeRows for Channel<T> {
    fn encode_rows(&self, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault> {
        to.encode(events_in(self, rows))
    }
}

impl<T: Component + Clone + Serialize> EventOps for Saved<Channel<T>> {
    fn open<'a>(&self, global: Option<&'a dyn Global>, counts: &mut EventCounts) -> &'a dyn EncodeRows {
        let channel = global.map(typed::<Channel<T>>);
        counts.kept.ticks.clear();
        counts.kept.ticks.extend(channel.iter().flat_map(|channel| channel.kept.ages()));
        (counts.kept.dropped, counts.ready, counts.pending) =
            channel.map_or((0, 0, 0), |it| (it.kept.dropped, it.ready.len(), it.pending.len()));
        channel.map_or(&NO_VALUES, |channel| channel)
    }

    fn build(
        &self,
        globals: [&mut Globals; 2],
        counts: &EventCounts,
        rows: Range<usize>,
        stacks: &mut Stacks,
    ) {
        let [channel, spare] = globals.map(|globals| self.make(globals));
        spare.clear();
        expect_room(spare.reserve_like(channel));
        let new = stacks.take_many(counts.total() - rows.len());
        spare.load(&counts.kept, counts.ready, events_in(channel, rows).cloned().chain(new));
    }

    fn exchange(&self, globals: [&mut Globals; 2]) {
        let [channel, spare] = globals.map(|globals| self.make(globals));
        swap(&mut channel.kept, &mut spare.kept);
        swap(&mut channel.ready, &mut spare.ready);
        swap(&mut channel.pending, &mut spare.pending);
    }
}

impl<T: Component + Clone + Serialize> RecordOps for Saved<ChangeRecord<T>> {
    fn entity_lists<'a>(&self, global: Option<&'a dyn Global>) -> [&'a [Entity]; 3] {
        global.map_or([&[]; 3], |global| typed::<ChangeRecord<T>>(global).summary().0.map(|list| &list[..]))
    }

    fn each_shadow(
        &self,
        global: Option<&dyn Global>,
        visit: &mut dyn FnMut(u64, Listing<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let shadows = global.iter().flat_map(|&global| &typed::<ChangeRecord<T>>(global).shadows.list);
        shadows
            .map(|shadow| (shadow.signature, shadow.column()))
            .filter(|(_, it)| !it.values.is_empty())
            .try_for_each(|(signature, it)| {
                visit(signature, Listing { entities: it.entities, version: it.version, values: &it.values })
            })
    }

    fn builder<'a>(&self, globals: &mut Globals, spares: &'a mut Globals) -> &'a mut dyn RecordBuilder {
        let spare = self.make(spares);
        expect_room(spare.reserve_like(self.make(globals)));
        spare
    }

    fn exchange(&self, globals: [&mut Globals; 2]) {
        let [record, spare] = globals.map(|globals| self.make(globals));
        record.swap_state(spare);
    }
}

impl<T: Serialize> EncodeRows for SparseSet<T> {
    fn encode_rows(&self, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault> {
        to.encode(&self.values()[rows])
    }
}

impl<T: Component + Serialize> SparseOps for Saved<SparseSet<T>> {
    fn open<'a>(&self, global: Option<&'a dyn Global>) -> (&'a dyn SparseRows, &'a dyn EncodeRows) {
        let set = global.map_or(SparseSet::<T>::EMPTY, typed);
        (set, set)
    }

    fn open_mut<'a>(
        &self,
        globals: &'a mut Globals,
        storage: &'a Storage,
    ) -> (&'a mut dyn SparseRows, Marker<'a>) {
        let (set, marker) = globals.set_mut_as::<SparseSet<T>>(&self.id, storage);
        (set, marker)
    }
}

impl<T: Serialize> EncodeRows for EdgeSet<T> {
    fn encode_rows(&self, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault> {
        to.encode(self.values_in(rows))
    }
}

impl<T: Component + Serialize> EdgeOps for Saved<EdgeSet<T>> {
    fn open<'a>(&self, global: Option<&'a dyn Global>) -> (&'a dyn Lists, &'a dyn EncodeRows) {
        let set = global.map_or(EdgeSet::<T>::EMPTY, typed);
        (set, set)
    }

    fn open_mut<'a>(
        &self,
        globals: &'a mut Globals,
        storage: &'a Storage,
    ) -> (&'a mut dyn Lists, Marker<'a>) {
        let (set, marker) = globals.set_mut_as::<EdgeSet<T>>(&self.id, storage);
        (set, marker)
    }
}
