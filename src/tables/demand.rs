//! Keeping slots for the rows that have been reserved.
//!
//! All tables draw on one entity table, so entities that nobody reserved for could use up the slots
//! that a pool counts on. To prevent that, the entity table grows whenever a table does, which is a
//! moment at which the world allocates anyway.

use super::entity_table::EntityTable;
use super::table::Tables;
use crate::handle::Entity;
use alloc::collections::TryReserveError;

/// What the tables ask of the entity table.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SlotDemand {
    /// The rows that reservations and pools count on, in all tables together.
    pub(super) promised: usize,
    /// The rows that all tables together have room for.
    capacity: usize,
}

impl SlotDemand {
    pub(super) fn of(tables: &Tables) -> Self {
        tables.list.iter().fold(Self::default(), |sum, table| Self {
            promised: sum.promised + table.promised(),
            capacity: sum.capacity + table.capacity(),
        })
    }

    /// How many entities to keep slots for, in a world that has `live` of them.
    ///
    /// That is one for each row that can be filled without an allocation. Entities that move leave
    /// room behind in many tables, though, so such room counts only up to twice the living.
    pub(super) fn slots(self, live: usize) -> usize {
        if self.promised == 0 { 0 } else { self.capacity.min(self.promised + (2 * live).max(1024)) }
    }

    /// Notes that a table has got room for `rows` more, because `arriving` entities did not fit.
    pub(super) fn table_grew(
        &mut self,
        rows: usize,
        arriving: usize,
        slots: &mut EntityTable,
        follower: &mut dyn FollowsSlots,
    ) -> Result<(), TryReserveError> {
        self.capacity += rows;
        let (wanted, held) = (self.slots(slots.len() + arriving), slots.usage().capacity);
        // With some extra, the entity table seldom has to grow when many small tables do.
        if wanted > held {
            slots.reserve(wanted + wanted.saturating_sub(self.promised) / 8)?;
        }
        if self.promised > 0 {
            follower.follow_slots(slots.slot_capacity());
        }
        Ok(())
    }
}

/// What a world keeps outside the storage. It is indexed by slot, and so must grow with the entity table. It also hears
/// of the spawns that the world cannot look at afterwards: those of a batch, which may end in a panic, and of a
/// spawner.
pub(crate) trait FollowsSlots: Send + Sync {
    /// Makes room for this many slots.
    fn follow_slots(&mut self, slots: usize);

    /// `false` only if no type whose key has one of these bits reports its lifecycle.
    fn may_report(&self, key_bits: u64) -> bool;

    /// Is told of entities that have gained the component of this key.
    fn report_added(&mut self, key: u64, entities: &[Entity]);
}
