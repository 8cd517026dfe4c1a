//! Copying slots and tables between a world and a checkpoint.
//!
//! Tables get the same ranks as in the source, so the slots are copied as they are.

use super::demand::SlotDemand;
use super::ids::{StoreId, TableId};
use super::storage::Storage;
use super::store::{Component, Store};
use super::table::Table;
use crate::paged::{Changed, Cloner, Copied, Copier};
use crate::support::reserve::expect_room;
use crate::value::Cloned;
use alloc::{sync::Arc, vec::Vec};
use core::any::Any;
use serde::Serialize;

/// A column to copy: its store, its table, and the rows in which the copy may differ.
pub(crate) type ColumnSource<'a> = (&'a dyn Store, TableId, Changed<'a>);

/// Gives one column of a store to a copier.
pub(crate) type CopyColumn =
    dyn Fn(&mut dyn Store, TableId, Option<ColumnSource<'_>>, &mut Copier<'_>) + Send + Sync;

/// Finds the function for the type that has a key.
pub(crate) type Copiers<'a> = &'a dyn Fn(u64) -> Option<&'a CopyColumn>;

/// How checkpoints copy a column of a type that has `Clone`.
pub(crate) fn cloning<T: Component + Clone + Serialize>() -> Arc<CopyColumn> {
    Arc::new(|to, table, source, copier| {
        let source = source.map(|(from, table, changed)| (from.typed::<T>().column(table), changed));
        copier.list(to.typed_mut().column_mut(table), source, &Cloned);
    })
}

/// Makes each value anew.
struct Made<F>(F);

impl<T, F: Fn() -> T> Cloner<T> for Made<F> {
    fn overwrite(&self, to: &mut [T], _: &[T]) {
        to.fill_with(&self.0);
    }

    fn append(&self, to: &mut Vec<T>, from: &[T]) {
        to.resize_with(to.len() + from.len(), &self.0);
    }
}

/// The same for a transient type. Any made value is as good as another in a checkpoint, so a history keeps only their
/// number.
pub(crate) fn rebuilding<T: Any + Send + Sync>(
    make: impl Fn() -> T + Send + Sync + 'static,
) -> Arc<CopyColumn> {
    let made = Made(make);
    Arc::new(move |to, table, source, copier| {
        let keep = |changed| if copier.keeps_history() { Changed::all(0) } else { changed };
        let source = source.map(|(from, table, changed)| (from.typed::<T>().column(table), keep(changed)));
        copier.list(to.typed_mut().column_mut(table), source, &made);
    })
}

/// No store has a column there.
const NO_TABLE: TableId = TableId::new(usize::MAX);

impl Storage {
    /// The table that has the types of one of another storage's.
    fn counterpart(&mut self, other: &Self, table: &Table) -> TableId {
        let found = self.tables.find(table.signature);
        found.unwrap_or_else(|| self.table_like(table.stores.iter().map(|&id| other.store(id))))
    }

    /// Gives the tables from position `first` on the ranks that they have in `source`.
    fn rank_like(&mut self, source: &Self, first: usize) {
        self.tables.ranked = first;
        for table in &source.tables.ranked()[first..] {
            let spare = self.counterpart(source, table);
            self.rank(spare);
        }
    }

    /// Does what `Copier::order` does, for the ranked tables.
    fn copy_ranks(&mut self, source: Option<&Self>, copier: &mut Copier<'_>) {
        let old = self.tables.ranked().iter().map(Table::signature);
        let new = source.map(|source| source.tables.ranked().iter().map(Table::signature));
        let Some(first) = copier.order(old, new, self.tables.list.len()) else { return };
        if let Some(source) = source {
            return self.rank_like(source, first);
        }
        self.tables.ranked = first;
        while let Some(signature) = copier.next_key() {
            self.rank(self.held_for_history(signature));
        }
    }

    fn held_for_history(&self, signature: u64) -> TableId {
        self.tables.find(signature).expect("a table stays while a patch names it")
    }

    /// Gives a table to a copier. Its source is a table of another storage, or no rows if that is `NO_TABLE`.
    fn copy_table(
        &mut self,
        id: TableId,
        source: Option<(&Self, TableId)>,
        copiers: Copiers<'_>,
        copier: &mut Copier<'_>,
    ) {
        let (mut nothing, copy) = (None, &mut self.tables[id]);
        let table = source.map(|(source, id)| source.tables.list.get(id.index()));
        let table = match table {
            Some(None) => Some(&*nothing.insert(Table::default())),
            table => table.flatten(),
        };
        for at in 0..copy.stores.len() {
            let (own, key) = (copy.stores[at], self.stores.types()[copy.stores[at]].key);
            let store = source.map(|(source, _)| source.types().find(key).expect("the source has the type"));
            let version = table.zip(store).map(|(table, store)| table.column_version(store));
            let old = [copy.entities.stamps().tree(), copy.column_stamps(own).tree()];
            let changed = table.zip(version).map(|(table, version)| Changed::new(old, version, table.len()));
            let column = source
                .zip(store)
                .zip(changed)
                .map(|(((source, id), store), rows)| (source.store(store), id, rows));
            copiers(key).expect("the schema was checked")(self.stores.get_mut(own), id, column, copier);
            if let Some(stamps) = copy.column_stamps_mut(own) {
                stamps.cover(table.map_or(0, Table::len));
                copier.stamps(stamps, version.map(|version| version[1]));
            }
        }
        copier.number(&mut copy.enabled, table.map(|table| table.enabled));
        copy.growths += u64::from(copy.capacity() < table.map_or(0, Table::len));
        copy.entities.follow(table.map(|table| &table.entities), &Copied, copier);
        copy.cover_columns();
        copy.peak = copy.peak.max(copy.len());
        if let Some(table) = table {
            copy.stamp.copy_from(copy.entities.stamps(), (&table.stamp, table.entities.stamps()));
        }
    }

    /// Becomes a copy of a checkpoint's storage.
    pub(crate) fn restore(&mut self, source: &Self, copiers: Copiers<'_>) {
        let copier = &mut Copier::plain();
        self.slots.copy_from(&source.slots);
        self.copy_ranks(Some(source), copier);
        for (id, table) in source.tables.iter_ranked() {
            if !self.tables[id].is_same_as(table) {
                self.copy_table(id, Some((source, id)), copiers, copier);
            }
        }
        self.empty_tables(source.tables.ranked);
        // A world that rolls back will need its spares again, and compacts by itself. One that follows another world
        // never compacts, so it drops what that one has dropped.
        if self.follows(source) {
            self.drop_unpromised_spares(|table| source.tables.find(table.signature).is_none());
        }
    }

    /// Gives a checkpoint's storage to a copier. It gets every table of the source, spares too, with at least its room.
    pub(crate) fn capture(&mut self, source: Option<&Self>, copiers: Copiers<'_>, copier: &mut Copier<'_>) {
        copier.number(&mut self.owner.0, source.map(|source| source.owner.0));
        self.slots.capture(source.map(|source| &source.slots), copier);
        if let Some(source) = source {
            source.tables.list[source.tables.ranked..]
                .iter()
                .for_each(|spare| _ = self.counterpart(source, spare));
        }
        self.copy_ranks(source, copier);
        let tables = copier.collection();
        let Some(source) = source else {
            while let Some(signature) = copier.next_member(tables) {
                let id = self.held_for_history(signature);
                copier.member(tables, signature, |copier| self.copy_table(id, None, copiers, copier));
            }
            return;
        };
        for id in (0..self.tables.list.len()).map(TableId::new) {
            let (copy, is_ranked) = (&self.tables[id], self.tables.is_ranked(id));
            let found = if is_ranked { Some(id) } else { source.tables.find(copy.signature) };
            let table = found.map(|found| &source.tables[found]);
            let is_same =
                if is_ranked { table.is_some_and(|table| copy.is_same_as(table)) } else { copy.len() == 0 };
            if let Some(table) = table.filter(|table| is_ranked && !is_same || !copy.has_room_of(table)) {
                self.reserve_table_like(id, source, table);
            }
            if !is_ranked && !copier.keeps_history() && !is_same {
                self.empty_table(id);
            } else if !is_same || copier.visits_all() && self.can_copy(id, copiers) {
                let source = Some((source, found.unwrap_or(NO_TABLE)));
                copier.member(tables, self.tables[id].signature, |copier| {
                    self.copy_table(id, source, copiers, copier)
                });
            }
        }
    }

    /// A spare table can have types that the schema lacks.
    fn can_copy(&self, table: TableId, copiers: Copiers<'_>) -> bool {
        self.tables[table].stores.iter().all(|&store| copiers(self.types()[store].key).is_some())
    }

    /// Gives a checkpoint's table the room and the kind of stamps that one of `source`'s has.
    fn reserve_table_like(&mut self, id: TableId, source: &Self, table: &Table) {
        if self.tables[id].capacity() < table.capacity() {
            expect_room(self.fit(id, table.capacity()));
        }
        let copy = &mut self.tables[id];
        if table.is_tracked() || copy.is_tracked() {
            copy.add_column_stamps();
            copy.entities.stamps_mut().reserve_like(table.entities.stamps());
            for (own, stamps) in &mut copy.column_stamps {
                let store =
                    source.types().find(self.stores.types()[*own].key).expect("the table has the type");
                stamps.reserve_like(table.column_stamps(store));
            }
        }
    }

    /// Whether a checkpoint's storage uses a type that `source` has never met, or has dropped.
    pub(crate) fn has_types_beyond(&self, source: &Self) -> bool {
        let is_used =
            |id: StoreId| self.types()[id].is_in_a_table() || self.store(id).run_time_name().is_some();
        self.stores.ids().any(|id| source.types().find(self.types()[id].key).is_none() && is_used(id))
    }

    /// Drops the spare tables that `source` lacks, unless their signatures are `wanted`. This storage must have all of
    /// the source's.
    pub(crate) fn drop_tables_beyond(&mut self, source: &Self, wanted: impl Fn(u64) -> bool) {
        if self.tables.list.len() > source.tables.list.len() {
            self.drop_spares(|table| {
                source.tables.find(table.signature).is_none() && !wanted(table.signature)
            });
            self.tables.dropped.clear();
        }
    }

    /// Drops the run-time types whose keys are not `known`, with their tables, which must be spares, and says whether
    /// there were any. Each version of a mod has types of its own, which would otherwise pile up.
    pub(crate) fn drop_run_time_types(&mut self, known: impl Fn(u64) -> bool) -> bool {
        let is_unwanted = |id| !known(self.types()[id].key) && self.store(id).run_time_name().is_some();
        if !self.stores.ids().any(is_unwanted) {
            return false;
        }
        let unwanted: Vec<bool> = self.stores.ids().map(is_unwanted).collect();
        let has_unwanted = |table: &Table| table.stores.iter().any(|id| unwanted[id.0]);
        self.drop_spares(has_unwanted);
        self.demand = SlotDemand::of(&self.tables);
        self.tables.dropped.retain(|_, table| !has_unwanted(table));
        // The new ids are in the order of the old ones, so the columns' stamps stay sorted.
        let new_ids = self.stores.drop_stores(&unwanted);
        for table in self.tables.list.iter_mut().chain(self.tables.dropped.values_mut()) {
            let stamped = table.column_stamps.iter_mut().map(|(id, _)| id);
            table.stores.iter_mut().chain(stamped).for_each(|id| *id = new_ids[id.0]);
        }
        true
    }

    /// Whether a checkpoint's storage is that of another world than this one.
    pub(crate) fn follows(&self, checkpoint: &Self) -> bool {
        self.owner != checkpoint.owner
    }

    /// Counts every value of the type that has this key as written.
    pub(crate) fn note_all_written(&self, key: u64) {
        let Some(store) = self.types().find(key).filter(|_| self.tracks_writes()) else { return };
        self.types()[store].tables().for_each(|table| self.tables[table].note_writes(store, 0..usize::MAX));
    }

    /// Exchanges the values of the type that has this key with those of a copy, which has the same tables and rows.
    /// It marks no stamps, so it is only for a transient type just after a restore, which has marked them all.
    #[inline]
    pub(crate) fn swap_values(&mut self, copy: &mut Self, key: u64) {
        let Some((own, other)) = self.types().find(key).zip(copy.types().find(key)) else { return };
        for (id, table) in self.tables.iter_ranked().filter(|(_, table)| table.stores.contains(&own)) {
            let store = self.stores.get_mut(own);
            store.swap_column_with(copy.stores.get_mut(other), id);
            expect_room(store.reserve(id, table.capacity()));
        }
    }
}

impl Table {
    /// Whether a checkpoint's table has the room of a world's, and has stamps exactly if that has.
    #[inline]
    fn has_room_of(&self, source: &Self) -> bool {
        self.capacity() >= source.capacity() && self.is_tracked() == source.is_tracked()
    }

    #[inline]
    fn is_tracked(&self) -> bool {
        self.entities.stamps().is_on()
    }
}
