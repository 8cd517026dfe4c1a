//! The numbers by which storage finds tables, stores and rows.

/// A table's position in the list of tables, and so the position of its column in each store.
///
/// It holds until tables are reordered: when a spare table gets its first entity, and by a
/// compaction, a load or a restore. A table's signature holds for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableId(usize);

impl TableId {
    /// The one column of a store that is outside any world, such as a list of decoded values.
    pub(crate) const ONLY: Self = Self(0);

    #[inline(always)]
    pub(crate) const fn new(index: usize) -> Self {
        Self(index)
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0
    }
}

/// A store's position in the list of stores. It never changes, but differs between worlds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StoreId(pub(super) usize);

impl StoreId {
    pub(crate) fn index(self) -> usize {
        self.0
    }
}

const DISABLED: u32 = 1 << 31;

/// Where an entity's components are: a table and a row, and whether the entity is enabled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The table's position, with the top bit set for a disabled entity.
    pub(super) table: u32,
    pub(super) row: u32,
}

impl Place {
    #[inline(always)]
    pub(crate) fn new(table: TableId, row: usize, enabled: bool) -> Self {
        Self { table: table.0 as u32 | if enabled { 0 } else { DISABLED }, row: row as u32 }
    }

    #[inline(always)]
    pub(crate) fn table(self) -> TableId {
        TableId((self.table & !DISABLED) as usize)
    }

    #[inline(always)]
    pub(crate) fn row(self) -> usize {
        self.row as usize
    }

    #[inline(always)]
    pub(crate) fn is_enabled(self) -> bool {
        self.table & DISABLED == 0
    }
}
