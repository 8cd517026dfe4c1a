//! How much room the hierarchy, lifetimes and pools keep for their records.

use crate::paged::Records;
use crate::tables::Storage;
use alloc::collections::TryReserveError;

/// For which entities a kind of state keeps room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reservation {
    /// For none, because the game has never used it.
    #[default]
    Unused,
    /// For the rows that reservations and pools count on. Other entities get room as they need it.
    PromisedRows,
    /// For every slot, because the game or its budget has asked for that.
    EverySlot,
}

impl Reservation {
    /// Notes that the kind has come into use, and says whether that is new. The next `fit` makes its room.
    #[inline]
    pub(crate) fn note_use(&mut self) -> bool {
        let is_new = *self == Self::Unused;
        if is_new {
            *self = Self::PromisedRows;
        }
        is_new
    }

    /// Makes the room that it asks for, as if `arriving` more records were held already. A promised row counts for
    /// `per_row` records. A kind that gets any room can give it to any slot.
    pub(super) fn fit<T: Copy>(
        self,
        records: &mut Records<T>,
        per_row: usize,
        arriving: usize,
        storage: &Storage,
    ) -> Result<(), TryReserveError> {
        let (slots, promised) = (storage.slots().slot_capacity(), storage.promised_rows());
        let wanted = match self {
            // Rounding up keeps a long series of merges from reallocating each time.
            Self::PromisedRows if promised > 0 => {
                slots.min((records.len() + arriving).next_power_of_two() + per_row * promised)
            }
            Self::Unused | Self::PromisedRows => 0,
            Self::EverySlot => slots,
        };
        records.reserve(wanted, if wanted > 0 { slots } else { 0 })
    }
}
