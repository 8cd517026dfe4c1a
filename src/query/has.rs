//! [`Has`]: whether an entity has a component.

use super::data::{Borrow, QueryData, ReadOnlyData, Row};
use super::filter::{QueryFilter, With, passes};
use crate::handle::Entity;
use crate::storage::{Asked, Component, Globals, Place, Storage, Table, TableId, Types};
use crate::support::sealed::Sealed;
use core::iter::{Repeat, repeat};
use core::{marker::PhantomData, ops::Range};

/// Query data that gives `true` for an entity that has a `T`, and `false` for the others.
///
/// Unlike `Option<&T>` it borrows nothing, so it conflicts with no query that writes `T`. Among slices it
/// is one `bool`, since the entities of a table all have the same types.
///
/// ```
/// use slotworld::{Has, prelude::*};
/// struct Hp(u32);
/// struct Shield;
///
/// let mut world = World::new();
/// let knight = world.spawn((Hp(9), Shield));
/// for (hp, shielded) in world.query_mut::<(&mut Hp, Has<Shield>)>() {
///     hp.0 -= if shielded { 1 } else { 4 };
/// }
/// assert_eq!(world.get::<Hp>(knight).unwrap().0, 8);
/// ```
#[derive(Debug)]
pub struct Has<T>(PhantomData<fn() -> T>);

impl<T> Sealed for Has<T> {}

impl<T: Component> QueryData for Has<T> {
    type Item<'a> = bool;
    type Slices<'a> = bool;
    type ReadOnly = Self;
    type Required = ();
    /// The mask of the tables that have a `T`. It stays in the world while the columns are lent.
    type Columns<'a> = &'a [u64];
    type Rows<'a> = Repeat<bool>;
    type Lent = ();

    #[inline(always)]
    fn asks(visit: &mut impl FnMut(Asked)) {
        With::<T>::asks(visit);
    }

    #[inline(always)]
    fn borrows(_: &mut impl FnMut(Borrow)) {}

    #[inline(always)]
    fn unfilled<'a>(types: &'a Types, _: &'a [Table], _: &'a Globals) -> &'a [u64] {
        With::<T>::masks(types)
    }

    #[inline(always)]
    fn in_system<'a>(storage: &'a Storage, globals: &'a Globals, (): &'a mut ()) -> &'a [u64] {
        Self::shared(storage, globals)
    }

    #[inline(always)]
    fn reborrow<'s>(mask: &'s mut &[u64]) -> &'s [u64] {
        mask
    }

    #[inline(always)]
    fn read_only<'s>(mask: &'s &[u64]) -> &'s [u64] {
        mask
    }

    #[inline(always)]
    fn take_table<'a>(mask: &mut Self::Columns<'a>, table: TableId, _: Range<usize>) -> Self::Slices<'a> {
        passes::<With<T>>(mask, table)
    }

    #[inline]
    fn take_tables<'a>(mask: &mut Self::Columns<'a>, _: TableId) -> Self::Columns<'a> {
        mask
    }

    #[inline(always)]
    fn take_rows<'a>(has: &mut Self::Slices<'a>, _: usize) -> Self::Slices<'a> {
        *has
    }

    #[inline(always)]
    fn take_item<'a>(has: &mut Self::Slices<'a>) -> Self::Item<'a> {
        *has
    }

    #[inline(always)]
    fn rows(has: Self::Slices<'_>) -> Self::Rows<'_> {
        repeat(has)
    }

    #[inline(always)]
    fn item<'a>(has: Row<'a, Self>) -> Self::Item<'a> {
        has
    }

    #[inline(always)]
    fn fetch(mask: Self::Columns<'_>, _: Entity, place: Place) -> Option<Self::Item<'_>> {
        Some(passes::<With<T>>(mask, place.table()))
    }
}

impl<T: Component> ReadOnlyData for Has<T> {
    #[inline(always)]
    fn shared<'a>(storage: &'a Storage, _: &'a Globals) -> &'a [u64] {
        With::<T>::masks(storage.types())
    }

    #[inline(always)]
    fn copy<'a>(mask: &Self::Columns<'a>) -> Self::Columns<'a> {
        mask
    }
}
