//! Shadow columns: for one tracked type, each table's entities and values as they were at the last tick.

use crate::handle::Entity;
use crate::storage::{Component, IdMap, Storage, Table};
use crate::support::reserve::{heap_bytes, reserve_total};
use alloc::{collections::TryReserveError, vec::Vec};

/// Where an entity's old value is: a position in the list of shadows, and a row of that shadow.
pub(super) type Origin = Option<(u32, u32)>;

/// The shadow of one table's column.
pub(super) struct Shadow<T> {
    /// The table's signature, since its position can change between two ticks.
    pub(super) signature: u64,
    pub(super) entities: Vec<Entity>,
    pub(super) values: Vec<T>,
    /// During a tick, the origin of each of the table's present rows.
    pub(super) origins: Vec<Origin>,
}

impl<T> Shadow<T> {
    fn reserve(&mut self, rows: usize) -> Result<(), TryReserveError> {
        reserve_total(&mut self.entities, rows)?;
        reserve_total(&mut self.values, rows)?;
        reserve_total(&mut self.origins, rows)
    }

    fn clear(&mut self) {
        self.entities.clear();
        self.values.clear();
    }
}

/// The game state is the rows of all shadows, one shadow after another. Where that sequence is cut into
/// shadows is not state: a save does not record it, and a row in the wrong shadow only costs a lookup.
pub(super) struct Shadows<T> {
    pub(super) list: Vec<Shadow<T>>,
    /// The position of each shadow, by signature.
    positions: IdMap,
}

impl<T> Default for Shadows<T> {
    fn default() -> Self {
        Self { list: Vec::new(), positions: IdMap::default() }
    }
}

/// The ranked tables that have entities with a `T`, in order, each with its column.
pub(super) fn holders<T: Component>(storage: &Storage) -> impl Iterator<Item = (&Table, &[T])> {
    let columns = storage.tables().ranked().iter().zip(storage.columns::<T>());
    columns.filter(|(_, column)| !column.is_empty()).map(|(table, column)| (table, &column[..]))
}

impl<T: Component> Shadows<T> {
    /// The position of the shadow of the table that has this signature. A new one goes at the end.
    #[inline]
    pub(super) fn position(&mut self, signature: u64) -> usize {
        self.positions.get(signature).unwrap_or_else(|| {
            self.positions.set(signature, self.list.len());
            self.list.push(Shadow {
                signature,
                entities: Vec::new(),
                values: Vec::new(),
                origins: Vec::new(),
            });
            self.list.len() - 1
        })
    }

    /// Gives a table's shadow this position. That changes the order of rows, so the caller is about to
    /// overwrite this shadow and all that follow it.
    pub(super) fn move_to(&mut self, at: usize, signature: u64) -> &mut Shadow<T> {
        let from = self.position(signature);
        if from != at {
            self.list.swap(from, at);
            self.positions.set(self.list[from].signature, from);
            self.positions.set(signature, at);
        }
        &mut self.list[at]
    }

    /// Empties the shadows from this position on.
    pub(super) fn clear_from(&mut self, first: usize) {
        // The entities go first, so that none is left without a value if a `Drop` panics.
        self.list[first..].iter_mut().for_each(|shadow| shadow.entities.clear());
        self.list[first..].iter_mut().for_each(Shadow::clear);
    }

    /// Gives every table that has `T` a shadow with the table's capacity. Returns their sum.
    pub(super) fn fit(&mut self, storage: &Storage) -> Result<usize, TryReserveError> {
        let (Some(store), mut rows) = (storage.types().id::<T>(), 0) else { return Ok(0) };
        for (id, table) in storage.tables().iter() {
            if table.capacity() > 0 && storage.types()[store].is_in(id) {
                let at = self.position(table.signature());
                self.list[at].reserve(table.capacity())?;
                rows += table.capacity();
            }
        }
        Ok(rows)
    }

    /// Drops the empty shadows, except those of the tables whose signatures are `wanted`.
    pub(super) fn drop_empty(&mut self, wanted: impl Fn(u64) -> bool) {
        let before = self.list.len();
        self.list.retain(|shadow| !shadow.entities.is_empty() || wanted(shadow.signature));
        if self.list.len() < before {
            self.list.shrink_to_fit();
            self.positions = IdMap::default();
            self.list.iter().enumerate().for_each(|(at, shadow)| self.positions.set(shadow.signature, at));
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.drop_empty(|_| false);
        for shadow in &mut self.list {
            shadow.entities.shrink_to_fit();
            shadow.values.shrink_to_fit();
            shadow.origins = Vec::new();
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.list.iter().map(|shadow| shadow.entities.len()).sum()
    }

    pub(super) fn capacity(&self) -> usize {
        self.list.iter().map(|shadow| shadow.entities.capacity()).sum()
    }

    pub(super) fn bytes(&self) -> usize {
        let each = self
            .list
            .iter()
            .map(|it| heap_bytes(&it.entities) + heap_bytes(&it.values) + heap_bytes(&it.origins));
        each.sum::<usize>() + heap_bytes(&self.list) + self.positions.bytes()
    }
}

#[cfg(feature = "serde")]
impl<T: Component + Clone> Shadows<T> {
    /// Gives a checkpoint every shadow of `source`, with at least its room, and none that it lacks.
    pub(super) fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        for from in &source.list {
            let at = self.position(from.signature);
            reserve_total(&mut self.list[at].entities, from.entities.capacity())?;
            reserve_total(&mut self.list[at].values, from.values.capacity())?;
        }
        if self.list.len() > source.list.len() {
            self.drop_empty(|signature| source.positions.get(signature).is_some());
        }
        Ok(())
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        let mut used = 0;
        for from in source.list.iter().filter(|from| !from.entities.is_empty()) {
            let to = self.move_to(used, from.signature);
            to.values.clone_from(&from.values);
            to.entities.clone_from(&from.entities);
            used += 1;
        }
        self.clear_from(used);
    }

    /// Fills empty shadows with a save's rows, for the tables that the save has brought.
    ///
    /// Each table's shadow takes as many rows as the table has, which lines them up if no entity has
    /// come or gone since the tick. Further rows go where there is room for them.
    pub(super) fn load(&mut self, storage: &Storage, mut entities: &[Entity], values: Vec<T>) {
        for (at, (table, _)) in holders::<T>(storage).enumerate() {
            self.move_to(at, table.signature());
        }
        if self.list.is_empty() && !entities.is_empty() {
            // No table has the type any more. No table with the type has the signature 0 either.
            self.position(0);
        }
        let mut lens = holders::<T>(storage).map(|(table, _)| table.len());
        let mut surplus =
            entities.len().saturating_sub(holders::<T>(storage).map(|(table, _)| table.len()).sum());
        let (mut values, last) = (values.into_iter(), self.list.len().saturating_sub(1));
        for (at, shadow) in self.list.iter_mut().enumerate() {
            let own = lens.next().unwrap_or(0);
            let extra = if at == last {
                surplus
            } else {
                surplus.min(shadow.entities.capacity().saturating_sub(own))
            };
            surplus -= extra;
            let taken;
            (taken, entities) = entities.split_at(entities.len().min(own + extra));
            shadow.values.extend(values.by_ref().take(taken.len()));
            shadow.entities.extend_from_slice(taken);
        }
    }
}
