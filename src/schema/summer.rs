//! Summing the hashes of a list's pages, for a digest. docs/file-format.md specifies the sums.

use super::codec::{Fault, Hasher};
use crate::support::stamps::{PageSums, SUM_ROWS, Version};
use core::ops::Range;

/// A list whose pages are summed.
#[derive(Clone, Copy)]
pub(crate) struct List<'a> {
    pub(crate) version: Version<'a>,
    pub(crate) len: usize,
}

pub(crate) struct Summer {
    pub(crate) hasher: Hasher,
    /// Whether to hash the pages that have not been written too, and compare.
    pub(crate) checks_writes: bool,
}

impl Summer {
    /// The sum of `hash` over the pages of a list. A page's hash may depend on the `overlap` rows after it.
    pub(crate) fn sum(
        &mut self,
        sums: &mut PageSums,
        List { version, len }: List<'_>,
        overlap: usize,
        hash: &mut dyn FnMut(&mut Hasher, Range<usize>) -> Result<u64, Fault>,
    ) -> Result<u64, Fault> {
        let hash = &mut |rows| hash(&mut self.hasher, rows);
        let sum = sums.sum(version, len, overlap, hash)?;
        if self.checks_writes && sum != PageSums::default().sum(version, len, overlap, hash)? {
            sums.forget();
            return Err(Fault::untracked_write());
        }
        Ok(sum)
    }

    /// The sum for a list whose positions are state: each page is hashed as its number, and what `put` adds for its rows.
    pub(crate) fn sum_in_order(
        &mut self,
        sums: &mut PageSums,
        list: List<'_>,
        put: &dyn Fn(&mut Hasher, Range<usize>) -> Result<(), Fault>,
    ) -> Result<u64, Fault> {
        self.sum(sums, list, 0, &mut |hasher, rows| {
            hasher.put((rows.start / SUM_ROWS) as u64);
            put(hasher, rows).map(|()| hasher.take_hash())
        })
    }
}

/// The sum of a hash for each item. `put` adds one item's bytes.
#[inline]
pub(crate) fn sum_items<I>(
    hasher: &mut Hasher,
    mut items: impl Iterator<Item = I>,
    put: impl Fn(&mut Hasher, I) -> Result<(), Fault>,
) -> Result<u64, Fault> {
    items.try_fold(0_u64, |sum, item| put(hasher, item).map(|()| sum.wrapping_add(hasher.take_hash())))
}
