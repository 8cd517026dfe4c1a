//! The ways to compare and edit the state outside tables, without knowing its types.

use super::stacks::Stacks;
use crate::handle::Entity;
use crate::storage::entity_table::EntityTable;
use crate::storage::sets::End;
use crate::support::stamps::Version;

/// A source and its target, by [`End`]: the ends of an edge, a child and its parent, or a member and its pool.
pub(crate) type Pair = [Entity; 2];

/// A pair's place in the list of one of its ends.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    /// It rises along the list.
    pub(crate) order: u64,
    pub(crate) previous: Option<usize>,
    pub(crate) next: Option<usize>,
}

/// Pairs that are kept in ordered lists. Each pair has a position, which is not game state, and by which the
/// methods name it.
pub(crate) trait Lists {
    /// The ends that keep a list of their pairs.
    fn listing_ends(&self) -> &'static [End] {
        &[End::Target]
    }

    /// The settled stamps of the positions, and their number.
    fn version(&self) -> (Version<'_>, usize);

    fn pair_at(&self, at: usize) -> Option<Pair>;

    fn position_of(&self, pair: Pair) -> Option<usize>;

    fn link_at(&self, at: usize, end: End) -> Link;

    /// The first and the last pair in the list of the entity at this end.
    fn list_of(&self, owner: Entity, end: End) -> Option<[usize; 2]>;

    /// Any pair that the entity is a part of.
    fn any_pair_of(&self, entity: Entity) -> Option<usize>;

    /// Whether both ends exist, beside these slots.
    fn can_exist(&self, pair: Pair, slots: &EntityTable) -> bool {
        pair.iter().all(|&entity| slots.get(entity).is_some())
    }

    /// The pairs that this one leads to. In a sound world, no way along them leads back.
    fn successors(&self, _at: usize) -> [Option<usize>; 2] {
        [None; 2]
    }

    /// Whether a pair that can exist can be added, given the other pairs.
    fn admits(&self, pair: Pair) -> bool;

    /// Adds a pair that it admits at the end of its lists, and gives its position. A value comes from the stacks.
    fn add_pair(&mut self, pair: Pair, stacks: &mut Stacks) -> usize;

    /// A value goes to the stacks.
    fn remove_pair(&mut self, at: usize, stacks: &mut Stacks);

    /// Exchanges a pair's value through the stacks, if pairs have values.
    fn replace_value(&mut self, _at: usize, _: &mut Stacks) {}

    /// Moves a pair to just after another of one list, or else to the front. The caller then mends the order numbers.
    fn move_after(&mut self, at: usize, end: End, previous: Option<usize>);

    fn set_order(&mut self, at: usize, end: End, order: u64);
}

/// The rows of a sparse set.
pub(crate) trait SparseRows {
    fn members(&self) -> &[Entity];

    /// Its settled stamps.
    fn version(&self) -> Version<'_>;

    fn row_of(&self, entity: Entity) -> Option<usize>;

    /// Adds a row for an entity whose slot has none. Its value comes from the stacks.
    fn push_row(&mut self, entity: Entity, stacks: &mut Stacks);

    /// Removes the last row, and gives its entity. Its value goes to the stacks.
    fn pop_row(&mut self, stacks: &mut Stacks) -> Entity;

    fn swap_rows(&mut self, a: usize, b: usize);

    /// Exchanges a value through the stacks.
    fn replace_value(&mut self, row: usize, stacks: &mut Stacks);
}
