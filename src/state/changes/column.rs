//! [`TrackedColumn`]: a table's values of one type, in the form that a shadow holds.
//!
//! That is the column itself for a Rust type. The column of a run-time type is packed, and a shadow holds each of its
//! values apart.

use crate::paged::{Changed, Version};
use crate::tables::{Component, Storage, Store, StoreId, Table, TableId};
#[cfg(feature = "serde")]
use crate::tables::{RawStore, stretches};
#[cfg(feature = "serde")]
use crate::value::Raw;
use alloc::vec::Vec;
#[cfg(feature = "serde")]
use core::any::Any;
use core::ops::Range;

pub(super) struct TrackedColumn<'a> {
    pub(super) table: &'a Table,
    id: (TableId, StoreId),
    store: &'a dyn Store,
}

impl<'a> TrackedColumn<'a> {
    /// The table must have the type.
    #[inline]
    pub(super) fn new(storage: &'a Storage, id: (TableId, StoreId)) -> Self {
        Self { table: &storage.tables()[id.0], id, store: storage.store(id.1) }
    }

    /// The columns of the type that has this key, in the order of their tables, but for the empty ones.
    pub(super) fn all(storage: &'a Storage, key: u64) -> impl Iterator<Item = Self> {
        let tables = move |store| storage.types()[store].tables().map(move |table| (table, store));
        let columns = storage.types().find(key).into_iter().flat_map(tables);
        columns.map(move |id| Self::new(storage, id)).filter(|column| column.table.len() > 0)
    }

    #[inline]
    pub(super) fn version(&self) -> Version<'a> {
        self.table.column_version(self.id.1)
    }

    pub(super) fn type_name(&self) -> &str {
        self.store.run_time_name().unwrap_or(self.store.identity().1)
    }

    /// Visits some rows with their values, a stretch at a time. Only a run-time type needs the buffer.
    #[inline]
    #[cfg_attr(not(feature = "serde"), expect(unused_variables))]
    #[expect(clippy::ptr_arg, reason = "the buffer grows after a downcast")]
    pub(super) fn each_stretch<T: Component>(
        &self,
        rows: Changed<'_>,
        buffer: &mut Vec<T>,
        mut visit: impl FnMut(Range<usize>, &[T]),
    ) {
        #[cfg(feature = "serde")]
        if (buffer as &dyn Any).is::<Vec<Raw>>() {
            return rows.flat_map(stretches).for_each(|rows| {
                let raws = (buffer as &mut dyn Any).downcast_mut::<Vec<Raw>>().expect("it was just tested");
                raws.resize_with(raws.len().max(rows.len()), Raw::default);
                self.unpack(rows.clone(), raws);
                visit(rows.clone(), &buffer[..rows.len()]);
            });
        }
        let values = self.store.typed().column(self.id.0);
        for rows in rows {
            visit(rows.clone(), &values[rows]);
        }
    }

    /// Makes `own` a copy of it, given the rows in which the two may differ.
    #[inline]
    pub(super) fn copy<T: Component + Clone>(&self, changed: Changed<'_>, own: &mut Vec<T>) {
        #[cfg(feature = "serde")]
        if let Some(own) = (own as &mut dyn Any).downcast_mut::<Vec<Raw>>() {
            let added = own.len().min(self.table.len())..self.table.len();
            own.resize_with(added.end, Raw::default);
            return changed.chain([added]).for_each(|rows| self.unpack(rows.clone(), &mut own[rows]));
        }
        changed.copy(self.store.typed().column(self.id.0), own, |_| {});
    }

    #[cfg(feature = "serde")]
    fn unpack(&self, rows: Range<usize>, to: &mut [Raw]) {
        let store = RawStore::of(self.store);
        rows.zip(to).for_each(|(row, raw)| store.row(self.id.0, row).save_to(raw));
    }
}
