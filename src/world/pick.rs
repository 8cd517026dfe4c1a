//! [`Pick`]: a fuzzer's choice among the entities that are alive.

use super::definition::World;
use crate::handle::Entity;
use alloc::vec::Vec;

/// A choice that a fuzzer or a property test makes before it knows what there is to choose from.
///
/// A made-up [`Entity`] is nearly always dead, since its generation has to match too. An input that holds a
/// `Pick` reaches a live one whenever there is any. The same number gives the same choice in the same state, so it
/// survives a rollback. With the `arbitrary` feature it implements `Arbitrary`.
///
/// ```
/// use slotworld::{Pick, prelude::*};
///
/// let mut world = World::new();
/// assert_eq!(Pick(7).entity(&world), None);
///
/// let (rock, ship) = (world.spawn(()), world.spawn((9_u32,)));
/// assert_eq!([Pick(6), Pick(7)].map(|pick| pick.entity(&world)), [Some(rock), Some(ship)]);
/// assert_eq!(Pick(6).among(world.query::<Entity>().filtered::<With<u32>>()), Some(ship));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pick(
    /// The position of the choice, modulo the number of candidates.
    pub u32,
);

impl Pick {
    /// One of the world's entities, enabled or not, or `None` if it has none. This walks the world's slots.
    #[must_use]
    pub fn entity(self, world: &World) -> Option<Entity> {
        let slots = world.storage.slots();
        slots.live_in(0..slots.used()).nth(self.position(slots.len())?)
    }

    /// One of any candidates, such as the items of a query or the handles of an arena, or `None` if there are
    /// none. This collects them first.
    #[must_use]
    pub fn among<T>(self, candidates: impl IntoIterator<Item = T>) -> Option<T> {
        let mut candidates = Vec::from_iter(candidates);
        Some(candidates.swap_remove(self.position(candidates.len())?))
    }

    fn position(self, candidates: usize) -> Option<usize> {
        (self.0 as usize).checked_rem(candidates)
    }
}

#[cfg(feature = "arbitrary")]
impl<'a> arbitrary::Arbitrary<'a> for Pick {
    fn arbitrary(input: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
        input.arbitrary().map(Self)
    }

    fn size_hint(depth: usize) -> (usize, Option<usize>) {
        u32::size_hint(depth)
    }
}
