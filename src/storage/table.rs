//! A table, and the list of all tables.

use super::id_map::IdMap;
use crate::handle::Entity;
use alloc::{boxed::Box, vec::Vec};

/// The entities that have one set of component types.
#[derive(Debug, Default)]
pub struct Table {
    pub(crate) entities: Vec<Entity>,
    /// The rows before this one are enabled, the rest disabled.
    pub(crate) enabled: usize,
    /// The ids of the stores of its types.
    pub(crate) stores: Box<[usize]>,
    /// The wrapping sum of its types' keys. Adding or removing a type is one addition, so moving
    /// between tables needs no cache that could allocate. Two sets collide with a chance of 2⁻⁶⁴.
    pub(crate) signature: u64,
    /// Rows promised by `reserve`.
    pub(crate) reserved: usize,
    /// Rows promised to pools, on top of those.
    pub(crate) pooled: usize,
    /// The most rows that it has held.
    pub(crate) peak: usize,
    /// How often it allocated because it was full.
    pub(crate) growths: u64,
}

impl Table {
    #[inline]
    pub(crate) fn has_disabled(&self) -> bool {
        self.enabled != self.entities.len()
    }
}

/// The ranked tables in order, then the spares.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    pub(crate) list: Vec<Table>,
    pub(super) ranked: usize,
    pub(super) positions: IdMap,
}

impl Tables {
    #[inline]
    pub(crate) fn all(&self) -> &[Table] {
        &self.list
    }

    #[inline]
    pub(crate) fn ranked(&self) -> &[Table] {
        &self.list[..self.ranked]
    }

    #[inline]
    pub(crate) fn find(&self, signature: u64) -> Option<usize> {
        self.positions.get(signature)
    }

    /// The position of the table with this signature, if it has a rank.
    #[inline]
    pub(crate) fn find_ranked(&self, signature: u64) -> Option<usize> {
        self.find(signature).filter(|&position| position < self.ranked)
    }

    /// Makes every table a spare. The caller empties those that it does not rank again.
    #[cfg(feature = "serde")]
    pub(crate) fn unrank(&mut self) {
        self.ranked = 0;
    }
}
