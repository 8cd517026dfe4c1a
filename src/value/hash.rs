//! Hashing the encodings of many small things without allocating, and summing such hashes over a list's pages.

use super::encode::{Output, STAGE, encode_slice_staged, encode_staged};
use super::fault::Fault;
use super::fingerprint::Fingerprint;
use crate::paged::{Allowance, Audit, PageSums, SUM_ROWS, Taken, Version};
use core::{hash::Hasher as _, ops::Range};
use serde::Serialize;
use twox_hash::XxHash3_64;
use twox_hash::xxhash3_64::{DEFAULT_SECRET_LENGTH, RawHasher, SecretBuffer};

/// The hash of the bytes that have not fitted on the stage. Starting one is slow, so it waits until it is needed.
#[derive(Default)]
struct Overflow(Option<RawHasher<&'static [u8; DEFAULT_SECRET_LENGTH]>>);

impl Overflow {
    /// It is out of line, since the state that it moves would otherwise slow down the hashing of every small page.
    #[inline(never)]
    fn finish(&mut self, last: &[u8]) -> u64 {
        self.write(last);
        self.0.take().map_or(0, |hash| hash.finish())
    }
}

impl Output for Overflow {
    fn write(&mut self, bytes: &[u8]) {
        self.0.get_or_insert_with(|| RawHasher::new(SecretBuffer::default())).write(bytes);
    }
}

/// Gives the XXH3-64, with seed 0, of all that has been put in since the last hash was taken.
pub(crate) struct Hasher {
    stage: [u8; STAGE],
    len: usize,
    overflow: Overflow,
}

impl Hasher {
    pub(crate) fn new() -> Self {
        Self { stage: [0; STAGE], len: 0, overflow: Overflow::default() }
    }

    /// Adds the values one after another, with no count. After an error the hasher is of no more use.
    #[inline]
    pub(crate) fn put_all<T: Serialize>(&mut self, values: impl IntoIterator<Item = T>) -> Result<(), Fault> {
        self.len = encode_staged(values, &mut self.stage, self.len, &mut self.overflow)?;
        Ok(())
    }

    /// Adds one of the library's own values.
    #[inline]
    pub(crate) fn put(&mut self, value: impl Serialize) {
        self.put_all([value]).expect("the library's own types always encode");
    }

    /// The hash of a page of a list whose positions are state: that of its number, and of what `put` adds for its rows.
    /// The hasher must be empty.
    #[inline]
    pub(crate) fn hash_page(
        &mut self,
        rows: Range<usize>,
        put: impl FnOnce(&mut Self, Range<usize>) -> Result<(), Fault>,
    ) -> Result<u64, Fault> {
        let number = ((rows.start / SUM_ROWS) as u64).to_le_bytes();
        self.stage[..number.len()].copy_from_slice(&number);
        self.len = number.len();
        put(self, rows).map(|()| self.take_hash())
    }

    /// The same, for a list whose rows lie side by side.
    #[inline]
    pub(crate) fn hash_page_of<T: Serialize>(
        &mut self,
        list: &[T],
        rows: Range<usize>,
    ) -> Result<u64, Fault> {
        self.hash_page(rows, |Self { stage, len, overflow }, rows| {
            *len = encode_slice_staged(&list[rows], stage, *len, overflow)?;
            Ok(())
        })
    }

    #[inline]
    pub(crate) fn take_hash(&mut self) -> u64 {
        let staged = &self.stage[..core::mem::take(&mut self.len)];
        if self.overflow.0.is_none() { XxHash3_64::oneshot(staged) } else { self.overflow.finish(staged) }
    }
}

impl Output for Hasher {
    fn write(&mut self, bytes: &[u8]) {
        match self.stage[self.len..].get_mut(..bytes.len()) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.len += bytes.len();
            }
            None => {
                self.overflow.write(&self.stage[..core::mem::take(&mut self.len)]);
                self.overflow.write(bytes);
            }
        }
    }
}

/// A list whose pages are summed. docs/file-format.md specifies the sums.
#[derive(Clone, Copy)]
pub(crate) struct List<'a> {
    pub(crate) version: Version<'a>,
    pub(crate) len: usize,
}

/// Gives the hash of one page.
type HashPage<'a> = &'a mut dyn FnMut(&mut Hasher, Range<usize>) -> Result<u64, Fault>;

/// What one digest works with.
pub(crate) struct Summer {
    /// It takes the sums of all parts, and gives the digest.
    pub(crate) summary: Hasher,
    /// It hashes one page or one item at a time.
    pub(crate) hasher: Hasher,
    /// It chooses the kept hashes that this digest does not take on trust.
    pub(crate) audit: Audit,
    /// The world's ticks.
    pub(crate) ticks: u64,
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

    /// The sum for a list whose positions are not state. `each` visits the items in some of its rows, as three words each.
    pub(crate) fn sum_words(
        &mut self,
        sums: &mut PageSums,
        (version, len): (Version<'_>, usize),
        each: impl Fn(Range<usize>, &mut dyn FnMut([u64; 3])),
    ) -> Result<u64, Fault> {
        self.sum(sums, List { version, len }, 0, &mut |_, rows| {
            let mut sum = 0_u64;
            each(rows, &mut |words| {
                sum = sum.wrapping_add(XxHash3_64::oneshot(words.map(u64::to_le_bytes).as_flattened()));
            });
            Ok(sum)
        })
    }

    /// Does what `sum` does, for values that the game can reach. It first makes some of the kept hashes anew, and fails
    /// if one differs. Hashing cannot stop halfway, so `weigh` is asked whether a page holds a value that is too large.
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

/// The sum of a hash for each item. `put` adds one item's bytes.
#[inline]
pub(crate) fn sum_items<I>(
    hasher: &mut Hasher,
    mut items: impl Iterator<Item = I>,
    put: impl Fn(&mut Hasher, I) -> Result<(), Fault>,
) -> Result<u64, Fault> {
    items.try_fold(0_u64, |sum, item| put(hasher, item).map(|()| sum.wrapping_add(hasher.take_hash())))
}
