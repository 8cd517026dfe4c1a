//! A store: all the columns of one component type.
//!
//! Every write to a column goes through [`TypedStore::column_mut`], or through the [`ColumnsMut`] that
//! a query holds.

use super::by_table::{ByTable, Columns, ColumnsMut};
use super::id_map::type_key;
use super::ids::TableId;
use crate::paged::PageSize;
use crate::support::reserve::{heap_bytes, reserve_total};
use crate::support::unwind::visit_all;
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};
use core::any::{Any, type_name};
use core::fmt;
use core::mem::{swap, take};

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
    /// Gives each of this many tables a column, and frees those of the others.
    fn set_width(&mut self, tables: usize);
    /// Keeps a column only for each table that has a bit in `mask`.
    fn pack(&mut self, mask: &[u64]);
    fn page_size(&self) -> PageSize;
    fn swap_columns(&mut self, a: TableId, b: TableId);
    /// Swaps the columns of the tables that have a bit in `mask` with those of a store that borrows them.
    fn swap_columns_with(&mut self, lent: &mut dyn Store, mask: &mut dyn Iterator<Item = u64>);
    /// Swaps a column with that of another store of the same type.
    #[cfg(feature = "serde")]
    fn swap_column_with(&mut self, other: &mut dyn Store, table: TableId);
    fn len(&self, table: TableId) -> usize;
    /// One value of a Rust type.
    fn item(&self, table: TableId, row: usize) -> &dyn Any;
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
    /// Swap-removes a row, and pushes it to the column of `to`, which must be another table.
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

/// The columns of `T`.
#[derive(Debug)]
pub struct TypedStore<T>(pub(super) ByTable<Vec<T>>);

impl<T> Default for TypedStore<T> {
    fn default() -> Self {
        Self(ByTable::default())
    }
}

impl<T: Component> TypedStore<T> {
    /// A store whose [only](TableId::ONLY) column is this one.
    #[cfg(feature = "serde")]
    pub(crate) fn single(column: Vec<T>) -> Self {
        Self(ByTable::single(column))
    }

    #[inline]
    pub(crate) fn columns(&self) -> Columns<'_, T> {
        self.0.columns()
    }

    /// It is empty if the table lacks the type.
    #[inline]
    pub(crate) fn column(&self, table: TableId) -> &[T] {
        self.0.get(table).map_or(&[], Vec::as_slice)
    }

    /// The table must have the type.
    #[inline(always)]
    pub(crate) fn column_mut(&mut self, table: TableId) -> &mut Vec<T> {
        &mut self.0[table]
    }

    #[inline]
    pub(crate) fn columns_mut(&mut self) -> ColumnsMut<'_, T> {
        self.0.columns_mut()
    }
}

impl<T: Component> Store for TypedStore<T> {
    fn identity(&self) -> (u64, &'static str) {
        (type_key::<T>(), type_name::<T>())
    }

    fn sibling(&self) -> Box<dyn Store> {
        Box::new(Self::default())
    }

    fn set_width(&mut self, tables: usize) {
        self.0.set_width(tables);
    }

    fn pack(&mut self, mask: &[u64]) {
        self.0.pack(mask);
    }

    fn page_size(&self) -> PageSize {
        PageSize::of::<T>()
    }

    fn swap_columns(&mut self, a: TableId, b: TableId) {
        self.0.swap(a, b);
    }

    fn swap_columns_with(&mut self, lent: &mut dyn Store, mask: &mut dyn Iterator<Item = u64>) {
        self.0.swap_some(&mut lent.typed_mut().0, mask);
    }

    #[cfg(feature = "serde")]
    fn swap_column_with(&mut self, other: &mut dyn Store, table: TableId) {
        swap(self.column_mut(table), other.typed_mut().column_mut(table));
    }

    fn len(&self, table: TableId) -> usize {
        self.column(table).len()
    }

    fn item(&self, table: TableId, row: usize) -> &dyn Any {
        &self.column(table)[row]
    }

    fn column_bytes(&self, table: TableId) -> usize {
        heap_bytes(&self.0[table])
    }

    fn own_bytes(&self) -> usize {
        size_of::<Self>() + self.0.bytes()
    }

    fn reserve(&mut self, table: TableId, rows: usize) -> Result<(), TryReserveError> {
        reserve_total(&mut self.0[table], rows)
    }

    fn shrink_to(&mut self, table: TableId, rows: usize) {
        self.0[table].shrink_to(rows);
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
        let [from, to] = self.0.pair_mut([from, to]);
        // Unlike `push`, this makes room before it takes the value, which then need not wait on the stack.
        to.extend(core::iter::once_with(|| from.swap_remove(row)));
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
        let [from, to] = other.pair_mut([from, to]);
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

/// Any `Send + Sync + 'static` type: all of them can be components, resources and events.
///
/// ```compile_fail,E0277
/// slotworld::World::new().spawn((std::rc::Rc::new(1),));
/// ```
pub trait Component: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Component for T {}
