//! What snapshots do to resources, event channels and change records.

use super::codec::{Fault, Sink, encode, encode_all};
use super::column::{Values, unpack};
use super::manifest::Head;
use crate::error::{Error, checked_reserve};
use crate::pool::{Pool, PoolState};
use crate::storage::{Cell, Cells, Component, type_key};
use crate::support::reserve::expect_room;
use crate::world::{ChangeRecord, Channel, Resource};
use core::{any::Any, marker::PhantomData};
use serde::Serialize;

/// The operations on the cell of one schema entry. `from` always has that cell's type.
pub(crate) trait CellOps: Send + Sync {
    /// The key of the cell's type.
    fn key(&self) -> u64;

    /// Writes the head and the values of a cell that is not empty.
    fn encode(&self, from: &dyn Cell, sink: &mut dyn Sink) -> Result<(), Fault>;

    /// Makes the cell in `to` a copy, with at least the same capacity.
    fn copy(&self, from: &dyn Cell, to: &mut Cells);

    /// Whether `install` has the set-up that it needs.
    fn accepts(&self, _: &Cells) -> bool {
        true
    }

    /// Prepares the cell for a load, whether or not the save has anything for it.
    fn vacate(&self, cell: &mut dyn Cell) {
        cell.clear();
    }

    fn install(&self, head: Head, values: Values, to: &mut Cells);

    /// The most items that it has held, if a budget covers it.
    fn peak(&self, from: &dyn Cell) -> Option<usize> {
        from.fill().map(|fill| fill.peak)
    }

    fn reserve(&self, _: &mut Cells, _items: u64) -> Result<(), Error> {
        Ok(())
    }
}

fn typed<C: Cell>(cell: &dyn Cell) -> &C {
    (cell as &dyn Any).downcast_ref().expect("cells are found by their type")
}

pub(crate) struct Saved<C>(pub(crate) PhantomData<fn() -> C>);

impl<T: Component + Clone + Serialize> CellOps for Saved<Resource<T>> {
    fn key(&self) -> u64 {
        type_key::<Resource<T>>()
    }

    fn encode(&self, from: &dyn Cell, sink: &mut dyn Sink) -> Result<(), Fault> {
        encode_all(&typed::<Resource<T>>(from).0, sink)
    }

    fn copy(&self, from: &dyn Cell, to: &mut Cells) {
        to.make::<Resource<T>>().0.clone_from(&typed::<Resource<T>>(from).0);
    }

    fn install(&self, _: Head, values: Values, to: &mut Cells) {
        to.make::<Resource<T>>().0 = unpack(values).pop();
    }
}

/// A resource whose presence is kept, and whose value this function makes.
pub(crate) struct Transient<F>(pub(crate) F);

impl<T: Component, F: Fn() -> T + Send + Sync> CellOps for Transient<F> {
    fn key(&self) -> u64 {
        type_key::<Resource<T>>()
    }

    fn encode(&self, _: &dyn Cell, _: &mut dyn Sink) -> Result<(), Fault> {
        Ok(())
    }

    fn copy(&self, from: &dyn Cell, to: &mut Cells) {
        to.make::<Resource<T>>().0 = (!from.is_empty()).then(&self.0);
    }

    fn install(&self, _: Head, values: Values, to: &mut Cells) {
        to.make::<Resource<T>>().0 = unpack(values).pop();
    }
}

/// A [`Pool`] resource. Its hooks are set-up, so a load fills the one that the world has.
impl<T: Component + Clone + Serialize> CellOps for Saved<Pool<T>> {
    fn key(&self) -> u64 {
        type_key::<Resource<Pool<T>>>()
    }

    fn encode(&self, from: &dyn Cell, sink: &mut dyn Sink) -> Result<(), Fault> {
        encode_all(&typed::<Resource<Pool<T>>>(from).0, sink)
    }

    fn copy(&self, from: &dyn Cell, to: &mut Cells) {
        Saved::<Resource<Pool<T>>>(PhantomData).copy(from, to);
    }

    fn accepts(&self, cells: &Cells) -> bool {
        cells.get::<Resource<Pool<T>>>().is_some_and(|cell| cell.0.is_some())
    }

    fn vacate(&self, cell: &mut dyn Cell) {
        if let Some(Resource(Some(pool))) = (cell as &mut dyn Any).downcast_mut::<Resource<Pool<T>>>() {
            pool.restart();
        }
    }

    fn install(&self, _: Head, values: Values, to: &mut Cells) {
        if let (Some(pool), Some(state)) =
            (&mut to.make::<Resource<Pool<T>>>().0, unpack::<PoolState<T>>(values).pop())
        {
            pool.load(state);
        }
    }

    fn peak(&self, from: &dyn Cell) -> Option<usize> {
        Some(typed::<Resource<Pool<T>>>(from).0.as_ref()?.usage().peak)
    }

    fn reserve(&self, cells: &mut Cells, items: u64) -> Result<(), Error> {
        let pool = &mut cells.make::<Resource<Pool<T>>>().0;
        pool.as_mut().map_or(Ok(()), |pool| pool.try_reserve((items as usize).saturating_sub(pool.len())))
    }
}

impl<T: Component + Clone + Serialize> CellOps for Saved<Channel<T>> {
    fn key(&self) -> u64 {
        type_key::<Channel<T>>()
    }

    fn encode(&self, from: &dyn Cell, sink: &mut dyn Sink) -> Result<(), Fault> {
        let Channel::<T> { ready, pending, .. } = typed(from);
        encode(&(ready.len(), pending.len()), sink)?;
        encode_all(ready.iter().chain(pending), sink)
    }

    fn copy(&self, from: &dyn Cell, to: &mut Cells) {
        let (from, to) = (typed::<Channel<T>>(from), to.make::<Channel<T>>());
        expect_room(to.reserve(from.capacity()));
        to.ready.clone_from(&from.ready);
        to.pending.clone_from(&from.pending);
    }

    fn install(&self, head: Head, values: Values, to: &mut Cells) {
        if let Head::Events { ready, .. } = head {
            let (channel, mut events) = (to.make::<Channel<T>>(), unpack(values).into_iter());
            channel.ready.extend(events.by_ref().take(ready));
            channel.pending.extend(events);
        }
    }

    fn reserve(&self, cells: &mut Cells, items: u64) -> Result<(), Error> {
        checked_reserve(items, |items| cells.make::<Channel<T>>().reserve(items))
    }
}

impl<T: Component + Clone + Serialize> CellOps for Saved<ChangeRecord<T>> {
    fn key(&self) -> u64 {
        type_key::<ChangeRecord<T>>()
    }

    fn encode(&self, from: &dyn Cell, sink: &mut dyn Sink) -> Result<(), Fault> {
        let ChangeRecord::<T> { lists, values, .. } = typed(from);
        encode(&lists.all(), sink)?;
        encode_all(values, sink)
    }

    fn copy(&self, from: &dyn Cell, to: &mut Cells) {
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
    fn install(&self, head: Head, values: Values, to: &mut Cells) {
        let record = to.get_mut::<ChangeRecord<T>>().filter(|record| record.compare.is_some());
        if let (Some(record), Head::Changes(lists)) = (record, head) {
            record.values.append(&mut unpack(values));
            for (to, from) in record.lists.all_mut().into_iter().zip(lists.all()) {
                to.extend_from_slice(from);
            }
        }
    }
}
