//! What snapshots do to resources, event channels and change records.

use super::codec::{Fault, Fingerprint, Hasher, Output, encode, encode_all};
use super::coder::Item;
use super::column::{Values, unpack};
use super::editing::Editing;
use super::global_ops::{GlobalOps, Saved, incoming, typed, typed_mut};
use super::limits::Limits;
use super::manifest::{GlobalHeader, Section};
use super::summer::{List, Summer, sum_items};
use crate::error::{Error, checked_reserve};
use crate::handle::Entity;
use crate::pool::{Pool, PoolState};
use crate::storage::{Component, Global, GlobalId, Globals, Stacks, Storage, Store, TableId};
use crate::support::reserve::expect_room;
use crate::support::sequence::Sequence;
use crate::support::stamps::{Allowance, Stamps};
use crate::world::{ChangeRecord, Channel, Resource};
use core::{any::Any, ops::Range};
use serde::Serialize;

fn capture_resource<T: Component>(
    from: &dyn Global,
    to: &mut Resource<T>,
    copy: fn(&mut Option<T>, &Option<T>),
) {
    let from = typed::<Resource<T>>(from);
    to.stamps.reserve_like(&from.stamps);
    to.copy_from(from, copy);
}

impl<T: Component + Clone + Serialize> GlobalOps for Saved<Resource<T>> {
    fn key(&self) -> u64 {
        self.id.key
    }

    fn swap_sums(&self, a: &mut dyn Global, b: &mut dyn Global) {
        typed_mut::<Resource<T>>(a).stamps.swap_sums(&mut typed_mut::<Resource<T>>(b).stamps);
    }

    fn editing(&self) -> Editing<'_> {
        Editing::Resource(self)
    }

    fn stack<'a>(&self, stacks: &'a mut Stacks) -> &'a mut dyn Store {
        stacks.of::<T>()
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        encode_all(typed::<Resource<T>>(from).value(), output)
    }

    fn restore(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        self.make(to).copy_from(typed(from), Option::clone_from);
    }

    fn capture(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        capture_resource(from, self.make(to), Option::clone_from);
    }

    fn audited_rows<'a>(&self, from: &'a dyn Global) -> Option<(&'a Stamps, usize)> {
        Some((&typed::<Resource<T>>(from).stamps, 1))
    }

    fn fingerprint(&self, from: &dyn Global, _: Range<usize>, most: Allowance) -> Fingerprint {
        Fingerprint::of(typed::<Resource<T>>(from).value(), most)
    }

    fn digest(&self, global: &mut dyn Global, summer: &mut Summer) -> Result<u64, Fault> {
        Stamps::with_sums(
            typed_mut::<Resource<T>>(global),
            |resource| Some(&mut resource.stamps),
            |resource, sums| {
                let list = List { version: resource.version(), len: 1 };
                let weigh = |rows, most| self.fingerprint(resource, rows, most);
                summer.audited_sum(sums, list, &weigh, &mut |hasher, _| {
                    hasher.put_all(resource.value()).map(|()| hasher.take_hash())
                })
            },
        )
    }

    fn vacate(&self, global: &mut dyn Global, is_saved: bool) {
        if !is_saved {
            global.clear();
        }
    }

    /// A value that the world has is overwritten as in a restore, so that an `Arena` or a `Vec` keeps the
    /// room that the game has reserved in it.
    fn install(&self, _: GlobalHeader, values: Values, _: &Storage, to: &mut Globals) {
        match (self.make(to).value_mut(), unpack::<T>(values).pop()) {
            (Some(old), Some(new)) => old.clone_from(&new),
            (old, new) => *old = new,
        }
    }

    fn reserve(&self, globals: &mut Globals, _: u64) -> Result<(), Error> {
        self.make(globals);
        Ok(())
    }

    fn item<'a>(&self, from: &'a dyn Global) -> Option<&'a dyn Item> {
        Some(typed::<Resource<T>>(from).value().as_ref()?)
    }

    fn put(&self, value: &mut dyn Any, globals: &mut Globals, _: &Limits) -> Result<(), Error> {
        core::mem::swap(self.make(globals).value_mut(), incoming(value));
        Ok(())
    }
}

/// The operations for a resource whose presence is kept, and whose value this function makes.
pub(crate) struct Transient<T, F>(Saved<Resource<T>>, F);

impl<T, F: Fn() -> T> Transient<T, F> {
    pub(super) fn new(id: GlobalId, make: F) -> Self {
        Self(Saved::new(id), make)
    }
}

impl<T: Component, F: Fn() -> T + Send + Sync> GlobalOps for Transient<T, F> {
    fn key(&self) -> u64 {
        self.0.id.key
    }

    fn swap_transient(&self, a: &mut dyn Global, b: &mut dyn Global) {
        core::mem::swap(typed_mut::<Resource<T>>(a).value_mut(), typed_mut::<Resource<T>>(b).value_mut());
    }

    fn editing(&self) -> Editing<'_> {
        Editing::Resource(&self.0)
    }

    fn stack<'a>(&self, stacks: &'a mut Stacks) -> &'a mut dyn Store {
        stacks.of::<T>()
    }

    fn encode(&self, _: &dyn Global, _: &mut dyn Output) -> Result<(), Fault> {
        Ok(())
    }

    fn restore(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        *self.0.make(to).value_mut() = (!from.is_empty()).then(&self.1);
    }

    fn install(&self, _: GlobalHeader, values: Values, _: &Storage, to: &mut Globals) {
        *self.0.make(to).value_mut() = unpack(values).pop();
    }

    fn reserve(&self, globals: &mut Globals, _: u64) -> Result<(), Error> {
        self.0.make(globals);
        Ok(())
    }
}

/// A [`Pool`] resource. Its hooks are set-up, so a load fills the one that the world has.
impl<T: Component + Clone + Serialize> GlobalOps for Saved<Pool<T>> {
    fn key(&self) -> u64 {
        self.id.key
    }

    fn swap_sums(&self, a: &mut dyn Global, b: &mut dyn Global) {
        Saved::<Resource<Pool<T>>>::new(self.id.clone()).swap_sums(a, b);
    }

    fn editing(&self) -> Editing<'_> {
        Editing::Resource(self)
    }

    fn stack<'a>(&self, stacks: &'a mut Stacks) -> &'a mut dyn Store {
        stacks.of::<PoolState<T>>()
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        encode_all(typed::<Resource<Pool<T>>>(from).value(), output)
    }

    fn restore(&self, from: &dyn Global, storage: &Storage, to: &mut Globals) {
        Saved::<Resource<Pool<T>>>::new(self.id.clone()).restore(from, storage, to);
    }

    fn digest(&self, global: &mut dyn Global, summer: &mut Summer) -> Result<u64, Fault> {
        Saved::<Resource<Pool<T>>>::new(self.id.clone()).digest(global, summer)
    }

    fn audited_rows<'a>(&self, from: &'a dyn Global) -> Option<(&'a Stamps, usize)> {
        Some((&typed::<Resource<Pool<T>>>(from).stamps, 1))
    }

    fn fingerprint(&self, from: &dyn Global, rows: Range<usize>, most: Allowance) -> Fingerprint {
        Saved::<Resource<Pool<T>>>::new(self.id.clone()).fingerprint(from, rows, most)
    }

    fn capture(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        capture_resource::<Pool<T>>(from, to.make(), |copy, pool| match (copy, pool) {
            (Some(copy), Some(pool)) => copy.clone_from(pool),
            (copy, pool) => *copy = pool.as_ref().map(Pool::snapshot),
        });
    }

    fn accepts(&self, globals: &Globals) -> bool {
        globals.get::<Resource<Pool<T>>>().is_some_and(|global| global.value().is_some())
    }

    fn check(
        &self,
        _: &GlobalHeader,
        values: &Values,
        globals: &Globals,
        limits: &Limits,
    ) -> Result<(), Error> {
        let pool = globals.get::<Resource<Pool<T>>>().and_then(|global| global.value().as_ref());
        let saved = &values.typed::<PoolState<T>>().column(TableId::ONLY)[0];
        limits.check_pool(saved.limit(), pool.map_or(0, |pool| pool.usage().limit))
    }

    fn vacate(&self, global: &mut dyn Global, _: bool) {
        if let Some(pool) = typed_mut::<Resource<Pool<T>>>(global).value_mut() {
            pool.restart();
        }
    }

    fn install(&self, _: GlobalHeader, values: Values, _: &Storage, to: &mut Globals) {
        if let (Some(pool), Some(state)) =
            (to.make::<Resource<Pool<T>>>().value_mut(), unpack::<PoolState<T>>(values).pop())
        {
            pool.load(state);
        }
    }

    fn item<'a>(&self, from: &'a dyn Global) -> Option<&'a dyn Item> {
        Some(typed::<Resource<Pool<T>>>(from).value().as_ref()?)
    }

    fn put(&self, value: &mut dyn Any, globals: &mut Globals, limits: &Limits) -> Result<(), Error> {
        let pool = globals.make::<Resource<Pool<T>>>().value_mut().as_mut();
        if let Some((pool, state)) = pool.zip(incoming::<PoolState<T>>(value).take()) {
            limits.check_pool(state.limit(), pool.usage().limit)?;
            pool.restart();
            pool.load(state);
        }
        Ok(())
    }

    fn peak(&self, from: &dyn Global) -> Option<usize> {
        Some(typed::<Resource<Pool<T>>>(from).value().as_ref()?.usage().peak)
    }

    fn reserve(&self, globals: &mut Globals, items: u64) -> Result<(), Error> {
        let pool = globals.make::<Resource<Pool<T>>>().value_mut();
        pool.as_mut().map_or(Ok(()), |pool| pool.try_reserve((items as usize).saturating_sub(pool.len())))
    }
}

impl<T: Component + Clone + Serialize> GlobalOps for Saved<Channel<T>> {
    fn key(&self) -> u64 {
        self.id.key
    }

    fn editing(&self) -> Editing<'_> {
        Editing::Events(self)
    }

    fn stack<'a>(&self, stacks: &'a mut Stacks) -> &'a mut dyn Store {
        stacks.of::<T>()
    }

    fn section(&self, from: &dyn Global) -> Section {
        if typed::<Channel<T>>(from).kept.is_empty() { Section::Events } else { Section::KeptEvents }
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        let Channel::<T> { kept, ready, pending, .. } = typed(from);
        if !kept.is_empty() {
            encode(&(kept.dropped, Sequence(|| kept.ages())), output)?;
        }
        encode(&(ready.len(), pending.len()), output)?;
        encode_all(kept.events.iter().chain(ready).chain(pending), output)
    }

    /// Events are always copied and hashed whole, but they can hold an `Arc`.
    fn audited_rows<'a>(&self, from: &'a dyn Global) -> Option<(&'a Stamps, usize)> {
        let Channel::<T> { kept, ready, pending, .. } = typed(from);
        Some((Stamps::off(), kept.events.len() + ready.len() + pending.len()))
    }

    fn fingerprint(&self, from: &dyn Global, rows: Range<usize>, most: Allowance) -> Fingerprint {
        let Channel::<T> { kept, ready, pending, .. } = typed(from);
        Fingerprint::of(
            kept.events.iter().chain(ready).chain(pending).skip(rows.start).take(rows.len()),
            most,
        )
    }

    fn restore(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        self.make(to).copy_from(typed(from));
    }

    fn capture(&self, from: &dyn Global, storage: &Storage, to: &mut Globals) {
        expect_room(self.make(to).reserve_like(typed(from)));
        self.restore(from, storage, to);
    }

    fn install(&self, header: GlobalHeader, values: Values, _: &Storage, to: &mut Globals) {
        if let GlobalHeader::Events { kept, ready, .. } = header {
            self.make(to).load(&kept, ready, unpack(values).into_iter());
        }
    }

    fn reserve(&self, globals: &mut Globals, items: u64) -> Result<(), Error> {
        checked_reserve(items, |items| self.make(globals).reserve(items))
    }
}

impl<T: Component + Clone + Serialize> GlobalOps for Saved<ChangeRecord<T>> {
    fn key(&self) -> u64 {
        self.id.key
    }

    fn swap_sums(&self, a: &mut dyn Global, b: &mut dyn Global) {
        typed_mut::<ChangeRecord<T>>(a).swap_sums(typed_mut(b));
    }

    fn editing(&self) -> Editing<'_> {
        Editing::Changes(self)
    }

    fn stack<'a>(&self, stacks: &'a mut Stacks) -> &'a mut dyn Store {
        stacks.of::<T>()
    }

    fn section(&self, _: &dyn Global) -> Section {
        Section::Changes
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        let record = typed::<ChangeRecord<T>>(from);
        encode(&record.summary(), output)?;
        encode_all(record.seen().flat_map(|(entities, _)| entities), output)?;
        encode_all(record.seen().flat_map(|(_, values)| values), output)
    }

    /// Where the rows are cut into shadows is not state, so each is hashed with the entity before it.
    fn digest(&self, global: &mut dyn Global, summer: &mut Summer) -> Result<u64, Fault> {
        let put = |hasher: &mut Hasher, (before, entity, value): (u64, Entity, &T)| {
            hasher.put_all([(before, entity, value)])
        };
        let (record, mut sum, mut last) = (typed_mut::<ChangeRecord<T>>(global), 0_u64, 0);
        for shadow in &mut record.shadows.list {
            let own = Stamps::with_sums(
                shadow,
                |shadow| Some(&mut shadow.value_stamps),
                |shadow, sums| {
                    let column = shadow.column();
                    let (entities, values) = (column.entities, column.values);
                    let first =
                        entities.first().zip(values.first()).map(|(&entity, value)| (last, entity, value));
                    let first = sum_items(&mut summer.hasher, first.into_iter(), put)?;
                    last = entities.last().map_or(last, |entity| entity.to_bits());
                    let rest = summer.sum(
                        sums,
                        List { version: column.version, len: values.len() },
                        1,
                        &mut |hasher, rows| {
                            let rows = rows.start + 1..values.len().min(rows.end + 1);
                            sum_items(
                                hasher,
                                rows.map(|row| (entities[row - 1].to_bits(), entities[row], &values[row])),
                                put,
                            )
                        },
                    );
                    rest.map(|rest| rest.wrapping_add(first))
                },
            );
            sum = sum.wrapping_add(own?);
        }
        summer.hasher.put((record.summary(), sum));
        Ok(summer.hasher.take_hash())
    }

    fn restore(&self, from: &dyn Global, storage: &Storage, to: &mut Globals) {
        let record = self.make(to);
        record.copy_from(typed(from));
        record.shadows.forget_dropped_tables(storage);
    }

    fn capture(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        let record = self.make(to);
        expect_room(record.reserve_like(typed(from)));
        record.copy_from(typed(from));
    }

    /// A game that has stopped tracking a type has no use for its record. That of a run-time type is kept for the
    /// day when a Rust type takes its place.
    fn install(&self, header: GlobalHeader, values: Values, storage: &Storage, to: &mut Globals) {
        let is_tracked = to.get::<ChangeRecord<T>>().is_some_and(ChangeRecord::is_tracked);
        if let (GlobalHeader::Changes(lists), true) = (header, is_tracked || self.id.run_time_name.is_some())
        {
            self.make(to).load(storage, &lists, unpack(values));
        }
    }

    /// A change record follows its type's tables, which a budget covers.
    fn peak(&self, _: &dyn Global) -> Option<usize> {
        None
    }

    fn reserve(&self, _: &mut Globals, _: u64) -> Result<(), Error> {
        Ok(())
    }
}
