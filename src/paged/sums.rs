//! The sum of a hash for each page of a list, kept up to date by hashing only the pages that have changed.

use super::changed::{Changed, Version, have_same_rows};
use super::page_size::PageSize;
use super::tree::Tree;
use crate::support::reserve::heap_bytes;
use alloc::{boxed::Box, vec::Vec};
use core::ops::Range;

/// How many rows are hashed together. Users' digests depend on it, so it never changes.
pub(crate) const SUM_ROWS: usize = 32;

#[derive(Debug, Default)]
struct Cache {
    /// The version of the list that was hashed. Only a column uses the first, for its table's rows.
    seen: [Tree; 2],
    len: usize,
    hashes: Vec<u64>,
    total: u64,
    context: u64,
}

/// A cache, and no part of the game's state. That of a list which is not tracked holds nothing.
#[derive(Debug, Default)]
pub(crate) struct PageSums(Option<Box<Cache>>);

/// The rows of one page of a list of this length.
fn rows_of(page: usize, len: usize) -> Range<usize> {
    page * SUM_ROWS..len.min((page + 1) * SUM_ROWS)
}

impl PageSums {
    /// Makes room for the list that has these stamps. One page of small values is hashed quickly enough with none.
    pub(super) fn cover(&mut self, stamps: &Tree) {
        let rows = stamps.capacity();
        if rows > SUM_ROWS || stamps.page != PageSize::FULL {
            let cache = self.0.get_or_insert_default();
            cache.seen[0].cover(rows);
            cache.seen[1].cover_pages(rows, stamps.page);
            cache.hashes.reserve_exact(rows.div_ceil(SUM_ROWS).saturating_sub(cache.hashes.len()));
        }
    }

    pub(crate) fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Forgets the hashes if they were made in another context. That is whatever they depend on beside the list.
    pub(crate) fn set_context(&mut self, context: u64) {
        if let Some(cache) = &mut self.0
            && core::mem::replace(&mut cache.context, context) != context
        {
            self.forget();
        }
    }

    pub(crate) fn forget(&mut self) {
        self.0.iter_mut().flat_map(|cache| &mut cache.seen).for_each(Tree::forget);
    }

    /// The hash that `sum` would reuse for these rows of a list of this length, if they are a whole page.
    pub(crate) fn trusted(&self, version: Version<'_>, len: usize, rows: &Range<usize>) -> Option<u64> {
        let (Cache { seen, len: old_len, hashes, .. }, page) = (self.0.as_deref()?, rows.start / SUM_ROWS);
        let old = [Some(&seen[usize::from(is_single(version))]), Some(&seen[1])];
        let is_whole = *rows == rows_of(page, len) && *rows == rows_of(page, *old_len);
        hashes.get(page).copied().filter(|_| is_whole && have_same_rows(old, version, rows))
    }

    /// The wrapping sum of `hash` over the pages of a list. A page's hash may depend on the `overlap` rows after it.
    pub(crate) fn sum<E>(
        &mut self,
        version: Version<'_>,
        len: usize,
        overlap: usize,
        hash: &mut dyn FnMut(Range<usize>) -> Result<u64, E>,
    ) -> Result<u64, E> {
        let pages = len.div_ceil(SUM_ROWS);
        let Some(Cache { seen, len: old_len, hashes, total, .. }) = self.0.as_deref_mut() else {
            return (0..pages).try_fold(0_u64, |sum, page| Ok(sum.wrapping_add(hash(rows_of(page, len))?)));
        };
        *total = hashes.drain(pages.min(hashes.len())..).fold(*total, u64::wrapping_sub);
        hashes.resize(pages, 0);
        let old = [Some(&seen[usize::from(is_single(version))]), Some(&seen[1])];
        // Rows that have gone from the end may have had stamps of their own, so the first of them counts as changed.
        let end = len + usize::from(core::mem::replace(old_len, len) > len);
        let mut done = 0;
        let updated = Changed::new(old, version, end).try_for_each(|rows| {
            let first = done.max(rows.start.saturating_sub(overlap) / SUM_ROWS);
            done = rows.end.div_ceil(SUM_ROWS).min(pages);
            (first..done).try_for_each(|page| {
                // The old hash is read first, so that it comes from memory while the rows do.
                let (old, new) = (hashes[page], hash(rows_of(page, len))?);
                (hashes[page], *total) = (new, total.wrapping_sub(old).wrapping_add(new));
                Ok(())
            })
        });
        for (seen, tree) in seen.iter_mut().zip(version).skip(is_single(version).into()) {
            match tree.filter(|_| updated.is_ok()) {
                Some(tree) => seen.copy_from(tree),
                None => seen.forget(),
            }
        }
        updated.map(|()| *total)
    }

    pub(super) fn bytes(&self) -> usize {
        let bytes = |it: &Cache| {
            size_of::<Cache>() + heap_bytes(&it.hashes) + it.seen[0].bytes() + it.seen[1].bytes()
        };
        self.0.as_deref().map_or(0, bytes)
    }
}

/// Whether a version gives one set of stamps twice.
fn is_single([first, second]: Version<'_>) -> bool {
    first.map(core::ptr::from_ref) == second.map(core::ptr::from_ref)
}
