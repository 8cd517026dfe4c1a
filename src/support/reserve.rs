//! What happens when memory cannot be reserved.

use alloc::collections::TryReserveError;

/// The highest pool limit, and the most rows that a budget may ask for in one place.
pub(crate) const MAX_RESERVE: usize = 1 << 27;

/// For a reservation whose size the programmer chose: failure is a panic, as with `Vec`.
#[track_caller]
pub(crate) fn expect_room(reserved: Result<(), TryReserveError>) {
    if let Err(error) = reserved {
        panic!("cannot reserve that much: {error}");
    }
}
