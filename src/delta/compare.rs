//! Finding the values that differ between two lists. They are compared by their bytes, so a type needs no
//! `PartialEq`, and a NaN that stays is no change.

use crate::schema::codec::{EncodeRows, Encodings, Fault};
use crate::schema::{Codec, Listing};
use crate::storage::{Storage, Store, StoreId, TableId};
use crate::support::stamps::{Changed, PAGE_ROWS};
use core::ops::Range;

/// One column of a table.
pub(super) struct Column<'a> {
    codec: &'a Codec,
    storage: &'a Storage,
    store: StoreId,
    values: &'a dyn Store,
    table: TableId,
}

impl<'a> Column<'a> {
    /// A ranked table's column of a type, if it has one.
    pub(super) fn find(storage: &'a Storage, table: TableId, codec: &'a Codec) -> Option<Self> {
        let store = storage.types().find_in(codec.key, table)?;
        Some(Self { codec, storage, store, values: storage.store(store), table })
    }

    pub(super) fn listing(&self) -> Listing<'_> {
        let table = &self.storage.tables()[self.table];
        Listing { entities: table.entities(), version: table.column_version(self.store), values: self }
    }
}

impl EncodeRows for Column<'_> {
    fn encode_rows(&self, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault> {
        self.codec.coder.encode_each(self.values, self.table, rows, to)
    }
}

/// Cuts some rows into stretches of a page at most.
pub(super) fn stretches(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(PAGE_ROWS).map(move |start| start..rows.end.min(start + PAGE_ROWS))
}

/// The encodings of the rows that are being compared.
#[derive(Default)]
pub(super) struct Comparer {
    pub(super) old: Encodings,
    pub(super) new: Encodings,
}

impl Comparer {
    /// Visits each row of `new` that has another value or another entity than in `old`, in order. `visit` is given
    /// the row, its value, and whether its entity is the same.
    #[inline]
    pub(super) fn each_difference(
        &mut self,
        old: Listing<'_>,
        new: Listing<'_>,
        mut visit: impl FnMut(usize, &[u8], bool) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        for rows in Changed::new(old.version, new.version, new.entities.len()).flat_map(stretches) {
            let shared = rows.start.min(old.entities.len())..rows.end.min(old.entities.len());
            old.values.encode_rows(shared, &mut self.old)?;
            new.values.encode_rows(rows.clone(), &mut self.new)?;
            for (at, row) in rows.enumerate() {
                let is_same_entity = old.entities.get(row) == Some(&new.entities[row]);
                if !is_same_entity || self.old[at] != self.new[at] {
                    visit(row, &self.new[at], is_same_entity)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn reset(&mut self) -> usize {
        self.old.reset() + self.new.reset()
    }
}
