//! The three views in which a state shows itself. Deltas, diffs and access by name are written once for each.
//!
//! A view says which entity has what, and names the game's values only by their positions in a [`ValueList`].

use super::kind::End;
use super::masks::Marker;
use crate::handle::Entity;
use crate::paged::{Allowance, RecordId, Records, Stamps, Version};
use crate::tables::{EntityTable, Item, Stacks};
use crate::value::{EncodeRows, Encodings, Fault, Fingerprint, Form};
use core::{any::Any, ops::Range};
use serde::Serialize;

#[derive(Clone, Copy)]
pub(crate) enum View<'a> {
    /// It is compared and sent whole.
    Value,
    Rows(&'a dyn RowView),
    Pairs(&'a dyn PairView),
}

/// The same, for editing. The marker of a set must be told of each entity that joins it.
pub(crate) enum ViewMut<'a> {
    Value,
    Rows(&'a mut dyn RowView, Marker<'a>),
    Pairs(&'a mut dyn PairView, Option<Marker<'a>>),
}

impl View<'_> {
    /// Visits the position of each value that an entity has a part in: its row, or the pairs that it is the source of
    /// and then those that it is the target of. A pair comes with the end that the entity is at.
    pub(crate) fn each_of(self, entity: Entity, mut visit: impl FnMut(usize, Option<(End, Pair)>)) {
        match self {
            Self::Value => {}
            Self::Rows(rows) => rows.row_of(entity).into_iter().for_each(|row| visit(row, None)),
            Self::Pairs(pairs) => {
                for &end in pairs.listing_ends().iter().rev() {
                    let first = pairs.list_of(entity, end).map(|[first, _]| first);
                    for at in core::iter::successors(first, |&at| pairs.link_at(at, end).next) {
                        visit(at, pairs.pair_at(at).map(|pair| (end, pair)));
                    }
                }
            }
        }
    }
}

/// The game's values in one state. Implement [`TypedValues`] to get it.
pub(crate) trait ValueList: EncodeRows {
    /// The stamps of the positions, and their number.
    fn stamps(&self) -> (&Stamps, usize);

    fn item(&self, at: usize) -> Option<&dyn Item>;

    /// The fingerprint of the first few of some positions, for the audit.
    fn fingerprint(&self, positions: Range<usize>, most: Allowance) -> Fingerprint;
}

pub(crate) trait TypedValues {
    type Value: Any + Serialize;

    /// The stamps of the positions, and their number.
    fn positions(&self) -> (&Stamps, usize);

    /// `None` if the position is vacant.
    fn value_at(&self, at: usize) -> Option<&Self::Value>;

    /// A fingerprint counts the positions that it has taken, so a list with vacant ones needs its own.
    fn fingerprint_of(&self, positions: Range<usize>, most: Allowance) -> Fingerprint {
        Fingerprint::of(positions.filter_map(|at| self.value_at(at)), most)
    }
}

impl<V: TypedValues> EncodeRows for V {
    fn encode_rows(&self, form: &Form, rows: Range<usize>, to: &mut Encodings) -> Result<(), Fault> {
        to.encode(form, rows.filter_map(|at| self.value_at(at)))
    }
}

impl<V: TypedValues> ValueList for V {
    fn stamps(&self) -> (&Stamps, usize) {
        self.positions()
    }

    fn item(&self, at: usize) -> Option<&dyn Item> {
        Some(self.value_at(at)?)
    }

    fn fingerprint(&self, positions: Range<usize>, most: Allowance) -> Fingerprint {
        self.fingerprint_of(positions, most)
    }
}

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

impl Link {
    pub(super) fn of_record<T: Copy>(records: &Records<T>, id: RecordId, order: u64) -> Self {
        let [previous, next] = [records.previous(id), records.next(id)].map(|it| it.map(RecordId::index));
        Self { order, previous, next }
    }
}

/// Pairs that are kept in ordered lists. Each pair has a position, which is not game state, and by which the
/// methods name it.
pub(crate) trait PairView {
    /// The ends that keep a list of their pairs, the target's first.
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

    /// Checks a new pair, which can exist, against the other pairs. The error says what a delta that adds it does wrong.
    fn admits(&self, pair: Pair) -> Result<(), &'static str>;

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

/// Rows by entity, whose order is game state.
pub(crate) trait RowView {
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
