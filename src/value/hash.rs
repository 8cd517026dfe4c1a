//! Hashing the encodings of many small things without allocating, and summing such hashes over a list's pages.

use super::fingerprint::Fingerprint;
use super::form::Form;
use super::list::{Mode, Pass, Payload};
use super::output::Output;
use super::plain::{STAGE, Stage};
use crate::handle::Entity;
use crate::paged::{Allowance, Audit, PageSums, SUM_ROWS, Taken, Version};
use crate::support::fault::Fault;
use core::{any::Any, hash::Hasher as _, ops::Range};
use serde::Serialize;
use twox_hash::XxHash3_64;
use twox_hash::xxhash3_64::{DEFAULT_SECRET_LENGTH, RawHasher, SecretBuffer};

/// The XXH3-64 of bytes that come in pieces. Starting one is slow, so it waits until a piece is not the last.
#[derive(Default)]
pub(crate) struct LazyHash(Option<RawHasher<&'static [u8; DEFAULT_SECRET_LENGTH]>>);

impl LazyHash {
    /// The hash of all that has been written and then `last`. It is empty afterwards.
    #[inline]
    pub(crate) fn finish(&mut self, last: &[u8]) -> u64 {
        if self.0.is_none() { XxHash3_64::oneshot(last) } else { self.finish_started(last) }
    }

    /// It is out of line, since the state that it moves would otherwise slow down the hashing of every small page.
    #[inline(never)]
    fn finish_started(&mut self, last: &[u8]) -> u64 {
        self.write(last);
        self.0.take().map_or(0, |hash| hash.finish())
    }
}

impl Output for LazyHash {
    fn write(&mut self, bytes: &[u8]) {
        self.0.get_or_insert_with(|| RawHasher::new(SecretBuffer::default())).write(bytes);
    }
}

/// Gives the XXH3-64, with seed 0, of all that has been put in since the last hash was taken.
pub(crate) struct Hasher<'f> {
    stage: [u8; STAGE],
    len: usize,
    /// It takes the bytes that have not fitted on the stage.
    overflow: LazyHash,
    /// For the game's values.
    pass: Pass<'f>,
}

const OWN: &str = "the library's own types always encode";

impl<'f> Hasher<'f> {
    /// `mode` is that of its first attempt at each list.
    pub(crate) fn new(mode: Mode) -> Self {
        Self { stage: [0; STAGE], len: 0, overflow: LazyHash::default(), pass: Pass::new(None, mode) }
    }

    /// Says which type the game's values have from now on.
    #[inline]
    pub(crate) fn set_form(&mut self, form: Option<&'f Form>) {
        self.pass = Pass::new(form, self.pass.mode);
    }

    pub(crate) fn form(&self) -> Option<&'f Form> {
        self.pass.form
    }

    pub(crate) fn mode(&self) -> Mode {
        self.pass.mode
    }

    /// Adds one of the library's own values.
    #[inline]
    pub(crate) fn put(&mut self, value: impl Serialize) {
        self.len = Stage::new(&mut self.stage, self.len, &mut self.overflow).put_all([value]).expect(OWN);
    }

    /// Does what `put(words)` does. A digest has some for every table, so they go straight to the stage.
    #[inline]
    pub(crate) fn put_words<const N: usize>(&mut self, words: [u64; N]) {
        words.iter().for_each(|word| self.write(&word.to_le_bytes()));
    }

    /// The same for `put((name, sum))`, of which a digest has one for every column.
    #[inline(always)]
    pub(crate) fn put_named(&mut self, name: &str, sum: u64) {
        let Some(room) = self.stage.get_mut(self.len..self.len + name.len() + 16) else {
            return self.put_named_across(name, sum);
        };
        self.len += room.len();
        room[..8].copy_from_slice(&(name.len() as u64).to_le_bytes());
        copy_short(&mut room[8..8 + name.len()], name.as_bytes());
        room[8 + name.len()..].copy_from_slice(&sum.to_le_bytes());
    }

    #[cold]
    fn put_named_across(&mut self, name: &str, sum: u64) {
        self.put((name, sum));
    }

    /// Adds one of the game's values, within [`hash`](Self::hash). After an error the hasher is of no more use.
    #[inline]
    pub(crate) fn put_value(&mut self, value: &(impl Any + Serialize)) -> Result<(), Fault> {
        self.put_rows([((), value)])
    }

    /// The same for some rows, each of which is one of the library's own values and then one of the game's.
    #[inline]
    pub(crate) fn put_rows<'v, T: Any + Serialize>(
        &mut self,
        rows: impl IntoIterator<Item = (impl Serialize, &'v T)>,
    ) -> Result<(), Fault> {
        self.len = self.pass.write(rows, Stage::new(&mut self.stage, self.len, &mut self.overflow))?;
        Ok(())
    }

    /// The hash of what `put` adds, whose values are one list. The hasher must be empty.
    #[inline]
    pub(crate) fn hash(&mut self, put: impl Fn(&mut Self) -> Result<(), Fault>) -> Result<u64, Fault> {
        put(self)?;
        if self.pass.has_failed { self.hash_tagged(&put) } else { Ok(self.take_hash()) }
    }

    /// The hash of a tagged list is inverted, so that it differs from that of a plain list with the same bytes.
    #[cold]
    fn hash_tagged(&mut self, put: &dyn Fn(&mut Self) -> Result<(), Fault>) -> Result<u64, Fault> {
        (self.len, self.overflow.0) = (0, None);
        (self.pass.mode, self.pass.has_failed) = (Mode::Tagged, false);
        let written = put(self);
        self.pass.mode = Mode::Plain;
        written.map(|()| !self.take_hash())
    }

    /// Adds the payload of a section, within [`hash`](Self::hash).
    pub(crate) fn put_payload(&mut self, payload: Payload<'_>) -> Result<(), Fault> {
        let mut pass = self.pass;
        let written = pass.run(self, payload);
        self.pass = pass;
        written
    }

    /// The hash of a page of a list whose positions are state: that of its number, and of what `put` adds for its rows.
    /// The hasher must be empty.
    #[inline]
    pub(crate) fn hash_page(
        &mut self,
        rows: Range<usize>,
        put: impl Fn(&mut Self, Range<usize>) -> Result<(), Fault>,
    ) -> Result<u64, Fault> {
        self.hash(|hasher| {
            let number = ((rows.start / SUM_ROWS) as u64).to_le_bytes();
            hasher.stage[..number.len()].copy_from_slice(&number);
            hasher.len = number.len();
            put(hasher, rows.clone())
        })
    }

    /// The same, for a game's values that lie side by side.
    #[inline]
    pub(crate) fn hash_page_of<T: Any + Serialize>(
        &mut self,
        list: &[T],
        rows: Range<usize>,
    ) -> Result<u64, Fault> {
        self.hash_page(rows, |Self { stage, len, overflow, pass }, rows| {
            *len = pass.write_slice(&list[rows], Stage::new(stage, *len, overflow))?;
            Ok(())
        })
    }

    #[inline]
    pub(crate) fn hash_page_of_entities(
        &mut self,
        list: &[Entity],
        rows: Range<usize>,
    ) -> Result<u64, Fault> {
        self.hash_page(rows, |Self { stage, len, overflow, .. }, rows| {
            let mut stage = Stage::new(stage, *len, overflow);
            stage.put_entities(&list[rows]);
            *len = stage.len;
            Ok(())
        })
    }

    #[inline]
    pub(crate) fn take_hash(&mut self) -> u64 {
        let staged = &self.stage[..core::mem::take(&mut self.len)];
        self.overflow.finish(staged)
    }
}

/// Does what `copy_from_slice` does. For the length of a usual name, two moves that overlap are quicker than a call.
#[inline(always)]
fn copy_short(to: &mut [u8], from: &[u8]) {
    let mut copy_ends = |end: usize| {
        to[..end].copy_from_slice(&from[..end]);
        to[from.len() - end..].copy_from_slice(&from[from.len() - end..]);
    };
    match from.len() {
        2..4 => copy_ends(2),
        4..8 => copy_ends(4),
        8..=16 => copy_ends(8),
        _ => to.copy_from_slice(from),
    }
}

impl Output for Hasher<'_> {
    #[inline]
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
type HashPage<'a> = &'a mut dyn FnMut(&mut Hasher<'_>, Range<usize>) -> Result<u64, Fault>;

/// What one digest works with.
pub(crate) struct Summer<'f> {
    /// It takes the sums of all parts, and gives the digest.
    pub(crate) summary: Hasher<'f>,
    /// It hashes one page or one item at a time.
    pub(crate) hasher: Hasher<'f>,
    /// It chooses the kept hashes that this digest does not take on trust.
    pub(crate) audit: Audit,
    /// The world's ticks.
    pub(crate) ticks: u64,
}

impl Summer<'_> {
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

    /// The sum for a list whose positions are not state. `each` visits the items in some of its rows, as three words
    /// each.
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
pub(crate) fn sum_items<I: Copy>(
    hasher: &mut Hasher<'_>,
    mut items: impl Iterator<Item = I>,
    put: impl Fn(&mut Hasher<'_>, I) -> Result<(), Fault>,
) -> Result<u64, Fault> {
    items.try_fold(0_u64, |sum, item| {
        hasher.hash(|hasher| put(hasher, item)).map(|hash| sum.wrapping_add(hash))
    })
}
