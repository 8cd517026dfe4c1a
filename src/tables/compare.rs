//! Finding the values that differ between two lists. They are compared by their bytes, so a type needs no
//! `PartialEq`, and a NaN that stays is no change.

use super::codec::Codec;
use super::ids::{StoreId, TableId};
use super::storage::Storage;
use super::store::Store;
use crate::handle::Entity;
use crate::paged::{Changed, PAGE_ROWS, Version, have_same_rows};
use crate::value::{EncodeRows, Encodings, Fault, Form, Span};
use core::ops::Range;

/// Entities with a value for each.
#[derive(Clone, Copy)]
pub(crate) struct Listing<'a> {
    pub(crate) entities: &'a [Entity],
    pub(crate) version: Version<'a>,
    pub(crate) values: &'a dyn EncodeRows,
}

impl Listing<'_> {
    pub(crate) const EMPTY: Self = Self { entities: &[], version: [None; 2], values: &(&[] as &[()]) };
}

/// One column of a table.
pub(crate) struct Column<'a> {
    codec: &'a Codec,
    storage: &'a Storage,
    store: StoreId,
    values: &'a dyn Store,
    table: TableId,
}

impl<'a> Column<'a> {
    /// A ranked table's column of a type, if it has one.
    pub(crate) fn find(storage: &'a Storage, table: TableId, codec: &'a Codec) -> Option<Self> {
        let store = storage.types().find_in(codec.key, table)?;
        Some(Self { codec, storage, store, values: storage.store(store), table })
    }

    pub(crate) fn listing(&self) -> Listing<'_> {
        let table = &self.storage.tables()[self.table];
        Listing { entities: table.entities(), version: table.column_version(self.store), values: self }
    }
}

impl EncodeRows for Column<'_> {
    fn encode_rows(&self, form: &Form, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault> {
        let coder = &self.codec.coder;
        // Values of one size need no note of where each ends, and so are encoded in bulk.
        if let Some(width) = form.shape.width().filter(|_| rows.len() > 1)
            && to.encode_alike(form, (rows.len(), width), &|out| {
                coder.encode(self.values, self.table, rows.clone(), out)
            })?
        {
            return Ok(());
        }
        coder.encode_each(form, self.values, self.table, rows, to)
    }
}

/// Cuts some rows into stretches of a page at most.
pub(crate) fn stretches(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(PAGE_ROWS).map(move |start| start..rows.end.min(start + PAGE_ROWS))
}

/// A bit for each row of a stretch that has another entity than it had, or had none.
#[inline]
fn replaced_in(old: &[Entity], new: &[Entity]) -> u64 {
    let added = (1 << new.len()) - (1 << old.len());
    // This first pass has no branches, so it is the quick way through a page in which nothing has moved.
    match old.iter().zip(new).fold(false, |differs, (old, new)| differs | (old != new)) {
        true => {
            old.iter().zip(new).rev().fold(0, |bits, (old, new)| 2 * bits + u64::from(old != new)) | added
        }
        false => added,
    }
}

/// The encodings of the rows that are being compared.
#[derive(Default)]
pub(crate) struct Comparer {
    pub(crate) old: Encodings,
    pub(crate) new: Encodings,
}

impl Comparer {
    /// Visits the rows of `new` that have other values or other entities than in `old`, in order. `visit` is given some
    /// neighbouring rows, their values, and whether their entities are the same. If not, it is given one row.
    #[inline]
    pub(crate) fn each_difference(
        &mut self,
        form: &Form,
        old: Listing<'_>,
        new: Listing<'_>,
        mut visit: impl FnMut(Range<usize>, Span<'_>, bool) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        for rows in Changed::new(old.version, new.version, new.entities.len()).flat_map(stretches) {
            let shared = rows.start.min(old.entities.len())..rows.end.min(old.entities.len());
            old.values.encode_rows(form, shared.clone(), &mut self.old)?;
            new.values.encode_rows(form, rows.clone(), &mut self.new)?;
            // A page whose values alone were written has its entities still, and reading those would wait for memory.
            let replaced = match have_same_rows([old.version[0]; 2], [new.version[0]; 2], &rows) {
                true => 0,
                false => replaced_in(&old.entities[shared], &new.entities[rows.clone()]),
            };
            let mut left = self.new.differing(&self.old) | replaced;
            while left != 0 {
                let first = left.trailing_zeros() as usize;
                let in_place = ((left & !replaced) >> first).trailing_ones() as usize;
                let end = first + in_place.max(1);
                visit(rows.start + first..rows.start + end, self.new.span(first..end), in_place > 0)?;
                left &= u64::MAX << end;
            }
        }
        Ok(())
    }

    pub(crate) fn reset(&mut self) -> usize {
        self.old.reset() + self.new.reset()
    }
}
