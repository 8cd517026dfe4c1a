//! The columns of one type, found by their table's position.
//!
//! ```text
//! direct   [ [p, p] | [] | [p] | [] ]              a place for every table, so that a lookup is one index
//! packed   [ 7: [v] | 4021: [v, v] ]               only the columns that exist, for a type that few of many tables have
//! ```
//!
//! A type uses one of the two lists, and the other is empty. A lookup tries the direct list, whose bounds it must check
//! anyway, so a common type pays nothing for the packed one.

use super::ids::TableId;
use crate::support::reserve::heap_bytes;
use alloc::{boxed::Box, vec::Vec};
use core::mem::{swap, take};
use core::ops::{Index, IndexMut, Range};

/// The position of a table's column in a packed list, or else where it would go.
#[inline]
fn search<C>(packed: &[(TableId, C)], table: TableId) -> Result<usize, usize> {
    packed.binary_search_by_key(&table, |column| column.0)
}

#[cold]
#[inline(never)]
fn find<C>(packed: &[(TableId, C)], table: TableId) -> Option<&C> {
    Some(&packed[search(packed, table).ok()?].1)
}

#[cold]
#[inline(never)]
fn find_mut<C>(packed: &mut [(TableId, C)], table: TableId) -> Option<&mut C> {
    Some(&mut packed[search(packed, table).ok()?].1)
}

const HAS_IT: &str = "the table has the type";

/// A column `C` for each table that has a type. The tables that lack it have an empty column or none.
#[derive(Debug, Default)]
pub(super) struct ByTable<C> {
    direct: Vec<C>,
    packed: Option<Box<PackedList<C>>>,
}

/// In order of table. It is boxed, since a load makes a store for each column, and those are never packed.
#[derive(Debug, Default)]
struct PackedList<C>(Vec<(TableId, C)>);

impl<C: Default> ByTable<C> {
    /// The list whose [only](TableId::ONLY) column is this one.
    #[cfg(feature = "serde")]
    pub(super) fn single(column: C) -> Self {
        Self { direct: alloc::vec![column], packed: None }
    }

    #[inline]
    fn packed(&self) -> &[(TableId, C)] {
        self.packed.as_ref().map_or(&[], |list| &list.0)
    }

    /// A column for each table, unless it is packed.
    #[cfg(feature = "serde")]
    pub(super) fn direct(&self) -> Option<&[C]> {
        self.packed.is_none().then_some(&self.direct)
    }

    /// The direct and the packed list.
    #[inline]
    fn lists_mut(&mut self) -> (&mut [C], &mut [(TableId, C)]) {
        (&mut self.direct, self.packed.as_mut().map_or(&mut [], |list| &mut list.0))
    }

    #[inline(always)]
    pub(super) fn get(&self, table: TableId) -> Option<&C> {
        self.direct.get(table.index()).or_else(|| self.get_packed(table))
    }

    #[cold]
    #[inline(never)]
    fn get_packed(&self, table: TableId) -> Option<&C> {
        find(self.packed(), table)
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, table: TableId) -> Option<&mut C> {
        if table.index() < self.direct.len() {
            Some(&mut self.direct[table.index()])
        } else {
            self.get_packed_mut(table)
        }
    }

    #[cold]
    #[inline(never)]
    fn get_packed_mut(&mut self, table: TableId) -> Option<&mut C> {
        find_mut(self.lists_mut().1, table)
    }

    /// The columns of two different tables that have the type.
    #[inline(always)]
    pub(super) fn pair_mut(&mut self, tables: [TableId; 2]) -> [&mut C; 2] {
        if self.direct.is_empty() {
            return self.packed_pair_mut(tables);
        }
        self.direct.get_disjoint_mut(tables.map(TableId::index)).expect("the tables differ")
    }

    #[cold]
    fn packed_pair_mut(&mut self, tables: [TableId; 2]) -> [&mut C; 2] {
        let (_, packed) = self.lists_mut();
        let positions = tables.map(|table| search(packed, table).expect(HAS_IT));
        packed.get_disjoint_mut(positions).expect("the tables differ").map(|column| &mut column.1)
    }

    /// Gives each of this many tables a place, and drops the columns of the others with their room.
    pub(super) fn set_width(&mut self, tables: usize) {
        let narrows = tables < self.direct.len();
        self.direct.resize_with(tables, C::default);
        if narrows {
            self.direct.shrink_to_fit();
        }
        for (table, column) in
            self.packed.take().into_iter().flat_map(|list| list.0).filter(|it| it.0.index() < tables)
        {
            self.direct[table.index()] = column;
        }
    }

    /// Packs it, with a column for each table that has a bit in `mask`. If it is packed already, then tables can only
    /// have come or gone at the end.
    pub(super) fn pack(&mut self, mask: &[u64]) {
        let has = |table: &TableId| {
            mask.get(table.index() / 64).is_some_and(|word| word >> (table.index() % 64) & 1 == 1)
        };
        let PackedList(packed) = &mut **self.packed.get_or_insert_default();
        while packed.pop_if(|last| !has(&last.0)).is_some() {}
        let (mut direct, first) =
            (take(&mut self.direct), packed.last().map_or(0, |last| last.0.index() + 1));
        for word in (first / 64..mask.len()).filter(|&word| mask[word] != 0) {
            for table in (first.max(64 * word)..64 * (word + 1)).map(TableId::new).filter(has) {
                packed.push((table, direct.get_mut(table.index()).map(take).unwrap_or_default()));
            }
        }
    }

    /// Follows two tables that exchange their positions. It does not allocate.
    pub(super) fn swap(&mut self, a: TableId, b: TableId) {
        let (direct, packed) = self.lists_mut();
        if !direct.is_empty() {
            return direct.swap(a.index(), b.index());
        }
        let (from, table, to) = match [a, b].map(|table| search(packed, table)) {
            [Ok(first), Ok(second)] => {
                packed.swap(first, second);
                return (packed[first].0, packed[second].0) = (a, b);
            }
            [Ok(from), Err(to)] => (from, b, to),
            [Err(to), Ok(from)] => (from, a, to),
            [Err(_), Err(_)] => return,
        };
        packed[from].0 = table;
        if from < to { packed[from..to].rotate_left(1) } else { packed[to..=from].rotate_right(1) }
    }

    /// Gives a list of empty columns the places that `model` has. It keeps its room, for a schedule that runs on
    /// several worlds in turn.
    #[inline]
    fn lay_out_like(&mut self, model: &Self) {
        if self.direct.len() != model.direct.len() || model.packed.is_some() {
            self.lay_out_anew(model);
        }
    }

    #[cold]
    fn lay_out_anew(&mut self, model: &Self) {
        self.direct.resize_with(model.direct.len(), C::default);
        if model.packed.is_some() || self.packed.is_some() {
            let PackedList(packed) = &mut **self.packed.get_or_insert_default();
            packed.resize_with(model.packed().len(), || (TableId::ONLY, C::default()));
            packed.iter_mut().zip(model.packed()).for_each(|(own, model)| own.0 = model.0);
        }
    }

    /// Exchanges the columns of the tables that have a bit in `mask` with those of a list that borrows them.
    #[inline]
    pub(super) fn swap_some(&mut self, other: &mut Self, mask: impl Iterator<Item = u64>) {
        other.lay_out_like(self);
        for (at, mut word) in mask.enumerate() {
            while word != 0 {
                let table = TableId::new(64 * at + word.trailing_zeros() as usize);
                swap(&mut self[table], &mut other[table]);
                word &= word - 1;
            }
        }
    }

    /// The size of the list, without the columns' buffers.
    pub(super) fn bytes(&self) -> usize {
        heap_bytes(&self.direct)
            + self.packed.as_ref().map_or(0, |list| size_of_val(&**list) + heap_bytes(&list.0))
    }
}

impl<C: Default> Index<TableId> for ByTable<C> {
    type Output = C;

    #[inline(always)]
    fn index(&self, table: TableId) -> &C {
        self.get(table).expect(HAS_IT)
    }
}

impl<C: Default> IndexMut<TableId> for ByTable<C> {
    #[inline(always)]
    fn index_mut(&mut self, table: TableId) -> &mut C {
        self.get_mut(table).expect(HAS_IT)
    }
}

impl<T> ByTable<Vec<T>> {
    #[inline]
    pub(super) fn columns(&self) -> Columns<'_, T> {
        Columns { direct: &self.direct, packed: self.packed() }
    }

    #[inline]
    pub(super) fn columns_mut(&mut self) -> ColumnsMut<'_, T> {
        let (direct, packed) = self.lists_mut();
        ColumnsMut { first: 0, direct, packed }
    }
}

type Packed<T> = [(TableId, Vec<T>)];

/// The columns of one type, to read.
#[derive(Debug)]
pub struct Columns<'a, T> {
    direct: &'a [Vec<T>],
    packed: &'a Packed<T>,
}

impl<T> Default for Columns<'_, T> {
    #[inline]
    fn default() -> Self {
        Self { direct: &[], packed: &[] }
    }
}

impl<T> Clone for Columns<'_, T> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Columns<'_, T> {}

impl<'a, T> Columns<'a, T> {
    /// A table's values. It has none if it lacks the type.
    #[inline(always)]
    pub(crate) fn of(self, table: TableId) -> &'a [T] {
        match self.direct.get(table.index()) {
            Some(column) => column,
            None => find(self.packed, table).map_or(&[], Vec::as_slice),
        }
    }
}

/// The columns of one type that a query may still write to. It hands them out in table order, which
/// is how safe code can hold rows of several tables at once.
#[derive(Debug)]
pub struct ColumnsMut<'a, T> {
    /// The position of the first direct column that is left.
    first: usize,
    direct: &'a mut [Vec<T>],
    packed: &'a mut Packed<T>,
}

impl<T> Default for ColumnsMut<'_, T> {
    #[inline]
    fn default() -> Self {
        Self { first: 0, direct: &mut [], packed: &mut [] }
    }
}

/// A table's column, and the packed columns after it.
#[cold]
#[inline(never)]
fn split_packed<T>(packed: &mut Packed<T>, table: TableId) -> (&mut Vec<T>, &mut Packed<T>) {
    let (passed, rest) = packed.split_at_mut(search(packed, table).expect(HAS_IT) + 1);
    (&mut passed[passed.len() - 1].1, rest)
}

impl<'a, T> ColumnsMut<'a, T> {
    /// All the columns, to read. None may have been handed out.
    #[inline]
    pub(crate) fn as_shared(&self) -> Columns<'_, T> {
        Columns { direct: self.direct, packed: self.packed }
    }

    /// All the columns, for a shorter time. None may have been handed out.
    #[inline]
    pub(crate) fn reborrow(&mut self) -> ColumnsMut<'_, T> {
        ColumnsMut { first: 0, direct: self.direct, packed: self.packed }
    }

    /// One value. No column may have been handed out.
    #[inline]
    pub(crate) fn into_value(self, table: TableId, row: usize) -> Option<&'a mut T> {
        self.direct.get_mut(table.index()).or_else(|| find_mut(self.packed, table))?.get_mut(row)
    }

    /// Hands out rows of one table, and gives up that table and those before it.
    #[inline]
    pub(crate) fn take_rows(&mut self, table: TableId, rows: Range<usize>) -> &'a mut [T] {
        let at = table.index() - self.first;
        let column;
        if at < self.direct.len() {
            let (passed, rest) = take(&mut self.direct).split_at_mut(at + 1);
            (column, self.first, self.direct) = (&mut passed[at], table.index() + 1, rest);
        } else {
            (column, self.packed) = split_packed(take(&mut self.packed), table);
        }
        &mut column[rows]
    }

    /// Splits off the columns of the tables before `end`.
    #[inline]
    pub(crate) fn take_before(&mut self, end: TableId) -> Self {
        let (first, count) = (self.first, end.index().saturating_sub(self.first).min(self.direct.len()));
        let (direct, direct_rest) = take(&mut self.direct).split_at_mut(count);
        let before = self.packed.partition_point(|column| column.0 < end);
        let (packed, packed_rest) = take(&mut self.packed).split_at_mut(before);
        *self = Self { first: first + count, direct: direct_rest, packed: packed_rest };
        Self { first, direct, packed }
    }
}
