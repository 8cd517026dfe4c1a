//! Stores: all the columns of one component type, behind one trait object.

use super::component::Component;
use super::id_map::{IdMap, type_key};
use crate::support::unwind::visit_all;
use alloc::{boxed::Box, collections::TryReserveError, vec::Vec};
use core::any::{Any, type_name};
use core::fmt;

/// What can be done to a type's columns without knowing the type. Columns go by table position.
pub trait Store: Any + Send + Sync {
    /// The type's key and its Rust name.
    fn identity(&self) -> (u64, &'static str);
    /// A store of the same type with no columns.
    fn sibling(&self) -> Box<dyn Store>;
    fn item_size(&self) -> usize;
    fn set_width(&mut self, columns: usize);
    fn swap_columns(&mut self, a: usize, b: usize);
    fn len(&self, column: usize) -> usize;
    /// Makes room for `rows` in all.
    fn reserve(&mut self, column: usize, rows: usize) -> Result<(), TryReserveError>;
    fn shrink_to(&mut self, column: usize, rows: usize);
    fn truncate(&mut self, column: usize, rows: usize);
    fn reverse(&mut self, column: usize);
    fn swap_rows(&mut self, column: usize, a: usize, b: usize);
    /// Swap-removes a row, and pushes it to column `to`.
    fn move_row(&mut self, from: usize, to: usize, row: usize);
    fn drop_row(&mut self, column: usize, row: usize);
    /// Moves each of `rows` in turn, or drops it if there is no `to`.
    fn move_rows(&mut self, from: usize, to: Option<usize>, rows: &[u32]);
    /// Moves the first column of `source`, a store of the same type, to the end of `column`.
    #[cfg(feature = "serde")]
    fn append(&mut self, column: usize, source: &mut dyn Store);
}

impl fmt::Debug for dyn Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.identity().1)
    }
}

/// The columns of a store that holds `T`.
#[inline(always)]
pub(crate) fn columns_of<T: Component>(store: &dyn Store) -> &Vec<Vec<T>> {
    (store as &dyn Any).downcast_ref().expect("a store holds its own type")
}

/// The columns of a store that holds `T`, mutably.
#[inline(always)]
pub(crate) fn columns_mut<T: Component>(store: &mut dyn Store) -> &mut Vec<Vec<T>> {
    (store as &mut dyn Any).downcast_mut().expect("a store holds its own type")
}

impl<T: Component> Store for Vec<Vec<T>> {
    fn identity(&self) -> (u64, &'static str) {
        (type_key::<T>(), type_name::<T>())
    }

    fn sibling(&self) -> Box<dyn Store> {
        Box::new(Self::new())
    }

    fn item_size(&self) -> usize {
        size_of::<T>()
    }

    #[cold]
    fn set_width(&mut self, columns: usize) {
        self.resize_with(columns, Vec::new);
    }

    fn swap_columns(&mut self, a: usize, b: usize) {
        self.swap(a, b);
    }

    fn len(&self, column: usize) -> usize {
        self[column].len()
    }

    fn reserve(&mut self, column: usize, rows: usize) -> Result<(), TryReserveError> {
        let column = &mut self[column];
        column.try_reserve_exact(rows.saturating_sub(Vec::len(column)))
    }

    fn shrink_to(&mut self, column: usize, rows: usize) {
        self[column].shrink_to(rows);
    }

    fn truncate(&mut self, column: usize, rows: usize) {
        self[column].truncate(rows);
    }

    fn reverse(&mut self, column: usize) {
        self[column].reverse();
    }

    fn swap_rows(&mut self, column: usize, a: usize, b: usize) {
        self[column].swap(a, b);
    }

    fn move_row(&mut self, from: usize, to: usize, row: usize) {
        let value = self[from].swap_remove(row);
        self[to].push(value);
    }

    fn drop_row(&mut self, column: usize, row: usize) {
        self[column].swap_remove(row);
    }

    fn move_rows(&mut self, from: usize, to: Option<usize>, rows: &[u32]) {
        if let Some(to) = to {
            let [from, to] = self.get_disjoint_mut([from, to]).expect("two tables");
            // A local's length can stay in a register.
            let mut source = core::mem::take(from);
            to.extend(rows.iter().map(|&row| source.swap_remove(row as usize)));
            core::mem::swap(from, &mut source);
        } else {
            let from = &mut self[from];
            visit_all(rows.iter(), |&row| drop(from.swap_remove(row as usize)));
        }
    }

    #[cfg(feature = "serde")]
    fn append(&mut self, column: usize, source: &mut dyn Store) {
        append(&mut self[column], &mut columns_mut::<T>(source)[0]);
    }
}

/// Appends, or takes over the source's buffer if that loses no capacity.
#[cfg(feature = "serde")]
pub(super) fn append<T>(column: &mut Vec<T>, source: &mut Vec<T>) {
    if column.is_empty() && column.capacity() <= source.capacity() {
        core::mem::swap(column, source);
    } else {
        column.append(source);
    }
}

/// What is known of a component type while its store is borrowed.
#[derive(Debug)]
pub(crate) struct TypeInfo {
    pub(crate) key: u64,
    pub(crate) name: &'static str,
    /// A bit per table position: whether that table has the type. Queries combine these words.
    pub(crate) mask: Vec<u64>,
}

impl TypeInfo {
    #[inline]
    pub(crate) fn is_in(&self, table: usize) -> bool {
        self.mask[table / 64] >> (table % 64) & 1 == 1
    }

    pub(super) fn toggle(&mut self, table: usize) {
        self.mask[table / 64] ^= 1 << (table % 64);
    }
}

/// The component types met so far, by store id.
#[derive(Debug, Default)]
pub struct Types {
    pub(crate) ids: IdMap,
    pub(crate) list: Vec<TypeInfo>,
}

impl Types {
    #[inline(always)]
    pub(crate) fn id<T: Component>(&self) -> Option<usize> {
        self.ids.get(type_key::<T>())
    }

    #[inline]
    pub(crate) fn is_in(&self, key: u64, table: usize) -> bool {
        self.ids.get(key).is_some_and(|id| self.list[id].is_in(table))
    }
}

/// A store per type, each with the same number of columns.
#[derive(Debug, Default)]
pub struct Stores {
    pub(crate) types: Types,
    pub(crate) list: Vec<Box<dyn Store>>,
    width: usize,
}

impl Stores {
    #[inline(always)]
    pub(crate) fn get<T: Component>(&self) -> Option<&[Vec<T>]> {
        Some(columns_of(&*self.list[self.types.id::<T>()?]))
    }

    #[inline(always)]
    pub(crate) fn get_mut<T: Component>(&mut self) -> Option<&mut [Vec<T>]> {
        Some(columns_mut(&mut *self.list[self.types.id::<T>()?]))
    }

    /// The id of `T`'s store, which is made if need be.
    #[inline(always)]
    pub(crate) fn register<T: Component>(&mut self) -> usize {
        match self.types.id::<T>() {
            Some(id) => id,
            None => self.register_like(&Vec::<Vec<T>>::new()),
        }
    }

    /// The id of the store of `model`'s type, which is made if need be.
    pub(crate) fn register_like(&mut self, model: &dyn Store) -> usize {
        let (key, name) = model.identity();
        self.types.ids.get(key).unwrap_or_else(|| {
            let mut store = model.sibling();
            store.set_width(self.width);
            self.types.ids.set(key, self.list.len());
            self.types.list.push(TypeInfo { key, name, mask: alloc::vec![0; self.width.div_ceil(64)] });
            self.list.push(store);
            self.list.len() - 1
        })
    }

    /// `T`'s column at `position`. The store is made if need be.
    #[inline(always)]
    pub(crate) fn column<T: Component>(&mut self, position: usize) -> &mut Vec<T> {
        let id = self.register::<T>();
        &mut columns_mut(&mut *self.list[id])[position]
    }

    /// Gives every store one more column.
    pub(crate) fn widen(&mut self) {
        self.width += 1;
        for (store, info) in self.list.iter_mut().zip(&mut self.types.list) {
            store.set_width(self.width);
            info.mask.resize(self.width.div_ceil(64), 0);
        }
    }
}
