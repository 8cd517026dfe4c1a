//! Queries whose items are structs.
//!
//! A struct goes into a query inside [`Named`]. An implementation of [`QueryData`] for all such structs
//! would overlap the one for `&T`, and one that the macro wrote would need the trait to be unsealed.

use super::borrow::Borrow;
use super::data::{Offer, QueryData, ReadOnlyData, Row};
use crate::handle::Entity;
use crate::support::sealed::Sealed;
use crate::tables::{Asked, Place, SparseSets, Storage, Table, TableId, Types};
use core::{marker::PhantomData, ops::Range};

/// Declares a struct that a query can give in place of a tuple. Ask for it as
/// [`Named`](crate::Named)`<YourStruct>`.
///
/// The struct has one lifetime. Each field is written as [query data](crate::QueryData) and holds that
/// data's item, so a `Has<T>` is a `bool`, and a `Named<Other<'a>>` is an `Other<'a>`. There may be more
/// than 12. The struct can have attributes, and type parameters without bounds, which stand for components.
/// Its fields' types must be as visible as it is, and no field can be left out by `#[cfg]`.
///
/// ```
/// use slotworld::{Has, Named, prelude::*};
/// struct Pos(f32);
/// struct Vel(f32);
/// struct Boost(f32);
/// struct Frozen;
///
/// slotworld::query_struct! {
///     /// Anything that moves.
///     struct Mover<'a> {
///         pos: &'a mut Pos,
///         vel: &'a Vel,
///         boost: Option<&'a Boost>,
///         frozen: Has<Frozen>,
///     }
/// }
///
/// impl Mover<'_> {
///     fn speed(&self) -> f32 {
///         if self.frozen { 0.0 } else { self.vel.0 * self.boost.map_or(1.0, |boost| boost.0) }
///     }
/// }
///
/// fn fly(mut movers: Query<Named<Mover>>) {
///     movers.for_each(|mover| mover.pos.0 += mover.speed());
/// }
///
/// let mut world = World::new();
/// let ship = world.spawn((Pos(0.0), Vel(2.0), Boost(3.0)));
/// Schedule::new().add(fly).run(&mut world)?;
/// assert_eq!(world.get::<Pos>(ship).unwrap().0, 6.0);
/// # Ok::<(), slotworld::Error>(())
/// ```
///
/// There is no other way to make query data of a type of yours:
///
/// ```compile_fail,E0277
/// struct Mover;
/// impl slotworld::QueryData for Mover {}
/// ```
#[macro_export]
macro_rules! query_struct {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident<$lifetime:lifetime $(, $parameter:ident)* $(,)?> {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $data:ty),+ $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        $visibility struct $name<$lifetime $(, $parameter: $crate::Component)*> {
            $($(#[$field_attribute])* $field_visibility $field:
                <$data as $crate::QueryData>::Item<$lifetime>,)+
        }

        impl<$lifetime $(, $parameter: $crate::Component)*> $crate::QueryStruct
            for $name<$lifetime $(, $parameter)*>
        {
            type Fields = $crate::query_struct!(@nest $($data)+);
            type Item<'__item> = $name<'__item $(, $parameter)*>;

            #[inline]
            fn from_fields<'__item>(
                $crate::query_struct!(@nest $($field)+): <Self::Fields as $crate::QueryData>::Item<'__item>,
            ) -> Self::Item<'__item> {
                $name { $($field),+ }
            }
        }
    )+};

    // These rules make a tuple, as a type or as a pattern. Beyond 12 elements, the twelfth holds the rest.
    (@nest $a:tt $b:tt $c:tt $d:tt $e:tt $f:tt $g:tt $h:tt $i:tt $j:tt $k:tt $l:tt $($rest:tt)+) => {
        ($a, $b, $c, $d, $e, $f, $g, $h, $i, $j, $k, $crate::query_struct!(@nest $l $($rest)+))
    };
    (@nest $($few:tt)+) => { ($($few,)+) };
}

/// What [`query_struct!`] implements. It only converts, so it cannot reach the storage.
#[doc(hidden)]
#[diagnostic::on_unimplemented(message = "`{Self}` was not declared with `slotworld::query_struct!`")]
pub trait QueryStruct {
    /// The tuple that the struct stands for.
    type Fields: QueryData;

    /// The struct with another lifetime.
    type Item<'a>: Send;

    fn from_fields<'a>(fields: <Self::Fields as QueryData>::Item<'a>) -> Self::Item<'a>;
}

/// Query data that gives an `S`, a struct from [`query_struct!`](crate::query_struct), for each entity.
///
/// In all else it is the tuple of the struct's fields: it matches, conflicts and runs as that does, and
/// [`slices`](crate::Query::slices) and [`as_read_only`](crate::Query::as_read_only) give tuples.
#[derive(Debug)]
pub struct Named<S>(PhantomData<fn() -> S>);

impl<S> Sealed for Named<S> {}

impl<S: QueryStruct> QueryData for Named<S> {
    type Item<'a> = S::Item<'a>;
    type Slices<'a> = <S::Fields as QueryData>::Slices<'a>;
    type ReadOnly = <S::Fields as QueryData>::ReadOnly;
    type Required = <S::Fields as QueryData>::Required;
    type Columns<'a> = <S::Fields as QueryData>::Columns<'a>;
    type Rows<'a> = <S::Fields as QueryData>::Rows<'a>;

    const WRITES_ODD_SIZE: bool = S::Fields::WRITES_ODD_SIZE;
    const ROW_TRAFFIC: usize = S::Fields::ROW_TRAFFIC;

    #[inline]
    fn asks(visit: &mut impl FnMut(Asked)) {
        S::Fields::asks(visit);
    }

    #[inline]
    fn borrows(visit: &mut impl FnMut(Borrow)) {
        S::Fields::borrows(visit);
    }

    #[inline]
    fn unfilled<'a>(types: &'a Types, tables: &'a [Table], sets: &'a dyn SparseSets) -> Self::Columns<'a> {
        S::Fields::unfilled(types, tables, sets)
    }

    #[inline]
    fn accept<'a>(columns: &mut Self::Columns<'a>, offer: &mut Offer<'a>) {
        S::Fields::accept(columns, offer);
    }

    #[inline]
    fn reborrow<'s>(columns: &'s mut Self::Columns<'_>) -> Self::Columns<'s> {
        S::Fields::reborrow(columns)
    }

    #[inline]
    fn read_only<'s>(columns: &'s Self::Columns<'_>) -> <Self::ReadOnly as QueryData>::Columns<'s> {
        S::Fields::read_only(columns)
    }

    #[inline]
    fn take_table<'a>(
        columns: &mut Self::Columns<'a>,
        table: TableId,
        rows: Range<usize>,
    ) -> Self::Slices<'a> {
        S::Fields::take_table(columns, table, rows)
    }

    #[inline]
    fn take_tables<'a>(columns: &mut Self::Columns<'a>, end: TableId) -> Self::Columns<'a> {
        S::Fields::take_tables(columns, end)
    }

    #[inline]
    fn take_rows<'a>(slices: &mut Self::Slices<'a>, count: usize) -> Self::Slices<'a> {
        S::Fields::take_rows(slices, count)
    }

    #[inline]
    fn isolate<'a>(slices: Self::Slices<'a>, then: impl FnOnce(Self::Slices<'a>)) {
        S::Fields::isolate(slices, then);
    }

    #[inline]
    fn take_item<'a>(slices: &mut Self::Slices<'a>) -> Self::Item<'a> {
        S::from_fields(S::Fields::take_item(slices))
    }

    #[inline]
    fn rows(slices: Self::Slices<'_>) -> Self::Rows<'_> {
        S::Fields::rows(slices)
    }

    #[inline]
    fn item<'a>(row: Row<'a, Self>) -> Self::Item<'a> {
        S::from_fields(S::Fields::item(row))
    }

    #[inline]
    fn fetch(columns: Self::Columns<'_>, entity: Entity, place: Place) -> Option<Self::Item<'_>> {
        S::Fields::fetch(columns, entity, place).map(S::from_fields)
    }
}

impl<S: QueryStruct<Fields: ReadOnlyData>> ReadOnlyData for Named<S> {
    #[inline]
    fn shared<'a>(storage: &'a Storage, sets: &'a dyn SparseSets) -> Self::Columns<'a> {
        S::Fields::shared(storage, sets)
    }

    #[inline]
    fn copy<'a>(columns: &Self::Columns<'a>) -> Self::Columns<'a> {
        S::Fields::copy(columns)
    }
}
