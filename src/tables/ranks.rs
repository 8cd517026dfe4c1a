//! Finding, making, ranking and dropping tables.

use super::bundle::Bundle;
use super::demand::SlotDemand;
use super::id_map::{IdMap, key_bit};
use super::ids::{Place, StoreId, TableId};
use super::storage::Storage;
use super::store::Store;
use super::table::Table;
use crate::paged::Stamps;
use alloc::vec::Vec;
use core::ops::Range;

/// How many dropped tables keep their figures. Without a limit, a game that meets ever new mixes of
/// components could not get all their memory back.
const MAX_DROPPED: usize = 2048;

impl Storage {
    /// The table of these stores. A new table is a spare.
    ///
    /// Panics if a store is there twice.
    #[cold]
    fn table_of(&mut self, stores: Vec<StoreId>) -> TableId {
        let types = self.stores.types();
        let signature = stores.iter().fold(0_u64, |sum, &id| sum.wrapping_add(types[id].key));
        if let Some(table) = self.tables.find(signature) {
            return table;
        }
        let mut sorted = stores.clone();
        sorted.sort_unstable();
        sorted
            .windows(2)
            .for_each(|pair| assert!(pair[0] != pair[1], "a bundle holds `{}` twice", types[pair[0]].name));
        let key_bits = stores.iter().fold(0, |bits, &id| bits | key_bit(types[id].key));
        let table = self.stores.add_table(&stores);
        let figures = self.tables.dropped.remove(&signature).unwrap_or_default();
        self.tables.positions.set(signature, table.index());
        self.tables.list.push(Table {
            stores: stores.into(),
            signature,
            key_bits,
            is_from_a_load: false,
            ..figures
        });
        if self.tracks_writes() {
            self.tables[table].each_stamps(&self.stores, &mut Stamps::start);
        }
        table
    }

    /// The table of these stores' types, ranked or not.
    pub(crate) fn table_like<'a>(&mut self, models: impl Iterator<Item = &'a dyn Store>) -> TableId {
        let stores = models.map(|model| self.stores.register_like(model)).collect();
        self.table_of(stores)
    }

    /// The stores of a bundle that needs a new table. Panics if one of its types cannot be in a table.
    #[cold]
    fn register_bundle<B: Bundle>(&mut self) -> Vec<StoreId> {
        B::each_type(|key, name| self.expect_table_type(key, name));
        B::register(&mut self.stores)
    }

    /// `B`'s table, ranked or not.
    #[inline]
    pub(crate) fn table_for<B: Bundle>(&mut self) -> TableId {
        match self.tables.find(B::signature()) {
            Some(table) => table,
            None => {
                let stores = self.register_bundle::<B>();
                self.table_of(stores)
            }
        }
    }

    /// The table that has the types of `base` and those of `B`.
    #[inline]
    pub(super) fn table_with<B: Bundle>(&mut self, base: TableId) -> TableId {
        B::assert_distinct();
        // No table has a type twice, so one with the sum of the two signatures shows that `base` has none of `B`'s.
        let sum = self.tables[base].signature.wrapping_add(B::signature());
        self.tables.find(sum).unwrap_or_else(|| self.table_with_overlap::<B>(base))
    }

    /// The same, where `base` may have some of `B`'s types.
    #[inline]
    fn table_with_overlap<B: Bundle>(&mut self, base: TableId) -> TableId {
        let mut signature = self.tables[base].signature;
        B::each_key(|key| {
            if self.types().find_in(key, base).is_none() {
                signature = signature.wrapping_add(key);
            }
        });
        self.tables.find(signature).unwrap_or_else(|| {
            let stores = self.register_bundle::<B>();
            self.table_beyond(base, stores)
        })
    }

    /// The table that has the types of `base` and those of these stores.
    #[cold]
    pub(super) fn table_beyond(&mut self, base: TableId, mut stores: Vec<StoreId>) -> TableId {
        stores.retain(|&id| !self.types()[id].is_in(base));
        self.table_of([&self.tables[base].stores[..], &stores].concat())
    }

    /// The table that has the types of `base` except those of `B`, if `base` has them all.
    #[inline]
    pub(super) fn table_without_bundle<B: Bundle>(&mut self, base: TableId) -> Option<TableId> {
        let mut has_all = true;
        B::each_key(|key| has_all &= self.types().find_in(key, base).is_some());
        has_all.then(|| {
            self.tables.find(self.tables[base].signature.wrapping_sub(B::signature())).unwrap_or_else(|| {
                let removed = B::register(&mut self.stores);
                let kept = self.tables[base].stores.iter().copied().filter(|id| !removed.contains(id));
                self.table_of(kept.collect())
            })
        })
    }

    /// The table that has the types of `base` except that of this key, if `base` has that one.
    #[inline]
    pub(super) fn table_without(&mut self, base: TableId, key: u64) -> Option<TableId> {
        // A signature is a sum of keys, so a table with this one exists only if `base` has the key to take away.
        self.tables.find(self.tables[base].signature.wrapping_sub(key)).or_else(|| {
            let id = self.types().find_in(key, base)?;
            Some(
                self.table_of(
                    self.tables[base].stores.iter().copied().filter(|&other| other != id).collect(),
                ),
            )
        })
    }

    /// Gives a table the next rank unless it has one, and returns its position afterwards. Only
    /// spares change position.
    #[inline]
    pub(super) fn rank(&mut self, table: TableId) -> TableId {
        if self.tables.is_ranked(table) { table } else { self.promote(table) }
    }

    #[cold]
    fn promote(&mut self, spare: TableId) -> TableId {
        let rank = TableId::new(self.tables.ranked);
        self.tables.ranked += 1;
        self.swap_tables(rank, spare);
        rank
    }

    /// Exchanges the positions of two tables. It leaves their entities' slots alone.
    pub(super) fn swap_tables(&mut self, a: TableId, b: TableId) {
        if a != b {
            self.stores.swap_tables((a, &self.tables[a].stores), (b, &self.tables[b].stores));
            self.tables.list.swap(a.index(), b.index());
            for table in [a, b] {
                self.tables.positions.set(self.tables[table].signature, table.index());
            }
        }
    }

    /// Takes their ranks from the empty tables. Those that were promised rows stay as spares, and the
    /// others are dropped. The tables that have entities keep their order.
    pub(crate) fn compact(&mut self) {
        let ranked = core::mem::take(&mut self.tables.ranked);
        for old in (0..ranked).map(TableId::new) {
            if self.tables[old].len() > 0 {
                let new = self.promote(old);
                if new != old {
                    self.point_slots_at(new, 0..self.tables[new].len());
                }
            }
        }
        self.drop_unpromised_spares(|_| true);
    }

    /// Tells the slots of the entities in some rows of a table where they are.
    #[inline]
    pub(super) fn point_slots_at(&mut self, id: TableId, rows: Range<usize>) {
        let table = &self.tables[id];
        for (row, &entity) in rows.clone().zip(&table.entities[rows]) {
            self.slots.set(entity, Place::new(id, row, row < table.enabled));
        }
    }

    /// Drops the spare tables that are `unwanted`, except those that were promised rows.
    pub(super) fn drop_unpromised_spares(&mut self, unwanted: impl Fn(&Table) -> bool) {
        self.drop_spares(|table| table.promised() == 0 && unwanted(table));
        self.demand = SlotDemand::of(&self.tables);
    }

    /// Drops the spare tables that are `unwanted`. It allocates only if there are any.
    pub(super) fn drop_spares(&mut self, unwanted: impl Fn(&Table) -> bool) {
        let mut kept = self.tables.ranked;
        for spare in (kept..self.tables.list.len()).map(TableId::new) {
            if !unwanted(&self.tables[spare]) {
                self.swap_tables(TableId::new(kept), spare);
                kept += 1;
            }
        }
        if kept < self.tables.list.len() {
            self.truncate_tables(kept);
        }
    }

    fn truncate_tables(&mut self, kept: usize) {
        let tables = &mut self.tables;
        self.stores.set_width(kept);
        for table in tables.list.drain(kept..) {
            if table.peak > 0 && tables.dropped.len() < MAX_DROPPED {
                let Table { stores, signature, reserved, pooled, peak, growths, .. } = table;
                let figures =
                    Table { stores, signature, reserved, pooled, peak, growths, ..Table::default() };
                tables.dropped.insert(signature, figures);
            }
        }
        tables.list.shrink_to_fit();
        tables.positions = IdMap::default();
        for (position, table) in tables.list.iter().enumerate() {
            tables.positions.set(table.signature, position);
        }
    }
}
