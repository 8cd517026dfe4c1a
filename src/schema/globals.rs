//! What snapshots do to resources, event channels and change records.

use super::codec::{Fault, Output, encode, encode_all};
use super::column::{Values, unpack};
use super::manifest::GlobalHeader;
use crate::error::{Error, checked_reserve};
use crate::pool::{Pool, PoolState};
use crate::storage::{Component, Global, Globals, type_key};
use crate::support::reserve::expect_room;
use crate::world::{ChangeRecord, Channel, Resource};
use core::{any::Any, marker::PhantomData};
use serde::Serialize;

/// The operations on the global of one schema entry. `from` always has that global's type.
pub(crate) trait GlobalOps: Send + Sync {
    /// The key of the global's type.
    fn key(&self) -> u64;

    /// Writes the header and the values of a global that is not empty.
    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault>;

    /// Makes the global in `to` a copy, with at least the same capacity.
    fn copy(&self, from: &dyn Global, to: &mut Globals);

    /// Whether `install` has the set-up that it needs.
    fn accepts(&self, _: &Globals) -> bool {
        true
    }

    /// Prepares the global for a load, whether or not the save has anything for it.
    fn vacate(&self, global: &mut dyn Global) {
        global.clear();
    }

    fn install(&self, header: GlobalHeader, values: Values, to: &mut Globals);

    /// The most items that it has held, if a budget covers it.
    fn peak(&self, from: &dyn Global) -> Option<usize> {
        from.usage().map(|usage| usage.peak)
    }

    fn reserve(&self, _: &mut Globals, _items: u64) -> Result<(), Error> {
        Ok(())
    }
}

fn typed<C: Global>(global: &dyn Global) -> &C {
    (global as &dyn Any).downcast_ref().expect("globals are found by their type")
}

pub(crate) struct Saved<C>(pub(crate) PhantomData<fn() -> C>);

impl<T: Component + Clone + Serialize> GlobalOps for Saved<Resource<T>> {
    fn key(&self) -> u64 {
        type_key::<Resource<T>>()
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        encode_all(&typed::<Resource<T>>(from).0, output)
    }

    fn copy(&self, from: &dyn Global, to: &mut Globals) {
        to.make::<Resource<T>>().0.clone_from(&typed::<Resource<T>>(from).0);
    }

    fn install(&self, _: GlobalHeader, values: Values, to: &mut Globals) {
        to.make::<Resource<T>>().0 = unpack(values).pop();
    }
}

/// A resource whose presence is kept, and whose value this function makes.
pub(crate) struct Transient<F>(pub(crate) F);

impl<T: Component, F: Fn() -> T + Send + Sync> GlobalOps for Transient<F> {
    fn key(&self) -> u64 {
        type_key::<Resource<T>>()
    }

    fn encode(&self, _: &dyn Global, _: &mut dyn Output) -> Result<(), Fault> {
        Ok(())
    }

    fn copy(&self, from: &dyn Global, to: &mut Globals) {
        to.make::<Resource<T>>().0 = (!from.is_empty()).then(&self.0);
    }

    fn install(&self, _: GlobalHeader, values: Values, to: &mut Globals) {
        to.make::<Resource<T>>().0 = unpack(values).pop();
    }
}

/// A [`Pool`] resource. Its hooks are set-up, so a load fills the one that the world has.
impl<T: Component + Clone + Serialize> GlobalOps for Saved<Pool<T>> {
    fn key(&self) -> u64 {
        type_key::<Resource<Pool<T>>>()
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        encode_all(&typed::<Resource<Pool<T>>>(from).0, output)
    }

    fn copy(&self, from: &dyn Global, to: &mut Globals) {
        Saved::<Resource<Pool<T>>>(PhantomData).copy(from, to);
    }

    fn accepts(&self, globals: &Globals) -> bool {
        globals.get::<Resource<Pool<T>>>().is_some_and(|global| global.0.is_some())
    }

    fn vacate(&self, global: &mut dyn Global) {
        if let Some(Resource(Some(pool))) = (global as &mut dyn Any).downcast_mut::<Resource<Pool<T>>>() {
            pool.restart();
        }
    }

    fn install(&self, _: GlobalHeader, values: Values, to: &mut Globals) {
        if let (Some(pool), Some(state)) =
            (&mut to.make::<Resource<Pool<T>>>().0, unpack::<PoolState<T>>(values).pop())
        {
            pool.load(state);
        }
    }

    fn peak(&self, from: &dyn Global) -> Option<usize> {
        Some(typed::<Resource<Pool<T>>>(from).0.as_ref()?.usage().peak)
    }

    fn reserve(&self, globals: &mut Globals, items: u64) -> Result<(), Error> {
        let pool = &mut globals.make::<Resource<Pool<T>>>().0;
        pool.as_mut().map_or(Ok(()), |pool| pool.try_reserve((items as usize).saturating_sub(pool.len())))
    }
}

impl<T: Component + Clone + Serialize> GlobalOps for Saved<Channel<T>> {
    fn key(&self) -> u64 {
        type_key::<Channel<T>>()
    }

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        let Channel::<T> { ready, pending, .. } = typed(from);
        encode(&(ready.len(), pending.len()), output)?;
        encode_all(ready.iter().chain(pending), output)
    }

    fn copy(&self, from: &dyn Global, to: &mut Globals) {
        let (from, to) = (typed::<Channel<T>>(from), to.make::<Channel<T>>());
        expect_room(to.reserve(from.capacity()));
        to.ready.clone_from(&from.ready);
        to.pending.clone_from(&from.pending);
    }

    fn install(&self, header: GlobalHeader, values: Values, to: &mut Globals) {
        if let GlobalHeader::Events { ready, .. } = header {
            let (channel, mut events) = (to.make::<Channel<T>>(), unpack(values).into_iter());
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

    fn encode(&self, from: &dyn Global, output: &mut dyn Output) -> Result<(), Fault> {
        let ChangeRecord::<T> { lists, values, .. } = typed(from);
        encode(&lists.all(), output)?;
        encode_all(values, output)
    }

    fn copy(&self, from: &dyn Global, to: &mut Globals) {
        let (from, to) = (typed::<ChangeRecord<T>>(from), to.make::<ChangeRecord<T>>());
        to.compare = from.compare;
        // With empty lists the record is sound, should a `Clone` panic.
        for (to, from) in to.lists.all_mut().into_iter().zip(from.lists.all()) {
            to.clear();
            to.reserve_exact(from.capacity());
        }
        to.values.reserve_exact(from.values.capacity().saturating_sub(to.values.len()));
        to.values.clone_from(&from.values);
        for (to, from) in to.lists.all_mut().into_iter().zip(from.lists.all()) {
            to.extend_from_slice(from);
        }
    }

    /// A game that has stopped tracking the type has no use for its record.
    fn install(&self, header: GlobalHeader, values: Values, to: &mut Globals) {
        let record = to.get_mut::<ChangeRecord<T>>().filter(|record| record.compare.is_some());
        if let (Some(record), GlobalHeader::Changes(lists)) = (record, header) {
            record.values.append(&mut unpack(values));
            for (to, from) in record.lists.all_mut().into_iter().zip(lists.all()) {
                to.extend_from_slice(from);
            }
        }
    }
}
