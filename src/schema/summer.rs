//! Summing the hashes of a list's pages, for a digest. docs/file-format.md specifies the sums.

use super::codec::{Fault, Fingerprint, Hasher};
use crate::support::stamps::{Allowance, Audit, PageSums, SUM_ROWS, Taken, Version};
use core::ops::Range;

/// A list whose pages are summed.
#[derive(Clone, Copy)]
pub(crate) struct List<'a> {
    pub(crate) version: Version<'a>,
    pub(crate) len: usize,
}

/// Gives the hash of one page.
type HashPage<'a> = &'a mut dyn FnMut(&mut Hasher, Range<usize>) -> Result<u64, Fault>;

pub(crate) struct Summer {
    pub(crate) hasher: Hasher,
    /// It chooses the kept hashes that this digest does not take on trust.
    pub(crate) audit: Audit,
}

impl Summer {
    /// The sum of `hash` over the pages of a list. A page's hash may depend on the `overlap` rows after it.
    pub(crate) fn sum(
        &mut self,
        sums: &mut PageSums,
        List { version, len }: List<'_>,
        overlap: usize,
        hash: HashPage<'_>,
    ) -> Result<u64, Fault> {
        sums.sum(version, len, overlap, &mut |rows| hash(&mut self.hasher, rows))
    }

    /// The same for values that the game can reach. It first makes some of the kept hashes anew, and fails if one
    /// differs. Hashing cannot stop halfway, so `weigh` is asked whether a page holds a value that is too large.
    pub(crate) fn audited_sum(
        &mut self,
        sums: &mut PageSums,
        list: List<'_>,
        weigh: &dyn Fn(Range<usize>, Allowance) -> Fingerprint,
        hash: HashPage<'_>,
    ) -> Result<u64, Fault> {
        if sums.is_on() && self.audit.takes_next_list() {
            let audited = self.audit.walk(list.len, SUM_ROWS, |rows, Allowance { largest, .. }| {
                let Some(kept) = sums.trusted(list.version, list.len, &rows) else {
                    return Ok(Taken::nothing_of(&rows));
                };
                let weight = weigh(rows.clone(), Allowance { bytes: usize::MAX, largest });
                let taken = Taken { rows: rows.len(), ..weight.taken.twice() };
                match weight.is_partial || hash(&mut self.hasher, rows)? == kept {
                    true => Ok(taken),
                    false => Err(Fault::untracked_write()),
                }
            });
            // The next digest must not trust the same page.
            audited.inspect_err(|_| sums.forget())?;
        }
        self.sum(sums, list, 0, hash)
    }
}

/// The hash of a page of a list whose positions are state: that of its number, and of what `put` adds for its rows.
#[inline]
pub(crate) fn in_order(
    put: impl Fn(&mut Hasher, Range<usize>) -> Result<(), Fault>,
) -> impl FnMut(&mut Hasher, Range<usize>) -> Result<u64, Fault> {
    move |hasher, rows| {
        hasher.put((rows.start / SUM_ROWS) as u64);
        put(hasher, rows).map(|()| hasher.take_hash())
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
