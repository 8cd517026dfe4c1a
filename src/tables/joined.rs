//! Two bundles as one.

use super::bundle::{Bundle, SealedBundle};
use super::gather::gather;
use super::ids::{StoreId, TableId};
use super::slips::Asked;
use super::stores::Stores;
use alloc::vec::Vec;
use core::any::Any;

/// Gives every [`Bundle`] the method [`and`](Self::and).
///
/// The prelude brings it into scope without its name, so it cannot clash with a name of yours.
pub trait JoinBundles: Bundle {
    /// The components of both bundles, which act as one flat tuple does. Calls chain, so there is no
    /// limit of 12.
    ///
    /// ```
    /// use slotworld::{Bundle, prelude::*};
    /// struct Pos(f32);
    /// struct Hp(u32);
    /// struct Wall;
    ///
    /// fn building(x: f32) -> impl Bundle {
    ///     (Pos(x), Hp(9))
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn(building(0.0).and((Wall,)));
    /// assert_eq!(world.query::<(&Pos, &Hp, &Wall)>().count(), 1);
    /// ```
    #[inline]
    #[must_use = "it makes a bundle, and spawns nothing"]
    fn and<B: Bundle>(self, other: B) -> Joined<Self, B> {
        Joined(self, other)
    }
}

impl<B: Bundle> JoinBundles for B {}

/// Two bundles as one, from [`and`](JoinBundles::and). They must have no type in common.
///
/// ```
/// use slotworld::{Joined, prelude::*};
/// let mut world = World::new();
/// world.reserve::<Joined<(u8, u16), (char,)>>(100);
///
/// let unit = world.spawn((1_u8, 2_u16).and(('c',)));
/// let Joined((small,), (letter,)) = world.remove_bundle::<Joined<(u8,), (char,)>>(unit).unwrap();
/// assert_eq!((small, letter), (1, 'c'));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Joined<A, B>(pub A, pub B);

impl<A, B> SealedBundle for Joined<A, B> {}

impl<A: Bundle, B: Bundle> Bundle for Joined<A, B> {
    type Columns<'a> = (A::Columns<'a>, B::Columns<'a>);

    #[inline]
    fn each_type(mut visit: impl FnMut(u64, &'static str)) {
        A::each_type(&mut visit);
        B::each_type(visit);
    }

    #[inline]
    fn asks(visit: &mut impl FnMut(Asked)) {
        A::asks(visit);
        B::asks(visit);
    }

    fn register(stores: &mut Stores) -> Vec<StoreId> {
        [A::register(stores), B::register(stores)].concat()
    }

    #[inline]
    fn columns(stores: &mut Stores, table: TableId) -> Self::Columns<'_> {
        Self::assert_distinct();
        gather(stores, table)
    }

    #[inline]
    fn push(self, columns: &mut Self::Columns<'_>) {
        self.0.push(&mut columns.0);
        self.1.push(&mut columns.1);
    }

    /// The halves borrow their columns in turn, which is quicker than borrowing all at once.
    #[inline]
    fn push_to(self, stores: &mut Stores, table: TableId) {
        Self::assert_distinct();
        self.0.push_to(stores, table);
        self.1.push_to(stores, table);
    }

    #[inline]
    fn extend(mut columns: Self::Columns<'_>, bundles: impl Iterator<Item = Self>) {
        bundles.for_each(|bundle| bundle.push(&mut columns));
    }

    #[inline]
    fn pop(columns: &mut Self::Columns<'_>) -> Option<Self> {
        Some(Self(A::pop(&mut columns.0)?, B::pop(&mut columns.1)?))
    }

    fn swap(columns: &mut Self::Columns<'_>, a: usize, b: usize) {
        A::swap(&mut columns.0, a, b);
        B::swap(&mut columns.1, a, b);
    }

    #[inline]
    fn write(self, stores: &mut Stores, table: TableId, row: usize) -> impl Sized + use<A, B> {
        (self.0.write(stores, table, row), self.1.write(stores, table, row))
    }

    #[inline]
    fn take(stores: &mut Stores, table: TableId, row: usize) -> Self {
        Self(A::take(stores, table, row), B::take(stores, table, row))
    }

    fn find(&self, key: u64) -> Option<&dyn Any> {
        self.0.find(key).or_else(|| self.1.find(key))
    }
}
