//! Tuples of components, and tuples of whole columns.

use super::gather::Gather;
use super::id_map::{key_bit, type_key};
use super::ids::{StoreId, TableId};
use super::slips::Asked;
use super::store::Component;
use super::stores::Stores;
use crate::support::sealed::Sealed;
use crate::support::tuples::for_tuples;
use crate::support::unwind::Finally;
use alloc::{vec, vec::Vec};
use core::any::{Any, type_name};
use core::mem::{swap, take};

/// Keeps [`Bundle`] to this crate's implementations. The usual `Sealed` cannot serve, since an
/// implementation of it for all struct bundles would overlap the one for `&T`.
pub trait SealedBundle {}

/// Components of distinct types: a tuple of up to 12, two bundles joined by
/// [`and`](crate::JoinBundles::and), or a struct from [`bundle_struct!`](crate::bundle_struct).
///
/// One component is written `(value,)`. A tuple such as `(f32, f32)` or `(Entity, Slot)` can be a component too.
///
/// The call that gets a bundle panics, with the type's name, if the bundle holds a type twice or holds another bundle.
/// A tuple counts as a bundle if its elements are distinct types, all from outside std and this crate.
#[diagnostic::on_unimplemented(
    note = "a bundle is a tuple of up to 12 `Send + Sync + 'static` values; write one component as `(value,)`",
    note = "for more than 12, join tuples with `(a, b).and((c,))`",
    note = "to make a struct a bundle, declare it with `slotworld::bundle_struct!`"
)]
pub trait Bundle: SealedBundle + Component + Sized {
    /// A column per component.
    #[doc(hidden)]
    type Columns<'a>: Gather<'a>;

    #[doc(hidden)]
    fn each_type(visit: impl FnMut(u64, &'static str));

    #[doc(hidden)]
    fn asks(visit: &mut impl FnMut(Asked));

    /// Makes the stores, and gives their ids.
    #[doc(hidden)]
    fn register(stores: &mut Stores) -> Vec<StoreId>;

    #[doc(hidden)]
    fn columns(stores: &mut Stores, table: TableId) -> Self::Columns<'_>;

    #[doc(hidden)]
    fn push(self, columns: &mut Self::Columns<'_>);

    /// Pushes to a table's columns, for a caller that has only one bundle.
    #[doc(hidden)]
    #[inline(always)]
    fn push_to(self, stores: &mut Stores, table: TableId) {
        self.push(&mut Self::columns(stores, table));
    }

    /// Pushes each bundle. If the iterator panics, the bundles that it gave are in the columns.
    #[doc(hidden)]
    fn extend(columns: Self::Columns<'_>, bundles: impl Iterator<Item = Self>);

    #[doc(hidden)]
    fn pop(columns: &mut Self::Columns<'_>) -> Option<Self>;

    #[doc(hidden)]
    fn swap(columns: &mut Self::Columns<'_>, a: usize, b: usize);

    /// Writes each component at `row`, which it replaces or appends. Old values drop last.
    #[doc(hidden)]
    fn write(self, stores: &mut Stores, table: TableId, row: usize) -> impl Sized + use<Self>;

    /// Swap-removes each component at `row`.
    #[doc(hidden)]
    fn take(stores: &mut Stores, table: TableId, row: usize) -> Self;

    #[doc(hidden)]
    fn find(&self, key: u64) -> Option<&dyn Any>;

    #[doc(hidden)]
    #[inline(always)]
    fn each_key(mut visit: impl FnMut(u64)) {
        Self::each_type(|key, _| visit(key));
    }

    #[doc(hidden)]
    #[inline]
    fn signature() -> u64 {
        let mut sum: u64 = 0;
        Self::each_key(|key| sum = sum.wrapping_add(key));
        sum
    }

    #[doc(hidden)]
    #[inline(always)]
    fn key_bits() -> u64 {
        let mut bits = 0;
        Self::each_key(|key| bits |= key_bit(key));
        bits
    }

    /// Panics if the bundle holds a type twice. An optimised build does this at compile time.
    #[doc(hidden)]
    #[inline(always)]
    fn assert_distinct() {
        Self::each_type(|key, name| {
            let mut count = 0;
            Self::each_key(|other| count += usize::from(key == other));
            assert!(count == 1, "a bundle holds `{name}` twice");
        });
    }
}

/// A tuple of up to 12 columns, each a `Vec` or another iterable of one component type.
pub trait BundleColumns: Sealed {
    /// One row of the columns.
    type Row: Bundle;

    /// Appends to the columns, and gives their new length if they agree on it.
    #[doc(hidden)]
    fn append(self, columns: &mut <Self::Row as Bundle>::Columns<'_>) -> Option<usize>;
}

#[inline]
fn write_one<T>(column: &mut Vec<T>, row: usize, value: T) -> Option<T> {
    match column.get_mut(row) {
        Some(old) => Some(core::mem::replace(old, value)),
        None => {
            column.push(value);
            None
        }
    }
}

#[inline]
fn append_one<T>(column: &mut Vec<T>, values: impl IntoIterator<Item = T>) -> usize {
    if column.capacity() == 0 {
        // Collecting a `Vec` takes over its buffer.
        *column = values.into_iter().collect();
    } else {
        column.extend(values);
    }
    column.len()
}

macro_rules! bundle {
    ($($T:ident $i:tt),*) => {
        impl<$($T),*> SealedBundle for ($($T,)*) {}

        #[allow(unused_variables, unused_mut, non_snake_case, clippy::unused_unit)]
        impl<$($T: Component),*> Bundle for ($($T,)*) {
            type Columns<'a> = ($(&'a mut Vec<$T>,)*);

            #[inline(always)]
            fn each_type(mut visit: impl FnMut(u64, &'static str)) {
                $(visit(type_key::<$T>(), type_name::<$T>());)*
            }

            #[inline]
            fn asks(visit: &mut impl FnMut(Asked)) {
                $(visit(Asked::plain::<$T>());)*
            }

            fn register(stores: &mut Stores) -> Vec<StoreId> {
                vec![$(stores.register::<$T>()),*]
            }

            #[inline(always)]
            fn columns(stores: &mut Stores, table: TableId) -> Self::Columns<'_> {
                Self::assert_distinct();
                let ids: [usize; _] = [$(stores.register::<$T>().0),*];
                let [$($T),*] = stores.get_disjoint_mut(ids);
                ($($T.typed_mut::<$T>().column_mut(table),)*)
            }

            #[inline]
            fn push(self, columns: &mut Self::Columns<'_>) {
                $(columns.$i.push(self.$i);)*
            }

            #[inline]
            fn extend(columns: Self::Columns<'_>, bundles: impl Iterator<Item = Self>) {
                // As local variables, the columns can keep their lengths in registers.
                let taken = ($(take(columns.$i),)*);
                let mut taken = Finally::new(taken, |taken| {
                    $(swap(columns.$i, &mut taken.$i);)*
                });
                taken.extend(bundles);
            }

            #[inline]
            fn pop(columns: &mut Self::Columns<'_>) -> Option<Self> {
                Some(($(columns.$i.pop()?,)*))
            }

            fn swap(columns: &mut Self::Columns<'_>, a: usize, b: usize) {
                $(columns.$i.swap(a, b);)*
            }

            #[inline]
            fn write(self, stores: &mut Stores, table: TableId, row: usize) -> impl Sized + use<$($T),*> {
                ($(write_one(stores.column_mut::<$T>(table), row, self.$i),)*)
            }

            #[inline]
            fn take(stores: &mut Stores, table: TableId, row: usize) -> Self {
                ($(stores.column_mut::<$T>(table).swap_remove(row),)*)
            }

            fn find(&self, key: u64) -> Option<&dyn Any> {
                $(if key == type_key::<$T>() {
                    return Some(&self.$i);
                })*
                None
            }
        }
    };
}

macro_rules! bundle_columns {
    ($($T:ident $i:tt),*) => {
        impl<$($T: IntoIterator<Item: Component>),*> BundleColumns for ($($T,)*) {
            type Row = ($($T::Item,)*);

            #[inline]
            fn append(self, columns: &mut <Self::Row as Bundle>::Columns<'_>) -> Option<usize> {
                let lens = [$(append_one(columns.$i, self.$i)),*];
                lens.iter().all(|len| *len == lens[0]).then_some(lens[0])
            }
        }
    };
}

bundle!();
for_tuples!(bundle);
for_tuples!(bundle_columns);
