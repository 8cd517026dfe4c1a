//! Finding, making and ranking tables.

use super::bundle::Bundle;
use super::state::Storage;
use super::table::Table;
use alloc::vec::Vec;

impl Storage {
    /// The position of the table of these stores. A new table is a spare.
    ///
    /// Panics if a store is there twice.
    #[cold]
    pub(crate) fn table_of(&mut self, stores: Vec<usize>) -> usize {
        let types = &self.stores.types.list;
        let signature = stores.iter().fold(0_u64, |sum, &id| sum.wrapping_add(types[id].key));
        if let Some(position) = self.tables.find(signature) {
            return position;
        }
        for (at, id) in stores.iter().enumerate() {
            assert!(!stores[..at].contains(id), "a bundle holds `{}` twice", types[*id].name);
        }
        let position = self.tables.list.len();
        self.stores.widen();
        for &id in &stores {
            self.stores.types.list[id].toggle(position);
        }
        self.tables.positions.set(signature, position);
        self.tables.list.push(Table { stores: stores.into(), signature, ..Table::default() });
        position
    }

    /// The position of `B`'s table, ranked or not.
    #[inline]
    pub(crate) fn table_for<B: Bundle>(&mut self) -> usize {
        match self.tables.find(B::signature()) {
            Some(position) => position,
            None => {
                let stores = B::register(&mut self.stores);
                self.table_of(stores)
            }
        }
    }

    /// The position of the table that has the types of table `base` and those of `B`.
    #[inline]
    pub(crate) fn table_with<B: Bundle>(&mut self, base: usize) -> usize {
        B::assert_distinct();
        let mut signature = self.tables.list[base].signature;
        B::each_key(|key| {
            if !self.stores.types.is_in(key, base) {
                signature = signature.wrapping_add(key);
            }
        });
        self.tables.find(signature).unwrap_or_else(|| {
            let mut stores = B::register(&mut self.stores);
            stores.retain(|id| !self.tables.list[base].stores.contains(id));
            self.table_of([&self.tables.list[base].stores[..], &stores].concat())
        })
    }

    /// The position of the table that has the types of table `base` except that of store `id`.
    #[inline]
    pub(crate) fn table_without(&mut self, base: usize, id: usize) -> usize {
        let base = &self.tables.list[base];
        match self.tables.find(base.signature.wrapping_sub(self.stores.types.list[id].key)) {
            Some(position) => position,
            None => self.table_of(base.stores.iter().copied().filter(|&other| other != id).collect()),
        }
    }

    /// Gives a table the next rank unless it has one, and returns its position afterwards. Only
    /// spares change position.
    #[inline]
    pub(crate) fn rank(&mut self, position: usize) -> usize {
        if position < self.tables.ranked { position } else { self.promote(position) }
    }

    #[cold]
    fn promote(&mut self, position: usize) -> usize {
        let rank = self.tables.ranked;
        self.tables.ranked += 1;
        if position != rank {
            self.tables.list.swap(rank, position);
            for at in [rank, position] {
                let table = &self.tables.list[at];
                self.tables.positions.set(table.signature, at);
                for &id in &table.stores {
                    let info = &mut self.stores.types.list[id];
                    // A type that both tables have is swapped on the first visit only.
                    if at == rank || !self.tables.list[rank].stores.contains(&id) {
                        self.stores.list[id].swap_columns(rank, position);
                        if info.is_in(rank) != info.is_in(position) {
                            info.toggle(rank);
                            info.toggle(position);
                        }
                    }
                }
            }
        }
        rank
    }
}
