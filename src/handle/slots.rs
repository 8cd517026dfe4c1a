//! The slot table: it mints keys, and maps each live one to the place of its value.

use super::key::Key;
use super::typed::Entity;
use alloc::{collections::TryReserveError, vec::Vec};
use core::ops::Range;
use slotmap::{DefaultKey, SlotMap};

const TOP_BIT: u32 = 1 << 31;

/// Where a value is, or the marker of a slot that has none.
///
/// ```text
///            table                      row
/// live       disabled bit | table       row
/// free       index of the next free     top bit | generation of the next free - 1
/// last free  0                          top bit
/// retired    u32::MAX                   top bit
/// ```
///
/// No column is 2³¹ long, so a marker used as a place fails the row's bounds check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub(super) table: u32,
    pub(super) row: u32,
}

impl Place {
    pub(super) const RETIRED: Self = Self { table: u32::MAX, row: TOP_BIT };

    #[inline]
    pub(crate) fn new(table: usize, row: usize, enabled: bool) -> Self {
        Self { table: table as u32 | if enabled { 0 } else { TOP_BIT }, row: row as u32 }
    }

    #[inline]
    pub(crate) fn table(self) -> usize {
        (self.table & !TOP_BIT) as usize
    }

    #[inline]
    pub(crate) fn row(self) -> usize {
        self.row as usize
    }

    #[inline]
    pub(crate) fn is_enabled(self) -> bool {
        self.table & TOP_BIT == 0
    }

    #[inline]
    pub(crate) fn is_live(self) -> bool {
        self.row & TOP_BIT == 0
    }

    #[inline]
    pub(super) fn free(next: Option<Key>) -> Self {
        match next {
            Some(next) => Self { table: next.index(), row: TOP_BIT | (next.generation() - 1) },
            None => Self { table: 0, row: TOP_BIT },
        }
    }

    #[inline]
    fn next_free(self) -> Option<DefaultKey> {
        (self.table != 0).then(|| Key::new(self.table, (self.row & !TOP_BIT) + 1).to_slotmap())
    }
}

/// Every slotmap slot stays occupied, by a place or by a marker. slotmap's own free list would
/// wrap a generation and cannot be saved in order; this one, threaded through the markers, is
/// last in, first out. A free slot already carries the key that it will hand out next.
#[derive(Debug, Default)]
pub(crate) struct Slots {
    pub(super) map: SlotMap<DefaultKey, Place>,
    pub(super) next_free: Option<DefaultKey>,
    pub(super) free: usize,
    pub(super) retired: usize,
}

impl Slots {
    /// The most slots that a table can have.
    pub(crate) const MAX: usize = TOP_BIT as usize - 1;

    /// How many keys are live.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.map.len() - self.free - self.retired
    }

    /// How many slots have ever been used.
    pub(crate) fn count(&self) -> usize {
        self.map.len()
    }

    /// How many keys can be live at once without allocating.
    pub(crate) fn capacity(&self) -> usize {
        self.map.capacity() - self.retired
    }

    /// One more than the highest index that fits the present allocation.
    pub(crate) fn index_capacity(&self) -> usize {
        self.map.capacity() + 1
    }

    /// Makes room for `live` keys in all.
    pub(crate) fn reserve(&mut self, live: usize) -> Result<(), TryReserveError> {
        self.reserve_slots(live.saturating_add(self.retired))
    }

    /// Makes room for `slots` in all, retired ones included.
    pub(crate) fn reserve_slots(&mut self, slots: usize) -> Result<(), TryReserveError> {
        self.map.try_reserve(slots.saturating_sub(self.map.len()).min(isize::MAX as usize))
    }

    /// Frees spare capacity. Used slots stay: their generations keep stale keys dead.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.map = self.map.clone();
    }

    #[inline]
    pub(crate) fn get(&self, key: Key) -> Option<Place> {
        self.place_or_marker(key).filter(|place| place.is_live())
    }

    /// For lookups that go on to a bounds check on the row, which a marker fails.
    #[inline]
    pub(crate) fn place_or_marker(&self, key: Key) -> Option<Place> {
        self.map.get(key.to_slotmap()).copied()
    }

    /// Records that a live key's value has moved.
    #[inline]
    pub(crate) fn set(&mut self, key: Key, place: Place) {
        self.map[key.to_slotmap()] = place;
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, place: Place) -> Key {
        let Some(key) = self.next_free else { return self.insert_new(place) };
        self.next_free = core::mem::replace(&mut self.map[key], place).next_free();
        self.free -= 1;
        Key::from_slotmap(key)
    }

    /// Appends to `keys` what `insert` would give for each of these enabled rows of a table.
    #[inline]
    pub(crate) fn insert_rows(&mut self, table: usize, rows: Range<usize>, keys: &mut Vec<Entity>) {
        let place = |row| Place::new(table, row, true);
        let (reused, mut next) = (rows.len().min(self.free), self.next_free);
        keys.extend((rows.start..rows.start + reused).map(|row| {
            let key = next.expect("the free list is as long as its count");
            next = core::mem::replace(&mut self.map[key], place(row)).next_free();
            Entity(Key::from_slotmap(key))
        }));
        (self.next_free, self.free) = (next, self.free - reused);
        let fresh = rows.start + reused..rows.end;
        assert!(self.map.len() + fresh.len() <= Self::MAX, "more than 2^31 - 1 slots");
        self.map.reserve(fresh.len());
        keys.extend(fresh.map(|row| Entity(Key::from_slotmap(self.map.insert(place(row))))));
    }

    #[inline]
    fn insert_new(&mut self, place: Place) -> Key {
        assert!(self.map.len() < Self::MAX, "more than 2^31 - 1 slots");
        Key::from_slotmap(self.map.insert(place))
    }

    /// Kills a live key. A slot that has used its last generation retires.
    #[inline(always)]
    pub(crate) fn remove(&mut self, key: Key) {
        debug_assert!(self.get(key).is_some());
        if key.generation() == Key::LAST_GENERATION {
            return self.retire(key);
        }
        self.map.remove(key.to_slotmap());
        self.next_free = Some(self.map.insert(Place::free(self.next_free.map(Key::from_slotmap))));
        self.free += 1;
    }

    #[cold]
    fn retire(&mut self, key: Key) {
        self.set(key, Place::RETIRED);
        self.retired += 1;
    }

    /// The keys that the free slots will hand out, in order.
    pub(crate) fn free_keys(&self) -> impl ExactSizeIterator<Item = Key> {
        let mut next = self.next_free;
        (0..self.free).map(move |_| {
            let key = next.expect("the free list is as long as its count");
            next = self.map[key].next_free();
            Key::from_slotmap(key)
        })
    }

    /// The keys that the next calls of `insert` will give.
    pub(crate) fn upcoming(&self) -> impl Iterator<Item = Key> {
        self.free_keys().chain((self.map.len() as u32 + 1..).map(|index| Key::new(index, 1)))
    }

    pub(crate) fn live_keys(&self) -> impl Iterator<Item = Key> {
        self.map.iter().filter(|(_, place)| place.is_live()).map(|(key, _)| Key::from_slotmap(key))
    }

    /// The indexes of the retired slots, ascending.
    #[cfg(feature = "serde")]
    pub(crate) fn retired_indexes(&self) -> impl ExactSizeIterator<Item = u32> {
        let mut slots = self.map.iter().filter(|(_, place)| **place == Place::RETIRED);
        (0..self.retired).map(move |_| Key::from_slotmap(slots.next().expect("counted").0).index())
    }

    /// Whether every slot is live, on the free list or retired, and is counted as such.
    pub(crate) fn is_consistent(&self) -> bool {
        let mut next = self.next_free;
        for _ in 0..self.free {
            match next.and_then(|key| self.map.get(key).copied()) {
                Some(marker) if !marker.is_live() && marker != Place::RETIRED => next = marker.next_free(),
                _ => return false,
            }
        }
        let retired = self.map.values().filter(|place| **place == Place::RETIRED).count();
        next.is_none() && retired == self.retired && self.live_keys().count() == self.len()
    }
}

impl Clone for Slots {
    fn clone(&self) -> Self {
        Self { map: self.map.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        self.map.clone_from(&source.map);
        (self.next_free, self.free, self.retired) = (source.next_free, source.free, source.retired);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Slots 1 and 3 live, 2 and 4 free, and 5 retired.
    fn used() -> Slots {
        let mut slots = Slots::default();
        let keys: Vec<Key> = (0..5).map(|row| slots.insert(Place::new(0, row, true))).collect();
        slots.remove(keys[1]);
        slots.remove(keys[3]);
        slots.retire(keys[4]);
        slots
    }

    #[test]
    fn retired_slots_are_no_capacity_and_shrinking_keeps_every_slot() {
        let mut slots = used();
        slots.reserve(100).unwrap();
        assert!(slots.capacity() >= 100);
        slots.shrink_to_fit();
        assert_eq!((slots.len(), slots.count(), slots.capacity(), slots.index_capacity()), (2, 5, 4, 6));
        assert!(slots.clone().upcoming().take(3).eq([Key::new(4, 2), Key::new(2, 2), Key::new(6, 1)]));
    }

    #[test]
    fn rows_in_bulk_take_free_slots_and_then_new_ones() {
        let (mut bulk, mut single, mut keys) = (used(), used(), Vec::new());
        bulk.insert_rows(1, 7..12, &mut keys);
        assert_eq!(keys.len(), 5);
        for (row, entity) in (7..12).zip(keys) {
            let place = Place::new(1, row, true);
            assert_eq!((entity.0, bulk.get(entity.0)), (single.insert(place), Some(place)));
        }
        assert!(bulk.is_consistent());
    }

    #[test]
    fn the_check_notices_each_kind_of_damage() {
        let damages: [fn(&mut Slots); 6] = [
            |slots| slots.next_free = Some(Key::new(1, 1).to_slotmap()),
            |slots| (slots.next_free, slots.free) = (Some(Key::new(5, 1).to_slotmap()), 1),
            |slots| slots.free = 3,
            |slots| slots.set(Key::new(2, 2), Place::free(Some(Key::new(4, 2)))),
            |slots| slots.set(Key::new(5, 1), Place::free(None)),
            |slots| slots.set(Key::new(1, 1), Place::free(None)),
        ];
        assert!(used().is_consistent());
        for (number, damage) in damages.into_iter().enumerate() {
            let mut slots = used();
            damage(&mut slots);
            assert!(!slots.is_consistent(), "damage {number}");
        }
    }
}
