//! A table, and the list of all tables.

use super::id_map::IdMap;
use super::ids::{StoreId, TableId};
use crate::handle::Entity;
#[cfg(feature = "serde")]
use crate::paged::Seal;
use crate::paged::{JointStamp, StampedVec, Stamps};
use crate::support::reserve::{BufferUsage, heap_bytes};
use alloc::{boxed::Box, collections::BTreeMap, vec::Vec};
use core::ops::{Index, IndexMut};

/// The entities that have one set of component types. Their values are in the stores.
#[derive(Debug, Default)]
pub struct Table {
    pub(super) entities: StampedVec<Entity>,
    pub(super) enabled: usize,
    pub(super) stores: Box<[StoreId]>,
    /// For each of `stores`, in order of id, or empty if writes have never been tracked.
    pub(super) column_stamps: Box<[(StoreId, Stamps)]>,
    /// It stands for the whole table, and `entities` is its lead. Lending the table mutably marks it.
    pub(super) stamp: JointStamp,
    #[cfg(feature = "serde")]
    pub(super) sums: Option<Box<TableSums>>,
    pub(super) signature: u64,
    /// The bits of its types' keys.
    pub(super) key_bits: u64,
    /// The rows that `reserve` or a budget has asked for.
    pub(super) reserved: usize,
    /// The rows that pools have asked for, on top of those.
    pub(super) pooled: usize,
    /// The most rows that it has held.
    pub(super) peak: usize,
    /// How often it allocated because it was full.
    pub(super) growths: u64,
    /// Whether a load made it, so that a later load may drop it. The room that the game has made stays.
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(super) is_from_a_load: bool,
}

/// What a digest has found for a table, to be used again while the table stands still. It is not game state.
#[cfg(feature = "serde")]
#[derive(Debug, Default)]
pub(crate) struct TableSums {
    pub(super) seal: Seal,
    /// What the sums depend on beside the table.
    pub(super) context: u64,
    pub(crate) entities: u64,
    /// For each column, in order of name: the position of its type in the schema, and its sum.
    pub(crate) columns: Box<[(usize, u64)]>,
}

impl Table {
    /// Counts it as written.
    #[inline(always)]
    pub(super) fn marked(&mut self) -> &mut Self {
        self.stamp.mark_mut();
        self
    }

    /// The entity of each row.
    #[inline]
    pub(crate) fn entities(&self) -> &[Entity] {
        &self.entities
    }

    #[inline]
    pub(crate) fn stamped_entities(&self) -> &StampedVec<Entity> {
        &self.entities
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.entities.len()
    }

    /// How many rows are enabled. They come before the disabled ones.
    #[inline]
    pub(crate) fn enabled(&self) -> usize {
        self.enabled
    }

    /// The stores of its types.
    #[inline]
    pub(crate) fn stores(&self) -> &[StoreId] {
        &self.stores
    }

    /// The wrapping sum of its types' keys. Adding or removing a type is one addition, so moving
    /// between tables needs no cache that could allocate. Two sets collide with a chance of 2⁻⁶⁴.
    #[inline]
    pub(crate) fn signature(&self) -> u64 {
        self.signature
    }

    #[inline]
    pub(crate) fn key_bits(&self) -> u64 {
        self.key_bits
    }

    /// How many rows fit without allocating.
    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.entities.capacity()
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.len() == self.capacity()
    }

    #[inline]
    pub(super) fn has_disabled(&self) -> bool {
        self.enabled != self.entities.len()
    }

    /// The rows that reservations and pools count on.
    pub(super) fn promised(&self) -> usize {
        self.reserved + self.pooled
    }

    /// The size of its stamps, except those of its entities.
    fn stamp_bytes(&self) -> usize {
        let columns = self.column_stamps.iter().map(|(_, stamps)| stamps.bytes()).sum::<usize>();
        let bytes = size_of_val(&*self.column_stamps) + columns;
        #[cfg(feature = "serde")]
        let bytes =
            bytes + self.sums.as_ref().map_or(0, |it| size_of::<TableSums>() + size_of_val(&*it.columns));
        bytes
    }

    /// Its figures, without the bytes of its columns.
    pub(super) fn usage(&self) -> BufferUsage {
        let bytes = self.entities.bytes() + size_of_val(&*self.stores) + self.stamp_bytes();
        BufferUsage {
            len: self.len(),
            peak: self.peak,
            capacity: self.capacity(),
            bytes,
            growths: self.growths,
        }
    }
}

/// The ranked tables in order, then the spares.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    pub(super) list: Vec<Table>,
    pub(super) ranked: usize,
    /// The position of each table, by its signature.
    pub(super) positions: IdMap,
    /// Tables that were dropped after they had held rows, by signature. Only their types and figures
    /// are left, for budgets and the memory report.
    pub(super) dropped: BTreeMap<u64, Table>,
}

impl Tables {
    /// How many there are, with the spares.
    #[cfg(feature = "serde")]
    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    /// The ranked tables, by position.
    #[inline]
    pub(crate) fn ranked(&self) -> &[Table] {
        &self.list[..self.ranked]
    }

    /// The ranked tables in order, with their positions.
    #[cfg(feature = "serde")]
    pub(crate) fn iter_ranked(&self) -> impl DoubleEndedIterator<Item = (TableId, &Table)> + Clone {
        self.ranked().iter().enumerate().map(|(at, table)| (TableId::new(at), table))
    }

    /// The ranked tables and then the spares, with their positions.
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (TableId, &Table)> + Clone {
        self.list.iter().enumerate().map(|(at, table)| (TableId::new(at), table))
    }

    #[inline]
    pub(crate) fn find(&self, signature: u64) -> Option<TableId> {
        self.positions.get(signature).map(TableId::new)
    }

    #[inline]
    pub(crate) fn is_ranked(&self, table: TableId) -> bool {
        table.index() < self.ranked
    }

    /// The table with this signature, if it has a rank.
    #[inline]
    pub(crate) fn find_ranked(&self, signature: u64) -> Option<TableId> {
        self.find(signature).filter(|&table| self.is_ranked(table))
    }

    /// Lends a table to a caller that changes only its caches.
    #[cfg(feature = "serde")]
    pub(super) fn unmarked_mut(&mut self, table: TableId) -> &mut Table {
        &mut self.list[table.index()]
    }

    /// Two different tables at once.
    #[inline]
    pub(super) fn pair_mut(&mut self, a: TableId, b: TableId) -> [&mut Table; 2] {
        self.list.get_disjoint_mut([a.index(), b.index()]).expect("the tables differ").map(Table::marked)
    }

    /// The size of everything but the live tables' own buffers.
    pub(super) fn own_bytes(&self) -> usize {
        // The nodes of a B-tree are about two thirds full.
        let dropped = self.dropped.len() * size_of::<(u64, Table)>() * 3 / 2;
        heap_bytes(&self.list) + self.positions.bytes() + dropped
    }
}

impl Index<TableId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, table: TableId) -> &Table {
        &self.list[table.index()]
    }
}

impl IndexMut<TableId> for Tables {
    #[inline]
    fn index_mut(&mut self, table: TableId) -> &mut Table {
        self.list[table.index()].marked()
    }
}
