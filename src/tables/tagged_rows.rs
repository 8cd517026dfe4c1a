//! [`TaggedRows`]: the values of a run-time column that do not fit its rows.

use crate::value::Raw;
use alloc::{boxed::Box, collections::BTreeMap};
use core::ops::Deref;

/// The values of a column's packed rows that are tagged, and so have no fixed size. It reads as a map from their rows.
///
/// Few columns have any. With the map in a box, a column takes 64 bytes, so a lookup finds one with a single shift.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[expect(clippy::box_collection, reason = "it keeps a column small")]
pub(super) struct TaggedRows(Option<Box<BTreeMap<usize, Raw>>>);

impl Deref for TaggedRows {
    type Target = BTreeMap<usize, Raw>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        static NONE: BTreeMap<usize, Raw> = BTreeMap::new();
        self.0.as_deref().unwrap_or(&NONE)
    }
}

impl TaggedRows {
    /// The value of a row, which is added if that has none.
    pub(super) fn value_mut(&mut self, row: usize) -> &mut Raw {
        self.0.get_or_insert_default().entry(row).or_default()
    }

    #[inline]
    pub(super) fn remove(&mut self, row: usize) -> Option<Raw> {
        self.0.as_mut()?.remove(&row)
    }

    #[inline]
    pub(super) fn extend(&mut self, values: impl IntoIterator<Item = (usize, Raw)>) {
        values.into_iter().for_each(|(row, value)| *self.value_mut(row) = value);
    }

    /// Takes all the values of `other`, whose row 0 becomes `first`.
    pub(super) fn append(&mut self, other: &mut Self, first: usize) {
        self.extend(other.0.take().into_iter().flat_map(|map| *map).map(|(row, value)| (first + row, value)));
    }

    /// Keeps the values of this many rows.
    #[inline]
    pub(super) fn truncate(&mut self, rows: usize) {
        while let Some(&last) = self.keys().next_back().filter(|&&last| last >= rows) {
            self.remove(last);
        }
    }
}
