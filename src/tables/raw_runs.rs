//! Runs of lookups and of spawns, with the columns of run-time types found only once.

use super::entity_table::{EntityTable, Places};
use super::ids::{Place, StoreId, TableId};
use super::raw::{HostColumns, RawStore};
use super::storage::Storage;
use super::table::Table;
use crate::handle::Entity;
use crate::support::bytes::{AlignedBytes, with_known_len};
use core::fmt;
use smallvec::SmallVec;

/// Reads one run-time component of many entities, without finding its columns each time. See
/// [`RunTimeWorld::lookup`](crate::RunTimeWorld::lookup).
#[derive(Clone, Copy)]
pub struct RunTimeLookup<'a> {
    places: Places<'a>,
    columns: HostColumns<'a>,
}

impl<'a> RunTimeLookup<'a> {
    pub(crate) fn new(storage: &'a Storage, store: &'a RawStore) -> Option<Self> {
        Some(Self { places: storage.slots.places(), columns: store.host_columns()? })
    }

    /// The bytes of an entity's value, in its type's layout. It takes a handle as a host holds one, from
    /// [`Entity::to_bits`], and the size that the host expects.
    ///
    /// `None` if the entity has no value or is not alive, or if the type has another size.
    #[inline(always)]
    #[must_use]
    pub fn get(&self, entity: u64, size: usize) -> Option<&'a [u8]> {
        let place = self.place(entity, size)?;
        self.columns.value(place, size)
    }

    #[inline(always)]
    fn place(&self, entity: u64, size: usize) -> Option<Place> {
        if self.columns.has_size(size) { self.places.get_bits(entity) } else { None }
    }

    /// Where [`get`](Self::get) looks: the position of a column among the [`columns`](Self::columns), and a row. If the
    /// entity has no value, that column is empty or missing. Otherwise it has the row.
    #[inline(always)]
    #[must_use]
    pub fn locate(&self, entity: u64, size: usize) -> Option<(usize, usize)> {
        self.place(entity, size).map(|place| (place.table().index(), place.row()))
    }

    /// The bytes of the type's column in each table.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        self.columns.all()
    }
}

const MAX_COMPONENTS: usize = 16;

/// Fills the room that one table has with entities, without finding its columns each time. See
/// [`RunTimeWorld::spawner`](crate::RunTimeWorld::spawner).
pub struct RunTimeSpawner<'a> {
    slots: &'a mut EntityTable,
    /// It is ranked and has no disabled rows, so a new row stays its last.
    table: &'a mut Table,
    id: TableId,
    /// In the order of the values that a spawn is given.
    columns: SmallVec<[OpenColumn<'a>; MAX_COMPONENTS]>,
}

struct OpenColumn<'a> {
    bytes: &'a mut AlignedBytes,
    /// That of a value, which is 0 for a marker.
    size: usize,
}

impl OpenColumn<'_> {
    /// Appends the value that `value` gives for its size, and says whether there was one of that size, and room for it.
    #[inline(always)]
    fn push<'v>(&mut self, mut value: impl FnMut(usize) -> Option<&'v [u8]>) -> bool {
        with_known_len(
            self.size,
            #[inline(always)]
            |size| match value(size) {
                // The row of a marker is its length, which is 0.
                Some([]) if size == 0 => self.bytes.extend_within_capacity(&[0]),
                Some(value) if value.len() == size => self.bytes.extend_within_capacity(value),
                _ => false,
            },
        )
    }
}

impl<'a> RunTimeSpawner<'a> {
    /// The most components that it takes. It holds their columns without allocating.
    pub const MAX_COMPONENTS: usize = MAX_COMPONENTS;

    /// Opens the table of some types in a host's layout, which are given by their keys and sizes. Any
    /// other type is `None`.
    pub(crate) fn open(
        storage: &'a mut Storage,
        types: impl Iterator<Item = Option<(u64, usize)>>,
    ) -> Option<Self> {
        let Storage { slots, tables, stores, .. } = storage;
        let mut signature = 0_u64;
        let mut wanted = SmallVec::<[(StoreId, usize, usize); MAX_COMPONENTS]>::new();
        for (position, of) in types.enumerate() {
            let (key, size) = of?;
            let store = stores.types().find(key).filter(|_| position < MAX_COMPONENTS)?;
            wanted.push((store, position, size));
            signature = signature.wrapping_add(key);
        }
        let id = tables.find_ranked(signature).filter(|&id| !tables[id].has_disabled())?;
        // The stores can only be borrowed in order of id.
        wanted.sort_unstable_by_key(|&(store, ..)| store);
        let (mut stores, mut by_position) = (stores.split_mut().1, [const { None }; MAX_COMPONENTS]);
        for &(store, position, size) in &wanted {
            by_position[position] =
                Some(OpenColumn { bytes: RawStore::of_mut(stores.take(store)).packed_mut(id), size });
        }
        let columns = by_position.iter_mut().map_while(Option::take).collect();
        Some(Self { slots, table: &mut tables[id], id, columns })
    }

    /// Spawns an entity, whose values `value` gives in the order of its types. That is told each type's position and
    /// size.
    ///
    /// It gives `None`, and changes nothing, if the table is full, or if a value is missing or has another size.
    /// [`spawn_columns`](crate::RunTimeWorld::spawn_columns) then makes room, or gives the error.
    #[inline(always)]
    pub fn try_spawn<'v>(
        &mut self,
        mut value: impl FnMut(usize, usize) -> Option<&'v [u8]>,
    ) -> Option<Entity> {
        if self.table.is_full() {
            return None;
        }
        for (position, column) in self.columns.iter_mut().enumerate() {
            if !column.push(
                #[inline(always)]
                |size| value(position, size),
            ) {
                self.drop_unfinished_row();
                return None;
            }
        }
        let row = self.table.len();
        let entity = self.slots.insert(Place::new(self.id, row, true));
        self.table.entities.push(entity);
        self.table.enabled = row + 1;
        self.table.peak = self.table.peak.max(row + 1);
        Some(entity)
    }

    #[cold]
    fn drop_unfinished_row(&mut self) {
        let rows = self.table.len();
        self.columns.iter_mut().for_each(|column| column.bytes.truncate(rows * column.size.max(1)));
    }
}

impl fmt::Debug for RunTimeLookup<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunTimeLookup").finish_non_exhaustive()
    }
}

impl fmt::Debug for RunTimeSpawner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunTimeSpawner").finish_non_exhaustive()
    }
}
