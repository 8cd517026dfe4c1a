//! The shadows of one type, and comparing them with the tables. Change tracking and watchers both do that.

use super::column::TrackedColumn;
use crate::handle::Entity;
use crate::paged::{Changed, EachStamps, PAGE_ROWS, PageSize, StampedVec, Stamps, Version};
use crate::support::reserve::{heap_bytes, reserve_total};
use crate::support::unwind::Finally;
use crate::tables::{Component, IdMap, Storage, type_key};
#[cfg(feature = "serde")]
use crate::{paged::Copied, paged::Copier, support::reserve::expect_room, value::Cloned};
use alloc::{collections::TryReserveError, vec::Vec};

/// Where an entity's old value is: a position in the list of shadows, and a row of that shadow.
type Origin = Option<(u32, u32)>;

/// In a change record, the game state is the rows of all shadows, one shadow after another. Where that sequence is
/// cut into shadows is not state: a save does not record it, and a row in the wrong shadow only costs a lookup.
pub(crate) struct Shadows<T> {
    pub(super) list: Vec<Shadow<T>>,
    /// The position of each shadow, by signature.
    pub(super) positions: IdMap,
    /// A place for each present row, table after table. During a comparison, it has the origins of the entities that
    /// have moved. At other times all are `None`.
    origins: Vec<Origin>,
    /// The key of the type, if it is not `T`'s. The values of every run-time type are `Raw`.
    pub(crate) run_time_key: Option<u64>,
    /// Some rows of such a type, while they are compared.
    stretch: Vec<T>,
}

impl<T> Default for Shadows<T> {
    fn default() -> Self {
        Self {
            list: Vec::new(),
            positions: IdMap::default(),
            origins: Vec::new(),
            run_time_key: None,
            stretch: Vec::new(),
        }
    }
}

impl<T: Component> Shadows<T> {
    #[inline]
    fn key(&self) -> u64 {
        self.run_time_key.unwrap_or_else(type_key::<T>)
    }

    /// The position of the shadow of the table that has this signature. A new one goes at the end.
    #[inline]
    fn position(&mut self, signature: u64) -> usize {
        self.positions.get(signature).unwrap_or_else(|| {
            self.positions.set(signature, self.list.len());
            self.list.push(Shadow::new(signature));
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
    pub(crate) fn clear_from(&mut self, first: usize) {
        // The entities go first, so that none is left without a value if a `Drop` panics.
        self.list[first..].iter_mut().for_each(|shadow| shadow.entities.clear());
        self.list[first..].iter_mut().for_each(|shadow| shadow.values.clear());
    }

    /// Gives every table that has `T` a shadow with the table's capacity. Returns their sum.
    pub(crate) fn fit(&mut self, storage: &Storage) -> Result<usize, TryReserveError> {
        let (Some(store), mut rows) = (storage.types().find(self.key()), 0) else { return Ok(0) };
        for (id, table) in storage.tables().iter() {
            if table.capacity() > 0 && storage.types()[store].is_in(id) {
                let at = self.position(table.signature());
                self.list[at].reserve(table.capacity(), storage.tracks_writes())?;
                rows += table.capacity();
            }
        }
        reserve_total(&mut self.origins, rows).map(|()| rows)
    }

    /// Drops the empty shadows, except those of the tables whose signatures are `wanted`.
    fn drop_empty(&mut self, wanted: impl Fn(u64) -> bool) {
        let before = self.list.len();
        self.list.retain(|shadow| !shadow.entities.is_empty() || wanted(shadow.signature));
        if self.list.len() < before {
            self.list.shrink_to_fit();
            self.positions = IdMap::default();
            self.list.iter().enumerate().for_each(|(at, shadow)| self.positions.set(shadow.signature, at));
        }
    }

    /// Drops the empty shadows of the tables that have been dropped, for a record that is filled without a tick. A
    /// shadow that stands for no table has a small number as its signature, and stays to be used again.
    pub(super) fn forget_dropped_tables(&mut self, storage: &Storage) {
        self.drop_empty(|signature| {
            signature <= u32::MAX.into() || storage.tables().find(signature).is_some()
        });
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.drop_empty(|_| false);
        self.origins = Vec::new();
        for shadow in &mut self.list {
            shadow.entities.shrink_to(0);
            shadow.values.shrink_to_fit();
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.list.iter().map(|shadow| shadow.entities.len()).sum()
    }

    pub(super) fn capacity(&self) -> usize {
        self.list.iter().map(|shadow| shadow.entities.capacity()).sum()
    }

    pub(super) fn bytes(&self) -> usize {
        let each: usize = self.list.iter().map(Shadow::bytes).sum();
        each + heap_bytes(&self.list) + self.positions.bytes() + heap_bytes(&self.origins)
    }
}

impl<T: Component + Clone + PartialEq> Shadows<T> {
    /// Reports each entity whose value differs from its shadow's, with the old and the new value. Those that have lost
    /// theirs come first, in the order of the shadows, and then the others in the order of the tables.
    pub(crate) fn compare(
        &mut self,
        storage: &Storage,
        mut report: impl FnMut(Entity, Option<&T>, Option<&T>),
    ) {
        self.lay_out_origins(storage);
        let mut shadows = Finally::new(self, |shadows| shadows.origins.clear());
        shadows.find_origins(storage, &mut report);
        for column in TrackedColumn::all(storage, shadows.key()) {
            let at = shadows.position(column.table.signature());
            shadows.compare_table(at, &column, &mut report);
        }
        shadows.cancel();
    }

    /// Reports the additions and changes in the table whose shadow is at this position, and uses up their origins.
    #[inline]
    fn compare_table(
        &mut self,
        at: usize,
        column: &TrackedColumn<'_>,
        report: &mut impl FnMut(Entity, Option<&T>, Option<&T>),
    ) {
        let (entities, version) = (column.table.entities(), column.version());
        let mut unequal_pages = core::mem::take(&mut self.list[at].unequal_pages);
        let (shadows, own) = (&self.list, &self.list[at]);
        let (old_entities, old_values, origins) =
            (&own.entities[..], &own.values[..], &mut self.origins[own.offset..]);
        unequal_pages.clear();
        column.each_stretch(own.changed(version, entities.len()), &mut self.stretch, |rows, values| {
            for ((row, &entity), value) in rows.clone().zip(&entities[rows]).zip(values) {
                let old = match old_entities.get(row) == Some(&entity) {
                    true => Some(&old_values[row]),
                    false => origins[row].take().map(|(at, row)| &shadows[at as usize].values[row as usize]),
                };
                if old.is_none_or(|old| old != value) {
                    report(entity, old, Some(value));
                    let page = row / PAGE_ROWS;
                    if version[0].is_some() && !equals_itself(value) && unequal_pages.last() != Some(&page) {
                        unequal_pages.push(page);
                    }
                }
            }
        });
        self.list[at].unequal_pages = unequal_pages;
    }

    /// Gives each table its stretch of `origins`.
    fn lay_out_origins(&mut self, storage: &Storage) {
        let mut offset = 0;
        for TrackedColumn { table, .. } in TrackedColumn::all(storage, self.key()) {
            let at = self.position(table.signature());
            self.list[at].offset = offset;
            offset += table.len();
        }
        if self.origins.len() < offset {
            self.origins.resize(offset, None);
        }
    }

    /// Follows each entity that has moved to its present row, and notes there where its old value is. Those that no
    /// longer have the component are reported.
    fn find_origins(&mut self, storage: &Storage, report: &mut impl FnMut(Entity, Option<&T>, Option<&T>)) {
        let (tables, store) = (storage.tables(), storage.types().find(self.key()));
        let has_type = |table| store.is_some_and(|store| storage.types()[store].is_in(table));
        for (shadow, at) in self.list.iter().zip(0..) {
            let column = tables.find(shadow.signature).filter(|&table| has_type(table)).zip(store);
            let column =
                column.map(|column| TrackedColumn::new(storage, column)).filter(|it| it.table.len() > 0);
            let (present, stamps) =
                column.map_or((&[][..], None), |it| (it.table.entities(), it.version()[0]));
            for rows in Changed::new([shadow.entities.stamps().tree(); 2], [stamps; 2], shadow.entities.len())
            {
                for (row, &entity) in rows.clone().zip(&shadow.entities[rows]) {
                    if present.get(row) == Some(&entity) {
                        continue;
                    }
                    let Some(place) = storage.slots().get(entity).filter(|place| has_type(place.table()))
                    else {
                        report(entity, Some(&shadow.values[row]), None);
                        continue;
                    };
                    let moved_to = self.positions.get(tables[place.table()].signature());
                    let moved_to = &self.list[moved_to.expect("each holder has a shadow")];
                    // A save can list an entity twice, and an origin that is not needed would not be used up.
                    if moved_to.entities.get(place.row()) != Some(&entity) {
                        self.origins[moved_to.offset + place.row()] = Some((at, row as u32));
                    }
                }
            }
        }
    }

    /// Makes the shadows copies of the tables that they have just been compared with. If that panics, the caller must
    /// clear them.
    pub(crate) fn copy_tables(&mut self, storage: &Storage) {
        let mut used = 0;
        for column in TrackedColumn::all(storage, self.key()) {
            let shadow = self.move_to(used, column.table.signature());
            if storage.tracks_writes() && !shadow.value_stamps.is_on() {
                shadow.each_stamps(&mut Stamps::start);
            }
            shadow.copy_column(&column);
            for first in shadow.unequal_pages.iter().map(|page| page * PAGE_ROWS) {
                shadow.value_stamps.mark_rows(first..first + PAGE_ROWS);
            }
            if storage.checks_writes() && storage.tracks_writes() {
                check_copy(&self.list[used], &column, &mut self.stretch);
            }
            used += 1;
        }
        self.clear_from(used);
        // The shadow of a table that `compact` has dropped goes too.
        self.drop_empty(|signature| storage.tables().find(signature).is_some());
    }
}

#[allow(clippy::eq_op, reason = "a NaN does not")]
fn equals_itself<T: PartialEq>(value: &T) -> bool {
    value == value
}

/// Panics if a page that was skipped should have been copied.
#[cold]
fn check_copy<T: Component + PartialEq>(
    shadow: &Shadow<T>,
    column: &TrackedColumn<'_>,
    stretch: &mut Vec<T>,
) {
    column.each_stretch(Changed::all(column.table.len()), stretch, |rows, values| {
        for ((entity, value), copy) in shadow.entities[rows.clone()].iter().zip(values).zip(&shadow.values[rows]) {
            assert!(
                value == copy || !equals_itself(copy),
                "the `{}` of entity {entity} was changed through a shared reference, which `track_writes` cannot see",
                column.type_name()
            );
        }
    });
}

#[cfg(feature = "serde")]
impl<T: Component + Clone> Shadows<T> {
    /// Gets every shadow of `source`, with at least its room, and keeps no empty one that it lacks.
    pub(super) fn reserve_like(&mut self, source: &Self) -> Result<(), TryReserveError> {
        for from in &source.list {
            let at = self.position(from.signature);
            self.list[at].entities.reserve_like(&from.entities)?;
            self.list[at].value_stamps.reserve_like(&from.value_stamps);
            reserve_total(&mut self.list[at].values, from.entities.capacity())?;
        }
        if self.list.len() > source.list.len() {
            self.drop_empty(|signature| source.positions.get(signature).is_some());
        }
        Ok(())
    }

    /// The signatures of the shadows that have rows.
    fn order(&self) -> impl Iterator<Item = u64> + Clone {
        self.list.iter().filter(|shadow| !shadow.entities.is_empty()).map(|shadow| shadow.signature)
    }

    /// In a checkpoint, the shadows that have rows come first.
    pub(super) fn capture(&mut self, source: Option<&Self>, copier: &mut Copier<'_>)
    where
        T: serde::Serialize,
    {
        if let Some(first) = copier.order(self.order(), source.map(Self::order), self.list.len()) {
            let new = source.into_iter().flat_map(|source| source.order().skip(first));
            for (at, signature) in (first..).zip(new.chain(core::iter::from_fn(|| copier.next_key()))) {
                self.move_to(at, signature);
            }
        }
        let (shadows, nothing) = (copier.collection(), Shadow::new(0));
        while let Some(signature) = copier.next_member(shadows) {
            let at = self.position(signature);
            copier.member(shadows, signature, |copier| self.list[at].capture(None, copier));
        }
        let Some(source) = source else { return };
        expect_room(self.reserve_like(source));
        for shadow in &mut self.list {
            let from = source.positions.get(shadow.signature).map_or(&nothing, |at| &source.list[at]);
            copier.member(shadows, shadow.signature, |copier| shadow.capture(Some(from), copier));
        }
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        let mut used = 0;
        for from in source.list.iter().filter(|from| !from.entities.is_empty()) {
            self.move_to(used, from.signature).copy_from(&from.column());
            used += 1;
        }
        self.clear_from(used);
    }

    /// Fills empty shadows with a save's rows, for the tables that the save has brought.
    ///
    /// Each table's shadow takes as many rows as the table has, which lines them up if no entity has
    /// come or gone since the tick. Further rows go where there is room for them.
    pub(super) fn load(
        &mut self,
        storage: &Storage,
        mut entities: &[Entity],
        mut values: impl Iterator<Item = T>,
    ) {
        let key = self.key();
        let holders = || TrackedColumn::all(storage, key).map(|column| column.table);
        for (at, table) in holders().enumerate() {
            self.move_to(at, table.signature());
        }
        if self.list.is_empty() && !entities.is_empty() {
            // No table has the type any more, so the rows go under signature 0, which no table with a type has.
            self.position(0);
        }
        let mut lens = holders().map(|table| table.len());
        let mut surplus = entities.len().saturating_sub(holders().map(|table| table.len()).sum());
        let last = self.list.len().saturating_sub(1);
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
            shadow.entities.rewrite(|entities| entities.extend_from_slice(taken));
        }
    }
}

/// Entities with their values, as a shadow has them.
#[cfg(feature = "serde")]
pub(super) struct ColumnRows<'a, T> {
    pub(super) entities: &'a StampedVec<Entity>,
    pub(super) values: &'a [T],
    pub(super) version: Version<'a>,
}

/// A copy of one table's entities and of one of its columns.
///
/// Its stamps are those that the table had when it was copied, so they name its content as they name the table's.
pub(super) struct Shadow<T> {
    /// The table's signature, since its position can change between two ticks.
    pub(super) signature: u64,
    pub(super) entities: StampedVec<Entity>,
    pub(super) values: Vec<T>,
    pub(super) value_stamps: Stamps,
    /// During a comparison, how many rows the tables before this one have.
    pub(super) offset: usize,
    /// The pages in which a comparison has met a value that is not equal to itself. Such a value has changed at every
    /// comparison, written or not.
    pub(super) unequal_pages: Vec<usize>,
}

impl<T> Shadow<T> {
    pub(super) fn new(signature: u64) -> Self {
        let (entities, values, value_stamps) = (StampedVec::new(), Vec::new(), Stamps::new());
        Self { signature, entities, values, value_stamps, offset: 0, unequal_pages: Vec::new() }
    }

    #[cfg(feature = "serde")]
    pub(super) fn column(&self) -> ColumnRows<'_, T> {
        let len = self.entities.len();
        let version = [self.entities.stamps().settled(len), self.value_stamps.settled(len)];
        ColumnRows { entities: &self.entities, values: &self.values[..len], version }
    }

    /// The rows before `end` in which it may differ from a column that has these stamps.
    #[inline]
    pub(super) fn changed<'a>(&'a self, version: Version<'a>, end: usize) -> Changed<'a> {
        Changed::new([self.entities.stamps().tree(), self.value_stamps.tree()], version, end)
    }

    /// Makes room for a table of this capacity, and for its stamps if it has any.
    pub(super) fn reserve(&mut self, rows: usize, tracks_writes: bool) -> Result<(), TryReserveError> {
        self.entities.reserve_total(rows)?;
        reserve_total(&mut self.values, rows)?;
        if tracks_writes {
            self.each_stamps(&mut Stamps::start);
            reserve_total(&mut self.unequal_pages, rows.div_ceil(PAGE_ROWS))?;
        }
        Ok(())
    }

    pub(super) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.entities.each_stamps(visit);
        visit(&mut self.value_stamps, self.entities.capacity(), PageSize::of::<T>());
    }

    pub(super) fn bytes(&self) -> usize {
        self.entities.bytes()
            + heap_bytes(&self.values)
            + self.value_stamps.bytes()
            + heap_bytes(&self.unequal_pages)
    }
}

impl<T: Component + Clone> Shadow<T> {
    pub(super) fn copy_column(&mut self, column: &TrackedColumn<'_>) {
        self.copy_by(column.table.stamped_entities(), column.version(), |changed, own| {
            column.copy(changed, own)
        });
    }

    /// If a `Clone` panics, the caller must clear the shadow.
    #[cfg(feature = "serde")]
    fn copy_from(&mut self, ColumnRows { entities, values, version }: &ColumnRows<'_, T>) {
        self.copy_by(entities, *version, |changed, own| changed.copy(values, own, |_| {}));
    }

    #[cfg(feature = "serde")]
    fn capture(&mut self, source: Option<&Self>, copier: &mut Copier<'_>)
    where
        T: serde::Serialize,
    {
        let (column, old) =
            (source.map(Self::column), [self.entities.stamps().tree(), self.value_stamps.tree()]);
        let values = column.as_ref().map(|it| (it.values, Changed::new(old, it.version, it.values.len())));
        copier.list(&mut self.values, values, &Cloned);
        copier.stamps(&mut self.value_stamps, column.map(|column| column.version[1]));
        self.entities.follow(source.map(|source| &source.entities), &Copied, copier);
    }

    /// The same as `copy_from`, with a function that copies the values, given the rows in which they may differ.
    #[inline]
    fn copy_by(
        &mut self,
        entities: &StampedVec<Entity>,
        version: Version<'_>,
        copy: impl FnOnce(Changed<'_>, &mut Vec<T>),
    ) {
        let old = [self.entities.stamps().tree(), self.value_stamps.tree()];
        copy(Changed::new(old, version, entities.len()), &mut self.values);
        self.entities.copy_from(entities);
        self.value_stamps.cover(self.entities.capacity());
        self.value_stamps.copy_from(version[1]);
    }
}
