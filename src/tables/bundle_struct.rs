//! Structs that are bundles.

use super::bundle::{Bundle, SealedBundle};
use super::ids::{StoreId, TableId};
use super::slips::Asked;
use super::store::Component;
use super::stores::Stores;
use alloc::vec::Vec;
use core::any::Any;

/// Declares a struct that is a [`Bundle`](crate::Bundle): it stands for the tuple of its fields.
///
/// Each field is one component, and there may be more than 12. To put one bundle beside another, use
/// [`and`](crate::JoinBundles::and). The struct can have attributes, and type parameters without bounds.
/// Its fields' types must be as visible as it is, and no field can be left out by `#[cfg]`.
///
/// ```
/// use slotworld::prelude::*;
/// #[derive(Default)]
/// struct Pos(f32);
/// #[derive(Default)]
/// struct Hp(u32);
///
/// slotworld::bundle_struct! {
///     /// What every unit has.
///     #[derive(Default)]
///     struct Unit {
///         pos: Pos,
///         hp: Hp,
///     }
/// }
///
/// let mut world = World::new();
/// let unit = world.spawn(Unit { hp: Hp(9), ..Unit::default() });
/// assert_eq!(world.get::<Hp>(unit).unwrap().0, 9);
/// ```
///
/// There is no other way to make a type of yours a bundle:
///
/// ```compile_fail,E0277
/// struct Unit;
/// impl slotworld::Bundle for Unit {}
/// ```
#[macro_export]
macro_rules! bundle_struct {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$($parameter:ident),+ $(,)?>)? {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty),* $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        $visibility struct $name $(<$($parameter),+>)? {
            $($(#[$field_attribute])* $field_visibility $field: $type,)*
        }

        impl $(<$($parameter: $crate::Component),+>)? $crate::BundleStruct for $name $(<$($parameter),+>)? {
            type Fields = $crate::bundle_struct!(@type $($type)*);

            #[inline]
            fn into_fields(self) -> Self::Fields {
                let Self { $($field),* } = self;
                $crate::bundle_struct!(@value $($field)*)
            }

            #[inline]
            fn from_fields($crate::bundle_struct!(@value $($field)*): Self::Fields) -> Self {
                Self { $($field),* }
            }

            fn field(&self, position: usize) -> &dyn ::core::any::Any {
                let fields: &[&dyn ::core::any::Any] = &[$(&self.$field),*];
                fields[position]
            }
        }
    )+};

    // These rules join tuples of 12, as a type and as an expression or a pattern.
    (@type $a:tt $b:tt $c:tt $d:tt $e:tt $f:tt $g:tt $h:tt $i:tt $j:tt $k:tt $l:tt $($rest:tt)+) => {
        $crate::Joined<
            ($a, $b, $c, $d, $e, $f, $g, $h, $i, $j, $k, $l),
            $crate::bundle_struct!(@type $($rest)+),
        >
    };
    (@value $a:tt $b:tt $c:tt $d:tt $e:tt $f:tt $g:tt $h:tt $i:tt $j:tt $k:tt $l:tt $($rest:tt)+) => {
        $crate::Joined(
            ($a, $b, $c, $d, $e, $f, $g, $h, $i, $j, $k, $l),
            $crate::bundle_struct!(@value $($rest)+),
        )
    };
    (@$kind:tt $($few:tt)*) => { ($($few,)*) };
}

/// What [`bundle_struct!`] implements. It only converts, so it cannot reach the storage.
#[doc(hidden)]
pub trait BundleStruct: Component + Sized {
    /// The bundle that the struct stands for.
    type Fields: Bundle;

    fn into_fields(self) -> Self::Fields;

    fn from_fields(fields: Self::Fields) -> Self;

    /// The field at this position in `Fields`.
    fn field(&self, position: usize) -> &dyn Any;
}

#[diagnostic::do_not_recommend]
impl<S: BundleStruct> SealedBundle for S {}

#[diagnostic::do_not_recommend]
impl<S: BundleStruct> Bundle for S {
    type Columns<'a> = <S::Fields as Bundle>::Columns<'a>;

    #[inline]
    fn each_type(visit: impl FnMut(u64, &'static str)) {
        S::Fields::each_type(visit);
    }

    #[inline]
    fn asks(visit: &mut impl FnMut(Asked)) {
        S::Fields::asks(visit);
    }

    fn register(stores: &mut Stores) -> Vec<StoreId> {
        S::Fields::register(stores)
    }

    #[inline]
    fn columns(stores: &mut Stores, table: TableId) -> Self::Columns<'_> {
        S::Fields::columns(stores, table)
    }

    #[inline]
    fn push(self, columns: &mut Self::Columns<'_>) {
        self.into_fields().push(columns);
    }

    #[inline]
    fn push_to(self, stores: &mut Stores, table: TableId) {
        self.into_fields().push_to(stores, table);
    }

    #[inline]
    fn extend(columns: Self::Columns<'_>, bundles: impl Iterator<Item = Self>) {
        S::Fields::extend(columns, bundles.map(S::into_fields));
    }

    #[inline]
    fn pop(columns: &mut Self::Columns<'_>) -> Option<Self> {
        S::Fields::pop(columns).map(S::from_fields)
    }

    fn swap(columns: &mut Self::Columns<'_>, a: usize, b: usize) {
        S::Fields::swap(columns, a, b);
    }

    #[inline]
    fn write(self, stores: &mut Stores, table: TableId, row: usize) -> impl Sized + use<S> {
        self.into_fields().write(stores, table, row)
    }

    #[inline]
    fn take(stores: &mut Stores, table: TableId, row: usize) -> Self {
        S::from_fields(S::Fields::take(stores, table, row))
    }

    fn find(&self, key: u64) -> Option<&dyn Any> {
        let (mut position, mut found) = (0, None);
        Self::each_key(|other| {
            found = found.or((other == key).then_some(position));
            position += 1;
        });
        found.map(|position| self.field(position))
    }
}
