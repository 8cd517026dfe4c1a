//! Data that some keys have, packed together and linked in lists.
//!
//! ```text
//! index, by slot   [ -  1  -  -  0  -  2 ]
//! records          [ 5v1 | 2v3 | 7v1 ]        each with a value, and links to two other records
//! ```
//!
//! A record keeps its position for as long as it exists, so lists link records directly. Positions
//! are never game state: whatever is read out is in the order of a list or of the slots.

#[cfg(feature = "serde")]
use super::changed::Version;
#[cfg(feature = "serde")]
use super::copier::Copier;
use super::index::PagedIndex;
use super::stamped_vec::StampedVec;
use super::stamps::EachStamps;
#[cfg(feature = "serde")]
use super::stamps::Stamps;
use crate::handle::Key;
use crate::support::reserve::BufferUsage;
use alloc::collections::TryReserveError;
use core::num::NonZeroU32;
#[cfg(feature = "serde")]
use core::ops::Range;
use core::ops::{Index, IndexMut};

/// The position of a record, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RecordId(NonZeroU32);

impl RecordId {
    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    #[cfg(feature = "serde")]
    pub(crate) fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }
}

/// The two ends of a list of records. A record is in one list at most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct List {
    pub(crate) first: Option<RecordId>,
    pub(crate) last: Option<RecordId>,
}

#[derive(Clone, Copy, Debug)]
struct Record<T> {
    key: Key,
    previous: Option<RecordId>,
    next: Option<RecordId>,
    value: T,
}

/// A `T` for some keys. The owner removes a key's record when the key dies.
#[derive(Debug)]
pub(crate) struct Records<T> {
    index: PagedIndex<RecordId>,
    records: StampedVec<Record<T>>,
    /// The first of the removed records, which are linked by `next` and wait to be reused.
    vacant: Option<RecordId>,
    len: usize,
    peak: usize,
    growths: u64,
}

impl<T> Default for Records<T> {
    fn default() -> Self {
        Self {
            index: PagedIndex::default(),
            records: StampedVec::new(),
            vacant: None,
            len: 0,
            peak: 0,
            growths: 0,
        }
    }
}

impl<T: Copy> Records<T> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The key's record. A stale key to the same slot finds none.
    #[inline]
    pub(crate) fn find(&self, key: Key) -> Option<RecordId> {
        self.index.get(key).filter(|&id| self.key(id) == key)
    }

    #[inline]
    pub(crate) fn key(&self, id: RecordId) -> Key {
        self.records[id.index()].key
    }

    #[inline]
    pub(crate) fn next(&self, id: RecordId) -> Option<RecordId> {
        self.records[id.index()].next
    }

    /// Adds a record, in no list, for a key that has none.
    #[inline(always)]
    pub(crate) fn insert(&mut self, key: Key, value: T) -> RecordId {
        let record = Record { key, previous: None, next: None, value };
        let id = match self.vacant {
            Some(id) => {
                self.vacant = core::mem::replace(self.records.at_mut(id.index()), record).next;
                id
            }
            None => {
                self.growths += u64::from(self.records.make_room(1));
                self.records.push(record);
                RecordId(NonZeroU32::new(self.records.len() as u32).expect("there are fewer than 2^31 slots"))
            }
        };
        if self.index.set(key, Some(id)) {
            self.growths += 1;
        }
        self.len += 1;
        self.peak = self.peak.max(self.len);
        id
    }

    /// Removes a record that is in no list.
    #[inline]
    pub(crate) fn remove(&mut self, id: RecordId) {
        let record = self.records.at_mut(id.index());
        record.next = self.vacant.replace(id);
        self.index.set(record.key, None);
        self.len -= 1;
    }

    /// Links a record that is in no list just after another.
    #[inline]
    pub(crate) fn link_after(&mut self, previous: RecordId, id: RecordId) {
        let next = self.records.at_mut(previous.index()).next.replace(id);
        let record = self.records.at_mut(id.index());
        (record.previous, record.next) = (Some(previous), next);
        if let Some(next) = next {
            self.records.at_mut(next.index()).previous = Some(id);
        }
    }

    /// Joins a record's neighbours to each other, and returns the one before and the one after.
    #[inline]
    pub(crate) fn unlink(&mut self, id: RecordId) -> (Option<RecordId>, Option<RecordId>) {
        let record = self.records.at_mut(id.index());
        let (previous, next) = (record.previous.take(), record.next.take());
        if let Some(previous) = previous {
            self.records.at_mut(previous.index()).next = next;
        }
        if let Some(next) = next {
            self.records.at_mut(next.index()).previous = previous;
        }
        (previous, next)
    }

    /// Appends a record to a list, and returns the list's new ends.
    #[inline]
    #[must_use]
    pub(crate) fn push_back(&mut self, list: List, id: RecordId) -> List {
        if let Some(last) = list.last {
            self.link_after(last, id);
        }
        List { first: list.first.or(Some(id)), last: Some(id) }
    }

    /// Takes a record out of the list that it is in, and returns the list's new ends.
    #[inline]
    #[must_use]
    pub(crate) fn take_out(&mut self, list: List, id: RecordId) -> List {
        let (previous, next) = self.unlink(id);
        List { first: previous.map_or(next, |_| list.first), last: next.map_or(previous, |_| list.last) }
    }

    #[cfg(feature = "serde")]
    pub(crate) fn previous(&self, id: RecordId) -> Option<RecordId> {
        self.records[id.index()].previous
    }

    /// Moves a record to just after another of its list, or else to the front. Returns the list's new ends.
    #[cfg(feature = "serde")]
    #[must_use]
    pub(crate) fn move_after(&mut self, list: List, id: RecordId, previous: Option<RecordId>) -> List {
        let list = self.take_out(list, id);
        match (previous, list.first) {
            (Some(previous), _) => self.link_after(previous, id),
            (None, Some(first)) => {
                self.records.at_mut(first.index()).previous = Some(id);
                self.records.at_mut(id.index()).next = Some(first);
            }
            (None, None) => {}
        }
        let last = if list.last == previous { Some(id) } else { list.last };
        List { first: previous.map_or(Some(id), |_| list.first), last }
    }

    /// A record, and those that follow it in its list.
    #[inline]
    pub(crate) fn starting_at(&self, first: Option<RecordId>) -> impl Iterator<Item = RecordId> + Clone {
        core::iter::successors(first, |&id| self.next(id))
    }

    pub(crate) fn in_slot_order(&self) -> impl Iterator<Item = RecordId> + Clone {
        self.index.values()
    }

    /// Makes room for this many records in all, whose keys can be in any of this many slots.
    pub(crate) fn reserve(&mut self, records: usize, slots: usize) -> Result<(), TryReserveError> {
        self.records.reserve_total(records)?;
        self.index.reserve(slots)
    }

    /// Lets any of this many slots have a record, if there is room for records at all.
    pub(crate) fn follow_slots(&mut self, slots: usize) {
        if self.capacity() > 0 {
            // If this fails, the index grows as it goes.
            let _ = self.index.reserve(slots);
        }
    }

    /// Counts an allocation that the owner has made for these records.
    pub(crate) fn note_growth(&mut self) {
        self.growths += 1;
    }

    /// Makes at least the room that `other` has.
    pub(crate) fn reserve_like(&mut self, other: &Self) -> Result<(), TryReserveError> {
        self.records.reserve_like(&other.records)?;
        self.index.reserve_like(&other.index)
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.records.capacity()
    }

    /// Frees the room beyond the last record. To free that of removed records too, the owner clears
    /// and refills them first.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.index.shrink_to_fit();
        self.records.shrink_to(0);
    }

    pub(crate) fn usage(&self) -> BufferUsage {
        let bytes = self.records.bytes() + self.index.bytes();
        BufferUsage {
            len: self.len,
            peak: self.peak,
            capacity: self.capacity(),
            bytes,
            growths: self.growths,
        }
    }

    pub(crate) fn reset_usage(&mut self) {
        (self.peak, self.growths) = (self.len, 0);
    }

    /// Removes every record and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.index.clear();
        self.records.clear();
        (self.vacant, self.len) = (None, 0);
    }

    /// Copies the records to the same positions, so that the source's lists hold here too.
    pub(crate) fn copy_from(&mut self, source: &Self) {
        let bytes = self.usage().bytes;
        self.index.copy_from(&source.index);
        self.records.copy_from(&source.records);
        (self.vacant, self.len, self.peak) = (source.vacant, source.len, self.peak.max(source.len));
        self.growths += u64::from(self.usage().bytes != bytes);
    }

    #[cfg(feature = "serde")]
    pub(crate) fn capture(&mut self, source: Option<&Self>, copier: &mut Copier<'_>)
    where
        T: Send + Sync + 'static,
    {
        self.index.capture(source.map(|it| &it.index), copier);
        self.records.capture(source.map(|it| &it.records), copier);
        copier.field(&mut self.vacant, source.map(|it| &it.vacant));
        copier.number(&mut self.len, source.map(|it| it.len));
        self.peak = self.peak.max(self.len);
    }

    pub(crate) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.index.each_stamps(visit);
        self.records.each_stamps(visit);
    }

    #[cfg(feature = "serde")]
    pub(crate) fn stamps_mut(&mut self) -> &mut Stamps {
        self.records.stamps_mut()
    }

    /// The settled stamps of the list of records, and its length. That counts the vacant ones.
    #[cfg(feature = "serde")]
    pub(crate) fn version(&self) -> (Version<'_>, usize) {
        (self.records.version(), self.records.len())
    }

    /// The records at these positions that are not vacant.
    #[cfg(feature = "serde")]
    pub(crate) fn held_in(&self, positions: Range<usize>) -> impl Iterator<Item = RecordId> {
        positions.filter_map(|at| self.held_at(at))
    }

    /// The record at this position, unless there is none or it is vacant.
    #[cfg(feature = "serde")]
    pub(crate) fn held_at(&self, at: usize) -> Option<RecordId> {
        self.index.get(self.records.get(at)?.key).filter(|id| id.index() == at)
    }

    /// A record's key, what owns its list, and the key of the next record in that list or 0. That is what a digest
    /// has for it. A linked record's key changes only after the link has, so these change only when it is written.
    #[cfg(feature = "serde")]
    pub(crate) fn words(&self, id: RecordId, owner: u64) -> [u64; 3] {
        [self.key(id).to_bits(), owner, self.next(id).map_or(0, |next| self.key(next).to_bits())]
    }

    /// Whether each record is either vacant, or indexed under a key that `is_live`.
    pub(crate) fn is_consistent(&self, is_live: impl Fn(Key) -> bool) -> bool {
        let sound = |id| is_live(self.key(id)) && self.index.get(self.key(id)) == Some(id);
        let vacant = self.starting_at(self.vacant).take(self.records.len() + 1).count();
        self.in_slot_order().all(sound)
            && self.in_slot_order().count() == self.len
            && self.len + vacant == self.records.len()
    }

    /// The length of the list that starts at `first`, if its links agree in both directions and each
    /// of its records exists and is `expected`.
    pub(crate) fn checked_len(
        &self,
        first: Option<RecordId>,
        expected: impl Fn(&T) -> bool,
    ) -> Option<usize> {
        let (mut previous, mut len) = (None, 0);
        for id in self.starting_at(first) {
            let record = &self.records[id.index()];
            if record.previous != previous || self.find(record.key) != Some(id) || !expected(&record.value) {
                return None;
            }
            (previous, len) = (Some(id), len + 1);
        }
        Some(len)
    }

    /// As [`checked_len`](Self::checked_len), for a list that also knows its last record.
    pub(crate) fn checked_list_len(&self, list: List, expected: impl Fn(&T) -> bool) -> Option<usize> {
        self.checked_len(list.first, expected).filter(|_| self.starting_at(list.first).last() == list.last)
    }
}

impl<T> Index<RecordId> for Records<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: RecordId) -> &T {
        &self.records[id.index()].value
    }
}

impl<T> IndexMut<RecordId> for Records<T> {
    #[inline]
    fn index_mut(&mut self, id: RecordId) -> &mut T {
        &mut self.records.at_mut(id.index()).value
    }
}

#[cfg(feature = "serde")]
impl List {
    /// The positions of its first and its last record.
    pub(crate) fn positions(self) -> Option<[usize; 2]> {
        Some([self.first?, self.last?].map(RecordId::index))
    }
}
