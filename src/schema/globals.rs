//! What snapshots do to resources, event channels and change records.

use super::codec::{Fault, Output, encode, encode_all};
use super::column::{Values, unpack};
use super::global_ops::{GlobalOps, Saved, typed};
use super::limits::Limits;
use super::manifest::{GlobalHeader, Section};
use crate::error::{Error, checked_reserve};
use crate::pool::{Pool, PoolState};
use crate::storage::{Component, Global, Globals, Storage, TableId, type_key};
use crate::support::reserve::expect_room;
use crate::support::sequence::Sequence;
use crate::world::{ChangeRecord, Channel, Resource};
use core::{any::Any, marker::PhantomData};
use serde::Serialize;

impl<T: Component + Clone + Serialize> GlobalOps for Saved<Resource<T>> {
    fn key(&self) -> u64 {
        type_key::<Resource<T>>()
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        encode_all(&typed::<Resource<T>>(from).value, output)
    }

    fn restore(&self, from: &dyn Global, to: &mut Globals) {
        to.make::<Resource<T>>().value.clone_from(&typed::<Resource<T>>(from).value);
    }

    fn vacate(&self, global: &mut dyn Global, is_saved: bool) {
        if !is_saved {
            global.clear();
        }
    }

    /// A value that the world has is overwritten as in a restore, so that an `Arena` or a `Vec` keeps the
    /// room that the game has reserved in it.
    fn install(&self, _: GlobalHeader, values: Values, _: &Storage, to: &mut Globals) {
        match (&mut to.make::<Resource<T>>().value, unpack::<T>(values).pop()) {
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

    fn restore(&self, from: &dyn Global, to: &mut Globals) {
        to.make::<Resource<T>>().value = (!from.is_empty()).then(&self.0);
    }

    fn install(&self, _: GlobalHeader, values: Values, _: &Storage, to: &mut Globals) {
        to.make::<Resource<T>>().value = unpack(values).pop();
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
        encode_all(&typed::<Resource<Pool<T>>>(from).value, output)
    }

    fn restore(&self, from: &dyn Global, to: &mut Globals) {
        Saved::<Resource<Pool<T>>>(PhantomData).restore(from, to);
    }

    fn capture(&self, from: &dyn Global, to: &mut Globals) {
        match (&mut to.make::<Resource<Pool<T>>>().value, &typed::<Resource<Pool<T>>>(from).value) {
            (Some(copy), Some(pool)) => copy.clone_from(pool),
            (copy, pool) => *copy = pool.as_ref().map(Pool::snapshot),
        }
    }

    fn accepts(&self, globals: &Globals) -> bool {
        globals.get::<Resource<Pool<T>>>().is_some_and(|global| global.value.is_some())
    }

    fn check(
        &self,
        _: &GlobalHeader,
        values: &Values,
        globals: &Globals,
        limits: &Limits,
    ) -> Result<(), Error> {
        let pool = globals.get::<Resource<Pool<T>>>().and_then(|global| global.value.as_ref());
        let saved = &values.typed::<PoolState<T>>().column(TableId::ONLY)[0];
        limits.check_pool(saved.limit(), pool.map_or(0, |pool| pool.usage().limit))
    }

    fn vacate(&self, global: &mut dyn Global, _: bool) {
        if let Some(Resource { value: Some(pool), .. }) =
            (global as &mut dyn Any).downcast_mut::<Resource<Pool<T>>>()
        {
            pool.restart();
        }
    }

    fn install(&self, _: GlobalHeader, values: Values, _: &Storage, to: &mut Globals) {
        if let (Some(pool), Some(state)) =
            (&mut to.make::<Resource<Pool<T>>>().value, unpack::<PoolState<T>>(values).pop())
        {
            pool.load(state);
        }
    }

    fn peak(&self, from: &dyn Global) -> Option<usize> {
        Some(typed::<Resource<Pool<T>>>(from).value.as_ref()?.usage().peak)
    }

    fn reserve(&self, globals: &mut Globals, items: u64) -> Result<(), Error> {
        let pool = &mut globals.make::<Resource<Pool<T>>>().value;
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

    fn restore(&self, from: &dyn Global, to: &mut Globals) {
        to.make::<Channel<T>>().copy_from(typed(from));
    }

    fn capture(&self, from: &dyn Global, to: &mut Globals) {
        expect_room(to.make::<Channel<T>>().reserve_like(typed(from)));
        self.restore(from, to);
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

    fn restore(&self, from: &dyn Global, to: &mut Globals) {
        to.make::<ChangeRecord<T>>().copy_from(typed(from));
    }

    fn capture(&self, from: &dyn Global, to: &mut Globals) {
        expect_room(to.make::<ChangeRecord<T>>().reserve_like(typed(from)));
        self.restore(from, to);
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
