//! What snapshots do to resources, event channels and change records.

use super::codec::{Fault, Hasher, Output, encode, encode_all};
use super::column::{Values, unpack};
use super::global_ops::{GlobalOps, Saved, typed, typed_mut};
use super::limits::Limits;
use super::manifest::{GlobalHeader, Section};
use super::summer::{List, Summer, sum_items};
use crate::error::{Error, checked_reserve};
use crate::handle::Entity;
use crate::pool::{Pool, PoolState};
use crate::storage::{Component, Global, Globals, Storage, TableId, type_key};
use crate::support::reserve::expect_room;
use crate::support::sequence::Sequence;
use crate::support::stamps::Stamps;
use crate::world::{ChangeRecord, Channel, Resource};
use core::marker::PhantomData;
use serde::Serialize;

fn capture_resource<T: Component>(from: &dyn Global, to: &mut Globals, copy: fn(&mut Option<T>, &Option<T>)) {
    let (from, to) = (typed::<Resource<T>>(from), to.make::<Resource<T>>());
    to.stamps.reserve_like(&from.stamps);
    to.copy_from(from, copy);
}

impl<T: Component + Clone + Serialize> GlobalOps for Saved<Resource<T>> {
    fn key(&self) -> u64 {
        type_key::<Resource<T>>()
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        encode_all(typed::<Resource<T>>(from).value(), output)
    }

    fn restore(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        to.make::<Resource<T>>().copy_from(typed(from), Option::clone_from);
    }

    fn capture(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        capture_resource::<T>(from, to, Option::clone_from);
    }

    fn digest(&self, global: &mut dyn Global, summer: &mut Summer) -> Result<u64, Fault> {
        Stamps::with_sums(
            typed_mut::<Resource<T>>(global),
            |resource| Some(&mut resource.stamps),
            |resource, sums| {
                let list = List { version: resource.version(), len: 1 };
                summer.sum(sums, list, 0, &mut |hasher, _| {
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
        match (to.make::<Resource<T>>().value_mut(), unpack::<T>(values).pop()) {
            (Some(old), Some(new)) => old.clone_from(&new),
            (old, new) => *old = new,
        }
    }

    fn reserve(&self, globals: &mut Globals, _: u64) -> Result<(), Error> {
        globals.make::<Resource<T>>();
        Ok(())
    }
}

/// The operations for a resource whose presence is kept, and whose value this function makes.
pub(crate) struct Transient<F>(pub(crate) F);

impl<T: Component, F: Fn() -> T + Send + Sync> GlobalOps for Transient<F> {
    fn key(&self) -> u64 {
        type_key::<Resource<T>>()
    }

    fn encode(&self, _: &dyn Global, _: &mut dyn Output) -> Result<(), Fault> {
        Ok(())
    }

    fn restore(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        *to.make::<Resource<T>>().value_mut() = (!from.is_empty()).then(&self.0);
    }

    fn install(&self, _: GlobalHeader, values: Values, _: &Storage, to: &mut Globals) {
        *to.make::<Resource<T>>().value_mut() = unpack(values).pop();
    }

    fn reserve(&self, globals: &mut Globals, _: u64) -> Result<(), Error> {
        globals.make::<Resource<T>>();
        Ok(())
    }
}

/// A [`Pool`] resource. Its hooks are set-up, so a load fills the one that the world has.
impl<T: Component + Clone + Serialize> GlobalOps for Saved<Pool<T>> {
    fn key(&self) -> u64 {
        type_key::<Resource<Pool<T>>>()
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        encode_all(typed::<Resource<Pool<T>>>(from).value(), output)
    }

    fn restore(&self, from: &dyn Global, storage: &Storage, to: &mut Globals) {
        Saved::<Resource<Pool<T>>>(PhantomData).restore(from, storage, to);
    }

    fn digest(&self, global: &mut dyn Global, summer: &mut Summer) -> Result<u64, Fault> {
        Saved::<Resource<Pool<T>>>(PhantomData).digest(global, summer)
    }

    fn capture(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        capture_resource::<Pool<T>>(from, to, |copy, pool| match (copy, pool) {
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
        type_key::<Channel<T>>()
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

    fn restore(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        to.make::<Channel<T>>().copy_from(typed(from));
    }

    fn capture(&self, from: &dyn Global, storage: &Storage, to: &mut Globals) {
        expect_room(to.make::<Channel<T>>().reserve_like(typed(from)));
        self.restore(from, storage, to);
    }

    fn install(&self, header: GlobalHeader, values: Values, _: &Storage, to: &mut Globals) {
        if let GlobalHeader::Events { kept, ready, .. } = header {
            let (channel, mut events) = (to.make::<Channel<T>>(), unpack(values).into_iter());
            channel.kept.load(&kept, &mut events);
            channel.ready.extend(events.by_ref().take(ready));
            channel.pending.extend(events);
        }
    }

    fn reserve(&self, globals: &mut Globals, items: u64) -> Result<(), Error> {
        checked_reserve(items, |items| globals.make::<Channel<T>>().reserve(items))
    }
}

impl<T: Component + Clone + Serialize> GlobalOps for Saved<ChangeRecord<T>> {
    fn key(&self) -> u64 {
        type_key::<ChangeRecord<T>>()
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

    fn restore(&self, from: &dyn Global, _: &Storage, to: &mut Globals) {
        to.make::<ChangeRecord<T>>().copy_from(typed(from));
    }

    fn capture(&self, from: &dyn Global, storage: &Storage, to: &mut Globals) {
        expect_room(to.make::<ChangeRecord<T>>().reserve_like(typed(from)));
        self.restore(from, storage, to);
    }

    fn install(&self, header: GlobalHeader, values: Values, storage: &Storage, to: &mut Globals) {
        if let (Some(record), GlobalHeader::Changes(lists)) = (to.get_mut::<ChangeRecord<T>>(), header) {
            record.load(storage, &lists, unpack(values));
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
