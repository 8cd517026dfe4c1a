//! A store: all the columns of one component type.
//!
//! Every write to a column goes through [`TypedStore::column_mut`], or through the [`ColumnsMut`] that
//! a query holds.

use super::id_map::type_key;
use super::ids::{Place, TableId};
use crate::support::reserve::{heap_bytes, reserve_total};
use crate::support::unwind::visit_all;
use alloc::{boxed::Box, collections::TryReserveError, vec, vec::Vec};
use core::any::{Any, type_name};
use core::mem::{swap, take};
use core::{fmt, ops::Range};

/// What can be done to a type's columns without knowing the type.
pub trait Store: Any + Send + Sync {
    /// The type's key and its Rust name.
    fn identity(&self) -> (u64, &'static str);
    /// The name of a type that has no Rust name.
    fn run_time_name(&self) -> Option<&str> {
        None
    }
    /// A store of the same type with no columns.
    fn sibling(&self) -> Box<dyn Store>;
    /// Adds empty columns, or drops the last ones and frees their room.
    fn set_width(&mut self, columns: usize);
    fn swap_columns(&mut self, a: TableId, b: TableId);
    /// Swaps some columns with those of another store of the same type, which is widened if need be.
    fn swap_columns_with(&mut self, other: &mut dyn Store, tables: &mut dyn Iterator<Item = TableId>);
    fn len(&self, table: TableId) -> usize;
    /// The size of one column's buffer.
    fn column_bytes(&self, table: TableId) -> usize;
    /// The size of the store without its columns' buffers.
    fn own_bytes(&self) -> usize;
    /// Makes room for `rows` in all.
    fn reserve(&mut self, table: TableId, rows: usize) -> Result<(), TryReserveError>;
    fn shrink_to(&mut self, table: TableId, rows: usize);
    fn truncate(&mut self, table: TableId, rows: usize);
    fn reverse(&mut self, table: TableId);
    fn swap_rows(&mut self, table: TableId, a: usize, b: usize);
    /// Swap-removes a row, and pushes it to the column of `to`.
    fn move_row(&mut self, from: TableId, to: TableId, row: usize);
    fn drop_row(&mut self, table: TableId, row: usize);
    /// Moves each of `rows` in turn, or drops it if there is no `to`.
    fn move_rows(&mut self, from: TableId, to: Option<TableId>, rows: &[u32]);
    /// Moves the one value of `source`, a store of the same type, to `row`, which it replaces or appends.
    /// A value that it replaces goes to `source`.
    fn write_from(&mut self, table: TableId, row: usize, source: &mut dyn Store);
    /// Does what `write_from` does, with the value in an `Option` of the type.
    #[cfg(feature = "serde")]
    fn put(&mut self, table: TableId, row: usize, value: &mut dyn Any);
    /// Moves the last value of a column to the end of a column of `other`, a store of the same type.
    #[cfg(feature = "serde")]
    fn pass_last(&mut self, from: TableId, other: &mut dyn Store, to: TableId);
    /// Moves the last values of a column of `other`, a store of the same type, to these rows in order. The values
    /// that they replace go to the end of its column `to`.
    #[cfg(feature = "serde")]
    fn replace_rows(
        &mut self,
        table: TableId,
        rows: &[u32],
        other: &mut dyn Store,
        from: TableId,
        to: TableId,
    );
    /// Moves the only column of `source`, a store of the same type, to the end of a column. With
    /// `may_swap`, the source's buffer can be taken over.
    #[cfg(any(feature = "serde", feature = "parallel"))]
    fn append(&mut self, table: TableId, source: &mut dyn Store, may_swap: bool);
}

impl dyn Store {
    /// The store as what it is, which the caller knows from its key.
    #[inline]
    pub(crate) fn typed<T: Component>(&self) -> &TypedStore<T> {
        (self as &dyn Any).downcast_ref().expect("a store holds its own type")
    }

    #[inline]
    pub(crate) fn typed_mut<T: Component>(&mut self) -> &mut TypedStore<T> {
        (self as &mut dyn Any).downcast_mut().expect("a store holds its own type")
    }
}

impl fmt::Debug for dyn Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.run_time_name().unwrap_or(self.identity().1))
    }
}

/// A column of `T` for every table. It is empty where the table lacks the type.
#[derive(Debug)]
pub struct TypedStore<T>(Vec<Vec<T>>);

impl<T> Default for TypedStore<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Component> TypedStore<T> {
    /// A store whose [only](TableId::ONLY) column is this one.
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) fn single(column: Vec<T>) -> Self {
        Self(vec![column])
    }

    /// The columns, by table position.
    #[inline]
    pub(crate) fn columns(&self) -> &[Vec<T>] {
        &self.0
    }

    #[inline]
    pub(crate) fn column(&self, table: TableId) -> &[T] {
        &self.0[table.index()]
    }

    #[inline]
    pub(crate) fn column_mut(&mut self, table: TableId) -> &mut Vec<T> {
        &mut self.0[table.index()]
    }

    #[inline]
    pub(crate) fn columns_mut(&mut self) -> ColumnsMut<'_, T> {
        ColumnsMut { first: 0, columns: &mut self.0 }
    }

    /// Swaps some columns with those of another store, which is widened if need be.
    #[inline]
    pub(super) fn swap_with(&mut self, other: &mut Self, tables: impl Iterator<Item = TableId>) {
        if other.0.len() < self.0.len() {
            other.set_width(self.0.len());
        }
        for table in tables {
            swap(&mut self.0[table.index()], &mut other.0[table.index()]);
        }
    }

    /// Swaps all columns with those of another store, which first gets this one's width. It does so at once, and
    /// not when `swap_with` next needs it, so that the allocation falls in the frame that made the table.
    #[inline]
    pub(super) fn swap_all(&mut self, other: &mut Self) {
        if other.0.len() != self.0.len() {
            other.resize(self.0.len());
        }
        swap(self, other);
    }

    /// Unlike `set_width`, this keeps the list's room, for a schedule that runs on several worlds in turn.
    #[cold]
    fn resize(&mut self, columns: usize) {
        self.0.resize_with(columns, Vec::new);
    }
}

impl<T: Component> Store for TypedStore<T> {
    fn identity(&self) -> (u64, &'static str) {
        (type_key::<T>(), type_name::<T>())
    }

    fn sibling(&self) -> Box<dyn Store> {
        Box::new(Self::default())
    }

    #[cold]
    fn set_width(&mut self, columns: usize) {
        let narrows = columns < self.0.len();
        self.resize(columns);
        if narrows {
            self.0.shrink_to_fit();
        }
    }

    fn swap_columns(&mut self, a: TableId, b: TableId) {
        self.0.swap(a.index(), b.index());
    }

    fn swap_columns_with(&mut self, other: &mut dyn Store, tables: &mut dyn Iterator<Item = TableId>) {
        self.swap_with(other.typed_mut(), tables);
    }

    fn len(&self, table: TableId) -> usize {
        self.column(table).len()
    }

    fn column_bytes(&self, table: TableId) -> usize {
        heap_bytes(&self.0[table.index()])
    }

    fn own_bytes(&self) -> usize {
        size_of::<Self>() + heap_bytes(&self.0)
    }

    fn reserve(&mut self, table: TableId, rows: usize) -> Result<(), TryReserveError> {
        reserve_total(&mut self.0[table.index()], rows)
    }

    fn shrink_to(&mut self, table: TableId, rows: usize) {
        self.0[table.index()].shrink_to(rows);
    }

    fn truncate(&mut self, table: TableId, rows: usize) {
        self.column_mut(table).truncate(rows);
    }

    fn reverse(&mut self, table: TableId) {
        self.column_mut(table).reverse();
    }

    fn swap_rows(&mut self, table: TableId, a: usize, b: usize) {
        self.column_mut(table).swap(a, b);
    }

    fn move_row(&mut self, from: TableId, to: TableId, row: usize) {
        let value = self.column_mut(from).swap_remove(row);
        self.column_mut(to).push(value);
    }

    fn drop_row(&mut self, table: TableId, row: usize) {
        self.column_mut(table).swap_remove(row);
    }

    fn move_rows(&mut self, from: TableId, to: Option<TableId>, rows: &[u32]) {
        if let Some(to) = to {
            // As a local variable, the source can keep its length in a register.
            let mut source = take(self.column_mut(from));
            self.column_mut(to).extend(rows.iter().map(|&row| source.swap_remove(row as usize)));
            swap(self.column_mut(from), &mut source);
        } else {
            let from = self.column_mut(from);
            visit_all(rows.iter(), |&row| drop(from.swap_remove(row as usize)));
        }
    }

    fn write_from(&mut self, table: TableId, row: usize, source: &mut dyn Store) {
        let (column, source) = (self.column_mut(table), source.typed_mut().column_mut(TableId::ONLY));
        match column.get_mut(row) {
            Some(old) => swap(old, &mut source[0]),
            None => column.push(source.pop().expect("the source has a value")),
        }
    }

    #[cfg(feature = "serde")]
    fn put(&mut self, table: TableId, row: usize, value: &mut dyn Any) {
        let value = value.downcast_mut::<Option<T>>().expect("a store is given its own type");
        let column = self.column_mut(table);
        match column.get_mut(row).zip(value.as_mut()) {
            Some((old, new)) => swap(old, new),
            None => column.extend(value.take()),
        }
    }

    #[cfg(feature = "serde")]
    fn pass_last(&mut self, from: TableId, other: &mut dyn Store, to: TableId) {
        other.typed_mut().column_mut(to).push(self.column_mut(from).pop().expect("the column has a value"));
    }

    #[cfg(feature = "serde")]
    fn replace_rows(
        &mut self,
        table: TableId,
        rows: &[u32],
        other: &mut dyn Store,
        from: TableId,
        to: TableId,
    ) {
        let (column, other) = (self.column_mut(table), &mut other.typed_mut::<T>().0);
        let [from, to] = other.get_disjoint_mut([from.index(), to.index()]).expect("the columns differ");
        let values = from.drain(from.len() - rows.len()..).zip(rows);
        to.extend(values.map(|(value, &row)| core::mem::replace(&mut column[row as usize], value)));
    }

    #[cfg(any(feature = "serde", feature = "parallel"))]
    fn append(&mut self, table: TableId, source: &mut dyn Store, may_swap: bool) {
        append(self.column_mut(table), source.typed_mut().column_mut(TableId::ONLY), may_swap);
    }
}

/// Appends. With `may_swap`, it takes over the source's buffer if that loses no capacity.
#[cfg(any(feature = "serde", feature = "parallel"))]
pub(super) fn append<T>(column: &mut Vec<T>, source: &mut Vec<T>, may_swap: bool) {
    if may_swap && column.is_empty() && column.capacity() <= source.capacity() {
        swap(column, source);
    } else {
        column.append(source);
    }
}

/// The columns of one type that a query may still write to. It hands them out in table order, which
/// is how safe code can hold rows of several tables at once.
#[derive(Debug)]
pub struct ColumnsMut<'a, T> {
    /// The position of the first column that is left.
    first: usize,
    columns: &'a mut [Vec<T>],
}

impl<T> Default for ColumnsMut<'_, T> {
    #[inline]
    fn default() -> Self {
        Self { first: 0, columns: &mut [] }
    }
}

impl<'a, T> ColumnsMut<'a, T> {
    /// All the columns, to read. None may have been handed out.
    #[inline]
    pub(crate) fn as_shared(&self) -> &[Vec<T>] {
        self.columns
    }

    /// All the columns, for a shorter time. None may have been handed out.
    #[inline]
    pub(crate) fn reborrow(&mut self) -> ColumnsMut<'_, T> {
        ColumnsMut { first: 0, columns: self.columns }
    }

    /// One entity's value. No column may have been handed out.
    #[inline]
    pub(crate) fn into_value(self, place: Place) -> Option<&'a mut T> {
        self.columns.get_mut(place.table().index())?.get_mut(place.row())
    }

    /// Hands out rows of one table, and gives up that table and those before it.
    #[inline]
    pub(crate) fn take_rows(&mut self, table: TableId, rows: Range<usize>) -> &'a mut [T] {
        let (columns, at) = (take(&mut self.columns), table.index() - self.first);
        assert!(at < columns.len(), "a store has a column for every table");
        let (passed, rest) = columns.split_at_mut(at + 1);
        *self = Self { first: table.index() + 1, columns: rest };
        let column = &mut passed[at];
        &mut column[rows]
    }

    /// Splits off the columns of the tables before `end`.
    #[inline]
    pub(crate) fn take_before(&mut self, end: TableId) -> Self {
        // An optional type that no entity has ever had has no columns at all.
        let (first, count) = (self.first, end.index().saturating_sub(self.first).min(self.columns.len()));
        let (columns, rest) = take(&mut self.columns).split_at_mut(count);
        *self = Self { first: first + count, columns: rest };
        Self { first, columns }
    }
}

/// Any `Send + Sync + 'static` type: all of them can be components, resources and events.
///
/// ```compile_fail,E0277
/// slotworld::World::new().spawn((std::rc::Rc::new(1),));
/// ```
pub trait Component: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Component for T {}
