//! The entity table: it issues handles, and maps each live one to its place.
//!
//! Its slots are plain `Copy` data, so that a checkpoint can copy them in bulk and set them back to
//! older generations. It issues the same handles as an arena does.

use super::ids::{Place, TableId};
#[cfg(feature = "serde")]
use crate::handle::SlotsBuilder;
use crate::handle::{Entity, Key, MAX_SLOTS, Slot};
#[cfg(feature = "serde")]
use crate::paged::Copier;
use crate::paged::{EachStamps, StampedVec, Stamps, Version};
use crate::support::reserve::BufferUsage;
use alloc::collections::TryReserveError;
#[cfg(feature = "serde")]
use alloc::string::String;
use core::ops::Range;

/// What a slot holds once it has used its last generation.
pub(super) const RETIRED: Place = Place { table: u32::MAX, row: u32::MAX };

/// Ends the list of free slots.
const LAST_FREE: u32 = u32::MAX;

/// Where a key's slot is in the list. Indexes count from 1.
#[inline]
pub(super) fn position_of(key: Key) -> u32 {
    key.index().wrapping_sub(1)
}

/// What a free slot holds: the position of the next free slot, or `LAST_FREE`.
#[inline]
pub(super) fn free_marker(next: u32) -> Place {
    Place { table: next, row: 0 }
}

/// The slots of a world. The free ones form a list, and the one that was freed last is reused first.
#[derive(Debug)]
pub struct EntityTable {
    pub(super) slots: StampedVec<Slot<Place>>,
    /// The position of the first free slot. Following positions, and not indexes, keeps
    /// a subtraction out of the chain of loads that a batch of spawns waits for.
    pub(super) first_free: u32,
    pub(super) free: usize,
    pub(super) retired: usize,
    growths: u64,
}

/// The slots alone. A loop of lookups can keep these in registers, where it would read the table's fields each time.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a>(&'a [Slot<Place>]);

impl Places<'_> {
    #[inline]
    pub(crate) fn get(self, Entity(key): Entity) -> Option<Place> {
        let slot = self.0.get(position_of(key) as usize)?;
        (slot.version == key.version()).then_some(slot.value)
    }

    /// The same for the bits of a handle. Those of no handle match no slot, so they need no test of their own.
    #[cfg(feature = "serde")]
    #[inline(always)]
    pub(super) fn get_bits(self, bits: u64) -> Option<Place> {
        let (index, version) = Key::split_bits(bits);
        let slot = self.0.get(index.wrapping_sub(1) as usize)?;
        (u64::from(slot.version) == version).then_some(slot.value)
    }
}

impl Default for EntityTable {
    fn default() -> Self {
        Self { slots: StampedVec::new(), first_free: LAST_FREE, free: 0, retired: 0, growths: 0 }
    }
}

impl EntityTable {
    /// How many entities are alive.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.slots.len() - self.free - self.retired
    }

    /// How many slots, retired ones included, fit without allocating.
    #[inline]
    pub(crate) fn slot_capacity(&self) -> usize {
        self.slots.capacity()
    }

    /// How many slots are live, free or retired.
    #[inline]
    pub(crate) fn used(&self) -> usize {
        self.slots.len()
    }

    /// The live entities at those of these positions that exist.
    #[inline]
    pub(crate) fn live_in(&self, positions: Range<usize>) -> impl Iterator<Item = Entity> {
        let slots =
            self.slots.iter().skip(positions.start).take(positions.len()).zip(positions.start as u32 + 1..);
        let occupied = slots.filter(|(slot, _)| slot.version % 2 == 1);
        occupied.map(|(slot, index)| Entity(Key::from_version(index, slot.version)))
    }

    #[inline]
    pub(crate) fn tracks_writes(&self) -> bool {
        self.stamps().is_on()
    }

    #[inline]
    pub(crate) fn stamps(&self) -> &Stamps {
        self.slots.stamps()
    }

    /// Its settled stamps.
    #[inline]
    pub(crate) fn version(&self) -> Version<'_> {
        self.slots.version()
    }

    pub(super) fn each_stamps(&mut self, visit: EachStamps<'_>) {
        self.slots.each_stamps(visit);
    }

    /// The place of an entity, if it is alive.
    #[inline]
    pub(crate) fn get(&self, entity: Entity) -> Option<Place> {
        self.places().get(entity)
    }

    #[inline]
    pub(crate) fn places(&self) -> Places<'_> {
        Places(&self.slots)
    }

    /// Every write to a slot that exists goes through here, except for a copy of the whole table.
    #[inline]
    fn slot_mut(&mut self, position: u32) -> &mut Slot<Place> {
        self.slots.at_mut(position as usize)
    }

    /// Records that a live entity has moved.
    #[inline]
    pub(super) fn set(&mut self, entity: Entity, place: Place) {
        debug_assert!(self.get(entity).is_some());
        self.slot_mut(position_of(entity.0)).value = place;
    }

    /// Issues the handle of a new entity.
    #[inline(always)]
    pub(super) fn insert(&mut self, place: Place) -> Entity {
        if self.free == 0 {
            self.make_room(1);
            self.slots.push(Slot { version: 1, value: place });
            return Entity(Key::new(self.slots.len() as u32, 1));
        }
        let entity;
        (entity, self.first_free) = self.occupy(self.first_free, place);
        self.free -= 1;
        entity
    }

    /// Fills a free slot. Returns its entity, and the position of the next free slot.
    #[inline]
    fn occupy(&mut self, position: u32, place: Place) -> (Entity, u32) {
        let slot = self.slot_mut(position);
        let (version, next) = (slot.version | 1, slot.value.table);
        *slot = Slot { version, value: place };
        (Entity(Key::from_version(position + 1, version)), next)
    }

    /// Appends to `entities` what `insert` would give for each of these enabled rows of a table.
    #[inline]
    pub(super) fn insert_rows(
        &mut self,
        table: TableId,
        rows: Range<usize>,
        entities: &mut StampedVec<Entity>,
    ) {
        let place = |row| Place::new(table, row, true);
        let (reused, mut next) = (rows.len().min(self.free), self.first_free);
        entities.extend((rows.start..rows.start + reused).map(|row| {
            let entity;
            (entity, next) = self.occupy(next, place(row));
            entity
        }));
        (self.first_free, self.free) = (next, self.free - reused);

        let (fresh, used) = (rows.start + reused..rows.end, self.slots.len() as u32);
        self.make_room(fresh.len());
        self.slots.extend(fresh.map(|row| Slot { version: 1, value: place(row) }));
        entities.extend((used..self.slots.len() as u32).map(|at| Entity(Key::new(at + 1, 1))));
    }

    #[inline]
    pub(super) fn make_room(&mut self, more: usize) {
        assert!(more <= MAX_SLOTS - self.slots.len(), "more than 2^31 - 1 slots");
        if self.slots.make_room(more) {
            self.growths += 1;
        }
    }

    /// Kills a live entity's handle. A slot that has used its last generation retires.
    #[inline]
    pub(super) fn remove(&mut self, entity: Entity) {
        debug_assert!(self.get(entity).is_some());
        let Entity(key) = entity;
        let Some(version) = key.version().checked_add(1) else { return self.retire(key) };
        *self.slot_mut(position_of(key)) = Slot { version, value: free_marker(self.first_free) };
        self.first_free = position_of(key);
        self.free += 1;
    }

    #[cold]
    fn retire(&mut self, key: Key) {
        *self.slot_mut(position_of(key)) = Slot { version: key.version() - 1, value: RETIRED };
        self.retired += 1;
    }

    /// Makes room for `live` entities in all.
    pub(super) fn reserve(&mut self, live: usize) -> Result<(), TryReserveError> {
        self.slots.reserve_total(live.saturating_add(self.retired))
    }

    /// Frees the capacity beyond `live` entities. Used slots stay: their versions keep stale handles dead.
    pub(super) fn shrink_to(&mut self, live: usize) {
        self.slots.shrink_to(live + self.retired);
    }

    pub(crate) fn usage(&self) -> BufferUsage {
        let (capacity, bytes) = (self.slots.capacity() - self.retired, self.slots.bytes());
        BufferUsage { len: self.len(), peak: self.slots.len(), capacity, bytes, growths: self.growths }
    }

    pub(super) fn reset_usage(&mut self) {
        self.growths = 0;
    }

    /// Whether every slot is live, on the free list or retired, and is counted as such.
    pub(super) fn is_consistent(&self) -> bool {
        let mut next = self.first_free;
        for _ in 0..self.free {
            match self.slots.get(next as usize) {
                Some(slot) if slot.version % 2 == 0 && slot.value != RETIRED => next = slot.value.table,
                _ => return false,
            }
        }
        let retired = self.slots.iter().filter(|slot| slot.value == RETIRED).count();
        let live = self.slots.iter().filter(|slot| slot.version % 2 == 1).count();
        next == LAST_FREE && retired == self.retired && live + self.free + retired == self.slots.len()
    }
}

#[cfg(feature = "serde")]
impl EntityTable {
    /// The table that a save describes. `tables` gives each table's entities, and how many of them
    /// are enabled.
    pub(crate) fn from_saved<'a>(
        tables: impl Iterator<Item = (&'a [Entity], usize)> + Clone,
        free: &[Key],
        retired: &[u32],
    ) -> Result<Self, String> {
        let live: usize = tables.clone().map(|(entities, _)| entities.len()).sum();
        let mut builder = SlotsBuilder::new(live + free.len() + retired.len(), RETIRED)?;
        for (table, (entities, enabled)) in tables.enumerate() {
            for (row, entity) in entities.iter().enumerate() {
                builder.add_live(entity.0, Place::new(TableId::new(table), row, row < enabled))?;
            }
        }
        let mut slots = StampedVec::new();
        let built = builder.finish(free, retired, |next| free_marker(next.map_or(LAST_FREE, position_of)))?;
        slots.rewrite(|slots| *slots = built);
        let first_free = free.first().copied().map_or(LAST_FREE, position_of);
        Ok(Self { slots, first_free, free: free.len(), retired: retired.len(), growths: 0 })
    }

    /// The keys that the free slots will issue, in order.
    pub(crate) fn free_keys(&self) -> impl ExactSizeIterator<Item = Key> {
        let mut next = self.first_free;
        (0..self.free).map(move |_| {
            let slot = self.slots[next as usize];
            Key::from_version(core::mem::replace(&mut next, slot.value.table) + 1, slot.version)
        })
    }

    /// The handles that the next spawns will get.
    pub(crate) fn upcoming(&self) -> impl Iterator<Item = Entity> {
        self.free_keys().chain((self.slots.len() as u32 + 1..).map(|index| Key::new(index, 1))).map(Entity)
    }

    /// The indexes of the retired slots, ascending.
    pub(crate) fn retired_indexes(&self) -> impl ExactSizeIterator<Item = u32> {
        let mut retired = self.slots.iter().zip(1..).filter(|(slot, _)| slot.value == RETIRED);
        (0..self.retired).map(move |_| retired.next().expect("the retired slots are counted").1)
    }

    /// The live entities, in slot order.
    pub(crate) fn live(&self) -> impl Iterator<Item = Entity> {
        self.live_in(0..self.used())
    }

    pub(super) fn capture(&mut self, source: Option<&Self>, copier: &mut Copier<'_>) {
        self.slots.capture(source.map(|it| &it.slots), copier);
        copier.number(&mut self.first_free, source.map(|it| it.first_free));
        copier.number(&mut self.free, source.map(|it| it.free));
        copier.number(&mut self.retired, source.map(|it| it.retired));
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        self.growths += u64::from(self.slots.capacity() < source.slots.len());
        self.slots.copy_from(&source.slots);
        (self.first_free, self.free, self.retired) = (source.first_free, source.free, source.retired);
    }

    /// Becomes `source`, and keeps whichever of the two buffers is larger.
    pub(super) fn replace(&mut self, mut source: Self) {
        if self.slots.capacity() > source.slots.capacity() {
            return self.copy_from(&source);
        }
        self.slots.rewrite(|slots| *slots = source.slots.rewrite(core::mem::take));
        (self.first_free, self.free, self.retired) = (source.first_free, source.free, source.retired);
    }

    pub(super) fn stamps_mut(&mut self) -> &mut Stamps {
        self.slots.stamps_mut()
    }

    /// Visits the words that a digest has for each free or retired slot at these positions.
    pub(crate) fn each_vacant(&self, positions: Range<usize>, visit: &mut dyn FnMut([u64; 3])) {
        let slots = &self.slots[positions.clone()];
        // Most pages have only live slots, whose versions are odd. Finding that out takes no branch per slot.
        if self.len() == self.used() || slots.iter().fold(1, |all, slot| all & slot.version) == 1 {
            return;
        }
        for (slot, index) in slots.iter().zip(positions.start as u32 + 1..) {
            if slot.version % 2 == 0 {
                visit(match slot.value {
                    RETIRED => [index.into(), 0, 0],
                    Place { table: next, .. } => {
                        [Key::from_version(index, slot.version).to_bits(), next.wrapping_add(1).into(), 0]
                    }
                });
            }
        }
    }
}

#[cfg(all(test, feature = "serde"))]
mod tests {
    use super::*;

    fn entity(index: u32, generation: u32) -> Entity {
        Entity(Key::new(index, generation))
    }

    /// Slots 1 and 3 live, 2 and 4 free, and 5 retired.
    fn used() -> EntityTable {
        let live = [entity(1, 1), entity(3, Key::LAST_GENERATION)];
        EntityTable::from_saved([(&live[..], 2)].into_iter(), &[Key::new(4, 2), Key::new(2, 1)], &[5])
            .unwrap()
    }

    #[test]
    fn retired_slots_are_no_capacity_and_shrinking_keeps_every_slot() {
        let mut table = used();
        table.reserve(100).unwrap();
        assert!(table.usage().capacity >= 100);
        table.shrink_to(0);
        assert_eq!((table.len(), table.usage().peak, table.usage().capacity), (2, 5, 4));
        assert!(table.upcoming().take(3).eq([entity(4, 2), entity(2, 1), entity(6, 1)]));
    }

    #[test]
    fn vacant_slots_answer_to_no_handle() {
        let mut table = used();
        table.remove(entity(3, Key::LAST_GENERATION));
        for dead in [entity(3, Key::LAST_GENERATION), entity(3, 1), entity(2, 1), entity(4, 2), entity(4, 1)]
        {
            assert_eq!(table.get(dead), None);
        }
        assert!(table.is_consistent() && table.retired_indexes().eq([3, 5]));
    }

    #[test]
    fn rows_in_bulk_take_free_slots_and_then_new_ones() {
        let (mut bulk, mut single, mut entities) = (used(), used(), StampedVec::new());
        bulk.insert_rows(TableId::new(1), 7..12, &mut entities);
        assert_eq!(entities.len(), 5);
        for (row, entity) in (7..12).zip(entities.iter().copied()) {
            let place = Place::new(TableId::new(1), row, true);
            assert_eq!((entity, bulk.get(entity)), (single.insert(place), Some(place)));
        }
        assert!(bulk.is_consistent());
    }

    #[test]
    fn the_check_notices_each_kind_of_damage() {
        let damages: [fn(&mut EntityTable); 6] = [
            |table| table.first_free = 0,
            |table| (table.first_free, table.free) = (4, 1),
            |table| table.free = 3,
            |table| table.slot_mut(1).value = free_marker(3),
            |table| table.slot_mut(4).value = free_marker(LAST_FREE),
            |table| table.slot_mut(0).version = 2,
        ];
        assert!(used().is_consistent());
        for (number, damage) in damages.into_iter().enumerate() {
            let mut table = used();
            damage(&mut table);
            assert!(!table.is_consistent(), "damage {number}");
        }
    }
}
