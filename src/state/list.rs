//! The list of the kinds of state.

use super::saved::{BuiltIn, TypedKind};
use super::section::SavedKind;
use super::{changes, events, hierarchy, lifecycle, lifetimes, pools, relations, resources, sparse};

/// The typed kinds.
pub(crate) static TYPED_KINDS: &[&TypedKind] = &[
    &resources::saved::RESOURCES,
    &events::saved::EVENTS,
    &changes::saved::CHANGES,
    &sparse::saved::SPARSE,
    &relations::saved::RELATIONS,
    &lifecycle::saved::LIFECYCLE,
    #[cfg(test)]
    &super::toy::DECKS,
];

impl TypedKind {
    /// The first kind that is declared in this way. A type has that one, unless a save's section says otherwise.
    pub(crate) fn usual(declared_as: SavedKind) -> &'static Self {
        let usual = TYPED_KINDS.iter().find(|typed_kind| typed_kind.declared_as == declared_as.role());
        usual.expect("each way to declare a type has a kind")
    }
}

/// The kinds that every world has, in the order that saves and digests have them.
pub(crate) static BUILT_IN: [BuiltIn; 3] =
    [pools::saved::POOLS, hierarchy::saved::HIERARCHY, lifetimes::saved::LIFETIMES];

/// Their positions, in the order that deltas have them.
pub(crate) const DELTA_ORDER: [usize; 3] = [2, 0, 1];
