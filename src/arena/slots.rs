//! The slots of an arena or a pool: slotmap mints the keys, and maps each live one to a row.

use super::iter::{Iter, IterMut};
use crate::error::Error;
use crate::handle::{Handle, Key, MAX_SLOTS};
use crate::support::reserve::reserve_total;
use alloc::{collections::TryReserveError, vec::Vec};
use slotmap::{DefaultKey, Key as _, KeyData, SlotMap};

/// What a free slot holds in place of a row. No array is this long, so a marker that is used as a
/// row fails the bounds check.
pub(super) const FREE: u32 = u32::MAX - 1;
/// What a slot holds once it has used its last generation.
pub(super) const RETIRED: u32 = u32::MAX;

#[inline]
fn to_slotmap(key: Key) -> DefaultKey {
    KeyData::from_ffi(key.to_word()).into()
}

/// Checks a key that slotmap has minted. slotmap does not promise the layout of its keys' bits, and
/// with another layout a handle would find the wrong value.
#[inline]
fn expect_key(minted: DefaultKey, expected: Key) -> Key {
    let same = minted.data().as_ffi() == expected.to_word();
    assert!(same, "this version of slotmap lays out its keys in a way that slotworld does not support");
    expected
}

/// Every slotmap slot stays occupied, by a row or by a marker, because slotmap's own free list would
/// wrap a generation and cannot be saved in order.
#[derive(Debug, Default)]
pub(crate) struct Slots {
    pub(super) map: SlotMap<DefaultKey, u32>,
    /// The keys that the free slots will issue, the next one last. It has room for every slot, so
    /// that removing never allocates.
    pub(super) free: Vec<Key>,
    pub(super) retired: usize,
}

impl Slots {
    /// How many keys are live.
    pub(super) fn len(&self) -> usize {
        self.map.len() - self.free.len() - self.retired
    }

    /// How many keys can be live at once without allocating.
    pub(super) fn capacity(&self) -> usize {
        self.slot_capacity() - self.retired
    }

    /// How many slots, retired ones included, fit without allocating.
    pub(super) fn slot_capacity(&self) -> usize {
        self.map.capacity().min(self.free.capacity())
    }

    /// Makes room for `live` keys in all.
    pub(super) fn reserve(&mut self, live: usize) -> Result<(), TryReserveError> {
        let more = live.saturating_add(self.retired).saturating_sub(self.map.len());
        self.map.try_reserve(more.min(isize::MAX as usize))?;
        reserve_total(&mut self.free, self.map.capacity())
    }

    /// Frees spare capacity. Used slots stay: their generations keep stale keys dead.
    pub(super) fn shrink_to_fit(&mut self) {
        self.map = self.map.clone();
        self.free.shrink_to(self.map.len());
    }

    #[inline]
    pub(super) fn get(&self, key: Key) -> Option<usize> {
        self.row_or_marker(key).filter(|&row| row < FREE as usize)
    }

    /// For lookups that go on to a bounds check on the row.
    #[inline]
    pub(super) fn row_or_marker(&self, key: Key) -> Option<usize> {
        self.map.get(to_slotmap(key)).map(|&row| row as usize)
    }

    /// Records that a live key's value has moved.
    #[inline]
    pub(super) fn set(&mut self, key: Key, row: usize) {
        self.map[to_slotmap(key)] = row as u32;
    }

    /// The key that the next `insert` gives.
    #[inline]
    pub(super) fn next_key(&self) -> Key {
        self.free.last().copied().unwrap_or(Key::new(self.map.len() as u32 + 1, 1))
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, row: usize) -> Key {
        let Some(key) = self.free.pop() else { return self.insert_new(row) };
        self.set(key, row);
        key
    }

    #[inline]
    fn insert_new(&mut self, row: usize) -> Key {
        assert!(self.map.len() < MAX_SLOTS, "more than 2^31 - 1 slots");
        let minted = self.map.insert(row as u32);
        self.free.reserve(self.map.len());
        expect_key(minted, Key::new(self.map.len() as u32, 1))
    }

    /// Kills a live key. A slot that has used its last generation retires.
    #[inline(always)]
    pub(super) fn remove(&mut self, key: Key) {
        debug_assert!(self.get(key).is_some());
        if key.generation() == Key::LAST_GENERATION {
            return self.retire(key);
        }
        // slotmap reuses the slot that was just vacated, under its next version.
        self.map.remove(to_slotmap(key));
        self.free.push(expect_key(self.map.insert(FREE), Key::new(key.index(), key.generation() + 1)));
    }

    #[cold]
    fn retire(&mut self, key: Key) {
        self.set(key, RETIRED as usize);
        self.retired += 1;
    }

    /// The indexes of the retired slots, ascending.
    pub(super) fn retired_indexes(&self) -> impl Iterator<Item = u32> {
        let retired = self.map.values().zip(1..).filter(|(row, _)| **row == RETIRED);
        retired.map(|(_, index)| index)
    }

    /// Whether every slot is live, free or retired, and is counted as such.
    pub(super) fn is_consistent(&self) -> bool {
        self.free.iter().all(|&key| self.row_or_marker(key) == Some(FREE as usize))
            && self.map.values().filter(|&&row| row == FREE).count() == self.free.len()
            && self.retired_indexes().count() == self.retired
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        self.map.clone_from(&source.map);
        self.free.clear();
        self.free.reserve(self.map.len());
        self.free.extend_from_slice(&source.free);
        self.retired = source.retired;
    }
}

/// `handles[row]` is the handle of that row, and its slot holds `row`.
pub(crate) struct Rows<T> {
    pub(super) slots: Slots,
    pub(super) handles: Vec<Handle<T>>,
}

impl<T> Rows<T> {
    pub(crate) fn new() -> Self {
        Self { slots: Slots::default(), handles: Vec::new() }
    }

    #[inline]
    pub(crate) fn handles(&self) -> &[Handle<T>] {
        &self.handles
    }

    pub(crate) fn capacity(&self) -> usize {
        self.handles.capacity().min(self.slots.capacity())
    }

    /// How many slots, retired ones included, fit without allocating.
    pub(crate) fn slot_capacity(&self) -> usize {
        self.slots.slot_capacity()
    }

    pub(crate) fn reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        self.handles.try_reserve(additional)?;
        self.slots.reserve(self.handles.len() + additional)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.slots.shrink_to_fit();
        self.handles.shrink_to_fit();
    }

    /// Gives the next row a handle.
    #[inline]
    pub(crate) fn push(&mut self) -> Handle<T> {
        let handle = Handle::new(self.slots.insert(self.handles.len()));
        self.handles.push(handle);
        handle
    }

    /// Kills a handle and returns its row, into which the caller moves the last value.
    #[inline(always)]
    pub(crate) fn remove(&mut self, handle: Handle<T>) -> Option<usize> {
        let row = self.slots.get(handle.key)?;
        self.slots.remove(handle.key);
        if let Some(last) = self.handles.pop()
            && let Some(vacated) = self.handles.get_mut(row)
        {
            *vacated = last;
            self.slots.set(last.key, row);
        }
        Some(row)
    }

    /// Kills every handle, and yields them.
    pub(crate) fn drain(&mut self) -> alloc::vec::Drain<'_, Handle<T>> {
        for handle in self.handles.iter().rev() {
            self.slots.remove(handle.key);
        }
        self.handles.drain(..)
    }

    pub(crate) fn contains(&self, handle: Handle<T>) -> bool {
        self.slots.get(handle.key).is_some()
    }

    #[inline]
    pub(crate) fn get<'a>(&self, values: &'a [T], handle: Handle<T>) -> Option<&'a T> {
        values.get(self.slots.row_or_marker(handle.key)?)
    }

    #[inline]
    pub(crate) fn get_mut<'a>(&self, values: &'a mut [T], handle: Handle<T>) -> Option<&'a mut T> {
        values.get_mut(self.slots.row_or_marker(handle.key)?)
    }

    /// The row of a handle that is used as an index.
    #[inline]
    #[track_caller]
    pub(crate) fn expect(&self, handle: Handle<T>) -> usize {
        match self.slots.get(handle.key) {
            Some(row) => row,
            None => panic!("handle {handle} is stale; use `get` where the value may be gone"),
        }
    }

    pub(crate) fn get_disjoint_mut<'a, const N: usize>(
        &self,
        values: &'a mut [T],
        handles: [Handle<T>; N],
    ) -> Result<[&'a mut T; N], Error> {
        let mut rows = [0; N];
        for (row, handle) in rows.iter_mut().zip(handles) {
            *row = self.slots.get(handle.key).ok_or(Error::StaleHandle)?;
        }
        values.get_disjoint_mut(rows).map_err(|_| Error::SameHandle)
    }

    pub(crate) fn iter<'a>(&'a self, values: &'a [T]) -> Iter<'a, T> {
        Iter(self.handles.iter().copied().zip(values))
    }

    pub(crate) fn iter_mut<'a>(&'a self, values: &'a mut [T]) -> IterMut<'a, T> {
        IterMut(self.handles.iter().copied().zip(values))
    }

    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.handles.clone_from(&source.handles);
        self.slots.copy_from(&source.slots);
    }

    pub(crate) fn check_invariants(&self, values: usize) -> Result<(), Error> {
        Error::unless(self.slots.is_consistent(), "each slot is live, free or retired")?;
        Error::unless(
            [self.handles.len(), self.slots.len()] == [values; 2],
            "each value has one live handle",
        )?;
        let placed = self.handles.iter().enumerate().all(|(row, it)| self.slots.get(it.key) == Some(row));
        Error::unless(placed, "each handle leads to its row")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Slots 1 and 3 live, 2 and 4 free, and 5 retired.
    fn used() -> Slots {
        let mut slots = Slots::default();
        let keys: Vec<Key> = (0..5).map(|row| slots.insert(row)).collect();
        slots.remove(keys[1]);
        slots.remove(keys[3]);
        slots.retire(keys[4]);
        slots
    }

    #[test]
    fn slotmap_lays_out_its_keys_as_assumed() {
        let mut map = SlotMap::new();
        let first = map.insert(());
        let second = map.insert(());
        map.remove(second);
        let third = map.insert(());
        assert_eq!(first.data().as_ffi(), 1 << 32 | 1);
        assert_eq!(third.data().as_ffi(), 3 << 32 | 2);
        assert_eq!(to_slotmap(Key::new(2, 2)), third);
        assert_eq!(to_slotmap(Key::new(2, Key::LAST_GENERATION)).data().as_ffi() >> 32, u64::from(u32::MAX));
    }

    #[test]
    #[should_panic(expected = "this version of slotmap lays out its keys")]
    fn another_layout_of_keys_is_a_loud_failure() {
        expect_key(KeyData::from_ffi(7 << 32 | 1).into(), Key::new(7, 1));
    }

    #[test]
    fn retired_slots_are_no_capacity_and_shrinking_keeps_every_slot() {
        let mut slots = used();
        slots.reserve(100).unwrap();
        assert!(slots.capacity() >= 100);
        slots.shrink_to_fit();
        assert_eq!((slots.len(), slots.capacity(), slots.slot_capacity()), (2, 4, 5));
        assert_eq!([0; 3].map(|row| slots.insert(row)), [Key::new(4, 2), Key::new(2, 2), Key::new(6, 1)]);
    }

    #[test]
    fn the_check_notices_each_kind_of_damage() {
        let damages: [fn(&mut Slots); 4] = [
            |slots| slots.free[0] = Key::new(1, 1),
            |slots| slots.free.push(Key::new(4, 2)),
            |slots| slots.set(Key::new(5, 1), FREE as usize),
            |slots| slots.set(Key::new(1, 1), RETIRED as usize),
        ];
        assert!(used().is_consistent());
        for (number, damage) in damages.into_iter().enumerate() {
            let mut slots = used();
            damage(&mut slots);
            assert!(!slots.is_consistent(), "damage {number}");
        }
    }
}
